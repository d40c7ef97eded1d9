"""Holding stored findings against a baseline, and against known cases that store no cause."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from refinterp.backends import Choice
from refinterp.cases.folder import read_case
from refinterp.errors import InputError

from ..reduce import Signature
from .executors import Executor
from .known import Unsigned
from .loop import run_units
from .records import Known, Machine, Saved, Series
from .schema import DATABASE, FINDINGS
from .store import Store
from .units import BaselineUnit, SignatureUnit


def ask_baseline(
    store: Store, executor: Executor, series: Series, machine: Machine, tick: Callable[[], None]
) -> None:
    """About the findings of runs that had another baseline, or none. One that cannot be run is new."""
    units = {}
    for finding in store.findings.values():
        if machine.baseline not in (None, finding.baseline):
            with suppress(InputError):
                case, spec = (
                    Saved.read(read_case(store.folder / FINDINGS / finding.id)),
                    finding.signature.backend,
                )
                series.require_allowed(store.folder / DATABASE, spec, case.flags)
                units[finding.id] = BaselineUnit(case, spec, machine)
    replies = zip(units, run_units(executor, units.values(), tick), strict=True)
    store.use_baseline(machine.baseline, {name: reply.value is True for name, reply in replies})


def learn_causes(
    store: Store, unsigned: Sequence[Unsigned], executor: Executor, machine: Machine, tick: Callable[[], None]
) -> None:
    """Runs the cases only if some findings are new, and only on the backends of those."""
    new = [finding.signature for finding in store.findings.values() if not finding.known]
    sites = frozenset(signature.site for signature in new)
    replays = [
        (row.name, SignatureUnit(row.case, spec, machine, sites))
        for spec in sorted({signature.backend for signature in new})
        for row in unsigned
        if row.backend is None or Choice.parse(row.backend).name == Choice.parse(spec).name
    ]
    replies = zip(replays, run_units(executor, [unit for _, unit in replays], tick), strict=True)
    if learnt := [(name, reply.value) for (name, _), reply in replies if isinstance(reply.value, Signature)]:
        store.use_known(Known((*store.known.rows, *learnt)))

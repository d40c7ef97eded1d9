"""From a failed check to what the store keeps of it."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from refinterp.backends import Backend, resolve
from refinterp.backends.choice import FlagError
from refinterp.checking import Check
from refinterp.checking.baseline import baseline_spec, is_known, on_baseline
from refinterp.errors import InputError
from refinterp.oracle.errormap import error_map
from refinterp.verdict import Verdict

from ..reduce import Reduced, signature_of
from ..reduce.clock import cpu_seconds
from ..reduce.guilt import blame_for_signature
from ..reduce.signature import needs_blame
from ..reduce.writeup import fill_finding
from .faults import FatalError, fault_of, require_space
from .records import Evidence, Hit, Known, Machine, Saved

_MAP_SIDE = 64
_BLAME_SECONDS = 30.0  # of CPU in one batch; the hits that are left are blamed when their turn comes


def backend_of(spec: str, flags: tuple[str, ...], machine: Machine) -> Backend:
    try:
        return resolve(spec, flags=flags, device=machine.device, limits=machine.screening_limits)
    except InputError as error:
        raise FatalError(str(error)) from error


def is_old(check: Check, flags: tuple[str, ...], machine: Machine) -> bool:
    """Whether the baseline has this failure too."""
    if machine.baseline is None:
        return False
    spec = baseline_spec(backend_of(check.backend, flags, machine), machine.baseline)
    try:
        baseline = resolve(spec, flags=flags, device=machine.device, limits=machine.limits)
        return is_known(check, on_baseline(check, baseline))
    except FlagError:  # a case may draw a flag that the baseline did not have yet
        return False


@dataclass
class Examiner:
    """Finds the causes of one batch's failures, while their checks are still at hand."""

    seed: int
    machine: Machine
    known: Known
    _blaming: float = field(default=0.0, init=False)

    def hit(self, index: int, check: Check, flags: tuple[str, ...]) -> Hit:
        """`flags` are those that `check` was compiled with."""
        require_space(check.outcome.message if check.outcome else "")
        case = Saved.of(check, flags)
        lines = check.entry.text.count("\n")
        unblamed = Hit(index, replace(signature_of(check), blamed=False), lines, case)
        if self._blaming > _BLAME_SECONDS and needs_blame(check):
            return unblamed
        started = cpu_seconds()
        try:
            blame = blame_for_signature(check, backend_of(check.backend, flags, self.machine))
        except Exception as error:  # the hit is stored all the same, and the fault is counted on its next try
            fault_of(error, "in blame")
            return unblamed
        self._blaming += cpu_seconds() - started
        found = Reduced(check, flags, settled=False, finished=False, candidates=0, blame=blame)
        hit = Hit(index, found.signature, lines, case)
        if check.verdict is Verdict.TIMEOUT:  # it may only have met the batch's shorter limit
            return hit
        is_listed = self.known.row_of(hit.signature) is not None
        old = not is_listed and is_old(check, flags, self.machine)
        # Otherwise the batch or the driver may be at fault, and the hit has to fail again before it counts.
        is_sure = hit.signature.is_final or bool(hit.signature.pass_)
        if old or (is_listed and is_sure):
            meta = {"seed": self.seed, "index": index}
            return replace(hit, evidence=evidence_of(found, self.machine, meta, old=old, is_new=False))
        return hit


def evidence_of(
    reduced: Reduced, machine: Machine, meta: Mapping[str, Any], *, old: bool, is_new: bool
) -> Evidence:
    """`meta` has the other keys of `case.json`."""
    check = reduced.check
    require_space(check.outcome.message if check.outcome else "")
    with tempfile.TemporaryDirectory() as folder:
        backend = backend_of(check.backend, reduced.flags, machine)
        fill_finding(Path(folder), reduced, backend, meta, to_file=is_new)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return Evidence(
        reduced.signature, reduced.settled, reduced.text, check.describe(), _picture(check), files, old
    )


def _picture(check: Check) -> str | None:
    """The error map of the first wrong result."""
    results = () if check.judgement is None else check.judgement.results
    wrong = next(
        (one for one in results if one.wrong_count or (one.landing and one.landing.verdict.failed)), None
    )
    return None if wrong is None else error_map(wrong, _MAP_SIDE).to_json()

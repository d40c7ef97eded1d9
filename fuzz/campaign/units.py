"""The units of work. Each holds all that it needs and returns plain data, so it can run on any machine."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from refinterp.backends import resolve
from refinterp.backends.probe import try_backend
from refinterp.checking import Request, check_all
from refinterp.checking.baseline import baseline_spec
from refinterp.errors import InputError
from refinterp.interpreter import Settings

from ..generate import Draw, draw_case
from ..reduce import NotFailingError, Reduced, Signature, reduce_case
from .batch import Batch
from .faults import FatalError
from .hits import backend_of, evidence_of, is_old
from .records import Evidence, Machine, Saved, Series

_REPLAY_SECONDS = 60.0


@dataclass(frozen=True)
class ProbeUnit:
    """Install the toolchains, and refuse a backend that does not exist or whose driver runs nothing."""

    series: Series
    machine: Machine

    def run(self) -> None:
        for spec in self.series.specs:
            backend = backend_of(spec, self.series.flags, self.machine)
            if getattr(backend, "needs_a_driver", False):
                try_backend(backend)
            if self.machine.baseline is not None:
                try:
                    backend_of(baseline_spec(backend, self.machine.baseline), self.series.flags, self.machine)
                except InputError as error:
                    raise FatalError(f"--baseline: {error}") from error


@dataclass(frozen=True)
class Numbered:
    """A hit of format 1, which stored only its number in its series."""

    series: Series
    index: int
    spec: str

    @property
    def flags(self) -> tuple[str, ...]:
        return self.series.flags

    def open(self, settings: Settings) -> Request:
        options = replace(self.series.options.read_by(self.spec), settings=settings)
        case = draw_case(Draw.seeded(self.series.seed, self.index), options)  # every case was broad then
        return Request(case.entry, case.input_sets)


@dataclass(frozen=True)
class ReductionUnit:
    """Check one case alone, blame it, and reduce it while the budget lasts. It gives `None` if it passes."""

    source: Numbered | Saved
    spec: str
    machine: Machine
    budget_s: float
    wall_s: float = math.inf
    causes: tuple[Signature, ...] = ()  # it stops as soon as one of these explains the case
    doubting: bool = False  # whether only a final signature will do for that
    may_be_old: bool = False  # whether the baseline is still to be asked
    meta: Mapping[str, Any] = field(default_factory=dict)  # for case.json

    def run(self) -> Evidence | None:
        old = explained = False

        def enough(reduced: Reduced) -> bool:
            nonlocal old, explained
            signature = reduced.signature
            if self.may_be_old and not reduced.settled:
                old = is_old(reduced.check, reduced.flags, self.machine)
            is_sure = signature.is_final or not self.doubting
            explained = old or (is_sure and any(cause.explains(signature) for cause in self.causes))
            return explained

        reduced = _reduced(self.source, self.spec, self.machine, enough, self.budget_s, self.wall_s)
        return (
            None
            if reduced is None
            else evidence_of(reduced, self.machine, self.meta, old=old, is_new=not explained)
        )


@dataclass(frozen=True)
class SignatureUnit:
    """Learn the cause of a known case. It is reduced only if it fails at one of `sites`."""

    source: Saved
    spec: str
    machine: Machine
    sites: frozenset[Hashable]

    def run(self) -> Signature | None:
        def enough(reduced: Reduced) -> bool:
            return reduced.signature.is_final or reduced.signature.site not in self.sites

        reduced = _reduced(self.source, self.spec, self.machine, enough, _REPLAY_SECONDS, math.inf)
        return None if reduced is None else reduced.signature


@dataclass(frozen=True)
class BaselineUnit:
    """Whether the baseline has a stored finding too."""

    source: Saved
    spec: str
    machine: Machine

    def run(self) -> bool:
        machine, flags = self.machine, self.source.flags
        backend = resolve(self.spec, flags=flags, device=machine.device, limits=machine.limits)
        [check] = check_all([self.source.open(machine.settings)], backend, settings=machine.settings)
        return check.verdict.failed and is_old(check, flags, machine)


def _reduced(
    source: Numbered | Saved,
    spec: str,
    machine: Machine,
    enough: Callable[[Reduced], bool],
    budget_s: float,
    wall_s: float,
) -> Reduced | None:
    request = source.open(machine.settings)
    try:
        return reduce_case(
            request.entry,
            request.input_sets,
            spec,
            source.flags,
            device=machine.device,
            limits=machine.limits,
            settings=machine.settings,
            budget_s=budget_s,
            wall_s=wall_s,
            enough=enough,
        )
    except NotFailingError:
        return None


Unit = ProbeUnit | Batch | ReductionUnit | SignatureUnit | BaselineUnit

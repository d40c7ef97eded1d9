"""Judging one part of a model on the inputs that it really got."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from refinterp.backends.base import Backend, Job, Outcome
from refinterp.checking import Check, Request, check_all
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.interpreter.tensor import UNINITIALIZED
from refinterp.ir.types import Array, FloatType
from refinterp.locate.drift import Sample, error_of
from refinterp.locate.excuses import doubt_when_alone, excuse
from refinterp.locate.observer import Capture
from refinterp.oracle import Reference
from refinterp.oracle.sharpness import Sharpness
from refinterp.verdict import Verdict

_INFINITE_CONSTANT = re.compile(r"0x(?:[7F]C00 : f16|[7F]F80 : bf16|[7F]F800000 : f32|[7F]FF0{13} : f64)")
_FEW_ROUNDINGS = 64


@dataclass(frozen=True, eq=False)
class Step:
    """One row of the result. It holds no tensor, so any number of them fit in memory."""

    number: int
    name: str
    location: str
    verdict: Verdict
    summary: str
    error: float | None = None  # relative to the reference on this step's own inputs
    drift: float | None = None  # relative to the reference's run of the whole model
    details: tuple[str, ...] = ()
    undefined: str | None = None  # the first cause of undefined behaviour or of poison in its results
    leaves_finite: bool = False  # whether finite inputs gave an infinity or a NaN
    overflows: bool = False  # the same, and no infinite constant in the code explains it
    excused: bool = False  # whether it failed past a limit that the backend has by design
    samples: tuple[Sample, ...] = ()
    case: Path | None = None


@dataclass(frozen=True)
class _Replay:
    """A backend whose answer to the first call is the captured one. Further calls go to the real one."""

    real: Backend
    captured: Outcome

    @property
    def spec(self) -> str:
        return self.real.spec

    @property
    def accuracy(self) -> str:
        return self.real.accuracy

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        [job] = jobs
        further = self.real.execute([replace(job, calls=job.calls[1:])])[0] if job.calls[1:] else []
        # It compiled and ran inside the model, so a failure to do so alone says nothing about the model.
        silent = Outcome(verdict=Verdict.UNSUPPORTED)
        return [[self.captured, *(outcome if outcome.verdict is None else silent for outcome in further)]]


@dataclass
class StepJudge:
    backend: Backend
    settings: Settings
    _cleared: set[str] = field(default_factory=set)  # the parts that were right on deciding inputs

    def judge(self, number: int, capture: Capture) -> tuple[Step, Check | None]:
        step = Step(number, capture.name, capture.location, Verdict.UNSUPPORTED, capture.outcome.message)
        if outputs := capture.outcome.outputs:
            leaves_finite = not _finite(outputs) and _finite(capture.inputs)
            overflows = leaves_finite and not _INFINITE_CONSTANT.search(capture.text)
            step = replace(
                step, leaves_finite=leaves_finite, overflows=overflows, samples=tuple(map(Sample.of, outputs))
            )
        if capture.entry is None:
            return step, None
        replay = _Replay(self.backend, capture.outcome)
        try:
            [check] = check_all(
                [Request(capture.entry, (capture.inputs,))], replay, settings=self.settings, deciding=False
            )
        except InputError as refusal:  # an op that we lack, or one of our limits
            return replace(step, summary=re.sub(r"^dispatch\.mlir:\d+: ", "", str(refusal))), None
        reference = check.reference
        error = error_of(reference.results, check.actual) if reference.evaluation and check.actual else None
        step = replace(step, error=error, undefined=undefined_cause(reference))
        if _could_hide_a_fault(check, error):
            check = self._decided(check, replay)
        if check.verdict.failed and (reason := self._excuse(check)):
            return replace(step, summary=reason, excused=True), check
        return replace(
            step, verdict=check.verdict, summary=check.summary, details=tuple(check.details())
        ), check

    def _excuse(self, check: Check) -> str | None:
        reason = excuse(self.backend, check.reference)
        return reason or (
            None if check.judgement is None else doubt_when_alone(self.backend, check.reference)
        )

    def _decided(self, check: Check, replay: _Replay) -> Check:
        if check.entry.name in self._cleared:
            summary = "inside wide bounds, and the same code was right on deciding inputs"
            return replace(check, verdict=Verdict.ROUNDING, summary=summary)
        assert check.reference.evaluation is not None
        request = Request(check.entry, (check.inputs,), (check.reference.evaluation,))
        [decided] = check_all([request], replay, settings=self.settings)
        if decided.verdict.passed:
            self._cleared.add(check.entry.name)
        return decided


def undefined_cause(reference: Reference) -> str | None:
    """What is undefined here. Elements that are merely never written are padding, and do not count."""
    if reference.evaluation is None:
        return reference.undefined_behavior
    for result in reference.results:
        for number in () if result.poison is None else np.unique(result.poison[result.poison != 0]):
            cause = reference.evaluation.causes[int(number)]
            if cause.reason != UNINITIALIZED:
                return str(cause)
    return None


def _could_hide_a_fault(check: Check, error: float | None) -> bool:
    """Whether the bounds are loose, and this run's error is large enough to be more than rounding."""
    reference = check.reference
    if error is None or check.verdict.failed or reference.undefined or reference.sharpness is Sharpness.SHARP:
        return False
    roundoff = max(
        (r.type.unit_roundoff for r in reference.results if isinstance(r.type, FloatType)), default=0.0
    )
    return check.verdict is Verdict.INCONCLUSIVE or error > min(
        _FEW_ROUNDINGS * roundoff, 4 * max(roundoff, 1e-6)
    )


def _finite(arrays: Sequence[Array]) -> bool:
    return all(np.isfinite(array).all() for array in arrays)

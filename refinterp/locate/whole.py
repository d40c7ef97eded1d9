"""Holding a model's outputs against the interpreter's run of the whole model.

Bounds decide where they can. Through many layers they grow until they admit anything, so outputs inside
them are also held against the model's own sensitivity: how far the reference moves when every op in it
errs hundreds of times as much as the worst dispatch really did. That is statistics, so it gives a
suspicion and never a `mismatch`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from refinterp.errors import InputError
from refinterp.interpreter import Settings, Tensor, evaluate
from refinterp.ir.nodes import Operation
from refinterp.ir.program import Entry
from refinterp.ir.types import F32, Array, FloatType
from refinterp.locate.drift import Trail, error_of
from refinterp.oracle import Reference, evaluate_reference, judge_against
from refinterp.oracle.sharpness import Sharpness
from refinterp.verdict import Verdict

EXAGGERATION = 256  # of the worst error of any one part
_LOUDEST_NOISE = 1 / 16
_NOISY_RUNS = 3
_MOST_FOR_BOUNDS = 1 << 24  # elements in all. A larger model's bounds are slow, and say nothing
_MARGIN = 4  # over the furthest that those runs move


@dataclass(frozen=True)
class Agreement:
    verdict: Verdict
    error: float
    evidence: tuple[str, ...] = ()  # why the outputs are wrong; or only suspect, if it is `inconclusive`


@dataclass(frozen=True, eq=False)
class WholeModel:
    reference: Reference  # without bounds
    settings: Settings  # with the backend's accuracy table
    trail: Trail
    part_error: float  # the worst error of any part that was judged right

    @classmethod
    def interpret(
        cls, entry: Entry, inputs: Sequence[Array], settings: Settings, part_error: float
    ) -> "WholeModel":
        """Raises `InputError` for an op that we lack, or at one of our limits."""
        trail = Trail()
        reference = evaluate_reference(entry, inputs, replace(settings, accuracy=None, trace=trail.record))
        return cls(reference, settings, trail, max(part_error, F32.unit_roundoff))

    def agreement(self, outputs: Sequence[Array]) -> Agreement:
        results = self.reference.results
        if self.reference.evaluation is None:
            return Agreement(Verdict.INCONCLUSIVE, 0.0)
        outputs = [  # a result that came as raw bytes has lost its shape
            output.reshape(result.shape) if output.shape == (result.data.size,) else output
            for output, result in zip(outputs, results, strict=True)
        ]
        error = error_of(results, outputs)
        if not error:
            return Agreement(Verdict.EXACT, error)
        suspect = error > EXAGGERATION * self.part_error
        if self.bounded:
            judgement = judge_against(self.bounded, outputs)
            if judgement.verdict.failed:
                evidence = (
                    f"the model's outputs are outside the bounds of the whole model: {judgement.summary}"
                )
                return Agreement(judgement.verdict, error, (evidence, *judgement.details()))
            suspect &= self.bounded.undefined or self.bounded.sharpness is not Sharpness.SHARP
        return (self._past_sensitivity(error) if suspect else None) or Agreement(Verdict.ROUNDING, error)

    def _past_sensitivity(self, error: float) -> Agreement | None:
        # An infinity may be an overflow that rounding allows, which noise does not model.
        if error == np.inf or error <= _MARGIN * self.sensitivity:
            return None
        evidence = (
            f"the outputs are {error:.1e} from the reference, which moves by only {self.sensitivity:.1e} "
            f"when every op errs {EXAGGERATION} times as much as any part did"
        )
        return Agreement(Verdict.INCONCLUSIVE, error, (evidence,))

    @cached_property
    def bounded(self) -> Reference | None:
        if self.trail.elements > _MOST_FOR_BOUNDS:
            return None
        return evaluate_reference(self.reference.entry, self.reference.inputs, self.settings)

    @cached_property
    def sensitivity(self) -> float:
        """How far the outputs move under exaggerated rounding."""
        noise = _Noise(EXAGGERATION * self.part_error, np.random.default_rng(0))
        if noise.level > _LOUDEST_NOISE:  # the parts are too inexact for this to show anything
            return np.inf
        settings = replace(self.settings, accuracy=None, disturb=noise)
        try:
            runs = [
                evaluate(self.reference.entry, self.reference.inputs, settings) for _ in range(_NOISY_RUNS)
            ]
        except InputError:  # the noise reached an index or a size
            return np.inf
        return max(error_of(self.reference.results, [result.data for result in run.results]) for run in runs)


@dataclass(frozen=True)
class _Noise:
    level: float
    generator: np.random.Generator

    def __call__(self, op: Operation, results: Sequence[Any]) -> Sequence[Any]:
        computes = op.name.startswith(("linalg.", "iree_linalg_ext.", "tosa.", "math.", "arith."))
        return [self._disturbed(result) for result in results] if computes and op.operands else results

    def _disturbed(self, value: Any) -> Any:
        if not isinstance(value, Tensor) or not isinstance(value.type, FloatType):
            return value
        level = max(self.level, min(_LOUDEST_NOISE, EXAGGERATION * value.type.unit_roundoff))
        factors = self.generator.uniform(1 - level, 1 + level, value.shape)
        return replace(
            value, data=np.asarray(value.data.astype(np.float64) * factors).astype(value.type.dtype)
        )

"""How far values are from the reference's. These figures describe a run, and judge nothing."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from refinterp.interpreter import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import Array

_SAMPLE_SIZE = 1024
_FEWEST_ELEMENTS = 8  # smaller tensors agree by chance
_MOST_PER_KIND = 4096  # a loop could make any number
_GLIMPSE = 8  # elements of a sample, which rule out nearly all the others
_UNRELATED = 0.5  # two tensors that have nothing in common are about 1 apart


def _widened(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def relative_error(expected: Array, actual: Array) -> float:
    """The largest error, as a fraction of the largest finite reference value."""
    return float(_relative_errors(_widened(expected).reshape(-1), _widened(actual).reshape(-1)))


def _relative_errors(expected: Array, actual: Array, scales: Array | None = None) -> Array:
    """Of each row."""
    with np.errstate(all="ignore"):
        agree = (expected == actual) | (np.isnan(expected) & np.isnan(actual))
        errors = np.abs(actual - expected).max(-1, where=~agree, initial=0.0)
        return np.where(np.isnan(errors), np.inf, errors / (_scales(expected) if scales is None else scales))


def _scales(expected: Array) -> Array:
    largest = np.abs(expected).max(-1, where=np.isfinite(expected), initial=0.0)
    return np.where(largest, largest, 1.0)


def error_of(results: Sequence[Tensor], outputs: Sequence[Array]) -> float:
    """The worst relative error of the elements that are not poison."""
    errors = [0.0]
    for tensor, actual in zip(results, outputs, strict=True):
        if actual.shape != tensor.shape:
            return math.inf
        known = ... if tensor.poison is None else tensor.poison == 0
        errors.append(relative_error(tensor.data[known], actual[known]))
    return max(errors)


def agreeing_steps(drifts: Sequence[float | None], near: float) -> int:
    """How many steps come before the run leaves the reference's. One may agree or differ by chance."""
    votes = [0 if drift is None else 1 if drift <= near else -1 for drift in drifts]
    return int(np.argmax(np.cumsum([0, *votes])))


@lru_cache(maxsize=256)
def _positions(size: int) -> Array:
    return (
        np.arange(size)
        if size <= _SAMPLE_SIZE
        else np.random.default_rng(0).integers(size, size=_SAMPLE_SIZE)
    )


@dataclass(frozen=True, eq=False)
class Sample:
    """A few elements of a tensor, from the same places as in any other tensor of its kind."""

    kind: tuple[int, str]
    values: Array

    @classmethod
    def of(cls, array: Array) -> "Sample":
        return cls((array.size, array.dtype.name), array.flat[_positions(array.size)])


class _Crowd:
    """The samples of one kind, among which the nearest is found without comparing all of each."""

    def __init__(self, samples: Sequence[Array]) -> None:
        self._rows = np.array(samples)
        self._scales = np.array([_scales(_widened(sample)) for sample in samples])
        self._step = max(1, self._rows.shape[1] // _GLIMPSE)
        self._glimpses = np.asfortranarray(_widened(self._rows[:, :: self._step]))

    def distance(self, sample: Array) -> float:
        """From the nearest, if that is under `_UNRELATED`."""
        values = _widened(sample)
        at_least = _relative_errors(self._glimpses, values[:: self._step], self._scales)
        best = min(float(_relative_errors(_widened(self._rows[at_least.argmin()]), values)), _UNRELATED)
        return float(_relative_errors(_widened(self._rows[at_least < best]), values).min(initial=best))


@dataclass
class Trail:
    """A sample of each tensor that the interpreter's run of the whole model went through.

    A compiler does not say which of them a dispatch's result stands for, so it is taken to be the nearest.
    """

    samples: defaultdict[tuple[int, str], list[Array]] = field(default_factory=lambda: defaultdict(list))

    @cached_property
    def _crowds(self) -> dict[tuple[int, str], _Crowd]:
        return {kind: _Crowd(samples) for kind, samples in self.samples.items()}

    def record(self, op: Operation, results: Sequence[Any]) -> None:
        for result in results:
            if isinstance(result, Tensor) and result.data.size >= _FEWEST_ELEMENTS:
                sample = Sample.of(result.data)
                if len(known := self.samples[sample.kind]) < _MOST_PER_KIND:
                    known.append(sample.values)

    def drift_of(self, samples: Sequence[Sample]) -> float | None:
        """The error that has built up in these tensors. None if the model has no tensor like any of them."""
        nearest = [crowd.distance(one.values) for one in samples if (crowd := self._crowds.get(one.kind))]
        return max((error for error in nearest if error < _UNRELATED), default=None)

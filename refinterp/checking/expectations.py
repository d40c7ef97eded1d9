"""The bounds, cut down to what a compiler's own tools and a shell can test."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, pairwise

import numpy as np

from refinterp.backends.expectation import Expectation, Expected, Witness
from refinterp.checking.result import Check
from refinterp.interpreter import FloatBounds, IntBounds, Tensor
from refinterp.ir.packing import from_bits
from refinterp.ir.types import Array, ComplexType, FloatType, IntType
from refinterp.oracle import Comparison, Reference
from refinterp.oracle.acceptance import admitted, defined, parts

_ONLY_A_ZEROS_SIGN = 1e-30  # a slack that is next to none, and says that the bits may differ


def expecting(reference: Reference) -> Expectation:
    """Of a run that has not been seen to fail."""
    return Expectation(tuple(Expected(one.data, _slack(one)) for one in reference.bounded.results))


def expecting_better(check: Check) -> Expectation:
    """Every correct compiler meets it, and what failed `check` does not."""
    comparisons = () if check.judgement is None else check.judgement.results
    wrong = {n: one for n, one in enumerate(comparisons) if one.wrong.any() or one.suspect.any()}
    if not wrong:
        return replace(expecting(check.reference), failure=None if check.verdict.wrong else check.outcome)
    tensors = [_halfway(one) if one.suspect.any() else one.reference for one in comparisons]
    results = tuple(
        Expected(tensor.data, _slack(tensor), wrong[n].actual if n in wrong else None)
        for n, tensor in enumerate(tensors)
    )
    first = min(wrong)
    return Expectation(results, _witness(first, tensors[first], wrong[first]))


def _halfway(comparison: Comparison) -> Tensor:
    """No bound shuts out a `suspect` result. It lies many times as far off as legal executions do."""
    tensor, data = comparison.reference, comparison.expected
    with np.errstate(all="ignore"):
        errors = np.abs(np.stack(parts(comparison.actual)) - np.stack(parts(data)))
        reach = np.max(errors, where=np.isfinite(errors) & comparison.suspect, initial=0) / 2
        if isinstance(tensor.type, IntType):
            limits = tensor.type.limits(signed=data.dtype.kind == "i")
            lo, hi = (
                np.clip(parts(data)[0] + way * int(reach), *limits).astype(data.dtype) for way in (-1, 1)
            )
            return replace(tensor, bounds=IntBounds(lo, hi))
        wide = data.astype(complex if np.iscomplexobj(data) else float)
        step = reach * (1 + 1j) if np.iscomplexobj(data) else reach
        return replace(tensor, bounds=FloatBounds(wide - step, wide + step, np.isnan(wide), np.array(True)))


def _slack(tensor: Tensor) -> float | None:
    bounds, data = tensor.bounds, tensor.data
    if not defined(tensor).all():
        return None
    if isinstance(tensor.type, IntType):
        return 0 if bounds is None or np.array_equal(bounds.lo, bounds.hi) else None
    if any(np.isnan(part).any() for part in parts(data)):
        return None
    if not isinstance(bounds, FloatBounds):
        return 0
    with np.errstate(all="ignore"):
        gaps = [
            np.where(end == value, 0, np.abs(end - value)).max(initial=0)
            for ends in (bounds.lo, bounds.hi)
            for end, value in zip(parts(ends), parts(data), strict=True)
        ]
    if bounds.nan.any() or not np.isfinite(gaps).all():
        return None
    loose = any((bounds.loose & (part == 0)).any() for part in parts(data))
    return float(max(*gaps, _ONLY_A_ZEROS_SIGN * loose))


def _witness(result: int, tensor: Tensor, comparison: Comparison) -> Witness | None:
    outside = ~admitted(tensor, comparison.actual)
    worst = [one.index for one in comparison.worst_elements() if outside[one.index]]
    if not outside.any():
        return None
    index = worst[0] if worst else tuple(map(int, np.argwhere(outside)[0]))
    one = tensor[(*index, np.newaxis)]
    got = np.asarray(comparison.actual[(*index, np.newaxis)])
    part = int(isinstance(one.type, ComplexType) and _admits(one, 0, got.real))
    words = f"result{result}[{','.join(map(str, index))}] must be {'near ' * bool(one.bounds)}{one.data[0]}"
    return Witness(result, index, part, tuple(_allowed(one, part)), words)


def _admits(one: Tensor, part: int, value: Array) -> bool:
    """Whether that part of the one element may have this value."""
    if isinstance(one.type, ComplexType):
        whole = one.data.copy()
        whole.view(whole.real.dtype)[part] = value[0]
        value = whole
    return bool(admitted(one, value).all())


def _allowed(one: Tensor, part: int) -> Iterator[range]:
    """The answer can change only next to a bound, a zero or an infinity, so the oracle is asked there."""
    element = one.type.part if isinstance(one.type, ComplexType) else one.type
    size, width = element.dtype.itemsize, element.width
    least = -(1 << 63) if width == 64 else 0
    marks = [one.data, *(one.bounds[:2] if one.bounds else ())]
    with np.errstate(all="ignore"):
        if isinstance(element, FloatType):
            marks = [parts(mark)[part] for mark in marks] + [np.array([element.max, -element.max])]
        patterns = np.concatenate([mark.astype(element.dtype).view(f"u{size}") for mark in marks]).tolist()
    near = (bits + step for bits in (*patterns, 0, 1 << (width - 1)) for step in range(-1, 3))
    starts = sorted({(bits - least) % (1 << width) + least for bits in near})

    def is_allowed(stretch: tuple[int, int]) -> bool:
        raw = (stretch[0] % (1 << width)).to_bytes(size, "little")
        return _admits(one, part, from_bits(np.frombuffer(raw, np.uint8), element))

    for allowed, stretches in groupby(pairwise([*starts, least + (1 << width)]), is_allowed):
        if allowed:
            ends = list(chain(*stretches))
            yield range(ends[0], ends[-1])

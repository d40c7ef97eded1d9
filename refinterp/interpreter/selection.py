"""Choosing elements by a condition or an index that may be poison or uncertain."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from refinterp.interpreter import convert, floats, intervals, ints
from refinterp.interpreter.context import current
from refinterp.interpreter.groupings import halved
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.tensor import (
    FloatBounds,
    IntBounds,
    Tensor,
    anywhere,
    derived,
    distinct,
    inserted,
    rearrange,
    tidied,
)
from refinterp.ir.types import Array, ComplexType, FloatType, IntType

_WORTH_MASKING = 2048


def either(a: Tensor, b: Tensor) -> Tensor:
    """The reference value of `a`, with bounds that hold `b` too."""
    if isinstance(a.type, ComplexType):
        return convert.from_parts(*map(either, convert.parts(a), convert.parts(b)))
    bounds: FloatBounds | IntBounds
    if isinstance(a.type, IntType):
        reading = Reading.SIGNED if a.type.dtype.kind == "i" else Reading.UNSIGNED
        (a_lo, a_hi), (b_lo, b_hi) = ints.ends(a, reading), ints.ends(b, reading)
        bounds = IntBounds(
            ints.wrap(np.minimum(a_lo, b_lo), a.type), ints.wrap(np.maximum(a_hi, b_hi), a.type)
        )
    else:
        bounds = intervals.union(intervals.float_bounds(a), intervals.float_bounds(b))
    return derived(a.type, np.broadcast_to(a.data, bounds.lo.shape), (a, b), bounds)


def where(lanes: Array, a: Tensor, b: Tensor) -> Tensor:
    masks: dict[int, Array] = {}

    def pick(x: Array, y: Array) -> Array:
        if lanes.size < _WORTH_MASKING or x.itemsize > 8:
            return np.where(lanes, x, y)
        # np.where branches on each element, and mispredicts half of them.
        if x.itemsize not in masks:
            masks[x.itemsize] = -lanes.astype(f"i{x.itemsize}")
        p, q = (z.view(f"i{x.itemsize}") for z in (x, y))
        return np.asarray(q ^ ((p ^ q) & masks[x.itemsize])).view(x.dtype)

    return rearrange(pick, a, b)


def select(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """Poison in the operand that is not picked is dropped."""
    picked = where(condition.data, a, b)
    if anywhere(unsure := ints.uncertain(condition)):
        unsure = np.broadcast_to(unsure, picked.shape)
        holds, x, y = (z.broadcast_to(picked.shape)[unsure] for z in (condition, a, b))
        picked = inserted(picked, unsure, either(where(holds.data, x, y), where(holds.data, y, x)))
    if floats.tracking() and isinstance(picked.type, FloatType):
        # A compiler may turn a comparison and a select into a minimum or maximum, which flushes.
        picked = derived(picked.type, picked.data, (picked,), intervals.simplest(intervals.operand(picked)))
    return tidied(picked).tainted_by([condition.poison])


def anything_where(lanes: Array, x: Tensor) -> Tensor:
    """The same reference value, with no bounds at all in `lanes`."""
    if not anywhere(lanes):
        return x
    if isinstance(x.type, ComplexType):
        return convert.from_parts(*(anything_where(lanes, part) for part in convert.parts(x)))
    x = x.broadcast_to(np.broadcast_shapes(x.shape, lanes.shape))
    if isinstance(x.type, IntType):
        bounds = x.bounds if isinstance(x.bounds, IntBounds) else IntBounds(x.data, x.data)
        return derived(x.type, x.data, (x,), ints.everything_where(lanes, bounds, x.type))
    return derived(x.type, x.data, (x,), intervals.anything_where(lanes, intervals.float_bounds(x)))


def places(shape: Sequence[int], indices: Sequence[Tensor]) -> list[Array]:
    """The numbers in an index for each dimension. Out of bounds is undefined behaviour, in an active lane."""
    run, positions = current(), []
    for dim, (index, size) in enumerate(zip(indices, shape, strict=True)):
        if index.poison is not None:
            run.undefined_where(index.poison != 0, f"the index in dimension {dim} is poison")
        position = ints.read(index.data, ints.type_of(index), Reading.SIGNED).astype(np.int64, copy=False)
        if distinct(position).view(np.uint64).max(initial=0) >= size:
            outside = (position < 0) | (position >= size)
            culprits = outside if run.active is None else outside & run.active
            first = np.broadcast_to(position, culprits.shape)[culprits][:1].sum()
            run.undefined_where(
                outside, f"index {first} is out of bounds for dimension {dim}, of size {size}"
            )
            position = np.where(outside, 0, position)
        positions.append(position)
    return positions


def _by_rows(positions: Sequence[Array]) -> tuple[Array | slice, ...]:
    """The same numpy index, with slices for the last dimensions where it only counts along them."""
    shape = np.broadcast_shapes(*(position.shape for position in positions))
    if math.prod(shape) < _WORTH_MASKING:
        return tuple(positions)
    leading = [distinct(p.reshape((1,) * (len(shape) - p.ndim) + p.shape)) for p in positions]
    slices: list[slice] = []
    while len(leading) > 1 and len(slices) < len(shape) - 1:
        *others, last = leading
        run, size = last.ravel(), shape[-1 - len(slices)]
        if last.shape[-1] != size or run.size != size or any(other.shape[-1] > 1 for other in others):
            break
        if not np.array_equal(run, np.arange(run[0], run[0] + size)):
            break
        leading, slices = [other[..., 0] for other in others], [slice(run[0], run[0] + size), *slices]
    return (*(np.broadcast_to(p, shape[: len(shape) - len(slices)]) for p in leading), *slices)


def take(source: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """`source[indices]`, with an index for each dimension."""
    positions = places(source.shape, indices)
    if source.size == 0:  # no lane is active
        source = Tensor(source.type, np.zeros((1,) * len(indices), source.type.dtype))
    taken = source[_by_rows(positions)]
    return taken if all(index.bounds is None for index in indices) else _widened(taken, source, indices)


def _widened(taken: Tensor, source: Tensor, indices: Sequence[Tensor]) -> Tensor:
    """Where an index is uncertain, the element may be any of those that it may reach."""
    lanes = np.broadcast_to(reduce(np.logical_or, map(ints.uncertain, indices)), taken.shape)
    if not lanes.any():
        return taken
    picked = [index.broadcast_to(taken.shape)[lanes] for index in indices]
    corners = np.stack(
        [end.astype(np.int64) for index in picked for end in ints.ends(index, Reading.SIGNED)], -1
    )
    boxes, which = np.unique(corners, axis=0, return_inverse=True)
    hulls = []
    for box in boxes:
        reach = tuple(slice(max(lo, 0), max(hi, 0) + 1) for lo, hi in box.reshape(-1, 2).tolist())
        hulls.append(halved(either, source[reach].reshape((-1,)), [0]))
    hull = rearrange(lambda *planes: np.concatenate(planes)[which.ravel()], *hulls)
    widened = inserted(taken, lanes, either(taken[lanes], hull))
    for index, size in zip(indices, source.shape, strict=True):
        may_miss = ints.uncertain(index) & ~ints.within(index, 0, size - 1)
        widened = widened.poison_where(may_miss, "depending on rounding, the index may be out of bounds")
    return widened

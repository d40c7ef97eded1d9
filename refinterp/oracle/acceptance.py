"""Which values a reference tensor admits, and how far apart two values are."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from refinterp.interpreter import FloatBounds, IntBounds, Tensor
from refinterp.interpreter.iteration import cuts
from refinterp.interpreter.tensor import anywhere
from refinterp.ir.types import Array, ComplexType, FloatType, IntType, element_of


def parts(array: Array) -> tuple[Array, ...]:
    """An array's real components in float64: two if it is complex, else one."""
    with np.errstate(invalid="ignore"):  # widening a signalling NaN
        if np.iscomplexobj(array):
            return array.real.astype(np.float64), array.imag.astype(np.float64)
        return (np.asarray(array, np.float64),)


def defined(tensor: Tensor) -> Array:
    """Where the tensor is not poison."""
    return np.broadcast_to(True if tensor.poison is None else tensor.poison == 0, tensor.data.shape)


def in_blocks(function: Callable[[Tensor, Array], Array], tensor: Tensor, actual: Array) -> Array:
    """A mask over a result and its output, made with temporaries no larger than a block."""
    mask = np.empty(tensor.shape, np.bool_)
    with np.errstate(all="ignore"):
        for where in cuts(tensor.shape):
            mask[where] = function(tensor[where], np.asarray(actual[where]))
    return mask


def _differs(tensor: Tensor, actual: Array) -> Array:
    expected = tensor.data
    if expected.dtype.kind == "c":
        real, imaginary = (Tensor(tensor.type, part) for part in (expected.real, expected.imag))
        differs = _differs(real, actual.real) | _differs(imaginary, actual.imag)
    elif expected.dtype.kind in "biu":
        differs = expected != actual
    else:
        differs = expected.view(f"u{expected.itemsize}") != actual.view(f"u{actual.itemsize}")
        if differs.any() and (nan := np.isnan(expected)).any():
            differs = differs & ~(nan & np.isnan(actual))
    return np.asarray(differs if tensor.poison is None else differs & (tensor.poison == 0))


def differing(tensor: Tensor, actual: Array) -> Array:
    """Where `actual` is not the defined reference value. Any NaN equals any NaN; the two zeros differ."""
    return in_blocks(_differs, tensor, actual)


def _admits(tensor: Tensor, actual: Array) -> Array:
    allowed, element, bounds = ~_differs(tensor, actual), element_of(tensor.type), tensor.bounds
    if isinstance(bounds, FloatBounds):
        return np.asarray(allowed | _inside(bounds, tensor.data, actual))
    if isinstance(bounds, IntBounds) and isinstance(element, IntType):
        allowed = allowed | (steps_up(bounds.lo, actual, element) <= steps_up(bounds.lo, bounds.hi, element))
    return np.asarray(allowed)


def admitted(tensor: Tensor, actual: Array) -> Array:
    """Where a correct compiler may give `actual`. Poison admits anything."""
    return in_blocks(_admits, tensor, actual)


def _inside(bounds: FloatBounds, expected: Array, actual: Array) -> Array:
    each = []
    for n, (lo, hi, got) in enumerate(zip(*map(parts, (bounds.lo, bounds.hi, actual)), strict=True)):
        inside = (lo <= got) & (got <= hi)
        if (zero := got == 0).any():
            value = parts(expected)[n]
            inside &= ~zero | bounds.loose | np.isnan(value) | (np.signbit(got) == np.signbit(value))
        each.append(inside | (np.isnan(got) & bounds.nan) if anywhere(bounds.nan) else inside)
    return np.asarray(reduce(np.logical_and, each))


def steps_up(start: Array, end: Array, element: IntType) -> Array:
    """How many increments lead from `start` to `end`, wrapping round at the type's width."""
    difference = np.subtract(np.asarray(end).astype(np.uint64), np.asarray(start).astype(np.uint64))
    return np.asarray(difference & np.uint64((1 << element.width) - 1))


def _rank(values: Array, element: FloatType) -> Array:
    """Each value's position among the values of its type, counted from zero."""
    if not element.has_inf:
        values = np.clip(values, -element.max, element.max)
    with np.errstate(all="ignore"):
        magnitude = np.asarray(np.abs(values)).astype(element.dtype)
    position = magnitude.view(f"u{element.dtype.itemsize}").astype(np.int64)
    return np.where(values < 0, -position, position)


def ulps_between(a: Array, b: Array, element: IntType | FloatType | ComplexType) -> Array:
    """How many values of the type lie from `a` to `b`, in float64. Infinite if just one is NaN."""
    if isinstance(element, IntType):
        return np.asarray(steps_up(np.minimum(a, b), np.maximum(a, b), element), np.float64)
    real = element.part if isinstance(element, ComplexType) else element
    distance = np.zeros(np.shape(a))
    for x, y in zip(parts(a), parts(b), strict=True):
        i, j = _rank(x, real), _rank(y, real)
        apart = np.subtract(np.maximum(i, j).astype(np.uint64), np.minimum(i, j).astype(np.uint64))
        undefined = np.where(np.isnan(x) & np.isnan(y), 0, np.inf)
        distance = np.maximum(distance, np.where(np.isnan(x) | np.isnan(y), undefined, apart))
    return np.asarray(distance)

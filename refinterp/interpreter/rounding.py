"""Rounding to a float type, once, from the exact value."""

from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np

from refinterp.ir.types import F32, F64, Array, FloatType


class Rounding(Enum):
    """The values of `#arith.roundingmode`."""

    NEAREST_EVEN = 0
    DOWNWARD = 1
    UPWARD = 2
    TOWARD_ZERO = 3
    NEAREST_AWAY = 4


def patched(value: Array, lanes: Array, function: Callable[..., Array], *operands: Array) -> Array:
    """`value`, with `function` of the operands in its place in a few awkward `lanes`."""
    if not lanes.any():
        return value
    value = np.array(value)
    lanes = np.broadcast_to(lanes, value.shape)
    value[lanes] = function(*(np.broadcast_to(x, value.shape)[lanes] for x in operands))
    return value


def round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.asarray(whole + np.copysign(np.abs(x - whole) >= 0.5, x))


_TO_INTEGER: dict[Rounding, Any] = {
    Rounding.NEAREST_EVEN: np.rint,
    Rounding.DOWNWARD: np.floor,
    Rounding.UPWARD: np.ceil,
    Rounding.TOWARD_ZERO: np.trunc,
    Rounding.NEAREST_AWAY: round_half_away,
}
_EXPONENT = np.uint64(0x7FF << 52)
_NUMPY_ROUNDS = ("f64", "f32", "f16")  # ml_dtypes goes through float32, and so rounds twice


def ulp(x: Array, type_: FloatType) -> Array:
    """The gap between the neighbouring values of `type_` in the binade of each float64 in `x`."""
    binade = (np.asarray(x).view(np.uint64) & _EXPONENT).view(np.float64)
    return np.asarray(np.clip(binade, type_.min_normal, 2.0**1023) * (2 * type_.unit_roundoff))


def snap(x: Array, type_: FloatType, mode: Rounding = Rounding.NEAREST_EVEN) -> Array:
    """Float64s rounded to `type_`, as float64s. Overflow gives an infinity even if the type has none."""
    if type_ == F64:
        return x
    if mode is Rounding.NEAREST_EVEN and type_ == F32:
        return x.astype(np.float32).astype(np.float64)
    gap = ulp(x, type_)
    rounded = np.asarray(_TO_INTEGER[mode](x / gap) * gap)
    if -type_.max <= rounded.min(initial=0) and rounded.max(initial=0) <= type_.max:
        return rounded
    # A directed rounding stops at the largest finite value on the side that it does not round towards.
    stops_above = mode in (Rounding.DOWNWARD, Rounding.TOWARD_ZERO)
    stops_below = mode in (Rounding.UPWARD, Rounding.TOWARD_ZERO)
    rounded = np.where(rounded > type_.max, type_.max if stops_above else np.inf, rounded)
    rounded = np.where(rounded < -type_.max, -type_.max if stops_below else -np.inf, rounded)
    return np.where(np.isinf(x), x, rounded)


def narrow(x: Array, type_: FloatType, mode: Rounding = Rounding.NEAREST_EVEN) -> Array:
    """A native array. A type with no infinity overflows to NaN, and one with no NaN either saturates."""
    x = np.asarray(x)
    rounds_once = type_.name in _NUMPY_ROUNDS or (type_.name == "bf16" and x.dtype == np.float32)
    if mode is Rounding.NEAREST_EVEN and rounds_once:
        return x.astype(type_.dtype, copy=False)
    x = np.asarray(x, np.float64)
    rounded = snap(x, type_, mode)
    if type_.precision == 1:  # f8E8M0FNU holds only powers of two: nothing rounds to zero
        rounded = np.where(x >= 0, np.maximum(rounded, type_.min_normal), np.nan)
    if not type_.has_nan:
        rounded = np.clip(rounded, -type_.max, type_.max)
    elif not type_.has_inf:
        rounded = np.where(np.isinf(rounded), np.nan, rounded)
    return np.asarray(rounded).astype(type_.dtype)


def _lost(a: Array, b: Array, total: Array) -> Array:
    """What rounding took from `total`, the float64 sum of `a` and `b` (Knuth's TwoSum)."""
    b_part = total - a
    return np.asarray((a - (total - b_part)) + (b - b_part))


def _odd_sum(a: Array, b: Array) -> Array:
    total = np.asarray(a + b)
    lost, bits = _lost(a, b, total), total.view(np.int64)
    inexact = np.abs(lost) > 0  # not so beside an infinity, where it is NaN
    toward_zero = bits - (inexact & (np.signbit(lost) != np.signbit(total)))
    return np.asarray(toward_zero | inexact).view(np.float64)


def is_inexact_sum(a: Array, b: Array) -> Array:
    return np.asarray(np.abs(_lost(a, b, a + b)) > 0)


def sticky_sum(a: Array, b: Array) -> Array:
    """`a + b` in float64, such that rounding it to a narrower type is rounding the exact sum."""
    total = np.asarray(a + b)
    # Only a value of such a type, or a tie between two, can have been reached from the wrong side.
    return patched(total, total.view(np.uint64) & np.uint64(2**28 - 1) == 0, _odd_sum, a, b)


def fused(a: Array, b: Array, c: Array) -> Array:
    """`a * b + c` in float64, rounded once: Boldo and Melquiond's emulation, on Dekker's exact product."""
    product, halves = np.asarray(a * b), []
    for x in (a, b):
        scaled = x * (2.0**27 + 1)
        halves.append((head := scaled - (scaled - x), x - head))
    (a_head, a_tail), (b_head, b_tail) = halves
    rest = a_head * b_head - product + a_head * b_tail + a_tail * b_head + a_tail * b_tail
    total = np.asarray(product + c)
    result = np.asarray(total + _odd_sum(_lost(product, c, total), rest))
    zero = (a == 0) | (b == 0)
    awkward = ~(np.isfinite(result) & (np.abs(product) > 2.0**-900)) & ~zero
    result = patched(result, np.asarray(zero | (result == 0)), np.positive, total)
    return patched(
        result, np.asarray(awkward), np.vectorize(_fused_in_fractions, otypes=[np.float64]), a, b, c
    )


def _fused_in_fractions(a: float, b: float, c: float) -> float:
    if not (np.isfinite(a) and np.isfinite(b)):
        return a * b + c
    if not np.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c if a * b == -c else 0.0
    except OverflowError:
        return np.inf if exact > 0 else -np.inf


def integers_for(x: Array, type_: FloatType) -> Array:
    """Integers as float64s that round to `type_` as the integers themselves would."""
    if x.dtype.itemsize < 8 or type_ == F64:
        return x.astype(np.float64)
    low = x & x.dtype.type(0xFFFFFFFF)
    return sticky_sum((x - low).astype(np.float64), low.astype(np.float64))


def quantum(x: Array) -> Array:
    """The greatest power of two that divides each float64; infinity for zero."""
    magnitude = np.asarray(np.abs(x))
    bits = magnitude.view(np.uint64)
    without_lowest = np.asarray(bits & (bits - np.uint64(1))).view(np.float64)
    lowest = np.where(bits & ~_EXPONENT == 0, magnitude, magnitude - without_lowest)
    return np.asarray(lowest if lowest.all() else np.where(lowest == 0, np.inf, lowest))

"""Interval arithmetic for floats: how `FloatBounds` pass through a function and through a rounding.

The model of a correct compiler: it may keep any intermediate in a wider type, up to f64, or unrounded
inside a fused multiply-add, and it may flush subnormals of 16 bits and more, on the way in or out.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product

import numpy as np

from refinterp.interpreter.accuracy import Rule
from refinterp.interpreter.context import current
from refinterp.interpreter.rounding import Rounding, snap, ulp
from refinterp.interpreter.targets import Liberty
from refinterp.interpreter.tensor import EVERYWHERE, NOWHERE, FloatBounds, Tensor, any_of, anywhere, bounds_of
from refinterp.ir.types import F32, F64, Array, FloatType

_WORTH_KEEPING = 2**17  # elements: a block of a body, which several ops may read
_HUGE = float(np.finfo(np.float64).max)


def float_bounds(tensor: Tensor) -> FloatBounds:
    bounds = bounds_of(tensor)
    assert isinstance(bounds, FloatBounds)
    return bounds


def operand(tensor: Tensor) -> FloatBounds:
    """What an arithmetic op may see when it reads `tensor`."""
    assert isinstance(tensor.type, FloatType)
    if tensor.as_operand is not None:
        return tensor.as_operand
    bounds = attainable(float_bounds(tensor), tensor.type)
    if tensor.data.size <= _WORTH_KEEPING:
        tensor.as_operand = bounds
    return bounds


def is_range(x: FloatBounds) -> Array:
    """Where the bounds hold more than one number."""
    return NOWHERE if x.lo is x.hi else np.asarray(x.lo < x.hi)


def magnitude(x: FloatBounds) -> Array:
    return np.asarray(np.abs(x.lo) if x.lo is x.hi else np.maximum(np.abs(x.lo), np.abs(x.hi)))


def is_finite(x: FloatBounds) -> bool:
    """Whether both ends of every element are."""
    return bool(x.lo.min(initial=0) > -np.inf and x.hi.max(initial=0) < np.inf)


def may_be_infinite(x: FloatBounds) -> Array:
    return NOWHERE if is_finite(x) else np.asarray(np.isinf(x.lo) | np.isinf(x.hi))


def sign_of(x: FloatBounds) -> int:
    """1 if every element is surely above zero, -1 if below, and otherwise 0."""
    first = x.lo.flat[:8]
    if (first > 0).all():
        return int(x.lo.min(initial=1) > 0)
    return -int((first < 0).all() and x.hi.max(initial=-1) < 0)


def anything_where(lanes: Array, x: FloatBounds) -> FloatBounds:
    if not anywhere(lanes):
        return x
    lo, hi = np.where(lanes, -np.inf, x.lo), np.where(lanes, np.inf, x.hi)
    return x._replace(lo=lo, hi=hi, nan=any_of(x.nan, lanes), loose=any_of(x.loose, lanes))


def union(a: FloatBounds, b: FloatBounds) -> FloatBounds:
    loose = any_of(a.loose, b.loose, np.asarray(np.signbit(a.lo) != np.signbit(b.lo)))
    return FloatBounds(np.fmin(a.lo, b.lo), np.fmax(a.hi, b.hi), any_of(a.nan, b.nan), loose)


def image(
    function: Callable[..., Array],
    operands: Sequence[FloatBounds],
    turns: Sequence[float] = (),
    slopes: Sequence[int] = (),
) -> FloatBounds:
    """The bounds of `function`, before any rounding.

    It must be monotonic in each operand between consecutive `turns`, so its extremes lie at those and at
    the ends. The ends alone are tried, except in the few lanes that hold a turn, an infinity or a NaN.
    `slopes`, 1 or -1 for each operand, spare the corners that cannot be extreme.
    """
    ends = [(x.lo,) if x.lo is x.hi else (x.lo, x.hi) for x in operands]
    points = all(len(pair) == 1 for pair in ends)
    result = None
    if slopes and all(slopes) and not points:
        least, most = zip(
            *((x.lo, x.hi)[::slope] for x, slope in zip(operands, slopes, strict=True)), strict=True
        )
        result = FloatBounds(np.asarray(function(*least)), np.asarray(function(*most)), NOWHERE, NOWHERE)
    if result is None or not (finite := is_finite(result)):
        corners = [np.asarray(function(*corner)) for corner in product(*ends)]
        result = FloatBounds(reduce(np.minimum, corners), reduce(np.maximum, corners), NOWHERE, NOWHERE)
        finite = is_finite(result)
    lo, hi = result.lo, result.hi
    nan = NOWHERE if finite else np.asarray(np.isnan(lo))
    loose = any_of(*(x.loose for x in operands), *map(is_range, operands))

    awkward = any_of(*(x.nan for x in operands))
    if anywhere(loose):
        turning = [
            np.asarray((x.lo <= turn) & (turn <= x.hi))
            for x in operands
            for turn in turns
            if not (x.lo.min(initial=np.inf) > turn or x.hi.max(initial=-np.inf) < turn)
        ]
        if not finite:
            infinite = reduce(np.logical_or, (np.isinf(end) for pair in ends for end in pair))
            turning.append(nan | (infinite & (lo != hi)))
        if anywhere(turned := any_of(*turning)):
            awkward = any_of(awkward, turned & loose)
    if anywhere(awkward):
        awkward = np.broadcast_to(awkward, lo.shape)
        picked = [
            FloatBounds(*(np.broadcast_to(plane, awkward.shape)[awkward] for plane in x[:4]))
            for x in operands
        ]
        values = [function(*point) for point in product(*(_samples(x, turns) for x in picked))]
        lo, hi, nan = (np.array(np.broadcast_to(plane, awkward.shape)) for plane in (lo, hi, nan))
        lo[awkward], hi[awkward] = reduce(np.fmin, values), reduce(np.fmax, values)
        nan[awkward] = reduce(np.logical_or, map(np.isnan, values))
        loose = any_of(loose, awkward)
    return FloatBounds(lo, hi, nan, loose)


def _samples(x: FloatBounds, turns: Sequence[float]) -> list[Array]:
    free = x.loose | is_range(x)
    samples = [x.lo, x.hi]
    for point in (-_HUGE, -0.0, 0.0, _HUGE, *(turn for turn in turns if turn)):
        if (inside := free & (x.lo <= point) & (point <= x.hi)).any():
            samples.append(np.where(inside, point, x.lo))
    if x.nan.any():
        samples.append(np.where(x.nan, np.nan, x.lo))
    return samples


def within(rule: Rule, y: FloatBounds, operands: Sequence[FloatBounds], type_: FloatType) -> FloatBounds:
    """The true values `y` of a math function, widened by the error that `rule` allows."""
    points = all(x.lo is x.hi for x in operands)
    ends = [[x.lo for x in operands], [x.hi for x in operands]][: 1 if points else 2]
    # Our own float64 value of the function is not exact either.
    units = reduce(np.fmax, (rule.units(type_, *end) for end in ends)) + 2.0 ** (type_.precision - 52)
    absolute = rule.absolute and reduce(np.fmax, (rule.absolute(type_, *end) for end in ends))
    # An ulp doubles at each power of two, so over a range only its smooth envelope is monotonic.
    smooth = EVERYWHERE if rule.relative else is_range(y)

    finite = is_finite(y)

    def error(value: Array) -> Array:
        if anywhere(smooth):
            unit = np.abs(value)
            if not unit.min(initial=1) >= type_.min_normal:
                unit = np.maximum(unit, type_.min_normal)
            unit = unit * (2 * type_.unit_roundoff)
            unit = unit if smooth.all() else np.where(smooth, unit, ulp(value, type_))
        else:
            unit = ulp(value, type_)
        allowed = np.asarray(unit * units if absolute is None else unit * units + absolute)
        if finite and allowed.max(initial=0) < np.inf:
            return allowed
        return np.where(np.isfinite(value) & (allowed == allowed), allowed, 0)

    below = error(y.lo)
    lo, hi = y.lo - below, y.hi + (below if y.lo is y.hi else error(y.hi))
    if (
        absolute is None and not lo.min(initial=1) > 0 and anywhere(np.asarray((lo < 0) & (hi > 0)))
    ):  # a relative error keeps the sign
        lo, hi = np.where(y.lo >= 0, np.maximum(lo, 0), lo), np.where(y.hi <= 0, np.minimum(hi, 0), hi)
    widened = FloatBounds(np.asarray(lo), np.asarray(hi), y.nan, EVERYWHERE)
    if rule.domain is None:
        return widened
    promised = rule.domain(type_, y.lo, *ends[0]) & rule.domain(type_, y.hi, *ends[-1])
    return anything_where(np.asarray(~promised), widened)


def rounded(x: FloatBounds, type_: FloatType, *, fused: Array = NOWHERE) -> FloatBounds:
    """What may be held once `x` is, or is not, rounded to `type_` or to a wider type.

    In the `fused` lanes the operation may have been rounded once from a value that float64 cannot hold,
    which can fall on the other side of a tie.
    """
    lo, hi = x.lo, x.hi
    if type_ != F64:
        below, above = lo, hi
        if anywhere(fused):
            nudge = fused * 2.0**-52
            below, above = lo - np.abs(lo) * nudge, hi + np.abs(hi) * nudge
            if not is_finite(x):
                below, above = np.where(np.isinf(lo), lo, below), np.where(np.isinf(hi), hi, above)
        for format_ in dict.fromkeys((F32, type_)):
            down = below.astype(np.float32) if type_ == F32 else snap(below, format_)
            up = (
                down if below is above else above.astype(np.float32) if type_ == F32 else snap(above, format_)
            )
            lo, hi = np.minimum(lo, down), np.maximum(hi, up)
            if format_ != type_:
                below, above = (
                    (np.minimum(below, down), np.maximum(above, up)) if anywhere(fused) else (lo, hi)
                )
    if current().may(Liberty.TRUNCATES):
        down, up = _truncated(x, type_, fused)
        lo, hi = np.minimum(lo, down), np.maximum(hi, up)
    return attainable(_without_infinity(x._replace(lo=lo, hi=hi), type_), type_)


def _truncated(x: FloatBounds, type_: FloatType, inexact: Array = NOWHERE) -> tuple[Array, Array]:
    """Both ends, rounded toward zero. Where float64 has rounded them already, they are `inexact`."""
    ends = []
    for end in (x.lo, x.hi)[: 1 if x.lo is x.hi else 2]:
        if anywhere(inexact):
            end = end * (1 - inexact * 2.0**-52)
        ends.append(snap(end, type_, Rounding.TOWARD_ZERO))
    return ends[0], ends[-1]


def stored(x: FloatBounds, type_: FloatType) -> FloatBounds:
    """The bounds of a result, which has been written to memory and so really is of `type_`."""
    lo, hi = (end.astype(np.float32) if type_ == F32 else snap(end, type_) for end in (x.lo, x.hi))
    if current().may(Liberty.TRUNCATES):
        down, up = _truncated(x, type_)
        lo, hi = np.minimum(lo, down), np.maximum(hi, up)
    bounds = _without_infinity(FloatBounds(lo, hi, x.nan, x.loose), type_)
    lo, hi = bounds.lo, bounds.hi
    if not type_.has_inf:
        lo, hi = np.clip(lo, -type_.max, type_.max), np.clip(hi, -type_.max, type_.max)
    loose = NOWHERE
    if anywhere(zero := np.asarray((lo <= 0) & (hi >= 0))):
        loose = zero & (bounds.loose | (x.lo < x.hi) | (lo < hi))
    return FloatBounds(lo, hi, bounds.nan, loose)


def _without_infinity(x: FloatBounds, type_: FloatType) -> FloatBounds:
    """Where a type has no infinity, hardware either saturates or gives NaN."""
    if type_.has_inf:
        return x
    overflows = (x.lo < -type_.max) | (x.hi > type_.max)
    lo, hi = np.minimum(x.lo, type_.max), np.maximum(x.hi, -type_.max)
    return x._replace(lo=lo, hi=hi, nan=x.nan | (overflows & type_.has_nan))


def attainable(x: FloatBounds, type_: FloatType) -> FloatBounds:
    """`x`, and what it may become on a target that flushes subnormals or does not keep NaN."""
    tiny = type_.min_normal
    if type_.width >= 16:
        if not anywhere(near := (x.lo < tiny) & (x.hi > -tiny)):
            x = x if x.loose is NOWHERE else x._replace(loose=NOWHERE)
        elif anywhere(flushed := (down := near & (x.lo > 0)) | (up := near & (x.hi < 0))):
            lo, hi = np.array(x.lo), np.array(x.hi)
            lo[down], hi[up] = 0, 0
            x = x._replace(lo=lo, hi=hi, loose=any_of(x.loose, np.asarray(flushed)))
    if not type_.has_nan or current().may(Liberty.ASSUMES_NO_NAN):
        x = anything_where(np.asarray(x.nan), x)
    return x


def either_if_flushed(y: FloatBounds, a: FloatBounds, b: FloatBounds, *, type_: FloatType) -> FloatBounds:
    """A comparison that reads subnormals as zero finds them all equal, so a maximum may pick any of them."""
    tiny = type_.min_normal if type_.width >= 16 else 0.0
    near = [np.asarray((x.lo < tiny) & (x.hi > -tiny)) for x in (a, b)]
    if not all(map(anywhere, near)) or not (tied := near[0] & near[1]).any():
        return y
    lo, hi = np.maximum(np.minimum(a.lo, b.lo), -tiny), np.minimum(np.maximum(a.hi, b.hi), tiny)
    lo, hi = np.where(tied & (lo < y.lo), lo, y.lo), np.where(tied & (hi > y.hi), hi, y.hi)
    return y._replace(lo=lo, hi=hi, loose=y.loose | (lo < hi))


def simplest(x: FloatBounds) -> FloatBounds | None:
    """None if the bounds leave no choice in any lane, which lets later ops skip their work."""
    loose = NOWHERE
    if anywhere(x.loose):
        zero = np.asarray((x.lo <= 0) & (x.hi >= 0))
        loose = zero & x.loose if x.loose.ndim else zero
    nan, loose = (plane if anywhere(plane) else NOWHERE for plane in (x.nan, loose))
    free = x.sum_count is not None or nan is not NOWHERE or loose is not NOWHERE
    if not free and (
        x.lo is x.hi or not x.lo.size or (x.lo.flat[0] == x.hi.flat[0] and (x.lo == x.hi).all())
    ):
        return None
    return x._replace(nan=nan, loose=loose)

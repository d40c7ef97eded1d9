"""How far a sum may stray in any order, however it is spelled and whatever follows it.

`Summands` gathers the terms of a reduction, a contraction, a scan or a scatter, and `error` prices them. The
result remembers them as `Terms`, so that what is later regrouped with them is priced by the same `error`.
"""

import math
from enum import IntFlag
from typing import Any, NamedTuple

import numpy as np

from refinterp.interpreter import intervals
from refinterp.interpreter.context import current
from refinterp.interpreter.groupings import Along, Grouping, Running
from refinterp.interpreter.intervals import anything_where, is_range, magnitude
from refinterp.interpreter.rounding import patched, quantum
from refinterp.interpreter.targets import Liberty
from refinterp.interpreter.tensor import EVERYWHERE, NOWHERE, FloatBounds, any_of, anywhere, distinct
from refinterp.ir.types import F64, FLOAT_TYPES, Array, FloatType

INEXACT = np.zeros(())  # as a quantum: no sum is known to be exact
_NOTHING, _ONE = np.zeros(()), np.ones(())
_TYPES = list(FLOAT_TYPES.values())
ORDINARY = np.zeros((), np.uint8)


class Special(IntFlag):
    """What some term of a sum may be, or must be."""

    MAY_BE_NAN = 1
    MAY_BE_INF = 2
    MAY_BE_NEG_INF = 4
    IS_NAN = 8
    IS_INF = 16
    IS_NEG_INF = 32


def specials(terms: FloatBounds) -> Array:
    lo, hi = terms.lo, terms.hi
    kinds = (terms.nan, hi == np.inf, lo == -np.inf, np.isnan(lo), lo == np.inf, hi == -np.inf)
    return np.asarray(sum(kind * np.uint8(flag) for flag, kind in zip(Special, kinds, strict=True)), np.uint8)


class Summands(NamedTuple):
    """What must be known of the terms of a sum to bound it in every order."""

    lo: Array  # the sums of the terms' finite ends
    hi: Array
    positive: Array  # no partial sum is above `positive`, or below `-negative`, but for rounding
    negative: Array
    quantum: Array  # a power of two that divides every term; 0 if a term is uncertain
    addends: Array  # how many terms may be other than zero: adding zero is exact
    special: Array = ORDINARY

    @classmethod
    def of(
        cls, terms: FloatBounds, grouping: Grouping, type_: FloatType, *, opens: bool = False
    ) -> "Summands":
        """If it `opens` them, terms that are sums themselves give it their own terms."""
        inner = Terms.of(terms, type_) if opens and terms.sum_count is not None else None
        plain = cls._of(terms, grouping, type_)
        if inner is None:
            return plain
        planes = (inner.reach, inner.addends, inner.quantum)
        reach, count, step = (np.broadcast_to(plane, terms.lo.shape) for plane in planes)
        reach = grouping.reduce(np.add, np.where(np.isfinite(reach), reach, 0), 0)
        positive, negative = (np.maximum(side, reach) for side in (plain.positive, plain.negative))
        step = np.minimum(plain.quantum, grouping.reduce(np.minimum, step, np.inf))
        return plain._replace(
            positive=positive, negative=negative, quantum=step, addends=grouping.reduce(np.add, count, 0)
        )

    @classmethod
    def _of(cls, terms: FloatBounds, grouping: Grouping, type_: FloatType) -> "Summands":
        lo, hi, special = terms.lo, terms.hi, ORDINARY
        if anywhere(terms.nan) or not intervals.is_finite(terms):
            special = grouping.reduce(np.bitwise_or, specials(terms), 0)
            lo, hi = (
                np.where(np.isfinite(end), end, np.where(np.isfinite(other), other, 0))
                for end, other in ((lo, hi), (hi, lo))
            )

        def total(x: Array) -> Array:
            return grouping.reduce(np.add, x, 0, np.float64)

        least, below = total(lo), total(sizes := np.abs(lo))
        greatest, above = (least, below) if lo is hi else (total(hi), total(np.abs(hi)))
        positive, negative = above / 2 + greatest / 2, below / 2 - least / 2
        nonzero = sizes != 0
        count = grouping.sizes(lo.shape) if nonzero.all() else total(nonzero | (hi != 0))

        def step(part: Any = ()) -> Array:
            each = np.where(terms.lo[part] < terms.hi[part], 0, quantum(lo[part]))
            return grouping.reduce(np.minimum, each, np.inf)

        # A few terms usually show that no sum is exact, and spare the look at all of them.
        if isinstance(grouping, Along) and grouping.sizes(lo.shape) > 8:
            few = tuple(slice(4 if axis in grouping.axes else None) for axis in range(lo.ndim))
            if not (np.maximum(positive, negative) <= step(few) * 2.0**type_.precision).any():
                return cls(least, greatest, positive, negative, INEXACT, count, special)
        if isinstance(grouping, Running) and lo.shape[-1] > 64:
            first = step((..., slice(64)))
            if not (
                np.maximum(positive[..., 63], negative[..., 63]) <= first[..., -1] * 2.0**type_.precision
            ).any():
                steps = np.zeros(lo.shape)
                steps[..., :64] = first
                return cls(least, greatest, positive, negative, steps, count, special)
        return cls(least, greatest, positive, negative, step(), count, special)

    def __add__(self, other: "Summands") -> "Summands":  # type: ignore[override]
        lo = self.lo + other.lo
        inexact = self.quantum is INEXACT or other.quantum is INEXACT
        return Summands(
            lo,
            lo if self.lo is self.hi and other.lo is other.hi else self.hi + other.hi,
            self.positive + other.positive,
            self.negative + other.negative,
            INEXACT if inexact else np.minimum(self.quantum, other.quantum),
            self.addends + other.addends,
            self.special | other.special,
        )

    def bounds(self, type_: FloatType, ulps: float) -> FloatBounds:
        reach, count = (
            np.asarray(np.maximum(self.positive, self.negative)),
            np.asarray(self.addends, np.float64),
        )
        run = current()
        if run.settings.execution is not None:  # the errors of a real order mostly cancel
            count = np.minimum(count, 2 * np.sqrt(count))
        most = error(count, reach, self.quantum, type_, ulps)
        bounds = self._within(most, reach, type_)
        if (longest := float(np.max(self.addends, initial=0))) <= 1:  # there is no order to choose
            return bounds
        if longest > run.longest_sums.get(type_, 0) and anywhere(most):
            run.longest_sums[type_] = longest
        return Terms(count, reach, self.quantum, _NOTHING, type_).kept_in(bounds)

    def _within(self, error: Array, reach: Array, type_: FloatType) -> FloatBounds:
        lo, hi = np.asarray(self.lo - error), np.asarray(self.hi + error)
        if anywhere(never_below := (self.negative <= 0) & (lo < 0)):
            lo = np.where(never_below, 0, lo)
        if anywhere(never_above := (self.positive <= 0) & (hi > 0)):
            hi = np.where(never_above, 0, hi)
        if not self.special.any() and reach.max(initial=0) + error.max(initial=0) <= type_.max:
            return intervals.attainable(FloatBounds(lo, hi, NOWHERE, EVERYWHERE), type_)

        may_be_nan, may_be_inf, may_be_neg_inf, is_nan, is_inf, is_neg_inf = (
            np.asarray(self.special & int(flag) != 0) for flag in Special
        )
        # Each side was found as a difference, in which a far greater other side may have hidden it.
        hidden = reach * (self.addends + 2) * 2.0**-52
        up = may_be_inf | ~(self.positive + hidden + np.where(self.positive > 0, error, 0) <= type_.max)
        down = may_be_neg_inf | ~(self.negative + hidden + np.where(self.negative > 0, error, 0) <= type_.max)
        lo = np.where(down | np.isnan(lo), -np.inf, np.minimum(lo, type_.max))
        hi = np.where(up | np.isnan(hi), np.inf, np.maximum(hi, -type_.max))
        cases = [is_nan | (is_inf & is_neg_inf), is_inf, is_neg_inf]
        lo, hi = (np.select(cases, [np.nan, np.inf, -np.inf], end) for end in (lo, hi))
        unbounded = FloatBounds(lo, hi, may_be_nan | (up & down), EVERYWHERE)
        if not type_.has_inf:  # a partial sum may saturate, and the later terms bring it back
            unbounded = anything_where(np.asarray(up | down), unbounded)
        return intervals.rounded(unbounded, type_)


def error(count: Array, reach: Array, step: Array, type_: FloatType, ulps: float) -> Array:
    """Each of `count` roundings errs by `ulps` of a partial sum, or flushes it. `step` is the quantum.

    There is one addition fewer than there are terms. A term may be a product, or of a wider type, and
    so be rounded itself: together those roundings cost at most as much as two more additions.
    """
    # The excess covers rounding twice, through a wider type, and our own float64 arithmetic.
    unit = 2 * ulps * type_.unit_roundoff * (1 + 2.0**-10) + 2 * F64.unit_roundoff
    growth = np.asarray((count + 1) * math.log1p(unit))
    # Padé's approximant lies just above expm1, and is far quicker on an array.
    most = reach * (
        growth / (1 - growth / 2) if growth.ndim and growth.max(initial=0) < 0.1 else np.expm1(growth)
    )
    most += np.minimum(reach, 2 * type_.min_normal * count)
    if not anywhere(step):
        return np.asarray(most)
    exact = (reach <= step * 2.0**type_.precision) & (step >= type_.min_normal)
    if type_ == F64:  # `reach` is itself rounded
        exact &= reach < step * 2.0**type_.precision
    return patched(np.asarray(most), np.asarray(exact), np.zeros_like, most)


def ulps_of(*, contraction: bool) -> float:
    """How far each addition may err on this target."""
    run = current()
    return (
        1 if run.may(Liberty.TRUNCATES) or (contraction and run.may(Liberty.TRUNCATES_CONTRACTIONS)) else 0.5
    )


class Terms(NamedTuple):
    """What each element is a sum of. One that is no sum is its own one term."""

    addends: Array
    reach: Array  # no partial sum is larger, but for rounding
    quantum: Array  # a power of two that divides every term, or 0 if one is uncertain
    peak: Array  # as `reach` with each factor taken as at least 1, so no partial product is larger; or 0
    type: FloatType  # in which they are added

    @classmethod
    def leaf(cls, x: FloatBounds, type_: FloatType) -> "Terms":
        # A few elements usually show that no sum of them is exact, and spare the look at all.
        few = x.lo.flat[:16]
        coarse = x.lo.size <= 16 or (np.abs(few) <= quantum(few) * 2.0 ** (type_.precision - 1)).sum() > 12
        step = np.where(is_range(x), 0, quantum(x.lo)) if coarse else INEXACT
        return cls(_ONE, magnitude(x), step, _NOTHING, type_)

    @classmethod
    def of(cls, x: FloatBounds, type_: FloatType) -> "Terms":
        if x.sum_count is None:
            return cls.leaf(x, type_)
        assert x.sum_reach is not None and x.sum_quantum is not None and x.sum_peak is not None
        assert x.sum_type is not None
        types = [_TYPES[code - 1] for code in np.unique(distinct(x.sum_type)) if code]
        own = cls(
            x.sum_count,
            x.sum_reach,
            x.sum_quantum,
            x.sum_peak,
            min(types or [type_], key=lambda t: t.precision),
        )
        if distinct(x.sum_count).all():
            return own
        mine, plain = own[:-1], cls.leaf(x, type_)[:-1]
        addends, reach, step, peak = (
            np.where(x.sum_count > 0, *pair) for pair in zip(mine, plain, strict=True)
        )
        return cls(addends, reach, step, peak, own.type)

    def kept_in(self, x: FloatBounds) -> FloatBounds:
        code = np.asarray(_TYPES.index(self.type) + 1, np.uint8)
        return FloatBounds(*x[:4], *(np.asarray(plane) for plane in self[:-1]), code)  # type: ignore[call-arg]

    def error(self, *, contraction: bool) -> Array:
        """What their order may cost. Bounds that keep them allow this much already."""
        if not (ordered := distinct(self.addends) > 1).any():
            return _NOTHING
        most = error(self.addends, self.reach, self.quantum, self.type, ulps_of(contraction=contraction))
        return most if ordered.all() else np.where(self.addends > 1, most, 0)


def forgotten(x: FloatBounds) -> FloatBounds:
    return FloatBounds(*x[:4])


def _widened(x: FloatBounds, more: Array, overflows: Array) -> FloatBounds:
    if not more.max(initial=0) < np.inf:
        more = np.where(np.isfinite(more), more, 0)
    if anywhere(widens := np.asarray(more > 0)):
        more = np.maximum(more, 0)
        x = x._replace(lo=x.lo - more, hi=x.hi + more, loose=any_of(x.loose, widens))
    return anything_where(overflows, x)


def _finite_reach(terms: Terms) -> Array:
    """An infinite term leaves it to the others to overflow against it."""
    return (
        terms.reach
        if terms.reach.max(initial=0) < np.inf
        else np.where(np.isfinite(terms.reach), terms.reach, 0)
    )


def added(
    result: FloatBounds, x: FloatBounds, y: FloatBounds, type_: FloatType, *, regroups: bool
) -> FloatBounds:
    """`result`, the unrounded bounds of `x ± y`, widened for the terms of both as one sum.

    If it `regroups`, they are kept for what follows. Otherwise only a reduction takes in one more term:
    compilers start it from the bias that the program adds afterwards, as BLAS does.
    """
    reductions = [z.sum_count is not None and bool((distinct(z.sum_count) > 1).any()) for z in (x, y)]
    if not (regroups or any(reductions)):
        return result
    a, b = (
        Terms.of(z, type_) if regroups or one else Terms.leaf(z, type_)
        for z, one in zip((x, y), reductions, strict=True)
    )
    # A sum that has since been narrowed is still added up in its own type.
    inner = max(a.type, b.type, key=lambda t: t.precision)
    step = np.minimum(a.quantum, b.quantum) if anywhere(a.quantum) and anywhere(b.quantum) else INEXACT
    peak = np.maximum(a.peak, b.peak) if anywhere(a.peak) or anywhere(b.peak) else _NOTHING
    both = Terms(np.asarray(a.addends + b.addends), _finite_reach(a) + _finite_reach(b), step, peak, inner)
    if (ordered := both.addends > 2).any():
        most = both.error(contraction=True)
        more = most - a.error(contraction=True) - b.error(contraction=True)
        if not (ordered.all() and a.reach.all() and b.reach.all()):
            ordered = ordered & (a.reach != 0) & (b.reach != 0)
            more = np.where(ordered, more, 0)
        if current().settings.execution is not None:
            more = more + (_swallowed(a, b) + _swallowed(b, a)) * (more > 0)
        fits = both.reach.max(initial=0) + most.max(initial=0) <= inner.max
        overflows = NOWHERE if fits else np.asarray(ordered & ~(both.reach + most <= inner.max))
        result = _widened(result, np.asarray(more), overflows)
    return both.kept_in(result) if regroups and inner == type_ else result


def _swallowed(terms: Terms, addend: Terms) -> Array:
    """In a real order too, terms that are added to something far larger may each be lost whole."""
    lost = np.minimum(terms.reach, terms.addends**2 / 4 * terms.type.unit_roundoff * addend.reach)
    return np.where((addend.reach > terms.reach) & (terms.addends > 1), lost, 0)


def multiplied(result: FloatBounds, x: FloatBounds, y: FloatBounds, type_: FloatType) -> FloatBounds:
    """`result`, the unrounded bounds of `x * y`, widened for regrouping it and multiplying its sums out."""
    a, b = (own if (own := Terms.of(z, type_)).type == type_ else Terms.leaf(z, type_) for z in (x, y))
    step = np.nan_to_num(a.quantum * b.quantum) if anywhere(a.quantum) and anywhere(b.quantum) else INEXACT
    peak = math.prod(np.maximum(np.maximum(z.peak, _finite_reach(z)), 1) for z in (a, b))
    both = Terms(np.asarray(a.addends + b.addends), a.reach * b.reach, step, np.asarray(peak), type_)
    if (ordered := both.addends > 2).any():
        least = [np.maximum(np.maximum(z.lo, -z.hi), 0) for z in (x, y)]
        most = both.error(contraction=False)
        more = most - a.error(contraction=False) * least[1] - b.error(contraction=False) * least[0]
        # A partial product that is flushed takes with it all that the other factors would have made of it.
        more = np.where(ordered & (most > 0), more + both.addends * type_.min_normal * peak, 0)
        result = _widened(result, more, np.asarray(ordered & (peak > type_.max)))
        # An infinite factor, multiplied out over a sum, can give infinity less infinity.
        if not both.reach.max(initial=0) < np.inf:
            result = result._replace(nan=any_of(result.nan, np.asarray(ordered & ~np.isfinite(both.reach))))
    return both.kept_in(result)


def inverted(result: FloatBounds, y: FloatBounds, type_: FloatType) -> FloatBounds:
    """`result`, the bounds of `1 / y`. One of two factors may come apart: x / (a / b) is x * b / a."""
    if y.sum_count is None or not anywhere(parted := np.asarray((y.sum_count > 1) & is_range(y))):
        return result
    own = Terms.leaf(result, type_)
    return own._replace(addends=np.where(parted, 2 * _ONE, _ONE)).kept_in(result)


def offset(result: FloatBounds, x: FloatBounds, y: FloatBounds, type_: FloatType) -> FloatBounds:
    """`result`, the bounds of `x ± y` for a `y` that many elements share, such as a zero point or a maximum.

    Compilers take such a pair apart again: they hoist a zero point out of a contraction, and scale both sides
    of a softmax's difference by log2(e). So it is kept as one term, with the reach of the two.
    """
    return Terms(_ONE, magnitude(x) + magnitude(y), INEXACT, _NOTHING, type_).kept_in(result)


def offset_reach(x: FloatBounds | None) -> Array | None:
    """The reach of each element that is an `offset`, and 0 for the others."""
    if x is None or x.sum_count is None or x.sum_reach is None:
        return None
    # Under regrouping, a scaled pair has been counted as several terms.
    if not (
        pairs := (x.sum_count >= 1) & (x.sum_count <= (4 if current().may(Liberty.REASSOCIATES) else 1))
    ).any():
        return None
    if pairs.all() and x.sum_reach.max(initial=0) < np.inf:
        return x.sum_reach
    return np.where(pairs & np.isfinite(x.sum_reach), x.sum_reach, 0)


def scaled(result: FloatBounds, x: FloatBounds, scale: FloatBounds, type_: FloatType) -> FloatBounds:
    """`result`, the bounds of `x * scale`, which is still an offset if `x` is."""
    reach = offset_reach(x)
    return (
        result
        if reach is None
        else Terms(_ONE, reach * magnitude(scale), INEXACT, _NOTHING, type_).kept_in(result)
    )

"""Float arithmetic on tensors: the reference value, and its bounds when they are tracked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from refinterp.interpreter import intervals, summation
from refinterp.interpreter.accuracy import Rule, approximate, usual
from refinterp.interpreter.context import current
from refinterp.interpreter.rounding import fused, is_inexact_sum, narrow, sticky_sum
from refinterp.interpreter.targets import Liberty
from refinterp.interpreter.tensor import (
    EVERYWHERE,
    NOWHERE,
    FloatBounds,
    IntBounds,
    Tensor,
    any_of,
    anywhere,
    constant,
    derived,
    distinct,
)
from refinterp.ir.nodes import Opaque, Operation
from refinterp.ir.types import F64, I1, Array, ComplexType, FloatType


def type_of(x: Tensor) -> FloatType:
    if not isinstance(x.type, FloatType):  # MLIR's verifier lets TOSA's float ops take integers
        current().unsupported(f"an operand of {x.type}, which is no float type,")
    return x.type


def tracking() -> bool:
    return current().settings.accuracy is not None


def fastmath(op: Operation) -> frozenset[str]:
    return _flags(op.attributes.get("fastmath"))


@cache
def _flags(attribute: Opaque | None) -> frozenset[str]:
    flags = frozenset(attribute.body.replace(" ", "").split(",") if attribute else ()) - {"none"}
    return (
        frozenset({"reassoc", "nnan", "ninf", "nsz", "arcp", "afn", "contract"}) if "fast" in flags else flags
    )


_AS_FLAGS = {"reassoc": Liberty.REASSOCIATES, "nsz": Liberty.IGNORES_THE_SIGN_OF_ZERO}


def may(flag: str, op: Operation | None = None) -> bool:
    """Whether the `fastmath` attribute of an op, by default the current one, or the target grants a flag."""
    run = current()
    return flag in fastmath(op or run.op) or (flag in _AS_FLAGS and run.may(_AS_FLAGS[flag]))


def _rule(name: str, type_: FloatType) -> Rule | None:
    run = current()
    rule = run.settings.accuracy.rules.get(name) if run.settings.accuracy else None
    if rule is None:
        return None
    run.math.add(name)
    if may("afn"):
        return approximate(name, rule)
    # TOSA's own ops may really use all that TOSA allows.
    executed = run.settings.execution is not None and not run.op.name.startswith("tosa.")
    return usual(name, rule, type_) if executed else rule


def wide(x: Tensor) -> Array:
    """The data in a dtype whose + - * / round as the type's own would, once narrowed.

    float32 has over twice the bits of each smaller type, which makes rounding twice harmless.
    """
    return x.data if x.data.itemsize >= 4 else x.data.astype(np.float32)


def may_be_nan(x: Tensor) -> Array:
    if isinstance(x.bounds, FloatBounds):
        return x.bounds.nan
    return np.isnan(wide(x)) if isinstance(x.type, FloatType) else NOWHERE


def result(
    type_: FloatType,
    value: Array,
    operands: Sequence[Tensor],
    bounds: FloatBounds | None,
    *,
    arithmetic: bool = True,
) -> Tensor:
    """`value` rounded to `type_`, with bounds that have already been through `intervals.rounded`."""
    if bounds is not None:
        if arithmetic and current().may(Liberty.ASSUMES_NO_INFINITY):
            seen = [bounds, *(intervals.float_bounds(x) for x in operands if isinstance(x.type, FloatType))]
            bounds = intervals.anything_where(any_of(*map(intervals.may_be_infinite, seen)), bounds)
        bounds = intervals.simplest(bounds._replace(loose=EVERYWHERE) if may("nsz") else bounds)
    rounded = derived(type_, narrow(value, type_), operands, bounds)
    if isinstance(rounded.bounds, FloatBounds):  # they hold what may be flushed already
        rounded.as_operand = rounded.bounds
    return rounded if type_.has_nan else rounded.poison_where(np.isnan(value), f"{type_} has no NaN")


def _is_shared(x: Tensor, among: Tensor) -> bool:
    """Whether several elements of `among` meet the same element of `x`."""
    return distinct(x.data).size < distinct(among.data).size


def _sum(function: Callable[[Array, Array], Array], a: Tensor, b: Tensor) -> Tensor:
    type_, bounds = type_of(a), None
    if tracking():
        x, y = intervals.operand(a), intervals.operand(b)
        bounds = intervals.image(function, (x, y), slopes=(1, 1 if function is np.add else -1))
        bounds = summation.added(bounds, x, y, type_, regroups=may("reassoc"))
        if bounds.sum_count is None and _is_shared(a, b) != _is_shared(b, a):
            bounds = summation.offset(bounds, x, y, type_)
        inexact = any_of(intervals.is_range(x), intervals.is_range(y))
        if current().may(Liberty.TRUNCATES):
            inexact = any_of(inexact, is_inexact_sum(x.lo, y.lo if function is np.add else -y.lo))
        bounds = intervals.rounded(bounds, type_, fused=inexact)
    return result(type_, function(wide(a), wide(b)), (a, b), bounds)


def add(a: Tensor, b: Tensor) -> Tensor:
    return _sum(np.add, a, b)


def subtract(a: Tensor, b: Tensor) -> Tensor:
    return _sum(np.subtract, a, b)


def _product(x: FloatBounds, y: FloatBounds, type_: FloatType) -> FloatBounds:
    bounds = intervals.image(np.multiply, (x, y), slopes=(intervals.sign_of(y), intervals.sign_of(x)))
    if type_ == F64:
        # A fused multiply-add sees the unrounded product. It is a float64 if both factors are short.
        long = np.zeros((), np.bool_)
        for end in (x.lo, x.hi, y.lo, y.hi):
            long = long | (np.asarray(end).view(np.uint64) & np.uint64(2**27 - 1) != 0)
        zero = (intervals.magnitude(x) == 0) | (intervals.magnitude(y) == 0)
        inexact = (long | (intervals.magnitude(bounds) < 2.0**-960)) & ~zero
        overflows = np.isinf(intervals.magnitude(bounds)) & np.isfinite(x.lo + y.lo + x.hi + y.hi)
        lo = np.where(inexact, np.nextafter(bounds.lo, -np.inf), bounds.lo)
        hi = np.where(inexact, np.nextafter(bounds.hi, np.inf), bounds.hi)
        # Past float64's range the unrounded product cannot be followed into the sum that may cancel it.
        bounds = bounds._replace(
            lo=np.where(overflows & (lo > 0), np.minimum(lo, F64.max), lo),
            hi=np.where(overflows & (hi < 0), np.maximum(hi, -F64.max), hi),
        )
    return summation.multiplied(bounds, x, y, type_) if may("reassoc") else bounds


def multiply(a: Tensor, b: Tensor) -> Tensor:
    type_, bounds = type_of(a), None
    if tracking():
        x = intervals.operand(a)
        y = x if a is b else intervals.operand(b)
        bounds = _product(x, y, type_)
        if bounds.sum_count is None and _is_shared(a, b) != _is_shared(b, a):
            bounds = summation.scaled(bounds, *((y, x) if _is_shared(a, b) else (x, y)), type_)
        if a is b:
            bounds = bounds._replace(lo=np.maximum(bounds.lo, 0))
        bounds = intervals.rounded(bounds, type_)
    return result(type_, wide(a) * wide(b), (a, b), bounds)


def divide(a: Tensor, b: Tensor) -> Tensor:
    """The quotient may also be computed as a product with the rounded reciprocal."""
    type_, bounds = type_of(a), None
    if tracking():
        x, y = intervals.operand(a), intervals.operand(b)
        reciprocal = intervals.image(np.reciprocal, (y,), (0,), (-abs(intervals.sign_of(y)),))
        reciprocal = intervals.rounded(reciprocal, type_)
        by_product = _product(
            x, summation.inverted(reciprocal, y, type_) if may("reassoc") else reciprocal, type_
        )
        bounds = intervals.image(np.divide, (x, y), (0,), (intervals.sign_of(y), -intervals.sign_of(x)))
        if (rule := _rule("div", type_)) is not None:
            bounds = intervals.within(rule, bounds, (x, y), type_)
        bounds = intervals.rounded(
            FloatBounds(*intervals.union(bounds, by_product)[:4], *by_product[4:]), type_
        )
    return result(type_, wide(a) / wide(b), (a, b), bounds)


def fused_multiply_add(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """The reference rounds once. MLIR's own expansion rounds twice, so the bounds hold both."""
    type_ = type_of(a)
    x, y, z = (operand.data.astype(np.float64) for operand in (a, b, c))
    value = fused(x, y, z) if type_ == F64 else sticky_sum(x * y, z)
    bounds = add(multiply(a, b), c).bounds if tracking() else None
    return derived(type_, narrow(value, type_), (a, b, c), bounds)


@dataclass(frozen=True)
class Function:
    """A real function, described well enough to bound it over an interval."""

    name: str  # its row in the accuracy tables; with none, it is correctly rounded
    evaluate: Callable[..., Array]
    turns: tuple[float, ...] = ()  # between these it is monotonic in each operand
    # For a function with turns that cannot be listed: corrects the bounds that the ends give.
    between: Callable[..., FloatBounds] | None = None
    exact: bool = False  # its value always fits the operands' type
    loose_zero: bool = False  # the sign of a zero result is left open
    picks: np.ufunc | None = None  # it gives one of its two operands: as this does, but for NaN and zeros
    rises: bool = False  # it never falls as an operand grows
    rescales: bool = False  # it may be taken in another base, with each side of an offset scaled on its own
    signals: bool = False  # a signalling NaN may give NaN where a quiet one gives a number, as it does in C

    def __call__(self, *operands: Tensor) -> Tensor:
        type_, bounds = type_of(operands[0]), None
        if tracking():
            inputs = [intervals.operand(operand) for operand in operands]
            if self.rescales and (reach := summation.offset_reach(inputs[0])) is not None:
                x, slack = inputs[0], reach * (2 * type_.unit_roundoff)
                inputs = [FloatBounds(np.asarray(x.lo - slack), np.asarray(x.hi + slack), x.nan, x.loose)]
            bounds = intervals.image(self.evaluate, inputs, self.turns, (1,) * len(inputs) * self.rises)
            if self.between is not None:
                bounds = self.between(bounds, *inputs)
            if self.picks:
                bounds = intervals.either_if_flushed(bounds, *inputs, type_=type_)
            if self.signals and any(anywhere(x.nan) for x in inputs):
                bounds = bounds._replace(nan=reduce(np.logical_or, map(_is_signalling, operands), bounds.nan))
            if (rule := _rule(self.name, type_)) is not None:
                bounds = intervals.within(rule, bounds, inputs, type_)
            bounds = intervals.rounded(
                bounds._replace(loose=EVERYWHERE) if self.loose_zero else bounds, type_
            )
        values = [wide(x) if self.exact else x.data.astype(np.float64, copy=False) for x in operands]
        return result(type_, self.evaluate(*values), operands, bounds, arithmetic=self.picks is None)


def _is_signalling(x: Tensor) -> Array:
    """Such a NaN lacks the first bit of the fraction. A type with no infinity has only quiet ones."""
    type_ = type_of(x)
    quiet = x.data.view(f"u{x.data.itemsize}") >> max(type_.precision - 2, 0) & 1
    return np.asarray(np.isnan(x.data) & (quiet == 0) & type_.has_inf)


def _extreme(*, greater: bool, skips_nan: bool = False) -> Function:
    """numpy's own do not order the zeros, and its `fmax` may not skip a signalling NaN."""

    ufunc = np.maximum if greater else np.minimum

    def pick(a: Array, b: Array) -> Array:
        if a.size < 2048 <= b.size:
            a, b = b, a
        # numpy's vectorized loop takes no scalar.
        picked: Array = ufunc(a, np.full(a.shape[-1:], b) if b.ndim == 0 < a.ndim else b)
        if skips_nan and np.isnan(picked.max(initial=0)):
            picked = np.where(np.isnan(a), b, np.where(np.isnan(b), a, picked))
        if (
            (picked == 0).any()
            and (tied := a == b).any()
            and (tied := tied & (np.signbit(a) != np.signbit(b))).any()
        ):
            return np.where(tied, np.where(np.signbit(a) == greater, b, a), picked)
        return picked

    return Function("maximum" if greater else "minimum", pick, exact=True, picks=ufunc, rises=True)


maximum, minimum = _extreme(greater=True), _extreme(greater=False)
maximum_number, minimum_number = (_extreme(greater=side, skips_nan=True) for side in (True, False))
maxnum, minnum = (replace(f, loose_zero=True, signals=True) for f in (maximum_number, minimum_number))
absolute = Function("abs", np.abs, turns=(0,), exact=True)


def negate(a: Tensor) -> Tensor:
    bounds = None
    if tracking():
        x = intervals.operand(a)
        lo = np.asarray(-x.hi)
        bounds = x._replace(lo=lo, hi=lo if x.lo is x.hi else -x.lo)
    return result(type_of(a), -wide(a), (a,), bounds, arithmetic=False)


def compare(
    a: Tensor, b: Tensor, *, less: bool = False, equal: bool = False, greater: bool = False, nan: bool = False
) -> Tensor:
    """An i1 that is true for the named outcomes of comparing `a` with `b`."""
    p, q = wide(a), wide(b)
    # With NaN counted in, it is the negation of the ordered comparison for the other outcomes.
    ordered = _ORDERED[less != nan, equal != nan, greater != nan](p, q)
    data = ~ordered if nan else ordered
    bounds = None
    if tracking():
        x, y = intervals.operand(a), intervals.operand(b)
        outcomes = (
            (less, x.lo < y.hi),
            (equal, (x.lo <= y.hi) & (y.lo <= x.hi)),
            (greater, x.hi > y.lo),
            (nan, any_of(x.nan, y.nan)),
        )
        may_hold, may_fail = (
            any_of(*(lanes for holds, lanes in outcomes if holds == side)) for side in (True, False)
        )
        if current().may(Liberty.ASSUMES_NO_INFINITY) and not (
            intervals.is_finite(x) and intervals.is_finite(y)
        ):
            test = (intervals.magnitude(x) >= type_of(a).max) & (intervals.magnitude(y) >= type_of(a).max)
            may_hold, may_fail = may_hold | test, may_fail | test
        if anywhere(may_hold) and anywhere(may_fail) and (may_hold & may_fail).any():
            bounds = IntBounds(~may_fail, may_hold)
    return derived(I1, data, (a, b), bounds)


_ORDERED: dict[tuple[bool, bool, bool], Callable[[Array, Array], Array]] = {
    (False, False, False): lambda p, q: (p < q) & False,
    (True, False, False): np.less,
    (False, True, False): np.equal,
    (False, False, True): np.greater,
    (True, True, False): np.less_equal,
    (False, True, True): np.greater_equal,
    (True, False, True): lambda p, q: (p < q) | (p > q),
    (True, True, True): lambda p, q: (p <= q) | (p > q),
}


def number(type_: FloatType, value: float | Array) -> Tensor:
    """A real constant rounded to `type_`."""
    return constant(type_, narrow(np.asarray(value, np.float64), type_))


def blurred(x: Tensor, *, relative: float | Array = 0, absolute: float | Array = 0) -> Tensor:
    """The same reference value with wider bounds, for an op whose definition allows a stated error."""
    if not tracking():
        return x
    bounds = intervals.float_bounds(x)
    lo, hi = (
        end + sign * (np.abs(end) * relative + absolute) for sign, end in ((-1, bounds.lo), (1, bounds.hi))
    )
    widened = FloatBounds(np.asarray(lo), np.asarray(hi), bounds.nan, EVERYWHERE)
    if not intervals.is_finite(widened):
        lo, hi = np.where(np.isinf(bounds.lo), bounds.lo, lo), np.where(np.isinf(bounds.hi), bounds.hi, hi)
        unknown = np.asarray((np.isnan(lo) | np.isnan(hi)) & ~np.isnan(bounds.lo))
        widened = intervals.anything_where(unknown, widened._replace(lo=lo, hi=hi))
    return derived(x.type, x.data, (x,), intervals.rounded(widened, type_of(x)))


def with_fastmath_poison(op: Operation, value: Tensor, *operands: Tensor) -> Tensor:
    """`nnan` and `ninf` make the result poison if it, or an operand, is or may be such a value."""
    flags = fastmath(op)
    if "nnan" not in flags and "ninf" not in flags:
        return value
    for x in (*operands, value):
        if isinstance(x.type, FloatType | ComplexType):
            bounds = intervals.float_bounds(x)
            if "nnan" in flags:
                value = value.poison_where(bounds.nan, "NaN under fastmath<nnan>")
            if "ninf" in flags:
                infinite = np.isinf(bounds.lo) | np.isinf(bounds.hi)
                value = value.poison_where(infinite, "infinity under fastmath<ninf>")
    return value

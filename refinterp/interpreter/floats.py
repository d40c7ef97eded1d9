"""Float arithmetic on tensors: the reference value, and its bounds when they are tracked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, reduce

import numpy as np

from refinterp.interpreter import intervals
from refinterp.interpreter.accuracy import Rule, approximate
from refinterp.interpreter.context import current
from refinterp.interpreter.reassociation import reassociated
from refinterp.interpreter.rounding import narrow, sticky_sum
from refinterp.interpreter.summation import joined
from refinterp.interpreter.tensor import FloatBounds, IntBounds, Tensor, constant, derived
from refinterp.ir.nodes import Opaque, Operation
from refinterp.ir.types import F32, F64, I1, Array, ComplexType, FloatType

_TRUE = np.ones((), np.bool_)


def type_of(x: Tensor) -> FloatType:
    if not isinstance(x.type, FloatType):  # MLIR's verifier lets TOSA's float ops take integers
        current().unsupported(f"an operand of {x.type}, which is no float type,")
    return x.type


def tracking() -> bool:
    return current().settings.accuracy is not None


@cache
def _fastmath(attribute: Opaque | None) -> frozenset[str]:
    flags = frozenset(attribute.body.replace(" ", "").split(",")) if attribute else frozenset()
    return frozenset({"reassoc", "nnan", "ninf", "nsz", "arcp", "afn"}) if "fast" in flags else flags


def _may(flag: str) -> bool:
    """Whether the current op's `fastmath` attribute, or the target itself, grants a liberty."""
    run = current()
    granted = run.settings.accuracy.fastmath if run.settings.accuracy else ()
    return flag in granted or flag in _fastmath(run.op.attributes.get("fastmath"))


def _rule(name: str) -> Rule | None:
    run = current()
    rule = run.settings.accuracy.rules.get(name) if run.settings.accuracy else None
    if rule is not None:
        run.math.add(name)
    return approximate(name, rule) if rule is not None and _may("afn") else rule


def wide(x: Tensor) -> Array:
    """The data in a dtype whose + - * / round as the type's own would, once narrowed."""
    return x.data if x.type is F32 or x.type is F64 else x.data.astype(np.float64)


def result(type_: FloatType, value: Array, operands: Sequence[Tensor], bounds: FloatBounds | None) -> Tensor:
    """`value` rounded to `type_`, with bounds that have already been through `intervals.rounded`."""
    if bounds is not None:
        bounds = intervals.simplest(bounds._replace(loose=_TRUE) if _may("nsz") else bounds)
    rounded = derived(type_, narrow(value, type_), operands, bounds)
    return rounded if type_.has_nan else rounded.poison_where(np.isnan(value), f"{type_} has no NaN")


def _sum(function: Callable[[Array, Array], Array], a: Tensor, b: Tensor) -> Tensor:
    type_, bounds = type_of(a), None
    if tracking():
        x, y = intervals.operand(a), intervals.operand(b)
        bounds = intervals.image(function, (x, y))
        if _may("reassoc"):
            bounds = reassociated(bounds, x, y, type_, multiplies=False)
        bounds = joined(joined(bounds, x, y, type_), y, x, type_)
        bounds = intervals.rounded(bounds, type_, fused=intervals.is_range(x) | intervals.is_range(y))
    return result(type_, function(wide(a), wide(b)), (a, b), bounds)


def add(a: Tensor, b: Tensor) -> Tensor:
    return _sum(np.add, a, b)


def subtract(a: Tensor, b: Tensor) -> Tensor:
    return _sum(np.subtract, a, b)


def _product(x: FloatBounds, y: FloatBounds, type_: FloatType) -> FloatBounds:
    bounds = intervals.image(np.multiply, (x, y))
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
    return reassociated(bounds, x, y, type_, multiplies=True) if _may("reassoc") else bounds


def multiply(a: Tensor, b: Tensor) -> Tensor:
    type_, bounds = type_of(a), None
    if tracking():
        bounds = _product(intervals.operand(a), intervals.operand(b), type_)
        if a is b:
            bounds = bounds._replace(lo=np.maximum(bounds.lo, 0))
        bounds = intervals.rounded(bounds, type_)
    return result(type_, wide(a) * wide(b), (a, b), bounds)


def divide(a: Tensor, b: Tensor) -> Tensor:
    """The quotient may also be computed as a product with the rounded reciprocal."""
    type_, bounds = type_of(a), None
    if tracking():
        x, y = intervals.operand(a), intervals.operand(b)
        reciprocal = intervals.image(np.reciprocal, (y,), turns=(0,))
        by_product = _product(x, intervals.rounded(reciprocal, type_), type_)
        bounds = intervals.image(np.divide, (x, y), turns=(0,))
        if (rule := _rule("div")) is not None:
            bounds = intervals.within(rule, bounds, (x, y), type_)
        bounds = intervals.rounded(
            intervals.union(bounds, by_product)._replace(chain=by_product.chain), type_
        )
    return result(type_, wide(a) / wide(b), (a, b), bounds)


def _exact_fma(a: float, b: float, c: float) -> float:
    if not (np.isfinite(a) and np.isfinite(b)):
        return a * b + c
    if not np.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c if a * b == -c else 0.0
    except OverflowError:
        return np.inf if exact > 0 else -np.inf


def fused_multiply_add(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """The reference rounds once. MLIR's own expansion rounds twice, so the bounds hold both."""
    type_ = type_of(a)
    x, y, z = (operand.data.astype(np.float64) for operand in (a, b, c))
    value = np.vectorize(_exact_fma, otypes=[np.float64])(x, y, z) if type_ == F64 else sticky_sum(x * y, z)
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
    picks: bool = False  # it compares its two operands, and gives one of them
    signals: bool = False  # a signalling NaN may give NaN where a quiet one gives a number, as it does in C

    def __call__(self, *operands: Tensor) -> Tensor:
        type_, bounds = type_of(operands[0]), None
        if tracking():
            inputs = [intervals.operand(operand) for operand in operands]
            bounds = intervals.image(self.evaluate, inputs, self.turns)
            if self.between is not None:
                bounds = self.between(bounds, *inputs)
            if self.picks:
                bounds = intervals.either_if_flushed(bounds, *inputs, type_=type_)
            if self.signals and any(x.nan.any() for x in inputs):
                bounds = bounds._replace(nan=reduce(np.logical_or, map(_is_signalling, operands), bounds.nan))
            if (rule := _rule(self.name)) is not None:
                bounds = intervals.within(rule, bounds, inputs, type_)
            bounds = intervals.rounded(bounds._replace(loose=_TRUE) if self.loose_zero else bounds, type_)
        values = [wide(x) if self.exact else x.data.astype(np.float64, copy=False) for x in operands]
        return result(type_, self.evaluate(*values), operands, bounds)


def _is_signalling(x: Tensor) -> Array:
    """Such a NaN lacks the first bit of the fraction. A type with no infinity has only quiet ones."""
    type_ = type_of(x)
    quiet = x.data.view(f"u{x.data.itemsize}") >> max(type_.precision - 2, 0) & 1
    return np.asarray(np.isnan(x.data) & (quiet == 0) & type_.has_inf)


def _extreme(*, greater: bool, skips_nan: bool = False) -> Function:
    """numpy's own do not order the zeros, and its `fmax` may not skip a signalling NaN."""

    def pick(a: Array, b: Array) -> Array:
        picked: Array = np.maximum(a, b) if greater else np.minimum(a, b)
        if skips_nan and np.isnan(picked.max(initial=0)):
            picked = np.where(np.isnan(a), b, np.where(np.isnan(b), a, picked))
        if not (picked == 0).any() or not (tied := a == b).any():
            return picked
        return np.where(tied, np.where(np.signbit(a) == greater, b, a), picked)

    return Function("maximum" if greater else "minimum", pick, exact=True, picks=True)


maximum, minimum = _extreme(greater=True), _extreme(greater=False)
maximum_number, minimum_number = (_extreme(greater=side, skips_nan=True) for side in (True, False))
maxnum, minnum = (replace(f, loose_zero=True, signals=True) for f in (maximum_number, minimum_number))
absolute = Function("abs", np.abs, turns=(0,), exact=True)


def negate(a: Tensor) -> Tensor:
    bounds = None
    if tracking():
        x = intervals.operand(a)
        bounds = x._replace(lo=-x.hi, hi=-x.lo)
    return result(type_of(a), -wide(a), (a,), bounds)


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
        possible = (
            (less, x.lo < y.hi),
            (equal, (x.lo <= y.hi) & (y.lo <= x.hi)),
            (greater, x.hi > y.lo),
            (nan, x.nan | y.nan),
        )
        may_hold = may_fail = np.zeros(np.shape(data), np.bool_)
        for holds, lanes in possible:
            may_hold, may_fail = (may_hold | lanes, may_fail) if holds else (may_hold, may_fail | lanes)
        if (may_hold & may_fail).any():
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
        np.where(np.isinf(end), end, end + sign * (np.abs(end) * relative + absolute))
        for sign, end in ((-1, bounds.lo), (1, bounds.hi))
    )
    unknown = np.isnan(lo) & ~np.isnan(bounds.lo)
    widened = intervals.anything_where(np.asarray(unknown), FloatBounds(lo, hi, bounds.nan, _TRUE))
    return derived(x.type, x.data, (x,), intervals.rounded(widened, type_of(x)))


def with_fastmath_poison(op: Operation, value: Tensor, *operands: Tensor) -> Tensor:
    """`nnan` and `ninf` make the result poison if it, or an operand, is or may be such a value."""
    flags = _fastmath(op.attributes.get("fastmath"))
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

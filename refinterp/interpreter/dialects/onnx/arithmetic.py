"""Arithmetic on either kind of number. The operands broadcast."""

from collections.abc import Callable

import numpy as np

from refinterp.interpreter import convert, floats, intervals, ints, iteration
from refinterp.interpreter.context import current
from refinterp.interpreter.groupings import Combine
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.numbers import is_float, number, reading_of, unspecified
from refinterp.interpreter.selection import anything_where, either
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.types import F32, I1, Array, ElementType, FloatType, IntType


def extreme(type_: ElementType, *, greatest: bool) -> Tensor:
    if isinstance(type_, IntType):
        return number(type_, type_.limits(signed=type_.dtype.kind == "i")[greatest])
    size = type_.max if isinstance(type_, FloatType) and not type_.has_inf else np.inf
    return number(type_, size if greatest else -size)


def each(function: Callable[..., Tensor], *operands: Tensor) -> Tensor:
    """An elementwise function, a block at a time."""
    if len({x.shape for x in operands}) > 1:
        current().reserve(np.broadcast_shapes(*(x.shape for x in operands)), operands[-1].type)
    return iteration.each(function, *operands)


def or_else(x: Tensor, other: Callable[[], Tensor]) -> Tensor:
    """`x`, with bounds that also hold what another legal formula gives."""
    return either(x, other()) if floats.tracking() else x


def in_float32(function: Callable[..., Tensor], x: Tensor) -> Tensor:
    """For an op that sums or squares on the way, which may be done in 16 bits only if nothing overflows."""
    if not is_float(x) or x.type.width >= 32:
        return function(x)
    y = converted(function(converted(x, F32)), x.type)
    if not floats.tracking():
        return y
    narrow = function(x)
    bounds = intervals.float_bounds(narrow)
    overflows = np.asarray(bounds.nan | intervals.may_be_infinite(bounds)).any()
    return y if overflows else either(y, narrow)


def nan_is_open(x: Tensor) -> Tensor:
    """For a maximum or a minimum. The reference keeps a NaN, and ONNX does not say that it must be kept."""
    return unspecified(floats.may_be_nan(x), x) if floats.tracking() else x


def combining(name: str, like: Tensor) -> Combine:
    """By the names of ONNX's `reduction` attribute."""
    if is_float(like):
        return {"add": floats.add, "mul": floats.multiply, "max": floats.maximum, "min": floats.minimum}[name]  # type: ignore[return-value]
    signed = reading_of(like.type) is Reading.SIGNED
    return {
        "add": ints.bitwise_or if like.type == I1 else ints.add,
        "mul": ints.multiply,
        "max": ints.maximum if signed else ints.maximum_unsigned,
        "min": ints.minimum if signed else ints.minimum_unsigned,
    }[name]


def add(a: Tensor, b: Tensor) -> Tensor:
    return combining("add", a)(a, b)


def subtract(a: Tensor, b: Tensor) -> Tensor:
    return floats.subtract(a, b) if is_float(a) else ints.subtract(a, b)


def multiply(a: Tensor, b: Tensor) -> Tensor:
    return combining("mul", a)(a, b)


def divide(a: Tensor, b: Tensor) -> Tensor:
    return floats.divide(a, b) if is_float(a) else integer_division(ints.truncating_divide, a, b)


def integer_division(
    evaluate: Callable[..., Array], a: Tensor, b: Tensor, *, monotonic: bool = True
) -> Tensor:
    if (reading := reading_of(a.type)) is Reading.SIGNED:
        ints.trap_on_overflow(a, b)
    return ints.division(evaluate, reading, a, b, monotonic=monotonic)


def maximum(a: Tensor, b: Tensor) -> Tensor:
    return nan_is_open(combining("max", a)(a, b))


def minimum(a: Tensor, b: Tensor) -> Tensor:
    return nan_is_open(combining("min", a)(a, b))


def less(a: Tensor, b: Tensor) -> Tensor:
    return floats.compare(a, b, less=True) if is_float(a) else ints.less(a, b, reading_of(a.type))


def equal(a: Tensor, b: Tensor) -> Tensor:
    return floats.compare(a, b, equal=True) if is_float(a) else ints.equal(a, b)


def converted(x: Tensor, to: ElementType) -> Tensor:
    """`Cast`, with no saturation."""
    if x.type == to:
        return x
    if to == I1:
        return ints.logical_not(equal(x, number(x.type, 0)))
    if isinstance(to, FloatType):
        return (
            convert.float_to_float(x, to) if is_float(x) else convert.int_to_float(x, to, reading_of(x.type))
        )
    if is_float(x):
        return _truncated(x, to)
    return ints.resize(x, number(to, 0).type, reading_of(x.type))


def _truncated(x: Tensor, to: ElementType) -> Tensor:
    """What does not fit is poison. What only may not fit, in the worst case, has no bounds."""
    reading = reading_of(to)
    y = convert.float_to_int(x, to, reading)
    if y.poison is None or not floats.tracking():
        return y
    with current().untracked():
        surely = convert.float_to_int(x, to, reading).poison
    return anything_where(y.poison != 0, Tensor(to, y.data, surely, y.bounds))

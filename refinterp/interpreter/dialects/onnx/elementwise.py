"""The ops that treat each element alone."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from refinterp.interpreter import floats, functions, ints
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.onnx.arithmetic import (
    add,
    converted,
    divide,
    each,
    equal,
    integer_division,
    less,
    maximum,
    minimum,
    multiply,
    or_else,
    subtract,
)
from refinterp.interpreter.dialects.onnx.operators import choice, node, operator, settled
from refinterp.interpreter.numbers import is_float, number, reading_of, unspecified
from refinterp.interpreter.selection import select
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.types import F32, F64, I1


def _one(x: Tensor) -> Tensor:
    return number(x.type, 1)


def _is_negative(x: Tensor) -> Tensor:
    return less(x, number(x.type, 0))


def _negate(x: Tensor) -> Tensor:
    """That of the least integer overflows. ONNX does not say what comes of it, and IREE saturates."""
    if is_float(x):
        return floats.negate(x)
    least, _ = ints.type_of(x).limits(signed=True)
    return unspecified(np.asarray(x.data == least), subtract(number(x.type, 0), x))


def _absolute(x: Tensor) -> Tensor:
    return floats.absolute(x) if is_float(x) else select(_is_negative(x), _negate(x), x)


def _sign(x: Tensor) -> Tensor:
    sign = subtract(converted(less(number(x.type, 0), x), x.type), converted(_is_negative(x), x.type))
    return unspecified(floats.may_be_nan(x), select(equal(x, x), sign, x)) if is_float(x) else sign


def sigmoid(x: Tensor) -> Tensor:
    return or_else(functions.sigmoid(x), lambda: divide(_one(x), add(_one(x), functions.exp(_negate(x)))))


def _expm1(x: Tensor) -> Tensor:
    """The text of an op that is defined with this or with `Log1p`, such as `Elu`, has the plain formula."""
    y = functions.expm1(x)
    return or_else(y, lambda: subtract(functions.exp(x), _one(x))) if node().scope.defining else y


def _log1p(x: Tensor) -> Tensor:
    y = functions.log1p(x)
    return or_else(y, lambda: functions.log(add(x, _one(x)))) if node().scope.defining else y


def _power(x: Tensor, y: Tensor) -> Tensor:
    if is_float(x):
        if not floats.tracking() and y.shape == () and y.poison is None and y.data == 2:
            return multiply(x, x)
        type_ = x.type if x.type == y.type else F64 if F64 in (x.type, y.type) else F32
        power = converted(functions.power(converted(x, type_), converted(y, type_)), x.type)
        return or_else(power, lambda: functions.power(x, converted(y, x.type)))
    if is_float(y):
        power = functions.power(converted(x, F64), converted(y, F64))
        return converted(floats.blurred(power, relative=16 * F32.unit_roundoff), x.type)
    whole = ints.IntFunction(lambda base, n: np.power(base, np.maximum(n, 0)), reading_of(x.type))
    return whole(x, converted(y, x.type)).poison_where(_is_negative(y).data, "the exponent is negative")


_SAME_NAME = "Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Sin Sinh Sqrt Tan Tanh"
_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(functions, name.lower()) for name in _SAME_NAME.split()},
    "Abs": _absolute,
    "Expm1": _expm1,
    "Log1p": _log1p,
    "Neg": _negate,
    "Reciprocal": lambda x: floats.divide(_one(x), x),
    "Round": functions.round_even,
    "Sigmoid": sigmoid,
    "Sign": _sign,
    "IsNaN": lambda x: floats.compare(x, x, nan=True),
    "Add": add,
    "Sub": subtract,
    "Mul": multiply,
    "Div": divide,
    "Pow": _power,
    "Sum": lambda *xs: reduce(add, xs),
    "Mean": lambda *xs: divide(reduce(add, xs), number(xs[0].type, len(xs))),
    "Max": lambda *xs: reduce(maximum, xs),
    "Min": lambda *xs: reduce(minimum, xs),
    "Equal": equal,
    "Less": less,
    "Greater": lambda a, b: less(b, a),
    "Not": lambda x: ints.logical_not(converted(x, I1)),
    "BitwiseNot": lambda x: ints.bitwise_xor(x, number(x.type, -1)),
    **dict.fromkeys(("And", "BitwiseAnd"), ints.bitwise_and),
    **dict.fromkeys(("Or", "BitwiseOr"), ints.bitwise_or),
    **dict.fromkeys(("Xor", "BitwiseXor"), ints.bitwise_xor),
    "Where": lambda condition, a, b: select(converted(condition, I1), a, b),
}


def _register(name: str, function: Callable[..., Tensor]) -> None:
    operator(name)(lambda *operands: each(function, *operands))


for _name, _function in _FUNCTIONS.items():
    _register(_name, _function)


@operator("IsInf")
def is_infinite(x: Tensor, *, detect_negative: int, detect_positive: int) -> Tensor:
    def test(x: Tensor) -> Tensor:
        x, found = converted(x, F64 if x.type == F64 else F32), number(I1, 0).broadcast_to(x.shape)
        for infinity in [-np.inf] * bool(detect_negative) + [np.inf] * bool(detect_positive):
            found = ints.bitwise_or(found, equal(x, number(x.type, infinity)))
        return found

    return each(test, x)


@operator("Clip")
def clip(x: Tensor, min: Tensor | float | None = None, max: Tensor | float | None = None) -> Tensor:
    """Its definition by `Less` and `Where` gives a NaN back, and its text, by `Min` and `Max`, need not."""

    def limit(given: Tensor | float) -> Tensor:
        return given.reshape(()) if isinstance(given, Tensor) else number(x.type, given)

    def clipped(x: Tensor) -> Tensor:
        x = x if min is None else maximum(x, limit(min))
        return x if max is None else minimum(x, limit(max))

    y = each(clipped, x)
    if is_float(x) and floats.tracking() and (min is None or max is None):
        largest = number(x.type, floats.type_of(x).max)  # the default limit, by the text
        y = or_else(y, lambda: floats.minimum(floats.maximum(y, _negate(largest)), largest))
    return y


@operator("Mod")
def modulo(a: Tensor, b: Tensor, *, fmod: int) -> Tensor:
    def of_integers(a: Tensor, b: Tensor) -> Tensor:
        def truncated(x: np.ndarray, y: np.ndarray) -> np.ndarray:
            return np.asarray(x - ints.truncating_divide(x, y) * y)

        return integer_division(truncated if fmod else np.mod, a, b, monotonic=False)

    def of_floats(a: Tensor, b: Tensor) -> Tensor:
        rest = functions.remainder(a, b)
        if not fmod:
            opposed = ints.bitwise_xor(_is_negative(rest), _is_negative(b))
            opposed = ints.bitwise_and(opposed, converted(rest, I1))
            rest = functions.copysign(select(opposed, add(rest, b), rest), b)
        whole = functions.trunc if fmod else functions.floor
        by_formula = or_else(rest, lambda: subtract(a, multiply(whole(divide(a, b)), b)))
        return select(less(_absolute(b), number(b.type, np.inf)), by_formula, rest)

    return each(of_floats if is_float(a) else of_integers, a, b)


@operator("BitShift")
def shift(x: Tensor, y: Tensor, *, direction: str) -> Tensor:
    """A shift by the width or more has had a result since version 28."""
    left, width = choice("direction", direction, "LEFT", "RIGHT") == "LEFT", ints.type_of(x).width

    def shifted(x: Tensor, y: Tensor) -> Tensor:
        result = ints.shift_left(x, y) if left else ints.shift_right(x, y, reading_of(x.type))
        if node().version < 28:
            return result
        filled = number(x.type, 0) if left else _negate(converted(_is_negative(x), x.type))
        return select(ints.less(y, number(y.type, width), ints.Reading.UNSIGNED), result, filled)

    return each(shifted, x, y)


@operator("Dropout")
def dropout(
    x: Tensor, ratio: Tensor | float | None = None, training_mode: Tensor | None = None, *, seed: int = 0
) -> list[Tensor]:
    if training_mode and settled(training_mode) and not (isinstance(ratio, Tensor) and settled(ratio) == 0):
        current().unsupported("training, in which each implementation drops other elements,")
    mask = number(I1 if node().version >= 10 else x.type, 1).broadcast_to(x.shape)
    return [x, mask if node().version >= 12 else unspecified(np.ones(()) > 0, mask)]

"""The ops that treat each element apart. Most mean what an op of `arith`, `math` or `complex` does."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from refinterp.interpreter import complex_functions, convert, floats, functions, intervals, ints, registry
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.complex import analytic
from refinterp.interpreter.dialects.math import truncated_power
from refinterp.interpreter.dialects.stablehlo.elements import Element, converted
from refinterp.interpreter.dialects.stablehlo.quantization import Quantized, hlo
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.iteration import each
from refinterp.interpreter.numbers import number, reading_of, unspecified
from refinterp.interpreter.operands import result_element, same_shape
from refinterp.interpreter.registry import Kind
from refinterp.interpreter.rounding import ulp
from refinterp.interpreter.selection import either, select, where
from refinterp.interpreter.tensor import Tensor, anywhere
from refinterp.ir.nodes import Operation
from refinterp.ir.stablehlo import case_of, fields
from refinterp.ir.types import Array, ComplexType, FloatType, IntType, element_of

Meaning = str | Callable[..., Tensor] | None  # the name of a scalar op, or a function of the operands


def meanings(
    boolean: Meaning = None,
    integer: Meaning = None,
    real: Meaning = None,
    complex_: Meaning = None,
    *,
    unsigned: Meaning = None,
) -> tuple[Meaning, ...]:
    """One for each `Element`."""
    return boolean, integer, unsigned or integer, real, complex_


def of_floats(real: Meaning, complex_: Meaning = None) -> tuple[Meaning, ...]:
    return meanings(None, None, real, complex_)


def applied(table: tuple[Meaning, ...], op: Operation, *operands: Tensor) -> Any:
    meaning = table[Element.of(operands[0].type)]
    if meaning is None:
        current().unsupported(f"an operand of {operands[0].type}")
    if callable(meaning):
        return meaning(*operands)
    definition = registry.find(meaning)
    assert definition is not None
    return definition.handler(replace(op, name=meaning, attributes={}), *operands)


def _absolute(x: Tensor) -> Tensor:
    """That of the least value overflows, which is left open. XLA takes every result to be positive."""
    type_ = ints.type_of(x)
    is_least = ints.ends(x, Reading.SIGNED)[0] == type_.limits(signed=True)[0]
    return unspecified(is_least, applied(meanings(None, "math.absi"), current().op, x))


def _open_square(x: Tensor, square: Tensor) -> Tensor:
    """Overflow is left to the implementation. All wrap round, but XLA takes a square to be positive."""
    if not isinstance(x.type, IntType) or x.type.unsigned or x.type.width == 1:
        return square
    (low, high), root = ints.ends(x, Reading.SIGNED), math.isqrt(x.type.limits(signed=True)[1])
    return unspecified((low < -root) | (high > root), square)


def _division(a: Tensor, b: Tensor, *, remainder: bool = False) -> Tensor:
    """A divisor of zero, and the least value divided by -1, are left open."""
    type_, reading = ints.type_of(a), reading_of(a.type)
    lo, hi = ints.ends(b, reading)
    open_, zero = (lo <= 0) & (hi >= 0), ints.equal(b, number(type_, 0))
    if reading is Reading.SIGNED and anywhere(minus_one := np.asarray((lo <= -1) & (hi >= -1))):
        open_ = open_ | (minus_one & (ints.ends(a, reading)[0] == type_.limits(signed=True)[0]))

    def evaluate(x: Array, y: Array) -> Array:
        y = np.where(y == 0, np.ones_like(y), y)
        quotient = ints.truncating_divide(x, y)
        return np.asarray(x - y * quotient) if remainder else quotient

    result = ints.IntFunction(evaluate, reading, monotonic=not remainder)(a, b)
    if anywhere(zero.data):
        result = select(zero, a if remainder else number(type_, -1), result)
    return unspecified(open_, result)


def _power(base: Tensor, exponent: Tensor) -> Tensor:
    """It wraps. XLA reads only 6 bits of the exponent, so an overflow past those is left open."""
    reading = reading_of(base.type)
    (least, most), units = ints.ends(exponent, reading), (base.data == 1) | (base.data == -1)
    open_ = np.where(base.data == 0, least < 0, (most >= 64) & ~units)
    return unspecified(open_, ints.IntFunction(truncated_power, reading)(base, exponent))


def _shift(shift: Callable[..., Tensor], value: Tensor, amount: Tensor, *, fills: bool = False) -> Tensor:
    """An amount of the width or more is left open. XLA shifts every bit out."""
    most = value.type.width - 1
    if (inside := ints.within(amount, 0, most, Reading.UNSIGNED)).all():
        return shift(value, amount)
    last = number(value.type, most)
    result = shift(value, ints.minimum_unsigned(amount, last))
    if not fills:
        result = select(ints.less_equal(amount, last, Reading.UNSIGNED), result, number(value.type, 0))
    return unspecified(~inside, result)


def _logistic(x: Tensor) -> Tensor:
    """It may be computed just as it is defined, with the errors of `exp` and of a division."""
    result, one = functions.sigmoid(x), number(x.type, 1)
    if floats.tracking():
        result = either(result, floats.divide(one, floats.add(one, functions.exp(floats.negate(x)))))
    return result


def _complex_logistic(z: Tensor) -> Tensor:
    real, imaginary = convert.parts(
        analytic(np.exp)(convert.from_parts(*map(floats.negate, convert.parts(z))))
    )
    divisor = convert.from_parts(floats.add(real, number(real.type, 1)), imaginary)
    return analytic(complex_functions.divide)(number(z.type, 1), divisor)


def total_order(x: Tensor) -> Tensor:
    """Integers that are ordered as IEEE 754's `totalOrder` has the floats."""
    bits = convert.to_bits(x)
    negative = ints.less(bits, number(bits.type, 0))
    return select(negative, ints.subtract(number(bits.type, 2 ** (x.type.width - 1) - 1), bits), bits)


def _compared(direction: str, a: Tensor, b: Tensor, *, totally: bool = False) -> Tensor:
    if direction == "NE":
        return ints.logical_not(_compared("EQ", a, b, totally=totally))
    if direction in ("GT", "GE"):
        return _compared(direction.replace("G", "L"), b, a, totally=totally)
    if isinstance(a.type, ComplexType):
        (p, q), (r, s) = convert.parts(a), convert.parts(b)
        on_a_tie = ints.bitwise_and(_compared("EQ", p, r), _compared(direction, q, s))
        return on_a_tie if direction == "EQ" else ints.bitwise_or(_compared("LT", p, r), on_a_tie)
    if not isinstance(a.type, FloatType):
        if direction == "EQ":
            return ints.equal(a, b)
        return (ints.less if direction == "LT" else ints.less_equal)(a, b, reading_of(a.type))
    result = floats.compare(a, b, less=direction != "EQ", equal=direction != "LT")
    if not totally:
        return result
    # Only a NaN, or two zeros, are ordered in another way.
    x, y = intervals.float_bounds(a), intervals.float_bounds(b)
    special = x.nan | y.nan | ((x.lo <= 0) & (x.hi >= 0) & (y.lo <= 0) & (y.hi >= 0))
    if not anywhere(special := np.asarray(special)):
        return result
    return where(special, _compared(direction, total_order(a), total_order(b)), result)


def _picking(direction: str) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda z, w: unspecified(
        np.isnan(z.data) | np.isnan(w.data), select(_compared(direction, z, w), z, w)
    )


def _same(x: Tensor) -> Tensor:
    return x


def _negate(x: Tensor) -> Tensor:
    return ints.subtract(number(x.type, 0), x)


def _not(x: Tensor) -> Tensor:
    return ints.bitwise_xor(x, number(x.type, -1))


_INTEGER_SIGN = ints.IntFunction(np.sign, Reading.SIGNED, monotonic=True)
_SIGN = floats.Function("sign", lambda x: np.copysign(np.sign(x), x), exact=True, rises=True)
_MULTIPLY_ADD = ints.IntFunction(lambda a, b, c: a * b + c, monotonic=True)

_EXACT = {
    "abs": meanings(None, _absolute, "math.absf", "complex.abs", unsigned=_same),
    "add": meanings("arith.ori", "arith.addi", "arith.addf", "complex.add"),
    "and": meanings("arith.andi", "arith.andi"),
    "atan2": of_floats("math.atan2", "complex.atan2"),
    "ceil": of_floats("math.ceil"),
    "complex": of_floats("complex.create"),
    "count_leading_zeros": meanings(None, "math.ctlz"),
    "divide": meanings(None, _division, "arith.divf", "complex.div"),
    "floor": of_floats("math.floor"),
    "fma": meanings(None, _MULTIPLY_ADD, "math.fma"),
    "imag": of_floats(lambda x: number(x.type, 0).broadcast_to(x.shape), "complex.im"),
    "is_finite": of_floats("math.isfinite"),
    "maximum": meanings("arith.ori", "arith.maxsi", "arith.maximumf", _picking("GT"), unsigned="arith.maxui"),
    "minimum": meanings(
        "arith.andi", "arith.minsi", "arith.minimumf", _picking("LT"), unsigned="arith.minui"
    ),
    "multiply": meanings("arith.andi", "arith.muli", "arith.mulf", "complex.mul"),
    "negate": meanings(None, _negate, "arith.negf", "complex.neg"),
    "not": meanings(_not, _not),
    "or": meanings("arith.ori", "arith.ori"),
    "popcnt": meanings(None, "math.ctpop"),
    "power": meanings(None, _power, "math.powf", "complex.pow"),
    "real": of_floats(_same, "complex.re"),
    "remainder": meanings(None, partial(_division, remainder=True), "arith.remf"),
    "round_nearest_afz": of_floats("math.round"),
    "round_nearest_even": of_floats("math.roundeven"),
    "shift_left": meanings(None, partial(_shift, ints.shift_left)),
    "shift_right_arithmetic": meanings(None, partial(_shift, ints.shift_right, fills=True)),
    "shift_right_logical": meanings(
        None, partial(_shift, partial(ints.shift_right, reading=Reading.UNSIGNED))
    ),
    "sign": meanings(None, _INTEGER_SIGN, _SIGN, "complex.sign"),
    "subtract": meanings(None, "arith.subi", "arith.subf", "complex.sub"),
    "xor": meanings("arith.xori", "arith.xori"),
}
# These may state the accuracy that they ask for.
_APPROXIMATE = {
    "cbrt": of_floats("math.cbrt", analytic(lambda z: z ** (1 / 3))),
    "cosine": of_floats("math.cos", "complex.cos"),
    "exp2": of_floats("math.exp2"),
    "exponential": of_floats("math.exp", "complex.exp"),
    "exponential_minus_one": of_floats("math.expm1", "complex.expm1"),
    "log": of_floats("math.log", "complex.log"),
    "log2": of_floats("math.log2"),
    "log_plus_one": of_floats("math.log1p", "complex.log1p"),
    "logistic": of_floats(_logistic, _complex_logistic),
    "rsqrt": of_floats("math.rsqrt", "complex.rsqrt"),
    "sine": of_floats("math.sin", "complex.sin"),
    "sqrt": of_floats("math.sqrt", "complex.sqrt"),
    "tan": of_floats("math.tan", "complex.tan"),
    "tanh": of_floats("math.tanh", "complex.tanh"),
}
MEANINGS = {f"stablehlo.{name}": table for name, table in (_EXACT | _APPROXIMATE).items()}


def scalar_name(op: Operation) -> str | None:
    """The scalar op that means just what `op` does."""
    if op.name not in MEANINGS or "result_accuracy" in op.attributes:
        return {"stablehlo.constant": "arith.constant", "stablehlo.select": "arith.select"}.get(op.name)
    meaning = MEANINGS[op.name][Element.of(element_of(op.operands[0].type))]
    return meaning if isinstance(meaning, str) else None


@hlo(" ".join(_EXACT), Quantized.EXPRESSED, kind=Kind.ELEMENTWISE)
def exact(op: Operation, *operands: Tensor) -> Any:
    result = applied(MEANINGS[op.name], op, *operands)
    is_square = op.name == "stablehlo.multiply" and op.operands[0] is op.operands[1]
    return _open_square(operands[0], result) if is_square else result


@hlo(" ".join(_APPROXIMATE), Quantized.EXPRESSED, kind=Kind.ELEMENTWISE, reads="result_accuracy")
def approximate(op: Operation, x: Tensor) -> Any:
    """A stated tolerance is allowed on top of the target's own error."""
    result, accuracy = applied(MEANINGS[op.name], op, x), op.attributes.get("result_accuracy")
    if accuracy is None or "TOLERANCE" not in accuracy.text:
        return result
    atol, rtol, ulps = (float(fields(accuracy).get(name, 0)) for name in ("atol", "rtol", "ulps"))
    relative = rtol + 2 * ulps * floats.type_of(result).unit_roundoff
    return floats.blurred(result, relative=relative, absolute=atol)


@hlo("compare", Quantized.EXPRESSED, kind=Kind.ELEMENTWISE, reads="comparison_direction compare_type")
def compare(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    stated, element = op.attributes.get("compare_type"), Element.of(a.type)
    kind = case_of(stated) if stated else "NOTYPE"
    if {kind, element.name} == {"SIGNED", "UNSIGNED"}:
        current().unsupported(f"a compare_type of {kind} on {a.type}")
    return _compared(case_of(op.attributes["comparison_direction"]), a, b, totally=kind == "TOTALORDER")


@hlo("convert", kind=Kind.ELEMENTWISE)
def convert_(op: Operation, x: Tensor) -> Tensor:
    return converted(x, result_element(op))


def _beside_scalars(op: Operation, *operands: Tensor) -> None:
    """In a region, where the op's types are scalars, the operands are lanes that broadcast."""
    pairs = zip(op.operands, operands, strict=True)
    same_shape(*(x for value, x in pairs if getattr(value.type, "shape", ())))


@hlo("select", Quantized.EXPRESSED, kind=Kind.LANES)
def select_(op: Operation, condition: Tensor, on_true: Tensor, on_false: Tensor) -> Tensor:
    _beside_scalars(op, condition, on_true, on_false)
    return each(select, condition, on_true, on_false)


@hlo("clamp", Quantized.EXPRESSED, kind=Kind.LANES)
def clamp(op: Operation, least: Tensor, x: Tensor, greatest: Tensor) -> Tensor:
    def clamped(least: Tensor, x: Tensor, greatest: Tensor) -> Any:
        return applied(_EXACT["minimum"], op, applied(_EXACT["maximum"], op, x, least), greatest)

    _beside_scalars(op, least, x, greatest)
    return each(clamped, least, x, greatest)


def with_precision(x: Tensor, exponent_bits: int, mantissa_bits: int) -> Tensor:
    """Rounded to a narrower format, which has no subnormals unless its exponent is as wide as the type's."""
    type_, limit = floats.type_of(x), 2 ** (min(exponent_bits, 12) - 1)
    dropped = max(type_.precision - 1 - mantissa_bits, 0)

    def evaluate(value: Array) -> Array:
        value = np.asarray(value, np.float64)
        step = ulp(value, type_) * 2.0**dropped
        steps = np.rint(value / step)
        if mantissa_bits == 0:  # the last bit that is kept, which settles a tie, is then the exponent's
            even = np.frexp(step / type_.min_normal)[1] % 2 == 0
            steps = np.where((np.abs(value / step) == 1.5) & even, steps / 2, steps)
        value = np.where(np.isfinite(value), steps * step, value)
        if exponent_bits < type_.width - type_.precision:
            value = np.where(np.abs(value) >= 2.0**limit, value * np.inf, value)
            value = np.where(np.abs(value) < 2.0 ** (2 - limit), value * 0, value)
        return np.asarray(value)

    result = floats.Function("reduce_precision", evaluate, exact=True, rises=True)(x)
    return unspecified(floats.may_be_nan(x), result) if mantissa_bits == 0 else result


@hlo("reduce_precision", Quantized.EXPRESSED, kind=Kind.ELEMENTWISE, reads="exponent_bits mantissa_bits")
def reduce_precision(op: Operation, x: Tensor) -> Tensor:
    return with_precision(x, op.attributes["exponent_bits"], op.attributes["mantissa_bits"])


@hlo("bitcast_convert", Quantized.STORED, kind=Kind.LANES)
def bitcast_convert(op: Operation, x: Tensor) -> Tensor:
    """Between widths, the first of the narrow elements has the lowest bits, as on every target here."""
    to = result_element(op)
    if to.width == x.type.width and not isinstance(to, ComplexType) and not isinstance(x.type, ComplexType):
        return each(lambda part: convert.bitcast(part, to), x)
    if to.width > x.type.width and x.shape[-1] * x.type.width != to.width:
        current().undefined(f"{x.shape[-1]} elements of {x.type} do not make one of {to}")
    narrower = (*x.shape, x.type.width // to.width) if to.width < x.type.width else x.shape
    return convert.repack(x, to).reshape(x.shape[:-1] if to.width > x.type.width else narrower)

"""Conversions."""

from refinterp.interpreter import convert, floats, ints
from refinterp.interpreter.dialects.arith.floating import rounding_mode
from refinterp.interpreter.dialects.arith.integer import SIGNED, UNSIGNED, unless_overflowing
from refinterp.interpreter.operands import result_element
from refinterp.interpreter.registry import elementwise
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import FLOAT_TYPES, ElementType


def _unless_negative(op: Operation, result: Tensor, x: Tensor) -> Tensor:
    if not op.attributes.get("nonNeg"):
        return result
    return result.poison_where(ints.ends(x, SIGNED)[0] < 0, "a negative operand under nneg")


@elementwise("arith.extsi", "arith.index_cast")
def extend_signed(op: Operation, x: Tensor) -> Tensor:
    return ints.resize(x, result_element(op), SIGNED)


@elementwise("arith.extui", "arith.index_castui", reads="nonNeg")
def extend_unsigned(op: Operation, x: Tensor) -> Tensor:
    return _unless_negative(op, ints.resize(x, result_element(op), UNSIGNED), x)


@elementwise("arith.trunci", reads="overflowFlags")
def truncate(op: Operation, x: Tensor) -> Tensor:
    return unless_overflowing(op, ints.resize(x, result_element(op)), lambda value: value, x)


@elementwise("arith.extf", reads="fastmath")
@elementwise("arith.truncf", "arith.convertf", reads="fastmath roundingmode")
def convert_float(op: Operation, x: Tensor) -> Tensor:
    return floats.with_fastmath_poison(
        op, convert.float_to_float(x, result_element(op), rounding_mode(op)), x
    )


@elementwise("arith.sitofp")
def signed_to_float(op: Operation, x: Tensor) -> Tensor:
    return convert.int_to_float(x, result_element(op), SIGNED)


@elementwise("arith.uitofp", reads="nonNeg")
def unsigned_to_float(op: Operation, x: Tensor) -> Tensor:
    return _unless_negative(op, convert.int_to_float(x, result_element(op), UNSIGNED), x)


@elementwise("arith.fptosi", "arith.fptoui")
def float_to_integer(op: Operation, x: Tensor) -> Tensor:
    return convert.float_to_int(x, result_element(op), SIGNED if op.name == "arith.fptosi" else UNSIGNED)


@elementwise("arith.bitcast")
def bitcast(op: Operation, x: Tensor) -> Tensor:
    return convert.bitcast(x, result_element(op))


def _scale(scale: Tensor, to: ElementType) -> Tensor:
    """Only a scale's exponent counts."""
    if scale.type.width >= 16:
        scale = convert.float_to_float(scale, FLOAT_TYPES["f8E8M0FNU"])
    return convert.float_to_float(scale, to)


@elementwise("arith.scaling_extf", reads="fastmath")
def scaling_extend(op: Operation, x: Tensor, scale: Tensor) -> Tensor:
    to = result_element(op)
    return floats.with_fastmath_poison(
        op, floats.multiply(convert.float_to_float(x, to), _scale(scale, to)), x
    )


@elementwise("arith.scaling_truncf", reads="fastmath roundingmode")
def scaling_truncate(op: Operation, x: Tensor, scale: Tensor) -> Tensor:
    scaled = floats.divide(x, _scale(scale, x.type))
    return floats.with_fastmath_poison(
        op, convert.float_to_float(scaled, result_element(op), rounding_mode(op)), x
    )

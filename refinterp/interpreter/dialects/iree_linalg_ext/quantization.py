"""Affine quantization. The arithmetic is done in the scale's type."""

from collections.abc import Callable, Sequence

from refinterp.interpreter import convert, floats, functions, ints, iteration
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.iteration import Window
from refinterp.interpreter.operands import result_element
from refinterp.interpreter.registry import defines
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import int_type


def _reading(op: Operation, flag: str) -> Reading:
    return Reading.UNSIGNED if op.attributes.get(flag) else Reading.SIGNED


def _mapped(op: Operation, operands: Sequence[Tensor], function: Callable[..., Tensor]) -> Tensor:
    """`function` of the inputs at each point of the loops, laid out as the last operand."""
    maps = op.attributes["indexing_maps"]
    box = iteration.whole(iteration.loop_sizes(maps, [operand.shape for operand in operands]))
    if not all(box):
        return operands[-1]
    inputs = [Window(map_).of(operand, box) for map_, operand in zip(maps, operands[:-1], strict=False)]
    return Window(maps[-1]).placed(iteration.each(function, *inputs), box)[1]


@defines(
    "iree_linalg_ext.quantize_affine", reads="indexing_maps quant_min quant_max storage_unsigned zp_unsigned"
)
def quantize(op: Operation, *operands: Tensor) -> Tensor:
    def element(x: Tensor, scale: Tensor, zero_point: Tensor | None = None) -> Tensor:
        type_ = floats.type_of(scale)
        level = functions.round_even(floats.divide(convert.float_to_float(x, type_), scale))
        if zero_point is not None:
            level = floats.add(level, convert.int_to_float(zero_point, type_, _reading(op, "zp_unsigned")))
        level = floats.maxnum(level, floats.number(type_, op.attributes["quant_min"]))
        level = floats.minnum(level, floats.number(type_, op.attributes["quant_max"]))
        return convert.float_to_int(level, result_element(op), _reading(op, "storage_unsigned"))

    return _mapped(op, operands, element)


@defines(
    "iree_linalg_ext.dequantize_affine", reads="indexing_maps quant_min quant_max input_unsigned zp_unsigned"
)
def dequantize(op: Operation, *operands: Tensor) -> Tensor:
    def element(level: Tensor, scale: Tensor, zero_point: Tensor | None = None) -> Tensor:
        reading = _reading(op, "input_unsigned")
        wide = int_type(min(64, 2 * max(x.type.width for x in (level, zero_point or level))))
        steps = ints.resize(level, wide, reading)
        if "quant_min" in op.attributes:  # a promise, on which IREE packs the levels into fewer bits
            promised = ints.within(steps, op.attributes["quant_min"], op.attributes["quant_max"])
            steps = steps.poison_where(~promised, "the level is outside quant_min and quant_max")
        if zero_point is not None:
            zero = ints.resize(zero_point, wide, _reading(op, "zp_unsigned"))
            on_grid = ints.within(zero, *ints.type_of(level).limits(signed=reading is Reading.SIGNED))
            steps = ints.subtract(steps, zero).poison_where(
                ~on_grid, f"the zero point does not fit {level.type}"
            )
        real = floats.multiply(convert.int_to_float(steps, scale.type), scale)
        return convert.float_to_float(real, result_element(op))

    return _mapped(op, operands, element)

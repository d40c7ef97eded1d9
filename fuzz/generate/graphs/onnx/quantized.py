"""Quantized ONNX: float ops between pairs of quantize and dequantize nodes, and the ops on integers.

Scales are powers of two, so that nothing is rounded but what the model says to round.
"""

from functools import partial
from typing import Any

from refinterp.ir.types import F32, I8, I16, I32, ElementType, IntType

from ...elements import Category, limits
from ...sizes import Shape
from ...statements import TensorRef
from ..formulas import build
from ..geometry import draw_order, matmul_shape, resized, room
from ..net import RANKED, U8, UnfitError, family
from .layers import gemm
from .net import OnnxNet
from .windows import IMAGES, convolution, draw_convolution, pool, resize

_SCALES = (0.5, 1, 0.25, 2, 0.125, 0.0625)
_BETWEEN = ("x", "x + y", "x * y", "relu(x)", "clip(x, c, d)", "where(y > 0, x, z)", "max(x, y)", "x - y")


def _zero_point(net: OnnxNet, shape: Shape, element: ElementType) -> TensorRef:
    low, high = map(int, limits(element))
    middle = (low + high + 1) // 2
    return net.among((middle, middle, middle + 3, middle - 5, low, high), shape, element, known=0.95)


def _parameters(
    net: OnnxNet, x: TensorRef, element: ElementType
) -> tuple[list[TensorRef | None], dict[str, Any]]:
    """A scale and a zero point for the whole tensor, for each place along an axis, or for each block."""
    shape: Shape = ()
    settings = {}
    if x.rank and net.opset >= 13 and net.draw.chance(0.25):
        axis = net.draw.below(x.rank)
        shape, settings = (x.shape[axis],), {"axis": net.unless_default(net.axis(axis, x.rank), 1)}
        if net.opset >= 21 and net.draw.chance(0.3):
            settings["block_size"] = block = net.draw.choice((2, 4, 16, 3))
            shape = resized(x.shape, axis, x.shape[axis].ceildiv(block))
    point = None if element == U8 and net.draw.chance(0.15) else _zero_point(net, shape, element)
    return [net.among(_SCALES, shape, F32, known=0.95), point], settings


def _stored_type(net: OnnxNet) -> ElementType:
    return net.draw.choice((U8, I8) * 4 + (I16, IntType("ui16", 16)) * (net.opset >= 21))


def _round_trip(net: OnnxNet, element: ElementType, x: TensorRef) -> TensorRef:
    parameters, settings = _parameters(net, x, element)
    stored = net.node("QuantizeLinear", [x, *parameters], element=element, **settings)
    return net.node("DequantizeLinear", [stored, *parameters], element=F32, **settings)


def _stored_operand(net: OnnxNet, element: ElementType, x: TensorRef) -> TensorRef:
    """A vector may be a bias, which is stored in 32 bits."""
    if x.rank > 1 or net.draw.chance(0.3):
        return _round_trip(net, element, x)
    sums = net.among(range(-20, 21), x.shape, I32, known=0.9)
    return net.node("DequantizeLinear", [sums, net.among(_SCALES, (), F32, known=1)], element=F32)


def _float_op(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    ops = [
        lambda: build(net, draw.choice(_BETWEEN), x),
        lambda: build(net, draw.choice(_BETWEEN), x),
        lambda: net.transpose(x, draw_order(draw, x.rank)),
        lambda: net.concat([x, net.operand(x.shape, F32)], draw.below(x.rank)),
        lambda: net.matmul(x, net.operand((x.shape[-1], room(net, x.shape[:-1], 20)), F32, known=0.9)),
        lambda: resize(net, x),
    ]
    ops += [lambda: gemm(net, x)] * 2 * (x.rank == 2)
    ops += [lambda: convolution(net, x), lambda: pool(net, x)[0]] * 2 * (x.rank > 2)
    return draw.choice(ops)()


def _between_pairs(net: OnnxNet, x: TensorRef) -> TensorRef:
    if x.element != F32:
        raise UnfitError("only f32 is quantized")
    element = _stored_type(net)
    through = partial(_round_trip, net, element)
    x = through(x) if net.draw.chance(0.8) else x
    net.dequantizing = partial(_stored_operand, net, element)
    try:
        x = _float_op(net, x)
    finally:
        net.dequantizing = None
    x = build(net, net.draw.choice(("relu(x)", "clip(x, 0, 6)")), x) if net.draw.chance(0.2) else x
    return through(x) if net.draw.chance(0.85) else x


def _as_bytes(net: OnnxNet, x: TensorRef) -> tuple[TensorRef, TensorRef, TensorRef]:
    """With its scale and its zero point."""
    element = x.element if x.element in (I8, U8) else net.draw.choice((U8, I8))
    scale, point = net.among(_SCALES, (), F32, known=0.9), _zero_point(net, (), element)
    if x.element == element:
        return x, scale, point
    return net.node("QuantizeLinear", [net.cast(x, F32), scale, point], element=element), scale, point


def _integer_product(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    x, scale, point = _as_bytes(net, x)
    is_convolution, element = x.rank in IMAGES and draw.chance(0.6), draw.choice((x.element, I8))
    if is_convolution:
        of_weights, shape, attributes = draw_convolution(net, "Conv", x)
    else:
        of_weights, attributes = (x.shape[-1], room(net, x.shape[:-1], 20)), {}
        shape = matmul_shape(x.shape, of_weights)
    # Without VNNI, x86 adds two products in 16 bits. Models keep their weights small, lest that saturate.
    other = net.among(range(-20, 21), of_weights, element, known=0.8)
    each = (of_weights[0 if is_convolution else 1],) * draw.chance(0.25)
    other_point, name = (
        net.among((0, 0, 1, 3), each, element, known=0.9),
        "Conv" if is_convolution else "MatMul",
    )
    if draw.chance(0.5):
        points = [one if draw.chance(0.7) else None for one in (point, other_point)]
        sums = net.node(f"{name}Integer", [x, other, *points], shape, I32, **attributes)
        return build(net, "x * c + b", net.cast(sums, F32)) if draw.chance(0.4) else sums
    operands = [x, scale, point, other, net.among(_SCALES, each, F32, known=0.9), other_point]
    operands += [net.among((16, 64, 4), (), F32, known=0.9), _zero_point(net, (), x.element)]
    operands += [net.operand(shape[1:2], I32, 20, known=0.9)] * (is_convolution and draw.chance(0.5))
    return net.node(f"QLinear{name}", operands, shape, **attributes)


def _dequantize(net: OnnxNet, x: TensorRef) -> TensorRef:
    parameters, settings = _parameters(net, x, x.element)
    return net.node(
        "DequantizeLinear",
        [x, parameters[0], None if x.element == I32 else parameters[1]],
        element=F32,
        **settings,
    )


FAMILIES = (
    family("quantize", _between_pairs, 7, Category.FLOAT, RANKED),
    family("quantize", _integer_product, 2, Category.FLOAT | Category.INT | Category.UNSIGNED, (2, 4, 3, 4)),
    family("quantize", _dequantize, 1, Category.INT | Category.UNSIGNED),
)

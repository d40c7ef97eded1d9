"""StableHLO's general contraction, and its arithmetic that ONNX lacks."""

from refinterp.ir.types import BF16, F16, F32, I8, I16, I32, ComplexType, ElementType, FloatType

from ...elements import Category, kind_of
from ...sizes import Size, volume
from ...statements import TensorRef
from ..arithmetic import perhaps_finished, weights
from ..geometry import draw_axes, room
from ..net import INTEGER, RANKED, REAL, U8, UnfitError, family
from .net import HloNet

_WIDER: dict[ElementType, ElementType] = {F16: F32, BF16: F32, I8: I32, I16: I32, U8: I32}


def accumulator_type(net: HloNet, element: ElementType) -> ElementType:
    return _WIDER.get(element, element) if net.draw.chance(0.5) else element


def _dot_general(net: HloNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    axes = draw.shuffled(range(x.rank))
    contracting = axes[: draw.choice((1, 1, 2, 0))]
    batching = draw.subset(axes[len(contracting) :], 0.35)
    kept = [size for axis, size in enumerate(x.shape) if axis not in contracting + batching]
    sizes: dict[int, Size] = {axis: x.shape[axis] for axis in contracting + batching}
    for new in range(x.rank, x.rank + draw.choice((1, 1, 2, 0))):
        sizes[new] = room(
            net,
            max(
                [*sizes.values()], [*kept, *(s for a, s in sizes.items() if a not in contracting)], key=volume
            ),
            33,
        )
    order = draw.shuffled(sizes)
    other = weights(
        net, tuple(sizes[axis] for axis in order), x.element, volume(sizes[a] for a in contracting)
    )
    batch, added = [sizes[axis] for axis in batching], [sizes[axis] for axis in order if axis >= x.rank]
    batches, sums = ([mine, [order.index(axis) for axis in mine]] for mine in (batching, contracting))
    element = accumulator_type(net, x.element)
    if draw.chance(0.3):
        return net.dot(other, x, (*batch, *added, *kept), batches[::-1], sums[::-1], element)
    return perhaps_finished(net, net.dot(x, other, (*batch, *kept, *added), batches, sums, element))


def _bits(net: HloNet, x: TensorRef) -> TensorRef:
    return net.op(net.draw.choice(("popcnt", "count_leading_zeros")), [x])


def _logical_reduce(net: HloNet, x: TensorRef) -> TensorRef:
    return net.reduce(net.draw.choice(("Or", "And", "Xor")), x, draw_axes(net.draw, x.rank), keep=False)


def _rounded(net: HloNet, x: TensorRef) -> TensorRef:
    if net.draw.chance(0.5):
        return net.op("round_nearest_afz", [net.apply("Mul", x, net.number(0.5, x))])
    exponent, mantissa = net.draw.choice((8, 5, 4, 3)), net.draw.choice((7, 10, 2, 1, 0))
    return net.op(
        "reduce_precision", [x], exponent_bits=f"{exponent} : i32", mantissa_bits=f"{mantissa} : i32"
    )


def _bitcast(net: HloNet, x: TensorRef) -> TensorRef:
    element = net.draw.choice([e for e in net.palette if kind_of(e) in INTEGER])
    if element.width <= x.element.width:
        parts = x.element.width // element.width
        return net.op("bitcast_convert", [x], x.shape + (Size.of(parts),) * (parts > 1), element)
    if x.shape[-1] != Size.of(element.width // x.element.width):
        raise UnfitError("the last axis does not fill the wider type")
    return net.op("bitcast_convert", [x], x.shape[:-1], element)


def _batch_norm(net: HloNet, x: TensorRef) -> TensorRef:
    axis = net.draw.below(x.rank)
    shape = (x.shape[axis],)
    scale, offset, mean = (net.operand(shape, x.element, known=0.6) for _ in range(3))
    variance = net.among((0.75, 3.75, 0), shape, x.element)
    return net.op(
        "batch_norm_inference", [x, scale, offset, mean, variance], epsilon="0.25 : f32", feature_index=axis
    )


def _complex_parts(net: HloNet, x: TensorRef) -> TensorRef:
    if isinstance(x.element, FloatType):
        if x.element != F32:
            raise UnfitError("only f32 is made complex")
        return net.op("complex", [x, net.operand(x.shape, F32)], element=ComplexType(F32))
    return net.op(net.draw.choice(("real", "imag")), [x], element=F32)


FAMILIES = (
    family("matmul", _dot_general, 7, REAL | Category.COMPLEX, RANKED),
    family("generic", _bits, 1, INTEGER),
    family("generic", _rounded, 0.7, Category.FLOAT, exact=True),
    family("reduce", _logical_reduce, 2, Category.BOOL | INTEGER, RANKED),
    family("bitcast", _bitcast, 1.5, INTEGER, RANKED),
    family("norm", _batch_norm, 0.7, Category.FLOAT, RANKED, static=True),
    family("generic", _complex_parts, 0.3, Category.FLOAT | Category.COMPLEX),
)

"""ONNX's ops that take indices or give them. An index may count from the end."""

import math

import numpy as np

from refinterp.ir.types import I32, I64, Array, ElementType

from ...elements import Category
from ...sizes import Shape, Size
from ...statements import TensorRef
from ..geometry import reduced, resized, room
from ..net import RANKED, REAL, Filler, UnfitError, family
from .net import OnnxNet


def _indices(
    net: OnnxNet,
    shape: Shape,
    sizes: "int | Array",
    fill: Filler | None = None,
    element: ElementType | None = None,
) -> TensorRef:
    """Into axes of `sizes`. `fill` gives them, counted from the start, if they are not just any."""
    from_the_end = 0.4 * net.draw.chance(0.5)

    def values(dims: tuple[int, ...]) -> Array:
        forwards = fill(dims) if fill else net.rng.integers(0, sizes, dims)
        return np.asarray(forwards - sizes * (net.rng.random(dims) < from_the_end))

    return net.filled(shape, element or net.draw.choice((I64, I64, I32)), values)


def _some_shape(net: OnnxNet, beside: Shape) -> Shape:
    shape: Shape = ()
    for _ in range(net.draw.choice((1, 0, 2))):
        shape += (room(net, beside + shape, 6),)
    return shape


def _gather(net: OnnxNet, x: TensorRef) -> TensorRef:
    axis = net.draw.below(x.rank)
    size = x.shape[axis].least
    if net.draw.chance(0.15):  # optimizers make a slice of this
        start, step = net.draw.integer(-size, size - 1), net.draw.choice((1, 2, -1))
        end = net.draw.integer(start + 1, size) if step > 0 else net.draw.integer(-size - 1, start - 1)
        bounds = [net.among([n], (), I64, known=0.6) for n in (start, end, step)]
        indices = net.node("Range", bounds, (Size.of(len(range(start, end, step))),))
    else:
        indices = _indices(net, _some_shape(net, reduced(x.shape, [axis], keep=False)), size)
    shape = (*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :])
    return net.node("Gather", [x, indices], shape, axis=net.unless_default(net.axis(axis, x.rank), 0))


def _unbind(net: OnnxNet, x: TensorRef) -> list[TensorRef]:
    """A gather for each place along a short axis, of which optimizers make a split."""
    axis = min(range(x.rank), key=lambda n: x.shape[n].most)
    size, keep = x.shape[axis].most, net.draw.chance(0.3)
    if size > 4:
        raise UnfitError("no axis is short")
    places = (net.known(np.full((1,) * keep, net.axis(n, size)), I64) for n in net.draw.shuffled(range(size)))
    shape, spelled = reduced(x.shape, [axis], keep=keep), net.axis(axis, x.rank)
    return [net.node("Gather", [x, place], shape, axis=spelled) for place in places]


def _no_larger(net: OnnxNet, shape: Shape) -> Shape:
    return tuple(Size.of(net.draw.integer(1, size.least)) if net.draw.chance(0.3) else size for size in shape)


def _gather_elements(net: OnnxNet, x: TensorRef) -> TensorRef:
    axis = net.draw.below(x.rank)
    shape = resized(_no_larger(net, x.shape), axis, net.draw.integer(1, 6))
    indices = _indices(net, shape, x.shape[axis].least)
    return net.node("GatherElements", [x, indices], shape, axis=net.unless_default(net.axis(axis, x.rank), 0))


def _gather_nd(net: OnnxNet, x: TensorRef) -> TensorRef:
    batch = net.draw.choice((0, net.draw.below(x.rank)))
    end = net.draw.integer(batch + 1, x.rank)
    places = x.shape[:batch] + _some_shape(net, x.shape[:batch] + x.shape[end:])
    sizes = np.array([size.least for size in x.shape[batch:end]])
    indices = _indices(net, (*places, Size.of(end - batch)), sizes, element=I64)
    return net.node("GatherND", [x, indices], places + x.shape[end:], batch_dims=batch or None)


def _reduction(net: OnnxNet) -> str | None:
    return net.draw.choice((None, *("add", "mul") * (net.opset >= 16), *("max", "min") * (net.opset >= 18)))


def _scatter_elements(net: OnnxNet, x: TensorRef) -> TensorRef:
    axis, reduction = net.draw.below(x.rank), _reduction(net)
    size = x.shape[axis].least
    shape = resized(_no_larger(net, x.shape), axis, net.draw.integer(1, min(size, 6)))

    def distinct(dims: tuple[int, ...]) -> Array:
        keys = net.rng.random((*dims[:axis], size, *dims[axis + 1 :]))
        return keys.argsort(axis).take(range(dims[axis]), axis)

    operands = [x, _indices(net, shape, size, None if reduction else distinct), net.operand(shape, x.element)]
    return net.node("ScatterElements", operands, axis=net.axis(axis, x.rank), reduction=reduction)


def _scatter_nd(net: OnnxNet, x: TensorRef) -> TensorRef:
    depth, reduction = net.draw.integer(1, x.rank), _reduction(net)
    sizes, places = [size.least for size in x.shape[:depth]], _some_shape(net, x.shape[depth:])
    if not reduction and math.prod(size.most for size in places) > math.prod(sizes):
        raise UnfitError("an element would be written twice")

    def distinct(dims: tuple[int, ...]) -> Array:
        flat = net.rng.choice(math.prod(sizes), dims[:-1], replace=False)
        return np.stack(np.unravel_index(flat, sizes), axis=-1)

    indices = _indices(net, (*places, Size.of(depth)), np.array(sizes), None if reduction else distinct, I64)
    return net.node(
        "ScatterND", [x, indices, net.operand(places + x.shape[depth:], x.element)], reduction=reduction
    )


def _one_hot(net: OnnxNet, x: TensorRef) -> TensorRef:
    axis = net.draw.below(x.rank)
    depth = x.shape[axis].most
    indices = _indices(net, reduced(x.shape, [axis], keep=False), depth + net.draw.below(2))
    operands = [indices, net.known(depth, I64), net.operand((Size.of(2),), x.element, known=0.8)]
    return net.apply("Add", x, net.node("OneHot", operands, x.shape, x.element, axis=net.axis(axis, x.rank)))


def _argmax(net: OnnxNet, x: TensorRef) -> TensorRef:
    axis, keep = net.draw.below(x.rank), net.draw.chance(0.5)
    return net.node(
        net.draw.choice(("ArgMax", "ArgMin")),
        [x],
        reduced(x.shape, [axis], keep=keep),
        I64,
        axis=net.unless_default(net.axis(axis, x.rank), 0),
        keepdims=net.unless_default(int(keep), 1),
        select_last_index=net.draw.choice((None, 1)),
    )


def _top_k(net: OnnxNet, x: TensorRef) -> list[TensorRef]:
    axis = net.draw.below(x.rank)
    count = net.draw.integer(1, x.shape[axis].least)
    types = [(resized(x.shape, axis, count), element) for element in (x.element, I64)]
    spelled = net.unless_default(net.axis(axis, x.rank), -1)
    return net.nodes("TopK", [x], types, K=[count], axis=spelled, largest=net.draw.choice((None, 0)))


def _running_sum(net: OnnxNet, x: TensorRef) -> TensorRef:
    axis = net.known(net.axis(net.draw.below(x.rank), x.rank), net.draw.choice((I64, I32)))
    return net.node(
        "CumSum", [x, axis], exclusive=net.draw.choice((None, 1)), reverse=net.draw.choice((None, 1))
    )


FAMILIES = (
    family("gather", _gather, 3, Category.ANY, RANKED),
    family("gather", _unbind, 0.7, Category.ANY, RANKED, static=True),
    family("gather", _gather_elements, 1.5, Category.ANY, RANKED),
    family("gather", _gather_nd, 1.5, Category.ANY, RANKED),
    family("scatter", _scatter_elements, 1.5, REAL, RANKED),
    family("scatter", _scatter_nd, 1.5, REAL, RANKED),
    family("scatter", _one_hot, 0.6, REAL, (2, 3, 4), static=True),
    family("argmax", _argmax, 2, REAL, RANKED, exact=True),
    family("topk", _top_k, 1.2, REAL, RANKED, exact=True),
    family("scan", _running_sum, 1.5, REAL, RANKED),
)

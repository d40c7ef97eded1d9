"""ONNX's ops that move elements by their attributes alone."""

from itertools import pairwise
from typing import Any

from refinterp.ir.types import I64

from ...elements import Category
from ...sizes import Size
from ...statements import TensorRef
from ..geometry import divisors, draw_axes, draw_paddings, resized
from ..net import RANKED, UnfitError, family
from .net import OnnxNet


def _pad_with_itself(net: OnnxNet, x: TensorRef) -> TensorRef:
    mode = net.draw.choice(("edge", "reflect") + ("wrap",) * (net.opset >= 19))
    paddings = draw_paddings(net.draw, x.shape, draw_axes(net.draw, x.rank))
    if mode == "reflect" and any(
        max(p.low, p.high) >= s.least for p, s in zip(paddings, x.shape, strict=True)
    ):
        raise UnfitError("there is too little to reflect")
    return net.pad(x, paddings, None, mode)


def _tile(net: OnnxNet, x: TensorRef) -> TensorRef:
    repeats = [net.draw.choice((1, 1, 2, 3)) for _ in x.shape]
    return net.node("Tile", [x], tuple(map(Size.__mul__, x.shape, repeats)), repeats=repeats)


def _split(net: OnnxNet, x: TensorRef) -> list[TensorRef]:
    axis, count = net.draw.below(x.rank), net.draw.integer(2, 4)
    size = x.shape[axis].most
    chunk = -(-size // count)
    even = [chunk] * (count - 1) + [size - chunk * (count - 1)]
    settings: dict[str, Any]
    if even[-1] > 0 and (net.has("Split", "num_outputs") or even[-1] == chunk) and net.draw.chance(0.5):
        sizes, settings = even, {"num_outputs": count if net.has("Split", "num_outputs") else None}
    else:
        ends = sorted({0, size, *(net.draw.below(size) for _ in range(count - 1))})
        sizes = [end - start for start, end in pairwise(ends)]
        settings = {"split": sizes}
    types = [(resized(x.shape, axis, n), x.element) for n in sizes]
    return net.nodes("Split", [x], types, axis=net.unless_default(net.axis(axis, x.rank), 0), **settings)


def _blocks(net: OnnxNet, x: TensorRef) -> TensorRef:
    batch, channels, *sides = x.shape
    if net.draw.chance(0.5):
        block = net.draw.choice([n for n in divisors(channels.most)[::-1] if channels.most % n**2 == 0])
        shape = (batch, channels // block**2, *(side * block for side in sides))
        return net.node("DepthToSpace", [x], shape, blocksize=block, mode=net.draw.choice((None, "CRD")))
    block = net.draw.choice([n for n in divisors(sides[0].most)[::-1] if sides[1].most % n == 0])
    return net.node(
        "SpaceToDepth", [x], (batch, channels * block**2, *(s // block for s in sides)), blocksize=block
    )


def _triangle(net: OnnxNet, x: TensorRef) -> TensorRef:
    diagonal = net.among(range(-3, 4), (), I64, known=0.7) if net.draw.chance(0.7) else None
    return net.node("Trilu", [x, diagonal], upper=net.draw.choice((None, 0)))


def _reverse_sequences(net: OnnxNet, x: TensorRef) -> TensorRef:
    time = net.draw.below(2)
    lengths = net.among(range(1, x.shape[time].least + 1), (x.shape[1 - time],), I64)
    return net.node("ReverseSequence", [x, lengths], time_axis=time, batch_axis=1 - time)


def _centre(net: OnnxNet, x: TensorRef) -> TensorRef:
    axes, shape = draw_axes(net.draw, x.rank), x.shape
    for axis in axes:
        shape = resized(shape, axis, max(1, shape[axis].most + net.draw.integer(-3, 3)))
    sizes = net.known([shape[axis].most for axis in axes], I64)
    return net.node("CenterCropPad", [x, sizes], shape, axes=[net.axis(axis, x.rank) for axis in axes])


FAMILIES = (
    family("pad", _pad_with_itself, 2.5, Category.ANY, RANKED),
    family("pad", _centre, 0.3, Category.ANY, RANKED),
    family("broadcast", _tile, 1.5, Category.ANY, RANKED),
    family("slice", _split, 2, Category.ANY, RANKED, static=True),
    family("slice", _reverse_sequences, 0.5, Category.ANY, (2, 3, 4)),
    family("reshape", _blocks, 1.5, Category.ANY, (4,), static=True),
    family("iota", _triangle, 1, Category.ANY, (2, 3, 4)),
)

"""The families that move elements, in the words that both dialects have."""

from itertools import pairwise

from ..elements import Category
from ..sizes import ONE
from ..statements import TensorRef
from .geometry import Cut, draw_axes, draw_cuts, draw_order, draw_paddings, draw_reshaped, resized, room
from .net import RANKED, Net, UnfitError, family


def _transpose(net: Net, x: TensorRef) -> TensorRef:
    return net.transpose(x, draw_order(net.draw, x.rank))


def _reshape(net: Net, x: TensorRef) -> TensorRef:
    return net.reshape(x, draw_reshaped(net.draw, x.shape))


def _broadcast(net: Net, x: TensorRef) -> TensorRef:
    shape = (ONE,) * (x.rank < 5 and net.draw.chance(0.6)) + x.shape
    for axis, size in enumerate(shape):
        if size == ONE and net.draw.chance(0.7):
            shape = resized(shape, axis, room(net, shape, 9))
    return net.expand(x, shape)


def _slice(net: Net, x: TensorRef) -> TensorRef:
    if not (cuts := draw_cuts(net.draw, x.shape)):
        raise UnfitError("only a static axis is sliced")
    return net.slice(x, cuts)


def _pieces(net: Net, x: TensorRef) -> list[TensorRef]:
    """Slices that lie side by side, which may then be put together in any order."""
    axis = net.draw.below(x.rank)
    size = x.shape[axis].most
    ends = sorted({0, size, *(net.draw.below(size) for _ in range(2))})
    parts = [net.slice(x, [Cut(axis, start, end - start)]) for start, end in pairwise(ends)]
    return net.draw.choice((parts, [net.concat(net.draw.shuffled(parts), axis)]))


def _concat(net: Net, x: TensorRef) -> TensorRef:
    draw = net.draw
    axis, parts = draw.below(x.rank), [x]
    for _ in range(draw.choice((1, 1, 2, 3))):
        shape = resized(x.shape, axis, draw.choice((x.shape[axis], net.sizes.size(8))))
        if draw.chance(0.15):
            parts.append(net.expand(net.operand((), x.element, known=0.7), shape))
        else:
            parts.append(net.operand(shape, x.element))
    return net.concat(draw.shuffled(parts), axis)


def pad_value(net: Net, x: TensorRef) -> TensorRef:
    return net.operand((), x.element, known=0.7) if net.draw.chance(0.4) else net.known(0, x.element)


def _pad(net: Net, x: TensorRef) -> TensorRef:
    for _ in range(net.draw.choice((1, 1, 1, 2))):
        paddings = draw_paddings(net.draw, x.shape, draw_axes(net.draw, x.rank), crops=net.draw.chance(0.3))
        x = net.pad(x, paddings, pad_value(net, x))
    return x


FAMILIES = (
    family("transpose", _transpose, 8, Category.ANY, (2, 3, 4, 4, 5)),
    family("reshape", _reshape, 6),
    family("broadcast", _broadcast, 3),
    family("slice", _slice, 6, Category.ANY, RANKED),
    family("slice", _pieces, 1, Category.ANY, RANKED, static=True),
    family("concat", _concat, 4, Category.ANY, RANKED),
    family("pad", _pad, 4, Category.ANY, RANKED),
)

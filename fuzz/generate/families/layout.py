"""Ops that only move elements: slice, insert, pad, concat, reshape, transpose and cast."""

from .. import views
from ..elements import Category, kind_of
from ..family import Family
from ..features import Feature
from ..graph import Graph
from ..operands import draw_stride, operand, small_amount, start
from ..sizes import ONE, ZERO, Shape, Size, volume
from ..statements import TensorRef, listed, tensor_type, types_of

_RANKS = (2, 3, 1, 2, 3, 4)
_WHOLE_BYTES = Category.ANY & ~Category.NARROW


def _draw_window(graph: Graph, shape: Shape) -> tuple[list[Size], list[Size], list[int], list[int]]:
    """The offsets, sizes and strides of a part of `shape`, and the unit axes to drop from it."""
    draw = graph.draw
    offsets, sizes, strides = [ZERO] * len(shape), list(shape), [1] * len(shape)
    for axis in sorted({draw.below(len(shape)), *draw.subset(range(len(shape)), 0.3)}):
        offsets[axis] = small_amount(graph, shape[axis].least // 2)
        strides[axis] = draw_stride(graph)
        room = (shape[axis] - offsets[axis].most).ceildiv(strides[axis])
        sizes[axis] = draw.choice((room, Size.of(graph.sizes.number(room.least)), room, ONE))
    units = [axis for axis, size in enumerate(sizes) if size == ONE]
    return offsets, sizes, strides, units if draw.chance(0.6) else []


def take_slice(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    source = subject or start(graph, _RANKS)
    count = 2 if graph.focus is Feature.SHARING else graph.draw.weighted({1: 4, 2: 1})
    return [views.extract_slice(graph, source, *_draw_window(graph, source.shape)) for _ in range(count)]


def insert(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    """Write into a part of the subject, or write the subject into something larger."""
    subject = subject or start(graph, _RANKS)
    if graph.draw.chance(0.5):
        offsets, sizes, strides, dropped = _draw_window(graph, subject.shape)
        shape = tuple(size for axis, size in enumerate(sizes) if axis not in dropped)
        whole, part = subject, operand(graph, shape, subject.element)
    else:
        part, sizes, axis = subject, list(subject.shape), graph.draw.below(subject.rank)
        offsets = [
            small_amount(graph, 3) if other == axis or graph.draw.chance(0.3) else ZERO
            for other in range(part.rank)
        ]
        strides = [draw_stride(graph) if other == axis else 1 for other in range(part.rank)]
        shape = tuple(
            n * step + at.most + (at != ZERO) for n, step, at in zip(sizes, strides, offsets, strict=True)
        )
        filled = kind_of(part.element) in Category.NUMBER and graph.draw.chance(0.4)
        whole = views.fill(graph, shape, part.element, 7) if filled else operand(graph, shape, part.element)
    where = views.window(graph, offsets, sizes, strides)
    op = f"tensor.insert_slice {part} into {whole}{where} : {part.type} into {whole.type}"
    return [graph.emit(op, whole.shape, whole.element)]


def pad(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    source = subject or start(graph, _RANKS)
    low, high = [ZERO] * source.rank, [ZERO] * source.rank
    for axis in sorted({graph.draw.below(source.rank), *graph.draw.subset(range(source.rank), 0.4)}):
        size = source.shape[axis]
        if (
            not size.dynamic
            and size.most % 16
            and volume(source.shape) < 200 * size.most
            and graph.draw.chance(0.25)
        ):
            high[axis] = Size.of(-size.most % 16)
        else:
            low[axis], high[axis] = small_amount(graph, 3), small_amount(graph, 2) + 1
    low, high = graph.draw.shuffled([low, high])
    return [views.pad(graph, source, low, high, graph.draw.choice((0, 1, -1)))]


def concat(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    draw = graph.draw
    first = subject or start(graph, _RANKS)
    # Along the outermost axis the parts are contiguous, and a compiler has them written in place.
    axis = draw.below(first.rank) if draw.chance(0.6) else 0

    def resized(size: Size) -> Shape:
        return (*first.shape[:axis], size, *first.shape[axis + 1 :])

    def matches(tensor: TensorRef) -> bool:
        alike = tensor.element == first.element and tensor.rank == first.rank
        return alike and tensor != first and tensor.shape == resized(tensor.shape[axis])

    unused = [tensor for tensor in graph.offered if matches(tensor) and not graph.reads(tensor)]
    parts = [first, *unused[:3]]
    while len(parts) < 2 or (len(parts) < 4 and draw.chance(0.25)):
        size = graph.sizes.size(first.shape[axis].most + 3) if draw.chance(0.6) else first.shape[axis]
        parts.append(operand(graph, resized(size), first.element))
    parts = draw.shuffled(parts)
    shape = resized(sum((part.shape[axis] for part in parts[1:]), parts[0].shape[axis]))
    types = f"({types_of(parts)}) -> {tensor_type(shape, first.element)}"
    op = f"tensor.concat dim({axis}) {listed(parts)} : {types}"
    return [graph.emit(op, shape, first.element)]


def reshape(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    """Collapse, expand, or the one and then the other."""
    draw = graph.draw
    tensor = subject or start(graph, _RANKS)
    collapses = tensor.rank > 1 and draw.chance(0.6)
    if collapses:
        first = draw.below(tensor.rank - 1)
        end = draw.integer(first + 2, tensor.rank)
        groups: list[Shape] = [(size,) for size in tensor.shape]
        groups[first:end] = [tensor.shape[first:end]]
        tensor = views.collapse(graph, tensor, groups)
    if not collapses or draw.chance(0.4):
        split = draw.below(tensor.rank)
        groups = [views.factored(graph, n) if axis == split else (n,) for axis, n in enumerate(tensor.shape)]
        tensor = views.expand(graph, tensor, groups)
    if graph.uses(Feature.CASTS, 0.5):
        hidden = tuple(Size(size.values, size.dynamic or draw.chance(0.5)) for size in tensor.shape)
        tensor = views.cast(graph, tensor, hidden)
    return [tensor]


def transpose(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    source = subject or start(graph, (2, 3, 2, 3, 4, 5))
    order = graph.draw.shuffled(range(source.rank))
    return [views.transpose(graph, source, order[::-1] if order == sorted(order) else order)]


FAMILIES = (
    Family("slice", take_slice, 4, _WHOLE_BYTES),
    Family("insert", insert, 3, _WHOLE_BYTES),
    Family("pad", pad, 3, Category.NUMBER | Category.BOOL),
    Family("concat", concat, 3, _WHOLE_BYTES, joins=True),
    Family("reshape", reshape, 1, Category.ANY, follows=5),
    Family("transpose", transpose, 3, Category.ANY, range(2, 7), pinnable=True),
)

"""Where an op's operands come from.

A family only asks for a shape and a type. Whether it gets an argument, a constant, a tensor that another
op also uses, or a view of something else is decided here, so every family meets every kind of operand.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from refinterp.ir.types import I8, ElementType, IntType, int_type

from . import views
from .body import GenericBody, dims
from .conversions import widen
from .elements import Category, dense, kind_of, literal
from .features import Feature
from .graph import Graph
from .sizes import INPUT_SETS, ONE, ZERO, Shape, Size, volume
from .statements import TensorRef, tensor_type

_LARGEST_CONSTANT = 200  # elements; a program should stay readable


def operand(graph: Graph, shape: Shape, element: ElementType, magnitude: float | None = None) -> TensorRef:
    """A tensor of this shape and type. For `magnitude`, see `make_array`."""
    shared = [tensor for tensor in graph.offered if (tensor.shape, tensor.element) == (shape, element)]
    if shared and graph.uses(Feature.SHARING, 0.3):
        return graph.draw.choice(shared[::-1])
    if _spellable(shape, element) and graph.uses(Feature.CONSTANTS, 0.5):
        request = _Request(graph, shape, element, magnitude)
        # What is done to a constant is done at compile time, by other code than would run it.
        if not graph.pinned and graph.draw.chance(0.3):
            return _produce(replace(request, known=True), producers=True)
        return request.constant()
    return variable(graph, shape, element, magnitude)


def _spellable(shape: Shape, element: ElementType) -> bool:
    return kind_of(element) is not Category.UNSIGNED and not any(size.dynamic for size in shape)


def variable(graph: Graph, shape: Shape, element: ElementType, magnitude: float | None = None) -> TensorRef:
    """Like `operand`, but always made from a new argument, so that the compiler cannot fold it away."""
    producers = graph.uses(Feature.PRODUCERS) and not graph.pinned
    return _produce(_Request(graph, shape, element, magnitude), producers=producers)


def _produce(request: "_Request", *, producers: bool) -> TensorRef:
    graph, shape, element = request.graph, request.shape, request.element
    viewable = bool(shape) and kind_of(element) is not Category.NARROW
    producers &= viewable
    castable = viewable and any(size.least == size.most for size in shape)
    sources: dict[Callable[[], TensorRef], float] = {
        request.leaf: 0.1 if request.known or graph.focus is Feature.PRODUCERS else 3,
        request.cast: 5 * castable * graph.keenness(Feature.CASTS),
        request.slice: 5 * viewable * graph.keenness(Feature.SLICES),
        request.transposed: 1.5 * (producers and len(shape) > 1),
        request.broadcast: 0.7 * (producers and len(shape) > 1),
        request.reshaped: 1.5 * producers,
        request.widened: 1.5 * (producers and kind_of(element) in Category.NUMBER),
        request.dequantized: 1.5
        * (producers and kind_of(element) is Category.FLOAT and not request.magnitude),
    }
    tensor = graph.draw.weighted(sources)()
    graph.offered.append(tensor)
    return tensor


def start(graph: Graph, ranks: Sequence[int], *, static: bool = False) -> TensorRef:
    """A tensor of any shape, to begin a chain with."""
    return variable(graph, graph.sizes.shape(graph.draw.choice(ranks), static=static), graph.element)


def accumulator(
    graph: Graph, shape: Shape, element: ElementType, neutral: Any = 0, bias_axis: int = -1
) -> TensorRef:
    """What a reduction starts from: its neutral element, another number, a bias, or data."""
    draw = graph.draw
    biased = len(shape) > 1 and graph.uses(Feature.BIASES)
    kind = draw.weighted({"neutral": 6, "bias": 40 * biased, "data": 1.5, "number": 0.5})
    if kind == "data" and (graph.pinned or not draw.chance(0.2)):
        # An argument is updated in place. A view or a constant needs a copy, which IREE mostly refuses.
        return _Request(graph, shape, element, None).argument()
    if kind == "data":
        return operand(graph, shape, element)
    if kind != "bias":
        return views.fill(graph, shape, element, neutral if kind == "neutral" else draw.choice((1, 3, -2)))
    axis = bias_axis % len(shape)
    bias = operand(graph, (shape[axis],), element)
    if draw.chance(0.3):
        return views.broadcast(graph, bias, shape, [other for other in range(len(shape)) if other != axis])
    body = GenericBody(graph, shape)
    return body.write([body.read(bias, dims([axis]))])[0]


def small_amount(graph: Graph, most: int) -> Size:
    """An offset or a padding of up to `most`, which is now and then known only at run time."""
    if graph.uses(Feature.DYNAMIC, 0.15):
        return Size(tuple(graph.draw.integer(0, most) for _ in range(INPUT_SETS)), dynamic=True)
    return Size.of(graph.draw.integer(0, most))


def draw_stride(graph: Graph, probability: float = 0.4) -> int:
    return graph.draw.choice((2, 2, 3, 4)) if graph.uses(Feature.STRIDES, probability) else 1


@dataclass(frozen=True, eq=False)
class _Request:
    graph: Graph
    shape: Shape
    element: ElementType
    magnitude: float | None
    known: bool = False  # it is made from constants, where they can be spelled

    def leaf(self) -> TensorRef:
        return self.constant() if self.known and _spellable(self.shape, self.element) else self.argument()

    def argument(self) -> TensorRef:
        arrays = self.graph.make_arrays(self.shape, self.element, self.magnitude)
        return self.graph.argument(self.shape, self.element, arrays)

    def _source(self, shape: Sequence[Size]) -> TensorRef:
        return replace(self, shape=tuple(shape)).leaf()

    def constant(self) -> TensorRef:
        graph, element = self.graph, self.element
        array = graph.make_arrays(self.shape, element, self.magnitude)[0]
        if array.size <= _LARGEST_CONSTANT and not graph.draw.chance(0.2):
            attribute = dense(array, element)
        elif graph.draw.chance(0.3) and self.magnitude is None:
            attribute = f"dense<{literal(array.flat[0] or 1, element)}>"
        else:
            return self.argument()
        op = f"arith.constant {attribute} : {tensor_type(self.shape, element)}"
        return graph.emit(op, self.shape, element)

    def cast(self) -> TensorRef:
        """The same sizes, with others of them known to the compiler."""
        graph, draw = self.graph, self.graph.draw
        fixed = [axis for axis, size in enumerate(self.shape) if size.least == size.most]
        focused = graph.focus is Feature.CASTS
        flipped = (draw.subset(fixed) if draw.chance(0.25 if focused else 0.4) else None) or fixed
        source = self._source(
            [Size(s.values, not s.dynamic) if axis in flipped else s for axis, s in enumerate(self.shape)]
        )
        # Outside a dispatch a cast is folded into the host code; a slice of everything stays with the op.
        if draw.chance(0.8 if graph.pinned else 0.1 if focused else 0.3):
            return views.cast(graph, source, self.shape)
        return views.extract_slice(graph, source, [ZERO] * source.rank, self.shape, [1] * source.rank)

    def slice(self) -> TensorRef:
        graph, draw = self.graph, self.graph.draw
        sizes, dropped = list(self.shape), []
        if len(sizes) < 5 and draw.chance(0.2):
            dropped = [draw.integer(0, len(sizes))]
            sizes.insert(dropped[0], ONE)
        cut = {draw.below(len(sizes)), *draw.subset(range(len(sizes)), 0.3), *dropped}
        offsets, strides, whole = [ZERO] * len(sizes), [1] * len(sizes), list(sizes)
        for axis in sorted(cut):
            if volume(whole) < 2 * graph.sizes.budget:
                offsets[axis], strides[axis] = small_amount(graph, 4), draw_stride(graph)
                reach = sizes[axis] * strides[axis] + offsets[axis].most + draw.integer(0, 3)
                whole[axis] = Size(reach.values, reach.dynamic or graph.uses(Feature.CASTS, 0.5))
        return views.extract_slice(graph, self._source(whole), offsets, sizes, strides, dropped)

    def transposed(self) -> TensorRef:
        order = self.graph.draw.shuffled(range(len(self.shape)))
        source = self._source([self.shape[order.index(axis)] for axis in range(len(order))])
        return views.transpose(self.graph, source, order)

    def broadcast(self) -> TensorRef:
        added = self.graph.draw.below(len(self.shape))
        source = self._source([size for axis, size in enumerate(self.shape) if axis != added])
        return views.broadcast(self.graph, source, self.shape, [added])

    def reshaped(self) -> TensorRef:
        graph, shape = self.graph, self.shape
        axis = graph.draw.below(len(shape))
        groups: list[Shape] = [(size,) for size in shape]
        if axis and graph.draw.chance(0.6):
            groups[axis - 1 : axis + 1] = [shape[axis - 1 : axis + 1]]
            source = self._source([*shape[: axis - 1], shape[axis - 1] * shape[axis], *shape[axis + 1 :]])
            return views.expand(graph, source, groups)
        groups[axis] = views.factored(graph, shape[axis])
        return views.collapse(graph, self._source([size for group in groups for size in group]), groups)

    def widened(self) -> TensorRef:
        """A narrower type, extended first, as weights are."""
        graph, wide = self.graph, self.element
        narrower = {
            element: weight
            for element, weight in graph.palette.items()
            if 2 < element.width < wide.width
            and kind_of(element) in Category.NUMBER | Category.NARROW
            and (element.width <= 8 if isinstance(element, IntType) else not isinstance(wide, IntType))
        }
        if not narrower:
            return self.leaf()
        body = GenericBody(graph, self.shape)
        narrow = body.read(replace(self, element=graph.draw.weighted(narrower)).leaf())
        signed = self.magnitude is not None or not graph.draw.chance(0.3)
        return body.write([widen(body, narrow, wide, signed=signed)])[0]

    def dequantized(self) -> TensorRef:
        """Small integers, with a scale and perhaps a zero point for each group along the last axis."""
        graph, wide = self.graph, self.element
        stored = [element for element in (I8, int_type(4)) if element in graph.palette]
        if not stored:
            return self.leaf()
        groups = [*((size,) for size in self.shape[:-1]), views.factored(graph, self.shape[-1])]
        body = GenericBody(graph, tuple(size for group in groups for size in group))
        outer = body.loops[:-1]
        codes = body.read(replace(self, shape=body.loops, element=graph.draw.choice(stored)).leaf())
        value = widen(body, codes, wide, signed=graph.draw.chance(0.5))
        for op in ("arith.subf", "arith.mulf")[graph.draw.below(2) :]:
            per_group = replace(self, shape=outer, magnitude=2).leaf()
            value = body.apply(op, value, body.read(per_group, dims(range(len(outer)))))
        return views.collapse(graph, body.write([value])[0], groups)

"""A graph of whole-tensor ops under construction, and the words that both dialects have for them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from refinterp.ir.program import Entry
from refinterp.ir.types import I1, I64, Array, ElementType, IntType

from ..elements import Category, limits
from ..family import Family
from ..features import Feature
from ..graph import Graph, UndefinedError, defined_results
from ..sizes import ONE, Shape, Size, concrete, static_shape, volume
from ..statements import Assignment, TensorRef
from .geometry import Cut, Padding, broadcast_shape, is_static, narrowed

U8, U32 = IntType("ui8", 8), IntType("ui32", 32)
_COMPARISONS = ("Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal")
INTEGER = Category.INT | Category.UNSIGNED
REAL = Category.FLOAT | INTEGER
RANKED = (2, 3, 1, 4, 2, 3, 4, 5)  # the ranks of a subject that needs an axis, as often as each is drawn

Filler = Callable[[tuple[int, ...]], Any]  # the values for a shape


class UnfitError(UndefinedError):
    """The dialect has no such op for these types and sizes, or not in this version."""


@dataclass(frozen=True, eq=False)
class Model:
    """A finished program."""

    text: str
    entry: Entry
    input_sets: tuple[tuple[Array, ...], ...]


class Net(Graph, ABC):
    """Elementwise ops and reductions go by their names in ONNX, and operands broadcast as numpy's do."""

    largest_constant: int  # in elements

    @abstractmethod
    def model(self, results: Sequence[TensorRef]) -> Model:
        """The program that returns `results`, without what they do not need."""

    @abstractmethod
    def literal(self, array: Array, element: ElementType) -> TensorRef: ...

    @abstractmethod
    def elementwise(
        self, op: str, operands: Sequence[TensorRef], shape: Shape, element: ElementType
    ) -> TensorRef: ...

    @abstractmethod
    def cast(self, x: TensorRef, element: ElementType) -> TensorRef: ...

    @abstractmethod
    def dimension(self, x: TensorRef, axis: int) -> TensorRef:
        """One i64, in a vector."""

    @abstractmethod
    def iota(self, size: Size, element: ElementType) -> TensorRef: ...

    @abstractmethod
    def transpose(self, x: TensorRef, order: Sequence[int]) -> TensorRef: ...

    @abstractmethod
    def reshape(self, x: TensorRef, shape: Shape) -> TensorRef: ...

    @abstractmethod
    def expand(self, x: TensorRef, shape: Shape) -> TensorRef: ...

    @abstractmethod
    def slice(self, x: TensorRef, cuts: Sequence[Cut]) -> TensorRef: ...

    @abstractmethod
    def concat(self, parts: Sequence[TensorRef], axis: int) -> TensorRef: ...

    @abstractmethod
    def pad(self, x: TensorRef, paddings: Sequence[Padding], value: TensorRef) -> TensorRef: ...

    @abstractmethod
    def reduce(self, op: str, x: TensorRef, axes: Sequence[int], *, keep: bool) -> TensorRef:
        """`op` is `Sum`, `Mean`, `Prod`, `Max` or `Min`."""

    @abstractmethod
    def matmul(self, left: TensorRef, right: TensorRef) -> TensorRef:
        """As numpy's."""

    @abstractmethod
    def branch(self, condition: TensorRef, arms: Sequence[Callable[[], TensorRef]]) -> TensorRef:
        """The first arm's result if the condition holds, and else the second's."""

    @abstractmethod
    def repeat(self, x: TensorRef, step: Callable[[TensorRef, TensorRef], TensorRef]) -> TensorRef:
        """A few rounds of `step`, which takes what the last round gave and the loop's counter."""

    def apply(self, op: str, *operands: TensorRef) -> TensorRef:
        shape = broadcast_shape(*(operand.shape for operand in operands))
        if shape is None:
            raise UnfitError(f"the operands of {op} do not broadcast")
        return self.elementwise(op, operands, shape, I1 if op in _COMPARISONS else operands[-1].element)

    def known(self, values: Any, element: ElementType) -> TensorRef:
        """A constant. A number that an integer type lacks wraps round."""
        whole = np.asarray(values).astype(np.int64) if isinstance(element, IntType) else np.asarray(values)
        return self.literal(whole.astype(element.dtype), element)

    def number(self, value: Any, like: TensorRef) -> TensorRef:
        """A constant with one value, in any of the shapes that leave `like` as it is."""
        rank = self.draw.weighted({0: 6, self.draw.integer(0, like.rank): 2})
        shape = narrowed(self.draw, like.shape) if self.draw.chance(0.1) else (ONE,) * rank
        sizes = concrete(shape)[0] if self._may_be_constant(shape) else ()
        return self.known(np.full(sizes, value), like.element)

    def filled(self, shape: Shape, element: ElementType, fill: Filler, *, known: float = 0.5) -> TensorRef:
        """An operand whose values are restricted. `known` is the chance that it is a constant."""
        if self._may_be_constant(shape) and self.draw.chance(known):
            return self.known(fill(concrete(shape)[0]), element)
        return self.argument(
            shape, element, (np.asarray(fill(s)).astype(element.dtype) for s in concrete(shape))
        )

    def among(
        self, values: Sequence[Any], shape: Shape, element: ElementType, *, known: float = 0.5
    ) -> TensorRef:
        low, high = limits(element)
        fitting = [value for value in values if low <= value <= high]
        return self.filled(shape, element, lambda sizes: self.rng.choice(fitting, sizes), known=known)

    def operand(
        self, shape: Shape, element: ElementType, magnitude: float | None = None, *, known: float = 0.3
    ) -> TensorRef:
        """A tensor that is there already, a constant or an argument. For `magnitude`, see `make_array`."""
        shared = [tensor for tensor in self.offered if (tensor.shape, tensor.element) == (shape, element)]
        if shared and self.uses(Feature.SHARING, 0.4):
            return self.draw.choice(shared[::-1])
        if len(shape) > 1 and self.uses(Feature.PRODUCERS, 0.4):
            order = self.draw.shuffled(range(len(shape)))
            source = tuple(shape[order.index(axis)] for axis in range(len(shape)))
            return self.transpose(self._leaf(source, element, magnitude, known), order)
        return self._leaf(shape, element, magnitude, known)

    def _leaf(self, shape: Shape, element: ElementType, magnitude: float | None, known: float) -> TensorRef:
        arrays = self.make_arrays(shape, element, magnitude)
        odds = known**0.5 if self.uses(Feature.CONSTANTS) else known
        if self._may_be_constant(shape) and self.draw.chance(odds):
            return self.literal(arrays[0], element)
        return self.argument(shape, element, arrays)

    def _may_be_constant(self, shape: Shape) -> bool:
        return is_static(shape) and volume(shape) <= self.largest_constant

    def extent(self, shape: Shape) -> TensorRef:
        """The sizes, as a vector of i64."""
        if is_static(shape):
            return self.known([size.most for size in shape], I64)
        return self.concat([self._size(size) for size in shape], 0)

    def _size(self, size: Size) -> TensorRef:
        if not size.dynamic:
            return self.known([size.most], I64)
        if holder := next((tensor for tensor in self._tensors if size in tensor.shape), None):
            return self.dimension(holder, holder.shape.index(size))
        if size.recipe and size.recipe[0] == "arith.muli":
            return self.apply("Mul", *map(self._size, size.recipe[1:]))
        raise UnfitError("no tensor has this dynamic size")

    def local(self, shape: Shape, element: ElementType) -> TensorRef:
        """An argument of a region."""
        return TensorRef(self.name("a"), shape, element)

    def enclosed(
        self, build: Callable[[], Sequence[TensorRef]]
    ) -> tuple[list[Assignment], Sequence[TensorRef]]:
        """The statements that `build` adds, taken out again to go in a region, and what it gives."""
        statements, tensors = len(self._statements), len(self._tensors)
        try:
            results = build()
            return self._statements[statements:], results
        finally:
            del self._statements[statements:], self._tensors[tensors:]

    @cached_property
    def _values(self) -> dict[TensorRef, tuple[Array, ...]]:
        return {}

    def arrays(self, tensor: TensorRef) -> tuple[Array, ...]:
        if self.is_argument(tensor):
            return super().arrays(tensor)
        if tensor not in self._values:
            model = self.model([tensor])
            self._values[tensor] = tuple(
                defined_results(model.entry, inputs, self.settings)[0] for inputs in model.input_sets
            )
        return self._values[tensor]

    def span(self, x: TensorRef) -> tuple[float, float]:
        """The least and the greatest value in any input set."""
        values = np.concatenate([array.astype(np.float64).ravel() for array in self.arrays(x)])
        return float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))

    def within(self, x: TensorRef, low: float, high: float) -> TensorRef:
        """`x`, clamped if it has values outside these."""
        least, most = self.span(x)
        if low <= least and most <= high:
            return x
        return self.apply("Clip", x, self.known(low, x.element), self.known(high, x.element))


N = TypeVar("N", bound=Net)


def family(
    name: str,
    build: Callable[[N, TensorRef], TensorRef | Sequence[TensorRef]],
    weight: float,
    kinds: Category = Category.ANY,
    ranks: Sequence[int] = (*RANKED, 0),
    *,
    static: bool = False,
    exact: bool = False,
) -> Family:
    """A family whose `build` always gets a subject. At the start of a chain, that has one of `ranks`."""

    def started(graph: Graph, subject: TensorRef | None) -> Sequence[TensorRef]:
        net = cast(N, graph)
        if subject is None:
            shape = net.sizes.shape(net.draw.choice(ranks), static=static)
            subject = net.operand(shape, net.element, known=0.03)
            net.offered.append(subject)
        made = build(net, subject)
        return [made] if isinstance(made, TensorRef) else made

    return Family(name, started, weight, kinds, ranks, static=static, exact=exact)


def shape_of(array: Array) -> Shape:
    return static_shape(array.shape)

"""A program under construction, which can say what any of its tensors holds."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from refinterp.errors import UndefinedBehaviorError
from refinterp.interpreter import Settings, evaluate
from refinterp.ir import load
from refinterp.ir.program import Entry, Form
from refinterp.ir.types import I1, INDEX, Array, ComplexType, ElementType
from refinterp.oracle.reference import DEFAULT_SETTINGS

from .draw import Draw
from .elements import Category, kind_of, literal
from .features import Feature
from .printing import Listing, Parameter, print_dispatch, print_function
from .sizes import Shape, Size, Sizes, concrete
from .statements import Assignment, TensorRef, listed, needed
from .values import Style, draw_styles, make_array

_EAGERLY = 0.85
_KEENLY = 6


class UndefinedError(Exception):
    """What was about to be added has no defined value on the case's inputs."""


def defined_results(entry: Entry, inputs: Sequence[Array], settings: Settings) -> tuple[Array, ...]:
    """What the interpreter makes of `entry`, provided that all of it is defined."""
    try:
        results = evaluate(entry, inputs, settings).results
    except UndefinedBehaviorError as error:
        raise UndefinedError(str(error)) from error
    if any(result.poison is not None and result.poison.any() for result in results):
        raise UndefinedError("a result is poison")
    return tuple(result.data for result in results)


class Graph:
    """The statements so far, the inputs that they read, and the choices that hold for the whole case."""

    def __init__(
        self,
        draw: Draw,
        form: Form,
        features: Feature,
        element: ElementType,
        palette: Mapping[ElementType, float],
        settings: Settings = DEFAULT_SETTINGS,
        focus: Feature = Feature.NONE,
    ) -> None:
        self.settings = settings
        self.draw = draw
        self.form = form
        self.features = features
        self.focus = focus  # the one of them that is used at nearly every chance
        self.element = element  # of the tensors that a chain starts from
        self.palette = palette  # the types that it may move to, with their weights
        self.sizes = Sizes(draw, features)
        self.rng = draw.rng()
        self.styles = draw_styles(draw, features)
        self.offered: list[TensorRef] = []  # what later ops may take as operands
        self.inexact: set[str] = set()  # values whose last bits differ between correct compilers
        self._destinations: dict[TensorRef, TensorRef] = {}  # the `outs` operand behind a result
        self._statements: list[Assignment] = []
        self._parameters: dict[str, Parameter] = {}
        self._tensors: list[TensorRef] = []
        self._scalars: dict[str, str] = {}
        self._arrays: dict[TensorRef, Callable[[], tuple[Array, ...]]] = {}
        self._numbers = itertools.count()

    @property
    def pinned(self) -> bool:
        return self.form is Form.FLOW

    def uses(self, feature: Feature, probability: float = 1.0) -> bool:
        """Whether to use `feature` at this point."""
        return feature in self.features and (probability == 1 or self.chance(probability, feature))

    def chance(self, probability: float, feature: Feature) -> bool:
        """A chance that is nearly certain if the focus is among `feature`."""
        return self.draw.chance(max(probability, _EAGERLY) if self.focus & feature else probability)

    def keenness(self, feature: Feature) -> float:
        """A factor on the weight of a choice that uses `feature`."""
        return _KEENLY if self.focus & feature else feature in self.features

    def other_element(self, kinds: Category, default: ElementType) -> ElementType:
        """Now and then another type of these kinds, if this case mixes types."""
        choices = {element: weight for element, weight in self.palette.items() if kind_of(element) in kinds}
        return self.draw.weighted(choices) if choices and self.uses(Feature.MIXED_TYPES, 0.5) else default

    def name(self, stem: str = "v") -> str:
        return f"%{stem}{next(self._numbers)}"

    def emit_all(self, op: str, types: Iterable[tuple[Shape, ElementType]]) -> list[TensorRef]:
        """Add an op, given as the text after its `=`, whose results are tensors."""
        results = [TensorRef(self.name("t"), shape, element) for shape, element in types]
        statement = Assignment(tuple(result.name for result in results), op)
        self._statements.append(statement)
        self._tensors += results
        if not self.inexact.isdisjoint(statement.uses):
            self.inexact.update(statement.results)
        return results

    def emit(self, op: str, shape: Shape, element: ElementType) -> TensorRef:
        return self.emit_all(op, [(shape, element)])[0]

    def emit_into(self, op: str, outs: Sequence[TensorRef]) -> list[TensorRef]:
        """Add an op that has a result for each of its `outs`."""
        results = self.emit_all(op, [(out.shape, out.element) for out in outs])
        self._destinations.update(zip(results, outs, strict=True))
        return results

    def scalar(self, op: str, stem: str = "s") -> str:
        """The name of the one result of `op`, which is added unless it is there already."""
        if op not in self._scalars:
            self._scalars[op] = self.name(stem)
            self._statements.append(Assignment((self._scalars[op],), op))
        return self._scalars[op]

    def constant(self, value: Any, element: ElementType) -> str:
        if isinstance(element, ComplexType):
            parts = (f"{literal(part, element.part)} : {element.part}" for part in (value.real, value.imag))
            return self.scalar(f"complex.constant [{listed(parts)}] : {element}", "c")
        suffix = "" if element == I1 else f" : {element}"
        return self.scalar(f"arith.constant {literal(value, element)}{suffix}", "c")

    def index(self, size: Size) -> str:
        """The name of an `index` value that holds `size`."""
        if not size.dynamic:
            return self.constant(size.most, INDEX)
        holders = [tensor for tensor in self._tensors if size in tensor.shape]
        given = [tensor for tensor in holders if tensor.name in self._parameters]
        if size.recipe and not given:
            op, left, right = size.recipe
            return self.scalar(f"{op} {self.index(left)}, {self.index(right)} : index", "n")
        if holders:
            holder = (given or holders)[0]
            axis = self.constant(holder.shape.index(size), INDEX)
            return self.scalar(f"tensor.dim {holder}, {axis} : {holder.type}", "n")
        for parameter in self._parameters.values():
            if parameter.type == INDEX and parameter.arrays == size.values:
                return parameter.name
        return self.scalar_argument(INDEX, [np.array(value, np.int64) for value in size.values])

    def mixed(self, sizes: Iterable[Size]) -> str:
        """A list of offsets or sizes in which the dynamic ones are operands."""
        return f"[{listed(self.index(size) if size.dynamic else size for size in sizes)}]"

    def dynamic_sizes(self, shape: Shape) -> str:
        return listed(self.index(size) for size in shape if size.dynamic)

    def make_arrays(self, shape: Shape, element: ElementType, magnitude: float | None = None) -> list[Array]:
        """Fresh values for each input set, mostly in the style of that set."""
        return [
            make_array(
                self.rng, sizes, element, Style.MIXED if self.rng.random() < 0.15 else style, magnitude
            )
            for sizes, style in zip(concrete(shape), self.styles, strict=True)
        ]

    def argument(self, shape: Shape, element: ElementType, arrays: Iterable[Array]) -> TensorRef:
        tensor = TensorRef(self.name("in"), shape, element)
        given = tuple(np.asarray(array, element.dtype, order="C") for array in arrays)
        self._parameters[tensor.name] = Parameter(tensor.name, tensor, given)
        self._tensors.append(tensor)
        self.promise(tensor, lambda: given)
        return tensor

    def scalar_argument(self, element: ElementType, arrays: Iterable[Array]) -> str:
        name = self.name("in")
        self._parameters[name] = Parameter(name, element, tuple(arrays))
        return name

    def is_argument(self, tensor: TensorRef) -> bool:
        return tensor.name in self._parameters

    def reads(self, tensor: TensorRef) -> int:
        """How often `tensor` is an operand, other than to ask for its size."""
        ops = (s.op for s in self._statements if tensor.name in s.uses and not s.op.startswith("tensor.dim"))
        return sum(len(re.findall(rf"{tensor.name}\b", op)) for op in ops)

    def promise(self, tensor: TensorRef, arrays: Callable[[], tuple[Array, ...]]) -> None:
        """Note a cheaper way to the values of `tensor` than to parse and run the ops behind it."""
        self._arrays[tensor] = arrays

    def arrays(self, tensor: TensorRef) -> tuple[Array, ...]:
        """What `tensor` holds in each input set. The interpreter runs only when someone asks."""
        if tensor not in self._arrays:
            known = {other.name: other for other in self._arrays}
            statements, free = needed(self._statements, [tensor.name], known)
            parameters = [
                *(Parameter(name, known[name], self.arrays(known[name])) for name in known if name in free),
                *(p for name, p in self._parameters.items() if name in free and name not in known),
            ]
            listing = print_function(parameters, statements, [tensor])
            entry = load(listing.text).entry()
            found = tuple(defined_results(entry, inputs, self.settings)[0] for inputs in listing.input_sets)
            self.promise(tensor, lambda: found)
        return self._arrays[tensor]()

    def finish(self, results: Sequence[TensorRef]) -> Listing:
        """The program that returns `results`, without what they do not need."""
        statements, free = needed(self._statements, [result.name for result in results])
        parameters = [parameter for name, parameter in self._parameters.items() if name in free]
        if not self.pinned:
            return print_function(parameters, statements, results)
        # An op that also read the overwritten parameter as an input would race with itself.
        in_place = {
            result: target
            for result, target in self._destinations.items()
            if result in results and self.is_argument(target) and self.reads(target) == 1
        }
        return print_dispatch(parameters, statements, results, in_place)

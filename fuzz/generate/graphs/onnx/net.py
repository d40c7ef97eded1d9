"""The shared words in ONNX. Its own schemas say what an op takes in the model's opset, and in which place."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper

from refinterp.ir.nodes import Location
from refinterp.ir.onnx import files, tensors
from refinterp.ir.onnx.entries import entry_of
from refinterp.ir.types import I1, I64, Array, ElementType, FloatType, IntType

from ...elements import Category, kind_of
from ...sizes import INPUT_SETS, ONE, Shape, Size
from ...statements import Assignment, TensorRef, listed, needed
from ..geometry import Cut, Padding, cut_shape, joined, matmul_shape, padded, product, reduced
from ..net import Model, Net, UnfitError, shape_of

_OPSETS = {
    17: 4.0,
    18: 3,
    13: 3,
    21: 3,
    19: 2,
    20: 1,
    22: 1.5,
    23: 1.5,
    24: 0.5,
    11: 1,
    12: 0.7,
    14: 1,
    16: 0.7,
}
_FAR = (2**63 - 1, 2**31 - 1, 1000000)  # how exporters say "to the end"


def _own(name: str) -> str:
    return name.removeprefix("%")


class OnnxNet(Net):
    largest_constant = 5000
    dequantizing: Callable[[TensorRef], TensorRef] | None = (
        None  # what float operands go through, if anything
    )

    @cached_property
    def opset(self) -> int:
        return self.draw.weighted(_OPSETS)

    @cached_property
    def _protos(self) -> dict[str, Any]:
        """The node or the initializer of each statement, by its first result."""
        return {}

    def model(self, results: Sequence[TensorRef]) -> Model:
        statements, free = needed(self._statements, [result.name for result in results])
        parameters = [parameter for name, parameter in self._parameters.items() if name in free]
        inputs = [parameter.type for parameter in parameters if isinstance(parameter.type, TensorRef)]
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(self._graph("main", statements, inputs, results), opset_imports=opsets)
        model.ir_version = helper.find_min_ir_version_for(opsets)
        sets = tuple(tuple(parameter.arrays[n] for parameter in parameters) for n in range(INPUT_SETS))
        return Model(files.listing(model), entry_of(model, Location(files.MODEL)), sets)

    def _graph(
        self,
        name: str,
        statements: Sequence[Assignment],
        inputs: Sequence[TensorRef],
        outputs: Sequence[TensorRef],
    ) -> onnx.GraphProto:
        symbols: dict[Size, str] = {}

        def described(x: TensorRef) -> onnx.ValueInfoProto:
            sizes = [symbols.setdefault(s, f"n{len(symbols)}") if s.dynamic else s.most for s in x.shape]
            return helper.make_tensor_value_info(_own(x.name), tensors.code_for(x.element), sizes)

        protos = [self._protos[statement.results[0]] for statement in statements]
        nodes = [proto for proto in protos if isinstance(proto, onnx.NodeProto)]
        weights = [proto for proto in protos if isinstance(proto, onnx.TensorProto)]
        return helper.make_graph(nodes, name, [*map(described, inputs)], [*map(described, outputs)], weights)

    def has(self, op: str, name: str | None = None) -> bool:
        """Whether the opset has this op, with an attribute or an input of this name."""
        if not defs.has(op, self.opset):
            return False
        schema = defs.get_schema(op, self.opset)
        return name is None or name in schema.attributes or any(one.name == name for one in schema.inputs)

    def nodes(
        self,
        op: str,
        operands: Sequence[TensorRef | None],
        types: Sequence[tuple[Shape, ElementType]],
        uses: Sequence[str] = (),
        **settings: Any,
    ) -> list[TensorRef]:
        """A setting is an attribute, or an input in the opsets that have made it one. `None` leaves it out.

        `uses` are the names that its subgraphs take from outside.
        """
        settings = {name: value for name, value in settings.items() if value is not None}
        if missing := [name for name in (None, *settings) if not self.has(op, name)]:
            raise UnfitError(
                f"opset {self.opset} of ONNX has no {' of '.join(filter(None, [missing[0], op]))}"
            )
        schema, inputs = defs.get_schema(op, self.opset), list(operands)
        for formal in schema.inputs[len(inputs) :]:
            value = settings.pop(formal.name, None)
            inputs.append(value if value is None or isinstance(value, TensorRef) else self.known(value, I64))
        while inputs and inputs[-1] is None:
            inputs.pop()
        self._require_types(op, schema.inputs, [x.element if x else None for x in inputs])
        self._require_types(op, schema.outputs, [element for _, element in types])
        results = self.emit_all(f"{op}({listed([*filter(None, inputs), *uses])})", types)
        names = [_own(x.name) if x else "" for x in inputs]
        self._protos[results[0].name] = helper.make_node(
            op, names, [_own(x.name) for x in results], **settings
        )
        return results

    def _require_types(self, op: str, formals: Sequence[Any], elements: Sequence[ElementType | None]) -> None:
        for place, element in enumerate(elements):
            name = element and onnx.TensorProto.DataType.Name(tensors.code_for(element)).lower()
            if name and f"tensor({name})" not in formals[min(place, len(formals) - 1)].types:
                raise UnfitError(f"opset {self.opset} of ONNX has no {op} of {element}")

    def node(
        self,
        op: str,
        operands: Sequence[TensorRef | None],
        shape: Shape | None = None,
        element: ElementType | None = None,
        **settings: Any,
    ) -> TensorRef:
        """The result is like the first operand, unless its shape or its element type is given."""
        like = next(filter(None, operands))
        return self.nodes(
            op, operands, [(like.shape if shape is None else shape, element or like.element)], **settings
        )[0]

    def axis(self, axis: int, rank: int) -> int:
        """Counted from either end."""
        return axis - rank if self.draw.chance(0.35) else axis

    def unless_default(self, value: Any, default: Any) -> Any:
        """Importers have to know the defaults too."""
        return None if value == default and self.draw.chance(0.6) else value

    def literal(self, array: Array, element: ElementType) -> TensorRef:
        result = self.emit("Constant", shape_of(array), element)
        proto = tensors.proto(_own(result.name), array, element)
        as_node = self.draw.chance(0.15)
        self._protos[result.name] = (
            helper.make_node("Constant", [], [proto.name], value=proto) if as_node else proto
        )
        return result

    def elementwise(
        self, op: str, operands: Sequence[TensorRef], shape: Shape, element: ElementType
    ) -> TensorRef:
        x = operands[0]
        if op == "Clip" and any(bound.rank for bound in operands[1:]):
            return self.apply("Min", self.apply("Max", x, operands[1]), operands[2])
        if op in ("And", "Or", "Xor", "Not") and element != I1:
            op = f"Bitwise{op}"
        if op.startswith("Shift"):
            return self.node("BitShift", operands, shape, direction=op.removeprefix("Shift").upper())
        if op == "Mod":
            return self.node(
                op, operands, shape, fmod=int(isinstance(element, FloatType) or self.draw.chance(0.4))
            )
        if op == "Add" and kind_of(element) is Category.FLOAT and self.draw.chance(0.1):
            op = "Sum"
        return self.node(op, operands, shape, element)

    def cast(self, x: TensorRef, element: ElementType) -> TensorRef:
        if self.has("CastLike") and self.draw.chance(0.1):
            return self.node("CastLike", [x, self.operand((), element)], element=element)
        return self.node("Cast", [x], element=element, to=tensors.code_for(element))

    def dimension(self, x: TensorRef, axis: int) -> TensorRef:
        if self.has("Shape", "start") and self.draw.chance(0.4):
            return self.node("Shape", [x], (ONE,), I64, start=self.axis(axis, x.rank), end=axis + 1)
        sizes = self.node("Shape", [x], (Size.of(x.rank),), I64)
        if self.draw.chance(0.5):
            return self.node("Gather", [sizes, self.known([self.axis(axis, x.rank)], I64)], (ONE,))
        return self.node(
            "Unsqueeze", [self.node("Gather", [sizes, self.known(axis, I64)], ())], (ONE,), axes=[0]
        )

    def iota(self, size: Size, element: ElementType) -> TensorRef:
        step = self.draw.choice((1, 1, 2, -1, -3))
        start = self.draw.choice((0, 0, 1, -2))
        if size.dynamic:
            end, start, step = self.reshape(self.extent((size,)), ()), 0, 1
        else:
            end = self.known(
                start + (size.most - 1) * step + np.sign(step) * self.draw.integer(1, abs(step)), I64
            )
        return self.cast(
            self.node("Range", [self.known(start, I64), end, self.known(step, I64)], (size,)), element
        )

    def transpose(self, x: TensorRef, order: Sequence[int]) -> TensorRef:
        perm = self.unless_default(list(order), list(range(x.rank))[::-1])
        return self.node("Transpose", [x], tuple(x.shape[axis] for axis in order), perm=perm)

    def reshape(self, x: TensorRef, shape: Shape) -> TensorRef:
        for op, long, short in (("Squeeze", x.shape, shape), ("Unsqueeze", shape, x.shape)):
            units = self.draw.shuffled(axis for axis, size in enumerate(long) if size == ONE)
            axes = units[: max(len(long) - len(short), 0)]
            if axes and reduced(long, axes, keep=False) == short and self.draw.chance(0.8):
                implied = op == "Squeeze" and axes == units and x.static and self.draw.chance(0.3)
                return self.node(
                    op, [x], shape, axes=None if implied else [self.axis(n, len(long)) for n in axes]
                )
        for axis in range(x.rank + 1):
            if shape == (product(x.shape[:axis]), product(x.shape[axis:])) and self.draw.chance(0.6):
                return self.node(
                    "Flatten", [x], shape, axis=self.axis(axis, x.rank) if axis < x.rank else axis
                )
        # A 0 copies a size, and a -1 stands for the rest.
        copies = [shape[n : n + 1] == x.shape[n : n + 1] and self.draw.chance(0.5) for n in range(len(shape))]
        sizes = [
            0 if copy else -1 if size.dynamic else size.most for copy, size in zip(copies, shape, strict=True)
        ]
        if sizes and -1 not in sizes and self.draw.chance(0.4):
            sizes[self.draw.below(len(sizes))] = -1
        computed = sizes.count(-1) > 1 or (not x.static and self.draw.chance(0.3))
        strict = self.has("Reshape", "allowzero") and not any(copies) and self.draw.chance(0.2)
        return self.node(
            "Reshape",
            [x, self.extent(shape) if computed else self.known(sizes, I64)],
            shape,
            allowzero=1 if strict else None,
        )

    def expand(self, x: TensorRef, shape: Shape) -> TensorRef:
        """The shape that it is given broadcasts with the operand's, so it may have 1 where that has more."""
        lined_up = (None,) * (len(shape) - x.rank) + x.shape
        asked = tuple(
            ONE if a == b and self.draw.chance(0.4) else a for a, b in zip(shape, lined_up, strict=True)
        )
        while len(shape) == x.rank and len(asked) > 1 and asked[0] == ONE and self.draw.chance(0.5):
            asked = asked[1:]
        return self.node("Expand", [x, self.extent(asked)], shape)

    def slice(self, x: TensorRef, cuts: Sequence[Cut]) -> TensorRef:
        starts, ends = [], []
        for cut in cuts:
            size, forwards = x.shape[cut.axis].most, cut.step > 0
            end, far = (
                cut.last + (1 if forwards else -1) * self.draw.integer(1, abs(cut.step)),
                self.draw.choice(_FAR),
            )
            ends.append(
                self.axis(end, size)
                if 0 <= end < size
                else self.draw.choice((size, far))
                if forwards
                else -far
            )
            at_the_edge = cut.start == (0 if forwards else size - 1) and self.draw.chance(0.15)
            starts.append((-far if forwards else far) if at_the_edge else self.axis(cut.start, size))
        axes = self.unless_default([self.axis(cut.axis, x.rank) for cut in cuts], list(range(len(cuts))))
        steps = self.unless_default([cut.step for cut in cuts], [1] * len(cuts))
        return self.node(
            "Slice", [x], cut_shape(x.shape, cuts), starts=starts, ends=ends, axes=axes, steps=steps
        )

    def concat(self, parts: Sequence[TensorRef], axis: int) -> TensorRef:
        shape = joined([part.shape for part in parts], axis)
        return self.node("Concat", parts, shape, axis=self.axis(axis, len(shape)))

    def pad(
        self, x: TensorRef, paddings: Sequence[Padding], value: TensorRef | None, mode: str | None = None
    ) -> TensorRef:
        moved = self.draw.shuffled(axis for axis, padding in enumerate(paddings) if padding != Padding())
        named = bool(moved) and self.has("Pad", "axes") and self.draw.chance(0.3)
        axes = moved if named else list(range(x.rank))
        return self.node(
            "Pad",
            [x],
            padded(x.shape, paddings),
            pads=[paddings[axis].low for axis in axes] + [paddings[axis].high for axis in axes],
            constant_value=value,
            axes=[self.axis(axis, x.rank) for axis in axes] if named else None,
            mode=mode,
        )

    def reduce(self, op: str, x: TensorRef, axes: Sequence[int], *, keep: bool) -> TensorRef:
        if op == "Mean" and isinstance(x.element, IntType):
            raise UnfitError("ONNX does not say how a mean of integers is rounded")
        implied = len(axes) == x.rank and self.draw.chance(0.4)
        spelled = None if implied else [self.axis(axis, x.rank) for axis in axes]
        shape, keepdims = reduced(x.shape, axes, keep=keep), self.unless_default(int(keep), 1)
        return self.node(f"Reduce{op}", [x], shape, axes=spelled, keepdims=keepdims)

    def matmul(self, left: TensorRef, right: TensorRef) -> TensorRef:
        return self.node("MatMul", [left, right], matmul_shape(left.shape, right.shape))

    def operand(
        self, shape: Shape, element: ElementType, magnitude: float | None = None, *, known: float = 0.3
    ) -> TensorRef:
        x = super().operand(shape, element, magnitude, known=known)
        return self.dequantizing(x) if self.dequantizing and shape and isinstance(element, FloatType) else x

    def _subgraph(
        self, inputs: Sequence[TensorRef], build: Callable[[], Sequence[TensorRef]]
    ) -> tuple[onnx.GraphProto, list[str], TensorRef]:
        """With the names that it uses, and its last output."""
        statements, results = self.enclosed(build)
        uses = sorted({name for statement in statements for name in statement.uses})
        return self._graph(_own(self.name("body")), statements, inputs, results), uses, results[-1]

    def branch(self, condition: TensorRef, arms: Sequence[Callable[[], TensorRef]]) -> TensorRef:
        first, uses, like = self._subgraph([], lambda: [arms[0]()])
        second, more, _ = self._subgraph([], lambda: [arms[1]()])
        types = [(like.shape, like.element)]
        return self.nodes("If", [condition], types, uses + more, then_branch=first, else_branch=second)[0]

    def repeat(self, x: TensorRef, step: Callable[[TensorRef, TensorRef], TensorRef]) -> TensorRef:
        counter, goes_on, carried = self.local((), I64), self.local((), I1), self.local(x.shape, x.element)

        def body() -> list[TensorRef]:
            stops_early = self.draw.chance(0.4)
            again = (
                self.apply("Less", counter, self.known(1, I64))
                if stops_early
                else self.node("Identity", [goes_on])
            )
            return [again, step(carried, counter)]

        graph, uses, _ = self._subgraph([counter, goes_on, carried], body)
        operands = [self.among((3, 1, 2, 4, 0), (), I64, known=0.7), self.known(1, I1), x]
        return self.nodes("Loop", operands, [(x.shape, x.element)], uses, body=graph)[0]

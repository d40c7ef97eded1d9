"""The shared words in StableHLO. Ops are written in MLIR's generic form, and nothing broadcasts by itself."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from refinterp.ir import load
from refinterp.ir.types import I1, I32, I64, Array, ElementType, FloatType

from ...elements import Category, dense, kind_of, limits
from ...sizes import ONE, Shape, Size
from ...statements import TensorRef, listed, region, tensor_type, typed, types_of
from ..geometry import (
    Cut,
    Padding,
    broadcast_shape,
    cut_shape,
    is_static,
    joined,
    matmul_shape,
    padded,
    reduced,
)
from ..net import Model, Net, UnfitError, shape_of

_NAMES = {
    **{"Sub": "subtract", "Mul": "multiply", "Div": "divide", "Mod": "remainder", "Pow": "power"},
    **{"Max": "maximum", "Min": "minimum", "Neg": "negate", "Where": "select", "Round": "round_nearest_even"},
    **{"Exp": "exponential", "Sigmoid": "logistic", "Sin": "sine", "Cos": "cosine", "Erf": "chlo.erf"},
    **{"ShiftLeft": "shift_left", "Sum": "add", "Prod": "multiply"},
}
_DIRECTIONS = {"Less": "LT", "LessOrEqual": "LE", "Greater": "GT", "GreaterOrEqual": "GE", "Equal": "EQ"}


def i64s(numbers: Iterable[int]) -> str:
    text = listed(numbers)
    return f"array<i64{': ' * bool(text)}{text}>"


def neutral(op: str, element: ElementType) -> Any:
    low, high = limits(element)
    if isinstance(element, FloatType) and element.has_inf:
        low, high = -math.inf, math.inf
    return {"Max": low, "Min": high, "Prod": 1, "And": -1}.get(op, 0)


class HloNet(Net):
    largest_constant = 600

    def model(self, results: Sequence[TensorRef]) -> Model:
        listing = self.finish(results)
        return Model(listing.text, load(listing.text).entry(), listing.input_sets)

    def ops(
        self,
        name: str,
        operands: Sequence[TensorRef],
        types: Sequence[tuple[Shape, ElementType]],
        regions: Sequence[str] = (),
        **attributes: object,
    ) -> list[TensorRef]:
        """An attribute is its text, a list of i64, an i64 or a truth value."""

        def spelled(value: object) -> str:
            if isinstance(value, list | tuple | range):
                return i64s(value)
            return str(value).lower() if isinstance(value, bool) else str(value)

        given = listed(f"{key} = {spelled(value)}" for key, value in attributes.items())
        parts = [f'"{"stablehlo." * ("." not in name)}{name}"({listed(operands)})']
        parts += [f"({listed(regions)})"] * bool(regions) + [f"{{{given}}}"] * bool(given)
        results = listed(tensor_type(*type_) for type_ in types)
        return self.emit_all(f"{' '.join(parts)} : ({types_of(operands)}) -> ({results})", types)

    def op(
        self,
        name: str,
        operands: Sequence[TensorRef],
        shape: Shape | None = None,
        element: ElementType | None = None,
        regions: Sequence[str] = (),
        **attributes: object,
    ) -> TensorRef:
        """The result is like the first operand, unless its shape or its element type is given."""
        type_ = (operands[0].shape if shape is None else shape, element or operands[0].element)
        return self.ops(name, operands, [type_], regions, **attributes)[0]

    def region(
        self, types: Iterable[tuple[Shape, ElementType]], build: Callable[..., Sequence[TensorRef]]
    ) -> str:
        arguments = [self.local(*type_) for type_ in types]
        statements, results = self.enclosed(lambda: build(*arguments))
        return region(
            ((a.name, a.type) for a in arguments), [*statements, f"stablehlo.return {typed(results)}"]
        )

    def combiner(self, op: str, element: ElementType) -> str:
        return self.region([((), element)] * 2, lambda a, b: [self.apply(op, *self.draw.shuffled((a, b)))])

    def literal(self, array: Array, element: ElementType) -> TensorRef:
        shape, is_splat = shape_of(array), array.size and np.all(array == array.flat[0])
        value = dense(np.asarray(array.flat[0]) if is_splat else array, element)
        return self.emit(f"stablehlo.constant {value} : {tensor_type(shape, element)}", shape, element)

    def elementwise(
        self, op: str, operands: Sequence[TensorRef], shape: Shape, element: ElementType
    ) -> TensorRef:
        x, is_unsigned = operands[0], kind_of(element) is Category.UNSIGNED
        if op in ("Abs", "Sign") and is_unsigned:
            raise UnfitError(f"StableHLO has no {op} of {element}")
        if op == "Relu":
            return self.apply("Max", x, self.known(0, element))
        if op == "Reciprocal":
            return self.apply("Div", self.known(1, element), x)
        full = [
            o if o.shape == shape or (op == "Clip" and n and not o.rank) else self.expand(o, shape)
            for n, o in enumerate(operands)
        ]
        if op == "Clip":
            return self.op("clamp", [full[1], full[0], full[2]], shape)
        if op in _DIRECTIONS:
            return self.compare(_DIRECTIONS[op], *full)
        if op == "ShiftRight":
            return self.op(self.draw.choice(("shift_right_logical", "shift_right_arithmetic")), full)
        return self.op(_NAMES.get(op, op.lower()), full, shape, element)

    def compare(self, direction: str, left: TensorRef, right: TensorRef) -> TensorRef:
        how = f"#stablehlo<comparison_direction {direction}>"
        return self.op("compare", [left, right], element=I1, comparison_direction=how)

    def cast(self, x: TensorRef, element: ElementType) -> TensorRef:
        return self.op("convert", [x], element=element)

    def dimension(self, x: TensorRef, axis: int) -> TensorRef:
        return self.reshape(
            self.cast(self.op("get_dimension_size", [x], (), I32, dimension=axis), I64), (ONE,)
        )

    def iota(self, size: Size, element: ElementType) -> TensorRef:
        return self.counting((size,), 0, element)

    def counting(self, shape: Shape, axis: int, element: ElementType) -> TensorRef:
        if shape[axis].most > min(limits(element)[1], 256 if isinstance(element, FloatType) else math.inf):
            raise UnfitError(f"{element} cannot count so far")
        if is_static(shape):
            return self.op("iota", [], shape, element, iota_dimension=axis)
        return self.op("dynamic_iota", [self.extent(shape)], shape, element, iota_dimension=axis)

    def transpose(self, x: TensorRef, order: Sequence[int]) -> TensorRef:
        return self.op("transpose", [x], tuple(x.shape[axis] for axis in order), permutation=order)

    def reshape(self, x: TensorRef, shape: Shape) -> TensorRef:
        if is_static(shape):
            return self.op("reshape", [x], shape)
        return self.op("dynamic_reshape", [x, self.extent(shape)], shape)

    def expand(self, x: TensorRef, shape: Shape) -> TensorRef:
        return self.spread(x, shape, range(len(shape) - x.rank, len(shape)))

    def spread(self, x: TensorRef, shape: Shape, axes: Sequence[int]) -> TensorRef:
        if is_static(shape):
            return self.op("broadcast_in_dim", [x], shape, broadcast_dimensions=axes)
        return self.op("dynamic_broadcast_in_dim", [x, self.extent(shape)], shape, broadcast_dimensions=axes)

    def slice(self, x: TensorRef, cuts: Sequence[Cut]) -> TensorRef:
        starts, ends, steps = [0] * x.rank, list(x.shape), [1] * x.rank
        for cut in cuts:
            end = min(max(cut.start, cut.last) + self.draw.integer(1, abs(cut.step)), x.shape[cut.axis].most)
            starts[cut.axis], ends[cut.axis], steps[cut.axis] = (
                min(cut.start, cut.last),
                Size.of(end),
                abs(cut.step),
            )
        shape = cut_shape(x.shape, cuts)
        if x.static:
            limit = [end.most for end in ends]
            part = self.op("slice", [x], shape, start_indices=starts, limit_indices=limit, strides=steps)
        else:
            bounds = [self.known(starts, I64), self.extent(tuple(ends)), self.known(steps, I64)]
            part = self.op("real_dynamic_slice", [x, *bounds], shape)
        backwards = [cut.axis for cut in cuts if cut.step < 0]
        return self.op("reverse", [part], dimensions=backwards) if backwards else part

    def concat(self, parts: Sequence[TensorRef], axis: int) -> TensorRef:
        return self.op("concatenate", parts, joined([part.shape for part in parts], axis), dimension=axis)

    def pad(self, x: TensorRef, paddings: Sequence[Padding], value: TensorRef) -> TensorRef:
        return self.op(
            "pad",
            [x, value],
            padded(x.shape, paddings),
            edge_padding_low=[padding.low for padding in paddings],
            edge_padding_high=[padding.high for padding in paddings],
            interior_padding=[padding.interior for padding in paddings],
        )

    def reduce(self, op: str, x: TensorRef, axes: Sequence[int], *, keep: bool) -> TensorRef:
        if op == "Mean":
            count = math.prod(x.shape[axis].most for axis in axes)
            return self.apply("Div", self.reduce("Sum", x, axes, keep=keep), self.known(count, x.element))
        start, body = self.known(neutral(op, x.element), x.element), self.combiner(op, x.element)
        result = self.op(
            "reduce", [x, start], reduced(x.shape, axes, keep=False), regions=[body], dimensions=axes
        )
        others = [axis for axis in range(x.rank) if axis not in axes]
        return self.spread(result, reduced(x.shape, axes, keep=True), others) if keep else result

    def matmul(self, left: TensorRef, right: TensorRef) -> TensorRef:
        shape, batch = (
            matmul_shape(left.shape, right.shape),
            broadcast_shape(left.shape[:-2], right.shape[:-2]),
        )
        if right.rank <= 2 or left.rank == 1 or batch is None:
            return self.dot(left, right, shape, ([], []), ([left.rank - 1], [max(right.rank - 2, 0)]))
        left, right = (
            x if x.shape[:-2] == batch else self.expand(x, batch + x.shape[-2:]) for x in (left, right)
        )
        axes = list(range(len(batch)))
        return self.dot(left, right, shape, (axes, axes), ([len(batch) + 1], [len(batch)]))

    def dot(
        self,
        left: TensorRef,
        right: TensorRef,
        shape: Shape,
        batching: Sequence[list[int]],
        contracting: Sequence[list[int]],
        element: ElementType | None = None,
    ) -> TensorRef:
        numbers = dimension_numbers(
            "dot",
            lhs_batching_dimensions=batching[0],
            rhs_batching_dimensions=batching[1],
            lhs_contracting_dimensions=contracting[0],
            rhs_contracting_dimensions=contracting[1],
        )
        return self.op("dot_general", [left, right], shape, element, dot_dimension_numbers=numbers)

    def branch(self, condition: TensorRef, arms: Sequence[Callable[[], TensorRef]]) -> TensorRef:
        given: list[TensorRef] = []

        def arm_region(arm: Callable[[], TensorRef]) -> str:
            statements, results = self.enclosed(lambda: [arm()])
            given.extend(results)
            return region((), [*statements, f"stablehlo.return {typed(results)}"])

        regions = list(map(arm_region, arms))
        if self.draw.chance(0.5):
            return self.op("if", [condition], given[0].shape, given[0].element, regions)
        # An index that is out of range takes the last branch.
        index = self.apply("Where", condition, self.known(0, I32), self.among((1, -1, 2, 9), (), I32))
        return self.op("case", [index], given[0].shape, given[0].element, regions)

    def repeat(self, x: TensorRef, step: Callable[[TensorRef, TensorRef], TensorRef]) -> TensorRef:
        draw, counter = self.draw, self.draw.choice((I32, I32, I64))
        first, stride, rounds = (
            draw.choice((0, 1, -2, 5)),
            draw.choice((1, 1, 2, 3, -1, -2)),
            draw.integer(0, 4),
        )
        direction = draw.choice(("LT", "LE", "NE") if stride > 0 else ("GT", "GE", "NE"))
        end = first + stride * rounds + (0 if direction == "NE" else draw.integer(-1, 1))
        limit, types = self.among([end], (), counter, known=0.8), [((), counter), (x.shape, x.element)]
        regions = [
            self.region(types, lambda count, _: [self.compare(direction, count, limit)]),
            self.region(
                types,
                lambda count, y: [self.apply("Add", count, self.known(stride, counter)), step(y, count)],
            ),
        ]
        return self.ops("while", [self.known(first, counter), x], types, regions)[1]


def dimension_numbers(kind: str, **numbers: list[int] | int) -> str:
    return f"#stablehlo.{kind}<{listed(f'{key} = {value}' for key, value in numbers.items() if value != [])}>"

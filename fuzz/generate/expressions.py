"""Random scalar expressions, steered by their values so that they stay defined and informative."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from refinterp.ir.types import I1, I32, ElementType, FloatType, IntType

from .body import GenericBody, Scalar
from .conversions import compare, computable, convert, fit, threshold
from .elements import Category, kind_of, limits
from .features import Feature
from .graph import UndefinedError
from .scalar_ops import SCALAR_OPS, Operand, Requirement, ScalarOp, are_opposite, arithmetic
from .values import informative, widened

_TRIES = 4


def expression(body: GenericBody, leaves: Sequence[Scalar], steps: int) -> list[Scalar]:
    """Combine all of `leaves` in about `steps` ops. Returns the values on the way, the final one last."""
    first, *waiting = (computable(body, leaf) for leaf in leaves)
    builder = _Builder(body, [first], waiting)
    for _ in range(steps):
        builder.advance()
    while builder.waiting:
        value, other = builder.trail[-1], builder.waiting.pop()
        kind = kind_of(value.type)
        op = (
            "arith.xori"
            if kind is Category.BOOL
            else arithmetic(body.graph.draw.choice(("add", "sub")), kind)
        )
        builder.trail.append(body.apply(op, value, convert(body, other, value.type)))
    return builder.trail


def index_expression(body: GenericBody) -> Scalar:
    """A small number computed from the loop indices."""
    draw = body.graph.draw
    value, *others = map(body.index, draw.shuffled(range(len(body.loops)))[: draw.integer(1, 2)])
    for other in others:
        if draw.chance(0.5):
            value = body.apply("arith.muli", value, draw.integer(2, 5))
        value = body.apply(draw.choice(("arith.addi", "arith.subi")), value, other)
    if draw.chance(0.3):
        if draw.chance(0.4):
            value = body.apply("arith.subi", value, draw.integer(1, 9))
        # Targets differ in the width of an index, so a negative one has no unsigned value.
        signed = ("remsi", "divsi", "floordivsi", "ceildivsi", "minsi", "maxsi", "andi")
        ops = signed if value.span[0] < 0 else (*signed, "remui", "divui", "shrui", "ceildivui")
        value = body.apply(f"arith.{draw.choice(ops)}", value, draw.integer(2, 7))
    return value


def index_condition(body: GenericBody) -> Scalar:
    """A mask over the iteration space: a triangle, a band, a stripe."""
    draw = body.graph.draw
    predicate = draw.choice(("sle", "slt", "sge", "sgt", "eq", "ne"))
    if len(body.loops) > 1 and draw.chance(0.6):
        left, right = map(body.index, draw.shuffled(range(len(body.loops)))[:2])
        return compare(body, left, right, predicate)
    value = index_expression(body)
    return compare(body, value, threshold(body, value), predicate)


def draw_constant(body: GenericBody, type_: ElementType) -> Scalar:
    """Mostly the values that rewrite rules look for."""
    draw = body.graph.draw
    if type_ == I1:
        return body.constant(not draw.chance(0.3), I1)
    if not isinstance(type_, IntType):
        return body.constant(draw.choice((1.0, 2.0, -1.0, 0.5, 0.0, 3.0, -2.0, 0.25, 6.0, -1.5, -0.0)), type_)
    low, high = map(int, limits(type_))
    power = 1 << draw.integer(1, type_.width - 2)
    usual = (1, 2, -1, 0, 3, 5, 7, -3, 10, 100)
    return body.constant(draw.choice((*usual, power, power - 1, -power, low, high)), type_)


@dataclass
class _Builder:
    body: GenericBody
    trail: list[Scalar]  # each value is made from the one before it
    waiting: list[Scalar]  # leaves that are not yet used

    def advance(self) -> None:
        """Extend the trail by the first move whose values are defined and of use."""
        graph, value = self.body.graph, self.trail[-1]
        number = kind_of(value.type) in Category.NUMBER
        moves: dict[Callable[[Scalar], Scalar], float] = {
            self._operate: 10,
            self._select: 1.5 * number,
            self._mask: 5 * graph.keenness(Feature.INDEX) * bool(self.body.loops),
            self._add_index: 4 * graph.keenness(Feature.INDEX) * (bool(self.body.loops) and number),
            self._identity: 10 * graph.keenness(Feature.IDENTITIES) * number,
            self._change_type: 3 * graph.keenness(Feature.MIXED_TYPES),
            self._rare: 4 * graph.keenness(Feature.RARE_OPS) * number,
        }
        for _ in range(_TRIES):
            move, waiting = graph.draw.weighted(moves), list(self.waiting)
            try:
                result = move(value)
                # An identity may well be constant, and still tells a wrong rewrite from a right one.
                if self._acceptable(result, value, may_be_constant=move == self._identity):
                    self.trail.append(result)
                    return
            except UndefinedError:
                pass
            self.waiting = waiting

    def _acceptable(self, result: Scalar, before: Scalar, *, may_be_constant: bool) -> bool:
        varies = informative(result.values)
        if self.body.graph.uses(Feature.EXTREME):
            return True
        if isinstance(result.type, FloatType):
            overflows = np.isfinite(widened(before.values)) & ~np.isfinite(widened(result.values))
            if overflows.mean() > 0.1 or result.peak > max(before.peak, min(result.type.max / 16, 2.0**40)):
                return False
        return varies or may_be_constant or not informative(before.values)

    def _partner(self, type_: ElementType) -> Scalar:
        """A second operand: an unused leaf, an earlier value, or a constant."""
        draw = self.body.graph.draw
        if self.waiting:
            return convert(self.body, self.waiting.pop(), type_)
        earlier = [scalar for scalar in self.trail if scalar.type == type_]
        return draw.choice(earlier) if earlier and draw.chance(0.4) else draw_constant(self.body, type_)

    def _other_than(self, value: Scalar) -> Scalar:
        other = self._partner(value.type)
        return draw_constant(self.body, value.type) if other is value else other

    def _admit(self, value: Scalar, domain: Operand) -> Scalar:
        body = self.body
        if domain is Requirement.ANY or body.graph.uses(Feature.EXTREME):
            return value
        if domain is Requirement.SHIFT:
            return fit(body, value, 0, value.type.width - 1)
        if domain is not Requirement.DIVISOR:
            return fit(body, value, *domain)
        if np.all(np.abs(widened(value.values)) >= 0.125) and value.name not in body.graph.inexact:
            return value
        if isinstance(value.type, IntType):
            return body.apply("arith.ori", value, 1)
        return body.apply("arith.addf", body.apply("math.absf", value), 1)

    def _run(self, op: ScalarOp, operands: Sequence[Scalar]) -> Scalar:
        graph = self.body.graph
        flags = ""
        if op.name in ("arith.addi", "arith.subi", "arith.muli", "arith.shli") and graph.draw.chance(0.1):
            flags = f" overflow<{graph.draw.choice(('nsw', 'nuw'))}>"
        admitted = [self._admit(*pair) for pair in zip(operands, op.operands, strict=True)]
        result = self.body.apply(op.name, *admitted, flags=flags)
        if op.rounds:
            graph.inexact.add(result.name)
        return result

    def _draw_op(self, value: Scalar, *, plain: bool = False) -> ScalarOp:
        """A `plain` op has two operands and needs no feature."""
        graph = self.body.graph
        rough = any(scalar.name in graph.inexact for scalar in (value, *self.waiting))
        usable = [
            op
            for op in SCALAR_OPS[kind_of(value.type)]
            if (len(op.operands) == 2 and not op.needs if plain else op.needs in graph.features)
            and not (op.jumps and rough)
        ]
        return usable[graph.draw.weighted({place: op.weight for place, op in enumerate(usable)})]

    def _operate(self, value: Scalar) -> Scalar:
        op = self._draw_op(value)
        operands = [value, *(self._partner(value.type) for _ in op.operands[1:])]
        return self._run(op, operands[::-1] if self.body.graph.draw.chance(0.3) else operands)

    def _identity(self, value: Scalar) -> Scalar:
        """Two ops that share an operand, such as `x - (x + c)` or `(x * y) / y`."""
        draw = self.body.graph.draw
        inner, outer = (self._draw_op(value, plain=True) for _ in range(2))
        opposites = [op for op in SCALAR_OPS[kind_of(value.type)] if are_opposite(inner, op)]
        outer = draw.choice(opposites) if opposites and not draw.chance(0.35) else outer
        pair = [value, self._partner(value.type)]
        middle = self._run(inner, pair[::-1] if draw.chance(0.3) else pair)
        return self._run(outer, draw.shuffled([middle, draw.choice(pair)]))

    def _select(self, value: Scalar) -> Scalar:
        body, other = self.body, self._other_than(value)
        rough = not body.graph.inexact.isdisjoint((value.name, other.name))
        bound = threshold(body, value) if rough or body.graph.draw.chance(0.4) else other
        return body.select(compare(body, value, bound), *body.graph.draw.shuffled([value, other]))

    def _mask(self, value: Scalar) -> Scalar:
        return self.body.select(index_condition(self.body), value, self._other_than(value))

    def _add_index(self, value: Scalar) -> Scalar:
        op = arithmetic(self.body.graph.draw.choice(("add", "sub", "mul")), kind_of(value.type))
        index = index_expression(self.body)
        return self.body.apply(op, value, convert(self.body, index, value.type))

    def _change_type(self, value: Scalar) -> Scalar:
        graph = self.body.graph
        kinds = Category.FLOAT if value.name in graph.inexact else Category.COMPUTABLE
        return computable(self.body, convert(self.body, value, graph.other_element(kinds, value.type)))

    def _rare(self, value: Scalar) -> Scalar:
        """The ops whose operands or results do not all have one type."""
        body, draw, type_ = self.body, self.body.graph.draw, value.type
        other = self._partner(type_)
        part = draw.choice(("{0}, {1}", "{1}, {0}"))
        if isinstance(type_, IntType):
            name = draw.choice(("mulsi_extended", "mului_extended", "addui_extended", "subui_extended"))
            if name.startswith("mul"):
                return body.spelled(f"arith.{name} {{0}}, {{1}} : {type_}", [value, other], type_, part)
            carry = body.spelled(f"arith.{name} {{0}}, {{1}} : {type_}, i1", [value, other], I1, "{1}, {0}")
            return body.select(carry, value, other)
        name = draw.choice(("fpowi", "sincos", "clampf", "isnan", "isinf", "isfinite", "isnormal", "bitcast"))
        if name == "fpowi":
            power = body.constant(draw.integer(0, 4), I32)
            result = body.spelled(f"math.fpowi {{0}}, {{1}} : {type_}, i32", [value, power], type_)
        elif name == "sincos":
            result = body.spelled(f"math.sincos {{0}} : {type_}", [self._admit(value, (-8, 8))], type_, part)
        elif name == "clampf":
            bounds = [body.constant(bound, type_) for bound in (draw.integer(-3, 0), draw.integer(1, 6))]
            return body.spelled(f"math.clampf {{0}} to [{{1}}, {{2}}] : {type_}", [value, *bounds], type_)
        elif name == "bitcast":
            bits = body.cast("arith.bitcast", value, IntType(f"i{type_.width}", type_.width))
            return body.cast("arith.bitcast", body.apply("arith.xori", bits, limits(bits.type)[0]), type_)
        else:
            return body.select(body.spelled(f"math.{name} {{0}} : {type_}", [value], I1), value, other)
        body.graph.inexact.add(result.name)
        return result

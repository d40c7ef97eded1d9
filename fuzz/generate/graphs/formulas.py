"""Expressions that optimizers look for, written as formulas, and now and then changed so that they just miss.

A rewrite that checks too little takes the near miss for the real thing. In a formula, `x` is the subject,
`y` and `z` are any operands, `w` and `b` are weights along the last axis, `n` and `m` are never zero, `p` is
positive, and `c` and `d` are constants that are not zero. `i` counts along an axis.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache

from refinterp.ir.types import I1

from ..elements import Category, kind_of, limits
from ..sizes import ONE, Shape
from ..statements import TensorRef
from .geometry import draw_axes, narrowed
from .net import INTEGER, Net, UnfitError

_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "Add", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "Div", ast.Mod: "Mod", ast.Pow: "Pow"},
    **{ast.BitAnd: "And", ast.BitOr: "Or", ast.BitXor: "Xor", ast.Invert: "Not", ast.USub: "Neg"},
    **{ast.Lt: "Less", ast.LtE: "LessOrEqual", ast.Gt: "Greater", ast.GtE: "GreaterOrEqual", ast.Eq: "Equal"},
    **{ast.LShift: "ShiftLeft", ast.RShift: "ShiftRight"},
}
_COMMUTATIVE = ("Add", "Mul", "And", "Or", "Xor", "Max", "Min", "Equal")
_KIN = (
    ("Add", "Sub"),
    ("Max", "Min"),
    ("And", "Or", "Xor"),
    ("Less", "LessOrEqual", "Greater", "GreaterOrEqual"),
)
_REDUCTIONS = {"mean": "Mean", "sum": "Sum", "amax": "Max"}
_INEXACT = ("Exp", "Log", "Tanh", "Sigmoid", "Erf", "Sin", "Cos", "Sqrt", "Pow", "Div", "Reciprocal")
_WHOLE = (2, 1, 3, 4, -1, -2, -3, 5, 6, 7, 8, -4, -8, 16, 100, -100, 127)
_FRACTIONS = (2, 1, 0.5, -1, -2, 4, 3, -0.5, 0.25, 1.5, -3, 6)


@cache
def _parsed(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body


def build(net: Net, formula: str, x: TensorRef, **given: TensorRef) -> TensorRef:
    axes = [axis - x.rank for axis in draw_axes(net.draw, x.rank)] if x.rank else []
    usual = net.draw.choice(([-1], axes)) if axes else axes
    return _Builder(net, x, usual, net.draw.choice((0, 0.1, 0.25)), {"x": x, **given}).value(_parsed(formula))


@dataclass(frozen=True)
class _Builder:
    net: Net
    x: TensorRef
    axes: list[int]  # of the reductions, counted from the end
    slips: float  # the chance that a part is not as the formula has it
    names: Mapping[str, TensorRef]
    built: dict[str, TensorRef] = field(default_factory=dict)

    def value(self, node: ast.expr) -> TensorRef:
        if isinstance(node, ast.Constant):
            return self._number(node.value)
        if (key := ast.dump(node)) not in self.built:
            self.built[key] = self._new(node)
        return self.built[key]

    def _slip(self) -> bool:
        return self.net.draw.chance(self.slips)

    @property
    def _numbers(self) -> list[float]:
        low, high = limits(self.x.element)
        return [n for n in (_WHOLE if kind_of(self.x.element) in INTEGER else _FRACTIONS) if low <= n <= high]

    def _number(self, value: object) -> TensorRef:
        if self._slip() and self.x.element != I1:
            value = self.net.draw.choice((0, *self._numbers[:8]))
        return self.net.number(value, self.x)

    def _new(self, node: ast.expr) -> TensorRef:
        match node:
            case ast.Name(name):
                return self.names.get(name) or self._operand(name)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return self._number(-number)
            case ast.UnaryOp(op, operand):
                return self._apply(_OPERATORS[type(op)], [self.value(operand)])
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._apply(_OPERATORS[type(op)], [self.value(left), self.value(right)])
            case ast.Call(ast.Name("number"), [operand]):
                return self.net.cast(self.value(operand), self.x.element)
            case ast.Call(ast.Name(name), [operand]) if name in _REDUCTIONS:
                return self._reduce(_REDUCTIONS[name], self.value(operand))
            case ast.Call(ast.Name(name), operands):
                return self._apply(name.capitalize(), [self.value(operand) for operand in operands])
        raise ValueError(f"{ast.unparse(node)} is no part of a formula")

    def _apply(self, op: str, operands: list[TensorRef]) -> TensorRef:
        draw = self.net.draw
        if self._slip():
            op = draw.choice(next((kin for kin in _KIN if op in kin), (op,)))
        if draw.chance(0.3) if op in _COMMUTATIVE else op in ("Sub", "Div") and self._slip():
            operands.reverse()
        result = self.net.apply(op, *operands)
        if op in _INEXACT and kind_of(result.element) not in INTEGER:
            self.net.inexact.add(result.name)
        return result

    def _reduce(self, op: str, x: TensorRef) -> TensorRef:
        if not self.axes or x.rank < self.x.rank:
            raise UnfitError("there is no axis to reduce")
        axes = draw_axes(self.net.draw, x.rank) if self._slip() else [axis % x.rank for axis in self.axes]
        return self.net.reduce(op, x, axes, keep=not (self._slip() and self._slip()))

    def _operand(self, name: str) -> TensorRef:
        net, x, numbers = self.net, self.x, self._numbers
        shape: Shape = x.shape[-1:] if name in "wb" and not self._slip() else narrowed(net.draw, x.shape)
        if x.rank < 5 and self._slip() and self._slip():
            shape = (net.draw.choice((ONE, ONE + 1)), *(ONE,) * (x.rank - len(shape)), *shape)
        makers: dict[str, Callable[[], TensorRef]] = {
            "yz": lambda: net.operand(shape, x.element),
            "wb": lambda: net.operand(shape, x.element, known=0.8),
            "nm": lambda: net.among(numbers, shape, x.element, known=0.3),
            "p": lambda: net.among([n for n in numbers if 0 < n < 8], shape, x.element),
            "cd": lambda: net.number(net.draw.choice(numbers), x),
            "i": self._counter,
        }
        if kind_of(x.element) is Category.BOOL:
            return makers["yz"]()
        return next(make for names, make in makers.items() if name in names)()

    def _counter(self) -> TensorRef:
        net, x = self.net, self.x
        if not x.rank:
            raise UnfitError("there is no axis to count along")
        axis = net.draw.below(x.rank)
        line = net.iota(x.shape[axis], x.element)
        return (
            line if axis == x.rank - 1 else net.reshape(line, (x.shape[axis], *(ONE,) * (x.rank - axis - 1)))
        )

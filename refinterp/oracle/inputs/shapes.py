"""Shapes and integer scalars as expressions in unknown sizes, with the constraints met on the way."""

import functools
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from refinterp.ir.affine import Binary, Expr, Sym, evaluate
from refinterp.ir.attributes import MAX_RANK
from refinterp.ir.nodes import DYNAMIC, Dense, Operation, Value
from refinterp.ir.types import IntType, ShapedType, Type
from refinterp.oracle.inputs.constraints import Constraint, Need

Shape = tuple[Expr, ...]
_LARGEST_EXPRESSION = 100  # nodes; a chain of ops that each use a value twice would double at every step


def combine(operator: str, left: Expr, right: Expr) -> Expr:
    if isinstance(left, int) and isinstance(right, int):
        return int(evaluate(Binary(operator, left, right), ())) if right or operator in "+*" else 0
    identity = {"+": 0, "*": 1}.get(operator)
    return right if left == identity else left if right == identity else Binary(operator, left, right)


def total(*terms: Expr) -> Expr:
    return functools.reduce(functools.partial(combine, "+"), terms) if terms else 0


def product(*factors: Expr) -> Expr:
    return functools.reduce(functools.partial(combine, "*"), factors) if factors else 1


def substitute(expr: Expr, dims: Sequence[Expr], symbols: Sequence[Expr] = ()) -> Expr:
    """An affine map's result at these arguments."""
    if isinstance(expr, Binary):
        return combine(expr.operator, *(substitute(side, dims, symbols) for side in (expr.left, expr.right)))
    return expr if isinstance(expr, int) else (symbols if isinstance(expr, Sym) else dims)[expr.position]


def _nodes(expr: Expr) -> int:
    return 1 + _nodes(expr.left) + _nodes(expr.right) if isinstance(expr, Binary) else 1


@dataclass
class Sizes:
    """What is known so far. Whatever is asked for and not known becomes a new unknown."""

    scopes: tuple[Operation, ...]
    site: int = 0  # which of the call sites that a `util.assume.int` lists is followed
    sites: int = 1  # the most that any lists
    unknowns: int = 0
    shapes: dict[Value, Shape] = field(default_factory=dict)
    numbers: dict[Value, Expr] = field(default_factory=dict)
    lists: dict[Value, Shape] = field(default_factory=dict)  # small tensors that hold a shape
    conditions: dict[Value, list[Constraint]] = field(default_factory=dict)  # what an i1 says if it is true
    constraints: dict[Constraint, None] = field(default_factory=dict)  # an ordered set
    assumptions: list[Constraint] = field(default_factory=list)  # apply only to scalars that are sizes
    small: set[Expr] = field(default_factory=set)  # window sizes, offsets, strides and padding
    calls: list[Operation] = field(default_factory=list)  # the functions being followed

    def unknown(self) -> Sym:
        self.unknowns += 1
        return Sym(self.unknowns - 1)

    def equal(self, left: Expr, right: Expr, need: Need = Need.VALIDITY) -> None:
        if left != right:
            self.constraints[Constraint(left, right, True, need)] = None

    def at_most(self, left: Expr, right: Expr, need: Need = Need.VALIDITY) -> None:
        if left != right:
            self.constraints[Constraint(left, right, False, need)] = None

    def tie(self, first: Sequence[Expr], second: Sequence[Expr]) -> None:
        if len(first) == len(second):
            for left, right in zip(first, second, strict=True):
                self.equal(left, right)

    def number(self, value: Value) -> Expr:
        if value not in self.numbers:
            self.numbers[value] = self.unknown()
        return self.numbers[value]

    def set_number(self, value: Value, expr: Expr) -> None:
        self.numbers[value] = self._bounded(expr)

    def hold_list(self, value: Value, constant: object) -> None:
        """Notes a constant that is short enough to be a shape, or the padding of one."""
        if (
            isinstance(constant, Dense)
            and isinstance(constant.type.element, IntType)
            and constant.array.size <= 2 * MAX_RANK
        ):
            self.lists[value] = tuple(int(size) for size in constant.array.flat)

    def mixed(self, static: Iterable[int | None], dynamic: Iterable[Value]) -> Shape:
        """`static`, with each gap filled by the next of `dynamic`."""
        numbers = itertools.chain(map(self.number, dynamic), iter(self.unknown, None))
        return tuple(next(numbers) if size is None or size == DYNAMIC else size for size in static)

    def shape(self, value: Value, type_: Type | None = None) -> Shape:
        if value not in self.shapes:
            type_ = type_ or value.type
            if not isinstance(type_, ShapedType):
                return ()
            self.set_shape(value, self.mixed(type_.shape if type_.ranked else (None, None), ()))
        return self.shapes[value]

    def set_shape(self, value: Value, sizes: Sequence[Expr]) -> None:
        """Says that `value` has these sizes, which must then agree with its type."""
        if isinstance(value.type, ShapedType) and value.type.ranked:
            if len(sizes) != len(value.type.shape):
                return
            known = [s if d is None else d for d, s in zip(value.type.shape, sizes, strict=True)]
            self.tie(known, sizes)
            sizes = known
        self.shapes[value] = tuple(map(self._bounded, sizes))
        for size in self.shapes[value]:
            if not isinstance(size, int):
                for least, need in enumerate(Need):
                    self.at_most(least, size, need)

    def forward(self, sources: Sequence[Value], targets: Sequence[Value]) -> None:
        """Says that each target is its source."""
        for source, target in zip(sources, targets, strict=False):
            if source in self.shapes or isinstance(source.type, ShapedType):
                self.set_shape(target, self.shape(source))
            else:
                self.numbers[target] = self.number(source)

    def _bounded(self, expr: Expr) -> Expr:
        return expr if _nodes(expr) <= _LARGEST_EXPRESSION else self.unknown()

"""Affine expressions and maps. They evaluate on Python integers and on numpy arrays alike."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "*": operator.mul,
    "mod": operator.mod,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
}


@dataclass(frozen=True)
class Dim:
    position: int


@dataclass(frozen=True)
class Sym:
    position: int


@dataclass(frozen=True)
class Binary:
    operator: str  # "+", "*", "mod", "floordiv" or "ceildiv"
    left: "Expr"
    right: "Expr"


Expr: TypeAlias = int | Dim | Sym | Binary


def evaluate(expr: Expr, dims: Sequence[Any], symbols: Sequence[Any] = ()) -> Any:
    match expr:
        case Dim(position):
            return dims[position]
        case Sym(position):
            return symbols[position]
        case Binary(name, left, right):
            return _OPERATORS[name](evaluate(left, dims, symbols), evaluate(right, dims, symbols))
    return expr


def dims_in(expr: Expr) -> frozenset[int]:
    if isinstance(expr, Binary):
        return dims_in(expr.left) | dims_in(expr.right)
    return frozenset([expr.position] if isinstance(expr, Dim) else [])


def linear_form(expr: Expr) -> tuple[dict[int, int], int] | None:
    """The coefficient of each dimension and the constant term, if `expr` has no division or symbol."""
    if isinstance(expr, int):
        return {}, expr
    if isinstance(expr, Dim):
        return {expr.position: 1}, 0
    if isinstance(expr, Sym) or expr.operator not in "+*":
        return None
    left, right = linear_form(expr.left), linear_form(expr.right)
    if left is None or right is None:
        return None
    if expr.operator == "+":
        return {d: left[0].get(d, 0) + right[0].get(d, 0) for d in left[0] | right[0]}, left[1] + right[1]
    if left[0] and right[0]:
        return None
    (coefficients, constant), (_, factor) = (left, right) if left[0] else (right, left)
    return {d: c * factor for d, c in coefficients.items()}, constant * factor


@dataclass(frozen=True)
class IntegerSet:
    """The points at which each result of `map` is zero, or where it is not an equality, at least zero."""

    map: "AffineMap"
    equalities: tuple[bool, ...]


@dataclass(frozen=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[Expr, ...]

    @classmethod
    def selecting(cls, dims: int, positions: Sequence[int]) -> "AffineMap":
        """The map from `dims` loops to those at `positions`."""
        return cls(dims, 0, tuple(Dim(position) for position in positions))

    @cached_property
    def used_dims(self) -> frozenset[int]:
        return frozenset().union(*map(dims_in, self.results))

    @cached_property
    def linear_forms(self) -> tuple[tuple[dict[int, int], int], ...] | None:
        """That of each result, if each has one."""
        forms = tuple(filter(None, map(linear_form, self.results)))
        return forms if len(forms) == len(self.results) else None

    @cached_property
    def positions(self) -> tuple[int, ...] | None:
        """The dimension behind each result, if the map only picks and permutes dimensions."""
        picked = tuple(result.position for result in self.results if isinstance(result, Dim))
        return picked if len(set(picked)) == len(self.results) else None

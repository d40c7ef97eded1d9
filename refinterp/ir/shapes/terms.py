"""Sizes that may be unknown. They take Python's arithmetic, so a rule reads like the op's definition.

A constraint is a term too: one that is true or false. Terms compute in int64, on one number or on many.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, Union

import numpy as np

Size: TypeAlias = Union[int, "Term"]
Shape: TypeAlias = tuple[Size, ...]

_NEUTRAL: dict[object, int] = {np.add: 0, np.subtract: 0, np.multiply: 1, np.floor_divide: 1}


def _operator(function: Callable[..., Any]) -> Callable[["Term", Size], Size]:
    return lambda self, other: apply(function, self, other)


def _reflected(function: Callable[..., Any]) -> Callable[["Term", Size], Size]:
    return lambda self, other: apply(function, other, self)


@dataclass(frozen=True, eq=False)
class Term:
    """`Term()` is a new unknown. `==` compares identities, so say `equal(a, b)`."""

    function: Callable[..., Any] | None = None
    operands: tuple[Size, ...] = ()
    nodes: int = 1

    __add__ = __radd__ = _operator(np.add)
    __mul__ = __rmul__ = _operator(np.multiply)
    __sub__, __rsub__ = _operator(np.subtract), _reflected(np.subtract)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _reflected(np.floor_divide)
    __mod__, __rmod__ = _operator(np.mod), _reflected(np.mod)
    __le__, __ge__ = _operator(np.less_equal), _reflected(np.less_equal)

    def __neg__(self) -> Size:
        return 0 - self


def wrapped(number: Any, width: int = 64) -> Any:
    """The signed reading of the low bits of `number`."""
    half = 1 << (width - 1)
    return (number + half) % (2 * half) - half


def apply(function: Callable[..., Any], *operands: Size) -> Size:
    """`function` must take numpy's numbers and arrays alike."""
    if not any(isinstance(operand, Term) for operand in operands):
        with np.errstate(all="ignore"):
            return int(function(*(np.int64(wrapped(operand)) for operand in operands)))
    if function in _NEUTRAL and operands[1] == _NEUTRAL[function]:
        return operands[0]
    return Term(function, operands, 1 + sum(getattr(operand, "nodes", 1) for operand in operands))


def equal(left: Size, right: Size) -> Size:
    return True if left is right else apply(np.equal, left, right)


def ceil_divide(size: Any, divisor: Any) -> Any:
    return -(-size // divisor)


def joined(low: Any, high: Any) -> Any:
    """IREE passes a 64-bit scalar as two push constants. The solver knows how to take this one apart."""
    return low + high * 2**32


def unknowns_in(size: Size) -> list[Term]:
    if not isinstance(size, Term):
        return []
    if size.function is None:
        return [size]
    return list(dict.fromkeys(unknown for operand in size.operands for unknown in unknowns_in(operand)))


def value_of(size: Size, values: Callable[[Term], Any]) -> Any:
    """None if an unknown in it has no value."""
    with np.errstate(all="ignore"):
        return _value_of(size, values)


def _value_of(size: Size, values: Callable[[Term], Any]) -> Any:
    if not isinstance(size, Term):
        return np.int64(wrapped(size))
    if size.function is None:
        value = values(size)
        return np.int64(value) if isinstance(value, int) else value
    operands = [_value_of(operand, values) for operand in size.operands]
    return None if any(operand is None for operand in operands) else size.function(*operands)

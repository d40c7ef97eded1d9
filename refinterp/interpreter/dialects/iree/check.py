"""The assertions of IREE's self-checking tests. They are held to the reference value."""

from collections.abc import Callable
from typing import Any

import numpy as np

from refinterp.interpreter.context import current
from refinterp.interpreter.operands import constant_of
from refinterp.interpreter.registry import defines
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import Array

_DEFAULT_ATOL = 1e-4


def _expect(op: Operation, operands: tuple[Any, ...], holds: Callable[..., Array]) -> None:
    run = current()
    # An optional device comes first.
    present = [(value, x) for value, x in zip(op.operands, operands, strict=True) if isinstance(x, Tensor)]
    (checked, actual), *others = present
    run.checked[checked] = actual
    expected = [x for _, x in others]
    if "value" in op.attributes:
        expected.append(constant_of(op.attributes["value"], checked.type))
    if problem := _problem(actual, expected, holds):
        run.failed_expectations.append(f"{op.location}: {op.name} fails: {problem}")


def _problem(actual: Tensor, expected: list[Tensor], holds: Callable[..., Array]) -> str | None:
    if expected and expected[0].shape != actual.shape:
        return f"the shape is {list(actual.shape)}, not {list(expected[0].shape)}"
    wrong = ~np.asarray(holds(*(x.data for x in (actual, *expected))))
    if actual.poison is not None:
        wrong = wrong | (actual.poison != 0)
    if not wrong.any():
        return None
    first = tuple(int(position) for position in np.argwhere(wrong)[0])
    got = "poison" if actual.poison is not None and actual.poison[first] else actual.data[first]
    wanted = f", not {expected[0].data[first]}" if expected else ""
    return f"{np.count_nonzero(wrong)} of {wrong.size} elements; {list(first)} is {got}{wanted}"


@defines("check.expect_true", "check.expect_all_true")
def expect_true(op: Operation, *operands: Any) -> None:
    _expect(op, operands, lambda x: x != 0)


@defines("check.expect_false")
def expect_false(op: Operation, *operands: Any) -> None:
    _expect(op, operands, lambda x: x == 0)


@defines("check.expect_eq")
@defines("check.expect_eq_const", reads="value")
def expect_equal(op: Operation, *operands: Any) -> None:
    _expect(op, operands, lambda x, y: (x == y) | ((x != x) & (y != y)))


@defines("check.expect_almost_eq", reads="atol rtol")
@defines("check.expect_almost_eq_const", reads="atol rtol value")
def expect_almost_equal(op: Operation, *operands: Any) -> None:
    atol, rtol = op.attributes.get("atol", _DEFAULT_ATOL), op.attributes.get("rtol", 0.0)

    def close(x: Array, y: Array) -> Array:
        return np.isclose(x.astype(np.complex128), y.astype(np.complex128), rtol, atol, equal_nan=True)

    _expect(op, operands, close)

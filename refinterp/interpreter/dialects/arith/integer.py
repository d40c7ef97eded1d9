"""Integer arithmetic and comparison."""

import operator
from collections.abc import Callable

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.registry import elementwise
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import Array

SIGNED, UNSIGNED = Reading.SIGNED, Reading.UNSIGNED


def unless_overflowing(
    op: Operation, result: Tensor, exact: Callable[..., Array], *operands: Tensor
) -> Tensor:
    """Under `nsw` or `nuw`, a result that wraps is poison."""
    attribute = op.attributes.get("overflowFlags")
    for flag, reading in (("nsw", SIGNED), ("nuw", UNSIGNED)):
        if attribute is not None and flag in attribute.body:
            wraps = ints.overflows(exact, operands, ints.type_of(result), reading)
            result = result.poison_where(wraps, f"{reading.value} overflow under {flag}")
    return result


_WRAPPING = {"arith.addi": ints.add, "arith.subi": ints.subtract, "arith.muli": ints.multiply}


@elementwise(*_WRAPPING, reads="overflowFlags")
def wrapping(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    function = _WRAPPING[op.name]
    return unless_overflowing(op, function(a, b), function.evaluate, a, b)


for _name, _function in {
    "arith.andi": ints.bitwise_and,
    "arith.ori": ints.bitwise_or,
    "arith.xori": ints.bitwise_xor,
    "arith.maxsi": ints.maximum,
    "arith.minsi": ints.minimum,
    "arith.maxui": ints.maximum_unsigned,
    "arith.minui": ints.minimum_unsigned,
}.items():
    elementwise(_name)(lambda op, a, b, function=_function: function(a, b))


def _unless_inexact(
    op: Operation, result: Tensor, restored: Callable[[], Tensor], original: Tensor
) -> Tensor:
    """Under `exact`, a result that lost bits is poison."""
    if not op.attributes.get("isExact"):
        return result
    same = ints.equal(restored(), original)
    return result.poison_where(~same.data | ints.uncertain(same), "a remainder under exact")


@elementwise("arith.shli", reads="overflowFlags")
def shift_left(op: Operation, value: Tensor, amount: Tensor) -> Tensor:
    return unless_overflowing(op, ints.shift_left(value, amount), ints.exact_left_shift, value, amount)


@elementwise("arith.shrsi", "arith.shrui", reads="isExact")
def shift_right(op: Operation, value: Tensor, amount: Tensor) -> Tensor:
    result = ints.shift_right(value, amount, SIGNED if op.name == "arith.shrsi" else UNSIGNED)
    return _unless_inexact(op, result, lambda: ints.shift_left(result, amount), value)


def _ceiling_divide(a: Array, b: Array) -> Array:
    return np.asarray(a // b + (a % b != 0).astype(a.dtype))


def _truncating_remainder(a: Array, b: Array) -> Array:
    return np.asarray(a - b * ints.truncating_divide(a, b))


_DIVISIONS: dict[str, tuple[Callable[[Array, Array], Array], Reading]] = {
    "arith.divsi": (ints.truncating_divide, SIGNED),
    "arith.divui": (operator.floordiv, UNSIGNED),
    "arith.ceildivsi": (_ceiling_divide, SIGNED),
    "arith.ceildivui": (_ceiling_divide, UNSIGNED),
    "arith.floordivsi": (operator.floordiv, SIGNED),
    "arith.remsi": (_truncating_remainder, SIGNED),
    "arith.remui": (operator.mod, UNSIGNED),
}


@elementwise("arith.divsi", "arith.divui", reads="isExact")
@elementwise("arith.ceildivsi", "arith.ceildivui", "arith.floordivsi", "arith.remsi", "arith.remui")
def divide(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    evaluate, reading = _DIVISIONS[op.name]
    if reading is SIGNED:
        # `remsi` too: it lowers to LLVM's `srem`, which traps on x86 although the remainder is 0.
        ints.trap_on_overflow(a, b)
    result = ints.division(evaluate, reading, a, b, monotonic="rem" not in op.name)
    return _unless_inexact(op, result, lambda: ints.multiply(result, b), a)


@elementwise("arith.addui_extended")
def add_with_carry(op: Operation, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    total = ints.add(a, b)
    return total, ints.less(total, a, UNSIGNED)


@elementwise("arith.subui_extended")
def subtract_with_borrow(op: Operation, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    return ints.subtract(a, b), ints.less(a, b, UNSIGNED)


@elementwise("arith.mulsi_extended", "arith.mului_extended")
def multiply_extended(op: Operation, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    def high_half(x: Array, y: Array) -> Array:
        x, y = ints.exactly(np.atleast_1d(x), np.atleast_1d(y))
        return np.asarray((x * y) >> min(ints.type_of(a).width, 64 if x.dtype == object else 63))

    high = ints.IntFunction(
        high_half, SIGNED if op.name == "arith.mulsi_extended" else UNSIGNED, monotonic=True
    )
    low = ints.multiply(a, b)
    return low, high(a, b).reshape(low.shape)


_PREDICATES: list[Callable[[Tensor, Tensor], Tensor]] = [
    ints.equal,  # eq
    lambda a, b: ints.logical_not(ints.equal(a, b)),  # ne
    lambda a, b: ints.less(a, b),  # slt
    lambda a, b: ints.less_equal(a, b),  # sle
    lambda a, b: ints.less(b, a),  # sgt
    lambda a, b: ints.less_equal(b, a),  # sge
    lambda a, b: ints.less(a, b, UNSIGNED),  # ult
    lambda a, b: ints.less_equal(a, b, UNSIGNED),  # ule
    lambda a, b: ints.less(b, a, UNSIGNED),  # ugt
    lambda a, b: ints.less_equal(b, a, UNSIGNED),  # uge
]


@elementwise("arith.cmpi", reads="predicate")
def compare(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    return _PREDICATES[int(op.attributes["predicate"])](a, b)

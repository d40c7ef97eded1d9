"""Integer arithmetic on tensors. It wraps at the type's width, and carries what floats left uncertain."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import reduce
from itertools import product

import numpy as np

from refinterp.interpreter.context import current
from refinterp.interpreter.tensor import EVERYWHERE, NOWHERE, IntBounds, Tensor, bounds_of, derived, distinct
from refinterp.ir.types import I1, INDEX, Array, ElementType, IntType

_FEW = 4  # a range of at most this many values is tried value by value


class Reading(Enum):
    """How an op reads the bits of its operands."""

    SIGNED = "signed"
    UNSIGNED = "unsigned"
    MODULAR = "modular"  # either reading gives the same bits


def type_of(x: Tensor) -> IntType:
    if not isinstance(x.type, IntType):  # MLIR's verifier lets TOSA's integer ops take floats
        current().unsupported(f"an operand of {x.type}, which is no integer type,")
    return x.type


def read(data: Array, type_: IntType, reading: Reading) -> Array:
    """Native data as the numbers that its bits stand for, in a dtype of the same size."""
    signed = reading is not Reading.UNSIGNED
    if type_.width == 1:
        return np.asarray(-data.astype(np.int8) if signed else data.astype(np.uint8))
    if signed != type_.unsigned:
        return data
    return _extended(data.view(f"{'i' if signed else 'u'}{type_.itemsize}"), type_)


def _extended(data: Array, type_: IntType) -> Array:
    spare = data.dtype.type(8 * type_.itemsize - type_.width)
    return np.asarray((data << spare) >> spare) if spare else data


def wrap(values: Array, type_: IntType) -> Array:
    """The low bits of any integers, as a native array."""
    values = np.asarray(values)
    if values.dtype == object:
        values = np.asarray(values & (2**64 - 1), object).astype(np.uint64)
    if type_.width == 1:
        return values if values.dtype == np.bool_ else np.asarray(values & 1 != 0)
    return _extended(values.astype(type_.dtype, copy=False), type_)


def number(type_: ElementType, value: int) -> Tensor:
    assert isinstance(type_, IntType)
    fits = type_.width > 1 and 0 <= value < 1 << type_.width - 1
    return Tensor(type_, np.asarray(value, type_.dtype) if fits else wrap(np.asarray(value, object), type_))


def exactly(*arrays: Array) -> list[Array]:
    """The arrays in a dtype in which the sum or product of two elements cannot overflow."""
    small = all(x.size == 0 or (x.min() >= -(2**31) and x.max() < 2**31) for x in arrays)
    return [np.asarray(x).astype(np.int64 if small else object) for x in arrays]


def ends(x: Tensor, reading: Reading) -> tuple[Array, Array]:
    """The least and greatest number that each element may stand for."""
    type_, bounds = type_of(x), bounds_of(x)
    lo, hi = read(bounds.lo, type_, reading), read(bounds.hi, type_, reading)
    if x.bounds is None or not (wraps := lo > hi).any():
        return lo, hi
    if reading is Reading.MODULAR:
        lo, hi = (end.astype(np.int64 if type_.width < 62 else object) for end in (lo, hi))
        return lo, np.where(wraps, hi + 2**type_.width, hi)
    least, greatest = (lo.dtype.type(limit) for limit in type_.limits(signed=reading is Reading.SIGNED))
    return np.where(wraps, least, lo), np.where(wraps, greatest, hi)


def spanning(lo: Array, hi: Array, type_: IntType) -> IntBounds:
    """The bounds of the numbers from `lo` to `hi`, once wrapped to `type_`."""
    lo, hi = exactly(lo, hi)
    return everything_where(
        np.asarray(hi - lo >= 2**type_.width - 1), IntBounds(wrap(lo, type_), wrap(hi, type_)), type_
    )


def everything_where(lanes: Array, bounds: IntBounds, type_: IntType) -> IntBounds:
    least, greatest = (number(type_, n).data for n in type_.limits(signed=type_.dtype.kind == "i"))
    return IntBounds(np.where(lanes, least, bounds.lo), np.where(lanes, greatest, bounds.hi))


def uncertain(x: Tensor) -> Array:
    return np.zeros((), np.bool_) if x.bounds is None else np.asarray(x.bounds.lo != x.bounds.hi)


def span(x: Tensor, reading: Reading) -> tuple[int, int]:
    """A number that no element is below, and one that none is above."""
    lo, hi = ends(x, reading)
    return (
        (int(distinct(lo).min()), int(distinct(hi).max())) if lo.size > 1 else (int(lo.sum()), int(hi.sum()))
    )


def note_wide_index(tensors: Sequence[Tensor], reading: Reading) -> None:
    run = current()
    if run.settings.accuracy is not None and not run.wide_index:
        least = 0 if reading is Reading.UNSIGNED else -(2**31)
        indices = (x for x in tensors if x.type == INDEX)
        run.wide_index = not all(within(x, least, 2**31 - 1).all() for x in indices)


@dataclass(frozen=True)
class IntFunction:
    """An integer function. `evaluate` gets numpy integers, or Python's where those could overflow."""

    evaluate: Callable[..., Array]
    reading: Reading = Reading.MODULAR
    monotonic: bool = False  # in each operand, so its extremes lie at the operands' ends

    def __call__(self, *operands: Tensor, to: IntType | None = None) -> Tensor:
        type_ = to or type_of(operands[0])
        data = wrap(self.evaluate(*(read(x.data, type_of(x), self.reading) for x in operands)), type_)
        if INDEX in (type_, operands[0].type):
            note_wide_index([*operands, Tensor(type_, data)], self.reading)
        if all(x.bounds is None for x in operands):
            return derived(type_, data, operands)
        return derived(type_, data, operands, self._bounds(operands, data, type_))

    def _bounds(self, operands: Sequence[Tensor], data: Array, type_: IntType) -> IntBounds | None:
        lanes = np.broadcast_to(reduce(np.logical_or, map(uncertain, operands)), data.shape)
        if not lanes.any():
            return None
        picked = [x.broadcast_to(data.shape)[lanes] for x in operands]
        found = spanning(*self.extremes(picked), type_) if self.monotonic else self._tried(picked, type_)
        lo, hi = np.array(data), np.array(data)
        lo[lanes], hi[lanes] = found
        return IntBounds(lo, hi)

    def extremes(self, operands: Sequence[Tensor]) -> tuple[Array, Array]:
        """The least and greatest result of a monotonic function, with no wrapping."""
        pairs = [ends(x.map(np.atleast_1d), self.reading) for x in operands]
        exact = iter(exactly(*(end for pair in pairs for end in pair)))
        choices = [(next(exact), next(exact))[: 1 if x.bounds is None else 2] for x in operands]
        corners = [np.asarray(self.evaluate(*corner)) for corner in product(*choices)]
        corners = [corner.astype(np.int64) if corner.dtype == np.bool_ else corner for corner in corners]
        shape = np.broadcast_shapes(*(x.shape for x in operands))
        return reduce(np.minimum, corners).reshape(shape), reduce(np.maximum, corners).reshape(shape)

    def _tried(self, operands: Sequence[Tensor], type_: IntType) -> IntBounds:
        choices, too_many = [], np.zeros((), np.bool_)
        for x in operands:
            lo, hi = exactly(*ends(x, Reading.MODULAR))
            too_many = too_many | (hi - lo >= _FEW)
            steps = range(1 if x.bounds is None else _FEW)
            values = (wrap(np.minimum(lo + step, hi), type_of(x)) for step in steps)
            choices.append([read(value, type_of(x), self.reading) for value in values])
        results = [wrap(self.evaluate(*choice), type_) for choice in product(*choices)]
        return everything_where(
            too_many, IntBounds(reduce(np.minimum, results), reduce(np.maximum, results)), type_
        )


def overflows(
    evaluate: Callable[..., Array], operands: Sequence[Tensor], type_: IntType, reading: Reading
) -> Array:
    """Where the exact result of a monotonic function does not, or may not, fit `type_`."""
    least, greatest = type_.limits(signed=reading is Reading.SIGNED)
    spans = [[np.array([end], object) for end in span(x, reading)] for x in operands]
    if all(least <= evaluate(*corner)[0] <= greatest for corner in product(*spans)):
        return NOWHERE

    def exact(*tensors: Tensor) -> Array:
        lo, hi = IntFunction(evaluate, reading, monotonic=True).extremes(tensors)
        return np.asarray((lo < least) | (hi > greatest), np.bool_)

    if type_.width <= 32 or not isinstance(evaluate, np.ufunc) or any(x.bounds for x in operands):
        return exact(*operands)
    # Python's integers are slow, and float64 tells all but the closest calls.
    estimate = np.asarray(evaluate(*(read(x.data, type_of(x), reading).astype(np.float64) for x in operands)))
    outside = np.array((estimate < least) | (estimate > greatest))
    close = np.minimum(np.abs(estimate - float(least)), np.abs(estimate - float(greatest))) <= 2.0**14
    outside[close] = exact(*(x.broadcast_to(close.shape)[close] for x in operands))
    return outside


add = IntFunction(np.add, monotonic=True)
subtract = IntFunction(np.subtract, monotonic=True)
multiply = IntFunction(np.multiply, monotonic=True)
bitwise_and = IntFunction(np.bitwise_and)
bitwise_or = IntFunction(np.bitwise_or)
bitwise_xor = IntFunction(np.bitwise_xor)
maximum = IntFunction(np.maximum, Reading.SIGNED, monotonic=True)
minimum = IntFunction(np.minimum, Reading.SIGNED, monotonic=True)
maximum_unsigned = IntFunction(np.maximum, Reading.UNSIGNED, monotonic=True)
minimum_unsigned = IntFunction(np.minimum, Reading.UNSIGNED, monotonic=True)


def resize(x: Tensor, to: ElementType, reading: Reading = Reading.SIGNED) -> Tensor:
    """Extend by the sign or with zeros, or keep the low bits."""
    assert isinstance(to, IntType)
    reading = Reading.MODULAR if to.width < type_of(x).width else reading
    return IntFunction(lambda value: value, reading, monotonic=True)(x, to=to)


def less(a: Tensor, b: Tensor, reading: Reading = Reading.SIGNED) -> Tensor:
    return IntFunction(operator.lt, reading, monotonic=True)(a, b, to=I1)


def less_equal(a: Tensor, b: Tensor, reading: Reading = Reading.SIGNED) -> Tensor:
    return IntFunction(operator.le, reading, monotonic=True)(a, b, to=I1)


def equal(a: Tensor, b: Tensor) -> Tensor:
    if a.bounds is None and b.bounds is None:
        return IntFunction(operator.eq)(a, b, to=I1)
    return bitwise_and(less_equal(a, b), less_equal(b, a))


def logical_not(a: Tensor) -> Tensor:
    return bitwise_xor(a, number(I1, 1))


def within(x: Tensor, least: int, greatest: int, reading: Reading = Reading.SIGNED) -> Array:
    """Where every number that `x` may stand for lies from `least` to `greatest`."""
    lowest, highest = span(x, reading)
    if least <= lowest and highest <= greatest:
        return EVERYWHERE
    lo, hi = ends(x, reading)
    return np.asarray((lo >= least) & (hi <= greatest))


def _shift(evaluate: Callable[..., Array], reading: Reading, value: Tensor, amount: Tensor) -> Tensor:
    type_ = type_of(value)
    in_range = within(amount, 0, type_.width - 1, Reading.UNSIGNED)
    # Shifting in a narrow dtype is safe: only the bits that `wrap` keeps matter.
    shift = IntFunction(
        lambda x, n: evaluate(x, n if in_range.all() else np.clip(n, 0, type_.width - 1)),
        reading,
        monotonic=True,
    )
    return shift(value, amount).poison_where(~in_range, "shift amount is not less than the bit width")


def exact_left_shift(x: Array, n: Array) -> Array:
    return np.asarray(x.astype(object) << np.clip(n, 0, 64).astype(object))


def shift_left(value: Tensor, amount: Tensor) -> Tensor:
    certain = value.bounds is None and amount.bounds is None
    return _shift(operator.lshift if certain else exact_left_shift, Reading.SIGNED, value, amount)


def shift_right(value: Tensor, amount: Tensor, reading: Reading = Reading.SIGNED) -> Tensor:
    return _shift(operator.rshift, reading, value, amount)


def truncating_divide(a: Array, b: Array) -> Array:
    return np.asarray(a // b + ((a % b != 0) & ((a < 0) != (b < 0))).astype(a.dtype))


def trap_on_overflow(a: Tensor, b: Tensor) -> None:
    """For a signed division, which x86 stops as it does one by zero."""
    least, _ = type_of(a).limits(signed=True)
    current().undefined_where(within(a, least, least) & within(b, -1, -1), "the least value is divided by -1")


def division(
    evaluate: Callable[[Array, Array], Array],
    reading: Reading,
    a: Tensor,
    b: Tensor,
    *,
    monotonic: bool = True,
) -> Tensor:
    """A quotient or remainder. A divisor that is zero or poison is undefined behaviour.

    Compilers also divide the padding of a tile, and drop the result. So in their code it is only poison,
    unless a CPU would trap.
    """
    run = current()
    if b.poison is not None and run.launch.backend is None:
        run.undefined_where(b.poison != 0, "the divisor is poison")
    if not run.launch.on_a_gpu:
        run.undefined_where(np.asarray(b.data == 0), "division by zero")
    safe = IntFunction(lambda x, y: evaluate(x, np.where(y == 0, np.ones_like(y), y)), reading, monotonic)
    lo, hi = ends(b, reading)
    return safe(a, b).poison_where((lo <= 0) & (hi >= 0), "the divisor may be zero")


def leading_zeros(x: Tensor) -> Tensor:
    width = type_of(x).width

    def count(bits: Array) -> Array:
        for distance in (1, 2, 4, 8, 16, 32):
            bits = bits | (bits >> bits.dtype.type(min(distance, width - 1)))
        return np.asarray(width - np.bitwise_count(bits))

    return IntFunction(count, Reading.UNSIGNED)(x)

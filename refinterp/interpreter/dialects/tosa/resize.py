"""`resize`, the one image operator."""

from dataclasses import dataclass

import numpy as np

from refinterp.interpreter import floats, intervals, ints
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.tosa.arithmetic import apply_mul_s, static_cast
from refinterp.interpreter.dialects.tosa.conditions import error_if, idiv_check
from refinterp.interpreter.dialects.tosa.precision import magnitudes
from refinterp.interpreter.iteration import each
from refinterp.interpreter.numbers import is_float, number
from refinterp.interpreter.operands import result_element, sizes_in
from refinterp.interpreter.registry import defines
from refinterp.interpreter.rounding import quantum
from refinterp.interpreter.selection import select
from refinterp.interpreter.tensor import EVERYWHERE, NOWHERE, FloatBounds, Tensor, index
from refinterp.ir.nodes import Operation
from refinterp.ir.types import F64, I64, Array, ElementType, FloatType

_LARGEST_SIDE = 16383


@dataclass(frozen=True)
class _Samples:
    """Where the outputs fall along one axis: `remainder / unit` of the way from one input to the next."""

    axis: int
    neighbours: tuple[Array, Array]
    remainder: Array
    unit: int

    def values(self, x: Tensor) -> list[Tensor]:
        return [x[(slice(None),) * self.axis + (neighbour,)] for neighbour in self.neighbours]

    def weights(self, type_: ElementType) -> tuple[Tensor, Tensor]:
        """Of each neighbour. They add up to 1 in floats, and to `unit` in integers."""
        remainder = index(self.remainder.reshape((-1,) + (1,) * (3 - self.axis)))
        d, unit = static_cast(remainder, type_), static_cast(index(self.unit), type_)
        if not isinstance(type_, FloatType):
            return ints.subtract(unit, d), d
        d = floats.divide(d, unit)
        return floats.subtract(number(type_, 1), d), d


def _samples(axis: int, size: int, n: int, d: int, offset: int, border: int) -> _Samples:
    error_if(not (0 < n <= 1 << 11 and 0 < d < 16 * n), f"the scale {n}/{d} is out of range")
    error_if(not -n <= offset < 16 * n, f"the offset {offset} is out of range for the scale {n}/{d}")
    error_if(not -16 * n <= border < n, f"the border {border} is out of range for the scale {n}/{d}")
    outputs = idiv_check((size - 1) * n - offset + border, d, "the scaled extent") + 1
    error_if(
        min(size, outputs) < 1 or max(size, outputs) > _LARGEST_SIDE,
        f"a side of {size} becomes {outputs}, but both must be from 1 to {_LARGEST_SIDE}",
    )
    whole, remainder = np.divmod(np.arange(outputs) * d + offset, n)
    return _Samples(axis, (np.maximum(whole, 0), np.minimum(whole + 1, size - 1)), remainder, n)


def _nearest(x: Tensor, samples: _Samples) -> Tensor:
    if is_float(x):
        past_half = floats.compare(samples.weights(x.type)[1], number(x.type, 0.5), greater=True, equal=True)
    else:
        past_half = ints.less_equal(*samples.weights(I64))
    if past_half.bounds is None:
        return x[
            (slice(None),) * samples.axis + (np.where(past_half.data.ravel(), *samples.neighbours[::-1]),)
        ]
    return select(past_half, *samples.values(x)[::-1])


def _between(x: Tensor, samples: _Samples) -> Tensor:
    def mixed(before: Tensor, after: Tensor, *weights: Tensor) -> Tensor:
        add = floats.add if is_float(x) else ints.add
        return add(apply_mul_s(before, weights[0]), apply_mul_s(after, weights[1]))

    return each(mixed, *samples.values(x), *samples.weights(x.type))


def _bilinear(x: Tensor, rows: _Samples, columns: _Samples, acc_type: ElementType) -> Tensor:
    return _between(_between(static_cast(x, acc_type), rows), columns)


def _is_exact(x: Tensor, scale: int, type_: FloatType) -> bool:
    """Whether no product or sum rounds, in any order. `scale` is the product of the two units."""
    values = intervals.operand(x)
    step = quantum(values.lo).min(initial=np.inf) / scale
    fits = (
        intervals.magnitude(values).max(initial=0) <= step * 2.0**type_.precision and step >= type_.min_normal
    )
    return bool(scale.bit_count() == 1 and fits and not intervals.is_range(values).any())


@defines("tosa.resize", reads="mode")
def resize(op: Operation, x: Tensor, scale: Tensor, offset: Tensor, border: Tensor) -> Tensor:
    out_type, ratios = result_element(op), sizes_in(scale)
    rows, columns = map(
        _samples, (1, 2), x.shape[1:3], ratios[::2], ratios[1::2], sizes_in(offset), sizes_in(border)
    )
    current().reserve((x.shape[0], rows.remainder.size, columns.remainder.size, x.shape[3]), out_type)
    if op.attributes["mode"].body == "NEAREST_NEIGHBOR":
        return static_cast(_nearest(_nearest(x, rows), columns), out_type)
    if not isinstance(out_type, FloatType):
        return _bilinear(x, rows, columns, out_type)

    def interpolated(x: Tensor) -> Tensor:
        with current().untracked():
            return _bilinear(x, rows, columns, F64)

    exact = interpolated(Tensor(x.type, x.data, x.poison))
    if not floats.tracking():
        return floats.result(out_type, exact.data, (exact,), None)
    # No weight is negative, so the ends of the inputs give those of the result.
    ends = [interpolated(Tensor(F64, end)) for end in (x.bounds.lo, x.bounds.hi)] if x.bounds else [exact] * 2
    error = magnitudes(x).max(initial=0) * max(0.006, 20 * 2 * out_type.unit_roundoff)
    error = 0 if _is_exact(x, rows.unit * columns.unit, out_type) else error

    def allowed(value: Tensor, lo: Tensor, hi: Tensor) -> Tensor:
        bounds = FloatBounds(lo.data - error, hi.data + error, NOWHERE, EVERYWHERE)
        bounds = intervals.anything_where(np.asarray(~np.isfinite(error)), bounds)
        return floats.result(out_type, value.data, (value,), intervals.rounded(bounds, out_type))

    return each(allowed, exact, *ends)

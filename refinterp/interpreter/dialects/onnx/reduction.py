"""The reductions, the scans, and the ops that rank elements."""

import math

import numpy as np

from refinterp.interpreter import floats, ints, iteration, ranking
from refinterp.interpreter.comparisons import Order
from refinterp.interpreter.dialects.onnx.arithmetic import (
    combining,
    converted,
    divide,
    equal,
    extreme,
    in_float32,
    nan_is_open,
    or_else,
)
from refinterp.interpreter.dialects.onnx.layout import flatten
from refinterp.interpreter.dialects.onnx.operators import (
    Given,
    Ints,
    axes_in,
    axis_in,
    int64,
    integer,
    moved,
    node,
    operator,
    require,
)
from refinterp.interpreter.groupings import Running, halved
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.numbers import is_float, number, reading_of, unspecified
from refinterp.interpreter.reductions import accumulator, reduce
from refinterp.interpreter.selection import either
from refinterp.interpreter.tensor import Tensor, concatenate
from refinterp.ir.types import Array


def _identity(name: str, x: Tensor) -> Tensor:
    return (
        number(x.type, name == "mul") if name in ("add", "mul") else extreme(x.type, greatest=name == "min")
    )


def reduced(name: str, x: Tensor, axes: Ints) -> Tensor:
    """The axes are kept, with size 1. `name` is "mean", or as for `combining`."""
    if not axes:
        return x
    if name == "mean":
        return in_float32(lambda x: _mean(reduced("add", x, axes), math.prod(x.shape[n] for n in axes)), x)
    if name in ("add", "mul") or not x.size:
        total = reduce(combining(name, x), _identity(name, x), x, axes)
        return (
            unspecified(_may_overflow(name, x, axes), total)
            if x.size and x.data.dtype.kind in "iu"
            else total
        )
    first = x[tuple(slice(1) if axis in axes else slice(None) for axis in range(len(x.shape)))]
    return nan_is_open(reduce(combining(name, x), first, x, axes))


def _may_overflow(name: str, x: Tensor, axes: Ints) -> Array:
    """In some order of the terms. ONNX does not say what comes of that, and ONNX Runtime saturates."""
    terms, limits, over = x.data.astype(np.float64), np.iinfo(x.data.dtype), tuple(axes)
    with np.errstate(over="ignore"):
        if name == "mul":
            return np.asarray(np.maximum(np.abs(terms), 1).prod(over, keepdims=True) > limits.max)
    gains, losses = (part(terms, 0).sum(over, keepdims=True) for part in (np.maximum, np.minimum))
    return np.asarray((gains >= limits.max + 1.0) | (losses < limits.min))


def _mean(total: Tensor, count: int) -> Tensor:
    if not count:
        return total.poison_where(np.asarray(True), "it is the mean of no elements")
    if is_float(total):
        return divide(total, number(total.type, count))
    terms = number(total.type, count)
    return or_else(
        divide(total, terms), lambda: ints.division(np.floor_divide, reading_of(total.type), total, terms)
    )


def _register(op: str, name: str) -> None:
    @operator(op)
    def reduction(
        x: Tensor, axes: Given | None = None, *, keepdims: int, noop_with_empty_axes: int = 0
    ) -> Tensor:
        chosen = [] if axes is None else axes_in(len(x.shape), axes)
        chosen = sorted(chosen if chosen or noop_with_empty_axes else range(len(x.shape)))
        total = reduced(name, x, chosen)
        return total if keepdims else total.map(lambda plane: plane.squeeze(tuple(chosen)))


for _op, _name in {"Sum": "add", "Prod": "mul", "Max": "max", "Min": "min", "Mean": "mean"}.items():
    _register(f"Reduce{_op}", _name)


def _scan(name: str, x: Tensor, axis: Tensor, exclusive: int, reverse: int) -> Tensor:
    def rows(terms: Tensor) -> list[Tensor]:
        start = _identity(name, x).broadcast_to((*terms.shape[:-1], 1))
        running = accumulator(combining(name, x), start)
        running.add(terms, Running())
        return [concatenate([start, running.total()[..., :-1]], -1) if exclusive else running.total()]

    dim, direction = axis_in(len(x.shape), integer(axis)), -1 if reverse else 1
    if not x.size:
        return x
    (totals,) = iteration.blockwise(rows, moved(x, dim, -1)[..., ::direction], keeping=[len(x.shape) - 1])
    return moved(totals[..., ::direction], -1, dim)


@operator("CumSum")
def cumulative_sum(x: Tensor, axis: Tensor, *, exclusive: int, reverse: int) -> Tensor:
    return _scan("add", x, axis, exclusive, reverse)


@operator("CumProd")
def cumulative_product(x: Tensor, axis: Tensor, *, exclusive: int, reverse: int) -> Tensor:
    return _scan("mul", x, axis, exclusive, reverse)


def _order(x: Tensor, *, descending: bool) -> Order:
    return Order(descending, Reading.SIGNED if is_float(x) else reading_of(x.type))


def _leading(x: Tensor, order: Order, count: int) -> list[Tensor]:
    """The first `count` along the last axis, and their indices. Of equals, the lower index comes first."""
    at = int64(np.arange(x.shape[-1])).broadcast_to(x.shape)
    if not x.size or not count:
        return [x[..., :count], at[..., :count]]
    if (listed := ranking.shortlist(x, order, count)) is not None:
        x, at = ranking.at(x, listed), ranking.at(at, listed)
    return [ranked[..., :count] for ranked in ranking.in_order([x, at], [x], [order], stable=True)]


def best_index(rows: Tensor, *, greatest: bool, last: bool) -> Tensor:
    """Along the last axis, which is dropped."""
    size, order = rows.shape[-1], _order(rows, descending=greatest)
    require(size, "the axis is empty")
    if rows.size and (found := ranking.leader(rows, order, [int64(np.arange(size))], last=last)):
        return found[1][..., 0]
    index = _leading(rows[..., ::-1] if last else rows, order, 1)[1][..., 0]
    index = ints.subtract(int64(size - 1), index) if last else index
    return unspecified(np.broadcast_to(floats.may_be_nan(rows), rows.shape).any(-1), index)


def _register_search(op: str) -> None:
    @operator(op)
    def search(x: Tensor, *, axis: int, keepdims: int, select_last_index: int = 0) -> Tensor:
        axis = axis_in(len(x.shape), axis)
        index = best_index(moved(x, axis, -1), greatest=op == "ArgMax", last=bool(select_last_index))
        return moved(index[..., None], -1, axis) if keepdims else index


_register_search("ArgMax")
_register_search("ArgMin")


@operator("Hardmax")
def hardmax(x: Tensor, *, axis: int) -> Tensor:
    axis, whole = axis_in(len(x.shape), axis), node().version < 13
    rows = flatten(x, axis=axis) if whole else moved(x, axis, -1)
    index = best_index(rows, greatest=True, last=False)
    y = converted(equal(index[..., None], int64(np.arange(rows.shape[-1]))), x.type)
    return y.reshape(x.shape) if whole else moved(y, -1, axis)


@operator("TopK")
def top_k(x: Tensor, k: Given = 0, *, axis: int, largest: int = 1, sorted: int = 1) -> list[Tensor]:
    axis, count, last = axis_in(len(x.shape), axis), integer(k), len(x.shape) - 1
    require(0 <= count <= x.shape[axis], f"k is {count}, and the axis has {x.shape[axis]} elements")
    order = _order(x, descending=bool(largest))
    results = iteration.blockwise(
        lambda rows: _leading(rows, order, count), moved(x, axis, -1), keeping=[last]
    )
    if not sorted and floats.tracking() and results[0].size:
        results = [either(result, halved(either, result, [last])) for result in results]
    return [moved(result, -1, axis) for result in results]

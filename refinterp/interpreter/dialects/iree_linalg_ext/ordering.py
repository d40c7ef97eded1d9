"""Sorting and selecting by a comparator region.

One that orders by keys is handed to `ranking`. Any other is run as it stands, in a sorting network.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from refinterp.interpreter import floats, ints, iteration, ranking
from refinterp.interpreter.comparisons import Comparator, Order
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame, on_lanes
from refinterp.interpreter.floats import may_be_nan
from refinterp.interpreter.groupings import halved
from refinterp.interpreter.operands import same_shape
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import anything_where, either, select, where
from refinterp.interpreter.tensor import (
    IntBounds,
    Tensor,
    any_of,
    anywhere,
    concatenate,
    derived,
    index,
    inserted,
)
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation
from refinterp.ir.types import I1, Array

Rows = Sequence[Tensor]  # tensors that are reordered together, along their last axis


def _last(x: Tensor, axis: int) -> Tensor:
    return x.map(lambda plane: np.moveaxis(plane, axis, -1))


def _back(x: Tensor, axis: int) -> Tensor:
    return x.map(lambda plane: np.moveaxis(plane, -1, axis))


def _counting(like: Tensor) -> Tensor:
    return index(np.arange(like.shape[-1])).broadcast_to(like.shape)


def _by_rows(function: Callable[..., Rows], *rows: Tensor) -> Rows:
    return iteration.blockwise(function, *rows, keeping=[len(rows[0].shape) - 1])


def _network(size: int) -> Iterator[tuple[Array, Array]]:
    """Batcher's odd-even merge sort: each stage compares disjoint pairs, whatever the data."""
    run = 1
    while run < size:
        gap = run
        while gap:
            low = np.arange(gap % run, size - gap)
            low = low[((low - gap % run) // gap % 2 == 0) & (low // (2 * run) == (low + gap) // (2 * run))]
            yield low, low + gap
            gap //= 2
        run *= 2


class _Sorter:
    def __init__(self, frame: Frame, op: Operation) -> None:
        self._frame, self._region = frame, op.regions[0]
        self._compared = len(self._region.blocks[0].arguments) // 2
        self.comparator = Comparator.of(frame, self._region)

    def precedes(self, a: Rows, b: Rows) -> Tensor:
        pairs = zip(a[: self._compared], b, strict=False)
        return on_lanes(self._frame, self._region, [x for pair in pairs for x in pair])[0]

    def keys(self, rows: Rows) -> list[Tensor] | None:
        return self.comparator.keys_of(self._frame, rows) if self.comparator and rows[0].size else None

    def sorted(self, rows: Rows, ties: Tensor | None = None, *, stable: bool = True) -> list[Tensor]:
        """Ties go by `ties`, or else by position. Unless it is `stable`, the bounds let them go any way."""
        if self.comparator and (keys := self.keys(rows)):
            last = [] if ties is None else [ties]
            orders = [*self.comparator.orders, *(Order(descending=False) for _ in last)]
            return ranking.in_order(rows, [*keys, *last], orders, stable=stable)
        # A comparator does not order NaNs, so what comes of them depends on the algorithm.
        nan = np.broadcast_to(any_of(*map(may_be_nan, rows)), rows[0].shape)
        rows = [*rows, _counting(rows[0]) if ties is None else ties]
        for low, high in _network(rows[0].shape[-1]):
            current().step()
            a, b = [x[..., low] for x in rows], [x[..., high] for x in rows]
            forward, backward = self.precedes(a, b), self.precedes(b, a)
            tie_swaps = ints.less(b[-1], a[-1])
            if not stable and floats.tracking():
                tie_swaps = derived(I1, tie_swaps.data, (), IntBounds(np.asarray(False), np.asarray(True)))
            swap = select(ints.equal(forward, backward), tie_swaps, backward)
            both = np.s_[..., np.concatenate([low, high])]
            rows = [
                inserted(x, both, concatenate([select(swap, q, p), select(swap, p, q)], -1))
                for x, p, q in zip(rows, a, b, strict=True)
            ]
        return [
            anything_where(np.asarray(nan.any(-1, keepdims=True) & floats.tracking()), x) for x in rows[:-1]
        ]

    def contenders(self, values: Tensor, at: Tensor, count: int) -> Rows:
        """Fewer elements, among which are the first `count` in order."""
        if self.comparator and (keys := self.keys([values])) and count:
            listed = ranking.shortlist(keys[0], self.comparator.orders[0], count)
            return [x if listed is None else ranking.at(x, listed) for x in (values, at)]
        # None of them is in the second half of a sorted group of twice as many.
        rows: Rows = [values, at]
        while count and (heats := rows[0].shape[-1] // (2 * count)):
            entered, outer = 2 * count * heats, values.shape[:-1]
            grouped = [x[..., :entered].reshape((*outer, heats, 2 * count)) for x in rows]
            winners = [
                x[..., :count].reshape((*outer, heats * count)) for x in self.sorted(grouped, grouped[1])
            ]
            rows = [concatenate([won, x[..., entered:]], -1) for won, x in zip(winners, rows, strict=True)]
        return rows


@defines("iree_linalg_ext.sort", frame=True, reads="dimension is_stable")
def sort(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    same_shape(*operands)
    axis, stable, sorter = (
        op.attributes["dimension"],
        bool(op.attributes.get("is_stable")),
        _Sorter(frame, op),
    )
    rows = [_last(x, axis) for x in groups(op, operands)[0]]
    return [_back(x, axis) for x in _by_rows(lambda *part: sorter.sorted(part, stable=stable), *rows)]


@defines("iree_linalg_ext.topk", frame=True, reads="dimension")
@defines("iree_linalg_ext.topk_v2", frame=True, reads="dimension is_sorted")
def top_k(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    """The outputs' first contents compete too. Of equal values, that with the lower index comes first."""
    axis, sorter = op.attributes["dimension"], _Sorter(frame, op)
    rows = [_last(x, axis) for x in operands]
    (values, *given), (best, *best_at) = rows[: -len(op.results)], rows[-len(op.results) :]
    same_shape(values, *given)
    same_shape(values[..., :0], best[..., :0])
    held, count = best_at[0] if best_at else _counting(best), best.shape[-1]

    def leading(values: Tensor, at: Tensor, best: Tensor, held: Tensor) -> Rows:
        values, at = sorter.contenders(values, at, count)
        both = concatenate([best, values], -1), concatenate([held, ints.resize(at, held.type)], -1)
        return [x[..., :count] for x in sorter.sorted(both, both[1])]

    results = _by_rows(leading, values, given[0] if given else _counting(values), best, held)[
        : len(op.results)
    ]
    if floats.tracking() and best.size:
        if op.name.endswith("v2"):
            any_order = np.asarray(not op.attributes.get("is_sorted"))
        else:  # each value is inserted into the outputs, so they end up in order only if they began so
            origins = sorter.sorted([best, _counting(best)], held)[1]
            any_order = ((origins.data != _counting(best).data) | ints.uncertain(origins)).any(
                -1, keepdims=True
            )
        if any_order.any():
            results = [where(any_order, either(x, halved(either, x, [len(x.shape) - 1])), x) for x in results]
    return [_back(x, axis) for x in results]


@defines("iree_linalg_ext.arg_compare", frame=True, reads="dimension")
def arg_compare(frame: Frame, op: Operation, *operands: Tensor) -> Rows:
    """An element replaces the best so far if the comparator prefers it."""
    (values,), given, (best,), (best_at,), base = groups(op, operands)
    axis, sorter = op.attributes["dimension"], _Sorter(frame, op)
    same_shape(values, *given)
    values, best, best_at = _last(values, axis), best[..., None], best_at[..., None]
    same_shape(values[..., :0], best[..., :0], best_at[..., :0])
    at = _last(given[0], axis) if given else _counting(values)
    if (comparator := sorter.comparator) and len(comparator.keys) == 1 and (keys := sorter.keys([values])):
        others = [at] if keys[0] is values else [values, at]
        found = ranking.leader(keys[0], comparator.orders[0], others, last=comparator.on_ties)
        if found is not None and not anywhere(may_be_nan(best)):
            values, at = found[-2:]
    at = ints.resize(ints.add(at, base[0]) if base and not given else at, best_at.type)

    def step(span: range, held: Rows) -> Rows:
        new = [x[..., span.start : span.stop] for x in (values, at)]
        better = sorter.precedes(new, held)
        return [select(better, a, b) for a, b in zip(new, held, strict=True)]

    shape = values.shape
    return [
        x[..., 0] for x in iteration.skipping(step, [best, best_at], range(shape[-1]), shape, len(shape) - 1)
    ]

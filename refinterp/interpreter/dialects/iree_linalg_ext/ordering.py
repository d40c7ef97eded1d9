"""Sorting and selecting by a comparator region."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from refinterp.interpreter import floats, intervals, ints
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame, on_lanes
from refinterp.interpreter.operands import same_shape
from refinterp.interpreter.reductions import fold
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import anything_where, either, select, where
from refinterp.interpreter.tensor import IntBounds, Tensor, concatenate, derived, index, inserted
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation
from refinterp.ir.types import I1, Array, FloatType

Rows = Sequence[Tensor]  # tensors that are reordered together, along their first axis


def _first(x: Tensor, axis: int) -> Tensor:
    return x.map(lambda plane: np.moveaxis(plane, axis, 0))


def _back(x: Tensor, axis: int) -> Tensor:
    return x.map(lambda plane: np.moveaxis(plane, 0, axis))


def _counting(like: Tensor) -> Tensor:
    return index(np.arange(like.shape[0]).reshape((-1,) + (1,) * (len(like.shape) - 1))).broadcast_to(
        like.shape
    )


def _may_be_nan(x: Tensor) -> Array:
    return np.asarray(isinstance(x.type, FloatType) and intervals.float_bounds(x).nan.any(0))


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


def _sorted(rows: Rows, precedes: Callable[[Rows, Rows], Tensor], *, stable: bool = True) -> list[Tensor]:
    """Ties go by the last of `rows`. If the sort need not be stable, the bounds let them go either way."""
    # A comparator does not order NaNs, so what comes of them depends on the algorithm.
    unordered = np.any([np.broadcast_to(_may_be_nan(x), x.shape[1:]) for x in rows], 0) & floats.tracking()
    for low, high in _network(rows[0].shape[0]):
        current().step()
        a, b = [x[low] for x in rows], [x[high] for x in rows]
        forward, backward = precedes(a, b), precedes(b, a)
        tie_swaps = ints.less(b[-1], a[-1])
        if not stable and floats.tracking():
            tie_swaps = derived(I1, tie_swaps.data, (), IntBounds(np.asarray(False), np.asarray(True)))
        swap = select(ints.equal(forward, backward), tie_swaps, backward)
        both = np.concatenate([low, high])
        rows = [
            inserted(x, both, concatenate([select(swap, q, p), select(swap, p, q)], 0))
            for x, p, q in zip(rows, a, b, strict=True)
        ]
    return [anything_where(np.asarray(unordered), x) for x in rows]


def _leading(rows: Rows, precedes: Callable[[Rows, Rows], Tensor], count: int) -> list[Tensor]:
    """The first `count` in order. None is in the second half of a sorted group of twice as many."""
    while count and (heats := rows[0].shape[0] // (2 * count)):
        entered, rest = 2 * count * heats, rows[0].shape[1:]
        ranked = _sorted([x[:entered].reshape((2 * count, heats, *rest)) for x in rows], precedes)
        winners = [x[:count].reshape((count * heats, *rest)) for x in ranked]
        rows = [concatenate([won, x[entered:]], 0) for won, x in zip(winners, rows, strict=True)]
    return [x[:count] for x in _sorted(rows, precedes)]


@defines("iree_linalg_ext.sort", frame=True, reads="dimension is_stable")
def sort(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    same_shape(*operands)
    axis = op.attributes["dimension"]
    rows = [_first(x, axis) for x in groups(op, operands)[0]]

    def precedes(a: Rows, b: Rows) -> Tensor:
        return on_lanes(frame, op.regions[0], [x for pair in zip(a[:-1], b[:-1], strict=True) for x in pair])[
            0
        ]

    ordered = _sorted([*rows, _counting(rows[0])], precedes, stable=bool(op.attributes.get("is_stable")))
    return [_back(x, axis) for x in ordered[:-1]]


@defines("iree_linalg_ext.topk", frame=True, reads="dimension")
@defines("iree_linalg_ext.topk_v2", frame=True, reads="dimension is_sorted")
def top_k(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    """The outputs' first contents compete too. Of equal values, that with the lower index comes first."""
    axis = op.attributes["dimension"]
    rows = [_first(x, axis) for x in operands]
    (values, *given), (best, *best_at) = rows[: -len(op.results)], rows[-len(op.results) :]
    same_shape(values, *given)
    same_shape(values[:0], best[:0])
    held = best_at[0] if best_at else _counting(best)
    at = ints.resize(given[0] if given else _counting(values), held.type)
    candidates = [concatenate([best, values], 0), concatenate([held, at], 0)]

    def precedes(a: Rows, b: Rows) -> Tensor:
        return on_lanes(frame, op.regions[0], [a[0], b[0]])[0]

    results = _leading(candidates, precedes, best.shape[0])[: len(op.results)]
    if floats.tracking() and best.data.size:
        # Each value is inserted into the outputs, so they end up in order only if they began so.
        origins = _sorted([best, _counting(best), held], precedes)[1]
        any_order = ((origins.data != _counting(best).data) | ints.uncertain(origins)).any(0)
        any_order |= op.name.endswith("v2") and not op.attributes.get("is_sorted")
        if any_order.any():
            results = [where(any_order, either(x, fold(either, x, [0])), x) for x in results]
    return [_back(x, axis) for x in results]


@defines("iree_linalg_ext.arg_compare", frame=True, reads="dimension")
def arg_compare(frame: Frame, op: Operation, *operands: Tensor) -> Rows:
    """An element replaces the best so far if the comparator prefers it."""
    (values,), given, (best,), (best_at,), base = groups(op, operands)
    axis = op.attributes["dimension"]
    same_shape(values, *given)
    values = _first(values, axis)
    same_shape(values[:0], best[None][:0], best_at[None][:0])
    at = _first(given[0], axis) if given else ints.add(_counting(values), base[0] if base else index(0))
    rows = [
        concatenate([best[None], values], 0),
        concatenate([best_at[None], ints.resize(at, best_at.type)], 0),
    ]

    # Neighbours are paired off, which keeps the order. Only a NaN can tell that from one pass.
    in_one_pass = bool(_may_be_nan(rows[0]).any())
    while (size := rows[0].shape[0]) > 1:
        current().step()
        paired = 2 if in_one_pass else size - size % 2
        old, new = [x[0:paired:2] for x in rows], [x[1:paired:2] for x in rows]
        (better,) = on_lanes(frame, op.regions[0], [new[0], old[0]])
        rows = [
            concatenate([select(better, n, o), x[paired:]], 0) for x, o, n in zip(rows, old, new, strict=True)
        ]
    return [x[0] for x in rows]

"""The best element, the best few, or all in order, along the last axis, by keys that may be uncertain."""

from collections.abc import Sequence

import numpy as np

from refinterp.interpreter import floats, intervals, ints
from refinterp.interpreter.comparisons import Order
from refinterp.interpreter.floats import may_be_nan
from refinterp.interpreter.groupings import Along, Into
from refinterp.interpreter.reductions import only_plain_zeros, poison_of
from refinterp.interpreter.selection import anything_where, either
from refinterp.interpreter.tensor import (
    EVERYWHERE,
    NOWHERE,
    FloatBounds,
    IntBounds,
    Tensor,
    anywhere,
    derived,
    inserted,
    tidied,
)
from refinterp.ir.types import Array, FloatType, IntType


def at(x: Tensor, positions: Array) -> Tensor:
    return x.map(lambda plane: np.take_along_axis(plane, positions, -1))


def _ends(key: Tensor, order: Order) -> tuple[Array, Array] | None:
    """The least and greatest that each key may be, if any is uncertain."""
    if isinstance(key.type, IntType):
        return None if key.bounds is None else ints.ends(key, order.reading)
    if not floats.tracking():
        return None
    x = intervals.operand(key)
    return None if x.lo is x.hi else (x.lo, x.hi)


def _between(x: Tensor, lo: Array, hi: Array) -> Tensor:
    """`x`, which may be anything from `lo` to `hi`."""
    if isinstance(x.type, IntType):
        return derived(x.type, x.data, (x,), IntBounds(ints.wrap(lo, x.type), ints.wrap(hi, x.type)))
    return derived(x.type, x.data, (x,), intervals.simplest(FloatBounds(lo, hi, NOWHERE, EVERYWHERE)))


def is_tied(key: Tensor, order: Order, place: Array) -> bool:
    values = order.numbers(key)
    return bool(np.count_nonzero(values == np.take_along_axis(values, place, -1)) > place.size)


def lead(key: Tensor, order: Order, *, last: bool = False) -> Array | None:
    """Where the reference key that comes first in `order` lies: the first of equals, or the `last`.

    The last axis is kept, with size 1. None if a NaN, poison or the sign of a zero may have a say, since
    those depend on more than the order.
    """
    if tidied(key).poison is not None:
        return None
    values = order.numbers(key)
    place = (np.argmax if order.descending else np.argmin)(values, -1, keepdims=True)
    top = np.take_along_axis(values, place, -1)
    if isinstance(key.type, FloatType):
        if np.isnan(top).any() or (isinstance(key.bounds, FloatBounds) and anywhere(key.bounds.nan)):
            return None
        if (np.abs(top) < key.type.min_normal).any() and not only_plain_zeros(values, key.type):
            return None
    if last and np.count_nonzero(tied := values == top) > top.size:
        place = values.shape[-1] - 1 - np.argmax(tied[..., ::-1], -1, keepdims=True)
    return np.asarray(place)


def leader(
    key: Tensor, order: Order, others: Sequence[Tensor], *, last: bool = False, ties: Order | None = None
) -> list[Tensor] | None:
    """The key at the `lead`, and `others` there. With `ties`, the one other decides among equal keys."""
    if (place := lead(key, order, last=last)) is None:
        return None
    others, values = [x.broadcast_to(key.shape) for x in others], order.numbers(key)
    top = np.take_along_axis(values, place, -1)
    if ties is not None:
        if tidied(others[0]).poison is not None or others[0].bounds is not None:
            return None
        if np.count_nonzero(tied := values == top) > top.size:
            second = ties.numbers(others[0])
            second = np.where(tied, second, np.take_along_axis(second, place, -1))
            winning = (np.max if ties.descending else np.min)(second, -1, keepdims=True)
            place = np.argmax(tied & (second == winning), -1, keepdims=True)
    winner = Tensor(key.type, np.take_along_axis(key.data, place, -1))
    results = [winner, *(at(x, place) for x in others)]
    if key.bounds is None:
        return results

    best = np.max if order.descending else np.min
    lo, hi = _ends(key, order) or (values, values)
    least, greatest = best(lo, -1, keepdims=True), best(hi, -1, keepdims=True)
    results[0] = _between(winner, least, greatest)
    contenders = hi >= least if order.descending else lo <= greatest
    if others and np.count_nonzero(contenders) > top.size:
        contenders &= (contenders & (lo < hi)).any(-1, keepdims=True)  # the rule for ties settles the rest
        rows = Into(np.nonzero(contenders.reshape(top.size, -1))[0], top.size)
        for n, x in enumerate(others, start=1):
            results[n] = rows.fold(either, results[n].reshape((-1,)), x[contenders]).reshape(top.shape)
    return results


def _ranks(values: Array, order: Order) -> Array:
    """Unsigned integers that count up in `order`."""
    top = np.dtype(f"u{values.itemsize}").type(1 << 8 * values.itemsize - 1)
    if values.dtype.kind == "f":
        bits = (values + values.dtype.type(0)).view(f"i{values.itemsize}")  # the zeros are equal
        ranks = bits.view(top.dtype) ^ ((bits >> 8 * values.itemsize - 1).view(top.dtype) | top)
    else:
        ranks = values.view(top.dtype) ^ top if values.dtype.kind == "i" else values
    ranks = ~ranks if order.descending else ranks
    if values.dtype.kind == "f" and (nan := np.isnan(values)).any():
        ranks = np.where(nan, top.dtype.type(0) if order.nan < 0 else ~top.dtype.type(0), ranks)
    return np.asarray(ranks)


def _sorting(ranks: Sequence[Array]) -> Array:
    """The positions in order. Ties keep theirs."""
    size = ranks[0].shape[-1]
    if len(ranks) > 1 or ranks[0].itemsize > 4 or size > 2**32:
        return np.lexsort(list(ranks[::-1]))
    # numpy's plain sort is vectorized, and many times quicker than its stable one.
    packed = ranks[0].astype(np.uint64) << np.uint64(32) | np.arange(size, dtype=np.uint64)
    packed.sort()
    return (packed & np.uint64(2**32 - 1)).view(np.int64)


def shortlist(key: Tensor, order: Order, count: int) -> Array | None:
    """The positions, in their order, of all that may be among the first `count`; None if that is most."""
    if 4 * count > key.shape[-1] or key.poison is not None or anywhere(may_be_nan(key)):
        return None
    lo, hi = _ends(key, order) or (order.numbers(key),) * 2
    sure, hopeful = (lo, hi) if order.descending else (hi, lo)
    place = key.shape[-1] - count if order.descending else count - 1
    bar = np.partition(sure, place)[..., place, None]
    listed = (hopeful >= bar if order.descending else hopeful <= bar).reshape(-1, key.shape[-1])
    longest = int(np.count_nonzero(listed, -1).max())
    if np.count_nonzero(listed) == longest * len(listed):
        return np.flatnonzero(listed).reshape(*key.shape[:-1], longest) % key.shape[-1]
    return np.argsort(~listed, kind="stable")[:, :longest].reshape(*key.shape[:-1], longest)


def in_order(
    rows: Sequence[Tensor], keys: Sequence[Tensor], orders: Sequence[Order], *, stable: bool
) -> list[Tensor]:
    """`rows` sorted. Ties keep their order, though unless it is `stable` the bounds admit any."""
    ranks = [_ranks(order.numbers(key), order) for key, order in zip(keys, orders, strict=True)]
    positions, axis = _sorting(ranks), len(keys[0].shape) - 1
    results = [at(x, positions) for x in rows]
    if floats.tracking():
        swaps = _may_swap(keys, orders, ranks, positions, stable)
        if swaps.any():
            starts = np.concatenate([np.ones((*swaps.shape[:-1], 1), np.bool_), ~swaps], -1)
            results = [_shuffled(x, starts) for x in results]
        for n, x in enumerate(rows):
            # The k-th of uncertain keys lies between the k-th of their least and of their greatest values.
            if x is keys[0] and (ends := _ends(x, orders[0])) and not anywhere(may_be_nan(x)):
                lo, hi = (np.sort(end)[..., :: -1 if orders[0].descending else 1] for end in ends)
                results[n] = _between(results[n], lo, hi)
        for key, order in zip(keys, orders, strict=True):
            # What comes of a NaN that the comparator does not place depends on the algorithm.
            nan = may_be_nan(key) & (
                order.nan == 0 or (key.bounds is not None and key.bounds.lo == key.bounds.lo)
            )
            if anywhere(np.asarray(nan)):
                lost = np.asarray(np.broadcast_to(nan, key.shape).any(-1, keepdims=True))
                results = [anything_where(lost, x) for x in results]
    return [x.tainted_by([poison_of(key, Along((axis,))) for key in keys]) for x in results]


def _may_swap(
    keys: Sequence[Tensor], orders: Sequence[Order], ranks: Sequence[Array], positions: Array, stable: bool
) -> Array:
    """For each two neighbours in order: whether anything may pass from one side of them to the other."""
    swaps, tied = np.zeros(positions[..., 1:].shape, np.bool_), np.True_
    for key, order, rank in zip(keys, orders, ranks, strict=True):
        if (ends := _ends(key, order)) is not None:
            lo, hi = (np.take_along_axis(_ranks(end, order), positions, -1) for end in ends)
            early, late = (hi, lo) if order.descending else (lo, hi)
            latest = np.maximum.accumulate(late, -1)[..., :-1]
            earliest = np.minimum.accumulate(early[..., ::-1], -1)[..., -2::-1]
            unsure = early != late
            if key is keys[0]:
                touches = (latest == earliest) & unsure.any(-1, keepdims=True)
                swaps |= (latest > earliest) | touches
            else:
                swaps |= tied & unsure.any(-1, keepdims=True)
        if not stable or key is not keys[-1]:
            ranked = np.take_along_axis(rank, positions, -1)
            tied = tied & (ranked[..., 1:] == ranked[..., :-1])
    return swaps if stable else swaps | tied


def _shuffled(x: Tensor, starts: Array) -> Tensor:
    """`x`, whose elements may each be any of those in their run. `starts` marks where each run begins."""
    flat, starts = x.reshape((-1,)), starts.ravel()
    shared = np.flatnonzero(~starts | np.append(~starts[1:], False))
    runs = np.cumsum(starts[shared]) - 1
    members = flat[shared]
    hulls = Into(runs, int(runs[-1]) + 1).fold(either, members[starts[shared]], members)
    return inserted(flat, shared, either(members, hulls[runs])).reshape(x.shape)

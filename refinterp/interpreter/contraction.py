"""Matrix products and convolutions of every layout, with their bounds, a tile at a time."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from refinterp.interpreter import floats, intervals, ints, iteration
from refinterp.interpreter.bilinear import Bilinear, tile
from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.context import current
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.iteration import Box, Window
from refinterp.interpreter.reductions import Sum, drawn
from refinterp.interpreter.rounding import narrow, quantum
from refinterp.interpreter.summation import INEXACT, Special, Summands, offset_reach, specials
from refinterp.interpreter.targets import Liberty
from refinterp.interpreter.tensor import (
    NOWHERE,
    FloatBounds,
    IntBounds,
    Tensor,
    anywhere,
    derived,
    merge_poison,
)
from refinterp.ir.affine import AffineMap, Expr
from refinterp.ir.types import F64, Array, FloatType, IntType

_PRODUCTS_A_STEP = 2**26


class ProductsMayOverflow(Exception):
    """The factors are narrower than the sum, and only their own type's products can tell what comes of it."""


class Factor(NamedTuple):
    """One side of the products. It is computed a tile at a time, so a converted one is never held whole."""

    dims: frozenset[int]  # the loops that it reads
    over: Callable[[Box], tuple[Tensor, AffineMap]]  # its part of a box, read by loops that start at 0

    @classmethod
    def of(cls, tensor: Tensor, map_: AffineMap) -> "Factor":
        window = Window(map_)
        return cls(window.dims, lambda box: window.cropped(tensor, box))

    def map(self, function: Callable[[Tensor], Tensor]) -> "Factor":
        def over(box: Box) -> tuple[Tensor, AffineMap]:
            part, map_ = self.over(box)
            return function(part), map_

        return Factor(self.dims, over)


class Loops(NamedTuple):
    """The loops of a sum of products, and where they read the two factors and write the result."""

    maps: tuple[AffineMap, ...]
    sizes: tuple[int, ...]

    @classmethod
    def of(cls, sizes: Sequence[int], *indices: Sequence[Expr]) -> "Loops":
        return cls(tuple(AffineMap(len(sizes), 0, tuple(index)) for index in indices), tuple(sizes))

    @classmethod
    def labelled(cls, a: Tensor, b: Tensor, *labels: Sequence[Hashable]) -> "Loops":
        """The factors and the result each have a label for every axis."""
        loops = list(dict.fromkeys(label for n in (2, 0, 1) for label in labels[n]))
        maps = tuple(AffineMap.selecting(len(loops), list(map(loops.index, group))) for group in labels)
        return cls(maps, iteration.loop_sizes(maps[:2], [a.shape, b.shape]))

    @property
    def terms(self) -> int:
        """Of each sum."""
        return math.prod(size for loop, size in enumerate(self.sizes) if loop not in self.maps[2].used_dims)


def contract(a: Tensor, b: Tensor, start: Tensor, maps: Sequence[AffineMap], sizes: Sequence[int]) -> Tensor:
    """`start` plus the sum of `a * b` over the loops that the last of the three maps lacks.

    All three have one element type, in which the products and the sum are formed. The last map only picks
    loops. `start` is a scalar or has the result's shape.
    """
    assert maps[2].positions is not None
    return contract_pairs([(Factor.of(a, maps[0]), Factor.of(b, maps[1]))], start, maps[2].positions, sizes)


def einsum(subscripts: str, a: Tensor, b: Tensor, start: Tensor) -> Tensor:
    """`contract` with its maps in numpy's notation: `"mk,kn->mn"`."""
    return contract(a, b, start, *Loops.labelled(a, b, *subscripts.replace("->", ",").split(",")))


def sum_products(a: Array, b: Array, maps: Sequence[AffineMap], sizes: Sequence[int]) -> Array:
    """`contract` on plain float64 arrays, for an op whose accuracy is stated in sums of magnitudes."""
    kept = maps[2].positions
    assert kept is not None
    total = np.zeros([sizes[dim] for dim in kept])
    if 0 not in sizes:
        pair = Factor.of(Tensor(F64, a), maps[0]), Factor.of(Tensor(F64, b), maps[1])
        for where, tiles in _tiles([pair], kept, sizes):
            total[where] = sum(product(x.values, y.values) for product, x, y in tiles)
    return total


def contract_pairs(
    pairs: Sequence[tuple[Factor, Factor]], start: Tensor, kept: Sequence[int], sizes: Sequence[int]
) -> Tensor:
    """One sum of the products of each pair. Float factors may be narrower than the sum."""
    run, shape = current(), [sizes[dim] for dim in kept]
    run.reserve(shape, start.type)
    start = start.broadcast_to(shape)
    if 0 in sizes:
        return start
    run.step(math.prod(sizes) // _PRODUCTS_A_STEP)
    summed = _integers if isinstance(start.type, IntType) else _floats
    totals = Canvas.blank(start.type, shape)
    for where, tiles in _tiles(pairs, kept, sizes):
        totals.write(where, summed(start[where], tiles))
    return totals.snapshot()


class _Part:
    """A factor's part of a tile, in float64. Each figure is worked out once, for all tiles that share it."""

    def __init__(self, tensor: Tensor, map_: AffineMap) -> None:
        self.tensor, self.map = tensor, map_

    @cached_property
    def values(self) -> Array:
        return self.tensor.data.astype(np.float64, copy=False)

    @cached_property
    def bounds(self) -> FloatBounds:
        return intervals.operand(self.tensor)

    @cached_property
    def is_finite(self) -> bool:
        if isinstance(x := self.tensor.bounds, FloatBounds):
            return not anywhere(x.nan) and intervals.is_finite(x)
        return bool(self._sizes.max() < np.inf)

    @cached_property
    def _sizes(self) -> Array:
        return np.abs(self.values)

    @cached_property
    def _is_special(self) -> Array:
        return np.asarray(specials(self.bounds) != 0)

    @cached_property
    def finite(self) -> Array:
        """The values, with 0 for whatever may be infinite or NaN. So too in `sizes` and `offsets`."""
        return self.values if self.is_finite else np.where(self._is_special, 0, self.values)

    @cached_property
    def sizes(self) -> Array:
        return self._sizes if self.is_finite else np.abs(self.finite)

    @cached_property
    def spans(self) -> Array:
        """The sizes, had the offsets in them been hoisted out of the sum."""
        reach = offset_reach(self.tensor.bounds) if isinstance(self.tensor.bounds, FloatBounds) else None
        return self.sizes if reach is None else np.maximum(self.sizes, reach)

    @cached_property
    def drawn(self) -> Array:
        return drawn(self.tensor).astype(np.float64 if self.tensor.type == F64 else np.float32, copy=False)

    @cached_property
    def offsets(self) -> Array | None:
        """How far each factor may be from its value."""
        if self.tensor.bounds is None:
            type_ = floats.type_of(self.tensor)
            if type_.width < 16 or not (tiny := self.sizes < type_.min_normal).any():
                return None
            return (
                self.sizes * tiny if (tiny & (self.sizes > 0)).any() else None
            )  # a subnormal may be flushed
        offsets = np.maximum(self.values - self.bounds.lo, self.bounds.hi - self.values)
        return offsets if self.is_finite else np.where(self._is_special, 0, offsets)

    @cached_property
    def reach(self) -> Array:
        return self.sizes if self.offsets is None else self.sizes + self.offsets

    @cached_property
    def is_sparse(self) -> bool:
        sample = self.reach.flat[:: 1 + self.reach.size // 999]
        return bool(2 * np.count_nonzero(sample) < sample.size)

    @cached_property
    def first_quantum(self) -> Array:
        return np.asarray(quantum(self.finite.flat[:64]).min())

    @cached_property
    def quantum(self) -> Array:
        return np.asarray(quantum(self.finite).min())

    def signs(self) -> Array:
        """Each finite value as -1, 0 or 1, so that their products show just what the others do to a sum."""
        return np.where(np.isfinite(self.values), np.sign(self.values), self.values).astype(np.float32)

    def doubts(self) -> tuple[Array, Array, Array]:
        """Marks for the special elements, for those that only may be so, and for those of unsure sign."""
        x = self.bounds
        perhaps = self._is_special & ((x.lo < x.hi) | (x.nan & (x.lo == x.hi)))
        unsure = (x.lo < x.hi) & (x.lo <= 0) & (x.hi >= 0)
        return self._is_special.astype(np.float32), perhaps.astype(np.float32), unsure.astype(np.float32)


_Tiles = Iterator[tuple[Bilinear, _Part, _Part]]


def _tiles(
    pairs: Sequence[tuple[Factor, Factor]], kept: Sequence[int], sizes: Sequence[int]
) -> Iterator[tuple[tuple[slice, ...], _Tiles]]:
    """Each block of the result, with the tiles that add up to it."""
    block = tile(sizes, pairs[0][0].dims, pairs[0][1].dims, kept)
    latest: dict[Factor, tuple[list[range], _Part]] = {}

    def part(factor: Factor, box: Box) -> _Part:
        spans = [box[dim] for dim in factor.dims]
        if factor not in latest or latest[factor][0] != spans:
            latest.pop(factor, None)
            latest[factor] = spans, _Part(*factor.over(box))
        return latest[factor][1]

    def inside(outer: Box) -> _Tiles:
        summed = [dim for dim in range(len(sizes)) if dim not in kept]
        for box in current().in_turn(iteration.boxes(outer, block, summed)):
            for a, b in pairs:
                x, y = part(a, box), part(b, box)
                yield Bilinear(x.map, y.map, kept, [len(span) for span in box]), x, y

    for outer in iteration.boxes(iteration.whole(sizes), block, kept):
        yield iteration.slices(tuple(outer[dim] for dim in kept)), inside(outer)


def _poison(product: Bilinear, a: Tensor, b: Tensor) -> Array | None:
    found = []
    for position, x in enumerate((a, b)):
        if x.poison is not None and (cause := x.poison.max()):
            marks = [np.ones(a.shape, np.float32), np.ones(b.shape, np.float32)]
            marks[position] = (x.poison != 0).astype(np.float32)
            found.append(np.where(product(*marks) > 0, cause, np.uint16(0)))
    return merge_poison(found)


def _integers(total: Tensor, tiles: _Tiles) -> Tensor:
    type_ = ints.type_of(total)
    for product, *parts in tiles:
        a, b = (_settled(part.tensor) for part in parts)
        x, y = (ints.read(t.data, type_, Reading.SIGNED) for t in (a, b))
        largest = product.terms * math.prod(max(-int(t.min()), int(t.max())) for t in (x, y))
        # Every partial sum is an integer that the float type holds, so BLAS is exact. Otherwise int64 wraps.
        dtype = np.float32 if largest <= 2**24 else np.float64 if largest <= 2**53 else np.int64
        sums = product(x.astype(dtype), y.astype(dtype)).astype(np.int32 if largest < 2**31 else np.int64)
        bounds = None
        if a.bounds is not None or b.bounds is not None:
            (x_size, x_off), (y_size, y_off) = _deviation(a, x), _deviation(b, y)
            off = product(x_off, y_size + y_off) + product(x_size, y_off)
            unknown = off >= 2.0 ** min(type_.width - 1, 52)
            off = np.where(unknown, 0, off).astype(np.int64)
            bounds = IntBounds(ints.wrap(sums - off, type_), ints.wrap(sums + off, type_))
            bounds = ints.everything_where(unknown, bounds, type_)
        terms = derived(type_, ints.wrap(sums, type_), (), bounds).tainted_by([_poison(product, a, b)])
        total = ints.add(total, terms)
    return total


def _settled(x: Tensor) -> Tensor:
    """Integers that rounding may move by one, as the current execution finds them."""
    run = current()
    if run.settings.execution is None or x.bounds is None:
        return x
    lo, hi = ints.ends(x, Reading.SIGNED)
    if (hi.astype(np.float64) - lo > 1).any():
        return x
    return Tensor(
        x.type, np.where(run.random.random(x.shape, np.float32) < 0.5, x.bounds.lo, x.bounds.hi), x.poison
    )


def _deviation(x: Tensor, value: Array) -> tuple[Array, Array]:
    """The magnitude of each integer, and how far from it the element may be."""
    lo, hi, centre = ints.exactly(*ints.ends(x, Reading.SIGNED), value)
    return np.abs(value.astype(np.float64)), np.asarray(np.maximum(centre - lo, hi - centre)).astype(
        np.float64
    )


def _floats(start: Tensor, tiles: _Tiles) -> Tensor:
    type_, settings, total = floats.type_of(start), current().settings, Sum(start, contraction=True)
    for product, x, y in tiles:
        if (
            factors := floats.type_of(x.tensor)
        ) != type_ and not x.reach.max() * y.reach.max() <= factors.max:
            raise ProductsMayOverflow
        sums, summands = np.zeros(()), None
        if settings.execution is None or settings.accuracy is not None:
            sums = product(x.values, y.values)
            summands = None if settings.accuracy is None else _summands(product, x, y, sums, type_)
            sums = _refined(product, x.values, y.values, sums) if type_ == F64 else sums
        total.include(sums, summands, _poison(product, x.tensor, y.tensor))
        if settings.execution is not None:
            total.execute(partial(_executed, product, x, y, type_))
    return total.total()


def _refined(product: Bilinear, x: Array, y: Array, sums: Array) -> Array:
    """Float64 products summed in more than float64: the factors' leading bits multiply and add exactly."""
    bits = (53 - product.terms.bit_length()) // 2
    heads = []
    for factor in (x, y):
        _, exponent = np.frexp(np.abs(factor).max())
        heads.append(np.ldexp(np.trunc(np.ldexp(factor, bits - exponent)), exponent - bits))
    tails = product(x - heads[0], y) + product(heads[0], y - heads[1])
    refined = product(*heads).astype(np.longdouble) + tails
    return np.where(np.isfinite(refined), refined, sums)


def _summands(product: Bilinear, x: _Part, y: _Part, sums: Array, type_: FloatType) -> Summands:
    """By the reference's sums, the sums of magnitudes, and how far uncertain factors can move them."""
    ordinary = x.is_finite and y.is_finite
    sums = sums if ordinary else product(x.finite, y.finite)
    mass = product(x.spans, y.spans)
    drifts = [product(x.offsets, y.sizes)] if x.offsets is not None else []
    drifts += [product(x.reach, y.offsets)] if y.offsets is not None else []
    count = np.asarray(product.terms)
    if x.is_sparse or y.is_sparse:
        count = product(*(((z.reach != 0) | (z.spans != 0)).astype(np.float32) for z in (x, y))).astype(
            np.float64
        )

    # A few factors usually show that no sum is exact, and spare the look at all of them.
    step, room = INEXACT, 2.0 ** (type_.precision + 1)
    may_be_exact = not current().may(Liberty.INEXACT_CONTRACTIONS)
    if may_be_exact and (mass <= x.first_quantum * y.first_quantum * room).any():
        step = np.asarray(x.quantum * y.quantum)
    if (factors := floats.type_of(x.tensor)) != type_:  # each product may be rounded to the factors' type
        exact = step >= factors.min_normal and x.reach.max() * y.reach.max() <= step * 2.0**factors.precision
        if drifts or not exact:
            most = mass + sum(drifts)
            drifts.append(
                most * factors.unit_roundoff * (1 + 2.0**-10) + np.minimum(most, count * factors.min_normal)
            )

    lo = hi = sums
    positive = mass / 2 + sums / 2
    negative = mass - positive
    if drifts:
        drift = sum(drifts[1:], drifts[0])
        lo, hi, positive, negative = sums - drift, sums + drift, positive + drift, negative + drift
        step = step if step is INEXACT else np.where(drift > 0, 0, step)
    summands = Summands(lo, hi, positive, negative, step, count)
    return summands if ordinary else summands._replace(special=_specials(product, x, y))


def _specials(product: Bilinear, x: _Part, y: _Part) -> Array:
    outcome = product(x.signs(), y.signs())
    flags = specials(FloatBounds(outcome, outcome, np.isnan(outcome), NOWHERE))
    (x_special, x_perhaps, x_unsure), (y_special, y_perhaps, y_unsure) = x.doubts(), y.doubts()
    doubts = [
        (x_special, y_unsure),
        (x_unsure, y_special),
        (x_perhaps, np.ones_like(y_special)),
        (np.ones_like(x_special), y_perhaps),
    ]
    anything = np.uint8(Special.MAY_BE_NAN | Special.MAY_BE_INF | Special.MAY_BE_NEG_INF)
    for a, b in doubts:
        if a.any() and b.any():
            flags = np.where(product(a, b) > 0, anything, flags)
    return flags


def _executed(product: Bilinear, x: _Part, y: _Part, type_: FloatType, total: Array) -> Array:
    execution, factors = current().settings.execution, floats.type_of(x.tensor)
    total = _in_order(product, x.drawn, y.drawn, factors, type_, total)
    if execution is not None and execution.hoists and (x.spans is not x.sizes or y.spans is not y.sizes):
        # Each of the two hoisted sums errs as one of half the spans does.
        a, b = (z.drawn if z.spans is z.sizes else (z.spans / 2).astype(z.drawn.dtype) for z in (x, y))
        error = _in_order(product, a, b, factors, type_, np.zeros(total.shape)) - product(
            a.astype(np.float64), b
        )
        total = total + np.where(np.isfinite(error), error, 0)
    return total


def _in_order(
    product: Bilinear, x: Array, y: Array, factors: FloatType, type_: FloatType, total: Array
) -> Array:
    """`total` plus the products, really added up as the current execution does it."""
    run = current()
    execution = run.settings.execution
    assert execution is not None
    left, right, layout = product.matrices(x, y, as_written=True)
    turns, tile = (
        execution.turns(product.terms, run.random),
        execution.tile if product.terms >= 8 * execution.tile else 1,
    )
    left, right = left[..., turns], right[:, turns]
    total = layout.undone(total).reshape(len(left), left.shape[1], right.shape[2])
    truncating = run.may(Liberty.TRUNCATES_CONTRACTIONS)
    totals = np.empty(total.shape, np.float64)
    for part in iteration.cuts(total.shape, keeping=[2]):
        a, b, sums = left[part[:2]], right[part[0]], total[part]
        at_once = tile * max(1, iteration.BLOCK * 4 // sums.size)
        for first in range(0, product.terms, at_once):
            span = slice(first, first + at_once)
            terms = _products(a[..., span], b[:, span], tile)
            sums = execution.added(
                sums,
                terms if factors == type_ else narrow(terms, factors).astype(terms.dtype),
                type_,
                truncating=truncating,
            )
        totals[part] = sums
    return layout(totals)


def _products(a: Array, b: Array, tile: int) -> Array:
    """The terms of a product of matrices, each the sum of `tile` of them, along a new first axis."""
    if tile == 1:
        return np.multiply(np.moveaxis(a, 2, 0)[..., None], np.moveaxis(b, 1, 0)[:, :, None], order="C")
    starts = range(0, a.shape[2], tile)
    terms = np.empty((len(starts), len(a), a.shape[1], b.shape[2]), a.dtype)
    for term, k in zip(terms, starts, strict=True):
        np.matmul(a[..., k : k + tile], b[:, k : k + tile], out=term)
    return terms

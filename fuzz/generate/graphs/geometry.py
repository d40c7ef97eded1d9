"""The shape rules of both dialects: how each kind of op is drawn to fit its operand, and what it gives."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import zip_longest
from operator import mul

from ..draw import Draw
from ..families.convolution import Sweep, draw_slide
from ..graph import Graph
from ..sizes import ONE, Shape, Size, volume


def is_static(shape: Shape) -> bool:
    return not any(size.dynamic for size in shape)


def mapped(size: Size, rule: Callable[[int], int]) -> Size:
    return Size(tuple(map(rule, size.values)), size.dynamic)


def product(sizes: Sequence[Size]) -> Size:
    return reduce(mul, sizes) if sizes else ONE


def resized(shape: Shape, axis: int, size: Size | int) -> Shape:
    return (*shape[:axis], Size.of(size), *shape[axis + 1 :])


def reduced(shape: Shape, axes: Sequence[int], *, keep: bool) -> Shape:
    return tuple(ONE if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes)


def joined(shapes: Sequence[Shape], axis: int) -> Shape:
    return resized(shapes[0], axis, sum((shape[axis] for shape in shapes[1:]), shapes[0][axis]))


def broadcast_shape(*shapes: Shape) -> Shape | None:
    columns = [set(sizes) - {ONE} for sizes in zip_longest(*(s[::-1] for s in shapes), fillvalue=ONE)]
    return None if any(len(c) > 1 for c in columns) else tuple(c.pop() if c else ONE for c in columns[::-1])


def matmul_shape(left: Shape, right: Shape) -> Shape:
    batch = broadcast_shape(left[:-2], right[:-2]) or ()
    return (*batch, *left[-2:-1], *right[-1:] * (len(right) > 1))


def narrowed(draw: Draw, shape: Shape) -> Shape:
    """A shape that broadcasts to `shape`: all of it, one axis of it, or any part."""
    kept = draw.choice(
        (range(len(shape)), [len(shape) - 1], [1], [], draw.subset(range(len(shape))), range(len(shape)))
    )
    sizes = tuple(size if axis in kept else ONE for axis, size in enumerate(shape))
    return sizes[draw.choice((0, min(kept, default=len(shape)))) if shape else 0 :]


def draw_axes(draw: Draw, rank: int) -> list[int]:
    """At least one axis, in any order."""
    some = draw.shuffled(range(rank))[: draw.integer(1, rank)]
    return draw.choice(([rank - 1], some[:1], sorted(some), some))


def draw_order(draw: Draw, rank: int) -> list[int]:
    """A permutation, most often one that models have."""
    axes = list(range(rank))
    swapped, last, first = (
        axes[:-2] + axes[:-3:-1],
        axes[:1] + axes[2:] + axes[1:2],
        axes[:1] + axes[:0:-1][:1],
    )
    return draw.choice((swapped, last, first + axes[1:-1], draw.shuffled(axes), draw.shuffled(axes)))


def divisors(number: int) -> list[int]:
    return [n for n in range(1, number + 1) if number % n == 0]


def draw_reshaped(draw: Draw, shape: Shape) -> Shape:
    """As many elements, with axes merged, split, added or dropped."""
    sizes = list(shape)
    for _ in range(draw.choice((1, 1, 2, 3))):
        axis = draw.integer(0, len(sizes))
        how = draw.choice(("merge", "split", "add", "drop"))
        if how == "merge" and len(sizes) > 1:
            axis = min(axis, len(sizes) - 2)
            sizes[axis : axis + 2] = [product(sizes[axis : axis + 2])]
        elif how == "split" and axis < len(sizes) < 5 and not sizes[axis].dynamic:
            outer = draw.choice(divisors(sizes[axis].most))
            sizes[axis : axis + 1] = [Size.of(outer), sizes[axis] // outer]
        elif how == "drop" and ONE in sizes:
            sizes.remove(ONE)
        elif len(sizes) < 5:
            sizes.insert(axis, ONE)
    return tuple(sizes)


def room(graph: Graph, shape: Sequence[Size], most: int) -> Size:
    """A size for one more axis."""
    return Size.of(graph.sizes.number(min(most, 2 * graph.sizes.budget // max(volume(shape), 1))))


@dataclass(frozen=True)
class Cut:
    """`count` elements of a static axis, from `start` on. `step` may be negative."""

    axis: int
    start: int
    count: int
    step: int = 1

    @property
    def last(self) -> int:
        return self.start + (self.count - 1) * self.step


def draw_cuts(draw: Draw, shape: Shape) -> list[Cut]:
    cuts = []
    for axis in (axis for axis in draw_axes(draw, len(shape)) if not shape[axis].dynamic):
        size, step = shape[axis].most, draw.choice((1, 1, 1, 2, 3, -1, -2))
        start = draw.choice((0, min(1, size - 1), draw.below(size)))
        most = (size - 1 - start) // abs(step) + 1
        count = draw.choice((most, draw.integer(1, most)))
        cuts.append(Cut(axis, start if step > 0 else size - 1 - start, count, step))
    return cuts


def cut_shape(shape: Shape, cuts: Sequence[Cut]) -> Shape:
    return reduce(lambda so_far, cut: resized(so_far, cut.axis, cut.count), cuts, shape)


@dataclass(frozen=True)
class Padding:
    """A negative amount takes elements away."""

    low: int = 0
    high: int = 0
    interior: int = 0

    def of(self, size: Size) -> Size:
        return mapped(size, lambda n: n + (n - 1) * self.interior + self.low + self.high)


def draw_paddings(draw: Draw, shape: Shape, axes: Sequence[int], *, crops: bool = False) -> list[Padding]:
    def amount(size: Size) -> int:
        return draw.integer(-min(2, (size.least - 1) // 2) if crops else 0, 3)

    return [Padding(amount(size), amount(size)) if n in axes else Padding() for n, size in enumerate(shape)]


def padded(shape: Shape, paddings: Sequence[Padding]) -> Shape:
    return tuple(map(Padding.of, paddings, shape))


def reach(sweep: Sweep) -> int:
    return (sweep.taps - 1) * sweep.dilation + 1


def draw_sweeps(graph: Graph, sizes: Sequence[Size], *, pooling: bool = False) -> list[Sweep]:
    """A window for each size. With `pooling`, no amount of padding is as wide as the window has taps."""
    draw, sweeps = graph.draw, []
    is_padded, is_lopsided = draw.chance(0.6), draw.chance(0.3)
    for size in sizes:
        sweep = draw_slide(graph, size, draw.choice((3, 2, 1, 3, 2, 4, 5)), padded=is_padded)
        if is_lopsided:
            sweep = replace(sweep, low=sweep.low + draw.below(2), high=sweep.high + draw.below(3))
        if pooling:
            sweep = replace(sweep, low=min(sweep.low, sweep.taps - 1), high=min(sweep.high, sweep.taps - 1))
        fits = reach(sweep) <= size.least + sweep.low + sweep.high
        sweeps.append(sweep if fits else Sweep(1, sweep.stride, 1, 0, 0))
    return sweeps


def unpadded(sweep: Sweep, size: Size) -> Sweep:
    return replace(sweep, taps=min(sweep.taps, (size.least - 1) // sweep.dilation + 1), low=0, high=0)


def positions_rounded_up(sweep: Sweep, size: Size) -> Size:
    """The last window may reach past the padding, but may not start in it."""

    def count(length: int) -> int:
        steps = math.ceil((length + sweep.low + sweep.high - reach(sweep)) / sweep.stride)
        return steps + (steps * sweep.stride < length + sweep.low)

    return mapped(size, count)


def draw_groups(graph: Graph, channels: Size, positions: Sequence[Size]) -> tuple[int, Size]:
    """The number of groups of a convolution, and of the channels that it gives."""
    choices = [1] if channels.dynamic else divisors(channels.most)
    groups = graph.draw.choice((1, 1, choices[-1], graph.draw.choice(choices)))
    return groups, room(graph, (*positions, Size.of(groups)), 33 if groups == 1 else 3) * groups

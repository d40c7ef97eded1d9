"""How a kernel slides over an image: the loops of every dialect's convolutions and poolings.

Which geometries are legal, and in what type a sum is formed, is each dialect's own affair.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from refinterp.interpreter import floats, intervals, iteration
from refinterp.interpreter.context import current
from refinterp.interpreter.contraction import Loops
from refinterp.interpreter.numbers import number
from refinterp.interpreter.tensor import Tensor, padded
from refinterp.ir.affine import Binary, Dim, Expr
from refinterp.ir.types import Array


@dataclass(frozen=True)
class Slide:
    """One axis."""

    size: int  # of the input
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0  # the padding. A negative one cuts elements off
    after: int = 0
    spread: int = 1  # how far apart the input's elements are set, with padding between them
    ceil: bool = False  # whether a last window may reach past the padding

    @property
    def span(self) -> int:
        return max((self.kernel - 1) * self.dilation + 1, 0)

    @property
    def extent(self) -> int:
        """Of the input, once it is spread."""
        return max((self.size - 1) * self.spread + 1, 0)

    @property
    def travel(self) -> int:
        return self.before + self.extent + self.after - self.span

    @property
    def outputs(self) -> int:
        count = self.travel // self.stride + 1
        if self.ceil and self.travel % self.stride and count * self.stride < self.before + self.extent:
            count += 1
        return max(count, 0) if self.travel + self.span else 0

    def position(self, output: Dim, tap: Dim | int) -> Expr:
        """In the padded input."""
        return Binary("+", Binary("*", output, self.stride), Binary("*", tap, self.dilation))

    def starts(self) -> Array:
        """Where in the input each window begins."""
        return np.arange(self.outputs) * self.stride - self.before

    def inside(self, *, with_padding: bool = False) -> tuple[Array, Array]:
        """For each window, where its first tap inside the input lies, and how many are inside."""
        low, high = (-self.before, self.extent + self.after) if with_padding else (0, self.extent)
        starts = self.starts()
        first, stop = (np.clip(-((starts - end) // self.dilation), 0, self.kernel) for end in (low, high))
        return starts + first * self.dilation, np.maximum(stop - first, 0)


def counts(slides: Sequence[Slide], *, with_padding: bool = False) -> Array:
    """How many elements of the input each window holds."""
    return np.asarray(reduce(np.multiply.outer, (s.inside(with_padding=with_padding)[1] for s in slides)))


def along_every_axis(x: Tensor, slides: Sequence[Slide], first: int) -> list[Slide]:
    """`slides` are for the axes from `first` on. The others get windows of one element."""
    return [*map(Slide, x.shape[:first]), *slides, *map(Slide, x.shape[first + len(slides) :])]


def with_padding(x: Tensor, slides: Sequence[Slide], value: Tensor, first: int = 0) -> Tensor:
    """Up to the end of the last window, at least."""
    slides = along_every_axis(x, slides, first)
    overhangs = (max((s.outputs - 1) * s.stride - s.travel, 0) * s.ceil for s in slides)
    after = [s.after + overhang for s, overhang in zip(slides, overhangs, strict=True)]
    return padded(x, [s.before for s in slides], after, value, [s.spread - 1 for s in slides])


def convolution(
    batch: int, groups: int, outputs: int, inputs: int, slides: Sequence[Slide], *, channels_last: bool
) -> Loops:
    """Over a padded image. `outputs` and `inputs` count the channels of one group.

    The image is [N, G, C, ...], the weights are [G, M, C, ...] and the result is [N, G, M, ...].
    With `channels_last` they are [N, ..., G, C], [G, M, ..., C] and [N, ..., G, M].
    """
    sizes = [batch, groups, outputs, inputs, *(s.outputs for s in slides), *(s.kernel for s in slides)]
    n, g, m, c, *spatial = map(Dim, range(len(sizes)))
    places, taps = spatial[: len(slides)], spatial[len(slides) :]
    read = list(map(Slide.position, slides, places, taps))
    if channels_last:
        return Loops.of(sizes, [n, *read, g, c], [g, m, *taps, c], [n, *places, g, m])
    return Loops.of(sizes, [n, g, c, *read], [g, m, c, *taps], [n, g, m, *places])


def has_unbounded_weights(weights: Tensor) -> Array:
    """For each [G, M]. Products with padding may be skipped, and then an infinite weight makes no NaN."""
    if weights.bounds is None:
        finite = np.isfinite(floats.wide(weights))
    else:
        bounds = intervals.float_bounds(weights)
        finite = np.isfinite(intervals.magnitude(bounds)) & ~bounds.nan
    return np.asarray(~finite.all(tuple(range(2, finite.ndim))))


def pooling(slides: Sequence[Slide]) -> Loops:
    """Over a padded tensor, with a slide for every axis, and over a kernel.

    There is a loop for each axis of the result, and then one for each along which a window is not 1 long.
    """
    long = [axis for axis, slide in enumerate(slides) if slide.kernel != 1]
    sizes = [*(s.outputs for s in slides), *(slides[axis].kernel for axis in long)]
    places, taps = list(map(Dim, range(len(slides)))), list(map(Dim, range(len(slides), len(sizes))))
    tap_of = dict(zip(long, taps, strict=True))
    read = [slide.position(places[axis], tap_of.get(axis, 0)) for axis, slide in enumerate(slides)]
    return Loops.of(sizes, read, taps, places)


def summing(x: Tensor, slides: Sequence[Slide], first: int) -> tuple[Loops, Tensor, Tensor]:
    """The sum of each window, as a contraction: its loops, `x` padded with zeros, and a kernel of ones."""
    loops = pooling(along_every_axis(x, slides, first))
    ones = number(x.type, 1).broadcast_to(loops.sizes[len(x.shape) :])
    return loops, with_padding(x, slides, number(x.type, 0), first), ones


def extremes(
    pick: Callable[[Tensor, Tensor], Tensor], x: Tensor, slides: Sequence[Slide], first: int
) -> Tensor:
    """One axis after the other. Padding takes no part: a window that is cut short repeats its last element.

    A window that holds only padding gives any element, for the caller to poison.
    """
    if not x.size:
        return number(x.type, 0).broadcast_to([s.outputs for s in along_every_axis(x, slides, first)])
    for axis, slide in enumerate(slides, start=first):
        starts, count = slide.inside()
        taps = range(int(count.max(initial=1)))
        current().step(len(taps))
        places = (starts + np.minimum(tap, count - 1) * slide.dilation for tap in taps)
        takes = (partial(np.take, indices=place, axis=axis, mode="clip") for place in places)
        x = reduce(partial(iteration.each, pick), map(x.map, takes))
    return x

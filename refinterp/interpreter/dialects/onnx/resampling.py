"""`Resize` and `GridSample`: each output is a weighted sum of the inputs round a coordinate.

Implementations work the coordinate out in float32, each by its own formula. So it has a slack, and within
that of a tie, either neighbour is nearest.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from refinterp.interpreter import convert, floats, functions, intervals
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.onnx.arithmetic import converted, each, or_else
from refinterp.interpreter.dialects.onnx.indexing import gather
from refinterp.interpreter.dialects.onnx.operators import (
    Ints,
    axes_in,
    choice,
    int64,
    integers,
    node,
    operator,
    require,
    settled,
    taken,
)
from refinterp.interpreter.dialects.onnx.products import einsum
from refinterp.interpreter.numbers import is_float, number, reading_of, unspecified
from refinterp.interpreter.selection import take, where
from refinterp.interpreter.tensor import IntBounds, Tensor, derived, padded, stack
from refinterp.ir.types import F32, F64, I64, Array

SLACK = 8 * F32.unit_roundoff  # relative to the size of the axis
_NEAREST: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def weight_at(mode: str, distance: Array, a: float = -0.75) -> Array:
    """The triangle, or Keys's cubic."""
    d = np.abs(distance)
    if mode == "linear":
        return np.asarray(np.maximum(1 - d, 0))
    return np.where(
        d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, np.where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0)
    )


def _index(at: Callable[[Array], Array], position: Array, slack: Array | float) -> Tensor:
    """`at` of the position, with bounds that hold its value anywhere within the slack."""
    data = at(position).astype(np.int64)
    ends = np.stack([at(position - slack), data, at(position + slack)]).astype(np.int64)
    unsure = floats.tracking() and (ends != data).any()
    return derived(I64, data, (), IntBounds(ends.min(0), ends.max(0)) if unsure else None)


def with_slack(y: Tensor, x: Tensor, slack: Array | float) -> Tensor:
    """A coordinate that is off by `slack` moves a result by a few times that share of the largest input."""
    if not floats.tracking():
        return y
    sizes = intervals.magnitude(intervals.float_bounds(x))
    unit = floats.type_of(x).unit_roundoff
    y = floats.blurred(y, absolute=(4 * slack + 8 * unit) * sizes[np.isfinite(sizes)].max(initial=0))
    if not np.isfinite(floats.wide(x)).all():  # a tap of weight 0 may be taken, even along an axis that stays
        y = or_else(y, partial(Tensor, y.type, np.full_like(y.data, np.nan)))
    return unspecified(~np.isfinite(floats.wide(y)), y)  # or it may be skipped


def _positions(mode: str, size: int, count: int, scale: float, start: float, end: float) -> Array:
    """Where in the input each of `count` outputs lies."""
    x, last = np.arange(count, dtype=np.float64), size - 1
    centred = (x + 0.5) / scale - 0.5
    steps = x / max(count - 1, 1)
    formulas = {
        "half_pixel": centred,
        "half_pixel_symmetric": centred + size / 2 * (1 - count / (size * scale)),
        "pytorch_half_pixel": centred * (count > 1),
        "align_corners": steps * last,
        "asymmetric": x / scale,
        "tf_half_pixel_for_nn": centred + 0.5,
        "tf_crop_and_resize": (start + (steps if count > 1 else x + 0.5) * (end - start)) * last,
    }
    return np.asarray(formulas[choice("coordinate_transformation_mode", mode, *formulas)])


def _targets(
    shape: Ints, scales: Tensor | Ints | None, sizes: Tensor | None, policy: str
) -> list[tuple[int, float]]:
    """The size and the scale of each axis that is resized."""
    factors = np.ravel(settled(scales) if isinstance(scales, Tensor) else scales or [])
    require(bool(factors.size) != bool(sizes and sizes.size), "it needs either scales or sizes")
    if factors.size or sizes is None:
        require((factors > 0).all(), "a scale is not positive")
        return [(int(np.float32(n) * np.float32(f)), float(f)) for n, f in zip(shape, factors, strict=True)]
    targets = [(count, count / n) for n, count in zip(shape, integers(sizes), strict=True)]
    if choice("keep_aspect_ratio_policy", policy, "stretch", "not_larger", "not_smaller") == "stretch":
        return targets
    scale = (min if policy == "not_larger" else max)(scale for _, scale in targets)
    return [(math.floor(scale * n + 0.5), scale) for n in shape]


@operator("Resize")
def resize(
    x: Tensor,
    roi: Tensor | None = None,
    scales: Tensor | Ints | None = None,
    sizes: Tensor | None = None,
    *,
    mode: str,
    coordinate_transformation_mode: str = "asymmetric",
    nearest_mode: str = "floor",
    antialias: int = 0,
    axes: Ints | None = None,
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: str = "stretch",
) -> Tensor:
    """One axis after another."""
    if node().version < 11 and roi is not None:
        current().unsupported("version 10, which does not say how coordinates are mapped,")
    choice("mode", mode, "nearest", "linear", "cubic")
    rank, transform = len(x.shape), coordinate_transformation_mode
    chosen = range(rank) if axes is None else axes_in(rank, axes)
    targets = _targets([x.shape[axis] for axis in chosen], scales, sizes, keep_aspect_ratio_policy)
    crops = transform == "tf_crop_and_resize"
    region = (
        settled(roi).astype(float).reshape(2, -1).T.tolist() if crops and roi else [(0, 1)] * len(targets)
    )
    rounded = _NEAREST[choice("nearest_mode", nearest_mode, *_NEAREST)]
    y, outside, borderline = x if mode == "nearest" or is_float(x) else converted(x, F32), False, False
    for axis, (count, scale), (start, end) in zip(chosen, targets, region, strict=True):
        size = x.shape[axis]
        if (count, scale, start, end) == (size, 1, 0, 1):
            continue
        current().reserve((*y.shape[:axis], count, *y.shape[axis + 1 :]), F64)
        position = _positions(transform, size, count, scale, start, end)
        exact = math.frexp(scale)[0] == 0.5 and not crops and transform != "align_corners"
        slack = 0 if exact else SLACK * size
        if mode == "nearest":
            index = _index(partial(_clamped, rounded, size), position, slack)
            y = gather(y, index, axis=axis)
        else:
            stretch = min(scale, 1) if antialias else 1
            weights = partial(weight_at, mode, a=cubic_coeff_a)
            reach = math.ceil((1 if mode == "linear" else 2) / stretch)
            y = with_slack(_filtered(y, axis, position, reach, stretch, weights, exclude_outside), y, slack)
        if crops:
            beyond = np.maximum(-position, position - (size - 1)).reshape(-1, *[1] * (rank - axis - 1))
            outside, borderline = outside | (beyond > 0), borderline | ((abs(beyond) < slack) & (beyond != 0))
    if y.type != x.type:  # ONNX does not say how it is rounded
        nearest = _to_integers(functions.round_even, y, x)
        y = or_else(nearest, partial(_to_integers, functions.trunc, y, x))
    if not crops:
        return y
    return unspecified(
        np.asarray(borderline), where(np.asarray(outside), number(x.type, extrapolation_value), y)
    )


def _clamped(rounded: Callable[[Array], Array], size: int, position: Array) -> Array:
    return np.asarray(rounded(position).clip(0, size - 1))


def _to_integers(rounding: Callable[[Tensor], Tensor], y: Tensor, like: Tensor) -> Tensor:
    return each(
        lambda y: convert.float_to_int(rounding(y), like.type, reading_of(like.type), saturate=True), y
    )


def _filtered(
    x: Tensor,
    axis: int,
    position: Array,
    reach: int,
    stretch: float,
    weight: Callable[[Array], Array],
    exclude: int,
) -> Tensor:
    current().reserve((x.size // x.shape[axis], position.size, 2 * reach), x.type)
    taps = np.floor(position).astype(np.int64)[:, None] + np.arange(1 - reach, reach + 1)
    weights = weight((taps - position[:, None]) * stretch)
    if exclude:
        weights = weights * ((taps >= 0) & (taps < x.shape[axis]))
    factors = floats.number(floats.type_of(x), weights / weights.sum(1, keepdims=True))
    rows = x.reshape((math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])))
    y = einsum(taken(rows, taps.clip(0, x.shape[axis] - 1), 1), factors, equation="aotb,ot->aob")
    return y.reshape((*x.shape[:axis], position.size, *x.shape[axis + 1 :]))


@operator("Upsample")
def upsample(x: Tensor, scales: Tensor | Ints = (), *, mode: str) -> Tensor:
    return resize(x, None, scales, mode=mode)


def _reflected(position: Array, low: float, high: float) -> Array:
    span = high - low
    return np.asarray(high - np.abs((position - low) % (2 * span) - span)) if span else position * 0 + low


@operator("GridSample")
def grid_sample(x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: int) -> Tensor:
    mode = choice("mode", mode.removeprefix("bi"), "nearest", "linear", "cubic")
    choice("padding_mode", padding_mode, "zeros", "border", "reflection")
    (batch, channels, *sizes), places = x.shape, grid.shape[1:-1]
    require(
        grid.shape[:: len(grid.shape) - 1] == (batch, len(sizes)), f"the grid has shape {list(grid.shape)}"
    )
    grid = converted(grid, F64).reshape((batch, 1, math.prod(places), len(sizes)))[..., ::-1]
    ends, lost = intervals.float_bounds(grid), ~(np.abs(grid.data) < 2**20)
    half = (np.array(sizes) - bool(align_corners)) / 2
    points = np.where(lost, 0, grid.data) * half + (np.array(sizes) - 1) / 2
    unit = max(F32.unit_roundoff, floats.type_of(x).unit_roundoff if is_float(x) else 0)
    slack = np.nan_to_num(ends.hi - ends.lo, posinf=2**20) * half + 8 * unit * (np.abs(points) + sizes)
    margin = 0 if align_corners else 0.5
    # With a border of zeros, and its indices one higher.
    table = padded(x, [0, 0, *[1] * len(sizes)], [0, 0, *[1] * len(sizes)], number(x.type, 0))

    def inside(size: int, whole: Array) -> Array:
        if padding_mode == "reflection":
            whole = np.rint(_reflected(whole, -margin, size - 1 + margin))
        return np.asarray(1 + (whole.clip(-1, size) if padding_mode == "zeros" else whole.clip(0, size - 1)))

    def nearest(size: int, position: Array) -> Array:
        if padding_mode == "reflection":
            position = _reflected(position, -margin, size - 1 + margin)
        return inside(size, np.rint(position))

    leading = [int64(index) for index in np.indices((batch, channels, 1), sparse=True)[:2]]
    if mode == "nearest":
        at = [_index(partial(nearest, size), points[..., n], slack[..., n]) for n, size in enumerate(sizes)]
        y = take(table, [*leading, *at])
    else:
        taps, weights = [], []
        for offsets in product((0, 1) if mode == "linear" else (-1, 0, 1, 2), repeat=len(sizes)):
            whole = np.floor(points) + offsets
            at = [int64(inside(size, whole[..., n])) for n, size in enumerate(sizes)]
            taps.append(take(table, [*leading, *at]))
            weights.append(weight_at(mode, whole - points).prod(-1)[:, 0])
        factors = floats.number(floats.type_of(x), np.stack(weights))
        y = with_slack(einsum(stack(taps), factors, equation="tncp,tnp->ncp"), x, slack.sum(-1))
    y = y.poison_where(np.asarray(lost.any(-1)), "a coordinate is not finite, or is far outside the image")
    poison = None if grid.poison is None else grid.poison.max(-1)
    return y.tainted_by([poison]).reshape((batch, channels, *places))

"""The convolutions and the poolings. An image is [N, C, ...], with any number of spatial axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from refinterp.interpreter import floats, functions, windows
from refinterp.interpreter.context import current
from refinterp.interpreter.contraction import contract
from refinterp.interpreter.dialects.onnx.arithmetic import (
    add,
    combining,
    converted,
    divide,
    each,
    in_float32,
    multiply,
    nan_is_open,
    or_else,
)
from refinterp.interpreter.dialects.onnx.indexing import scatter
from refinterp.interpreter.dialects.onnx.operators import (
    Ints,
    choice,
    int64,
    integers,
    is_wanted,
    operator,
    require,
)
from refinterp.interpreter.dialects.onnx.reduction import best_index, reduced
from refinterp.interpreter.numbers import is_float, number, unspecified
from refinterp.interpreter.selection import take
from refinterp.interpreter.tensor import Tensor
from refinterp.interpreter.windows import Slide
from refinterp.ir.types import Array

GEOMETRY = "auto_pad dilations kernel_shape pads strides"


def slides_over(
    sizes: Ints,
    *,
    kernel_shape: Ints,
    auto_pad: str = "NOTSET",
    strides: Ints = (),
    dilations: Ints = (),
    pads: Ints = (),
    ceil_mode: int = 0,
) -> list[Slide]:
    ones = [1] * len(sizes)
    slides = [
        Slide(*axis) for axis in zip(sizes, kernel_shape, strides or ones, dilations or ones, strict=True)
    ]
    require(
        min([*kernel_shape, *strides, *dilations]) > 0, "a kernel size, a stride or a dilation is below 1"
    )
    if choice("auto_pad", auto_pad, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER") == "VALID":
        return slides
    if auto_pad != "NOTSET":
        totals = (max((-(-s.size // s.stride) - 1) * s.stride + s.span - s.size, 0) for s in slides)
        return [_shared(slide, total, auto_pad) for slide, total in zip(slides, totals, strict=True)]
    befores, afters = np.reshape(pads or [0] * 2 * len(sizes), (2, len(sizes))).tolist()
    margins = zip(slides, befores, afters, strict=True)
    return [
        replace(slide, before=before, after=after, ceil=bool(ceil_mode)) for slide, before, after in margins
    ]


def _shared(slide: Slide, total: int, auto_pad: str) -> Slide:
    before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return replace(slide, before=before, after=total - before)


def _unless_cropped(y: Tensor, slides: Sequence[Slide], geometry: dict[str, Any]) -> Tensor:
    """Long strides make the formula for `SAME` negative. Some runtimes then crop, and others start at 0."""
    spare = max((s.size - (s.outputs - 1) * s.stride - s.span for s in slides), default=0)
    return unspecified(True, y) if geometry.get("auto_pad", "").startswith("SAME") and spare > 1 else y


def _fitting(slides: list[Slide]) -> list[Slide]:
    for s in slides:
        require(s.outputs > 0 or not s.size, f"a kernel of {s.span} is larger than the padded input")
    return slides


def _convolve(x: Tensor, w: Tensor, bias: Tensor | None, slides: list[Slide]) -> Tensor:
    """`w` is [groups, outputs of a group, inputs of a group, ...]."""
    (groups, outputs, inputs), zero = w.shape[:3], number(x.type, 0)
    require(x.shape[1] == groups * inputs, f"the input has {x.shape[1]} channels, and not {groups * inputs}")
    loops = windows.convolution(x.shape[0], groups, outputs, inputs, _fitting(slides), channels_last=False)
    x, channels = windows.with_padding(x, slides, zero, 2), (groups, outputs, *[1] * len(slides))
    start = zero if bias is None else bias.reshape(channels)
    y = contract(x.reshape((x.shape[0], groups, inputs, *x.shape[2:])), w, start, *loops)
    if is_float(x) and floats.tracking():
        y = unspecified(windows.has_unbounded_weights(w).reshape(channels), y)
    return y.reshape((x.shape[0], groups * outputs, *y.shape[3:]))


def _kernel(w: Tensor, geometry: dict[str, Any]) -> dict[str, Any]:
    stated = tuple(geometry.get("kernel_shape", w.shape[2:]))
    require(
        stated == w.shape[2:], f"kernel_shape is {list(stated)}, and the weights have shape {list(w.shape)}"
    )
    return geometry | {"kernel_shape": stated}


@operator("Conv", reads=GEOMETRY)
def conv(x: Tensor, w: Tensor, bias: Tensor | None = None, *, group: int = 1, **geometry: Any) -> Tensor:
    slides = slides_over(x.shape[2:], **_kernel(w, geometry))
    y = _convolve(x, w.reshape((group, w.shape[0] // group, *w.shape[1:])), bias, slides)
    return _unless_cropped(y, slides, geometry)


@operator("ConvTranspose", reads="dilations kernel_shape pads strides")
def conv_transpose(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None = None,
    *,
    group: int,
    auto_pad: str,
    output_padding: Ints = (),
    output_shape: Ints = (),
    **geometry: Any,
) -> Tensor:
    """A convolution, with the kernel reversed, of the input spread out with zeros by the strides."""
    stated, slides = slides_over(x.shape[2:], **_kernel(w, geometry)), []
    for axis, (slide, extra) in enumerate(zip(stated, output_padding or [0] * len(stated), strict=True)):
        spread = (slide.size - 1) * slide.stride + 1
        if output_shape or auto_pad.startswith("SAME"):
            wanted = output_shape[axis - len(stated)] if output_shape else slide.size * slide.stride
            total = spread - 1 + extra + slide.span - wanted
            slide = _shared(slide, total, auto_pad) if total >= 0 else replace(slide, before=0, after=total)
        before, after = slide.span - 1 - slide.before, slide.span - 1 - slide.after + extra
        slides.append(Slide(slide.size, slide.kernel, 1, slide.dilation, before, after, spread=slide.stride))
    w = w[(..., *[slice(None, None, -1)] * len(slides))].reshape((group, w.shape[0] // group, *w.shape[1:]))
    return _convolve(x, w.map(lambda plane: plane.swapaxes(1, 2)), bias, slides)


def _pooling(x: Tensor, geometry: dict[str, Any]) -> list[Slide]:
    slides = _fitting(slides_over(x.shape[2:], **geometry))
    current().reserve([*x.shape[:2], *(s.outputs for s in slides)], x.type)
    current().reserve([sum(s.outputs * s.kernel for s in slides)], int64(0).type)
    return slides


def _window_sums(x: Tensor, slides: Sequence[Slide], first: int = 2) -> Tensor:
    loops, x, ones = windows.summing(x, slides, first)
    return contract(x, ones, number(x.type, 0), *loops)


@operator("AveragePool", reads=f"{GEOMETRY} ceil_mode")
def average_pool(x: Tensor, *, count_include_pad: int = 0, **geometry: Any) -> Tensor:
    """What a last window reaches past the padding is not padding, and never counts."""
    slides = _pooling(x, geometry)
    counts = windows.counts(slides, with_padding=bool(count_include_pad))

    def mean(counts: Array) -> Tensor:
        return in_float32(
            lambda x: each(divide, _window_sums(x, slides), converted(int64(counts), x.type)), x
        )

    y, whole = mean(counts), np.asarray(math.prod(s.kernel for s in slides))
    if count_include_pad and any(s.dilation > 1 for s in slides) and (counts != whole).any():
        current().unsupported(
            "a dilated window past the padding, which ONNX's own tests count and runtimes do not,"
        )
    return _unless_cropped(y, slides, geometry).poison_where(counts == 0, "the window holds only padding")


@operator("MaxPool", reads=f"{GEOMETRY} ceil_mode")
def max_pool(x: Tensor, *, storage_order: int = 0, **geometry: Any) -> list[Tensor]:
    slides = _pooling(x, geometry)
    y = windows.extremes(combining("max", x), x, slides, 2)
    results = [nan_is_open(y), *([_places_of_maxima(x, slides, storage_order)] if is_wanted(1) else [None])]
    empty = windows.counts(slides) == 0
    return [
        y and _unless_cropped(y, slides, geometry).poison_where(empty, "the window holds only padding")
        for y in results
    ]


def _places_of_maxima(x: Tensor, slides: Sequence[Slide], storage_order: int) -> Tensor:
    """In the flattened input. The first of equals is the reference, and ONNX does not say which it is."""
    count, index = len(slides), []
    for axis, slide in enumerate(slides):
        taps = slide.starts()[:, None] + np.arange(slide.kernel) * slide.dilation
        inside, first = (taps >= 0) & (taps < slide.size), slide.inside()[0][:, None].clip(0, slide.size - 1)
        shape = np.ones(2 * count, np.int64)
        shape[[axis, count + axis]] = taps.shape
        index.append(np.where(inside, taps, first).reshape(shape))
    shape_ = (*x.shape[:2], *(s.outputs for s in slides), math.prod(s.kernel for s in slides))
    current().reserve(shape_, int64(0).type)
    offsets = np.ravel_multi_index(index, x.shape[2:], order="F" if storage_order else "C").reshape(
        shape_[2:]
    )
    seen, grid = x[(..., *index)].reshape(shape_), list(map(int64, np.indices(shape_[2:-1], sparse=True)))

    def place(*, last: bool) -> Tensor:
        return take(int64(offsets), [*grid, best_index(seen, greatest=True, last=last)])

    images = np.arange(math.prod(x.shape[:2])).reshape(*x.shape[:2], *[1] * count) * math.prod(x.shape[2:])
    return add(or_else(place(last=False), lambda: place(last=True)), int64(images))


def _power(x: Tensor, p: float) -> Tensor:
    if p in (1, 2, 0.5) and not floats.tracking():
        return x if p == 1 else each(lambda x: multiply(x, x) if p == 2 else functions.sqrt(x), x)
    return each(functions.power, x, number(x.type, p))


def lp_norm(x: Tensor, p: int, summed: Callable[[Tensor], Tensor]) -> Tensor:
    return in_float32(lambda x: _power(summed(_power(each(floats.absolute, x), p)), 1 / p), x)


@operator("LpPool", reads=f"{GEOMETRY} ceil_mode")
def lp_pool(x: Tensor, *, p: int, **geometry: Any) -> Tensor:
    slides = _pooling(x, geometry)
    return _unless_cropped(lp_norm(x, p, lambda x: _window_sums(x, slides)), slides, geometry)


@operator("GlobalAveragePool")
def global_average_pool(x: Tensor) -> Tensor:
    return reduced("mean", x, range(2, len(x.shape)))


@operator("GlobalMaxPool")
def global_max_pool(x: Tensor) -> Tensor:
    return reduced("max", x, range(2, len(x.shape)))


@operator("GlobalLpPool")
def global_lp_pool(x: Tensor, *, p: int) -> Tensor:
    return lp_norm(x, p, lambda x: reduced("add", x, range(2, len(x.shape))))


@operator("LRN")
def local_response(x: Tensor, *, alpha: float, beta: float, bias: float, size: int) -> Tensor:
    slides = _fitting([Slide(x.shape[1], size, before=(size - 1) // 2, after=size // 2)])

    def normalized(x: Tensor, sums: Tensor) -> Tensor:
        base = add(number(x.type, bias), multiply(number(x.type, alpha / size), sums))
        return divide(x, functions.power(base, number(x.type, beta)))

    return in_float32(lambda x: each(normalized, x, _window_sums(_power(x, 2), slides, 1)), x)


@operator("Col2Im", reads="dilations pads strides")
def columns_to_image(x: Tensor, image_shape: Tensor, block_shape: Tensor, **geometry: Any) -> Tensor:
    sizes, kernel = integers(image_shape), integers(block_shape)
    slides, (batch, rows, blocks) = _fitting(slides_over(sizes, kernel_shape=kernel, **geometry)), x.shape
    channels, whole = rows // math.prod(kernel), [s.before + s.size + s.after for s in slides]
    current().reserve([batch, channels, *whole], x.type)
    updates = x.reshape((batch * channels, rows // channels, blocks)).transpose((1, 2, 0))
    updates = updates.reshape((*kernel, *(s.outputs for s in slides), batch * channels))
    grid = np.indices(updates.shape[:-1], sparse=True)
    at = [int64(grid[n] * s.dilation + grid[len(sizes) + n] * s.stride) for n, s in enumerate(slides)]
    image = scatter(number(x.type, 0).broadcast_to((*whole, batch * channels)), at, updates, "add")
    image = image[tuple(slice(s.before, s.before + s.size) for s in slides)]
    return image.map(lambda plane: np.moveaxis(plane, -1, 0)).reshape((batch, channels, *sizes))

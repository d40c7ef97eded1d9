"""Convolution and pooling: a window that slides over one to three spatial dimensions.

Layouts are written in the letters of the ops' names. `d`, `h` and `w` are spatial; in a filter they
stand for the window. `n` is the batch, `c` and `f` the channels in and out, `g` the groups, and `m`
the depthwise multiplier.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from refinterp.ir.affine import Binary, Dim, Expr
from refinterp.ir.types import I8, I32, ElementType, FloatType

from .. import views
from ..body import dims
from ..contraction import Precision, as_generic, draw_zero_points, named, perhaps_requantized
from ..elements import Category, limits
from ..family import Family
from ..features import Feature
from ..graph import Graph
from ..operands import accumulator, draw_stride, operand, variable
from ..sizes import ZERO, Shape, Size, static_shape, volume
from ..statements import TensorRef
from ..values import exact_magnitude

_SPATIAL = "dhw"


@dataclass(frozen=True)
class ConvLayout:
    op: str
    image: str
    filter: str
    result: str
    quantized: bool = False  # there is a `_q` twin with zero points

    @property
    def spatial(self) -> list[str]:
        return [letter for letter in self.image if letter in _SPATIAL]

    @property
    def bare(self) -> bool:
        """The op has no channels, and takes no strides."""
        return "n" not in self.image


_CONVOLUTIONS = {
    ConvLayout("conv_2d_nchw_fchw", "nchw", "fchw", "nfhw", True): 10.0,
    ConvLayout("conv_2d_nhwc_hwcf", "nhwc", "hwcf", "nhwf", True): 6,
    ConvLayout("conv_2d_nhwc_fhwc", "nhwc", "fhwc", "nhwf", True): 2,
    ConvLayout("conv_1d_ncw_fcw", "ncw", "fcw", "nfw"): 1.5,
    ConvLayout("conv_1d_nwc_wcf", "nwc", "wcf", "nwf"): 1.5,
    ConvLayout("conv_3d_ncdhw_fcdhw", "ncdhw", "fcdhw", "nfdhw"): 0.6,
    ConvLayout("conv_3d_ndhwc_dhwcf", "ndhwc", "dhwcf", "ndhwf", True): 0.6,
    ConvLayout("conv_2d_ngchw_gfchw", "ngchw", "gfchw", "ngfhw", True): 0.7,
    ConvLayout("conv_2d_ngchw_fgchw", "ngchw", "fgchw", "ngfhw"): 0.4,
    ConvLayout("conv_2d_nhwgc_gfhwc", "nhwgc", "gfhwc", "nhwgf", True): 0.5,
    ConvLayout("depthwise_conv_2d_nhwc_hwc", "nhwc", "hwc", "nhwc", True): 2.5,
    ConvLayout("depthwise_conv_2d_nchw_chw", "nchw", "chw", "nchw"): 1.5,
    ConvLayout("depthwise_conv_2d_nhwc_hwcm", "nhwc", "hwcm", "nhwcm", True): 0.7,
    ConvLayout("depthwise_conv_1d_nwc_wc", "nwc", "wc", "nwc"): 0.6,
    ConvLayout("depthwise_conv_1d_ncw_cw", "ncw", "cw", "ncw"): 0.4,
    ConvLayout("depthwise_conv_1d_nwc_wcm", "nwc", "wcm", "nwcm"): 0.2,
    ConvLayout("depthwise_conv_3d_ndhwc_dhwc", "ndhwc", "dhwc", "ndhwc"): 0.2,
    ConvLayout("depthwise_conv_3d_ncdhw_cdhw", "ncdhw", "cdhw", "ncdhw"): 0.2,
    ConvLayout("depthwise_conv_3d_ndhwc_dhwcm", "ndhwc", "dhwcm", "ndhwcm"): 0.1,
    ConvLayout("conv_1d", "w", "w", "w"): 0.3,
    ConvLayout("conv_2d", "hw", "hw", "hw"): 0.4,
    ConvLayout("conv_3d", "dhw", "dhw", "dhw"): 0.1,
}
_POOLINGS = {
    ConvLayout(f"pooling_{image}_{how}", image, "".join(c for c in image if c in _SPATIAL), image): weight
    for image, weight, hows in (
        ("nhwc", 3.0, "max sum min max_unsigned min_unsigned"),
        ("nchw", 4.0, "max sum"),
        ("nwc", 0.6, "max sum min max_unsigned min_unsigned"),
        ("ncw", 1.0, "max sum"),
        ("ndhwc", 0.5, "max sum min"),
    )
    for how in hows.split()
}


@dataclass(frozen=True)
class Sweep:
    """How the window moves along one dimension."""

    taps: int
    stride: int
    dilation: int
    low: int
    high: int

    def positions(self, size: Size) -> Size:
        reach = (self.taps - 1) * self.dilation + 1
        slack = self.low + self.high - reach
        return (size + slack if slack >= 0 else size - -slack) // self.stride + 1


def draw_slide(graph: Graph, size: Size, taps: int, *, padded: bool, plain: bool = False) -> Sweep:
    """A window of about `taps` that fits `size`."""
    stride, dilation = (1, 1) if plain else (draw_stride(graph, 0.6), min(draw_stride(graph, 0.25), 3))
    low = high = (taps - 1) * dilation // 2 if padded else 0
    if padded and graph.draw.chance(0.25):
        low, high = graph.draw.integer(0, 2), graph.draw.integer(0, 2)
    taps = min(taps, (size.least + low + high - 1) // dilation + 1)
    return Sweep(taps, stride, dilation, low, high)


class _Windows:
    """The sizes of one op. The image's are the subject's, if there is one."""

    def __init__(self, graph: Graph, layout: ConvLayout, subject: TensorRef | None) -> None:
        self.graph, self.layout = graph, layout
        draw = graph.draw
        # Models have one image and small windows, so what compilers do with the opposite is least tested.
        self.broad = draw.chance(0.5 if graph.focus else 0.3)
        self.image = dict(zip(layout.image, subject.shape, strict=True)) if subject else self._draw_image()
        # Padding copies the image, and the op then never sees that it was a view.
        viewed = graph.pinned or graph.focus & (Feature.CASTS | Feature.SLICES)
        padded = draw.chance(0.1 if viewed else 0.2 if graph.uses(Feature.CASTS) else 0.6)
        usual = draw.weighted({5: 4, 4: 1, 7: 1} if self.broad else {3: 6, 1: 1.5, 2: 1.5})
        self.slides = {
            letter: draw_slide(
                graph,
                self.image[letter],
                draw.integer(1, 5) if draw.chance(0.2) else min(usual, 9 - 2 * len(layout.spatial)),
                padded=padded,
                plain=layout.bare,
            )
            for letter in layout.spatial
        }
        self.result = self.image | {c: slide.positions(self.image[c]) for c, slide in self.slides.items()}
        for letter in layout.result:
            if letter not in self.result:
                room = 3 * graph.sizes.budget // volume(self.result.get(c, Size.of(1)) for c in layout.result)
                self.result[letter] = self._channels(min(room, 3 if letter == "m" else 33))
        self.filter = self.result | {letter: Size.of(slide.taps) for letter, slide in self.slides.items()}

    def _channels(self, limit: int) -> Size:
        number = 1 if self.graph.uses(Feature.UNIT_SIZES, 0.75) else self.graph.sizes.number(limit)
        return self.graph.sizes.perhaps_dynamic(number) if self.graph.draw.chance(0.4) else Size.of(number)

    def _draw_image(self) -> dict[str, Size]:
        graph, layout = self.graph, self.layout
        limit = ((34, 18, 8) if self.broad else (66, 34, 9))[len(layout.spatial) - 1]
        # Compilers are tuned for what models have: square images whose side is a power of two.
        tuned = [side for side in (16, 8, 32) if side <= limit]
        side = graph.draw.choice((None, None, graph.sizes.number(limit), graph.draw.choice(tuned)))
        least = 5 if self.broad else 1
        sides = {letter: max(side or graph.sizes.number(limit), least) for letter in layout.spatial}
        image = {letter: graph.sizes.perhaps_dynamic(size) for letter, size in sides.items()}
        for letter in "ngc":
            if letter in layout.image and self.broad:
                image[letter] = Size.of(graph.draw.integer(2, 8 if letter == "c" else 3))
            elif letter in layout.image:
                room = 2 * graph.sizes.budget // volume(image.values())
                single = letter == "n" and not graph.draw.chance(0.45)
                image[letter] = (
                    Size.of(1) if single else self._channels(min(room, 33 if letter == "c" else 3))
                )
        return image

    def shape(self, part: str) -> Shape:
        """Of the `image`, the `filter` or the `result`."""
        return tuple(getattr(self, part)[letter] for letter in getattr(self.layout, part))

    @property
    def terms(self) -> int:
        summed = (c for c in self.layout.filter if c in _SPATIAL or c not in self.layout.result)
        return volume(self.filter[letter] for letter in summed)

    def padded(self, image: TensorRef, value: Any) -> TensorRef:
        slides = [self.slides.get(letter) for letter in self.layout.image]
        low = [Size.of(slide.low) if slide else ZERO for slide in slides]
        high = [Size.of(slide.high) if slide else ZERO for slide in slides]
        return views.pad(self.graph, image, low, high, value)

    def op(self, suffix: str = "") -> str:
        if self.layout.bare:
            return self.layout.op
        slides, type_ = self.slides.values(), f"tensor<{len(self.slides)}xi64>"
        dilations, strides = [slide.dilation for slide in slides], [slide.stride for slide in slides]
        attributes = f"dilations = dense<{dilations}> : {type_}, strides = dense<{strides}> : {type_}"
        return f"{self.layout.op}{suffix} {{{attributes}}}"

    def generic(self, image: TensorRef, weights: TensorRef, init: TensorRef) -> TensorRef:
        layout = self.layout
        taps = [letter.upper() if letter in _SPATIAL else letter for letter in layout.filter]
        loops = list(dict.fromkeys([*layout.result, *taps]))

        def position(letter: str) -> Expr:
            if (slide := self.slides.get(letter)) is None:
                return Dim(loops.index(letter))
            step = Binary("*", Dim(loops.index(letter)), slide.stride)
            return Binary("+", step, Binary("*", Dim(loops.index(letter.upper())), slide.dilation))

        sizes = tuple(self.filter[c.lower()] if c.isupper() else self.result[c] for c in loops)
        factors = [(image, list(map(position, layout.image))), (weights, dims(map(loops.index, taps)))]
        return as_generic(self.graph, sizes, factors, init, range(init.rank))


def _draw_layout(graph: Graph, layouts: Mapping[ConvLayout, float], subject: TensorRef | None) -> ConvLayout:
    suitable = {k: weight for k, weight in layouts.items() if not subject or len(k.image) == subject.rank}
    return graph.draw.weighted(suitable)


def convolve(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    layout = _draw_layout(graph, _CONVOLUTIONS, subject)
    windows = _Windows(graph, layout, subject)
    precision = Precision.draw(graph, subject.element if subject else graph.element)
    magnitude = precision.magnitude(windows.terms)
    source = subject or variable(graph, windows.shape("image"), graph.element, magnitude)
    weights = operand(graph, windows.shape("filter"), precision.right, magnitude)
    channel = max(layout.result.find("f"), layout.result.find("c"))
    init = accumulator(graph, windows.shape("result"), precision.accumulator, bias_axis=channel)
    quantizable = layout.quantized and (source.element, weights.element, init.element) == (I8, I8, I32)
    if quantizable and not graph.pinned and graph.draw.chance(0.4):
        points = draw_zero_points(graph)
        total = named(graph, windows.op("_q"), [windows.padded(source, points[0]), weights], init, points)
    elif graph.draw.chance(0.1):
        total = windows.generic(windows.padded(source, 0), weights, init)
    else:
        total = named(graph, windows.op(), [windows.padded(source, 0), weights], init)
    return [perhaps_requantized(graph, source, total, channel)]


def _neutral(graph: Graph, op: str, element: ElementType) -> float:
    if op.endswith(("sum", "max_unsigned")):
        return 0
    if op.endswith("min_unsigned"):
        return -1
    extreme = limits(element)[op.endswith("min")]
    return extreme * float("inf") if isinstance(element, FloatType) and graph.draw.chance(0.5) else extreme


def pool(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    element = subject.element if subject else graph.element
    floats = isinstance(element, FloatType)
    layouts = {k: weight for k, weight in _POOLINGS.items() if not (floats and k.op.endswith("unsigned"))}
    layout = _draw_layout(graph, layouts, subject)
    windows = _Windows(graph, layout, subject)
    magnitude = exact_magnitude(element, windows.terms) if layout.op.endswith("sum") else None
    source = subject or variable(graph, windows.shape("image"), element, magnitude)
    neutral = _neutral(graph, layout.op, element)
    window = views.empty(graph, static_shape(slide.taps for slide in windows.slides.values()), element)
    init = views.fill(graph, windows.shape("result"), element, neutral)
    return [named(graph, windows.op(), [windows.padded(source, neutral), window], init)]


FAMILIES = (
    Family("conv", convolve, 14, Category.NUMBER, range(2, 6), pinnable=True, follows=0.35),
    Family("pool", pool, 3.5, Category.NUMBER, range(3, 6), pinnable=True),
)

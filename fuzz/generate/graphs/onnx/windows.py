"""ONNX's convolutions, poolings and resampling. An image has its batch first, and then its channels."""

import math
from typing import Any

from refinterp.ir.types import F32, I64

from ...elements import Category
from ...families.convolution import Sweep
from ...sizes import ONE, Shape, Size, static_shape, volume
from ...statements import TensorRef
from ..arithmetic import perhaps_finished, weights
from ..geometry import (
    draw_axes,
    draw_groups,
    draw_paddings,
    draw_sweeps,
    mapped,
    positions_rounded_up,
    reach,
    resized,
    room,
    unpadded,
)
from ..layout import pad_value
from ..net import REAL, UnfitError, family
from .layers import activation, batch_norm
from .net import OnnxNet

IMAGES = (4, 4, 4, 3, 3, 5)  # their ranks
_COORDINATES = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")


def _perhaps_padded(net: OnnxNet, x: TensorRef) -> TensorRef:
    """Runtimes fold a pad into the window that follows it."""
    if not net.draw.chance(0.25):
        return x
    paddings = draw_paddings(net.draw, x.shape, range(2, x.rank), crops=net.draw.chance(0.1))
    return net.pad(x, paddings, net.draw.choice((None, pad_value(net, x))))


def draw_window(net: OnnxNet, op: str, x: TensorRef) -> tuple[list[Sweep], Shape, dict[str, Any]]:
    """The window, the sizes of the result's spatial axes, and the attributes that say so."""
    sizes, pooling = x.shape[2:], net.has(op, "ceil_mode") or op == "LpPool"
    sweeps = draw_sweeps(net, sizes, pooling=pooling)
    if not net.has(op, "dilations"):
        sweeps = [Sweep(sweep.taps, sweep.stride, 1, sweep.low, sweep.high) for sweep in sweeps]
    how = net.draw.weighted({"NOTSET": 7, "VALID": 1, "SAME_UPPER": 1, "SAME_LOWER": 1})
    rounds_up = how == "NOTSET" and net.has(op, "ceil_mode") and net.draw.chance(0.35)
    if how == "VALID":
        sweeps = list(map(unpadded, sweeps, sizes))
    if how.startswith("SAME"):
        if any(sweep.stride > reach(sweep) + 1 for sweep in sweeps):
            raise UnfitError("the padding could be negative, on which runtimes differ")
        positions = tuple(size.ceildiv(sweep.stride) for sweep, size in zip(sweeps, sizes, strict=True))
    else:
        positions = tuple(map(positions_rounded_up if rounds_up else Sweep.positions, sweeps, sizes))
    if (
        rounds_up
        and net.opset < 22
        and any(
            (count - 1) * sweep.stride + reach(sweep) < size + sweep.low + sweep.high
            for sweep, counts, each in zip(sweeps, positions, sizes, strict=True)
            for count, size in zip(counts.values, each.values, strict=True)
        )
    ):
        raise UnfitError(
            "before opset 22, ONNX's text and its shape inference differ on a window in the padding"
        )
    taps, dilations = [sweep.taps for sweep in sweeps], [sweep.dilation for sweep in sweeps]
    pads, ones = [sweep.low for sweep in sweeps] + [sweep.high for sweep in sweeps], [1] * len(sweeps)
    attributes = {
        "kernel_shape": taps if pooling or net.draw.chance(0.6) else None,
        "strides": net.unless_default([sweep.stride for sweep in sweeps], ones),
        "dilations": net.unless_default(dilations, ones) if net.has(op, "dilations") else None,
        "auto_pad": None if how == "NOTSET" else how,
        "pads": net.unless_default(pads, [0] * len(pads)) if how == "NOTSET" else None,
        "ceil_mode": 1 if rounds_up else None,
    }
    return sweeps, positions, attributes


def draw_convolution(net: OnnxNet, op: str, x: TensorRef) -> tuple[Shape, Shape, dict[str, Any]]:
    """The shapes of the filter and of the result, and the attributes."""
    sweeps, positions, attributes = draw_window(net, op, x)
    groups, channels = draw_groups(net, x.shape[1], (x.shape[0], *positions))
    filter_ = (channels, x.shape[1] // groups, *static_shape(sweep.taps for sweep in sweeps))
    return filter_, (x.shape[0], channels, *positions), attributes | {"group": net.unless_default(groups, 1)}


def _perhaps_bias(net: OnnxNet, channels: Size, x: TensorRef) -> TensorRef | None:
    return net.operand((channels,), x.element, known=0.8) if net.draw.chance(0.5) else None


def convolution(net: OnnxNet, x: TensorRef) -> TensorRef:
    filter_, shape, attributes = draw_convolution(net, "Conv", x)
    operands = [x, weights(net, filter_, x.element, volume(filter_[1:])), _perhaps_bias(net, shape[1], x)]
    return net.node("Conv", operands, shape, **attributes)


def _convolution_layer(net: OnnxNet, x: TensorRef) -> TensorRef:
    x = convolution(net, _perhaps_padded(net, x))
    x = perhaps_finished(net, batch_norm(net, x) if net.draw.chance(0.2) else x)
    return activation(net, x) if net.draw.chance(0.2) else x


def _transposed_convolution(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw, sizes = net.draw, x.shape[2:]
    sweeps = draw_sweeps(net, sizes, pooling=True)
    extra = [draw.below(sweep.stride) if draw.chance(0.4) else 0 for sweep in sweeps]
    full = [
        (size - 1) * s.stride + reach(s) + more for size, s, more in zip(sizes, sweeps, extra, strict=True)
    ]
    positions = [size - sweep.low - sweep.high for size, sweep in zip(full, sweeps, strict=True)]
    padding: dict[str, Any] = {"pads": [sweep.low for sweep in sweeps] + [sweep.high for sweep in sweeps]}
    if (
        draw.chance(0.25)
        and all(reach(s) + more >= s.stride for s, more in zip(sweeps, extra, strict=True))
        and not any(extra)
    ):
        positions = [size * sweep.stride for size, sweep in zip(sizes, sweeps, strict=True)]
        padding = {"auto_pad": draw.choice(("SAME_UPPER", "SAME_LOWER"))}
    elif x.static and draw.chance(0.15):
        padding = {"output_shape": [size.most for size in positions]}
    if min(size.least for size in positions) < 1:
        raise UnfitError("the padding leaves nothing")
    groups, channels = draw_groups(net, x.shape[1], (x.shape[0], *positions))
    filter_ = (x.shape[1], channels // groups, *static_shape(sweep.taps for sweep in sweeps))
    result = net.node(
        "ConvTranspose",
        [
            x,
            weights(net, filter_, x.element, volume(filter_) // filter_[1].most),
            _perhaps_bias(net, channels, x),
        ],
        (x.shape[0], channels, *positions),
        strides=[sweep.stride for sweep in sweeps],
        dilations=[sweep.dilation for sweep in sweeps],
        output_padding=extra if any(extra) else None,
        group=groups,
        **padding,
    )
    return perhaps_finished(net, result)


def pool(net: OnnxNet, x: TensorRef) -> list[TensorRef]:
    op = net.draw.weighted({"MaxPool": 5, "AveragePool": 5, "LpPool": 1})
    if net.draw.chance(0.12):
        return [net.node(f"Global{op}", [x], (*x.shape[:2], *(ONE,) * (x.rank - 2)))]
    sweeps, positions, attributes = draw_window(net, op, x)
    if any(sweep.dilation > size.least for sweep, size in zip(sweeps, x.shape[2:], strict=True)):
        raise UnfitError("a window could hold nothing but padding")
    types = [((*x.shape[:2], *positions), x.element)]
    if op == "AveragePool":
        attributes["count_include_pad"] = net.unless_default(net.draw.below(2), 0)
    elif op == "LpPool":
        attributes["p"] = net.unless_default(net.draw.choice((2, 1, 3)), 2)
    elif x.name not in net.inexact and net.draw.chance(0.15):
        types.append((types[0][0], I64))
        attributes["storage_order"] = net.unless_default(net.draw.below(2), 0)
    results = net.nodes(op, [x], types, **attributes)
    net.inexact.update([results[0].name] * (op != "MaxPool"))
    return results


def _pooling_layer(net: OnnxNet, x: TensorRef) -> list[TensorRef]:
    return pool(net, _perhaps_padded(net, x))


def _scaled(size: Size, scale: float) -> Size:
    return mapped(size, lambda length: math.floor(length * scale))


def resize(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    axes = draw.choice((list(range(max(x.rank - 2, 0), x.rank)),) * 4 + (draw_axes(draw, x.rank)[:2],))
    scales = [draw.choice((2, 0.5, 1.5, 3, 1, 0.75, 1.25, 0.25)) if n in axes else 1 for n in range(x.rank)]
    shape = tuple(map(_scaled, x.shape, scales))
    if min(size.least for size in shape) < 1:
        raise UnfitError("nothing is left")
    mode = (
        draw.weighted({"nearest": 4, "linear": 4, "cubic": 1.5}) if x.element.dtype.kind == "f" else "nearest"
    )
    settings: dict[str, Any] = {
        "mode": net.unless_default(mode, "nearest"),
        "coordinate_transformation_mode": net.unless_default(
            draw.choice(_COORDINATES + ("half_pixel_symmetric",) * (net.opset >= 19)), "half_pixel"
        ),
    }
    if mode == "nearest":
        settings["nearest_mode"] = draw.choice((None, "floor", "ceil", "round_prefer_ceil"))
    elif net.has("Resize", "antialias") and draw.chance(0.2):
        settings["antialias"] = 1
    if mode == "cubic":
        settings |= {"cubic_coeff_a": draw.choice((None, -0.5)), "exclude_outside": draw.choice((None, 1))}
    listed = list(range(x.rank))
    if net.has("Resize", "axes") and draw.chance(0.25):
        listed, settings["axes"] = axes, [net.axis(axis, x.rank) for axis in axes]
    nothing = net.known([], F32) if net.opset < 13 else None
    if not (x.static and draw.chance(0.5)):
        result = net.node(
            "Resize", [x, nothing, net.known([scales[n] for n in listed], F32)], shape, **settings
        )
    else:
        for axis in axes:
            shape = resized(shape, axis, draw.choice((shape[axis], Size.of(draw.integer(1, 9)))))
        result = net.node(
            "Resize", [x, nothing, nothing], shape, sizes=[shape[n].most for n in listed], **settings
        )
    net.inexact.update([result.name] * (mode != "nearest"))
    return result


def _grid_sample(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    places = (room(net, x.shape[:2], 5), room(net, x.shape[:2], 4))
    grid = net.among(
        [n / 16 for n in range(-29, 30, 2)], (x.shape[0], *places, Size.of(2)), x.element, known=0.2
    )
    result = net.node(
        "GridSample",
        [x, grid],
        (*x.shape[:2], *places),
        mode=draw.choice((None, "nearest", "cubic" if net.opset >= 20 else "bicubic")),
        padding_mode=draw.choice((None, "border", "reflection")),
        align_corners=draw.choice((None, 1)),
    )
    net.inexact.add(result.name)
    return result


FAMILIES = (
    family("conv", _convolution_layer, 9, Category.FLOAT, IMAGES),
    family("conv", _transposed_convolution, 2.5, Category.FLOAT, IMAGES),
    family("pool", _pooling_layer, 8, REAL, IMAGES),
    family("resize", resize, 4, REAL, (4, 4, 4, 3, 2, 5)),
    family("resize", _grid_sample, 0.8, Category.FLOAT, (4,)),
)

"""`matmul` and the convolutions."""

from collections.abc import Sequence

import numpy as np

from refinterp.interpreter import floats, windows
from refinterp.interpreter.contraction import Loops
from refinterp.interpreter.dialects.tosa.arithmetic import without_zero_point
from refinterp.interpreter.dialects.tosa.conditions import broadcast_shape, error_if, same_size, zero_point
from refinterp.interpreter.dialects.tosa.dot import dot_product
from refinterp.interpreter.dialects.tosa.windows import slides_over
from refinterp.interpreter.numbers import is_float, number
from refinterp.interpreter.operands import result_element
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import anything_where
from refinterp.interpreter.tensor import Tensor
from refinterp.interpreter.windows import Slide
from refinterp.ir.nodes import Operation


@defines("tosa.matmul")
def matmul(op: Operation, a: Tensor, b: Tensor, a_zp: Tensor, b_zp: Tensor) -> Tensor:
    """Since 1.0 there may be any number of batch axes, which are aligned to the right and broadcast."""
    out_type, rank = result_element(op), max(len(a.shape), len(b.shape))
    a = without_zero_point(a, zero_point(a_zp, "a_zp"), out_type)
    b = without_zero_point(b, zero_point(b_zp, "b_zp"), out_type)
    batch = broadcast_shape([(1,) * (rank - len(x.shape)) + x.shape[:-2] for x in (a, b)], out_type)
    a, b = (x.broadcast_to((*batch, *x.shape[-2:])) for x in (a, b))
    same_size("C", a.shape[-1], b.shape[-2])
    n = range(len(batch))
    return dot_product(op, Loops.labelled(a, b, [*n, *"hc"], [*n, *"cw"], [*n, *"hw"]), a, b)


@defines("tosa.matmul_t")
def matmul_t(op: Operation, a: Tensor, b: Tensor, a_zp: Tensor, b_zp: Tensor) -> Tensor:
    return matmul(op, a, b.map(lambda plane: plane.swapaxes(-1, -2)), a_zp, b_zp)


def _centred(op: Operation, x: Tensor, weight: Tensor, points: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The input and the weight in the accumulator's type, less their zero points."""
    acc_type = op.attributes["acc_type"]
    return (
        without_zero_point(x, zero_point(points[0], "input_zp"), acc_type),
        without_zero_point(weight, zero_point(points[1], "weight_zp"), acc_type),
    )


def _slides(op: Operation, x: Tensor, kernel: Sequence[int]) -> list[Slide]:
    return slides_over(x, kernel, op.attributes["stride"], op.attributes["pad"], op.attributes["dilation"])


def _convolve(op: Operation, x: Tensor, weight: Tensor, bias: Tensor, slides: Sequence[Slide]) -> Tensor:
    """In groups: the input is [N, ..., G * IC], the weight [G, OC, ..., IC], the output [N, ..., G * OC]."""
    groups, group_size = weight.shape[:2]
    channels = groups * group_size
    error_if(
        bias.data.size not in (1, channels), f"{bias.data.size} biases are given for {channels} channels"
    )
    bias = bias.reshape((groups, group_size) if bias.data.size == channels else ())

    same_size("the number of input channels", x.shape[-1], groups * weight.shape[-1])
    loops = windows.convolution(x.shape[0], groups, group_size, weight.shape[-1], slides, channels_last=True)
    x = windows.with_padding(x, slides, number(x.type, 0), 1)
    x = x.reshape((*x.shape[:-1], groups, weight.shape[-1]))
    local_bound = op.attributes.get("local_bound", False)
    result = dot_product(op, loops, x, weight, bias, local_bound=local_bound)
    if is_float(x) and floats.tracking():
        result = anything_where(windows.has_unbounded_weights(weight), result)
    return result.reshape((*result.shape[:-2], channels))


@defines("tosa.conv2d", "tosa.conv3d", reads="acc_type stride pad dilation local_bound")
def conv(op: Operation, x: Tensor, weight: Tensor, bias: Tensor, *points: Tensor) -> Tensor:
    x, weight = _centred(op, x, weight, points)
    return _convolve(op, x, weight[np.newaxis], bias, _slides(op, x, weight.shape[1:-1]))


@defines("tosa.depthwise_conv2d", reads="acc_type stride pad dilation local_bound")
def depthwise_conv2d(op: Operation, x: Tensor, weight: Tensor, bias: Tensor, *points: Tensor) -> Tensor:
    """The weight is [KH, KW, C, M]: each input channel is a group of its own."""
    x, weight = _centred(op, x, weight, points)
    grouped = weight.transpose((2, 3, 0, 1))[..., np.newaxis]
    return _convolve(op, x, grouped, bias, _slides(op, x, weight.shape[:2]))


@defines("tosa.transpose_conv2d", reads="acc_type stride out_pad local_bound")
def transpose_conv2d(op: Operation, x: Tensor, weight: Tensor, bias: Tensor, *points: Tensor) -> Tensor:
    """A convolution, with the kernel reversed, of the input spread out with zeros by the stride."""
    x, weight = _centred(op, x, weight, points)
    stride, out_pad, kernel = op.attributes["stride"], op.attributes["out_pad"], weight.shape[1:3]
    error_if(min(stride) < 1, f"the stride is {list(stride)}")
    pad = [kernel[side // 2] - 1 + amount for side, amount in enumerate(out_pad)]
    error_if(min(pad) < 0, f"out_pad {list(out_pad)} takes away a whole kernel of {list(kernel)}")
    slides = slides_over(x, kernel, (1, 1), pad, (1, 1), stride)
    return _convolve(op, x, weight[np.newaxis, :, ::-1, ::-1], bias, slides)

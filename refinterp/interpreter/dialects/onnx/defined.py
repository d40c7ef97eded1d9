"""The ops that ONNX defines as functions of other ops, and a model's own functions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from refinterp.errors import InputError
from refinterp.interpreter import floats, functions
from refinterp.interpreter.admission import admit
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.onnx.arithmetic import (
    add,
    divide,
    in_float32,
    less,
    multiply,
    or_else,
    subtract,
)
from refinterp.interpreter.dialects.onnx.layout import flatten
from refinterp.interpreter.dialects.onnx.operators import Given, axes_in, axis_in, node, operator
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.numbers import is_float, number
from refinterp.interpreter.selection import either, select, where
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.types import ShapedType

_REDUCES = "axes keepdims noop_with_empty_axes"
_WINDOW = "output_datatype periodic"
# Each with the attributes that its definition reads.
DEFINED = {
    "AffineGrid": "align_corners",
    "Attention": """is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode
        right_window_size scale softcap softmax_precision""",
    "BlackmanWindow": _WINDOW,
    "CausalConvWithState": "activation dilation",
    "CenterCropPad": "axes",
    "DepthToSpace": "blocksize mode",
    "SpaceToDepth": "blocksize mode",
    "Gelu": "approximate",
    "GeGLU": "approximate",
    "GroupNormalization": "epsilon num_groups stash_type",
    "GroupedMatMul": "transB",
    "HammingWindow": f"{_WINDOW} alpha beta",
    "HannWindow": _WINDOW,
    "HardSigmoid": "alpha beta",
    "LinearAttention": "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads",
    "LogCumSumExp": "axis",
    "MeanVarianceNormalization": "axes epsilon",
    "NegativeLogLikelihoodLoss": "ignore_index reduction",
    "Pack": "axis bits group_size output_type radix",
    "Unpack": "axis bits group_size radix",
    "RMSNormalization": "axis epsilon stash_type",
    "RotaryEmbedding": "interleaved num_heads rotary_embedding_dim",
    "Selu": "alpha gamma",
    "Shrink": "bias lambd",
    "SoftmaxCrossEntropyLoss": "ignore_index reduction",
    "ai.onnx.preview.FlexAttention": "scale softmax_precision",
    **dict.fromkeys(("Elu", "LeakyRelu", "SwiGLU", "Swish"), "alpha"),
    **dict.fromkeys(("DynamicQuantizeLinear", "GreaterOrEqual", "LessOrEqual", "HardSwish", "Mish"), ""),
    **dict.fromkeys(("PRelu", "Relu", "Softsign", "Call"), ""),
    **{f"Reduce{name}": _REDUCES for name in ("L1", "LogSum", "SumSquare")},
}


def by_definition(frame: Frame, *operands: Any, **attributes: Any) -> list[Any]:
    from refinterp.ir.onnx.functions import definitions

    op = current().op
    types = tuple(ShapedType(x.shape, x.type) if isinstance(x, Tensor) else None for x in operands)
    try:
        first, *others = definitions(node(), types)
    except InputError as error:
        where = "" if str(error).startswith(op.location.file) else f"{op.location}: {op.name}: "
        raise InputError(f"{where}{error}") from None

    def called(function: Any) -> Sequence[Any]:
        admit(function, frame.scopes)
        absent = len(function.regions[0].blocks[0].arguments) - len(operands)
        return frame.call(function, [*operands, *[None] * absent])

    results = list(called(first))
    for other in others if floats.tracking() else ():
        results = [a and either(a, b) for a, b in zip(results, called(other), strict=True)]
    return results


for _name, _attributes in DEFINED.items():
    operator(_name, reads=_attributes)(by_definition)


@operator("Softmax", "LogSoftmax")
def softmax(frame: Frame, x: Tensor, *, axis: int) -> list[Tensor]:
    """Before version 13, it spans every axis from `axis` on."""
    if node().version >= 13:
        return by_definition(frame, x)
    first = axis_in(len(x.shape), axis)
    rows = (
        flatten(x, axis=first).reshape((*x.shape[:first], -1, *[1] * (len(x.shape) - first - 1)))
        if x.size
        else x
    )
    return [by_definition(frame, rows)[0].reshape(x.shape)]


@operator("Celu")
def celu(frame: Frame, x: Tensor, *, alpha: float) -> Tensor:
    """For a negative `alpha`, the formula in its text and its definition differ. Runtimes follow the text."""
    defined: Tensor = by_definition(frame, x)[0]
    if alpha >= 0:
        return defined
    scale, one = number(x.type, alpha), number(x.type, 1)
    curve = or_else(functions.expm1(divide(x, scale)), lambda: subtract(functions.exp(divide(x, scale)), one))
    return or_else(select(less(x, number(x.type, 0)), multiply(scale, curve), x), lambda: defined)


@operator("Softplus")
def softplus(frame: Frame, x: Tensor) -> Tensor:
    """Where the definition's `Exp` overflows, the value is that of x + softplus(-x)."""
    y: Tensor = by_definition(frame, x)[0]
    if not (overflows := np.isinf(y.data) & np.isfinite(x.data)).any():
        return y
    mirrored = add(x, by_definition(frame, subtract(number(x.type, 0), x))[0])
    return where(overflows, or_else(mirrored, lambda: y), y)


@operator("ReduceLogSumExp")
def log_sum_exp(
    frame: Frame, x: Tensor, axes: Given | None = None, *, keepdims: int, noop_with_empty_axes: int = 0
) -> Tensor:
    """The greatest term is taken out first, or the definition's `Exp` would overflow or vanish."""

    def defined(terms: Tensor) -> Tensor:
        return by_definition(frame, terms, *[axes] * isinstance(axes, Tensor))[0]  # type: ignore[no-any-return]

    if not is_float(x) or not x.size:
        return defined(x)
    chosen = [] if axes is None else axes_in(len(x.shape), axes)
    greatest = x.data.max(tuple(chosen) if chosen or noop_with_empty_axes else None, keepdims=True)
    shift = Tensor(x.type, np.where(np.isfinite(greatest), greatest, np.zeros_like(greatest)))
    rest = defined(subtract(x, shift))
    return or_else(add(rest, shift.reshape(rest.shape)), lambda: defined(x))


@operator("ThresholdedRelu", reads="alpha")
def thresholded_relu(frame: Frame, x: Tensor, **attributes: Any) -> Tensor:
    """The sign of its zero is as free as a product's, since a compiler may multiply by a mask."""
    y: Tensor = by_definition(frame, x)[0]
    return or_else(y, lambda: multiply(y, number(y.type, 1)))


@operator("ReduceL2", reads=_REDUCES)
def reduce_l2(frame: Frame, x: Tensor, *axes: Any, **attributes: Any) -> Tensor:
    """Where the definition's squares overflow in 16 bits, the value is the true one."""
    y: Tensor = by_definition(frame, x, *axes)[0]
    if not is_float(x) or not np.isinf(y.data).any():
        return y
    return or_else(in_float32(lambda terms: by_definition(frame, terms, *axes)[0], x), lambda: y)


@operator("LayerNormalization", reads="axis epsilon stash_type")
def layer_norm(frame: Frame, x: Tensor, scale: Tensor, *bias: Any, axis: int, **attributes: Any) -> list[Any]:
    """Its text lets the scale and the bias broadcast. Its definition flattens them, and so does not."""
    row = x.shape[axis_in(len(x.shape), axis) :]
    if all(given is None or given.shape == row for given in (scale, *bias)):
        return by_definition(frame, x, scale, *bias)
    one, zero = (number(x.type, value).broadcast_to(row) for value in (1, 0))
    y, *others = by_definition(frame, x, one, *(given and zero for given in bias))
    y = multiply(y, scale)
    return [add(y, bias[0]) if bias and bias[0] is not None else y, *others]

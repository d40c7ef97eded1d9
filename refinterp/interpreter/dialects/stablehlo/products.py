"""The dots and the convolutions. `precision_config` changes nothing on a target that keeps its types."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np

from refinterp.interpreter import floats, iteration, windows
from refinterp.interpreter.context import current
from refinterp.interpreter.contraction import Factor, Loops, contract_pairs
from refinterp.interpreter.dialects.stablehlo.elements import (
    converted,
    same_sizes,
    to_destination_type,
)
from refinterp.interpreter.dialects.stablehlo.elementwise import with_precision
from refinterp.interpreter.dialects.stablehlo.layout import placed
from refinterp.interpreter.dialects.stablehlo.quantization import Quantized, hlo
from refinterp.interpreter.numbers import number, unspecified
from refinterp.interpreter.operands import result_element, sizes_in
from refinterp.interpreter.selection import either
from refinterp.interpreter.structured.products import contract_complex
from refinterp.interpreter.tensor import Tensor
from refinterp.interpreter.windows import Slide
from refinterp.ir.nodes import Opaque, Operation
from refinterp.ir.stablehlo import convolution_layouts, dimensions, edge_padding, fields, listed
from refinterp.ir.types import FLOAT_TYPES, I32, ComplexType, ElementType, FloatType, IntType

_product = partial(hlo, quantized=Quantized.EXPRESSED, ignores="precision_config")


def _summed(op: Operation, a: Tensor, b: Tensor, loops: Loops, type_: ElementType) -> Tensor:
    """The sums of products in `type_`, as the result's type."""
    maps, sizes = loops
    x, y = (
        Factor.of(operand, map_).map(partial(to_destination_type, to=type_))
        for operand, map_ in zip((a, b), maps, strict=False)
    )
    kept, start = maps[2].positions, number(type_, 0)
    assert kept is not None
    if isinstance(type_, ComplexType):
        total = contract_complex(x, y, start, kept, sizes)
    else:
        total = contract_pairs([(x, y)], start, kept, sizes)
    return to_destination_type(total, result_element(op))


def _accumulator(op: Operation, a: Tensor, b: Tensor) -> ElementType:
    """The result's type, unless that cannot hold the operands. Booleans are counted."""
    result = result_element(op)
    if isinstance(result, IntType) and isinstance(a.type, IntType) and isinstance(b.type, IntType):
        return I32 if result.width == 1 else result
    return max((result, a.type, b.type), key=lambda t: (not isinstance(t, IntType), t.width))


def _rounding(name: str) -> Callable[[Tensor], Tensor]:
    """To a precision type. A target may keep more bits, as with any rounding."""

    def rounded(x: Tensor) -> Tensor:
        type_ = floats.type_of(x)
        narrow = converted(
            with_precision(x, 8, 10) if name == "tf32" else converted(x, FLOAT_TYPES[name]), type_
        )
        return either(narrow, x) if floats.tracking() else narrow

    return rounded


def _by_algorithm(algorithm: Opaque, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, ElementType]:
    stated = fields(algorithm)
    types = [stated[f"{part}_type"] for part in ("lhs_precision", "rhs_precision", "accumulation")]
    if stated["num_primitive_operations"] != "1" or stated["allow_imprecise_accumulation"] != "false":
        current().unsupported("an algorithm with several passes, or with imprecise accumulation,")
    if not {*types[:2]} <= {*FLOAT_TYPES, "tf32"} or types[2] not in FLOAT_TYPES:
        current().unsupported(f"an algorithm in {', '.join(types)}")
    return (
        iteration.each(_rounding(types[0]), a),
        iteration.each(_rounding(types[1]), b),
        FLOAT_TYPES[types[2]],
    )


def _dot(op: Operation, a: Tensor, b: Tensor, *labels: Sequence[Hashable]) -> Tensor:
    type_ = _accumulator(op, a, b)
    if algorithm := op.attributes.get("algorithm"):
        a, b, type_ = _by_algorithm(algorithm, a, b)
    return _summed(op, a, b, Loops.labelled(a, b, *labels), type_)


@_product("dot_general", reads="dot_dimension_numbers algorithm")
def dot_general(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    dims, left = dimensions(op.attributes["dot_dimension_numbers"]), range(len(a.shape))
    batch, summed = dims["lhs_batching_dimensions"], dims["lhs_contracting_dimensions"]
    shared = dims["rhs_batching_dimensions"] + dims["rhs_contracting_dimensions"]
    partners = dict(zip(shared, batch + summed, strict=True))
    right = [partners.get(dim, len(left) + dim) for dim in range(len(b.shape))]
    free = [label for label in (*left, *right) if label not in batch + summed]
    return _dot(op, a, b, left, right, [*batch, *free])


@_product("dot")
def dot(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    left, right = "ik"[-len(a.shape) :], "kj"[: len(b.shape)]
    return _dot(op, a, b, left, right, (left + right).replace("k", ""))


@hlo("einsum", reads="einsum_config")
def einsum(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    config = op.attributes["einsum_config"].replace(" ", "")
    labels = config.replace("->", ",").split(",")
    ranks = [len(a.shape), len(b.shape), len(getattr(op.results[0].type, "shape", ()))]
    plain = [len(group) for group in labels] == [len(set(group)) for group in labels] == ranks
    if not plain or any(config.count(label) < 2 for label in "".join(labels)):
        current().unsupported(f"the configuration {config!r}")
    return _dot(op, a, b, *labels)


_WINDOW = """dimension_numbers feature_group_count batch_group_count window_strides lhs_dilation rhs_dilation
    window_reversal"""


@_product("convolution", reads=f"{_WINDOW} padding")
@_product("dynamic_conv", reads=_WINDOW)
def convolution(op: Operation, x: Tensor, kernel: Tensor, *padding: Tensor) -> Tensor:
    input_axes, kernel_axes, output_axes = convolution_layouts(op.attributes["dimension_numbers"])
    x, kernel, count = x.transpose(input_axes), kernel.transpose(kernel_axes), len(input_axes) - 2
    strides, spread, dilations = (
        listed(op, n, count) for n in ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    flips = listed(op, "window_reversal", count, 0)
    kernel = kernel[(slice(None), *(slice(None, None, -1 if flip else 1) for flip in flips))]
    amounts = sizes_in(padding[0]) if padding else None
    low, high = edge_padding(op, count) if amounts is None else (amounts[::2], amounts[1::2])
    unpadded, (filters, *taps, depth) = x.shape, kernel.shape
    slides = list(map(Slide, unpadded[1:-1], taps, strides, dilations, low, high, spread))
    x = windows.with_padding(x, slides, number(x.type, 0), 1)

    # The input becomes [batch groups, batch, ..., feature groups, depth]. Only one kind has several groups.
    of_features, of_batches = op.attributes["feature_group_count"], op.attributes["batch_group_count"]
    groups, batch, image = of_features * of_batches, x.shape[0] // of_batches, x.shape[1:-1]
    needed = batch * of_batches, of_features * depth, filters // groups * groups
    same_sizes("the sizes that the groups need and have", needed, (x.shape[0], x.shape[-1], filters))
    x = x.reshape((of_batches, batch, *image, of_features, depth))
    x = x[0] if of_batches == 1 else x.map(lambda plane: np.moveaxis(plane[..., 0, :], 0, -2))
    kernel = kernel.reshape((groups, filters // groups, *taps, depth))

    loops = windows.convolution(batch, groups, filters // groups, depth, slides, channels_last=True)
    result = _summed(op, x, kernel, loops, _accumulator(op, x, kernel))
    if floats.tracking() and isinstance(kernel.type, FloatType) and image != unpadded[1:-1]:
        result = unspecified(windows.has_unbounded_weights(kernel), result)
    return placed(result.reshape((*result.shape[:-2], filters)), output_axes, count + 2)

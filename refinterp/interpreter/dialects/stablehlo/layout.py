"""Constants, and the ops that only move elements to places that do not depend on any data."""

from collections.abc import Sequence

import numpy as np

from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.stablehlo.elements import converted, same_sizes
from refinterp.interpreter.dialects.stablehlo.quantization import Quantized, hlo
from refinterp.interpreter.numbers import number
from refinterp.interpreter.operands import constant_of, reshaped, result_element, result_type, sizes_in
from refinterp.interpreter.registry import Kind
from refinterp.interpreter.tensor import Tensor, concatenate, constant, padded
from refinterp.ir.nodes import Operation
from refinterp.ir.types import I32, I64

STORED = Quantized.STORED


def _result_shape(op: Operation, given: Sequence[Tensor]) -> list[int]:
    """A `dynamic_` op has it as an operand, and the others in their type."""
    if not given and None in result_type(op).shape:
        current().unsupported(f"a result of {result_type(op)}, whose shape no operand gives,")
    shape = sizes_in(given[0]) if given else [size or 0 for size in result_type(op).shape]
    current().reserve(shape, result_element(op))
    return shape


@hlo("constant", STORED, kind=Kind.LANES, reads="value")
@hlo("constant", STORED, "chlo", kind=Kind.LANES, reads="value")
def constant_(op: Operation) -> Tensor:
    return constant_of(op.attributes["value"], op.results[0].type)


@hlo("iota dynamic_iota", reads="iota_dimension")
def iota(op: Operation, *given: Tensor) -> Tensor:
    shape, dim = _result_shape(op, given), op.attributes["iota_dimension"]
    counting = converted(constant(I64, np.arange(shape[dim] if all(shape) else 1)), result_element(op))
    return counting.reshape((-1, *(1,) * (len(shape) - 1 - dim))).broadcast_to(shape)


@hlo("get_dimension_size", STORED, reads="dimension")
def get_dimension_size(op: Operation, x: Tensor) -> Tensor:
    return number(I32, x.shape[op.attributes["dimension"]])


def placed(x: Tensor, dims: Sequence[int], rank: int) -> Tensor:
    """With its axes at `dims` among `rank`, and a size of 1 along the others."""
    sizes = dict(zip(dims, x.shape, strict=True))
    ordered = x.transpose(sorted(range(len(dims)), key=dims.__getitem__))
    return ordered.reshape(tuple(sizes.get(dim, 1) for dim in range(rank)))


@hlo("broadcast_in_dim", STORED, reads="broadcast_dimensions")
@hlo(
    "dynamic_broadcast_in_dim",
    STORED,
    reads="broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions",
)
def broadcast_in_dim(op: Operation, x: Tensor, *given: Tensor) -> Tensor:
    shape, dims = _result_shape(op, given), op.attributes["broadcast_dimensions"]
    for axis, (size, dim) in enumerate(zip(x.shape, dims, strict=True)):
        expands = axis in op.attributes.get("known_expanding_dimensions", ())
        stays = axis in op.attributes.get("known_nonexpanding_dimensions", ())
        if size not in ((1,) if expands else (shape[dim],) if stays else (1, shape[dim])):
            current().undefined(f"dimension {axis}, of size {size}, cannot become {shape[dim]} long")
    return placed(x, dims, len(shape)).broadcast_to(shape)


@hlo("broadcast", STORED, reads="broadcast_sizes")
def broadcast(op: Operation, x: Tensor) -> Tensor:
    current().reserve(shape := (*op.attributes["broadcast_sizes"], *x.shape), x.type)
    return x.broadcast_to(shape)


@hlo("reshape dynamic_reshape", STORED)
def reshape(op: Operation, x: Tensor, *given: Tensor) -> Tensor:
    return reshaped(x, tuple(_result_shape(op, given)))


@hlo("transpose", STORED, reads="permutation")
def transpose(op: Operation, x: Tensor) -> Tensor:
    return x.transpose(op.attributes["permutation"])


@hlo("reverse", STORED, reads="dimensions")
def reverse(op: Operation, x: Tensor) -> Tensor:
    return x.map(lambda plane: np.flip(plane, op.attributes["dimensions"]))


@hlo("concatenate", STORED, reads="dimension")
def concatenate_(op: Operation, *inputs: Tensor) -> Tensor:
    dim = op.attributes["dimension"]
    first, *others = (x.shape[:dim] + x.shape[dim + 1 :] for x in inputs)
    for other in others:
        same_sizes(f"the sizes outside dimension {dim}", first, other)
    current().hold(sum(x.data.nbytes for x in inputs))
    return concatenate(inputs, dim)


@hlo("slice", STORED, reads="start_indices limit_indices strides")
@hlo("real_dynamic_slice", STORED)
def slice_(op: Operation, x: Tensor, *given: Tensor) -> Tensor:
    names = ("start_indices", "limit_indices", "strides")
    lists = map(sizes_in, given) if given else (op.attributes[name] for name in names)
    parts = tuple(map(slice, *lists))
    for dim, (part, size) in enumerate(zip(parts, x.shape, strict=True)):
        if not (0 <= part.start <= part.stop <= size and part.step > 0):
            current().undefined(
                f"{part.start}:{part.stop}:{part.step} is no part of dimension {dim} ({size})"
            )
    return x[parts]


@hlo("pad", STORED, reads="edge_padding_low edge_padding_high interior_padding")
@hlo("dynamic_pad", STORED)
def pad_(op: Operation, x: Tensor, value: Tensor, *given: Tensor) -> Tensor:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    low, high, interior = map(sizes_in, given) if given else (op.attributes[name] for name in names)
    if min(interior, default=0) < 0:
        current().undefined(f"the interior padding {list(interior)} is negative")
    return padded(x, low, high, value, interior)

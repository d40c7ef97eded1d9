"""Constants, and the operators that only move elements: data layout, gather and scatter."""

import math

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.tosa.conditions import error_if, require, same_size, scalar
from refinterp.interpreter.operands import constant_of, sizes_in
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import places, take
from refinterp.interpreter.tensor import Tensor, concatenate, index, inserted, padded
from refinterp.ir.nodes import Operation
from refinterp.ir.types import INDEX

_INFERRED = -1  # MLIR's mark for a size that follows from the others


@defines("tosa.const", reads="values")
def const(op: Operation) -> Tensor:
    return constant_of(op.attributes["values"], op.results[0].type)


@defines("tosa.identity")
def identity(op: Operation, x: Tensor) -> Tensor:
    return x


@defines("tosa.concat", reads="axis")
def concat(op: Operation, *inputs: Tensor) -> Tensor:
    axis = op.attributes["axis"]
    others = {x.shape[:axis] + x.shape[axis + 1 :] for x in inputs}
    error_if(len(others) > 1, f"the shapes differ outside axis {axis}: {[list(x.shape) for x in inputs]}")
    current().hold(sum(x.data.nbytes for x in inputs))
    return concatenate(inputs, axis)


@defines("tosa.pad")
def pad(op: Operation, x: Tensor, padding: Tensor, pad_const: Tensor) -> Tensor:
    amounts = sizes_in(padding)
    error_if(min(amounts, default=0) < 0, f"the padding {amounts} is negative")
    return padded(x, amounts[::2], amounts[1::2], scalar(pad_const, "pad_const"))


@defines("tosa.reshape")
def reshape(op: Operation, x: Tensor, shape: Tensor) -> Tensor:
    sizes = sizes_in(shape)
    if sizes.count(_INFERRED) == 1 and (others := -math.prod(sizes)) > 0:
        sizes[sizes.index(_INFERRED)] = x.data.size // others
    error_if(
        min(sizes, default=0) < 0 or math.prod(sizes) != x.data.size,
        f"shape {list(x.shape)} cannot be reshaped to {sizes_in(shape)}",
    )
    return x.reshape(sizes)


@defines("tosa.reverse", reads="axis")
def reverse(op: Operation, x: Tensor) -> Tensor:
    return x.map(lambda plane: np.flip(plane, op.attributes["axis"])) if x.shape else x


@defines("tosa.slice")
def slice_(op: Operation, x: Tensor, start: Tensor, size: Tensor) -> Tensor:
    parts = []
    for axis, (limit, first, count) in enumerate(zip(x.shape, sizes_in(start), sizes_in(size), strict=True)):
        stop = limit if count == _INFERRED else first + count
        error_if(not 0 <= first < stop <= limit, f"{first}:{stop} is no part of axis {axis}, of size {limit}")
        parts.append(slice(first, stop))
    return x[tuple(parts)]


@defines("tosa.tile")
def tile(op: Operation, x: Tensor, multiples: Tensor) -> Tensor:
    counts = sizes_in(multiples)
    error_if(min(counts, default=1) < 1, f"the multiples {counts} are not all positive")
    current().reserve([size * count for size, count in zip(x.shape, counts, strict=True)], x.type)
    return x.map(lambda plane: np.tile(plane, counts))


@defines("tosa.transpose", reads="perms")
def transpose(op: Operation, x: Tensor) -> Tensor:
    return x.transpose(op.attributes["perms"])


def _rows(values: Tensor, indices: Tensor) -> list[Tensor]:
    """The coordinates [n, indices[n, w], c].

    An index out of range breaks a REQUIRE. That is undefined behaviour, as compiled code would touch memory.
    """
    batch, channels = same_size("N", values.shape[0], indices.shape[0]), values.shape[2]
    current().reserve((*indices.shape, channels), values.type)
    return [index(np.arange(batch).reshape(-1, 1, 1)), indices[..., np.newaxis], index(np.arange(channels))]


@defines("tosa.gather")
def gather(op: Operation, values: Tensor, indices: Tensor) -> Tensor:
    return take(values, _rows(values, indices))


@defines("tosa.row_gather")
def row_gather(op: Operation, values: Tensor, indices: Tensor, row_count: Tensor) -> Tensor:
    count = scalar(row_count, "row_count").item()
    error_if(not 1 <= count <= values.shape[1], f"row_count is {count}, but there are {values.shape[1]} rows")
    rows = ints.add(ints.resize(indices, INDEX)[..., np.newaxis], index(np.arange(count)))
    return gather(op, values, rows.reshape((indices.shape[0], indices.shape[1] * count)))


@defines("tosa.scatter")
def scatter(op: Operation, values: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    indices.known("an index")
    batch, rows, _ = places(values.shape, _rows(values, indices))
    expected = (*indices.shape, values.shape[2])
    error_if(updates.shape != expected, f"the input has shape {list(updates.shape)}, not {list(expected)}")
    where = batch[..., 0], rows[..., 0]
    counts = np.zeros(values.shape[:2], np.int64)
    np.add.at(counts, where, 1)
    return require(inserted(values, where, updates), counts[..., None] <= 1, "no element is written twice")

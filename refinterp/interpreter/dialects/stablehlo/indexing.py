"""The ops that move elements by indices that are data."""

import math
from collections.abc import Sequence

import numpy as np

from refinterp.interpreter import floats, ints
from refinterp.interpreter.canvas import Patched
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.stablehlo.elements import (
    converted,
    same_sizes,
    to_destination_type,
)
from refinterp.interpreter.dialects.stablehlo.layout import placed
from refinterp.interpreter.dialects.stablehlo.quantization import Quantized, hlo
from refinterp.interpreter.dialects.stablehlo.reduction import is_associative
from refinterp.interpreter.dialects.stablehlo.regions import as_body
from refinterp.interpreter.evaluator import Frame, on_lanes
from refinterp.interpreter.groupings import Into
from refinterp.interpreter.numbers import number, unspecified
from refinterp.interpreter.operands import result_element, same_shape, sizes_in
from refinterp.interpreter.selection import either, take
from refinterp.interpreter.structured.combining import scattered
from refinterp.interpreter.structured.sorting import moved_last
from refinterp.interpreter.tensor import Tensor, constant, inserted
from refinterp.ir.nodes import Operation, Region
from refinterp.ir.stablehlo import Indexing, indexing
from refinterp.ir.types import I64, Array

_FAR = 2**62  # past any size, and with room to add one


def _signed(x: Tensor) -> Tensor:
    """An index of any integer type, as an i64."""
    too_wide = x.type.width == 64 and ints.type_of(x).unsigned
    return converted(ints.minimum_unsigned(x, number(x.type, _FAR)) if too_wide else x, I64)


def _clamped(start: Tensor, size: int, length: int) -> Tensor:
    """The start of a slice, moved so that the slice lies inside its dimension."""
    if not 0 <= length <= size:
        current().undefined(f"a slice of {length} does not fit a dimension of {size}")
    return ints.minimum(ints.maximum(_signed(start), number(I64, 0)), number(I64, size - length))


def _counting(size: int, axis: int, rank: int) -> Array:
    return np.arange(size).reshape([size if dim == axis else 1 for dim in range(rank)])


def _taken(x: Tensor, coordinates: Sequence[Tensor]) -> Tensor:
    """`take`, for coordinates that are in bounds whatever they are. A poison one gives poison."""
    plain = [Tensor(at.type, at.data, None, at.bounds) for at in coordinates]
    return take(x, plain).tainted_by([at.poison for at in coordinates])


@hlo("dynamic_slice", Quantized.STORED, reads="slice_sizes")
def dynamic_slice(op: Operation, x: Tensor, *given: Tensor) -> Tensor:
    lengths = op.attributes["slice_sizes"]
    starts = list(map(_clamped, given, x.shape, lengths))
    if all(start.bounds is None and start.poison is None for start in starts):
        return x[tuple(slice(at.item(), at.item() + n) for at, n in zip(starts, lengths, strict=True))]
    offsets = (constant(I64, _counting(n, axis, len(lengths))) for axis, n in enumerate(lengths))
    return _taken(x, list(map(ints.add, starts, offsets)))


@hlo("dynamic_update_slice", Quantized.STORED)
def dynamic_update_slice(op: Operation, x: Tensor, update: Tensor, *given: Tensor) -> Tensor:
    starts = [start.item() for start in map(_clamped, given, x.shape, update.shape)]
    return Patched(x, tuple(slice(at, at + n) for at, n in zip(starts, update.shape, strict=True)), update)


def _index_vectors(indices: Tensor, dims: Indexing) -> Tensor:
    """With each vector along the last axis."""
    implied = dims.index_vector_dim == len(indices.shape)
    vectors = indices[..., None] if implied else moved_last(indices, dims.index_vector_dim)
    same_sizes("the lengths of an index and of its map", vectors.shape[-1:], [len(dims.start_index_map)])
    return vectors


def _breaks_its_order(op: Operation, vectors: Tensor, dims: Indexing) -> bool:
    """Whether the indices are promised to be sorted, and within some batch are not."""
    if not op.attributes.get("indices_are_sorted") or not floats.tracking() or not vectors.size:
        return False
    batches = [dims.batch_axis(dim) for dim in dims.operand_batching_dims]
    rows = np.moveaxis(vectors.data[..., np.argsort(dims.start_index_map)], batches, range(len(batches)))
    rows = rows.reshape(math.prod(rows.shape[: len(batches)]), -1, rows.shape[-1])
    earlier, later = rows[:, :-1], rows[:, 1:]
    first = (earlier != later).argmax(-1, keepdims=True)
    return bool(np.take_along_axis(earlier > later, first, -1).any())


@hlo("gather", Quantized.STORED, reads="dimension_numbers indices_are_sorted slice_sizes")
@hlo("dynamic_gather", Quantized.STORED, reads="dimension_numbers indices_are_sorted")
def gather(op: Operation, x: Tensor, indices: Tensor, *given: Tensor) -> Tensor:
    dims, lengths = indexing(op), sizes_in(given[0]) if given else op.attributes["slice_sizes"]
    vectors, window = _index_vectors(indices, dims), dims.window_dims(len(x.shape))
    batch = vectors.shape[:-1]
    shape = (*batch, *(lengths[dim] for dim in window))
    current().reserve(shape, x.type)
    coordinates = []
    for dim, (size, length) in enumerate(zip(x.shape, lengths, strict=True)):
        if dim in dims.operand_batching_dims:
            same_sizes("the sizes of a batching dimension", [size], [batch[dims.batch_axis(dim)]])
            coordinates.append(constant(I64, _counting(size, dims.batch_axis(dim), len(shape))))
            continue
        moves = dim in dims.start_index_map and length != size
        start = vectors[..., dims.start_index_map.index(dim)] if moves else number(I64, 0)
        start = placed(_clamped(start, size, length), range(len(start.shape)), len(shape))
        if dim in window:
            start = ints.add(
                start, constant(I64, _counting(length, len(batch) + window.index(dim), len(shape)))
            )
        coordinates.append(start)
    if 0 in shape or 0 in lengths or not x.size:  # with a collapsed slice of nothing, the result is open
        result = unspecified(0 not in shape, number(x.type, 0))
    else:
        result = unspecified(_breaks_its_order(op, vectors, dims), _taken(x, coordinates))
    axes = [axis for axis in range(len(shape)) if axis not in dims.offset_dims] + list(dims.offset_dims)
    return placed(result.broadcast_to(shape), axes, len(shape))


@hlo("torch_index_select", Quantized.STORED, reads="dim batch_dims")
def torch_index_select(op: Operation, x: Tensor, indices: Tensor) -> Tensor:
    dim, batches = op.attributes["dim"], op.attributes["batch_dims"]
    dim, batches = dim + len(x.shape) * (dim < 0), batches + len(indices.shape) * (batches < 0)
    same_sizes("the batch dimensions", x.shape[:batches], indices.shape[:batches])
    picks = len(indices.shape) - batches
    rank = len(x.shape) - 1 + picks
    coordinates = [
        placed(_signed(indices), [*range(batches), *range(dim, dim + picks)], rank)
        if axis == dim
        else constant(I64, _counting(size, axis + (picks - 1) * (axis > dim), rank))
        for axis, size in enumerate(x.shape)
    ]
    current().reserve(np.broadcast_shapes(*(at.shape for at in coordinates)), x.type)
    return take(x, coordinates)


@hlo("scatter", frame=True, reads="scatter_dimension_numbers indices_are_sorted unique_indices")
def scatter(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    """An update that is out of bounds is skipped. XLA skips its whole window, which the bounds admit."""
    count, dims = len(op.results), indexing(op)
    inputs, updates = (
        [to_destination_type(x, result_element(op, n)) for n, x in enumerate(part)]
        for part in (operands[:count], operands[count + 1 :])
    )
    same_shape(*inputs)
    same_shape(*updates)
    shape, vectors = inputs[0].shape, _index_vectors(operands[count], dims)
    batch, window = vectors.shape[:-1], dims.window_dims(len(shape))
    batch_axes = [axis for axis in range(len(updates[0].shape)) if axis not in dims.offset_dims]
    same_sizes("the batches of updates and of indices", [updates[0].shape[n] for n in batch_axes], batch)
    lengths = dict(zip(window, (updates[0].shape[axis] for axis in dims.offset_dims), strict=True))

    # The dimensions that every window covers whole make the rows of a table.
    whole = [dim for dim in window if lengths[dim] == shape[dim] and dim not in dims.start_index_map]
    picked = [dim for dim in range(len(shape)) if dim not in whole]
    lanes = (*batch, *(lengths.get(dim, 1) for dim in picked))
    starts = np.clip(_signed(vectors).known("an index"), -_FAR, _FAR)
    rows, inside = np.zeros((), np.int64), np.ones((), np.bool_)
    for n, dim in enumerate(picked):
        position = _counting(lengths.get(dim, 1), len(batch) + n, len(lanes))
        if dim in dims.start_index_map:
            position = position + starts[(..., dims.start_index_map.index(dim), *(None,) * len(picked))]
        elif dim in dims.operand_batching_dims:
            position = _counting(batch[dims.batch_axis(dim)], dims.batch_axis(dim), len(lanes))
        rows, inside = rows * shape[dim] + position, inside & (position >= 0) & (position < shape[dim])
    rows, inside = np.broadcast_to(rows, lanes), np.broadcast_to(inside, lanes)

    row = [shape[dim] for dim in whole]
    order = batch_axes + [dims.offset_dims[window.index(dim)] for dim in picked + whole if dim in window]
    tables = [
        x.transpose(picked + whole).reshape((math.prod(shape[d] for d in picked), *row)) for x in inputs
    ]
    updates = [x.transpose(order).reshape((rows.size, *row)) for x in updates]
    body, unique = as_body(frame, op.regions[0], accumulates=True), bool(op.attributes.get("unique_indices"))

    def applied(counted: Array) -> list[Tensor]:
        through = slice(None) if counted.all() else counted.ravel()
        return _updated(*body, tables, rows.ravel()[through], [x[through] for x in updates], unique=unique)

    results = applied(inside)
    if floats.tracking():
        complete = inside & inside.all(tuple(range(len(batch), len(lanes))), keepdims=True)
        if (complete != inside).any():
            results = list(map(either, results, applied(complete)))
    results = [unspecified(_breaks_its_order(op, vectors, dims), x) for x in results]
    sizes = tuple(shape[dim] for dim in picked + whole)
    return [placed(x.reshape(sizes), picked + whole, len(shape)) for x in results]


def _updated(
    frame: Frame, region: Region, tables: list[Tensor], rows: Array, updates: list[Tensor], *, unique: bool
) -> list[Tensor]:
    """The updates of one element may come in any order. The reference takes them in their own."""
    if not updates[0].size:
        return tables
    if len(tables) > 1:
        if np.bincount(rows).max() > 1:
            current().unsupported("a repeated index among the updates of several inputs")
        combined = on_lanes(frame, region, [*updates, *(table[rows] for table in tables)])
        return [inserted(table, rows, x) for table, x in zip(tables, combined, strict=True)]
    result, bins = scattered(frame, region, tables[0], (rows,), updates[0], unique=unique), None
    if floats.tracking() and not unique and not is_associative(frame, region):
        bins = Into(rows, result.shape[0])
    if bins is None or not (repeated := bins.sizes(result.shape) > 1).any():
        return [result]
    overwrites = region.blocks[0].operations[-1].operands[0] is region.blocks[0].arguments[0]
    return [bins.fold(either, result, updates[0]) if overwrites else unspecified(repeated, result)]

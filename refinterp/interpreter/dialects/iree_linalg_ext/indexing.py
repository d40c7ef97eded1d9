"""Ops that move elements by computed indices."""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame, on_lanes
from refinterp.interpreter.operands import mixed, reshaped
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import select, take
from refinterp.interpreter.tensor import Tensor, index, inserted
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation
from refinterp.ir.types import I1, Array


def _grid(shape: Sequence[int]) -> list[Array]:
    return list(np.indices(shape, np.int64, sparse=True))


def _slices(
    op: Operation, table: Tensor, batched: Tensor, indices: Tensor, mask: Sequence[Tensor]
) -> tuple[list[Tensor], Tensor]:
    """For each element of `batched`: its index in each dimension of `table`, and whether it takes part."""
    dims = op.attributes["dimension_map"]
    slice_rank = len(table.shape) - len(dims)
    batch = batched.shape[: len(batched.shape) - slice_rank]
    per_slice = (*batch, *(1,) * slice_rank)
    columns = reshaped(indices, (*batch, len(dims)))
    coordinates = [columns[..., dims.index(dim)].reshape(per_slice) for dim in range(len(dims))]
    coordinates += map(index, _grid(batched.shape)[len(batch) :])
    return coordinates, ints.resize(reshaped(mask[0], per_slice), I1) if mask else ints.number(I1, 1)


def _offsets(
    shape: tuple[int, ...], coordinates: Sequence[Tensor], mask: Tensor, lanes: tuple[int, ...]
) -> tuple[Array, Array]:
    """The lanes that the mask lets through, and the flat offset in `shape` that each writes."""
    active = np.broadcast_to(mask.known("the mask"), lanes)
    with current().only(active):
        offsets = take(index(np.arange(math.prod(shape)).reshape(shape)), coordinates)
        return active, np.broadcast_to(offsets.known("an index"), lanes)[active]


@defines("iree_linalg_ext.gather", reads="dimension_map")
def gather(op: Operation, source: Tensor, indices: Tensor, *rest: Tensor) -> Tensor:
    *masks, output = rest
    coordinates, mask = _slices(op, source, output, indices, masks)
    with current().only(np.broadcast_to(mask.data | ints.uncertain(mask), output.shape)):
        return select(mask, take(source, coordinates), output)


@defines("iree_linalg_ext.scatter", frame=True, reads="dimension_map unique_indices")
def scatter(frame: Frame, op: Operation, updates: Tensor, indices: Tensor, *rest: Tensor) -> Tensor:
    """Updates of one element are combined in their order: each round takes the next one for every element."""
    *masks, original = rest
    active, offsets = _offsets(original.shape, *_slices(op, original, updates, indices, masks), updates.shape)
    updates = updates[active]
    order = np.argsort(offsets, kind="stable")
    turn = np.empty_like(order)
    turn[order] = np.arange(order.size) - np.searchsorted(offsets[order], offsets[order])
    canvas = Canvas(original.reshape((original.data.size,)))
    current().step(rounds := int(turn.max(initial=-1)) + 1)
    for round_ in range(rounds):
        now = turn == round_
        (combined,) = on_lanes(frame, op.regions[0], [updates[now], canvas.read(offsets[now])])
        if op.attributes.get("unique_indices", True):
            combined = combined.poison_where(np.asarray(round_ > 0), "the indices are not unique")
        canvas.write(offsets[now], combined)
    return canvas.snapshot().reshape(original.shape)


def _contents(x: Tensor | Buffer) -> Tensor:
    return x.load() if isinstance(x, Buffer) else x


def _take_or(
    source: Tensor, coordinates: Sequence[Tensor], padding: Tensor, wanted: Array | bool = True
) -> Tensor:
    """`source[coordinates]`, or `padding` where they are out of bounds or not `wanted`."""
    inside = (
        ints.within(index(at.known("an index")), 0, size - 1)
        for at, size in zip(coordinates, source.shape, strict=True)
    )
    lanes = np.asarray(reduce(np.logical_and, inside, wanted))
    with current().only(lanes):
        return select(Tensor(I1, lanes), take(source, coordinates), padding)


@defines("iree_linalg_ext.map_load", frame=True)
def map_load(frame: Frame, op: Operation, source: Tensor | Buffer, output: Tensor) -> Tensor:
    *coordinates, padding = on_lanes(frame, op.regions[0], [index(axis) for axis in _grid(output.shape)])
    return _take_or(_contents(source), coordinates, padding).broadcast_to(output.shape)


@defines("iree_linalg_ext.map_store", frame=True)
def map_store(frame: Frame, op: Operation, source: Tensor | Buffer, output: Tensor | Buffer) -> Tensor:
    *coordinates, mask = on_lanes(frame, op.regions[0], [index(axis) for axis in _grid(source.shape)])
    active, offsets = _offsets(output.shape, coordinates, mask, source.shape)
    clashes = np.bincount(offsets)[offsets] > 1
    values = _contents(source)[active].poison_where(clashes, "two elements are stored to one place")
    result = inserted(_contents(output).reshape((math.prod(output.shape),)), offsets, values).reshape(
        output.shape
    )
    if isinstance(output, Buffer):
        output.store(result)
    return result


@defines(
    "iree_linalg_ext.im2col",
    reads="""strides dilations static_offsets static_output_sizes batch_pos m_pos k_pos input_k_perm
        output_perm static_input_pad_low static_output_pad_low static_output_pad_high""",
    # `output_sizes` repeats the kernel's sizes, and all that lies past the input is padding.
    ignores="static_kernel_size static_input_pad_high",
)
def im2col(op: Operation, *operands: Tensor) -> Tensor:
    """Output positions, in the order batch, M, K, are split into coordinates by `output_sizes`."""
    (source,), (output,), _, offsets, sizes, input_low, _, output_low, output_high, padding = groups(
        op, operands
    )
    attributes, grid, dynamic_sizes = op.attributes, _grid(output.shape), iter(sizes)
    digits: list[Array] = []
    for canonical, offset in enumerate(mixed(attributes["static_offsets"], offsets)):
        position, inner = grid[attributes["output_perm"].index(canonical)] + offset, []
        for size in mixed(attributes["static_output_sizes"][canonical], dynamic_sizes)[:0:-1]:
            position, digit = np.divmod(position, size)
            inner.append(digit)
        digits += [position, *inner[::-1]]

    batch, spatial = attributes["batch_pos"], attributes["m_pos"]
    at = dict(zip(batch, digits, strict=False))
    reduced = sorted((*spatial, *attributes["k_pos"]))
    for place, digit in zip(attributes["input_k_perm"], digits[len(batch) + len(spatial) :], strict=True):
        at[reduced[place]] = digit
    for n, dim in enumerate(spatial):
        at[dim] = digits[len(batch) + n] * attributes["strides"][n] + at[dim] * attributes["dilations"][n]
    low = mixed(attributes.get("static_input_pad_low", ()), input_low) or (0,) * len(at)
    coordinates = [index(at[dim] - low[dim]) for dim in range(len(at))]
    if not padding:
        return take(source, coordinates).broadcast_to(output.shape)

    margins = (
        mixed(attributes.get(f"static_output_pad_{side}", ()), given)
        for side, given in (("low", output_low), ("high", output_high))
    )
    valid = [
        (axis >= before) & (axis < axis.size - after)
        for axis, before, after in zip(grid, *margins, strict=False)
    ]
    return _take_or(
        source, coordinates, padding[0], reduce(np.logical_and, valid, np.asarray(True))
    ).broadcast_to(output.shape)

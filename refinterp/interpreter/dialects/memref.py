"""The `memref` dialect. A view has the offset and strides that its ops compute, whatever its type says."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.tensor import collapsed, dim, expanded
from refinterp.interpreter.lockstep import batched, lowered
from refinterp.interpreter.memory import Allocation
from refinterp.interpreter.operands import SLICE, mixed, result_type, shape_with
from refinterp.interpreter.registry import Differing, Kind, defines, forwards
from refinterp.interpreter.selection import anything_where
from refinterp.interpreter.slicing import address, part_of, store_fitted
from refinterp.interpreter.tensor import Tensor, any_of, index, uninitialized
from refinterp.interpreter.threads import Id
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import DYNAMIC, Operation
from refinterp.ir.types import Array

TAKES = Differing.TAKES

forwards("memref.assume_alignment", ignores="alignment")
forwards("memref.cast", "memref.memory_space_cast")
defines("memref.dim", kind=Kind.LANES, differing=TAKES)(dim)


@defines("memref.alloc", "memref.alloca", differing=TAKES, ignores="alignment")
def allocate(op: Operation, *sizes: Tensor) -> Buffer:
    """Each lane gets its own, but the threads of a workgroup share what lies in its memory."""
    run, type_ = current(), result_type(op)
    shape, space, watches = shape_with(type_, sizes), type_.encoding or "", run.threads.watches
    shared = "workgroup" in space.lower() or space.rpartition(" ")[2] == "3"
    owners = (
        np.unique(run.threads.id(Id.WORKGROUP), return_inverse=True)[1]
        if shared
        else np.arange(run.threads.count)
    )
    depth = next((n for n, watch in enumerate(watches) if watch.of_threads and shared), len(watches))
    allocation = Allocation(
        uninitialized(type_.element, (int(owners.max()) + 1, *shape)), depth=depth, local=True
    )
    allocation.private = not shared and (op.name == "memref.alloca" or "private" in space)
    return Buffer.over(allocation, shape, owners if owners.any() else 0)


@defines("memref.dealloc", differing=TAKES)
def free(op: Operation, buffer: Buffer) -> None:
    """Lanes share an allocation, and may come here at different times, so only a lone one is held to this."""
    buffer.allocation.freed = not current().threads.watches


@defines("memref.subview", differing=TAKES, reads=SLICE)
def subview(op: Operation, *operands: Any) -> Buffer:
    """Compilers make views that reach past their source, and mask what they do with them."""
    (buffer,), *dynamic = groups(op, operands)
    return part_of(op, buffer, dynamic, result_type(op), inside=False)


@defines("memref.collapse_shape", differing=TAKES, reads="reassociation")
def collapse_shape(op: Operation, buffer: Buffer) -> Buffer:
    return buffer.reshaped(collapsed(op, buffer.shape))


@defines("memref.expand_shape", differing=TAKES, reads="reassociation static_output_shape")
def expand_shape(op: Operation, buffer: Buffer, *sizes: Tensor) -> Buffer:
    return buffer.reshaped(expanded(op, buffer.shape, sizes))


@defines("memref.reinterpret_cast", differing=TAKES, reads=SLICE)
def reinterpret_cast(op: Operation, *operands: Any) -> Buffer:
    (buffer,), offsets, sizes, strides = groups(op, operands)
    [offset] = op.attributes["static_offsets"]
    return replace(  # type: ignore[no-any-return]
        buffer,
        shape=mixed(op.attributes["static_sizes"], sizes),
        strides=mixed(op.attributes["static_strides"], strides),
        start=buffer.base + (address(offsets[0]) if offset == DYNAMIC else offset),
    )


@defines("memref.extract_strided_metadata", differing=TAKES)
def extract_strided_metadata(op: Operation, buffer: Buffer) -> list[Any]:
    offset = lowered(index(np.atleast_1d(buffer.start - buffer.base)))
    base = replace(buffer, shape=(), strides=(), start=buffer.base)
    return [base, offset, *map(index, buffer.shape), *map(index, buffer.strides)]


def _element(buffer: Buffer, indices: tuple[Tensor, ...]) -> Array:
    """Its address, or for a memref of vectors, those of the vector's own elements."""
    first, inner = buffer.at(indices), buffer.shape[len(indices) :]
    return np.add.outer(first, np.arange(math.prod(inner)).reshape(inner))


@defines("memref.load", kind=Kind.LANES, differing=TAKES, ignores="alignment nontemporal invariant")
@batched
def load(op: Operation, buffer: Buffer, *indices: Tensor) -> Tensor:
    active = current().active
    values = buffer.read(_element(buffer, indices), None if active is None else active[None])
    unsure = any_of(*map(ints.uncertain, indices))
    return anything_where(unsure.reshape(unsure.shape + (1,) * (len(buffer.shape) - len(indices))), values)


@defines("memref.store", differing=TAKES, ignores="alignment nontemporal")
@batched
def store(op: Operation, value: Tensor, buffer: Buffer, *indices: Tensor) -> None:
    for position in indices:
        position.known("an index")
    buffer.write(_element(buffer, indices), value)


@defines("memref.copy", differing=TAKES)
def copy(op: Operation, source: Buffer, target: Buffer) -> None:
    store_fitted(source.load(), target)

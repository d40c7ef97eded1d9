"""The `memref` ops that a partly lowered dispatch uses on its bindings."""

from typing import Any

from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.dialects.tensor import collapsed, expanded
from refinterp.interpreter.operands import (
    SLICE,
    fitted,
    rank_reduced,
    region,
    result_element,
    result_type,
    shape_with,
    sliced_shape,
    slices,
)
from refinterp.interpreter.registry import Kind, defines, forwards
from refinterp.interpreter.selection import take
from refinterp.interpreter.tensor import Tensor, index, tidied, uninitialized
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation

forwards("memref.assume_alignment", ignores="alignment")
forwards("memref.cast", "memref.memory_space_cast")


@defines("memref.alloc", "memref.alloca", ignores="alignment")
def allocate(op: Operation, *sizes: Tensor) -> Buffer:
    return Buffer(Canvas(uninitialized(result_element(op), shape_with(result_type(op), sizes))))


@defines("memref.dealloc")
def free(op: Operation, buffer: Buffer) -> None:
    """It is freed after its last use."""


@defines("memref.dim")
def dim(op: Operation, buffer: Buffer, position: Tensor) -> Tensor:
    return take(index(buffer.shape), [position])


@defines("memref.subview", reads=SLICE)
def subview(op: Operation, *operands: Any) -> Buffer:
    (buffer,), *dynamic = groups(op, operands)
    where = slices(op, buffer.shape, *dynamic)
    shape = rank_reduced(op, sliced_shape(buffer.shape, where), result_type(op))
    return buffer.view(where, shape)  # type: ignore[no-any-return]


@defines("memref.collapse_shape", reads="reassociation")
def collapse_shape(op: Operation, buffer: Buffer) -> Buffer:
    return buffer.view((), collapsed(op, buffer.shape))


@defines("memref.expand_shape", reads="reassociation static_output_shape")
def expand_shape(op: Operation, buffer: Buffer, *sizes: Tensor) -> Buffer:
    return buffer.view((), expanded(op, buffer.shape, sizes))


@defines("memref.load", kind=Kind.LANES, ignores="alignment nontemporal invariant")
def load(op: Operation, buffer: Buffer, *indices: Tensor) -> Tensor:
    return tidied(take(buffer.peek(), indices))


@defines("memref.store", ignores="alignment nontemporal")
def store(op: Operation, value: Tensor, buffer: Buffer, *indices: Tensor) -> None:
    buffer.store(value, region(buffer.shape, [position.item() for position in indices], [1] * len(indices)))


@defines("memref.copy")
def copy(op: Operation, source: Buffer, target: Buffer) -> None:
    target.store(fitted(source.load(), target.shape))

"""The `memref` dialect. A view has the offset and strides that its ops compute, whatever its type says."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.buffers import Buffer, row_major
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.tensor import collapsed, dim, expanded
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.kinds import ATOMIC, combiner
from refinterp.interpreter.lockstep import DivergenceError, Operand, batched, lifted, lowered
from refinterp.interpreter.memory import Allocation
from refinterp.interpreter.operands import SLICE, constant_of, mixed, reshaped, result_type, shape_with
from refinterp.interpreter.registry import Differing, Kind, defines, forwards
from refinterp.interpreter.selection import anything_where
from refinterp.interpreter.slicing import address, part_of, store_fitted
from refinterp.interpreter.tensor import UNINITIALIZED, Tensor, any_of, index, uninitialized, without_cause
from refinterp.interpreter.threads import Id
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import DYNAMIC, Dense, MissingResource, Operation
from refinterp.ir.types import Array, ShapedType

TAKES = Differing.TAKES

forwards("memref.assume_alignment", ignores="alignment")
forwards("memref.alloca_scope.return", "memref.atomic_yield", "memref.distinct_objects")
forwards("memref.memory_space_cast")
defines("memref.dim", kind=Kind.LANES, differing=TAKES)(dim)


@defines("memref.cast", kind=Kind.LANES, frame=True, differing=TAKES)
def cast(frame: Frame, op: Operation, buffer: Buffer) -> Buffer:
    """A type with no layout tells a caller that the elements lie side by side.

    Within a function it binds nobody: IREE casts so for a microkernel, and then passes the true strides.
    """
    type_ = result_type(op)
    if type_.ranked and not re.search("strided|affine_map", type_.encoding or "") and 0 not in buffer.shape:
        steps = zip(buffer.shape, buffer.strides, row_major(buffer.shape), strict=True)
        if any(size > 1 and stride != dense for size, stride, dense in steps) and any(
            one.name == "func.return" and op.results[0] in one.operands for one in frame.scopes[0].walk()
        ):
            current().undefined(f"a view with the strides {list(buffer.strides)} is cast to a contiguous one")
    return buffer


def _is_the_workgroups(type_: ShapedType) -> bool:
    space = type_.encoding or ""
    return "workgroup" in space.lower() or space.rpartition(" ")[2] == "3"


def allocation(type_: ShapedType, shape: Sequence[int], *, on_the_stack: bool = False) -> Buffer:
    """Each lane gets its own, but the threads of a workgroup share what lies in its memory."""
    threads, shared = current().threads, _is_the_workgroups(type_)
    owners = (
        np.unique(threads.id(Id.WORKGROUP), return_inverse=True)[1] if shared else np.arange(threads.count)
    )
    depth = next((n for n, x in enumerate(threads.watches) if x.of_threads and shared), len(threads.watches))
    contents = uninitialized(type_.element, (int(owners.max()) + 1, *shape))
    memory = Allocation(contents, depth=depth, local=True)
    memory.private = not shared and (on_the_stack or "private" in (type_.encoding or ""))
    return Buffer.over(memory, shape, owners if owners.any() else 0)


@defines("memref.alloc", "memref.alloca", differing=TAKES, ignores="alignment")
def allocate(op: Operation, *operands: Tensor) -> Buffer:
    shape = shape_with(result_type(op), groups(op, operands)[0])
    return allocation(result_type(op), shape, on_the_stack=op.name == "memref.alloca")


@defines("memref.get_global", frame=True, reads="name")
def get_global(frame: Frame, op: Operation) -> Buffer:
    run, variable, type_ = current(), frame.symbol(op.attributes["name"]), result_type(op)
    if _is_the_workgroups(type_):
        return allocation(type_, shape_with(type_, ()))  # IREE makes such a global of one `memref.alloc`
    if variable not in run.globals:
        value = variable.attributes.get("initial_value")
        known = isinstance(value, Dense | MissingResource)
        contents = constant_of(value, type_) if known else uninitialized(type_.element, shape_with(type_, ()))
        run.globals[variable] = Buffer.holding(contents, depth=0)
    return run.globals[variable]  # type: ignore[no-any-return]


@defines("memref.dealloc", differing=TAKES)
def free(op: Operation, buffer: Buffer) -> None:
    """Lanes share an allocation, and may come here at different times, so only a lone one is held to this."""
    buffer.allocation.freed = not current().threads.watches


@defines("memref.realloc", ignores="alignment")
def reallocate(op: Operation, old: Buffer, *size: Tensor) -> Buffer:
    new = allocation(result_type(op), shape_with(result_type(op), size))
    kept = (min(old.shape[0], new.shape[0]),)
    new.view([0], kept, [1]).store(old.view([0], kept, [1]).load())
    free(op, old)
    return new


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


@defines("memref.extract_strided_metadata", "iree_codegen.extract_strided_metadata", differing=TAKES)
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
    """Bufferization leaves copies of a memref onto itself, which touch nothing."""
    if source.kind() != target.kind() or np.any(source.start != target.start):
        store_fitted(source.load(), target)


@defines("memref.view", differing=TAKES)
def view(op: Operation, source: Buffer, shift: Operand, *sizes: Tensor) -> Buffer:
    buffer = source.bytes_as(result_type(op).element, shape_with(result_type(op), sizes), address(shift))
    return replace(buffer, base=buffer.start)


@defines("memref.transpose", differing=TAKES, reads="permutation")
def transpose(op: Operation, source: Buffer) -> Buffer:
    order = op.attributes["permutation"].positions
    return replace(
        source, shape=tuple(source.shape[d] for d in order), strides=tuple(source.strides[d] for d in order)
    )


@defines("memref.reshape")
def reshape(op: Operation, source: Buffer, shape: Buffer) -> Buffer:
    sizes = lifted(shape.load()).known("the shape")[0].tolist()
    return source.reshaped(reshaped(index(0).broadcast_to(source.shape), sizes).shape)


@defines("memref.rank", differing=TAKES)
def rank(op: Operation, buffer: Buffer) -> Tensor:
    return index(len(buffer.shape))


@defines("memref.prefetch", differing=TAKES, ignores="isWrite localityHint isDataCache")
def prefetch(op: Operation, *operands: Any) -> None:
    """It only warms a cache."""


@defines("memref.alloca_scope", frame=True, differing=Differing.PASSES)
def scope(frame: Frame, op: Operation) -> Sequence[Any]:
    return frame.run(op.regions[0])


def _atomically(buffer: Buffer, indices: Sequence[Tensor], update: Callable[[Tensor], Tensor]) -> Tensor:
    """The old values. Lanes that name one element take turns, and race with nothing."""
    threads, addresses = current().threads, buffer.at(indices)
    addresses = np.broadcast_to(addresses, threads.count)
    if len(set(addresses.tolist())) < len(addresses):
        order = np.argsort(addresses, kind="stable")
        turns = np.arange(len(order)) - np.searchsorted(addresses[order], addresses[order])
        raise DivergenceError(turns[np.argsort(order)])
    with current().among(replace(threads, watches=())):
        old = buffer.read(addresses)
        buffer.write(addresses, update(old))
    return old


@defines("memref.atomic_rmw", differing=TAKES, reads="kind")
@batched
def atomic(op: Operation, value: Tensor, buffer: Buffer, *indices: Tensor) -> Tensor:
    if (name := ATOMIC[op.attributes["kind"]]) == "assign":
        return _atomically(buffer, indices, lambda old: value)

    def update(old: Tensor) -> Tensor:
        if name == "and":  # so a narrow element is cleared before it is set, in a word that may be new
            old = without_cause(old, UNINITIALIZED)
        return combiner(name, value.type).combine(old, value)

    return _atomically(buffer, indices, update)


@defines("memref.generic_atomic_rmw", frame=True, differing=TAKES)
@batched
def generic_atomic(frame: Frame, op: Operation, buffer: Buffer, *indices: Tensor) -> Tensor:
    return _atomically(buffer, indices, lambda old: lifted(frame.run(op.regions[0], [lowered(old)])[0]))

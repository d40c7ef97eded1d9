"""Reading an op's operands and attributes: variadic groups, mixed static and dynamic lists, slices."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np

from refinterp.errors import InputError
from refinterp.interpreter import floats, ints
from refinterp.interpreter.context import current
from refinterp.interpreter.lockstep import AnyOperand
from refinterp.interpreter.tensor import Tensor, bounds_of, derived
from refinterp.ir.nodes import DYNAMIC, Dense, MissingResource, Operation
from refinterp.ir.types import ComplexType, ElementType, FloatType, ShapedType, Type, element_of

SLICE = "static_offsets static_sizes static_strides"  # the attributes that `slices` reads


def result_element(op: Operation, position: int = 0) -> ElementType:
    return element_of(op.results[position].type)


def shaped(type_: Type) -> ShapedType:
    assert isinstance(type_, ShapedType)
    return type_


def result_type(op: Operation, position: int = 0) -> ShapedType:
    return shaped(op.results[position].type)


def static_shape(op: Operation) -> tuple[int, ...]:
    """Of its result, a vector or a scalar."""
    return cast(tuple[int, ...], getattr(op.results[0].type, "shape", ()))


def word(op: Operation, name: str) -> str:
    """The value of an enum, however it is printed."""
    return str(op.attributes[name].text.rstrip(">").replace("<", " ").split()[-1])


def mixed(static: Sequence[int], dynamic: Iterable[Tensor]) -> tuple[int, ...]:
    """A list that is given partly by an attribute and partly by operands."""
    if DYNAMIC not in static:
        return tuple(static)
    remaining = iter(dynamic)
    return tuple([next(remaining).item() if value == DYNAMIC else value for value in static])


def sizes_in(x: Tensor) -> list[int]:
    """The numbers in a tensor that holds a shape, or another list of sizes."""
    return [int(size) for size in x.known("a size").reshape(-1)]


def shape_with(type_: ShapedType, dynamic: Iterable[Tensor]) -> tuple[int, ...]:
    """The shape of a type whose `?` sizes are operands. It is refused if it is too large."""
    shape = mixed([DYNAMIC if size is None else size for size in type_.shape], dynamic)
    current().reserve(shape, type_.element)
    return shape


def slices(op: Operation, shape: Sequence[int], *dynamic: Sequence[Tensor]) -> tuple[slice, ...]:
    """The region that an op's offsets, sizes and strides select, which must lie inside `shape`."""
    attributes, (offsets, sizes, strides) = op.attributes, dynamic
    return region(
        shape,
        mixed(attributes["static_offsets"], offsets),
        mixed(attributes["static_sizes"], sizes),
        mixed(attributes["static_strides"], strides),
    )


def region(
    shape: Sequence[int], offsets: Sequence[int], sizes: Sequence[int], strides: Sequence[int] | None = None
) -> tuple[slice, ...]:
    selected = []
    for dim, (limit, offset, size) in enumerate(zip(shape, offsets, sizes, strict=True)):
        stride = 1 if strides is None or size <= 1 else strides[dim]
        if stride == 1 and 0 <= offset <= offset + size <= limit:
            selected.append(slice(offset, offset + size))
            continue
        last = offset + (size - 1) * stride
        if size < 0 or (size > 0 and not (0 <= offset < limit and 0 <= last < limit)):
            current().undefined(
                f"offset {offset}, size {size} and stride {stride} do not fit dimension {dim} ({limit} long)"
            )
        if stride == 0:
            current().unsupported("a stride of 0")
        stop = last + (1 if stride > 0 else -1)
        selected.append(slice(offset, stop if stop >= 0 else None, stride) if size else slice(0, 0))
    return tuple(selected)


def sliced_shape(shape: Sequence[int], where: Sequence[slice]) -> tuple[int, ...]:
    return tuple([len(range(size)[part]) for size, part in zip(shape, where, strict=True)])


def rank_reduced(op: Operation, sizes: Sequence[int], type_: ShapedType) -> tuple[int, ...]:
    """The sizes of a slice, without the unit ones that `type_` leaves out."""
    return tuple([sizes[dim] for dim in kept_dims(op, len(sizes), type_)])


def kept_dims(op: Operation, rank: int, type_: ShapedType) -> Sequence[int]:
    if rank == len(type_.shape):
        return range(rank)
    kept: list[int] = []
    for position, static in enumerate([*op.attributes["static_sizes"], *[DYNAMIC] * rank][:rank]):
        spare = rank - position > len(type_.shape) - len(kept)
        wanted = len(kept) < len(type_.shape) and type_.shape[len(kept)] == 1
        if not (spare and static == 1 and not wanted):
            kept.append(position)
    return kept


def same_shape(*tensors: Tensor) -> None:
    if len({tensor.shape for tensor in tensors}) > 1:
        current().undefined(f"the operands' shapes differ: {', '.join(str(list(x.shape)) for x in tensors)}")


def fitted(source: AnyOperand, shape: Sequence[int]) -> AnyOperand:
    """`source` as a slice of `shape`, which may have more unit sizes."""
    if source.shape == shape:
        return source
    if [size for size in source.shape if size != 1] != [size for size in shape if size != 1]:
        current().undefined(f"the source has shape {list(source.shape)}, but the slice has {list(shape)}")
    return cast(AnyOperand, source.reshape(shape))


def reshaped(source: AnyOperand, shape: Sequence[int]) -> AnyOperand:
    if math.prod(shape) != source.size or min(shape, default=0) < 0:
        current().undefined(f"shape {list(source.shape)} cannot be reshaped to {list(shape)}")
    if source.size == 0:  # its other sizes may then be anything
        current().reserve(shape, source.type)
    return cast(AnyOperand, source.reshape(shape))


def constant_of(attribute: Any, type_: Type) -> Tensor:
    """The value that an attribute gives to a scalar or a tensor."""
    run = current()
    if isinstance(attribute, MissingResource):
        raise InputError(
            f"{run.op.location}: the resource {attribute.name} has no blob in this file; "
            "supply the model that holds it with --resources"
        )
    element = element_of(type_)
    if isinstance(attribute, Dense):
        run.reserve(attribute.array.shape, element)
        return Tensor(element, attribute.array)
    if isinstance(element, ComplexType) and isinstance(attribute, tuple):
        return Tensor(element, np.asarray(complex(*attribute), element.dtype))
    if not isinstance(attribute, int | float):
        run.unsupported(f"the constant {getattr(attribute, 'text', attribute)}")
    if not isinstance(element, FloatType):
        return ints.number(element, int(attribute))
    number = floats.number(element, attribute)
    # A Python float may have lost a NaN's payload, so the bounds promise a NaN and not its bits.
    unsure = math.isnan(attribute) and floats.tracking()
    return derived(element, number.data, (), bounds_of(number)) if unsure else number

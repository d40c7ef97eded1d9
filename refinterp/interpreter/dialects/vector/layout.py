"""Vector ops that only move elements."""

from collections.abc import Sequence

import numpy as np

from refinterp.interpreter import convert
from refinterp.interpreter.context import current
from refinterp.interpreter.lockstep import batched, in_all_lanes
from refinterp.interpreter.operands import result_element, static_shape
from refinterp.interpreter.registry import Differing, defines
from refinterp.interpreter.tensor import Tensor, concatenate, constant, inserted, stack
from refinterp.ir.nodes import DYNAMIC, Operation
from refinterp.ir.types import Array

TAKES = Differing.TAKES
_OUTSIDE = "the position is outside the vector"


@defines("vector.broadcast", differing=TAKES)
@batched
def broadcast(op: Operation, x: Tensor) -> Tensor:
    lanes, shape = x.shape[0], static_shape(op)
    return x.reshape((lanes, *(1,) * (len(shape) + 1 - len(x.shape)), *x.shape[1:])).broadcast_to(
        (lanes, *shape)
    )


@defines("vector.shape_cast", differing=TAKES)
@batched
def shape_cast(op: Operation, x: Tensor) -> Tensor:
    return x.reshape((x.shape[0], *static_shape(op)))


@defines("vector.bitcast", differing=TAKES)
@batched
def bitcast(op: Operation, x: Tensor) -> Tensor:
    return convert.repack(x, result_element(op)).reshape((x.shape[0], *static_shape(op)))


@defines("vector.transpose", differing=TAKES, reads="permutation")
@batched
def transpose(op: Operation, x: Tensor) -> Tensor:
    return x.transpose([0, *(1 + axis for axis in op.attributes["permutation"])])


@defines("vector.step")
def step(op: Operation) -> Tensor:
    return constant(result_element(op), np.arange(*static_shape(op)))


@defines("vector.from_elements", differing=TAKES)
@batched
def from_elements(op: Operation, *elements: Tensor) -> Tensor:
    return stack(in_all_lanes(*elements), 1).reshape((-1, *static_shape(op)))


@defines("vector.to_elements", differing=TAKES)
@batched
def to_elements(op: Operation, x: Tensor) -> list[Tensor]:
    flat = x.reshape((x.shape[0], -1))
    return [flat[:, position] for position in range(flat.shape[1])]


def _position(
    op: Operation, x: Tensor, dynamic: Sequence[Tensor]
) -> tuple[tuple[Array | int | slice, ...], Array]:
    """A numpy index into `x`, and the lanes in which the position is outside it."""
    static, given = op.attributes["static_position"], iter(dynamic)
    if not dynamic and min(static, default=0) >= 0:
        return (slice(None), *static), np.zeros(1, np.bool_)
    places = [next(given).known("the position") if at == DYNAMIC else np.full(1, at) for at in static]
    outside = [(at < 0) | (at >= size) for at, size in zip(places, x.shape[1:], strict=False)]
    wrong = np.logical_or.reduce(np.broadcast_arrays(*outside))
    return (np.arange(x.shape[0]), *(np.where(wrong, 0, at) for at in places)), wrong


def _poison_in(lanes: Array, x: Tensor) -> Tensor:
    return x.poison_where(lanes.reshape(-1, *(1,) * (len(x.shape) - 1)), _OUTSIDE)


@defines("vector.extract", differing=TAKES, reads="static_position")
@batched
def extract(op: Operation, x: Tensor, *dynamic: Tensor) -> Tensor:
    where, outside = _position(op, x, dynamic)
    return _poison_in(outside, x[where])


@defines("vector.insert", differing=TAKES, reads="static_position")
@batched
def insert(op: Operation, *operands: Tensor) -> Tensor:
    part, whole, *dynamic = in_all_lanes(*operands)
    where, outside = _position(op, whole, dynamic)
    return _poison_in(outside, inserted(whole, where, part))


def _strided(offsets: Sequence[int], sizes: Sequence[int]) -> tuple[slice, ...]:
    if set(current().op.attributes["strides"]) - {1}:
        current().unsupported("a stride other than 1")
    return (slice(None), *(slice(offset, offset + size) for offset, size in zip(offsets, sizes, strict=True)))


@defines("vector.extract_strided_slice", differing=TAKES, reads="offsets sizes strides")
@batched
def extract_strided_slice(op: Operation, x: Tensor) -> Tensor:
    return x[_strided(op.attributes["offsets"], op.attributes["sizes"])]


@defines("vector.insert_strided_slice", differing=TAKES, reads="offsets strides")
@batched
def insert_strided_slice(op: Operation, *operands: Tensor) -> Tensor:
    part, whole = in_all_lanes(*operands)
    sizes = (*(1,) * (len(whole.shape) - len(part.shape)), *part.shape[1:])
    return inserted(whole, _strided(op.attributes["offsets"], sizes), part.reshape((-1, *sizes)))


@defines("vector.shuffle", differing=TAKES, reads="mask")
@batched
def shuffle(op: Operation, *operands: Tensor) -> Tensor:
    picks, rest = np.array(op.attributes["mask"], np.intp), static_shape(op)[1:]
    both = concatenate([x.reshape((x.shape[0], -1, *rest)) for x in in_all_lanes(*operands)], 1)
    return both[:, picks].poison_where((picks < 0).reshape(-1, *(1,) * len(rest)), _OUTSIDE)


@defines("vector.interleave", differing=TAKES)
@batched
def interleave(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    return stack(in_all_lanes(a, b), -1).reshape((-1, *static_shape(op)))


@defines("vector.deinterleave", differing=TAKES)
@batched
def deinterleave(op: Operation, x: Tensor) -> list[Tensor]:
    return [x[..., 0::2], x[..., 1::2]]

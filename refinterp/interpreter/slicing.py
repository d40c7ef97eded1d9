"""The part of a buffer that an op's offsets, sizes and strides select. Each lane may have its offsets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from refinterp.interpreter.buffers import Address, Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.lockstep import Operand, Varying, lifted
from refinterp.interpreter.operands import fitted, kept_dims, mixed
from refinterp.ir.nodes import DYNAMIC, Operation, Value
from refinterp.ir.types import ShapedType

_SINKS: WeakKeyDictionary[Value, Value] = WeakKeyDictionary()


def sink_of(shared: Value) -> Value:
    """The name under which a frame holds the buffer behind a shared output of `scf.forall`."""
    return _SINKS.get(shared) or _SINKS.setdefault(shared, Value(shared.name, shared.type))


def address(x: Operand) -> Address:
    return lifted(x).known("an offset").astype(np.int64) if isinstance(x, Varying) else x.item()


def part_of(
    op: Operation,
    whole: Buffer,
    dynamic: Sequence[Sequence[Any]],
    type_: ShapedType | None = None,
    *,
    inside: bool = True,
) -> Buffer:
    """Without the unit sizes that `type_` leaves out. Unless `inside`, it may reach past `whole`."""
    given = iter(dynamic[0])
    offsets = [address(next(given)) if x == DYNAMIC else x for x in op.attributes["static_offsets"]]
    sizes, steps = (
        mixed(op.attributes["static_sizes"], dynamic[1]),
        mixed(op.attributes["static_strides"], dynamic[2]),
    )
    for dim, (limit, offset, size, step) in enumerate(zip(whole.shape, offsets, sizes, steps, strict=False)):
        ends = np.stack([np.atleast_1d(offset + n * step) for n in (0, max(size - 1, 0))])
        if (wrong := (size < 0) | (inside and size > 0) & ((ends < 0) | (ends >= limit)).any(0)).any():
            current().undefined(
                f"offset {ends[0][wrong][0]}, size {size} and stride {step} "
                f"do not fit dimension {dim} ({limit} long)"
            )
    rest = whole.shape[len(sizes) :]  # of the vectors that a memref holds
    part = whole.view([*offsets, *[0] * len(rest)], (*sizes, *rest), (*steps, *[1] * len(rest)))
    kept = range(len(part.shape)) if type_ is None else kept_dims(op, len(part.shape), type_)
    return replace(
        part, shape=tuple(part.shape[d] for d in kept), strides=tuple(part.strides[d] for d in kept)
    )


def store_fitted(value: Operand, part: Buffer) -> None:
    part.store(fitted(value, part.shape))

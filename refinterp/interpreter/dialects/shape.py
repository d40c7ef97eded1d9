"""The `shape` dialect, with which StableHLO from TensorFlow and torch-mlir computes its dynamic sizes.

A shape is a vector of sizes, whatever its type. A constraint that fails makes the program undefined, so a
witness that one holds carries nothing.
"""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.tensor import dim
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.operands import sizes_in
from refinterp.interpreter.registry import defines, forwards
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.nodes import Operation
from refinterp.ir.types import I1

forwards("shape.assuming_yield", "shape.to_extent_tensor", "shape.from_extent_tensor")
forwards("shape.index_to_size", "shape.size_to_index")
defines("shape.dim")(dim)


@defines("shape.shape_of")
def shape_of(op: Operation, x: Tensor) -> Tensor:
    return index(x.shape)


@defines("shape.const_shape", reads="shape")
def const_shape(op: Operation) -> Tensor:
    return index(op.attributes["shape"].array)


@defines("shape.const_size", reads="value")
def const_size(op: Operation) -> Tensor:
    return index(op.attributes["value"])


@defines("shape.rank")
def rank(op: Operation, shape: Tensor) -> Tensor:
    return index(shape.size)


@defines("shape.num_elements")
def num_elements(op: Operation, shape: Tensor) -> Tensor:
    if (count := math.prod(sizes_in(shape))).bit_length() > 63:
        current().undefined("the number of elements overflows")
    return index(count)


@defines("shape.get_extent")
def get_extent(op: Operation, shape: Tensor, position: Tensor) -> Tensor:
    if not 0 <= (axis := position.item("the dimension")) < shape.size:
        current().undefined(f"a shape of rank {shape.size} has no dimension {axis}")
    return index(sizes_in(shape)[axis])


def _broadcast(shapes: Sequence[Tensor]) -> list[int] | None:
    columns = zip_longest(*(reversed(sizes_in(shape)) for shape in shapes), fillvalue=1)
    choices = [set(column) - {1} or {1} for column in columns]
    return None if any(len(one) > 1 for one in choices) else [min(one) for one in reversed(choices)]


@defines("shape.cstr_broadcastable")
@defines("shape.broadcast", ignores="error")
def broadcast(op: Operation, *shapes: Tensor) -> Tensor:
    if (result := _broadcast(shapes)) is None:
        current().undefined(f"the shapes {list(map(sizes_in, shapes))} do not broadcast")
    return index(result)


@defines("shape.is_broadcastable")
def is_broadcastable(op: Operation, *shapes: Tensor) -> Tensor:
    return Tensor(I1, np.asarray(_broadcast(shapes) is not None))


@defines("shape.shape_eq")
def shape_eq(op: Operation, *shapes: Tensor) -> Tensor:
    return Tensor(I1, np.asarray(len({tuple(sizes_in(shape)) for shape in shapes}) < 2))


def _witness(holds: object, otherwise: str) -> Tensor:
    if not holds:
        current().undefined(otherwise)
    return index(0)


@defines("shape.cstr_eq")
def cstr_eq(op: Operation, *shapes: Tensor) -> Tensor:
    return _witness(shape_eq(op, *shapes).data, f"the shapes {list(map(sizes_in, shapes))} differ")


@defines("shape.cstr_require", reads="msg")
def cstr_require(op: Operation, condition: Tensor) -> Tensor:
    return _witness(condition.item("the condition"), op.attributes["msg"])


@defines("shape.assuming_all")
@defines("shape.const_witness", reads="passing")
def witness(op: Operation, *witnesses: Tensor) -> Tensor:
    return _witness(op.attributes.get("passing", True), "the constraint never holds")


@defines("shape.assuming", frame=True)
def assuming(frame: Frame, op: Operation, witness: Tensor) -> Sequence[Any]:
    return frame.run(op.regions[0])

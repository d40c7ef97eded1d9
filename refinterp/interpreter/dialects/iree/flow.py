"""The tensor ops of `flow` and `iree_tensor_ext`."""

from collections.abc import Sequence

from refinterp.interpreter import convert
from refinterp.interpreter.canvas import Patched
from refinterp.interpreter.operands import (
    constant_of,
    region,
    reshaped,
    result_element,
    result_type,
    shape_with,
)
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import take
from refinterp.interpreter.tensor import Tensor, uninitialized
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation


def _numbers(operands: Sequence[Tensor]) -> list[int]:
    return [operand.item() for operand in operands]


@defines(
    *(f"flow.tensor.{name}" for name in ("clone", "tie_shape", "encode")),
    *("iree_tensor_ext.compute_barrier.start", "iree_tensor_ext.compute_barrier.end"),
)
@defines("flow.tensor.barrier", "flow.tensor.transfer", ignores="target")
def same(op: Operation, source: Tensor, *sizes: Tensor) -> Tensor:
    return source


@defines("flow.tensor.trace", ignores="key")
def trace(op: Operation, *operands: Tensor) -> None:
    """It only prints."""


@defines("flow.tensor.constant", "flow.tensor.dynamic_constant", reads="value")
def constant(op: Operation) -> Tensor:
    return constant_of(op.attributes["value"], op.results[0].type)


@defines("flow.tensor.empty", "flow.tensor.alloca")
def empty(op: Operation, *sizes: Tensor) -> Tensor:
    return uninitialized(result_element(op), shape_with(result_type(op), sizes))


@defines("flow.tensor.splat")
def splat(op: Operation, value: Tensor, *sizes: Tensor) -> Tensor:
    return value.broadcast_to(shape_with(result_type(op), sizes))


@defines("flow.tensor.reshape")
def reshape(op: Operation, *operands: Tensor) -> Tensor:
    (source,), _, sizes = groups(op, operands)
    return reshaped(source, shape_with(result_type(op), sizes))


@defines("flow.tensor.bitcast", "iree_tensor_ext.bitcast")
def bitcast(op: Operation, *operands: Tensor) -> Tensor:
    (source,), _, sizes = groups(op, operands)
    return reshaped(convert.repack(source, result_element(op)), shape_with(result_type(op), sizes))


@defines("flow.tensor.load")
def load(op: Operation, *operands: Tensor) -> Tensor:
    (source,), _, indices = groups(op, operands)
    return take(source, indices)


@defines("flow.tensor.store")
def store(op: Operation, *operands: Tensor) -> Tensor:
    (value,), (target,), _, indices = groups(op, operands)
    return Patched(target, region(target.shape, _numbers(indices), [1] * len(indices)), value)


@defines("flow.tensor.slice")
def slice_(op: Operation, *operands: Tensor) -> Tensor:
    (source,), _, starts, lengths, _ = groups(op, operands)
    return source[region(source.shape, _numbers(starts), _numbers(lengths))]


@defines("flow.tensor.update")
def update(op: Operation, *operands: Tensor) -> Tensor:
    (target,), _, starts, (source,), _ = groups(op, operands)
    return Patched(target, region(target.shape, _numbers(starts), source.shape), source)

"""Control flow and variables."""

from collections.abc import Sequence
from typing import Any

from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.scf import branch
from refinterp.interpreter.dialects.tosa.conditions import error_if, scalar
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.operands import constant_of
from refinterp.interpreter.registry import defines, forwards
from refinterp.interpreter.tensor import Tensor, uninitialized
from refinterp.ir.nodes import Operation, Symbol
from refinterp.ir.types import ShapedType

forwards("tosa.yield")


@defines("tosa.cond_if", frame=True)
def cond_if(frame: Frame, op: Operation, condition: Tensor, *inputs: Tensor) -> Sequence[Any]:
    then, otherwise = op.regions
    return branch(frame, op, scalar(condition, "the condition"), then, otherwise, *inputs)


@defines("tosa.while_loop", frame=True)
def while_loop(frame: Frame, op: Operation, *inputs: Tensor) -> Sequence[Any]:
    condition, body = op.regions
    values: Sequence[Any] = inputs
    laps = current().laps()
    while scalar(frame.run(condition, values)[0], "the condition").item("the condition"):
        next(laps)
        values = frame.run(body, values)
    return values


def _declared_type(variable: Operation) -> ShapedType:
    sizes = variable.attributes["var_shape"].array.tolist()
    return ShapedType(tuple(size if size >= 0 else None for size in sizes), variable.attributes["type"])


def _named(frame: Frame, op: Operation) -> Operation:
    name = op.attributes["name"]
    return frame.symbol(name if isinstance(name, Symbol) else Symbol((name,)))


@defines("tosa.variable_read", frame=True, reads="name")
def variable_read(frame: Frame, op: Operation) -> Tensor:
    """Each evaluation starts from the initial values."""
    variable = _named(frame, op)
    written: Tensor | None = current().globals.get(variable)
    if written is not None:
        return written
    type_ = _declared_type(variable)
    if "initial_value" in variable.attributes:
        return constant_of(variable.attributes["initial_value"], type_)
    if None in type_.shape:
        current().undefined(f"@{variable.attributes['sym_name']} is read before it is written")
    return uninitialized(type_.element, [size or 0 for size in type_.shape])


@defines("tosa.variable_write", frame=True, reads="name")
def variable_write(frame: Frame, op: Operation, value: Tensor) -> None:
    variable = _named(frame, op)
    type_ = _declared_type(variable)
    error_if(not type_.admits(value.shape), f"shape {list(value.shape)} is written to a variable of {type_}")
    current().globals[variable] = value


@defines("tosa.variable", reads="sym_name type var_shape initial_value", ignores="sym_visibility")
def variable(op: Operation) -> None:
    """Only a declaration: reads and writes look it up by its name."""

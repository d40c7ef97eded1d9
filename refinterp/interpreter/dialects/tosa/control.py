"""Control flow and variables."""

from collections.abc import Sequence
from typing import Any

from refinterp.interpreter import variables
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.scf import branch
from refinterp.interpreter.dialects.tosa.conditions import error_if, scalar
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.operands import shaped
from refinterp.interpreter.registry import defines, forwards
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.variables import named_variable, variable_type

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


@defines("tosa.variable_read", frame=True, reads="name")
def variable_read(frame: Frame, op: Operation) -> Any:
    return variables.read(frame, frame.symbol(named_variable(op)))


@defines("tosa.variable_write", frame=True, reads="name")
def variable_write(frame: Frame, op: Operation, value: Tensor) -> None:
    variable = frame.symbol(named_variable(op))
    type_ = shaped(variable_type(variable))
    error_if(not type_.admits(value.shape), f"shape {list(value.shape)} is written to a variable of {type_}")
    variables.write(frame, variable, value)


@defines("tosa.variable", reads="sym_name type var_shape initial_value", ignores="sym_visibility")
def variable(op: Operation) -> None:
    """Only a declaration: reads and writes look it up by its name."""

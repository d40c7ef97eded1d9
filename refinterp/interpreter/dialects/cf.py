"""Branches and assertions."""

from typing import Any

from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Jump
from refinterp.interpreter.lockstep import alike
from refinterp.interpreter.registry import Differing, Kind, defines
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation


@defines("cf.assert", kind=Kind.LANES, reads="msg")
def assert_(op: Operation, condition: Tensor) -> None:
    current().undefined_where(
        ~condition.known("the condition"), f"the assertion fails: {op.attributes['msg']}"
    )


@defines("cf.br", differing=Differing.PASSES)
def branch(op: Operation, *arguments: Any) -> Jump:
    return Jump(op.successors[0], arguments)


@defines("cf.cond_br", differing=Differing.PASSES, ignores="branch_weights")
def conditional_branch(op: Operation, *operands: Any) -> Jump:
    (condition,), *arguments = groups(op, operands)
    side = 0 if condition.item("the condition") else 1
    return Jump(op.successors[side], arguments[side])


@defines("cf.switch", differing=Differing.PASSES, reads="case_values case_operand_segments")
def switch(op: Operation, *operands: Any) -> Jump:
    (flag,), default, remaining = groups(op, operands)
    value = alike(flag).known("the flag")
    cases = op.attributes["case_values"].array if "case_values" in op.attributes else ()
    for case, successor, count in zip(
        cases, op.successors[1:], op.attributes["case_operand_segments"], strict=True
    ):
        if case == value:
            return Jump(successor, remaining[:count])
        remaining = remaining[count:]
    return Jump(op.successors[0], default)

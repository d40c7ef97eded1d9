"""The `arith` dialect."""

from typing import Any

from refinterp.interpreter.dialects.arith import casts, floating, integer
from refinterp.interpreter.operands import constant_of
from refinterp.interpreter.registry import Kind, defines, elementwise
from refinterp.interpreter.selection import select
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import OpaqueType, ShapedType

__all__ = ["casts", "floating", "integer"]


@defines("arith.constant", kind=Kind.LANES, reads="value")
def constant(op: Operation) -> Tensor:
    return constant_of(op.attributes["value"], op.results[0].type)


@elementwise("arith.select")
def select_(op: Operation, condition: Tensor, a: Any, b: Any) -> list[Any]:
    """A scalar condition picks a whole value: MLIR folds an `scf.if` to this, whatever the shapes."""
    if not isinstance(a, Tensor) or (
        isinstance(op.results[0].type, ShapedType | OpaqueType) and a.shape != b.shape
    ):
        return [a if condition.item("the condition") else b]
    return [select(condition, a, b)]

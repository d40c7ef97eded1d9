"""The `util` dialect: calls, globals and assumptions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from refinterp.errors import InputError
from refinterp.interpreter import ints
from refinterp.interpreter.admission import admit
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.func import call
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.operands import constant_of, shape_with
from refinterp.interpreter.registry import Kind, defines, forwards
from refinterp.interpreter.tensor import Tensor, constant, uninitialized
from refinterp.ir.assumptions import call_sites
from refinterp.ir.dataflow import children
from refinterp.ir.nodes import Opaque, Operation
from refinterp.ir.types import OpaqueType, ShapedType, element_of

forwards("util.return", "util.optimization_barrier")
defines("util.call", frame=True, reads="callee", ignores="arg_attrs res_attrs tied_operands")(call)


@defines("util.unfoldable_constant", reads="value")
def unfoldable_constant(op: Operation) -> Tensor:
    return constant_of(op.attributes["value"], op.results[0].type)


@defines("util.align", kind=Kind.LANES)
def align(op: Operation, value: Tensor, alignment: Tensor) -> Tensor:
    """Up to a multiple of `alignment`, which is a power of two."""
    low_bits = ints.subtract(alignment, ints.number(value.type, 1))
    return ints.bitwise_and(
        ints.add(value, low_bits), ints.bitwise_xor(low_bits, ints.number(value.type, -1))
    )


@defines("util.assume.int", kind=Kind.LANES, reads="assumptions")
def assume(op: Operation, *values: Tensor) -> Sequence[Tensor]:
    """The op lists a set of assumptions for each call site. The values must meet one set, all together."""
    numbers = [ints.read(x.data, ints.type_of(x), Reading.UNSIGNED).astype(object) for x in values]
    meets_one = np.zeros((), np.bool_)
    for site in call_sites(op):
        meets = np.ones((), np.bool_)
        for number, assumption in zip(numbers, site, strict=True):
            meets = meets & np.vectorize(assumption.admits, otypes=[np.bool_])(number)
        meets_one = meets_one | meets
    current().undefined_where(~meets_one, f"the values {[n.tolist() for n in numbers]} break what it assumes")
    return values


def _globals(frame: Frame) -> dict[Operation, Any]:
    """The module's initializers run before the first use of any global."""
    run = current()
    for scope in frame.scopes:
        if scope not in run.globals:
            run.globals[scope] = None
            for child in children(scope):
                if child.name == "util.initializer":
                    admit(child, frame.scopes)
                    frame.call(child, ())
    return run.globals


def _initial_value(global_: Operation) -> Tensor | None:
    type_ = global_.attributes["type"]
    value = global_.attributes.get("initial_value", global_.attributes.get("value"))
    if isinstance(type_, OpaqueType):
        return None
    if isinstance(value, Opaque) and "parameter" in value.text:
        raise InputError(
            f"{global_.location}: the value of {value.text} is in a parameter file, not in the program"
        )
    undefined = isinstance(value, Opaque) and value.text.startswith("#util.uninitialized")
    if value is not None and not undefined:
        return constant_of(value, type_)
    if isinstance(type_, ShapedType) and None in type_.shape:
        current().undefined(f"@{global_.attributes['sym_name']} is read before it is written")
    element, shape = element_of(type_), shape_with(type_, ()) if isinstance(type_, ShapedType) else ()
    return uninitialized(element, shape) if undefined else constant(element, 0).broadcast_to(shape)


@defines("util.global.address", frame=True, reads="global", ignores="is_immutable")
def address(frame: Frame, op: Operation) -> Operation:
    return frame.symbol(op.attributes["global"])


@defines("util.global.load", frame=True, reads="global", ignores="is_immutable")
@defines("util.global.load.indirect", frame=True, ignores="is_immutable")
@defines("ml_program.global_load", "ml_program.global_load_const", frame=True, reads="global")
def load(frame: Frame, op: Operation, pointer: Operation | None = None) -> list[Any]:
    global_, values = pointer or address(frame, op), _globals(frame)
    if global_ not in values:
        values[global_] = _initial_value(global_)
    return [values[global_]]


@defines("util.global.store", "ml_program.global_store", frame=True, reads="global")
@defines("util.global.store.indirect", frame=True)
def store(frame: Frame, op: Operation, value: Any, pointer: Operation | None = None) -> None:
    _globals(frame)[pointer or address(frame, op)] = value

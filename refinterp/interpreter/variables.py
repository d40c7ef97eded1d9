"""What globals and variables hold. Each evaluation starts from their initial values."""

from typing import Any

from refinterp.errors import InputError
from refinterp.interpreter.admission import admit
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.operands import constant_of
from refinterp.interpreter.tensor import Tensor, constant, uninitialized
from refinterp.ir.dataflow import children
from refinterp.ir.nodes import Opaque, Operation
from refinterp.ir.types import OpaqueType, ShapedType, element_of
from refinterp.ir.variables import variable_type


def read(frame: Frame, variable: Operation) -> Any:
    if _has_no_shape_yet(frame, variable):
        current().undefined(f"@{variable.attributes['sym_name']} is read before it is written")
    values = _values(frame)
    if variable not in values:
        values[variable] = _initial_value(variable)
    return values[variable]


def write(frame: Frame, variable: Operation, value: Any) -> None:
    _values(frame)[variable] = value


def left_in(frame: Frame, variable: Operation) -> Tensor:
    """After the function has returned. One that never got a shape is empty."""
    value = _initial_value(variable) if _has_no_shape_yet(frame, variable) else read(frame, variable)
    assert isinstance(value, Tensor)
    return value


def _values(frame: Frame) -> dict[Operation, Any]:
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


def _has_no_shape_yet(frame: Frame, variable: Operation) -> bool:
    if variable in _values(frame):
        return False
    type_, stated = variable_type(variable), _stated_value(variable)
    return isinstance(type_, ShapedType) and None in type_.shape and (stated is None or _is_junk(stated))


def _stated_value(variable: Operation) -> Any:
    return variable.attributes.get("initial_value", variable.attributes.get("value"))


def _is_junk(value: Any) -> bool:
    return isinstance(value, Opaque) and value.text.startswith("#util.uninitialized")


def _initial_value(variable: Operation) -> Tensor | None:
    type_, value = variable_type(variable), _stated_value(variable)
    if isinstance(type_, OpaqueType):
        return None
    if isinstance(value, Opaque) and "parameter" in value.text:
        raise InputError(
            f"{variable.location}: the value of {value.text} is in a parameter file, not in the program"
        )
    if value is not None and not _is_junk(value):
        return constant_of(value, type_)
    shape = tuple(size or 0 for size in type_.shape) if isinstance(type_, ShapedType) else ()
    if _is_junk(value) or variable.name == "tosa.variable":
        return uninitialized(element_of(type_), shape)
    return constant(element_of(type_), 0).broadcast_to(shape)

"""The globals and variables that a function writes. What it leaves in them are its last results."""

from collections.abc import Iterator, Sequence

from refinterp.ir.dataflow import lookup, members, reachable
from refinterp.ir.nodes import Operation, Symbol
from refinterp.ir.program import Port
from refinterp.ir.types import OpaqueType, ShapedType, Type

_STORES = ("util.global.store", "ml_program.global_store", "tosa.variable_write")


def written_variables(function: Operation, scopes: Sequence[Operation]) -> Iterator[Port]:
    """Those that it or its callees may write, in the order of their definitions."""
    module = members(scopes[-1])
    if not module.has_variables:
        return
    ops = list(reachable([function], scopes))
    indirect = any(op.name == "util.global.store.indirect" for op in ops)
    named = {
        lookup(named_variable(op), scopes)
        for op in ops
        if op.name in _STORES or (indirect and op.name == "util.global.address")
    }
    for variable in sorted((op for op in named if op in module.positions), key=module.positions.__getitem__):
        type_ = variable_type(variable)
        is_mutable = variable.name == "tosa.variable" or "is_mutable" in variable.attributes
        if is_mutable and not isinstance(type_, OpaqueType):
            yield Port(variable.attributes["sym_name"], type_, None, variable=variable.name)


def named_variable(access: Operation) -> Symbol:
    name = access.attributes.get("global", access.attributes.get("name"))
    return name if isinstance(name, Symbol) else Symbol((name,))


def variable_type(variable: Operation) -> Type:
    type_: Type = variable.attributes["type"]
    if variable.name != "tosa.variable":
        return type_
    sizes = variable.attributes["var_shape"].array.tolist()
    return ShapedType(tuple(size if size >= 0 else None for size in sizes), variable.attributes["type"])

"""What the specification lets a node have, in the model's opset."""

from collections.abc import Mapping
from functools import cache

import onnx
from onnx import AttributeProto, defs

from refinterp.errors import InputError

OLDEST_OPSET = 7  # the first in which operands broadcast as numpy's do
NEWEST_OPSET = 29  # a later version of an op may mean something else
# ONNX Runtime's optimizer writes these in any opset. Each means what it does in the first that has it.
_EARLY = {"LayerNormalization": 17}


def domain_of(name: str) -> str:
    return "" if name == "ai.onnx" else name


def opsets_of(owner: onnx.ModelProto | onnx.FunctionProto) -> dict[str, int]:
    return {domain_of(one.domain): one.version for one in owner.opset_import}


@cache
def _schema(op_type: str, opset: int, domain: str) -> defs.OpSchema | None:
    return defs.get_schema(op_type, opset, domain) if defs.has(op_type, opset, domain) else None


def schema_of(node: onnx.NodeProto, opsets: Mapping[str, int]) -> defs.OpSchema | None:
    """None for an op of a domain that ONNX does not define."""
    domain = domain_of(node.domain)
    if domain:
        return _schema(node.op_type, min(max(opsets.get(domain, 1), 1), NEWEST_OPSET), domain)
    if not OLDEST_OPSET <= (opset := opsets.get("", 0)) <= NEWEST_OPSET:
        raise InputError(
            f"the model's opset is {opset}, and only {OLDEST_OPSET} to {NEWEST_OPSET} are read; "
            "`onnx.version_converter` can change it"
        )
    if (schema := _schema(node.op_type, max(opset, _EARLY.get(node.op_type, 0)), "")) is None:
        raise InputError(f"opset {opset} of ONNX has no op {node.op_type}")
    return schema


def ahead_of_its_opset(model: onnx.ModelProto) -> str | None:
    """Why a compiler that keeps to the specification need not take the model, if so."""
    opset = opsets_of(model).get("", NEWEST_OPSET)
    early = (
        n.op_type for n in model.graph.node if not domain_of(n.domain) and opset < _EARLY.get(n.op_type, 0)
    )
    return next((f"{name} is ONNX Runtime's own op in opset {opset}" for name in early), None)


def require_conforms(node: onnx.NodeProto, schema: defs.OpSchema) -> None:
    """ONNX's own code trusts a node, and so do the ops' definitions."""
    what = f"version {schema.since_version} of {node.op_type}"
    for kind, names, formals, least, most in (
        ("input", node.input, schema.inputs, schema.min_input, schema.max_input),
        ("output", node.output, schema.outputs, schema.min_output, schema.max_output),
    ):
        if not least <= len(names) <= most:
            raise InputError(f"{what} cannot have {len(names)} {kind}s")
        for name, formal in zip(names, formals, strict=False):
            if not name and formal.option == defs.OpSchema.FormalParameterOption.Single:
                raise InputError(f"{what} needs its {kind} {formal.name}")
    known, given = schema.attributes, {attribute.name: attribute for attribute in node.attribute}
    for name, attribute in given.items():
        if name not in known and not name.startswith("__"):
            raise InputError(f"{what} has no attribute {name!r} (its own are: {', '.join(known) or 'none'})")
        if name in known and attribute.type != int(known[name].type):
            kind = AttributeProto.AttributeType.Name(int(known[name].type))
            raise InputError(f"the attribute {name!r} of {what} must be of the type {kind}")
    for name, formal in known.items():
        if formal.required and name not in given:
            raise InputError(f"{what} needs the attribute {name!r}")


def with_defaults(node: onnx.NodeProto, schema: defs.OpSchema | None) -> dict[str, AttributeProto]:
    formals = schema.attributes.items() if schema else ()
    defaults = {name: default for name, formal in formals if (default := formal.default_value).type}
    return defaults | {one.name: one for one in node.attribute if not one.name.startswith("__")}


def tied_operands(node: onnx.NodeProto, schema: defs.OpSchema | None) -> tuple[tuple[int, ...], ...]:
    """The groups of operands that must have one element type."""
    groups: dict[str, list[int]] = {}
    formals = schema.inputs if schema else []
    for position, name in enumerate(node.input if formals else ()):
        if name and (formal := formals[min(position, len(formals) - 1)]).is_homogeneous:
            groups.setdefault(formal.type_str, []).append(position)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)

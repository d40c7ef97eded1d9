"""The definition of a node that is a function of other nodes: the specification's, or the model's own.

A definition may depend on the types of the operands, so it is made when the node runs.
"""

from collections.abc import Iterator, Mapping, MutableSequence, Sequence
from dataclasses import replace

import onnx
from onnx import AttributeProto, TensorProto, defs, helper, numpy_helper

from refinterp.errors import InputError
from refinterp.ir.nodes import Operation, Value
from refinterp.ir.onnx import schemas, tensors
from refinterp.ir.onnx.graphs import ANY, Node, Scope, function, region
from refinterp.ir.types import F64, FloatType, ShapedType


def definitions(node: Node, types: tuple[ShapedType | None, ...]) -> Sequence[Operation]:
    """Functions of the node's operands. `types` has None for one that is absent, or is no tensor.

    The first is the definition. Where that works in doubles, which no one expects of a compiler, a second
    works in the first operand's own type. The definition of the model's own opset is legal too, and it may
    work in 16 bits where the newest widens.
    """
    if types not in node.opened:
        node.opened[types] = list(_definitions(node, types))
    return node.opened[types]  # type: ignore[no-any-return]


def _definitions(node: Node, types: Sequence[ShapedType | None]) -> Iterator[Operation]:
    scope, proto = node.scope, node.proto
    if body := scope.function_of(proto):
        attributes = {one.name: one for one in (*body.attribute_proto, *proto.attribute)}
        inner = Scope({**scope.opsets, **schemas.opsets_of(body)}, scope.functions, scope.location)
        yield _function(proto, body, _bound(body, attributes), inner)
        return
    own = schemas.schema_of(proto, scope.opsets)
    assert own is not None
    schema = _with_a_body(own)
    attributes = schemas.with_defaults(proto, schema) | schemas.with_defaults(proto, own)
    body = _body(schema, proto, attributes, types)
    inner = Scope({**scope.opsets, **schemas.opsets_of(body)}, scope.functions, scope.location, True)
    # Later versions take `axes` as an input.
    lifted = [
        helper.make_node("Constant", [], [name], value_ints=list(attributes[formal.name].ints))
        for name, formal in zip(body.input, schema.inputs, strict=False)
        if formal.name in attributes and attributes[formal.name].ints
    ]
    nodes = [*lifted, *_bound(body, attributes)]
    yield _function(proto, body, nodes, inner)
    element = types[0].element if types and types[0] else None
    if isinstance(element, FloatType) and element != F64 and not _asks_for_doubles(attributes):
        narrow = [*lifted, *_bound(body, attributes)]
        if _replace_doubles(narrow, tensors.code_for(element)):
            yield _function(proto, body, narrow, inner)
    if isinstance(element, FloatType) and element.width <= 16 and schema.since_version == own.since_version:
        older = _body(schema, proto, attributes, types, scope.opsets[schemas.domain_of(proto.domain)])
        if _widens(body) and not _widens(older):
            inner = replace(inner, opsets={**scope.opsets, **schemas.opsets_of(older)})
            yield _function(proto, older, [*lifted, *_bound(older, attributes)], inner)


def _widens(body: onnx.FunctionProto) -> bool:
    return any(
        one.name == "to" and one.i == TensorProto.FLOAT for node in body.node for one in node.attribute
    )


def _with_a_body(schema: defs.OpSchema) -> defs.OpSchema:
    """An op's early versions have none, and mean what the first that has one does."""
    later = (
        defs.get_schema(schema.name, opset, schema.domain)
        for opset in range(schema.since_version, schemas.NEWEST_OPSET + 1)
    )
    return next(one for one in later if one.has_function or one.has_context_dependent_function)


def _body(
    schema: defs.OpSchema,
    proto: onnx.NodeProto,
    attributes: Mapping[str, AttributeProto],
    types: Sequence[ShapedType | None],
    opset: int = schemas.NEWEST_OPSET,
) -> onnx.FunctionProto:
    """One version of an op may have a body for each of several opsets. The newest is the most careful."""
    if schema.has_function:
        data = schema.get_function_with_opset_version(_newest(schema.function_opset_versions, opset))
    else:
        call = helper.make_node(proto.op_type, proto.input, proto.output, domain=proto.domain)
        call.attribute.extend(attributes.values())
        described = [tensors.described("", type_).type if type_ else onnx.TypeProto() for type_ in types]
        try:
            data = schema.get_context_dependent_function_with_opset_version(
                _newest(schema.context_dependent_function_opset_versions, opset),
                call.SerializeToString(),
                [type_.SerializeToString() for type_ in described],
            )
        except Exception as error:  # ONNX's C++ has several
            raise InputError(f"ONNX does not define it for these operands and attributes: {error}") from None
    body = onnx.FunctionProto.FromString(data)
    if not body.node:
        raise InputError("ONNX does not define it for these operands and attributes")
    return body


def _newest(opsets: Sequence[int], limit: int) -> int:
    return max((opset for opset in opsets if opset <= limit), default=min(opsets))


def _bound(body: onnx.FunctionProto, attributes: Mapping[str, AttributeProto]) -> list[onnx.NodeProto]:
    """A copy of the nodes, with the caller's attributes where they refer to one."""

    def bind(nodes: MutableSequence[onnx.NodeProto]) -> None:
        for node in nodes:
            for attribute in list(node.attribute):
                name, referred = attribute.name, attribute.ref_attr_name
                if referred in attributes:
                    attribute.CopyFrom(attributes[referred])
                    attribute.name = name
                elif referred:
                    node.attribute.remove(attribute)
                else:
                    bind(attribute.g.node)

    copy = onnx.FunctionProto(node=body.node)
    bind(copy.node)
    return list(copy.node)


def _asks_for_doubles(attributes: Mapping[str, AttributeProto]) -> bool:
    precisions = ("stash_type", "softmax_precision")
    return any(name in attributes and attributes[name].i == TensorProto.DOUBLE for name in precisions)


def _replace_doubles(nodes: Sequence[onnx.NodeProto], code: int) -> bool:
    """Whether there were any."""
    found = False
    for attribute in (attribute for node in nodes for attribute in node.attribute):
        if attribute.name == "to" and attribute.i == TensorProto.DOUBLE:
            attribute.i, found = code, True
        elif attribute.t.data_type == TensorProto.DOUBLE:
            values = numpy_helper.to_array(attribute.t).astype(helper.tensor_dtype_to_np_dtype(code))
            attribute.t.CopyFrom(numpy_helper.from_array(values))
    return found


def _function(
    call: onnx.NodeProto, body: onnx.FunctionProto, nodes: Sequence[onnx.NodeProto], scope: Scope
) -> Operation:
    """It takes an argument for each of the definition's inputs, and gives a result for each of the call's."""
    if len(call.input) > len(body.input) or len(call.output) > len(body.output):
        raise InputError(f"the function {body.name} has fewer inputs or outputs than the node")
    outputs = [name if wanted else "" for wanted, name in zip(call.output, body.output, strict=False)]
    arguments = [Value(name, ANY) for name in body.input]
    return function(call.op_type, region(arguments, [], nodes, outputs, scope), scope.location)

"""Other models made of an ONNX entry's nodes: some of them alone, or all with more outputs."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import onnx
from onnx import helper

from refinterp.errors import InputError
from refinterp.ir.dataflow import captured, children
from refinterp.ir.nodes import Dense, Location, Operation, Value
from refinterp.ir.onnx import files, tensors
from refinterp.ir.onnx.entries import entry_of
from refinterp.ir.onnx.graphs import NODE, node_name
from refinterp.ir.program import Entry
from refinterp.ir.types import Array, ElementType, FloatType, ShapedType

Held = Callable[[Value], tuple[ElementType, Array]]
_LARGEST_CONSTANT = 16  # elements. An importer needs shapes, axes and scales to be constants


class Graph:
    """The top-level nodes of an entry, but for its constants."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        *ops, last = children(entry.function)
        self.nodes = [op for op in ops if NODE in op.attributes]
        self.outputs = last.operands
        self.constants: dict[Value, Dense] = {
            op.results[0]: op.attributes["value"] for op in ops if op.name == "onnx.Constant"
        }
        self.producers = {value: op for op in self.nodes for value in results_of(op)}
        named = enumerate(entry.onnx.graph.node)
        self._names = {tuple(node.output): node_name(node, position) for position, node in named}

    def name_of(self, op: Operation) -> str:
        return self._names[tuple(value.name for value in op.results)]

    def inferred(self) -> dict[Value, ShapedType]:
        """The types that ONNX's own inference finds."""
        found, by_name = {}, {value.name: value for value in self.producers}
        with suppress(Exception):  # protobuf and ONNX's C++ each have their own
            graph = onnx.shape_inference.infer_shapes(self.entry.onnx).graph
            for value in (*graph.value_info, *graph.output):
                with suppress(InputError, KeyError):
                    found[by_name[value.name]] = tensors.declared_type(value)
        return found

    def with_outputs(self, added: Mapping[Value, ShapedType]) -> Entry:
        model = files.copy_of(self.entry.onnx)
        model.graph.output.extend(tensors.described(value.name, type_) for value, type_ in added.items())
        return entry_of(model, self.entry.function.location)

    def part(
        self,
        nodes: Sequence[Operation],
        outputs: Mapping[Value, ShapedType],
        held: Held,
        *,
        frees_weights: bool = True,
    ) -> tuple[Entry, tuple[Array, ...]]:
        """A model of only these nodes, and its inputs. Freed weights are inputs, for deciding inputs."""
        own = {value for op in nodes for value in op.results}
        leading = {op.operands[0] for op in nodes if op.operands}
        graph, arrays = onnx.GraphProto(name="main"), []
        for value in dict.fromkeys(value for op in nodes for value in needs_of(op) if value not in own):
            constant = self.constants.get(value)
            element, array = (constant.type.element, constant.array) if constant else held(value)
            small, is_float = array.size <= _LARGEST_CONSTANT, isinstance(element, FloatType)
            fixed = (
                (small or not is_float or not frees_weights)
                if constant
                else small and not is_float and value not in leading
            )
            if fixed or not is_plain(element):
                graph.initializer.append(tensors.proto(value.name, array, element))
            else:
                graph.input.append(tensors.described(value.name, ShapedType(array.shape, element)))
                arrays.append(array)
        for op in nodes:
            graph.node.append(op.attributes[NODE].proto)
            graph.node[-1].name = self.name_of(op)
        graph.output.extend(tensors.described(value.name, type_) for value, type_ in outputs.items())
        whole = self.entry.onnx
        model = helper.make_model(graph, opset_imports=whole.opset_import, functions=whole.functions)
        model.ir_version = max(whole.ir_version, 4)  # before 4, an initializer had to be an input too
        return entry_of(model, Location(files.MODEL)), tuple(arrays)


def needs_of(op: Operation) -> list[Value]:
    return [value for value in (*op.operands, *captured(op)) if value.name]


def results_of(op: Operation) -> list[Value]:
    return [value for value in op.results if value.name]


def op_type_of(op: Operation) -> str:
    return str(op.attributes[NODE].proto.op_type)


def is_plain(element: ElementType) -> bool:
    """Whether numpy itself has the type, so that every runtime can take and give it."""
    return element.dtype.isbuiltin == 1 and element.width in (1, 8 * element.dtype.itemsize)


def unpassable(entry: Entry) -> str | None:
    """Why the model cannot be handed to a runtime as it is, if so."""
    for port in (*entry.inputs, *entry.results):
        if isinstance(port.type, ShapedType) and not is_plain(port.type.element):
            return f"{port.name} is of {port.type.element}, and only numpy's own types are passed in and out"
    nodes = (attribute.t for node in entry.onnx.graph.node for attribute in node.attribute)
    if missing := next((tensor.name for tensor in nodes if tensor.doc_string == tensors.MISSING), None):
        return f"the file lacks the data of its resource {missing}"
    return None

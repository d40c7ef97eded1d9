"""Shrinking an ONNX model by dropping nodes. The interpreter's values take the place of what those gave."""

from collections.abc import Iterator, Sequence

from refinterp.backends import Backend
from refinterp.checking import Check, Request, check_all
from refinterp.checking.tracing import node_values
from refinterp.interpreter import Settings
from refinterp.ir.nodes import Operation
from refinterp.ir.onnx.cutting import Graph, is_plain, needs_of, results_of
from refinterp.ir.types import ShapedType

from .edits import unless_refused
from .signature import is_same_failure


def smaller_failures(first: Check, backend: Backend, settings: Settings) -> Iterator[Check | None]:
    """An item for each candidate: its check, if that is the best so far. Ever shorter runs of nodes go."""
    graph = Graph(first.entry)
    values = node_values(first.entry, first.inputs, settings)
    passable = {
        value: ShapedType(x.shape, element) for value, (element, x) in values.items() if is_plain(element)
    }

    def check_of(nodes: Sequence[Operation]) -> Check | None:
        used = {value for op in nodes for value in needs_of(op)}
        made = [value for op in nodes for value in results_of(op)]
        ends = [value for value in made if value not in used or value in graph.outputs]
        if (outputs := {value: passable[value] for value in ends if value in passable}) and all(
            value in values for value in used.difference(made)
        ):
            with unless_refused():
                # Many fusions need constant weights.
                entry, inputs = graph.part(nodes, outputs, values.__getitem__, frees_weights=False)
                return check_all([Request(entry, (inputs,))], backend, settings=settings, deciding=False)[0]
        return None

    kept, length = graph.nodes, max(len(graph.nodes) // 2, 1)
    while len(kept) > 1:
        before, end = len(kept), len(kept)
        while end > 0:
            start = max(end - length, 0)
            check = check_of(fewer := [*kept[:start], *kept[end:]])
            same = check is not None and is_same_failure(check, first)
            kept, end = fewer if same else kept, start
            yield check if same else None
        if length == 1 and len(kept) == before:
            return
        length = max(min(length, len(kept)) // 2, 1)

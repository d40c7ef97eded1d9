"""What `flow`, `stream` and `hal` executables share: the shell round the function, and its workload."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from iree.compiler import ir

from refinterp.backends.base import Call
from refinterp.backends.iree.harness import editing
from refinterp.backends.iree.harness.caller import listed
from refinterp.backends.iree.harness.editing import Editable, LiveOp
from refinterp.backends.iree.harness.target import RefusedError, Target
from refinterp.ir.lexical import split_list
from refinterp.ir.nodes import Value
from refinterp.ir.program import Entry
from refinterp.ir.types import INDEX

_ORDINAL = "iree_tensor_ext.dispatch.workload.ordinal"
_FROM_SLICE = "iree_tensor_ext.dispatch.workgroup_count_from_slice"
_COUNT = re.compile(
    r"\b(?:workgroups|count)\((?P<parameters>[^)]*)\) -> \(index, index, index\) \{\n(?P<body>.*?)\n\}",
    re.DOTALL,
)


def name_of(entry: Entry) -> str:
    """The executable keeps its name, which the compiler's dumps and flags go by."""
    named = (op for op in entry.scopes if ".executable" in op.name)
    return editing.symbol(next((op.attributes["sym_name"] for op in named), "executable"))


def find_export(code: Editable) -> LiveOp | None:
    """The op that exports the function. A bare dispatch function has none."""
    for op in editing.children(code.scopes[-2]) if len(code.scopes) > 1 else ():
        if op.name.endswith(".executable.export"):
            exported = op.attributes["function_ref" if "function_ref" in op.attributes else "sym_name"]
            if exported.value == editing.name_of(code.function):
                return op
    return None


def _stated_workload(entry: Entry, export: LiveOp | None) -> list[Value | None]:
    """What the dispatch says each of its workload values is, where it says."""
    ordinals = {
        op.attributes["ordinal"]: op.operands[0] for op in entry.function.walk() if op.name == _ORDINAL
    }
    count = max(ordinals, default=-1) + 1
    if export is not None and len(export.regions[0].blocks):
        count = sum(str(argument.type) == "index" for argument in export.regions[0].blocks[0].arguments)
    return [ordinals.get(ordinal) for ordinal in range(count)]


def workload_of(entry: Entry, code: Editable, export: LiveOp | None) -> list[Value | None]:
    """IREE counts workgroups from this alone. A dispatch that states none gets its `index` arguments."""
    workload = _stated_workload(entry, export)
    counts_itself = export is not None and len(export.regions[0].blocks)
    if workload or counts_itself or not any(port.dynamic_sizes for port in (*entry.inputs, *entry.results)):
        return workload
    first = editing.children(code.function)[0]
    arguments = entry.function.regions[0].blocks[0].arguments
    for argument, twin in zip(arguments, code.function.regions[0].blocks[0].arguments, strict=True):
        if argument.type == INDEX:
            ordinal = ir.IntegerAttr.get(twin.type, len(workload))
            marked = editing.insert_before(first, _ORDINAL, [twin], [twin.type], ordinal=ordinal)
            twin.replace_all_uses_except(marked.results[0], marked)
            workload.append(argument)
    return workload


def workload_value(value: Value | None, position: int, known: Mapping[Value, int], call: Call) -> int:
    if value is None:
        # Before workloads had ordinals, they were the sizes of the result.
        shape = call.result_shapes[0] if call.result_shapes else ()
        return shape[position] if position < len(shape) else 1
    return evaluated(value, known, "workload")


def evaluated(value: Value, known: Mapping[Value, int], role: str) -> int:
    if value not in known:
        raise RefusedError(f"the {role} %{value.name} does not follow from the dispatch's scalar inputs")
    return known[value]


def count_region(export: LiveOp | None, workload: int, dialect: str) -> str:
    """The export's own workgroup count, or else the one that lets the compiler choose."""
    parameters = [f"%w{ordinal}: index" for ordinal in range(workload)]
    sizes = listed(f"%w{ordinal}" for ordinal in range(workload))
    body = f"%x, %y, %z = {_FROM_SLICE}({sizes})\nflow.return %x, %y, %z : index, index, index"
    device = ["%device: !hal.device"]
    own = _COUNT.search(editing.printed(export)) if export is not None else None
    if own and "from_dag_root" not in own["body"]:
        declared = split_list(own["parameters"])
        parameters = [parameter for parameter in declared if parameter.endswith("index")]
        device = [parameter for parameter in declared if parameter not in parameters] or device
        body = textwrap.dedent(own["body"])
    body = re.sub(r"\b(flow|stream|hal)\.return", f"{dialect}.return", body)
    return f"({listed(device * (dialect == 'hal') + parameters)}) -> (index, index, index) {nested([body])}"


def loses_casts(entry: Entry, target: Target) -> bool:
    """For some weeks IREE rewrote each `tensor.cast` in a given executable into an op for host code."""
    return (
        not target.before("20240725")
        and target.before("20241104")
        and any(op.name == "tensor.cast" for op in entry.function.walk())
    )


def executable(
    dialect: str, name: str, count: str, ops: Sequence[LiveOp], entry: Entry, target: Target
) -> str:
    """A `flow` or `stream` executable that exports the function `name` alone."""
    if loses_casts(entry, target):
        raise RefusedError(f"{target.release} cannot be given an executable that holds a tensor.cast")
    export = f"{dialect}.executable.export public {name} workgroups{count}"
    return f"{dialect}.executable private {name_of(entry)} {nested([export, inner_module(ops)])}"


def inner_module(ops: Sequence[LiveOp]) -> str:
    return f"builtin.module {nested([editing.printed(op) for op in ops])}"


def nested(lines: Sequence[str]) -> str:
    return "{\n" + textwrap.indent("\n".join(lines), "  ") + "\n}"

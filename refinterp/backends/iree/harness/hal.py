"""A `hal.executable`: kept for its own target, or turned into a `stream.executable`, which has none."""

import re
from collections.abc import Sequence

from iree.compiler import ir

from refinterp.backends.iree.harness import editing, executables
from refinterp.backends.iree.harness.editing import Editable, LiveOp
from refinterp.backends.iree.harness.subspans import STREAM_BINDING, Subspan
from refinterp.ir.dataflow import Dataflow
from refinterp.ir.nodes import Opaque
from refinterp.ir.program import Entry, Port

VARIANT = "@variant"
_BINDING = "#hal.pipeline.binding<storage_buffer>"


def dumped_target(entry: Entry) -> str | None:
    """The `#hal.executable.target` of the variant, or of a function that was printed without it."""
    for op in (entry.function, *reversed(entry.scopes)):
        for name in ("hal.executable.target", "target"):
            if isinstance(target := op.attributes.get(name), Opaque):
                return target.text
    return None


def backend_of(executable_target: str) -> str:
    return executable_target.split('"')[1]


def layout_of(entry: Entry) -> str:
    subspan = next(op for op in entry.function.walk() if op.name == "hal.interface.binding.subspan")
    return str(subspan.attributes["layout"].text)


def binding_count(layout: str) -> int:
    return layout.count("#hal.pipeline.binding<")


def push_constants(entry: Entry) -> list[Port | None]:
    """The input behind each push constant of the layout. One that is never loaded has none."""
    definitions = Dataflow(entry.function).definitions
    loaded = {definitions[p.value].attributes["ordinal"]: p for p in entry.inputs if p.value and not p.access}
    declared = re.search(r"constants = (\d+)", layout_of(entry))
    return [loaded.get(ordinal) for ordinal in range(int(declared[1]) if declared else 0)]


def as_dumped(entry: Entry, code: Editable, subspans: Sequence[Subspan], count: str, target: str) -> str:
    """The executable with its own target, layout and configuration."""
    layout = layout_of(entry)
    added = sum(subspan.binding >= binding_count(layout) for subspan in subspans)
    layout = layout.replace(">]", ">" + f", {_BINDING}" * added + "]")
    for op in editing.walk(code.function):
        if op.name.startswith("hal.interface.") and "layout" in op.attributes:
            op.attributes["layout"] = ir.Attribute.parse(layout)
    for subspan in subspans:
        op = code.twins[subspan.op]
        op.attributes["binding"] = ir.IntegerAttr.get(ir.IndexType.get(), subspan.binding)
        if subspan.offset is None and len(op.operands) > subspan.type.shape.count(None):
            op.operands[0] = _zero_before(op)
    name = editing.symbol(editing.name_of(code.function))
    export = f"hal.executable.export public {name} ordinal(0) layout({layout}) count{count}"
    if (original := executables.find_export(code)) is not None:
        export += "".join(re.findall(r"\} ?( attributes \{.*\})$", editing.printed(original))[:1])
    configurations = [
        op
        for op in editing.children(code.scopes[-1])
        if op.name == "iree_codegen.dispatch_config" and name in editing.symbols_in(op)
    ]
    module = executables.inner_module([*editing.needed_by(code.function), *configurations])
    variant = (
        f"hal.executable.variant public {VARIANT} target({target}) {executables.nested([export, module])}"
    )
    return f"hal.executable private {executables.name_of(entry)} {executables.nested([variant])}"


def take_constants_as_arguments(code: Editable, constants: Sequence[Port | None]) -> None:
    block = code.function.regions[0].blocks[0]
    arguments = {
        ordinal: block.add_argument(ir.Type.parse(str(port.type)), code.function.location)
        for ordinal, port in enumerate(constants)
        if port
    }
    for op in list(editing.walk(code.function)):
        if op.name == "hal.interface.constant.load":
            editing.bypass(op, [arguments[op.attributes["ordinal"].value]])


def take_bindings_as_arguments(code: Editable, subspans: Sequence[Subspan], bindings: int) -> None:
    """Makes every subspan one of a `!stream.binding` argument, adding those that the function lacks."""
    block = code.function.regions[0].blocks[0]
    arguments = [argument for argument in block.arguments if str(argument.type) == STREAM_BINDING]
    while len(arguments) < bindings:
        arguments.append(block.add_argument(ir.Type.parse(STREAM_BINDING), code.function.location))
        editing.discard(code.function, ["arg_attrs"])
    for subspan in subspans:
        op = code.twins[subspan.op]
        operands = list(op.operands)
        first_size = len(operands) - subspan.type.shape.count(None)
        offset = operands[first_size - 1] if subspan.offset else _zero_before(op)
        operands = [arguments[subspan.binding], offset, *operands[first_size:]]
        replacement = editing.insert_before(op, "stream.binding.subspan", operands, [op.results[0].type])
        editing.bypass(op, replacement.results)
    editing.set_signature(code.function, [])


def _zero_before(op: LiveOp) -> object:
    index = ir.IndexType.get()
    return editing.insert_before(
        op, "arith.constant", [], [index], value=ir.IntegerAttr.get(index, 0)
    ).results[0]

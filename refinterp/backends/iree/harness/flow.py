"""Dispatches that take `dispatch.tensor` arguments. They are called with one `flow.dispatch`."""

import re
from dataclasses import dataclass, replace
from functools import partial

from refinterp.backends.base import Call
from refinterp.backends.iree.harness import editing, executables
from refinterp.backends.iree.harness.caller import Caller, Tensor, listed
from refinterp.backends.iree.harness.configuration import strip_configuration
from refinterp.backends.iree.harness.host_sizes import HostSizes
from refinterp.backends.iree.harness.subject import Subject
from refinterp.backends.iree.harness.target import Target
from refinterp.ir.dataflow import Dataflow, children
from refinterp.ir.nodes import Value
from refinterp.ir.program import Entry, Port
from refinterp.ir.types import Access, ShapedType

_FOLDED = ("linalg.", "iree_linalg_ext.", "tensor.")
_TIE_SHAPE = "flow.dispatch.tie_shape"


@dataclass(frozen=True)
class _Dispatch:
    entry: Entry
    workload: list[Value | None]
    opening: str  # the op, up to its workload
    regions: str = ""

    def write_call(self, caller: Caller, call: Call) -> None:
        entry = self.entry
        sizes = HostSizes(entry, call, caller)
        given = list(zip(entry.inputs, call.inputs, strict=True))
        tensors = {
            port.value: sizes.stated_for(caller.tensor(self._tensor_type(port), array), port, array.shape)
            for port, array in given
            if port.access
        }
        operands = [
            (tensors[port.value].name, tensors[port.value].sized_type)
            if port.access
            else (sizes.scalar(port, array), port.type)
            for port, array in given
        ]
        results = [
            tensors.get(port.value) or Tensor("", self._tensor_type(port), sizes.of_result(port, shape))
            for port, shape in zip(entry.results, call.result_shapes, strict=True)
        ]
        types = [f"{t.name} as {t.sized_type}" if t.name else t.sized_type for t in results]
        workload = [
            sizes.index(value, executables.workload_value(value, position, sizes.known, call))
            for position, value in enumerate(self.workload)
        ]
        names = caller.dispatch(self.opening, workload, operands, types, self.regions)
        for name, result, shape in zip(names, results, call.result_shapes, strict=True):
            caller.give(replace(result, name=name), shape)

    def _tensor_type(self, port: Port) -> ShapedType:
        assert isinstance(port.type, ShapedType)
        return ShapedType(port.type.shape, port.type.element, encoding=port.type.encoding)


def flow_subject(entry: Entry, suffix: str, target: Target) -> Subject:
    code = editing.parse(entry, suffix)
    ops = editing.needed_by(code.function)
    changes = tuple(strip_configuration(ops, keep_for=target))
    editing.discard(code.function, ["sym_visibility"])
    _tie_shapes(entry, code)
    export = executables.find_export(code)
    workload = executables.workload_of(entry, code, export)
    _put_written_bindings_last(entry, code.function)
    count = executables.count_region(export, len(workload), "flow")
    dispatch = partial(_Dispatch, entry, workload)
    altered = executables.loses_casts(entry, target) or _loses_unit_dims(entry)
    if altered and target.may_inline and len(ops) == 1:
        inline = dispatch("flow.dispatch.workgroups", _as_regions(code.function, count))
        caller_name = re.sub(r"\W", "_", f"run_{entry.name}", flags=re.ASCII)
        return Subject("", inline.write_call, caller_name=caller_name, inlined=True, changes=changes)
    name = editing.symbol(editing.name_of(code.function))
    text = executables.executable("flow", name, count, ops, entry, target)
    return Subject(
        text, dispatch(f"flow.dispatch {executables.name_of(entry)}::{name}").write_call, changes=changes
    )


def _loses_unit_dims(entry: Entry) -> bool:
    """IREE folds dimensions of size one in a given executable, but not in a `flow.dispatch.workgroups`."""
    operands = [v.type for op in entry.function.walk() if op.name.startswith(_FOLDED) for v in op.operands]
    tensors = [type_ for type_ in operands if isinstance(type_, ShapedType)]
    return any(1 in type_.shape for type_ in tensors) and not any(type_.encoding for type_ in tensors)


def _as_regions(function: editing.LiveOp, count: str) -> str:
    """The function and its workgroup count, as the regions of a `flow.dispatch.workgroups`."""
    types = [argument.type for argument in function.regions[0].blocks[0].arguments]
    parameters = listed(f"%arg{place}: {type_}" for place, type_ in enumerate(types))
    _, *body, _, _ = editing.printed(function).splitlines()
    body_text = "\n".join([*body, "  flow.return"])
    return f" =\n({parameters}) {{\n{body_text}\n}} count{count}".replace("%", "%in_")


def _tie_shapes(entry: Entry, code: editing.Editable) -> None:
    """IREE reads a binding's dynamic sizes from a `tie_shape` alone, which people leave out."""
    flow = Dataflow(entry.function)
    top = [op for op in children(entry.function) if op in code.twins]
    sized = {port.value: port.dynamic_sizes for port in (*entry.inputs, *entry.results) if port.value}
    for binding, sizes in sized.items():
        if sizes and all(user.name != _TIE_SHAPE for user in flow.users[binding]):
            user = next(user for user in flow.users[binding] if sizes[0] in user.operands)
            twin = code.twins[user]
            operands = [twin.operands[user.operands.index(value)] for value in (binding, *sizes)]
            # As early as can be: older releases make the binding there, and need it before any computation.
            place = 1 + max(
                (top.index(op) for op in map(flow.definitions.get, sizes) if op in top), default=-1
            )
            tie = editing.insert_before(code.twins[top[place]], _TIE_SHAPE, operands, [operands[0].type])
            twin.operands[user.operands.index(binding)] = tie.results[0]


def _put_written_bindings_last(entry: Entry, function: editing.LiveOp) -> None:
    """`flow.dispatch` binds its operands first and then its results. IREE's own dumps are in that order."""
    arguments = entry.function.regions[0].blocks[0].arguments
    written = {port.value for port in entry.results if port.access is Access.WRITE}
    places = [place for place, argument in enumerate(arguments) if argument in written]
    if places == list(range(len(arguments) - len(places), len(arguments))):
        return
    block = function.regions[0].blocks[0]
    for moved, place in enumerate(places):
        old = block.arguments[place - moved]
        old.replace_all_uses_with(block.add_argument(old.type, function.location))
        block.erase_argument(place - moved)
    editing.discard(function, ["arg_attrs"])
    editing.set_signature(function, [])

"""Dispatches that take their tensors as subspans of bindings: `stream` and `hal` executables.

Each binding crosses as one array of bytes, with every subspan at the offset that the dispatch computes.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from refinterp.backends.base import Call, Job
from refinterp.backends.iree.harness import editing, executables, hal
from refinterp.backends.iree.harness.caller import Caller, Tensor
from refinterp.backends.iree.harness.configuration import strip_configuration
from refinterp.backends.iree.harness.encodings import tiling_of
from refinterp.backends.iree.harness.invocation import Window
from refinterp.backends.iree.harness.originals import executable_of, original
from refinterp.backends.iree.harness.subject import Change, Subject
from refinterp.backends.iree.harness.subspans import Subspan, binding_arguments, read_subspans, set_apart
from refinterp.backends.iree.harness.target import Target
from refinterp.ir.nodes import Value
from refinterp.ir.packing import pack
from refinterp.ir.program import Entry, Form, Port
from refinterp.ir.sizes import scalar_values
from refinterp.ir.types import I8, I32, Access, Array, ShapedType

_FILLER = 0xA5  # not zero, so that an element which is never written shows
_ALIGNMENT = 64
_BYTES = ShapedType((None,), I8)
_UNTILED = Change("without its encodings", "the encodings were dropped, so its tensors are not tiled")

# The number of a binding, a scalar input, or a push constant that is never loaded.
_Operand: TypeAlias = int | Port | None


@dataclass(frozen=True)
class _Dispatch:
    entry: Entry
    callee: str
    workload: list[Value | None]
    operands: list[_Operand]
    subspans: list[Subspan]

    def write_call(self, caller: Caller, call: Call) -> None:
        known = scalar_values(self.entry, call.inputs)
        arrays = {port.value: array for port, array in zip(self.entry.inputs, call.inputs, strict=True)}
        windows = {subspan: subspan.window(self.entry, call, known) for subspan in self.subspans}
        buffers: dict[int, tuple[Tensor, Array]] = {}
        operands: list[tuple[str, object]] = []
        for operand in self.operands:
            if isinstance(operand, int):
                held = [(w, arrays.get(s.op.results[0])) for s, w in windows.items() if s.binding == operand]
                data = _buffer(held)
                buffers[operand] = (tensor := caller.tensor(_BYTES, data)), data
                operands.append((tensor.name, tensor.sized_type))
            elif operand is None:
                operands.append((caller.emit("arith.constant 0 : i32"), I32))
            else:
                assert not isinstance(operand.type, ShapedType)
                operands.append((caller.scalar(operand.type, arrays[operand.value]), operand.type))
        sizes = [executables.workload_value(value, n, known, call) for n, value in enumerate(self.workload)]
        written = sorted({subspan.binding for subspan in self.subspans if subspan.access is not Access.READ})
        tied = [buffers[binding][0] for binding in written]
        names = caller.dispatch(
            f"flow.dispatch {self.callee}",
            map(caller.index, sizes),
            operands,
            [f"{t.name} as {t.sized_type}" for t in tied],
        )
        slots = {
            binding: caller.give_bytes(replace(tensor, name=name), buffers[binding][1].shape)
            for binding, tensor, name in zip(written, tied, names, strict=True)
        }
        for port in self.entry.results:
            subspan = next(subspan for subspan in self.subspans if subspan.op.results[0] is port.value)
            caller.read(replace(windows[subspan], slot=slots[subspan.binding]))


def buffer_subject(job: Job, suffix: str, target: Target) -> Subject:
    entry = job.entry
    dumped = hal.dumped_target(entry) if entry.form is Form.HAL else None
    fits = dumped is not None and hal.backend_of(dumped) == target.backend and target.runs(dumped)
    encoded = ", #iree_encoding." in entry.text and _uses_encodings(entry)
    drop_encodings = encoded and not (fits and _has_known_layouts(entry))
    code = editing.parse(entry, suffix, drop_encodings=drop_encodings)
    editing.discard(code.function, ["sym_visibility"])
    operands = _operands(entry)
    bindings = sum(isinstance(operand, int) for operand in operands)
    subspans, notes = set_apart(read_subspans(entry, tiled=not drop_encodings), job, bindings)
    operands += [subspan.binding for subspan in subspans if subspan.binding >= bindings]
    export = executables.find_export(code)
    workload = executables.workload_of(entry, code, export)
    name = editing.symbol(editing.name_of(code.function))
    changes = [replace(_UNTILED, untested=fits or not dumped)] * drop_encodings
    unedited = fits and target.is_old and executable_of(entry) and not (notes or changes or suffix)
    own = original(entry, target) if unedited else None
    if own:
        text = own
        variant = editing.symbol(entry.scopes[-2].attributes["sym_name"])
        callee = f"{executables.name_of(entry)}::{variant}::{name}"
    elif dumped and fits and (encoded or not target.is_old):
        count = executables.count_region(export, len(workload), "hal")
        text = hal.as_dumped(entry, code, subspans, count, dumped)
        callee = f"{executables.name_of(entry)}::{hal.VARIANT}::{name}"
    else:
        if entry.form is Form.HAL:
            hal.take_constants_as_arguments(code, hal.push_constants(entry))
            operands = [operand for operand in operands if operand is not None]
        hal.take_bindings_as_arguments(code, subspans, sum(isinstance(operand, int) for operand in operands))
        ops = editing.needed_by(code.function)
        changes = [
            *_retargeted(dumped),
            *strip_configuration(ops, keep_for=None if dumped else target),
            *changes,
        ]
        count = executables.count_region(export, len(workload), "stream")
        text = executables.executable("stream", name, count, ops, entry, target)
        callee = f"{executables.name_of(entry)}::{name}"
    dispatch = _Dispatch(entry, callee, workload, operands, subspans)
    return Subject(text, dispatch.write_call, tuple(notes), changes=tuple(changes), verbatim=bool(own))


def _retargeted(dumped: str | None) -> list[Change]:
    if dumped is None:
        return []
    backend = hal.backend_of(dumped)
    return [
        Change(f"retargeted from {backend}", f"retargeted from the {backend} target that it was dumped for")
    ]


def _uses_encodings(entry: Entry) -> bool:
    types = (value.type for op in entry.function.walk() for value in op.results)
    return any(isinstance(t, ShapedType) and (t.encoding or "").startswith("#iree_encoding") for t in types)


def _has_known_layouts(entry: Entry) -> bool:
    types = [port.type for port in (*entry.inputs, *entry.results) if isinstance(port.type, ShapedType)]
    return all(tiling_of(t.encoding) for t in types if t.encoding and t.encoding.startswith("#iree_encoding"))


def _operands(entry: Entry) -> list[_Operand]:
    if entry.form is Form.HAL:
        return [*hal.push_constants(entry), *range(hal.binding_count(hal.layout_of(entry)))]
    places: dict[Value | None, _Operand] = {port.value: port for port in entry.inputs}
    places |= {argument: number for number, argument in enumerate(binding_arguments(entry))}
    return [places[argument] for argument in entry.function.regions[0].blocks[0].arguments]


def _buffer(held: list[tuple[Window, Array | None]]) -> Array:
    """The bytes of one binding before the dispatch."""
    end = max((window.end for window, _ in held), default=0)
    data = np.full(max(1, -(-end // _ALIGNMENT)) * _ALIGNMENT, _FILLER, np.uint8)
    for window, array in held:
        if array is not None:
            stored = window.tiling.tile(array) if window.tiling else array
            data[window.offset : window.end] = np.frombuffer(pack(stored, window.element), np.uint8)
    return data.view(np.int8)

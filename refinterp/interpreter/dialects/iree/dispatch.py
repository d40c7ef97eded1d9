"""Dispatches: how they are called, and how they reach their bindings, at the flow, stream and hal levels.

A dispatch is evaluated as one workgroup that does all the work.
"""

from collections.abc import Sequence
from typing import Any

from refinterp.interpreter.buffers import Binding, Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.operands import (
    SLICE,
    fitted,
    rank_reduced,
    result_type,
    shaped,
    sliced_shape,
    slices,
)
from refinterp.interpreter.registry import Kind, defines, forwards
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.dataflow import children, groups, lookup
from refinterp.ir.nodes import Operation, Symbol

forwards("flow.return")
forwards("iree_tensor_ext.dispatch.workload.ordinal", ignores="ordinal")


@defines("flow.dispatch.tie_shape")
def tie_shape(op: Operation, binding: Binding, *sizes: Tensor) -> Binding:
    binding.sized(result_type(op), sizes)
    return binding


@defines("hal.interface.binding.subspan", reads="binding descriptor_flags", ignores="layout alignment")
@defines("stream.binding.subspan")
def subspan(op: Operation, *operands: Any) -> Binding | Buffer:
    """Each subspan is a tensor of its own, so its offset says nothing here."""
    binding: Binding = current().interface[op.results[0]]
    sizes = groups(op, operands)[1] if op.name.startswith("hal.") else operands[2:]
    buffer = binding.sized(result_type(op), sizes)
    return buffer if result_type(op).container == "memref" else binding


@defines("hal.interface.constant.load", kind=Kind.LANES, reads="ordinal alignment values", ignores="layout")
def push_constant(op: Operation) -> Tensor:
    """The compiler may rely on what the op says of the value."""
    run = current()
    value: Tensor = run.interface[op.results[0]]
    number, allowed = value.data.item(), op.attributes.get("values")
    if isinstance(number, int) and number % (alignment := op.attributes.get("alignment") or 1):
        run.undefined(f"the value {number} is not a multiple of its alignment, {alignment}")
    if allowed and number not in allowed:
        run.undefined(f"the value {number} is not among its values, {list(allowed)}")
    return value


@defines("iree_tensor_ext.dispatch.tensor.load", reads=SLICE)
def load(op: Operation, *operands: Any) -> Tensor:
    (binding,), sizes, *dynamic = groups(op, operands)
    buffer = binding.sized(shaped(op.operands[0].type), sizes)
    if not op.attributes["static_sizes"]:
        return buffer.load()  # type: ignore[no-any-return]
    part: Tensor = buffer.load(slices(op, buffer.shape, *dynamic))
    return part.reshape(rank_reduced(op, part.shape, result_type(op)))


@defines("iree_tensor_ext.dispatch.tensor.store", reads=SLICE)
def store(op: Operation, *operands: Any) -> None:
    (value,), (binding,), sizes, *dynamic = groups(op, operands)
    buffer = binding.sized(shaped(op.operands[1].type), sizes)
    where = slices(op, buffer.shape, *dynamic) if op.attributes["static_sizes"] else ()
    buffer.store(fitted(value, sliced_shape(buffer.shape, where) if where else buffer.shape), where)


@defines("iree_codegen.load_from_buffer")
def load_from_buffer(op: Operation, buffer: Buffer) -> Tensor:
    return buffer.load()


@defines("iree_codegen.store_to_buffer")
def store_to_buffer(op: Operation, value: Tensor, buffer: Buffer) -> None:
    buffer.store(fitted(value, buffer.shape))


@defines("iree_encoding.set_encoding", "iree_encoding.unset_encoding")
def change_encoding(op: Operation, source: Tensor, *sizes: Tensor) -> Tensor:
    """An encoding is a layout in memory. The logical tensor stays the same."""
    return source


@defines("flow.dispatch.workgroup.count", "stream.dispatch.workgroup.count", ignores="dimension")
@defines("hal.interface.workgroup.count", ignores="dimension upper_bound")
def workgroup_count(op: Operation) -> Tensor:
    return index(1)


@defines("flow.dispatch.workgroup.size", "stream.dispatch.workgroup.size", ignores="dimension")
@defines("hal.interface.workgroup.size", reads="upper_bound", ignores="dimension")
def workgroup_size(op: Operation) -> Tensor:
    """A dispatch that asks is written for any tile size."""
    return index(min(64, op.attributes.get("upper_bound", 64)))


@defines("iree_gpu.buffer_resource_cast")
@defines("amdgpu.fat_raw_buffer_cast", ignores="boundsCheck resetOffset")
def addressing_hint(op: Operation, source: Any, *hints: Tensor) -> Any:
    """An access out of bounds stays undefined, so no compiler is blamed for what it gives."""
    return source


@defines("flow.dispatch.workgroup.id", "stream.dispatch.workgroup.id", frame=True, reads="dimension")
@defines("hal.interface.workgroup.id", frame=True, reads="dimension", ignores="upper_bound")
def workgroup_id(frame: Frame, op: Operation) -> Tensor:
    """One workgroup does it all only if the dispatch's loops step by the number of workgroups."""
    counted = op.name.removesuffix("id") + "count"
    siblings = (other for scope in frame.scopes for other in scope.walk())
    if not any(
        other.name == counted and other.attributes["dimension"] == op.attributes["dimension"]
        for other in siblings
    ):
        current().unsupported("a dispatch that is tiled for a fixed number of workgroups")
    return index(0)


def _dispatch(
    frame: Frame,
    op: Operation,
    body: Operation,
    arguments: Sequence[Tensor],
    sizes: Sequence[Tensor],
    *scopes: Operation,
) -> list[Tensor]:
    """Call `body` with a binding for each tensor, then one for each result that is not tied to an operand."""
    parameters = body.regions[0].blocks[0].arguments
    bound = {n for n, parameter in enumerate(parameters) if getattr(parameter.type, "access", None)}
    values: list[Any] = [Binding(x) if n in bound else x for n, x in enumerate(arguments)]
    tied = op.attributes.get("tied_operands") or [-1] * len(op.results)
    results = [values[operand] if operand >= 0 else Binding() for operand in tied]
    remaining = iter(sizes)
    for position, binding in enumerate(results):
        type_ = result_type(op, position)
        binding.sized(type_, [next(remaining) for size in type_.shape if size is None])
    frame.call(body, values + [b for b, operand in zip(results, tied, strict=True) if operand < 0], *scopes)
    return [binding.contents(result_type(op, position)) for position, binding in enumerate(results)]


@defines("flow.dispatch.workgroups", frame=True, reads="tied_operands")
def workgroups(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    _, arguments, _, result_sizes = groups(op, operands)
    return _dispatch(frame, op, op, arguments, result_sizes)


@defines("flow.dispatch", frame=True, reads="entry_points tied_operands")
def dispatch(frame: Frame, op: Operation, *operands: Tensor) -> Sequence[Tensor]:
    _, arguments, _, result_sizes = groups(op, operands)
    entry_point = op.attributes["entry_points"][0]
    executable = frame.symbol(Symbol(entry_point.path[:-1]))
    if executable.name != "flow.executable":
        current().unsupported(f"a call of a {executable.name}")
    module = next((child for child in children(executable) if child.name == "builtin.module"), None)
    function = module and lookup(frame.symbol(entry_point).attributes["function_ref"], [module])
    if module is None or function is None or not function.regions[0].blocks:
        current().unsupported(f"@{entry_point.path[-1]}, whose code is not in the file,")
    if function.regions[0].blocks[0].operations[-1].operands:  # it takes and returns plain tensors
        return frame.call(function, arguments, module)
    return _dispatch(frame, op, function, arguments, result_sizes, module)


@defines("flow.dispatch.region", frame=True)
def region(frame: Frame, op: Operation, *sizes: Tensor) -> Sequence[Tensor]:
    return frame.run(op.regions[0])

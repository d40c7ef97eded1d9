"""Passes that take a program out of its dispatch, or into a looser one."""

from collections.abc import Iterator

from refinterp.ir.program import Form
from refinterp.ir.types import ShapedType

from ..draft import Block, Draft, Op, Pin
from ..specimen import Edit, InapplicableError, Specimen
from ..syntax import (
    LOAD,
    SEGMENTS,
    STORE,
    bound_tensor,
    integers,
    mixed_lists,
    set_mixed_lists,
    set_segments,
    shape_of,
    tensor_type,
)
from ..text import value_names

_WRAPPERS = (Pin.REGION.value, Pin.WORKGROUPS.value)
_HINTS = (
    "flow.dispatch.tie_shape",
    "flow.tensor.tie_shape",
    "iree_tensor_ext.dispatch.workload.ordinal",
    "util.assume.int",
    "memref.assume_alignment",
)


def unwrap(specimen: Specimen) -> Iterator[Edit]:
    """Turn a dispatch of any form into a plain function, to be pinned again if the failure needs that."""
    draft = specimen.draft
    if specimen.entry.form is not Form.FUNCTION or any(op.name in _WRAPPERS for op in draft.body.ops):
        yield Edit(_unwrap, (Pin.NONE, False))
        if any(_is_narrowing_cast(draft, op) for op in draft.function.walk()):
            yield Edit(_unwrap, (Pin.NONE, True))
        yield Edit(_unwrap, (Pin.REGION, False))
        yield Edit(_unwrap, (Pin.WORKGROUPS, False))


def loosen(specimen: Specimen) -> Iterator[Edit]:
    draft = specimen.draft
    if draft.pin is not Pin.NONE:
        yield Edit(_repin, (Pin.NONE, False))
        if any(_is_narrowing_cast(draft, op) for op in draft.body.ops):
            yield Edit(_repin, (Pin.NONE, True))
    if draft.pin is Pin.WORKGROUPS:
        yield Edit(_repin, (Pin.REGION, False))


def drop_effects(specimen: Specimen) -> Iterator[Edit]:
    """Drop one store or assertion of several."""
    effects = [op for op in specimen.draft.body.ops[:-1] if not op.results]
    for op in effects if len(effects) > 1 else ():
        yield Edit(_drop, (op.id,))


def _drop(draft: Draft, _specimen: Specimen, op_id: str) -> None:
    draft.body.ops.remove(draft.op(op_id))


def drop_arguments(specimen: Specimen) -> Iterator[Edit]:
    """Drop what a `flow` dispatch does not use. This renumbers its bindings, so it is no mere tidying."""
    draft = specimen.draft
    if specimen.entry.form is Form.FLOW and (unused := set(draft.body.arguments) - draft.used()):
        yield Edit(_drop_arguments, (frozenset(unused),))


def _drop_arguments(draft: Draft, _specimen: Specimen, unused: frozenset[str]) -> None:
    draft.body.arguments = [argument for argument in draft.body.arguments if argument not in unused]
    draft.function.attributes.pop("arg_attrs", None)


def _is_narrowing_cast(draft: Draft, op: Op) -> bool:
    if op.name != "tensor.cast":
        return False
    source, result = (shape_of(draft.types[value]) for value in (op.operands[0], op.results[0]))
    return bool(source and result and None in source and None not in result)


def _repin(draft: Draft, _specimen: Specimen, pin: Pin, casts_as_slices: bool) -> None:
    """A cast to static sizes is folded away outside a dispatch. A full-size slice is not."""
    draft.pin = pin
    for op in draft.body.ops:
        if casts_as_slices and _is_narrowing_cast(draft, op):
            sizes = [size or 0 for size in shape_of(draft.types[op.results[0]]) or ()]
            op.name = "tensor.extract_slice"
            set_segments(op, 1, 0, 0, 0)
            set_mixed_lists(op, [[0] * len(sizes), sizes, [1] * len(sizes)])


def _unwrap(draft: Draft, specimen: Specimen, pin: Pin, casts_as_slices: bool) -> None:
    if specimen.entry.form is not Form.FUNCTION:
        _become_function(draft, specimen)
    for op in [op for op in draft.body.ops if op.name in _WRAPPERS]:
        values = op.body.ops[-1].operands if op.name == Pin.REGION.value else _open_workgroups(draft, op)
        position = draft.body.ops.index(op)
        draft.body.ops[position : position + 1] = op.body.ops[:-1]
        for result, value in zip(op.results, list(values), strict=True):
            draft.replace_uses(result, value)
    _repin(draft, specimen, pin, casts_as_slices)


def _become_function(draft: Draft, specimen: Specimen) -> None:
    entry, body = specimen.entry, draft.body
    names = value_names(specimen.draft.function, entry.function)
    given, draft.inputs, body.arguments = draft.inputs, {}, []
    contents = {}
    for port, (name, array) in zip(entry.inputs, given.items(), strict=True):
        type_ = draft.types[name]
        if not isinstance(port.type, ShapedType):
            draft.replace_uses(name, draft.new_argument(type_, array))
        elif port.type.container == "memref":
            contents[name] = draft.new_argument(tensor_type(port.type.shape, port.type.element), array)
        else:
            contents[name] = draft.new_argument(bound_tensor(type_), array)
    _forward_bindings(draft, body, contents)
    results = [contents.get(names[port.value]) for port in entry.results if port.value]
    if None in results or len(draft.function.regions[0]) > 1:
        raise InapplicableError("a result is not written by a top-level store")
    draft.return_only([result for result in results if result])
    for op in draft.function.walk():  # these belong to a later stage of compilation than a plain function
        op.attributes.pop("lowering_config", None)
    draft.module.body.ops, draft.plain = [draft.function], True


def _open_workgroups(draft: Draft, op: Op) -> list[str]:
    """Connect the body to the op's operands, and give the values that it leaves in its results."""
    workload, count, *_ = integers(op.attributes[SEGMENTS])
    operands, arguments = op.operands[workload : workload + count], op.body.arguments
    contents = {}
    for operand, argument in zip(operands, arguments, strict=False):
        if shape_of(draft.types[operand]) is None:
            draft.replace_uses(argument, operand)
        else:
            contents[argument] = operand
    _forward_bindings(draft, op.body, contents)
    ties = integers(op.attributes.get("tied_operands", "")) or [-1] * len(op.results)
    untied = iter(arguments[count:])
    outputs = [next(untied) if tie < 0 else arguments[tie] for tie in ties]
    if not contents.keys() >= set(outputs):
        raise InapplicableError("a result is not written by a top-level store")
    return [contents[output] for output in outputs]


def _forward_bindings(draft: Draft, block: Block, contents: dict[str, str]) -> None:
    """Turn loads and stores into uses of tensors. `contents` follows what each binding holds."""
    for op in list(block.ops):
        if op.name in _HINTS:
            for result, operand in zip(op.results, list(op.operands), strict=False):
                draft.replace_uses(result, operand)
        elif op.name in (LOAD, STORE):
            _forward_transfer(draft, block, op, contents)
        elif op.name == "iree_codegen.load_from_buffer" and op.operands[0] in contents:
            draft.replace_uses(op.results[0], contents[op.operands[0]])
        elif op.name == "iree_codegen.store_to_buffer":
            contents[op.operands[1]] = op.operands[0]
            block.ops.remove(op)


def _forward_transfer(draft: Draft, block: Block, op: Op, contents: dict[str, str]) -> None:
    tensor, binding = (op.results[0], op.operands[0]) if op.name == LOAD else op.operands[:2]
    lists = mixed_lists(op)
    whole = draft.types[tensor] == bound_tensor(draft.types[binding]) and not any(lists[0])
    if op.name == STORE and whole:
        contents[binding] = tensor
        block.ops.remove(op)
    elif binding not in contents:
        raise InapplicableError("part of a write-only binding is used")
    elif whole:
        draft.replace_uses(tensor, contents[binding])
    else:
        if op.name == LOAD:
            part = draft.new_op("tensor.extract_slice", [contents[binding]], [draft.types[tensor]])
            draft.replace_uses(tensor, part.results[0])
        else:
            held = contents[binding]
            part = draft.new_op("tensor.insert_slice", [tensor, held], [draft.types[held]])
            contents[binding] = part.results[0]
        set_segments(part, *[1] * len(part.operands), 0, 0, 0)
        set_mixed_lists(part, lists)
        block.ops[block.ops.index(op)] = part

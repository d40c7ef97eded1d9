"""Passes on the scalar ops inside a `linalg.generic` and its kin."""

from collections.abc import Iterator

import numpy as np

from refinterp.ir.affine import Dim
from refinterp.ir.types import FloatType, IntType

from ..draft import Draft, Op
from ..specimen import Edit, InapplicableError, Specimen, examine
from ..syntax import SEGMENTS, array_of, element_in, identity_map, integers, items, set_segments, tensor_type

_LARGEST_SPACE = 1 << 22  # points: a body's value becomes a tensor with one element for each
_PLAIN = ("arith.addf", "arith.addi")


def cut(specimen: Specimen) -> Iterator[Edit]:
    """Cut a body at one value: return that value, or feed it in as a new input. Its type does not matter."""
    draft = specimen.draft
    for op in draft.body.ops if draft.plain else ():
        if op.name != "linalg.generic" or not op.results or _loop_sizes(specimen, op) is None:
            continue
        values = _pointwise_values(draft, op)
        yielded = op.body.ops[-1].operands
        reduces = "reduction" in op.attributes["iterator_types"]
        # From the middle outwards, so that each success halves the body.
        for _, value in sorted(enumerate(values), key=lambda pair: abs(2 * pair[0] - len(values) + 1)):
            if reduces or value not in yielded:
                yield Edit(_return_value, (op.id, value))
                yield Edit(_feed_value, (op.id, value))


def _loop_sizes(specimen: Specimen, op: Op) -> tuple[int, ...] | None:
    maps = specimen.nodes[op.id].attributes["indexing_maps"]
    sizes = {
        expr.position: size
        for map_, operand in zip(maps, op.operands, strict=True)
        for expr, size in zip(map_.results, specimen.shapes.get(operand, ()), strict=False)
        if isinstance(expr, Dim)
    }
    known = len(sizes) == maps[0].dims and np.prod(list(sizes.values()), dtype=float) <= _LARGEST_SPACE
    return tuple(sizes[position] for position in sorted(sizes)) if known else None


def _pointwise_values(draft: Draft, op: Op) -> list[str]:
    """The body's computed values that do not depend on an accumulator."""
    carried = set(
        op.body.arguments[-len(op.results) :] if "reduction" in op.attributes["iterator_types"] else ()
    )
    values = []
    for inner in op.body.ops[:-1]:
        if any(carried.intersection(nested.operands) for nested in inner.walk()):
            carried.update(inner.results)
        elif inner.operands:
            values += [v for v in inner.results if draft.types[v] != "index" and element_in(draft.types[v])]
    return values


def _return_value(draft: Draft, specimen: Specimen, op_id: str, value: str) -> None:
    """Make the generic all parallel, with `value` at each point as the function's only result."""
    op = draft.op(op_id)
    sizes = _loop_sizes(specimen, op) or ()
    type_ = tensor_type(sizes, draft.types[value])
    empty = draft.new_op("tensor.empty", types=[type_])
    draft.insert_before(op, empty)
    set_segments(op, len(op.operands), 1)
    op.operands += empty.results
    op.results = [draft.new_value(type_)]
    op.body.arguments.append(draft.new_value(draft.types[value]))
    op.body.ops[-1].operands = [value]
    op.attributes["iterator_types"] = op.attributes["iterator_types"].replace("reduction", "parallel")
    op.attributes["indexing_maps"] = array_of(
        [*items(op.attributes["indexing_maps"]), identity_map(len(sizes))]
    )
    del draft.body.ops[draft.body.ops.index(op) + 1 : -1]
    draft.return_only(op.results)


def _feed_value(draft: Draft, specimen: Specimen, op_id: str, value: str) -> None:
    probe = draft.copy()
    _return_value(probe, specimen, op_id, value)
    array = examine(probe, specimen.settings).arrays.get(probe.body.ops[-1].operands[0])
    if array is None:
        raise InapplicableError("the value holds poison")
    op = draft.op(op_id)
    ins, outs = integers(op.attributes[SEGMENTS])
    element = draft.new_value(draft.types[value])
    draft.replace_uses(value, element)
    op.operands.insert(ins, draft.new_argument(tensor_type(array.shape, draft.types[value]), array))
    op.body.arguments.insert(ins, element)
    maps = items(op.attributes["indexing_maps"])
    op.attributes["indexing_maps"] = array_of([*maps[:ins], identity_map(array.ndim), *maps[ins:]])
    set_segments(op, ins + 1, outs)


def plain_ops(specimen: Specimen) -> Iterator[Edit]:
    """Replace a binary op by an addition. If any op will do there, the cause must not be named after it."""
    types = specimen.draft.types
    for op in specimen.ops():
        binary = len(op.operands) == 2 and len(op.results) == 1 and op.name.startswith(("arith.", "math."))
        if binary and op.name not in _PLAIN and len({types[v] for v in op.operands + op.results}) == 1:
            type_ = types[op.results[0]]
            if type_ != "index" and isinstance(element_in(type_), FloatType | IntType):
                yield Edit(_add_instead, (op.id,))


def _add_instead(draft: Draft, _specimen: Specimen, op_id: str) -> None:
    op = draft.op(op_id)
    op.name = "arith.addf" if isinstance(element_in(draft.types[op.results[0]]), FloatType) else "arith.addi"
    op.attributes = {}

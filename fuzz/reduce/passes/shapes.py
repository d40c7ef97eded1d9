"""Passes that shrink sizes, and make dynamic ones static. Tied sizes change together."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from refinterp.ir.nodes import Operation, Value
from refinterp.ir.shapes import Slot
from refinterp.ir.shapes.resizing import Resized, Resizer
from refinterp.ir.types import Array, IntType

from ..draft import Draft, Op
from ..specimen import Edit, InapplicableError, Specimen
from ..syntax import (
    MIXED_LISTS,
    constant,
    element_in,
    integer_array,
    mixed_lists,
    set_mixed_lists,
    shape_of,
    with_shape,
)
from ..text import value_names
from .values import CONSTANT_ATTRIBUTE, constant_array

_CAPS = (2, 5, 17)  # each just past a vector width, so that a remainder loop survives

_Place = tuple[str, str, int]  # a slot, by the name of its value or op in the draft


class _Sizes:
    """A specimen's resizer, and the way from its frozen IR to the names in the draft."""

    def __init__(self, specimen: Specimen) -> None:
        function = specimen.nodes[specimen.draft.function.id]
        values = value_names(specimen.draft.function, function)
        shapes = {value: specimen.shapes[name] for value, name in values.items() if name in specimen.shapes}
        scalars = {v: name for v, name in values.items() if isinstance(v.type, IntType) and v.type.width > 1}
        numbers = {v: int(specimen.arrays[name]) for v, name in scalars.items() if name in specimen.arrays}
        self.resizer = Resizer(function, shapes, numbers)
        self.names: dict[Value | Operation, str] = {op: name for name, op in specimen.nodes.items()}
        self.names.update(values.items())
        self.places = {slot: (self.names[slot.owner], *slot[1:]) for slot in self.resizer.sizes}
        self.slots: dict[_Place, Slot] = {place: slot for slot, place in self.places.items()}


def shrink(specimen: Specimen) -> Iterator[Edit]:
    """Cap every size at once; then lower each class alone, through a short ladder of values."""
    found = _Sizes(specimen)
    choices, sizes = found.resizer.choices(), found.resizer.sizes
    for cap in _CAPS:
        if sum(sizes[slot] > cap for slot in choices) > 1:
            yield Edit(_cap, (cap,))
    ladders = [
        [Edit(_lower, (found.places[slot], wish)) for wish in _ladder(sizes[slot], choices[slot] == 0)]
        for slot in sorted(choices, key=lambda slot: -sizes[slot])
    ]
    # Rung by rung, so that the edits of one batch touch different classes and can be combined.
    yield from filter(None, itertools.chain(*itertools.zip_longest(*ladders)))


def _ladder(size: int, zero_allowed: bool) -> list[int]:
    power = 1 << max(size - 2, 1).bit_length() - 1  # the greatest with power + 1 < size, nearly
    rungs = [0, 1] if zero_allowed else [1, 2, power // 4 + 1, power // 2 + 1, power, power + 1]
    return [rung for rung in dict.fromkeys(rungs) if rung < size]


def _cap(draft: Draft, specimen: Specimen, cap: int) -> None:
    found = _Sizes(specimen)
    dims = sorted(
        (slot for slot in found.places if slot.part == "shape"), key=found.resizer.sizes.__getitem__
    )
    _resize(draft, specimen, found.names, found.resizer.shrunk(dict.fromkeys(dims, cap)))


def _lower(draft: Draft, specimen: Specimen, place: _Place, wish: int) -> None:
    found = _Sizes(specimen)
    _resize(draft, specimen, found.names, found.resizer.shrunk({found.slots[place]: wish}))


def _resize(draft: Draft, specimen: Specimen, names: Mapping[Value | Operation, str], new: Resized) -> None:
    if new == Resized():
        raise InapplicableError("nothing can shrink")
    ops = {op.id: op for op in draft.function.walk()}
    shapes = {names[value]: shape for value, shape in new.shapes.items()}
    numbers = {names[value]: number for value, number in new.numbers.items()}
    limits = _gather_limits(specimen, shapes)
    for value, type_ in new.types.items():
        draft.types[names[value]] = with_shape(draft.types[names[value]], type_.shape)
    for (node, position), size in new.operands.items():
        ops[names[node]].operands[position] = draft.new_constant("index", f"{size} : index")
    for (node, name), sizes in new.attributes.items():
        old = node.attributes[name]
        text = integer_array(sizes) if isinstance(old, tuple) else constant(np.array(sizes), str(old.type))
        ops[names[node]].attributes[name] = text
    for op in ops.values():
        if op.name in CONSTANT_ATTRIBUTE and op.results[0] in shapes:
            array = _in_range(_cropped(constant_array(specimen, op.id), shapes[op.results[0]]), limits)
            op.attributes[CONSTANT_ATTRIBUTE[op.name]] = constant(array, draft.types[op.results[0]])
        elif limits and op not in draft.body.ops and op.name.startswith("arith."):
            op.operands = [_rebounded(draft, specimen, op, operand, limits) for operand in op.operands]

    def inputs(from_end: bool) -> dict[str, Array]:
        return {
            name: np.array(numbers[name], array.dtype)
            if name in numbers
            else _in_range(_cropped(array, shapes.get(name, array.shape), from_end=from_end), limits)
            for name, array in specimen.draft.inputs.items()
        }

    # The elements that show the failure may lie in either half.
    draft.inputs, draft.spare_inputs = inputs(from_end=False), inputs(from_end=True)


def _cropped(array: Array, kept: tuple[int, ...], *, from_end: bool = False) -> Array:
    window = [
        slice(size - n, None) if from_end else slice(n) for size, n in zip(array.shape, kept, strict=True)
    ]
    return np.array(array[tuple(window)])


def _gather_limits(specimen: Specimen, shapes: Mapping[str, tuple[int, ...]]) -> dict[int, int]:
    """The old and new sizes of the dimensions that are indexed by computed values, and have shrunk."""
    tables = [
        value
        for op in specimen.ops()
        if op.name.endswith(("tensor.extract", "gather", "scatter"))
        for value in op.operands
        if value in shapes and value in specimen.shapes
    ]
    pairs = (pair for table in tables for pair in zip(specimen.shapes[table], shapes[table], strict=True))
    return {old: new for old, new in pairs if old != new}


def _in_range(array: Array, limits: Mapping[int, int]) -> Array:
    """If `array` could be indices into a dimension that has shrunk, bring them back inside it."""
    if array.dtype.kind in "iu" and array.size and array.min() >= 0:
        fitting = [old for old in limits if array.max() < old]
        if fitting:
            return np.asarray(array.astype(np.int64) % limits[min(fitting)]).astype(array.dtype)
    return array


def _rebounded(draft: Draft, specimen: Specimen, user: Op, value: str, limits: Mapping[int, int]) -> str:
    """A body mirrors, wraps or clamps an index with the size or the last index. These follow the size."""
    producer, type_ = specimen.draft.producer(value), draft.types[value]
    if producer and producer.name == "arith.constant" and isinstance(element_in(type_), IntType):
        number = specimen.nodes[producer.id].attributes["value"]
        lasts = {} if "div" in user.name or "rem" in user.name else {a - 1: b - 1 for a, b in limits.items()}
        bounds = lasts | dict(limits)
        if type(number) is int and number in bounds:
            return draft.new_constant(type_, f"{bounds[number]} : {type_}")
    return value


def make_static(specimen: Specimen) -> Iterator[Edit]:
    """Make every dynamic size static; failing that, one group of related sizes at a time."""
    found = _Sizes(specimen)

    def is_dynamic(owner: str, part: str, axis: int) -> bool:
        return part == "shape" and (shape_of(specimen.draft.types[owner]) or ())[axis] is None

    groups = ([found.places[slot] for slot in slots] for slots in found.resizer.groups())
    firsts = [dynamic[0] for group in groups if (dynamic := [place for place in group if is_dynamic(*place)])]
    if len(firsts) > 1:
        yield Edit(_make_static, tuple(firsts))
    for first in firsts:
        yield Edit(_make_static, (first,))


def _make_static(draft: Draft, specimen: Specimen, *firsts: _Place) -> None:
    found = _Sizes(specimen)
    groups = [slots for slots in found.resizer.groups() if any(found.places[s] in firsts for s in slots)]
    known = {found.places[slot]: found.resizer.sizes[slot] for slots in groups for slot in slots}
    for op in draft.function.walk():
        if op.name == "tensor.empty":
            axes = [
                axis for axis, size in enumerate(shape_of(draft.types[op.results[0]]) or ()) if size is None
            ]
            op.operands = [
                v for v, a in zip(op.operands, axes, strict=True) if (op.results[0], "shape", a) not in known
            ]
        elif op.name in MIXED_LISTS:
            numbers = {
                value: known.get((value, "number", 0), known.get((op.id, "operand", position), value))
                for position, value in enumerate(op.operands)
            }
            lists = mixed_lists(op)
            set_mixed_lists(
                op, [[numbers[e] if isinstance(e, str) else e for e in entries] for entries in lists]
            )
    for value in specimen.shapes:
        declared = enumerate(shape_of(draft.types[value]) or ())
        draft.types[value] = with_shape(
            draft.types[value], [known.get((value, "shape", a), size) for a, size in declared]
        )

"""Passes that make element types, attributes and inputs plainer."""

from collections.abc import Callable, Iterator

import numpy as np

from refinterp.ir.edit import ops
from refinterp.ir.edit.tensors import literal, retype
from refinterp.ir.named_ops import has_implied_body
from refinterp.ir.nodes import Dense, Opaque, Operation, Value
from refinterp.ir.types import F32, I32, Array, ElementType, FloatType, IntType, OpaqueType, element_of

from ..edits import Edit, Revision
from ..specimen import Specimen, is_shaped

_OPTIONAL = ("lowering_config", "compilation_info", "translation_info", "doc")
_DEFAULTS = {"fastmath": "#arith.fastmath<none>", "overflowFlags": "#arith.overflow<none>"}
_UNIT = ("strides", "dilations")


def odd_types(specimen: Specimen) -> list[ElementType]:
    """The element types in whose place f32 or i32 could stand."""
    types = [value.type for op in specimen.ops for value in op.operands + op.results]
    elements = dict.fromkeys(element_of(type_) for type_ in types if not isinstance(type_, OpaqueType))
    numbers = (element for element in elements if isinstance(element, FloatType | IntType))
    return [element for element in numbers if element.name not in ("f32", "i1", "i32", "index")]


def plain_types(specimen: Specimen) -> Iterator[Edit]:
    """Replace an element type by f32 or i32 throughout. The casts between the two then vanish."""
    elements = odd_types(specimen)
    if len(elements) > 1:
        yield Edit(_retype, tuple(elements))
    for element in elements:
        yield Edit(_retype, (element,))


def _retype(draft: Revision, *elements: ElementType) -> None:
    retype(draft, {element: F32 if isinstance(element, FloatType) else I32 for element in elements})
    with np.errstate(over="ignore", invalid="ignore"):
        for value, array in draft.inputs.items():
            if not isinstance(type_ := ops.type_of(value), OpaqueType):
                draft.inputs[value] = array.astype(element_of(type_).dtype)


def odd_attributes(specimen: Specimen) -> list[str]:
    """The kinds of optional attribute that are set, and strides and dilations that are not 1."""
    every = [specimen.source.function, *specimen.ops]
    return sorted({name for op in every for name in op.attributes if _is_odd(op, name)})


def _is_odd(op: Operation, name: str) -> bool:
    value = op.attributes[name]
    if name in _UNIT:
        return has_implied_body(op) and isinstance(value, Dense) and bool((value.array != 1).any())
    return name in _OPTIONAL or (name in _DEFAULTS and value != Opaque(_DEFAULTS[name]))


def drop_attributes(specimen: Specimen) -> Iterator[Edit]:
    for name in odd_attributes(specimen):
        yield Edit(_drop_attribute, (name,))


def _drop_attribute(draft: Revision, name: str) -> None:
    for op in [draft.entry.function, *draft.base.ops]:
        if name not in op.attributes or not _is_odd(op, name):
            continue
        if name in _UNIT:
            draft[op].attributes[name] = literal(np.array(1), op.attributes[name].type)
        elif name in _DEFAULTS:
            ops.write(draft[op], **{name: _DEFAULTS[name]})
        else:
            ops.discard(draft[op], [name])


def _counting(array: Array) -> Array:
    return (np.arange(array.size) % 7 + 1).reshape(array.shape).astype(array.dtype)


def _rounded(array: Array) -> Array:
    """Small whole numbers of the same signs."""
    numbers = np.nan_to_num(array.astype(np.float64), posinf=7, neginf=-7)
    return (np.sign(numbers) * np.minimum(np.ceil(np.abs(numbers)), 7)).astype(array.dtype)


_PLAIN_ARRAYS: tuple[Callable[[Array], Array], ...] = (np.ones_like, _counting, _rounded)  # plainest first


def _plainness(array: Array) -> int:
    levels = (level for level, make in enumerate(_PLAIN_ARRAYS) if make(array).tobytes() == array.tobytes())
    return next(levels, len(_PLAIN_ARRAYS))


def input_levels(specimen: Specimen) -> dict[Value, int]:
    """How far from plain each input tensor is."""
    given = zip((port.value for port in specimen.source.inputs), specimen.given, strict=True)
    return {v: _plainness(array) for v, array in given if v and is_shaped(v) and array.dtype.kind != "c"}


def plain_inputs(specimen: Specimen) -> Iterator[Edit]:
    """Make the input tensors ones, or counting numbers, or at least small whole numbers."""
    levels = input_levels(specimen)
    wanted = [[value for value in levels if levels[value] > level] for level in range(len(_PLAIN_ARRAYS))]
    for level, values in enumerate(wanted):
        if len(values) > 1:
            yield Edit(_replace_inputs, (level, *values))
    for level, values in enumerate(wanted):
        for value in values:
            yield Edit(_replace_inputs, (level, value))


def _replace_inputs(draft: Revision, level: int, *values: Value) -> None:
    draft.inputs |= {draft[value]: _PLAIN_ARRAYS[level](draft.base.run.arrays[value]) for value in values}

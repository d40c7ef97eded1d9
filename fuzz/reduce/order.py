"""The one order on specimens. The search keeps only what is smaller, so it always ends."""

import math
from typing import NamedTuple

from refinterp.ir.edit.tensors import CONSTANTS
from refinterp.ir.types import INDEX, ShapedType

from .edits import Edit, edited
from .passes import bodies, dispatches, flags, graph, values
from .specimen import Specimen, is_shaped


class Bulk(NamedTuple):
    """Compared field by field. An edit must lower one, and may raise only those that come after it."""

    wrapped: bool  # it is still in the dispatch that it came in
    calls: int
    steps: int  # ops that compute something
    links: int  # results of those that are used
    results: int
    fixtures: int  # constant tensors, and sizes that are arguments
    pin: int
    flags: int
    dynamic_sizes: int
    oddities: int  # element types, ops and attributes that have a plainer form
    elements: int  # of all tensors
    odd_inputs: int
    numbers: int  # the sum of all sizes, offsets and paddings
    lines: int
    characters: int


def shrunk(base: Specimen, edit: Edit) -> tuple[Specimen, ...]:
    """What `edit` makes of `base`, if that is smaller."""
    return tuple(specimen for specimen in edited(base, edit) if bulk(specimen) < bulk(base))


def bulk(specimen: Specimen) -> Bulk:
    ops, text = list(specimen.source.scopes[0].walk()), specimen.source.text
    steps = [op for op in ops if op.operands and op.name != "tensor.empty"]
    used = {value for op in ops for value in op.operands}
    constants = [op for op in ops if op.name in CONSTANTS and is_shaped(op.results[0])]
    types = [value.type for value in specimen.run.shapes]
    return Bulk(
        wrapped=dispatches.is_wrapped(specimen),
        calls=sum(op.name in graph.CALLS for op in ops),
        steps=len(steps),
        links=sum(value in used for op in steps for value in op.results),
        results=len(specimen.source.results),
        fixtures=len(constants) + sum(port.type == INDEX for port in specimen.source.inputs),
        pin=specimen.pin,
        flags=flags.count(specimen.flags),
        dynamic_sizes=sum(type_.shape.count(None) for type_ in types if isinstance(type_, ShapedType)),
        oddities=sum(len(odd(specimen)) for odd in (values.odd_types, values.odd_attributes, bodies.odd_ops)),
        elements=sum(map(math.prod, specimen.run.shapes.values())),
        odd_inputs=sum(values.input_levels(specimen).values()),
        numbers=sum(map(abs, specimen.resizer.sizes.values())),
        lines=text.count("\n"),
        characters=len(text),
    )

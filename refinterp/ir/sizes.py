"""The scalars that give a dispatch its sizes and offsets, and how to fill in those that were left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from refinterp.errors import InputError
from refinterp.ir.assumptions import Assumption, call_sites
from refinterp.ir.dataflow import Dataflow, children, operand_groups
from refinterp.ir.nodes import Value
from refinterp.ir.packing import packed_size
from refinterp.ir.program import Entry, Port
from refinterp.ir.shapes import Shapes, read_entry
from refinterp.ir.shapes.solver import Inference
from refinterp.ir.shapes.terms import Size, Term, unknowns_in, wrapped
from refinterp.ir.types import Array, IntType, ShapedType

_ALIGNMENT = 64  # bytes; what IREE gives a subspan
_WIDEST_TILE = 128  # an encoding pads the inner dimensions to whole tiles
_ANY_SIZE = 840  # has many divisors, so that it passes through reshapes


@dataclass(frozen=True)
class _Subspan:
    port: Port
    binding: object
    offset: Value | None


def structural_scalars(entry: Entry) -> frozenset[int]:
    """The positions of the inputs that give a size or an offset, and so may be left out."""
    if not any(isinstance(port.type, IntType) for port in entry.inputs):
        return frozenset()
    s = read_entry(entry)
    tensors = [port.value for port in entry.inputs if port.value and isinstance(port.type, ShapedType)]
    dynamic = [unknown for value in tensors for size in s.of(value) for unknown in unknowns_in(size)]
    implied = Inference(s.required, dict.fromkeys(dynamic, _ANY_SIZE)).known
    stated = [s.of(size) for port in entry.inputs + entry.results for size in port.dynamic_sizes]
    return _inputs_in(entry, s, [*implied, *stated]) | offset_scalars(entry, s)


def offset_scalars(entry: Entry, s: Shapes) -> frozenset[int]:
    """The positions of the inputs that say where a subspan lies."""
    return _inputs_in(entry, s, [s.of(subspan.offset) for subspan in _subspans(entry) if subspan.offset])


def scalar_values(entry: Entry, inputs: Sequence[Array]) -> Mapping[Value, int]:
    """The integer scalars at the top level of `entry` that follow from `inputs`, read as signed."""
    s = read_entry(entry)
    solver = Inference(s.required, _given(entry, s, inputs))
    values = [port.value for port in entry.inputs] + [
        v for op in children(entry.function) for v in op.results
    ]
    numbers = {value: solver.get(s.numbers[value]) for value in values if value in s.numbers}
    return {value: number for value, number in numbers.items() if value and number is not None}


def complete_scalars(entry: Entry, inputs: Sequence[Array | None]) -> tuple[Array, ...]:
    """`inputs` with each `None` filled in, and checked against the shapes.

    A scalar comes from the shapes; else from the file's host code; else from what the dispatch assumes.
    An offset that is still free is put where its subspan overlaps no other.
    """
    completed = [array for array in inputs if array is not None]
    if len(completed) == len(inputs) and not any(port.dynamic_sizes for port in entry.inputs):
        return tuple(completed)
    s = read_entry(entry)
    solver = Inference(s.required, _given(entry, s, inputs))
    for port in entry.inputs:
        if port.value and port.default is not None:
            solver.learn(s.of(port.value), port.default)
    _place_subspans(entry, s, solver, _follow_assumptions(entry, s, solver))
    for position, (port, array) in enumerate(zip(entry.inputs, inputs, strict=True)):
        if array is None:
            number = solver.get(s.numbers[port.value]) if port.value in s.numbers else None
            if number is None or not isinstance(port.type, IntType):
                raise InputError(
                    f"arg{position} (%{port.name}: {port.type}) is missing, and the shapes do not give it"
                    f" ({entry.function.location})"
                )
            completed.insert(position, np.array(number).astype(port.type.dtype))
    _check_sizes(entry, s, completed, given=[array is not None for array in inputs])
    return tuple(completed)


def _inputs_in(entry: Entry, s: Shapes, sizes: Iterable[Size]) -> frozenset[int]:
    """The positions of the integer inputs that these sizes are computed from."""
    unknowns = {unknown for size in sizes for unknown in unknowns_in(size)}
    ports = enumerate(entry.inputs)
    return frozenset(n for n, port in ports if port.value and s.numbers.get(port.value) in unknowns)


def _given(entry: Entry, s: Shapes, inputs: Sequence[Array | None]) -> dict[Term, int]:
    known = {}
    for port, array in zip(entry.inputs, inputs, strict=True):
        if array is not None and port.value and isinstance(port.type, IntType):
            known[s.of(port.value)] = wrapped(int(array), port.type.width)
        elif array is not None and port.value:
            known |= {
                x: n for x, n in zip(s.of(port.value), array.shape, strict=False) if isinstance(x, Term)
            }
    return known


def _follow_assumptions(entry: Entry, s: Shapes, solver: Inference) -> dict[Value, Assumption]:
    """Takes the first call site that fits what is known, and the scalars that it pins."""

    def fits(value: Value, assumption: Assumption) -> bool:
        return (number := solver.get(s.of(value))) is None or assumption.admits(number)

    chosen: dict[Value, Assumption] = {}
    for op in children(entry.function):
        if op.name == "util.assume.int":
            sites = [dict(zip(op.results, site, strict=True)) for site in call_sites(op)]
            chosen |= next((site for site in sites if all(map(fits, site, site.values()))), {})
    for value, assumption in chosen.items():
        if assumption.umin == assumption.umax:
            solver.learn(s.of(value), wrapped(assumption.umin))
    return chosen


def _subspans(entry: Entry) -> list[_Subspan]:
    ports = {port.value: port for port in entry.inputs + entry.results if port.access and port.value}
    definitions, subspans = Dataflow(entry.function).definitions, []
    for port, op in ((port, definitions[value]) for value, port in ports.items() if value in definitions):
        if op.name == "stream.binding.subspan":
            subspans.append(_Subspan(port, op.operands[0], op.operands[1]))
        else:
            subspans.append(_Subspan(port, op.attributes["binding"], next(iter(operand_groups(op)[0]), None)))
    return subspans


def _place_subspans(entry: Entry, s: Shapes, solver: Inference, assumed: Mapping[Value, Assumption]) -> None:
    subspans = _subspans(entry)
    for offset in [subspan.offset for subspan in subspans if subspan.offset]:
        if solver.get(s.of(offset)) is not None:
            continue
        bindings = [subspan.binding for subspan in subspans if subspan.offset is offset]
        ends = [
            start + _extent(other.port, s, solver)
            for other in subspans
            if other.binding in bindings
            and (start := solver.get(s.of(other.offset) if other.offset else 0)) is not None
        ]
        assumption = assumed.get(offset, Assumption())
        clear = assumption.least(Assumption(udiv=_ALIGNMENT).least(max(ends, default=0)))
        solver.learn(s.of(offset), wrapped(clear if assumption.admits(clear) else assumption.least()))


def _extent(port: Port, s: Shapes, solver: Inference) -> int:
    """An upper bound on the bytes of a subspan."""
    assert port.value and isinstance(port.type, ShapedType)
    shape = [solver.get(size) or 0 for size in s.of(port.value)]
    if port.type.encoding and port.type.container != "memref":
        shape[-2:] = [size + -size % _WIDEST_TILE for size in shape[-2:]]
    return packed_size(tuple(shape), port.type.element)


def _check_sizes(entry: Entry, s: Shapes, inputs: Sequence[Array], given: Sequence[bool]) -> None:
    solver = Inference((), _given(entry, s, inputs))
    for position, (port, array) in enumerate(zip(entry.inputs, inputs, strict=True)):
        shape = port.type.shape if isinstance(port.type, ShapedType) else ()
        axes = [axis for axis, size in enumerate(shape) if size is None]
        for axis, size in zip(axes, map(s.of, port.dynamic_sizes), strict=False):
            if (wanted := solver.get(size)) in (None, array.shape[axis]):
                continue
            causes = sorted(_inputs_in(entry, s, [size]))
            stated = " and ".join(f"arg{n} = {inputs[n]}" for n in causes if given[n])
            cause = stated or ("the shape of another input" if causes else "the dispatch")
            raise InputError(
                f"arg{position} has shape {'x'.join(map(str, array.shape))}, but by {cause}"
                f" its dimension {axis} is {wanted} ({entry.function.location})"
            )

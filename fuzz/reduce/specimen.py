"""A draft that has been printed, read back and interpreted; and the edits that passes propose for it."""

import hashlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from refinterp.errors import InputError
from refinterp.interpreter import Settings, Tensor, evaluate
from refinterp.ir import load
from refinterp.ir.nodes import Operation
from refinterp.ir.parser import ParseError
from refinterp.ir.program import Entry
from refinterp.ir.types import Array, ElementType, IntType, element_of
from refinterp.oracle.reference import DEFAULT_SETTINGS

from .draft import Draft, Op, Pin
from .pinning import pinned
from .syntax import shape_of
from .text import paired, render, value_names
from .tidy import tidy


class InapplicableError(Exception):
    """An edit cannot be made, or gives a program that is invalid or undefined."""


@dataclass(frozen=True, eq=False)
class Specimen:
    draft: Draft
    entry: Entry  # what the backend is given: the draft, inside its pin
    inputs: tuple[Array, ...]
    defined: bool  # no result holds poison
    nodes: dict[str, Operation]  # by op id, for their parsed attributes
    shapes: dict[str, tuple[int, ...]]  # of every tensor whose shape is known
    arrays: dict[str, Array]  # of every top-level value that is fully defined
    settings: Settings  # the limits that it was interpreted under, which hold for its edits too

    @property
    def size(self) -> tuple[int, int, int]:
        text = self.entry.text
        return text.count("\n"), sum(array.size for array in self.inputs), len(text)

    @cached_property
    def digest(self) -> bytes:
        """Of all that the backend is given."""
        digest = hashlib.blake2b(repr((self.entry.text, self.draft.flags)).encode())
        for array in self.inputs:
            digest.update(repr(array.shape).encode() + array.tobytes())
        return digest.digest()

    def ops(self) -> list[Op]:
        """The ops that can be edited, outer ones first."""
        return [op for op in self.draft.function.walk() if op.id in self.nodes][1:]


@dataclass(frozen=True)
class Edit:
    """`change(draft, specimen, *arguments)` alters a copy of the specimen's draft, and only ever simplifies.

    The arguments are names and numbers, so equal edits are the same proposal even on different specimens.
    """

    change: Callable[..., None]
    arguments: tuple[Hashable, ...] = ()


Pass: TypeAlias = Callable[[Specimen], Iterator[Edit]]


def edited(base: Specimen, edit: Edit) -> tuple[Specimen, ...]:
    """The edited program, with each of its inputs on which it is as defined as `base`. There may be none."""
    draft, specimens = base.draft.copy(), []
    try:
        edit.change(draft, base, *edit.arguments)
        tidy(draft)
    except (InapplicableError, LookupError, ValueError):  # an op has a form that the edit did not foresee
        return ()
    if _bypasses_the_workload(base.draft, draft):
        return ()
    for inputs in [draft.inputs, *filter(None, [draft.spare_inputs])]:
        with suppress(InapplicableError):
            specimens.append(examine(replace(draft, inputs=inputs), base.settings))
    return tuple(specimen for specimen in specimens if specimen.defined or not base.defined)


def _bypasses_the_workload(before: Draft, after: Draft) -> bool:
    """A dispatch must take its sizes through their ordinals. IREE relies on it, and no verifier checks."""

    def read(draft: Draft, *, by_ordinals: bool) -> set[str]:
        ops = (op for op in draft.function.walk() if op.name.endswith("workload.ordinal") == by_ordinals)
        return {value for op in ops for value in op.operands}

    marked = read(before, by_ordinals=True) - read(before, by_ordinals=False)
    return not marked.isdisjoint(read(after, by_ordinals=False))


def examine(draft: Draft, settings: Settings = DEFAULT_SETTINGS) -> Specimen:
    """Raises `InapplicableError` unless the draft verifies and runs without undefined behaviour."""
    try:
        return _examine(draft, settings)
    except (InputError, ParseError) as error:
        raise InapplicableError(str(error)) from error


def _read_back(draft: Draft) -> tuple[Entry, tuple[Array, ...]]:
    entry = load(render(draft).encode()).entry(draft.function.attributes["sym_name"].strip('"'))
    names = value_names(draft.function, entry.function)
    wanted = [names[port.value] for port in entry.inputs if port.value]
    if not entry.results or not draft.inputs.keys() >= set(wanted):
        raise InapplicableError("the signature no longer fits the inputs")
    draft.inputs = {name: draft.inputs[name] for name in wanted}
    if not all(map(_fits, draft.inputs.values(), (element_of(port.type) for port in entry.inputs))):
        raise InapplicableError("an input has a value that its type lacks")
    return entry, tuple(draft.inputs.values())


def _fits(array: Array, element: ElementType) -> bool:
    """An `i2` is held in a whole byte, so nothing else stops an edit from giving it a 3."""
    if not isinstance(element, IntType) or element.width in (1, 8 * element.itemsize):
        return True
    low, high = element.limits(signed=not element.unsigned)
    return bool(((low <= array) & (array <= high)).all())


def _examine(draft: Draft, settings: Settings) -> Specimen:
    entry, inputs = _read_back(draft)
    names = value_names(draft.function, entry.function)
    arrays = dict(draft.inputs)
    shapes = {name: array.shape for name, array in arrays.items() if shape_of(draft.types[name]) is not None}
    for name in names.values():
        if (shape := shape_of(draft.types[name])) is not None and None not in shape:
            shapes[name] = tuple(size or 0 for size in shape)

    def record(op: Operation, results: Sequence[object]) -> None:
        for value, tensor in zip(op.results, results, strict=False):
            if isinstance(tensor, Tensor) and value in names:
                name = names[value]
                if shape_of(draft.types[name]) is not None:
                    shapes[name] = np.shape(tensor.data)
                if _defined(tensor):
                    arrays[name] = np.asarray(tensor.data)

    evaluation = evaluate(entry, inputs, replace(settings, trace=record))
    nodes = {op.id: node for op, node in paired(draft.function, entry.function)}
    if draft.pin is not Pin.NONE:
        entry, inputs = _read_back(pinned(draft, shapes))
    return Specimen(
        draft, entry, inputs, all(map(_defined, evaluation.results)), nodes, shapes, arrays, settings
    )


def _defined(tensor: Tensor) -> bool:
    return tensor.poison is None or not tensor.poison.any()

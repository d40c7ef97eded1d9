"""A parsed MLIR module as frozen `Operation`s, with the user's names and line numbers."""

import re
from collections.abc import Mapping
from typing import Any

from iree.compiler._mlir_libs import _mlirDialectsLinalg  # whole, so that an old release's imports too

from refinterp.errors import InputError
from refinterp.ir import properties
from refinterp.ir.attributes import AttributeReader, parse_type
from refinterp.ir.named_ops import as_defined
from refinterp.ir.nodes import Block, Location, Opaque, Operation, Region, Value
from refinterp.ir.parser import position
from refinterp.ir.types import Type

_NAME = re.compile(rb"%([\w$.-]+)(?::(\d+))?")
_RESULT_LIST = re.compile(rb"%[\w$.-]+(?::\d+)?(?:\s*,\s*%[\w$.-]+(?::\d+)?)*\s*=\s*\Z")
CACHED_MAPS = "linalg.memoized_indexing_maps"
_DROPPED = Opaque("a property that the op lacks")
_LONGEST_RESULT = 120  # bytes to look back, for each result, from an op's name to its results' names


def convert(module: Any, parsed: bytes, origin: Location, blobs: Mapping[str, memoryview]) -> Operation:
    """Freezes `module`, which MLIR made of `parsed`, a text that begins at `origin`."""
    return _Converter(parsed, origin, blobs).operation(module.operation, origin)


class _Converter:
    def __init__(self, parsed: bytes, origin: Location, blobs: Mapping[str, memoryview]) -> None:
        self._text = parsed
        self._line_starts = [0, *(match.end() for match in re.finditer(b"\n", parsed))]
        self._origin = origin
        self._attributes = AttributeReader(blobs)
        self._values: dict[Any, Value] = {}
        self._types: dict[Any, Type] = {}

    def operation(self, op: Any, enclosing: Location, siblings: tuple[Any, ...] = ()) -> Operation:
        place = position(op.location)
        location = enclosing
        if place and self._origin.line is not None:
            location = Location(self._origin.file, self._origin.line + place[0] - 1)
        try:
            attributes = self._attributes_of(op, place)
        except InputError as error:
            raise type(error)(f"{location}: {error}") from None
        frozen = Operation(
            op.name,
            tuple(map(self._value, op.operands)),
            tuple(map(self._value, op.results)),
            attributes,
            tuple([self._region(region, location) for region in op.regions]),
            tuple(siblings.index(block) for block in op.successors),
            location,
        )
        return as_defined(frozen) if frozen.name.startswith("linalg.") else frozen

    def _attributes_of(self, op: Any, place: tuple[int, int] | None) -> dict[str, Any]:
        attributes = self._attributes.of_operation(op)
        for name, value in properties.stored_natively(op).items():
            attributes[name] = self._attributes.read(value)
        for name in properties.written_names(self._text, self._offset(place)) if place else ():
            if name != "operand_segment_sizes":  # the parser still takes this older name
                attributes.setdefault(name, _DROPPED)
        if op.name.startswith("linalg."):
            if attributes.pop(CACHED_MAPS, None) is not None:
                del op.attributes[CACHED_MAPS]  # MLIR would trust them over the strides
            if (maps := _mlirDialectsLinalg.get_indexing_maps(op)) is not None:
                maps = self._attributes.read(maps)
                if attributes.setdefault("indexing_maps", maps) != maps:
                    raise InputError(f"{op.name} takes no attribute indexing_maps: its maps are fixed")
        return attributes

    def _region(self, region: Any, location: Location) -> Region:
        siblings = tuple(region.blocks)
        blocks = []
        for block in siblings:
            for argument in block.arguments:
                self._define(argument, self._argument_name(argument))
            for op in block.operations:
                results = op.operation.results
                for result, name in zip(results, self._result_names(op.operation, len(results)), strict=True):
                    self._define(result, name)
        # All are defined first, because a block may use a value from one that is written after it.
        for block in siblings:
            operations = [self.operation(op.operation, location, siblings) for op in block.operations]
            blocks.append(Block(tuple(map(self._value, block.arguments)), tuple(operations)))
        return Region(tuple(blocks))

    def _value(self, value: Any) -> Value:
        return self._values[value]

    def _define(self, value: Any, name: str | None) -> None:
        type_ = value.type
        if type_ not in self._types:
            self._types[type_] = parse_type(str(type_))
        self._values[value] = Value(name or f"_{len(self._values)}", self._types[type_])

    def _offset(self, place: tuple[int, int]) -> int:
        return self._line_starts[place[0] - 1] + place[1] - 1

    def _argument_name(self, argument: Any) -> str | None:
        place = position(argument.location)
        match = place and _NAME.match(self._text, self._offset(place))
        return match[1].decode() if match else None

    def _result_names(self, op: Any, count: int) -> list[str | None]:
        place = position(op.location) if count else None
        offset = place and self._offset(place)
        names: list[str | None] = []
        if offset and (
            match := _RESULT_LIST.search(self._text, max(0, offset - _LONGEST_RESULT * count), offset)
        ):
            for name, size in _NAME.findall(match[0]):
                names += [f"{name.decode()}#{n}" for n in range(int(size))] if size else [name.decode()]
        return names[-count:] if 0 < count <= len(names) else [None] * count

"""The `dense_resource` constants whose blobs a dump has lost, and how to give them values."""

from collections.abc import Mapping
from dataclasses import replace

from refinterp.errors import InputError
from refinterp.ir.blobs import blob_section, split_blobs
from refinterp.ir.dataflow import members, reachable
from refinterp.ir.dense import static_shape
from refinterp.ir.nodes import Block, Dense, MissingResource, Operation, Region
from refinterp.ir.packing import pack
from refinterp.ir.program import Entry
from refinterp.ir.types import Array


def missing_resources(entry: Entry) -> tuple[MissingResource, ...]:
    """Those that `entry` can reach: in its body, its callees, its globals and their initializers."""
    initializers = [
        op for scope in entry.scopes for op in members(scope).unnamed if op.name == "util.initializer"
    ]
    ops = reachable([*initializers, entry.function], entry.scopes)
    found = [value for op in ops for value in op.attributes.values()]
    return tuple(dict.fromkeys(value for value in found if isinstance(value, MissingResource)))


def with_resources(entry: Entry, arrays: Mapping[str, Array]) -> Entry:
    """`entry` with native `arrays` in place of the missing resources of those names, in its text too."""
    blobs: dict[str, bytes | memoryview] = {}
    copies: dict[Operation, Operation] = {}

    def supplied(value: object) -> object:
        if not isinstance(value, MissingResource) or value.name not in arrays:
            return value
        array, element = arrays[value.name].view(), value.type.element
        if array.shape != static_shape(value.type) or array.dtype != element.dtype:
            raise InputError(
                f"resource {value.name} is a {value.type}, not {array.dtype} of shape {array.shape}"
            )
        array.flags.writeable = False
        blobs[value.name] = pack(array, element)
        return Dense(value.type, array)

    def copy(op: Operation) -> Operation:
        regions = tuple(
            Region(
                tuple(Block(block.arguments, tuple(map(copy, block.operations))) for block in region.blocks)
            )
            for region in op.regions
        )
        copies[op] = replace(
            op, attributes={k: supplied(v) for k, v in op.attributes.items()}, regions=regions
        )
        return copies[op]

    copy(entry.scopes[0])
    code, present = split_blobs(entry.text, entry.name)
    text = code.rstrip() + "\n" + blob_section({**present, **blobs})
    return replace(
        entry, function=copies[entry.function], scopes=tuple(map(copies.__getitem__, entry.scopes)), text=text
    )

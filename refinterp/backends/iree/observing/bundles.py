"""Tracing the tensors of several dispatches as one.

Each trace makes the host wait, and several of IREE's passes take time that grows with the square of the waits
in a function. So a long model copies the tensors of neighbouring dispatches into one buffer, and prints that.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from refinterp.backends.iree.observing.flow import HostValue, Site
from refinterp.ir.attributes import parse_type
from refinterp.ir.packing import packed_size, unpack
from refinterp.ir.types import Array, ElementType, ShapedType

MOST_WAITS = 128
_LARGEST = 32 << 20  # bytes, as far as the types tell: a bundle is in memory whole
_WORD = 16  # bytes. Each piece starts a word
_BYTES, _WORDS = "tensor<?xi8>", f"tensor<?xi{8 * _WORD}>"


@dataclass(frozen=True)
class Piece:
    """A tensor in the host code, with no encoding."""

    name: str
    type: ShapedType
    sizes: tuple[str, ...] = ()  # the names of its dynamic sizes

    @property
    def braces(self) -> str:
        return f"{{{', '.join(self.sizes)}}}" if self.sizes else ""


def bundled(sites: Sequence[Site]) -> dict[int, range]:
    """The numbers of the sites that share a trace, by the first. A short model has none."""
    longest = math.ceil(len(sites) / MOST_WAITS)
    starts, size = [0], 0
    for number, site in enumerate(sites):
        types = [parse_type(value.type) for value in (*site.operands, *site.results)]
        own = sum(_static_bytes(type_) for type_ in types if isinstance(type_, ShapedType))
        size += own
        if number and (
            number - starts[-1] == longest or site.block != sites[number - 1].block or size > _LARGEST
        ):
            starts.append(number)
            size = own
    spans = map(range, starts, [*starts[1:], len(sites)])
    return {span.start: span for span in spans if len(span) > 1}


def contents(values: Iterable[HostValue]) -> list[HostValue]:
    """What a bundle of `values` holds: each once, after the dynamic sizes that are needed to find them."""
    tensors = {value.name: value for value in values}
    sizes = {size: HostValue(size, "index") for value in tensors.values() for size in value.sizes}
    return list((sizes | tensors).values())


def bundle(pieces: Sequence[Piece], emit: Callable[[str], str]) -> str:
    """Emits the ops that copy `pieces` into one tensor, and gives its name and type."""

    def constant(number: int) -> str:
        return emit(f"arith.constant {number} : index")

    word, words = constant(_WORD), constant(1)  # one spare, so that it is never empty
    places = []
    for piece in pieces:
        size = constant(_static_bytes(piece.type))
        for factor in piece.sizes:
            size = emit(f"arith.muli {size}, {factor} : index")
        places.append((piece, emit(f"arith.muli {words}, {word} : index"), size))
        rounded_up = emit(f"arith.addi {size}, {constant(_WORD - 1)} : index")
        words = emit(f"arith.addi {words}, {emit(f'arith.divui {rounded_up}, {word} : index')} : index")
    whole = f"{_BYTES}{{{emit(f'arith.muli {words}, {word} : index')}}}"
    name = emit(f"flow.tensor.empty : {whole}")
    for piece, offset, size in places:
        part = f"{_BYTES}{{{size}}}"
        data = emit(f"flow.tensor.bitcast {piece.name} : {piece.type}{piece.braces} -> {part}")
        name = emit(f"flow.tensor.update {data}, {name}[{offset}] : {part} -> {name} as {whole}")
    printed = f"{_WORDS}{{{words}}}"
    return f"{emit(f'flow.tensor.bitcast {name} : {whole} -> {printed}')} : {printed}"


def unbundle(data: memoryview, values: Sequence[HostValue]) -> dict[str, Array]:
    """The arrays of `values`, which `contents` gave, by name."""
    arrays: dict[str, Array] = {}
    position = _WORD
    for value in values:
        type_ = parse_type(value.type)
        if isinstance(type_, ShapedType):
            sizes = (int(arrays[name]) for name in value.sizes)
            shape = tuple(next(sizes) if size is None else size for size in type_.shape)
            arrays[value.name] = unpack(data[position:], shape, type_.element)
            position += math.ceil(packed_size(shape, type_.element) / _WORD) * _WORD
        else:  # as two halves, each a piece
            assert isinstance(type_, ElementType)
            halves = b"".join(data[start : start + 4] for start in (position, position + _WORD))
            arrays[value.name] = unpack(halves, (), type_)
            position += 2 * _WORD
    return arrays


def _static_bytes(type_: ShapedType) -> int:
    """Its size if each dynamic size were 1."""
    return packed_size(tuple(size for size in type_.shape if size is not None), type_.element)

"""The frozen IR: MLIR's generic form, in plain Python objects that compare by identity.

Attributes are plain values too:

| MLIR                                      | here                                             |
|-------------------------------------------|--------------------------------------------------|
| integer, bool, unit                       | `int` (signed, unless its type is `ui`), `bool`  |
| float, string                             | `float`, `str`                                   |
| array, `array<i64: ...>`, dictionary      | `tuple`, `tuple`, `dict`                         |
| `dense`, `sparse`, `dense_resource`       | `Dense`, or `MissingResource` if it has no blob  |
| affine map, type, symbol reference        | `AffineMap`, `Type`, `Symbol`                    |
| anything else, enums among them           | `Opaque`                                         |

Every linalg structured op, named or not, carries its maps as `indexing_maps`, and a body that agrees
with its definition.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from refinterp.ir.types import Array, ShapedType, Type

DYNAMIC = -(2**63)  # stands for an operand in `static_sizes` and its kin


@dataclass(frozen=True)
class Location:
    """A line of the file that the user gave."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True, eq=False)
class Dense:
    type: ShapedType
    array: Array  # native and read-only; a splat is a broadcast view


@dataclass(frozen=True)
class MissingResource:
    name: str
    type: ShapedType


@dataclass(frozen=True)
class Symbol:
    path: tuple[str, ...]


@dataclass(frozen=True)
class Opaque:
    text: str

    @property
    def body(self) -> str:
        """What stands between the outer angle brackets: `nnan,ninf` of `#arith.fastmath<nnan,ninf>`."""
        return self.text[self.text.find("<") + 1 : self.text.rfind(">")]


@dataclass(frozen=True, eq=False)
class Value:
    name: str  # as the user wrote it where that is known, with no `%`
    type: Type


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    operands: tuple[Value, ...]
    results: tuple[Value, ...]
    attributes: Mapping[str, Any]  # properties included
    regions: tuple["Region", ...]
    successors: tuple[int, ...]  # positions among the blocks of the enclosing region
    location: Location

    def walk(self) -> Iterator["Operation"]:
        """This op and every op inside it, in the order of the text."""
        yield self
        for region in self.regions:
            for block in region.blocks:
                for op in block.operations:
                    yield from op.walk()


@dataclass(frozen=True, eq=False)
class Block:
    arguments: tuple[Value, ...]
    operations: tuple[Operation, ...]


@dataclass(frozen=True, eq=False)
class Region:
    blocks: tuple[Block, ...]

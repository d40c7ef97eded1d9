"""A result as a small two-dimensional picture of where its errors lie."""

import itertools
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from refinterp.ir.types import Array
from refinterp.oracle.comparison import Comparison
from refinterp.pages.charts import Axis


class Cell(IntEnum):
    """An element's state, least alarming first."""

    EQUAL = 0
    INSIDE = 1
    UNDEFINED = 2
    WIDE = 3
    WRONG = 4


_LEGEND = {
    Cell.EQUAL: ("#f1f3f5", "equal to the reference"),
    Cell.INSIDE: ("#a5cfe8", "inside its bounds"),
    Cell.UNDEFINED: ("#8a8f98", "poison"),
    Cell.WIDE: ("#f5d273", "far off, inside a wide spread"),
    Cell.WRONG: ("#c81e3a", "wrong or suspect"),
}


@dataclass(frozen=True, eq=False)
class ErrorMap:
    name: str
    cells: Array  # of `Cell`; each shows the most alarming of the elements that it covers
    rows: str  # what runs down the picture
    columns: str
    extent: tuple[int, int] | None = None  # in elements

    def to_json(self) -> str:
        cells = ["".join(map(str, row)) for row in self.cells.tolist()]
        return json.dumps(vars(self) | {"cells": cells})

    @classmethod
    def from_json(cls, text: str) -> "ErrorMap":
        fields = json.loads(text)
        return cls(**fields | {"cells": np.array([list(map(int, row)) for row in fields["cells"]])})

    def runs(self) -> Iterator[tuple[int, int, int, str]]:
        """The x, y, length and colour of each run of equal cells."""
        for y, row in enumerate(self.cells.tolist()):
            for cell, run in itertools.groupby(range(len(row)), row.__getitem__):
                places = list(run)
                yield places[0], y, len(places), _LEGEND[cell][0]

    def legend(self) -> list[tuple[str, str]]:
        return [_LEGEND[cell] for cell in reversed(Cell) if cell in self.cells]

    def axes(self) -> tuple[Axis, Axis]:
        """Across and up. Tiles are powers of two, so the ticks are too."""
        assert self.extent is not None
        down, across = (Axis.counting(-0.5, n - 0.5, str, (2**k for k in range(64))) for n in self.extent)
        return across, Axis(down.high, down.low, down.ticks)


def error_map(comparison: Comparison, limit: int = 128) -> ErrorMap:
    """At most `limit` cells a side. Leading dims run down and trailing ones across, as square as can be."""
    states = np.select(
        [comparison.wrong | comparison.suspect, comparison.undefined, ~comparison.differs, comparison.wide],
        [Cell.WRONG, Cell.UNDEFINED, Cell.EQUAL, Cell.WIDE],
        Cell.INSIDE,
    ).astype(np.uint8)
    shape = states.shape
    split = min(
        range(1, len(shape)), key=lambda k: max(math.prod(shape[:k]), math.prod(shape[k:])), default=0
    )
    extent = math.prod(shape[:split]), math.prod(shape[split:])
    cells = states.reshape(extent)
    for axis, size in enumerate(extent):
        if size > limit and cells.size:
            cells = np.maximum.reduceat(cells, np.arange(0, size, -(-size // limit)), axis=axis)
    rows, columns = _label(shape, range(split)), _label(shape, range(split, len(shape)))
    return ErrorMap(comparison.name, cells, rows, columns, extent)


def _label(shape: tuple[int, ...], axes: range) -> str:
    if not axes:
        return ""
    sizes = "x".join(str(shape[axis]) for axis in axes)
    return f"{'dims' if len(axes) > 1 else 'dim'} {', '.join(map(str, axes))} ({sizes})"

"""A result as a small two-dimensional picture of where its errors lie."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from refinterp.ir.types import Array
from refinterp.oracle.comparison import Comparison


class Cell(IntEnum):
    """An element's state, least alarming first."""

    EQUAL = 0
    INSIDE = 1
    UNDEFINED = 2
    WIDE = 3
    WRONG = 4


COLORS = {
    Cell.EQUAL: "#f1f3f5",
    Cell.INSIDE: "#a5cfe8",
    Cell.UNDEFINED: "#8a8f98",
    Cell.WIDE: "#f5d273",
    Cell.WRONG: "#c81e3a",
}
LABELS = {
    Cell.EQUAL: "equal to the reference",
    Cell.INSIDE: "inside its bounds",
    Cell.UNDEFINED: "poison",
    Cell.WIDE: "far off, inside a wide spread",
    Cell.WRONG: "wrong or suspect",
}


@dataclass(frozen=True, eq=False)
class ErrorMap:
    cells: Array  # of `Cell`; each shows the most alarming of the elements that it covers
    rows: str  # what runs down the picture
    columns: str
    extent: tuple[int, int]  # in elements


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
    return ErrorMap(cells, _label(shape, range(split)), _label(shape, range(split, len(shape))), extent)


def _label(shape: tuple[int, ...], axes: range) -> str:
    if not axes:
        return ""
    sizes = "x".join(str(shape[axis]) for axis in axes)
    return f"{'dims' if len(axes) > 1 else 'dim'} {', '.join(map(str, axes))} ({sizes})"

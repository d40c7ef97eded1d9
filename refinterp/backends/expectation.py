"""What a reproducer must see to pass, as plain data. `checking` works it out, and a backend spells it."""

from dataclasses import dataclass

from refinterp.backends.base import Outcome
from refinterp.ir.types import Array


@dataclass(frozen=True)
class Expected:
    """One result."""

    values: Array
    # No right element is further than this from its value. At 0, no other bits will do.
    # `None` where no one figure can say it, as when an element is poison, or may be NaN.
    slack: float | None
    wrong: Array | None = None  # what the backend gave instead


@dataclass(frozen=True)
class Witness:
    """One element that the backend got wrong, and all the bits that it may rightly hold."""

    result: int
    index: tuple[int, ...]
    part: int  # 1 for the imaginary part
    allowed: tuple[range, ...]  # read as signed if there are 64 of them, as a shell reads them
    words: str  # the same, for people


@dataclass(frozen=True)
class Expectation:
    results: tuple[Expected, ...] = ()
    witness: Witness | None = None
    failure: Outcome | None = None  # of a tool, which then gave no outputs

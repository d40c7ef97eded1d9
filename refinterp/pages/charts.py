"""The numbers behind a chart. The macros in `charts.jinja` draw them."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]  # each value with its label

    @classmethod
    def counting(
        cls, low: float, high: float, label: Callable[[int], str] = "{:,}".format, steps: Iterable[int] = ()
    ) -> Self:
        """With at most nine ticks from 0 on, by the first of `steps` that allows it, or by a round number."""
        round_steps = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
        step = next(step for step in itertools.chain(steps, round_steps) if high / step <= 8)
        return cls(low, high, [(value, label(value)) for value in range(0, int(high) + 1, step)])

    def place(self, value: float, length: int) -> float:
        return round(length * (value - self.low) / (self.high - self.low), 1)


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    verdict: str  # its colour
    link: str
    title: str
    named: bool = False  # whether it is the one to look at


@dataclass(frozen=True)
class Chart:
    across: Axis
    up: Axis
    line: Sequence[tuple[float, float]]
    dots: Sequence[Dot]

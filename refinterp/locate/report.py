"""report.html: the conclusion, the error along the model, and a row for each part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from refinterp.cases.output import OutputFile
from refinterp.locate.search import Result
from refinterp.locate.steps import Step
from refinterp.pages import render

PAGE = "report.html"
_SMALLEST, _LARGEST = -17, 3  # powers of ten: errors beyond them are drawn at the edge


@dataclass(frozen=True)
class Axes:
    """From a step's number and an error to the plot's coordinates. No error at all has a line of its own."""

    count: int
    lowest: int  # powers of ten
    highest: int
    width = 1000
    height = 300
    left = 64
    top = 14
    floor = 236
    zero = 262

    @classmethod
    def fitting(cls, steps: Sequence[Step]) -> "Axes":
        powers = [_power(error) for step in steps for error in (step.error, step.drift) if error]
        lowest = math.floor(min(powers, default=-8))
        return cls(len(steps), lowest, max(math.ceil(max(powers, default=0)), lowest + 2))

    def x(self, number: int) -> float:
        return round(self.left + (self.width - self.left) * (number + 0.5) / self.count, 1)

    def y(self, error: float) -> float:
        if not error:
            return self.zero
        rise = (_power(error) - self.lowest) / (self.highest - self.lowest)
        return round(self.floor - rise * (self.floor - self.top), 1)

    @property
    def powers(self) -> range:
        return range(self.lowest, self.highest + 1, 1 + (self.highest - self.lowest) // 10)

    @property
    def numbers(self) -> range:
        return range(0, self.count, max(1, 5 * round(self.count / 60)))


def _power(error: float) -> float:
    return min(max(math.log10(error), _SMALLEST), _LARGEST)


def figure(error: float | None) -> str:
    return "-" if error is None else f"{error:.1e}" if error else "0"


def page_in(folder: Path) -> OutputFile:
    return OutputFile(folder / PAGE, named=False)


def write_report(result: Result, model: str, spec: str, folder: Path) -> Path:
    page = render(
        Path(__file__).with_name("report.jinja"),
        {"figure": figure},
        result=result,
        conclusion=result.conclusion,
        model=model,
        spec=spec,
        axes=Axes.fitting(result.steps),
    )
    page_in(folder).write(page.encode(errors="replace"))
    return folder / PAGE

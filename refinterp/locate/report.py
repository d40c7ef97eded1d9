"""report.html: the conclusion, the error along the model, and a row for each part."""

import math
from collections.abc import Sequence
from pathlib import Path

from refinterp.cases.output import OutputFile
from refinterp.locate.search import Result
from refinterp.locate.steps import Step
from refinterp.pages import render
from refinterp.pages.charts import Axis, Chart, Dot

PAGE = "report.html"
_SMALLEST, _LARGEST = -17, 3  # powers of ten: errors beyond them are drawn at the edge


def _chart(steps: Sequence[Step], named: Step | None) -> Chart:
    """Errors are drawn by their powers of ten. No error at all has a line of its own, below those."""
    powers = [_power(error) for step in steps for error in (step.error, step.drift) if error]
    lowest = math.floor(min(powers, default=-8))
    highest = max(math.ceil(max(powers, default=0)), lowest + 2)
    stride = 1 + (highest - lowest) // 10
    zero = lowest - stride

    def height(error: float | None) -> float:
        return _power(error) if error else zero

    def dot(step: Step) -> Dot:
        title = f"{step.name}: {step.verdict}, own error {figure(step.error)}, drift {figure(step.drift)}"
        is_named = named is not None and named.number == step.number
        return Dot(step.number, height(step.error), step.verdict, f"#step-{step.number}", title, is_named)

    ticks = [(zero, "0"), *((power, f"1e{power}") for power in range(lowest, highest + 1, stride))]
    drift = [(step.number, height(step.drift)) for step in steps if step.drift is not None]
    return Chart(
        Axis.counting(-0.5, len(steps) - 0.5), Axis(zero, highest, ticks), drift, list(map(dot, steps))
    )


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
        chart=_chart(result.steps, result.conclusion.step),
    )
    page_in(folder).write(page.encode(errors="replace"))
    return folder / PAGE

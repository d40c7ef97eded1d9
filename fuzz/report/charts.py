"""The numbers behind the page's pictures. The template draws them as inline SVG and tables."""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from refinterp.pages.charts import Axis, Chart, Dot
from refinterp.verdict import Verdict

from ..campaign.snapshot import Finding, Snapshot, Total
from .words import duration

_TIME_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 28800)
_DAY = 86400


def progress(snapshot: Snapshot) -> Chart:
    samples = [(0.0, 0), *snapshot.progress]
    end, most = max(snapshot.totals[Total.WALL], 1.0), max(snapshot.cases, 1)

    def first_hit(one: Finding) -> Dot:
        cases = next((cases for when, cases in samples if when >= one.first_wall), most)
        return Dot(
            one.first_wall, cases, one.signature.verdict, f"#finding-{one.id}", f"{one.id}: {one.cause}"
        )

    time = Axis.counting(0, end, duration, itertools.chain(_TIME_STEPS, itertools.count(_DAY, _DAY)))
    return Chart(time, Axis.counting(0, most), samples, list(map(first_hit, reversed(snapshot.findings))))


@dataclass(frozen=True)
class Square:
    """One family with one element type."""

    judged: int  # cases that ran and were judged, or on which the backend failed
    failed: int
    others: int  # unsupported, only compiled, or inconclusive
    shade: float  # from 0 to 1


@dataclass(frozen=True)
class Grid:
    types: list[str]
    rows: dict[str, list[Square | None]]  # by family


def coverage(snapshot: Snapshot, backend: str) -> Grid:
    counts: defaultdict[tuple[str, str], Counter[Verdict]] = defaultdict(Counter)
    for name, family, type_, verdict, count in snapshot.coverage:
        if name == backend:
            counts[family, type_][verdict] = count
    most = max((verdicts.total() for verdicts in counts.values()), default=1)

    def square(verdicts: Counter[Verdict]) -> Square:
        failed = sum(count for verdict, count in verdicts.items() if verdict.failed)
        judged = failed + sum(count for verdict, count in verdicts.items() if verdict.passed)
        return Square(
            judged, failed, verdicts.total() - judged, round(math.log1p(judged) / math.log1p(most), 2)
        )

    types = sorted({type_ for _, type_ in counts}, key=lambda name: ("f" in name, len(name), name))
    families = sorted({family for family, _ in counts})
    return Grid(
        types, {f: [square(counts[f, t]) if (f, t) in counts else None for t in types] for f in families}
    )

"""What came of all the checks of one `check` command: its last lines, its JSON and its exit status."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NoReturn

import click

from refinterp.cases.folder import Case
from refinterp.checking import lit
from refinterp.cli import BAD_INPUT, Signalled, options, print_error
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.oracle import Comparison
from refinterp.oracle.plot import MAX_PANELS
from refinterp.verdict import Verdict, worst


@dataclass
class Tally:
    records: list[dict[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    refusals: list[dict[str, Any]] = field(default_factory=list)  # what an error kept from a verdict
    asides: list[lit.Aside] = field(default_factory=list)
    panels: list[tuple[str, Comparison]] = field(default_factory=list)
    unfinished: dict[str, None] = field(default_factory=dict)  # paths, in order
    stop: Signalled | None = None
    is_quiet: bool = False  # a worker's is, since two of them may meet the same error

    def complain(self, error: InputError) -> None:
        if str(error) not in self.errors:
            if not self.is_quiet:
                print_error(str(error))
            self.errors.append(str(error))

    def refuse(self, error: InputError, case: Case | None = None, entry: Entry | None = None) -> None:
        self.complain(error)
        self.refusals.append(
            {"path": case and str(case.path), "function": entry and entry.name, "error": str(error)}
        )

    def finish(self, cases: Iterable[Case]) -> None:
        for case in cases:
            self.unfinished.pop(str(case.path), None)

    def draw(self, panels: Iterable[tuple[str, Comparison]]) -> None:
        self.panels = sorted([*self.panels, *panels], key=lambda panel: _urgency(panel[1]), reverse=True)
        del self.panels[MAX_PANELS:]

    def add(self, other: "Tally") -> None:
        self.records += other.records
        self.refusals += other.refusals
        self.asides += other.asides
        self.draw(other.panels)
        for error in other.errors:
            self.complain(InputError(error))

    def unjudged(self) -> list[dict[str, Any]]:
        """All that was asked for and got no verdict, in the form of `refusals`."""
        skipped = [one for one in self.asides if one.reason.is_skipped]
        return [
            *self.refusals,
            *({"path": str(one.path), "function": one.function, "error": one.describe()} for one in skipped),
            *({"path": path, "function": None, "error": self.why_unfinished} for path in self.unfinished),
        ]

    @property
    def why_unfinished(self) -> str:
        return str(self.stop or "the time ran out")


def _urgency(result: Comparison) -> tuple[int, int]:
    return result.wrong_count, result.landing.verdict.severity if result.landing else 0


def sum_up(tally: Tally, as_json: bool) -> NoReturn:
    verdicts = Counter(Verdict(record["verdict"]) for record in tally.records)
    is_partial = bool(tally.unjudged())
    overall, set_aside = worst([*verdicts, *[Verdict.INCONCLUSIVE] * is_partial]), lit.counted(tally.asides)
    known = Counter(Verdict(record["verdict"]) for record in tally.records if record["known"])
    # It ran, and is as it was before, which is all that a baseline asks.
    new = worst([*(verdicts - known), *[Verdict.EXACT] * bool(known), *[Verdict.INCONCLUSIVE] * is_partial])
    if as_json:
        report: dict[str, Any] = {
            "verdict": overall if verdicts or set_aside else None,
            "checks": tally.records,
            "refused": tally.refusals,
            "unfinished": list(tally.unfinished),
        }
        if set_aside:
            report |= {"counts": set_aside, "set_aside": [aside.to_json() for aside in tally.asides]}
        errors = [*tally.errors, *([str(tally.stop)] if tally.stop else [])]
        options.print_json(report | ({"error": "\n".join(errors)} if errors else {}))
    elif verdicts.total() > 1 or set_aside or tally.unfinished:
        counts = [
            f"{verdicts[verdict]} {options.styled(verdict)}"
            for verdict in reversed(Verdict)
            if verdicts[verdict]
        ]
        unread = f"; {len(tally.refusals)} could not be checked" if tally.refusals else ""
        old = f"; {known.total()} of the failures known from the baseline" if known else ""
        click.echo(f"{verdicts.total()} checks{': ' * bool(counts)}{', '.join(counts)}{old}{unread}")
        if tally.unfinished:
            click.echo(f"{tally.why_unfinished}, with {len(tally.unfinished)} of the cases unfinished")
        if set_aside:
            click.echo("set aside: " + ", ".join(f"{count} {reason}" for reason, count in set_aside.items()))
    if tally.stop:
        sys.exit(tally.stop.status)
    # Nearly any suite has a RUN line that is refused, which must not hide a failure in another.
    is_refused = any(aside.reason is lit.Reason.UNTRUSTED for aside in tally.asides) and not new.failed
    sys.exit(BAD_INPUT if tally.errors or is_refused else new.exit_status)

"""A campaign in a terminal: one view for `status` and the live screen, and plain lines for a log.

Every string is wrapped in `Text`, so that nothing from a diagnostic or a path is read as markup.
"""

import math
import shlex
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from refinterp.terminal import printable
from refinterp.verdict import Verdict

from ..campaign.loop import Goal, Pulse
from ..campaign.snapshot import Excused, Finding, Snapshot, Total
from ..campaign.store import Store
from .words import counted, duration

_LOG_EVERY = 30.0  # seconds
_REDRAW_EVERY = 1.0


class Terminal(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with status 1, which says that there are findings."""
        raise BrokenPipeError


def _color(verdict: Verdict) -> str:
    return "red" if verdict.failed else "green" if verdict.passed else "yellow"


def _excuse_words(excused: Excused) -> str:
    return f"{excused.count:,} {'not tried' if excused.verdict is None else excused.verdict} ({excused.kind})"


def _described(finding: Finding) -> str:
    return f"(known: {finding.known}) {finding.cause}" if finding.known else finding.cause


def headline(snapshot: Snapshot) -> str:
    wall, cpu = (duration(snapshot.totals[name]) for name in (Total.WALL, Total.CPU))
    cases, findings = counted(snapshot.cases, "case"), counted(len(snapshot.findings), "finding")
    known = sum(bool(finding.known) for finding in snapshot.findings)
    return f"{cases} in {wall} ({cpu} of CPU), {findings}" + f", {known:,} known" * bool(known)


def summary(snapshot: Snapshot, most_findings: int | None = None) -> Group:
    parts: list[RenderableType] = [Text(printable(f"{snapshot.folder}: {headline(snapshot)}"), "bold")]
    for backend, counts in snapshot.verdicts.items():
        tallies = [Text(f"{counts[v]:,} {v}", _color(v)) for v in sorted(counts, key=lambda v: v.severity)]
        parts.append(Text.assemble(f"  {printable(backend)}: ", Text(", ").join(tallies)))
        if excuses := [_excuse_words(one) for one in snapshot.excuses if one.backend == backend]:
            parts.append(Text(printable(f"    excused: {', '.join(excuses)}"), "dim"))
    if snapshot.findings:
        parts.append(_findings_table(snapshot, most_findings))
    return Group(*parts, *(Text(printable(remark), "yellow") for remark in _remarks(snapshot)))


def _findings_table(snapshot: Snapshot, most: int | None) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("finding", no_wrap=True, min_width=max(len(one.id) for one in snapshot.findings))
    if several := len(snapshot.verdicts) > 1:
        table.add_column("backend", overflow="fold")
    table.add_column("hits", justify="right", min_width=4)
    table.add_column("lines", justify="right", min_width=5)
    table.add_column(
        "cause", overflow="fold" if most is None else "ellipsis", no_wrap=most is not None, ratio=1
    )
    table.expand = most is not None
    for finding in snapshot.findings[:most]:
        table.add_row(
            Text(finding.id, "dim" if finding.known else _color(finding.signature.verdict)),
            *[Text(printable(finding.signature.backend))] * several,
            f"{finding.count:,}",
            str(finding.lines),
            Text(printable(_described(finding))),
        )
    if most is not None and len(snapshot.findings) > most:
        table.add_row(f"and {len(snapshot.findings) - most} more")
    return table


def _not_executed(snapshot: Snapshot) -> Iterator[str]:
    for backend, counts in snapshot.verdicts.items():
        if counts[Verdict.COMPILED] and not any(verdict.passed for verdict in counts):
            ask = shlex.join(["refinterp", "backends", backend])
            yield f"{backend} only compiled its cases, so no wrong result can show; `{ask}` says why"


def _remarks(snapshot: Snapshot) -> Iterator[str]:
    yield from _not_executed(snapshot)
    if snapshot.waiting:
        yield f"{counted(snapshot.waiting, 'hit')} waiting to be confirmed or reduced"
    if snapshot.stale:
        yield (
            f"{counted(len(snapshot.stale), 'hit')} of 0.1.0 did not fail when made again from their seeds; "
            "`status --json` lists them, and that release's `generate` writes their programs"
        )
    if unconfirmed := int(snapshot.totals[Total.UNCONFIRMED]):
        yield f"{counted(unconfirmed, 'hit')} did not reproduce alone"
    if snapshot.faults:
        total = sum(count for *_, count in snapshot.faults)
        yield f"{counted(total, 'fault')} in refinterp itself, most often: {snapshot.faults[0][0]}"


def _progress(pulse: Pulse, goal: Goal) -> str:
    cases = f"{pulse.done:,}" + (f" of {goal.cases:,}" if goal.cases is not None else "")
    clock = duration(pulse.elapsed) + (f" of {duration(goal.seconds)}" if math.isfinite(goal.seconds) else "")
    work = f"{pulse.checking} checking, {pulse.reducing} reducing" if pulse.slots else "waiting for a worker"
    return f"{clock}, {cases} cases, {pulse.checked / max(pulse.elapsed, 1):.1f} a second; {work}"


class Log:
    """Lines for findings as they are made or reduced, for backends that only compile, and for progress."""

    def __init__(self, console: Console, store: Store, goal: Goal) -> None:
        self._console, self._store, self._goal = console, store, goal
        self._told = set(map(self._line, store.findings.values()))
        self._last = -math.inf

    def update(self, pulse: Pulse) -> None:
        self._tell_findings()
        if pulse.elapsed - self._last >= _LOG_EVERY:
            self._last = pulse.elapsed
            self._tell_not_executed()
            self._console.out(_progress(pulse, self._goal), highlight=False)

    def close(self) -> None:
        self._tell_findings()
        self._tell_not_executed()

    def _tell_not_executed(self) -> None:
        self._tell(map(printable, _not_executed(self._store.snapshot())))

    def _tell_findings(self) -> None:
        self._tell(map(self._line, self._store.findings.values()))

    def _tell(self, lines: Iterable[str]) -> None:
        for line in lines:
            if line not in self._told:
                self._told.add(line)
                self._console.out(line, highlight=False)

    @staticmethod
    def _line(finding: Finding) -> str:
        size = counted(finding.lines, "line")
        return printable(
            f"finding {finding.id} on {finding.signature.backend} ({size}): {_described(finding)}"
        )


class Screen:
    """The summary under a progress bar, redrawn in place."""

    def __init__(self, console: Console, store: Store, goal: Goal) -> None:
        self._store, self._goal = store, goal
        self._live = Live(console=console, auto_refresh=False, transient=True)
        self._live.start()
        self._last = -math.inf

    def update(self, pulse: Pulse) -> None:
        if pulse.elapsed - self._last < _REDRAW_EVERY:
            return
        self._last, goal, snapshot = pulse.elapsed, self._goal, self._store.snapshot()
        fraction = max(pulse.elapsed / goal.seconds, pulse.done / goal.cases if goal.cases else 0.0)
        bounded = goal.cases is not None or math.isfinite(goal.seconds)
        room = max(self._live.console.height - 12 - 3 * len(snapshot.verdicts), 1)
        bar = ProgressBar(total=1.0 if bounded else None, completed=fraction)
        footer = Text(_progress(pulse, goal))
        hint = Text("Ctrl-C stops; the same command resumes", "dim")
        self._live.update(
            Group(summary(snapshot, most_findings=room), Group(bar, Text()), footer, hint), refresh=True
        )

    def close(self) -> None:
        self._live.stop()

"""Choosing what to confirm or reduce next, within a bounded share of the time.

A reduction costs as much as dozens of cases, so only a hit that no cause explains is reduced. One that fails
in the pass of a cause, and has the ops that it needs, is presumed to be that bug. A small share of a long
run goes to testing the presumptions.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from refinterp.verdict import Verdict

from .snapshot import Finding, Stage
from .store import Queued, Store

_TYPICAL_COST = 15.0  # CPU seconds, charged for a reduction while it runs
_CLOSING_FACTOR = 2.0  # once the cases have run out, reducing keeps nothing else waiting
_MOST_WAITING = 256  # hits; with more, sorting them comes before any new case


class Purpose(Enum):
    """Each has a share of the CPU time, seconds to start with, and a budget for one case."""

    CONFIRM = (1.0, float("inf"), 0.0)  # only check it alone, and blame it
    SORT = (0.35, 90.0, 90.0)  # reduce a hit that no cause explains
    SHRINK = (0.15, 20.0, 40.0)  # reduce a new finding whose cause is known from its diagnostic
    AUDIT = (0.03, -_TYPICAL_COST, 60.0)  # reduce a hit that is presumed to belong to a finding

    def __init__(self, share: float, advance: float, budget: float) -> None:
        self.share, self.advance, self.budget = share, advance, budget


@dataclass(frozen=True)
class Task:
    purpose: Purpose
    subject: Queued | Finding


class Triage:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._spent = dict.fromkeys(Purpose, 0.0)
        self._total = 0.0
        self._taken: set[tuple[Purpose, int | str]] = set()  # so that one which faults is not taken again
        self._visits: Counter[Hashable] = Counter()  # by site

    def charge(self, purpose: Purpose | None, cpu: float) -> None:
        self._total += cpu
        if purpose:
            self._spent[purpose] += cpu

    def next_task(self, running: Collection[Task], *, may_reduce: bool, closing: bool) -> Task | None:
        """`closing` says that no more cases are coming."""
        task = next(self._tasks(running, may_reduce, closing), None)
        if task:
            self._taken.add((task.purpose, task.subject.id))
            self._visits[task.subject.signature.site] += 1
        return task

    def _tasks(self, running: Collection[Task], may_reduce: bool, closing: bool) -> Iterator[Task]:
        # What is being found at a site may explain the other hits there.
        busy = {task.subject.signature.site for task in running}

        def open_to(
            purpose: Purpose, subjects: Sequence[Queued | Finding], urgent: bool = False
        ) -> Iterator[Task]:
            committed = self._spent[purpose] + _TYPICAL_COST * sum(
                task.purpose is purpose for task in running
            )
            allowance = purpose.advance + purpose.share * self._total
            if urgent or committed < allowance * (_CLOSING_FACTOR if closing else 1):
                for one in subjects:
                    if one.signature.site not in busy and (purpose, one.id) not in self._taken:
                        yield Task(purpose, one)

        findings = list(self._store.findings.values())
        unexplained = self._store.queue(None)
        outdated = [one for one in findings if one.stage is Stage.REDUCED and not one.signature.blamed]
        yield from open_to(Purpose.CONFIRM, [*outdated, *(q for q in unexplained if q.signature.ops is None)])
        if may_reduce:
            unsorted = [finding for finding in findings if finding.stage is Stage.UNSORTED]
            hits = [q for q in unexplained if q.signature.ops is not None]
            hits += [q for finding in unsorted for q in self._store.queue(finding.id)]
            yield from open_to(Purpose.SORT, [*unsorted, *self._ranked(hits)], len(hits) > _MOST_WAITING)
            unreduced = [one for one in findings if one.stage is Stage.UNREDUCED and not one.known]
            # Every step in reducing a hang is a wait, which would hold up the end of the run.
            quick = [one for one in unreduced if one.signature.verdict is not Verdict.TIMEOUT]
            yield from open_to(Purpose.SHRINK, quick if closing else unreduced)
            for finding in sorted(findings, key=lambda one: one.proven) if not closing else ():
                if finding.stage is not Stage.UNSORTED and finding.presumed:
                    yield from open_to(Purpose.AUDIT, self._ranked(self._store.queue(finding.id)))
        if closing:
            yield from open_to(Purpose.CONFIRM, unexplained)

    def _ranked(self, hits: Sequence[Queued]) -> list[Queued]:
        """A flood at one site must not starve a rare bug. A short program is cheap, and hides the least."""
        return sorted(hits, key=lambda one: (self._visits[one.signature.site], one.lines))

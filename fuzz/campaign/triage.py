"""Choosing what to confirm or reduce next, within a bounded share of the time.

A reduction costs as much as fifty cases, so most hits are never reduced. A hit that some finding would
explain is presumed to belong to it. The rest come first, the least familiar of them foremost, so that a
flood of one bug cannot starve a rare one. A small share goes to testing the presumptions.
"""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from refinterp.verdict import Verdict

from .snapshot import Finding, Stage
from .store import Queued, Store

_TYPICAL_COST = 15.0  # CPU seconds, charged for a reduction while it runs
_CLOSING_FACTOR = 1.5  # once the cases have run out, reducing keeps nothing else waiting


class Purpose(Enum):
    """Each has a share of the CPU time, seconds to start with, and a budget for one case."""

    CONFIRM = (1.0, float("inf"), 0.0)  # only check it alone
    SORT = (0.35, 45.0, 90.0)  # reduce a hit that no finding explains
    SHRINK = (0.15, 20.0, 40.0)  # reduce a finding whose cause is known from its diagnostic
    AUDIT = (0.10, 0.0, 60.0)  # reduce a hit that is presumed to belong to a finding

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
        self._familiar: deque[frozenset[str]] = deque(maxlen=32)

    def charge(self, purpose: Purpose | None, cpu: float) -> None:
        self._total += cpu
        if purpose:
            self._spent[purpose] += cpu

    def next_task(self, running: Collection[Task], *, may_reduce: bool, closing: bool) -> Task | None:
        """`closing` says that no more cases are coming."""
        task = next(self._tasks(running, may_reduce, closing), None)
        if task:
            self._taken.add((task.purpose, task.subject.id))
            if isinstance(task.subject, Queued) and task.subject.hit.signature.traits:
                self._familiar.append(task.subject.hit.signature.traits)
        return task

    def _tasks(self, running: Collection[Task], may_reduce: bool, closing: bool) -> Iterator[Task]:
        def open_to(purpose: Purpose, subjects: Sequence[Queued | Finding]) -> Iterator[Task]:
            committed = self._spent[purpose] + _TYPICAL_COST * sum(
                task.purpose is purpose for task in running
            )
            allowance = purpose.advance + purpose.share * self._total
            if committed < allowance * (_CLOSING_FACTOR if closing else 1):
                busy = {task.subject.id for task in running}
                free = (
                    one for one in subjects if one.id not in busy and (purpose, one.id) not in self._taken
                )
                yield from (Task(purpose, one) for one in free)

        findings = list(self._store.findings.values())
        unexplained = self._store.queue(None)
        being_confirmed = [t.subject.hit.signature for t in running if isinstance(t.subject, Queued)]
        new_symptoms = [q for q in unexplained if not any(map(q.hit.signature.same_symptom, being_confirmed))]
        yield from open_to(Purpose.CONFIRM, [q for q in new_symptoms if q.hit.signature.traits is None])
        if may_reduce:
            unsorted = [finding for finding in findings if finding.stage is Stage.UNSORTED]
            hits = [q for q in unexplained if q.hit.signature.traits is not None]
            hits += [q for finding in unsorted for q in self._store.queue(finding.id)]
            yield from open_to(Purpose.SORT, [*unsorted, *self._most_novel(hits)])
            unreduced = [one for one in findings if one.stage is Stage.UNREDUCED]
            # Every step in reducing a hang is a wait, which would hold up the end of the run.
            quick = [one for one in unreduced if one.signature.verdict is not Verdict.TIMEOUT]
            yield from open_to(Purpose.SHRINK, quick if closing else unreduced)
            for finding in sorted(findings, key=lambda one: one.proven) if not closing else ():
                if finding.stage is Stage.REDUCED:
                    yield from open_to(Purpose.AUDIT, self._most_novel(self._store.queue(finding.id)))
        if closing:
            yield from open_to(Purpose.CONFIRM, new_symptoms)

    def _most_novel(self, hits: Sequence[Queued]) -> list[Queued]:
        def rank(queued: Queued) -> tuple[bool, float, int]:
            traits = queued.hit.signature.traits or frozenset()
            likeness = max((len(traits & seen) / len(traits | seen) for seen in self._familiar), default=0.0)
            # Coarsely, since among equally novel programs the shortest is the cheapest to reduce.
            wrong_result = queued.hit.signature.verdict in (Verdict.SUSPECT, Verdict.MISMATCH)
            return not wrong_result, round(likeness * 4), queued.hit.lines

        return sorted(hits, key=rank)

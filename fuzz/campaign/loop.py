"""The campaign's loop: keep every slot busy, and record each result as it comes."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass, replace

from refinterp.cases.folder import read_case
from refinterp.errors import InputError, MachineError

from .batch import Batch
from .executors import Executor
from .faults import FatalError
from .records import Fault, Machine, Saved, Series, Tally
from .schema import DATABASE, FINDINGS
from .snapshot import Finding, Stage
from .store import Queued, Store
from .triage import Purpose, Task, Triage
from .units import Numbered, ProbeUnit, ReductionUnit, Unit
from .worker import Lost, Reply

FULL_BATCH = 32
_FIRST_BATCH = 8  # small, so that the first results come soon
_TICK = 0.25
_GRACE = 60.0  # seconds past the end that work in hand may take


@dataclass(frozen=True)
class Goal:
    """When to stop. With neither, a campaign runs until it is interrupted."""

    cases: int | None = None  # the series' total, over all runs
    seconds: float = math.inf  # of this run


@dataclass(frozen=True)
class Pulse:
    """What the loop is doing just now."""

    elapsed: float
    done: int  # cases of this series, towards the goal
    checked: int  # cases of this run
    slots: int
    checking: int
    reducing: int


def reply_of(future: Future[Reply]) -> Reply:
    """Raises if the campaign cannot go on."""
    try:
        return future.result()
    except (FatalError, MachineError):
        raise
    except (Exception, CancelledError) as error:  # of our worker, or of the cluster's
        return Reply(Lost(f"{type(error).__name__}: {error}"))


def run_units(executor: Executor, units: Iterable[Unit], tick: Callable[[], None]) -> Iterator[Reply]:
    """Run units outside the loop. `tick` is called while they are waited for, and may raise."""
    for future in [executor.submit(unit) for unit in units]:
        while not wait([future], _TICK).done:
            tick()
        yield reply_of(future)


def probe(executor: Executor, series: Series, machine: Machine, tick: Callable[[], None]) -> None:
    """Refuse at once what would otherwise fail on every case."""
    [reply] = run_units(executor, [ProbeUnit(series, machine)], tick)
    if reply.value is not None:
        raise InputError(
            f"a worker cannot start: {_as_fault(reply.value, 'is refinterp installed there?').details}"
        )


class Campaign:
    def __init__(
        self, store: Store, executor: Executor, series: Series, machine: Machine, goal: Goal
    ) -> None:
        self._store, self._executor, self._series, self._machine, self._goal = (
            store,
            executor,
            series,
            machine,
            goal,
        )
        self._number = store.enrol(series)
        self._triage = Triage(store)
        self._todo = deque(_gaps(store.done(self._number), goal.cases))
        self._done = sum(
            len(range(r.start, min(r.stop, goal.cases or r.stop))) for r in store.done(self._number)
        )
        self._running: dict[Future[Reply], tuple[range | Task, float]] = {}
        self._second_tries: set[int] = set()
        self.left_alone: dict[str, None] = {}  # why stored hits or findings were not reduced, in order
        self._own_flags = dict.fromkeys(series.flags)  # the command line's, and those that this run drew
        self._checked = 0
        self._seconds_per_case = 0.0
        self._started = time.monotonic()

    def run(self, tick: Callable[[Pulse], None]) -> None:
        """`tick` is called several times a second, between transactions. It may raise, to end the run."""
        while self._time_left() > -_GRACE:
            slots = self._executor.slots()
            while len(self._running) < slots and self._start_one(slots):
                pass
            if not self._running and (slots or self._time_left() <= 0):
                break
            batches = sum(isinstance(work, range) for work, _ in self._running.values())
            tick(
                Pulse(
                    self._elapsed(), self._done, self._checked, slots, batches, len(self._running) - batches
                )
            )
            if not self._running:  # a cluster with no worker yet
                time.sleep(_TICK)
            for future in wait(self._running, _TICK, FIRST_COMPLETED).done:
                work, started = self._running.pop(future)
                if isinstance(work, range):
                    self._finish_batch(work, reply_of(future), time.monotonic() - started)
                else:
                    self._finish_task(work, reply_of(future))

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _time_left(self) -> float:
        return self._goal.seconds - self._elapsed()

    def _start_one(self, slots: int) -> bool:
        tasks = [work for work, _ in self._running.values() if isinstance(work, Task)]
        in_time = self._time_left() > 0
        more_cases = bool(self._todo) and (in_time or not (self._checked or self._running))
        closing = not more_cases and len(tasks) == len(self._running)
        work: range | Task | None = self._triage.next_task(tasks, may_reduce=in_time, closing=closing)
        if isinstance(work, Task):
            try:
                unit: Unit = self._reduction(work)
            except InputError as error:
                self.left_alone[str(error)] = None
                return True
        elif more_cases:
            work = self._next_cases(slots)
            unit = Batch(self._series, self._machine, work, self._store.known)
        else:
            return False
        self._running[self._executor.submit(unit)] = work, time.monotonic()
        return True

    def _next_cases(self, slots: int) -> range:
        gap = self._todo.popleft()
        fair_share = max(-(-(gap.stop - gap.start) // slots), _FIRST_BATCH)
        in_time = self._time_left() / self._seconds_per_case if self._seconds_per_case else _FIRST_BATCH
        size = int(max(min(FULL_BATCH, fair_share, in_time), 2))
        if rest := gap[size:]:
            self._todo.appendleft(rest)
        return gap[:size]

    def _reduction(self, task: Task) -> ReductionUnit:
        subject, store = task.subject, self._store
        source: Numbered | Saved
        if isinstance(subject, Queued):
            series = store.series(subject.series)
            source = store.case(subject) or Numbered(series, subject.index, subject.signature.backend)
            meta = {"seed": series.seed, "index": subject.index}
        else:
            if subject.stage is not Stage.REDUCED:  # or else it is only blamed, and nothing is written
                store.require_unchanged(subject)
            case = read_case(store.folder / FINDINGS / subject.id)
            source, meta = Saved.read(case), dict(case.meta)
        spec, allowing = subject.signature.backend, replace(self._series, flags=tuple(self._own_flags))
        allowing.require_allowed(store.folder / DATABASE, spec, source.flags)
        is_hit = isinstance(subject, Queued)
        return ReductionUnit(
            source,
            spec,
            self._machine,
            task.purpose.budget,
            self._time_left(),
            tuple(cause for cause in store.causes() if is_hit or cause != subject.signature),
            doubting=task.purpose is Purpose.AUDIT,
            may_be_old=is_hit,
            meta=meta,
        )

    def _finish_batch(self, cases: range, reply: Reply, seconds: float) -> None:
        self._triage.charge(None, reply.cpu)
        tally = reply.value
        if isinstance(tally, Tally):
            self._seconds_per_case = seconds / len(cases)
            self._own_flags |= dict.fromkeys(flag for hit in tally.hits for flag in hit.case.flags)
        elif cases.start not in self._second_tries or len(cases) > 1:
            # Either the worker was unlucky, or one case kills it. Halving finds that case.
            self._second_tries.update(cases if len(cases) == 1 else ())
            self._todo.extendleft(filter(None, (cases[len(cases) // 2 :], cases[: len(cases) // 2])))
            return
        else:
            tally = Tally(faults=[_as_fault(tally, f"seed {self._series.seed}, case {cases.start}")])
        self._store.record_batch(self._number, cases, tally, reply.cpu)
        self._done += len(cases)
        self._checked += len(cases)

    def _finish_task(self, task: Task, reply: Reply) -> None:
        self._triage.charge(task.purpose, reply.cpu)
        result = _as_fault(reply.value, "in a reduction") if isinstance(reply.value, Lost) else reply.value
        if isinstance(task.subject, Finding) and task.subject.stage is not Stage.REDUCED:
            try:
                self._store.require_unchanged(task.subject)
            except InputError as error:  # while it was being reduced
                self.left_alone[str(error)], result = None, None
        final = task.purpose is not Purpose.CONFIRM and self._time_left() > 0
        self._store.record_reduction(task.subject, result, reply.cpu, final=final)


def _as_fault(failure: Fault | Lost, where: str) -> Fault:
    return failure if isinstance(failure, Fault) else Fault("a worker was lost", f"{where}\n{failure.reason}")


def _gaps(done: list[range], total: int | None) -> Iterator[range]:
    start, end = 0, 2**62 if total is None else total
    for recorded in [*done, range(end, end)]:
        if gap := range(start, min(recorded.start, end)):
            yield gap
        start = recorded.stop

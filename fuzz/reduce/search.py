"""The reducer's loop: run the passes to a fixed point, keeping each edit that leaves a smaller
program with the same failure.

Starting the compiler costs more than compiling a small program, so candidates are checked in batches, and
all the edits of a batch that succeed are combined into the next batch's starting point.
"""

import itertools
import math
import time
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial

from refinterp.backends import Backend, Limits, resolve
from refinterp.blame.result import Blame
from refinterp.checking import Check, Request, alone, check_all
from refinterp.errors import InputError, MachineError
from refinterp.interpreter import Settings
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.reference import DEFAULT_SETTINGS
from refinterp.verdict import Verdict

from . import passes
from .clock import cpu_seconds
from .edits import Edit, Pass, unless_refused
from .guilt import blame_for_signature, blame_of
from .order import shrunk
from .signature import Signature, is_same_failure, place_of, signature_of
from .specimen import Specimen

_WIDTH = 8  # candidates in a batch; beyond it, most are made needless by an earlier one's success
_PATIENCE = 6  # seconds


class NotFailingError(InputError):
    """There is nothing to reduce."""

    def __init__(self, check: Check) -> None:
        super().__init__(
            f"@{check.entry.name} does not fail on {check.backend}: the verdict is {check.verdict}"
        )


@dataclass(frozen=True)
class Reduced:
    check: Check  # of the smallest program found, compiled alone
    flags: tuple[str, ...]
    settled: bool  # no more ops can be dropped, so the signature is final
    finished: bool  # no pass can do more
    candidates: int  # how many were compiled
    blame: Blame | None = None  # of the smallest program

    @property
    def text(self) -> str:
        """For people to read. An ONNX file is shown in ONNX's own syntax, without its weights."""
        if (entry := self.check.entry).text:
            return (entry.imported and entry.imported.text) or entry.text
        from refinterp.ir.onnx.files import listing

        return listing(entry.onnx)

    @property
    def inputs(self) -> tuple[Array, ...]:
        return self.check.inputs

    @property
    def pass_(self) -> str | None:
        return None if self.blame is None else self.blame.pass_

    @property
    def signature(self) -> Signature:
        return signature_of(self.check, self.blame, minimal=self.settled)


class CutShortError(MachineError):
    """The machine failed in mid-search. `reduced` is the smallest failure that was sure by then."""

    def __init__(self, error: MachineError, reduced: Reduced) -> None:
        super().__init__(str(error))
        self.reduced = reduced


def reduce_case(
    entry: Entry,
    input_sets: Sequence[tuple[Array, ...]],
    spec: str,
    flags: Sequence[str] = (),
    *,
    device: str | None = None,
    limits: Limits = Limits(),  # noqa: B008
    settings: Settings = DEFAULT_SETTINGS,
    budget_s: float = math.inf,
    wall_s: float = math.inf,
    enough: Callable[[Reduced], bool] = lambda reduced: False,
    progress: Callable[[int, int], None] = lambda lines, elements: None,
) -> Reduced:
    """Shrink a program that fails on one of `input_sets`, within `budget_s` of CPU and `wall_s` in all.

    The same pass of the compiler is at fault in the result. `enough` is asked about the program as it is
    given, and again once it has settled. `progress` is told the lines and input elements of each smaller
    program. Ctrl-C ends the search.
    """
    backend, flags = cache(partial(resolve, spec, device=device, limits=limits)), tuple(flags)
    started, wall_deadline = cpu_seconds(), time.monotonic() + wall_s
    [first] = check_all([Request(entry, tuple(input_sets))], backend(flags=flags), settings=settings)
    if not first.verdict.failed:
        raise NotFailingError(first)
    # Candidates are smaller than the original, so one that takes far longer has hung.
    usual = 0.0 if first.verdict is Verdict.TIMEOUT else cpu_seconds() - started
    given = Reduced(first, flags, settled=False, finished=False, candidates=0)
    given = replace(given, blame=blame_for_signature(first, backend(flags=flags)))
    budget = _Budget(cpu_seconds() + budget_s, wall_deadline)
    if enough(given) or budget.spent:
        return given
    if entry.imported and not entry.imported.failure:  # linalg can be cut finer, if the fault lies past it
        request = Request(entry.without_its_source(), (first.inputs,))
        [plain] = check_all([request], backend(flags=flags), settings=settings)
        first = plain if entry.imported.text is None or is_same_failure(plain, first) else first
    if entry.onnx or first.entry.imported:
        fewer = _with_fewer_nodes(first, flags, backend(flags=flags), settings, budget, progress)
        node = place_of(given.blame).node
        return given if node and place_of(fewer.blame).node not in (node, "") else fewer
    hasty = replace(limits, seconds=min(limits.seconds, _PATIENCE + math.ceil(_WIDTH * usual / 2)))
    search = _Search(first, tuple(flags), partial(backend, limits=hasty), settings, budget, progress)
    blames: dict[Check, Blame | None] = {given.check: given.blame} if given.blame is not None else {}

    def blamed(failure: _Failure) -> Blame | None:
        if failure.check not in blames:
            blames[failure.check] = blame_of(failure.check, backend(flags=failure.specimen.flags))
        return blames[failure.check]

    def is_enough(best: _Failure) -> bool:
        return search.settled and enough(
            Reduced(best.check, best.specimen.flags, True, False, 0, blamed(best))
        )

    with search.stoppable():
        guilty = place_of(blamed(search.best))
        search.shrink(lambda one: not any(guilty) or place_of(blamed(one)) == guilty, is_enough)
    confirmed = search.confirmed(backend)
    whole = confirmed.specimen is search.best.specimen
    flags = confirmed.specimen.flags
    check, blame = confirmed.check, blames.get(confirmed.check)
    if whole and search.best.check in blames:
        blame = blames[search.best.check]
    elif not search.stopped:
        with search.stoppable():
            blame = blamed(confirmed)
    if check.verdict is Verdict.SUSPECT and check is not first:
        with search.stoppable():  # on the smaller program, deciding inputs may give a proof
            request = Request(check.entry, (check.inputs,))
            [again] = check_all([request], backend(flags=flags), settings=settings)
            check = again if again.verdict is Verdict.MISMATCH else check
    settled, finished = search.settled and whole, search.finished and whole
    reduced = Reduced(check, flags, settled, finished, search.candidates, blame)
    if search.error:
        raise CutShortError(search.error, reduced)
    return reduced


def _with_fewer_nodes(
    first: Check,
    flags: tuple[str, ...],
    backend: Backend,
    settings: Settings,
    budget: "_Budget",
    progress: Callable[[int, int], None],
) -> Reduced:
    if first.entry.imported:
        from .torch_parts import smaller_failures
    else:
        from .nodes import smaller_failures  # `onnx` is slow to import

    reduced = Reduced(first, flags, settled=False, finished=False, candidates=0)
    try:
        for check in smaller_failures(first, backend, settings):
            best = reduced.check if check is None else check
            reduced = replace(reduced, check=best, candidates=reduced.candidates + 1)
            progress(reduced.text.count("\n"), sum(array.size for array in reduced.inputs))
            if budget.spent:
                return reduced
    except KeyboardInterrupt:
        return reduced
    except MachineError as error:
        raise CutShortError(error, reduced) from error
    blame = blame_for_signature(reduced.check, backend)
    return replace(reduced, settled=True, finished=True, blame=blame)


@dataclass
class _Budget:
    cpu_deadline: float
    wall_deadline: float

    @property
    def spent(self) -> bool:
        return time.monotonic() >= self.wall_deadline or cpu_seconds() >= self.cpu_deadline


@dataclass(frozen=True)
class _Failure:
    specimen: Specimen
    check: Check
    alone: bool  # whether it was the only program in its module

    @property
    def sure(self) -> bool:
        return self.alone and self.check.verdict is not Verdict.TIMEOUT

    @property
    def size(self) -> tuple[int, int]:
        """What the user sees of it: its lines, and the elements of its inputs."""
        return self.specimen.entry.text.count("\n"), sum(array.size for array in self.specimen.inputs)

    @property
    def suspect(self) -> bool:
        """If so, a larger program that gives a proof is worth more."""
        return self.check.verdict is Verdict.SUSPECT


# One program, with each set of inputs to try it on.
_Candidate = tuple[Specimen, ...]


class _Search:
    def __init__(
        self,
        first: Check,
        flags: tuple[str, ...],
        backend: Callable[..., Backend],
        settings: Settings,
        budget: _Budget,
        progress: Callable[[int, int], None],
    ) -> None:
        self._backend, self._settings, self._budget, self._progress = backend, settings, budget, progress
        # A failing compilation is repeated alone, so a batch would only add to its cost.
        self._width = _WIDTH if first.actual is not None else 1
        start = Specimen(first.entry, first.inputs, flags, settings=settings)
        self._history = [_Failure(start, first, alone=True)]
        self._seen = {start.digest}
        self._is_wanted: Callable[[_Failure], bool] = lambda failure: True
        self.candidates = 0
        self.settled = self.finished = False  # as in `Reduced`
        self.stopped = False
        self.error: MachineError | None = None

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """Ctrl-C and a failure of the machine end the work inside, and lose nothing of it."""
        try:
            yield
        except KeyboardInterrupt:
            self.stopped = True
        except MachineError as error:
            self.stopped, self.error = True, self.error or error

    @property
    def best(self) -> _Failure:
        return self._history[-1]

    def shrink(self, is_wanted: Callable[[_Failure], bool], is_enough: Callable[[_Failure], bool]) -> None:
        """Nearly every reduction stays `is_wanted` unasked, and to ask costs several compilations."""
        self.run(passes.UNWRAP)
        self.run(passes.STRUCTURE)
        self.settled = not self._budget.spent
        if is_wanted(self.best) and not is_enough(self.best):
            # Smaller sizes can free an op, and the other way round.
            while self.run(passes.SIZES) and self.run(passes.STRUCTURE):
                pass
            self.run(passes.INPUTS)
            self.finished = not self._budget.spent
        if not is_wanted(self.best):
            self._keep_to(is_wanted)
            self.shrink(is_wanted, is_enough)

    def _keep_to(self, is_wanted: Callable[[_Failure], bool]) -> None:
        """Goes back to a program that is wanted, as the first is and the best is not, and takes no other."""
        self.settled = self.finished = False
        last = len(self._history) - 1
        del self._history[bisect_left(self._history, True, 1, last, key=lambda one: not is_wanted(one)) :]
        self._is_wanted, self._seen = is_wanted, {failure.specimen.digest for failure in self._history}

    def run(self, stage: Sequence[Pass]) -> bool:
        """Apply the passes until each of their edits has been refused once. Says whether any was kept."""
        before, base = self.best, self.best.specimen
        refused: set[Hashable] = set()
        while not self._budget.spent:
            # A combination of edits is unproven, and rides in the batch of the edits that build on it.
            unproven = [] if base is self.best.specimen else [(base,)]
            room = self._width - len(unproven)
            proposals = list(itertools.islice(self._proposals(base, stage, refused), room))
            if not proposals and not unproven:
                break
            failures = self._check([*unproven, *(candidate for _, candidate in proposals)])
            verdicts = list(zip((edit for edit, _ in proposals), failures[len(unproven) :], strict=True))
            if not unproven or failures[0]:
                refused.update(edit for edit, failure in verdicts if not failure)
            winners = [(edit, failure) for edit, failure in verdicts if failure]
            winners.sort(key=lambda pair: (pair[1].suspect, pair[1].size))
            found = [failure for _, failure in winners[:1]] + list(filter(None, failures[: len(unproven)]))
            if kept := min(found, key=lambda failure: failure.suspect, default=None):
                self._history.append(kept)
                self._progress(*kept.size)
            base = self._combined([edit for edit, _ in winners[1:]], stage)
        return self.best is not before

    def confirmed(self, backend: Callable[..., Backend]) -> _Failure:
        """The smallest failure that also fails when it is compiled alone, and given the whole time limit.

        On Ctrl-C, it is the smallest that is known to already.
        """
        with self.stoppable():
            for failure in reversed(self._history[1:]):
                if failure.sure:
                    return failure
                self.candidates += 1
                again = alone(failure.check, backend(flags=failure.specimen.flags))
                if is_same_failure(again, failure.check):
                    return _Failure(failure.specimen, again, alone=True)
        return next((failure for failure in reversed(self._history) if failure.sure), self._history[0])

    def _proposals(
        self, base: Specimen, stage: Sequence[Pass], refused: set[Hashable]
    ) -> Iterator[tuple[Hashable, _Candidate]]:
        """Each with the identity of its edit."""
        for edit in itertools.chain([Edit(_only_tidy)], *(propose(base) for propose in stage)):
            if self._budget.spent:
                return
            identity = edit.identity(base)
            candidate = () if identity in refused else shrunk(base, edit)
            if candidate and (digest := candidate[0].digest) not in self._seen:
                self._seen.add(digest)
                yield identity, candidate
            elif not candidate:
                refused.add(identity)

    def _combined(self, identities: Sequence[Hashable], stage: Sequence[Pass]) -> Specimen:
        """The best program with those of these edits that still apply to it."""
        specimen = self.best.specimen
        for identity in identities:
            proposed = (edit for propose in stage for edit in propose(specimen))
            if edit := next((edit for edit in proposed if edit.identity(specimen) == identity), None):
                specimen = next(iter(shrunk(specimen, edit)), specimen)
        if specimen.digest in self._seen:
            return self.best.specimen
        self._seen.add(specimen.digest)
        return specimen

    def _check(self, candidates: Sequence[_Candidate]) -> list[_Failure | None]:
        self.candidates += len(candidates)
        started = time.monotonic()
        failures: list[_Failure | None] = [None] * len(candidates)
        for flags in dict.fromkeys(candidate[0].flags for candidate in candidates):
            batch = {n: candidate for n, candidate in enumerate(candidates) if candidate[0].flags == flags}
            requests = [Request(c[0].entry, tuple(specimen.inputs for specimen in c)) for c in batch.values()]
            with unless_refused():  # one flag may need another, for instance
                checks = check_all(
                    requests,
                    self._backend(flags=flags),
                    settings=self._settings,
                    deciding=False,
                    confirm=False,
                )
                for (position, candidate), check in zip(batch.items(), checks, strict=True):
                    if is_same_failure(check, self.best.check):
                        failure = _Failure(_decider(candidate, check), check, len(batch) == 1)
                        failures[position] = failure if self._is_wanted(failure) else None
                if any(check.verdict is Verdict.TIMEOUT for check in checks):  # a hang may use no CPU
                    self._budget.cpu_deadline -= time.monotonic() - started
        return failures


def _only_tidy(*_: object) -> None:
    """The edit that changes nothing, and so leaves only what every edit is followed by."""


def _decider(candidate: _Candidate, check: Check) -> Specimen:
    def matches(specimen: Specimen) -> bool:
        return all(a.tobytes() == b.tobytes() for a, b in zip(specimen.inputs, check.inputs, strict=True))

    return next(filter(matches, candidate), candidate[0])

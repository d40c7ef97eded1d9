"""Dealing out a tree's cases a few at a time, so that a run can use every core, and stop at any moment."""

import io
import math
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from typing import NoReturn

import click

from refinterp.backends.workers import MLIR_LIFETIME, ONE_THREAD, LostError, Workers, usable_cores
from refinterp.cases.folder import Case
from refinterp.cli import handling
from refinterp.cli.check.arguments import Arguments
from refinterp.cli.check.checker import Checker
from refinterp.cli.check.tally import Tally
from refinterp.errors import InputError

# A share is compiled together, which is quicker, and is lost together if the run is stopped.
_FIRST_SHARE, _LARGEST_SHARE = 4, 32
_SHARE_SECONDS = 10.0
_CASES_TO_A_WORKER = 8  # fewer do not repay its start
_GRACE = 60.0  # seconds past `--time` that the shares in hand may take


class _OutOfTime(BaseException):
    pass


class _Dealer:
    def __init__(self, cases: list[Case], hands: int, seconds: float) -> None:
        self._left, self._hands, self._end = deque(cases), hands, time.monotonic() + seconds
        self._size, self._has_dealt = _FIRST_SHARE, False

    def share(self) -> list[Case]:
        """None are left once the time is up, but the first is always dealt."""
        if self._has_dealt and time.monotonic() > self._end:
            return []
        self._has_dealt = True
        return [
            self._left.popleft() for _ in range(min(self._size, math.ceil(len(self._left) / self._hands)))
        ]

    def took(self, share: list[Case], started: float) -> None:
        now = time.monotonic()
        fitting = min(_SHARE_SECONDS, self._end - now) * len(share) / max(now - started, 1e-3)
        self._size = int(max(1, min(fitting, _LARGEST_SHARE)))


def check_cases(
    cases: list[Case], arguments: Arguments, tally: Tally, workers: int | None, seconds: float | None
) -> None:
    """However it ends, the `tally` has the verdicts so far, and lists the cases that are unfinished."""
    if workers is None:  # a limit on memory is for the whole command, unless the user asks for more of them
        workers = 1 if arguments.max_memory else min(usable_cores(), len(cases) // _CASES_TO_A_WORKER)
    # Exports are numbered as they come, and no worker has our standard input.
    is_ours = arguments.export or any(str(case.path) == "-" for case in cases)
    hands = 1 if is_ours else max(1, min(workers, len(cases)))
    dealer = _Dealer(cases, hands, seconds or math.inf)
    tally.unfinished = dict.fromkeys(str(case.path) for case in cases)
    with suppress(_OutOfTime), _alarm(seconds):
        if hands > 1:
            _in_workers(dealer, hands, arguments, tally)
            return
        checker = Checker(arguments, tally, cases)
        while share := dealer.share():
            started = time.monotonic()
            checker.check(share)
            tally.finish(share)
            dealer.took(share, started)


@contextmanager
def _alarm(seconds: float | None) -> Iterator[None]:
    def ring(_: int) -> NoReturn:
        raise _OutOfTime

    if seconds is None:
        yield
        return
    with handling([signal.SIGALRM], ring):
        signal.setitimer(signal.ITIMER_REAL, min(seconds + _GRACE, 1e9))
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


@dataclass(frozen=True)
class _Reply:
    tally: Tally
    out: str
    err: str


def _in_workers(dealer: _Dealer, hands: int, arguments: Arguments, tally: Tally) -> None:
    running: dict[Future[_Reply], tuple[list[Case], float]] = {}
    again: list[list[Case]] = []
    workers = Workers(partial(_start, arguments), environment=ONE_THREAD, lifetime=MLIR_LIFETIME)
    order = {path: place for place, path in enumerate(tally.unfinished)}
    with ThreadPoolExecutor(hands) as threads, closing(workers):
        try:
            while True:
                while len(running) < hands and (share := again.pop() if again else dealer.share()):
                    running[threads.submit(workers.call, share)] = share, time.monotonic()
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    share, started = running.pop(future)
                    dealer.took(share, started)
                    again += _taken(future, share, tally)
        finally:
            tally.records.sort(key=lambda record: order[record["path"]])


def _taken(future: Future[_Reply], share: list[Case], tally: Tally) -> list[list[Case]]:
    """Gives the shares to try again: a case that kills its worker must cost no other its verdict."""
    try:
        reply = future.result()
    except LostError as error:
        if len(share) > 1:
            return [[case] for case in share]
        tally.refuse(InputError(f"{share[0].path}: {error}"), share[0])
    else:
        click.echo(reply.out, nl=False)
        click.echo(reply.err, nl=False, err=True)
        tally.add(reply.tally)
    tally.finish(share)
    return []


class _Colourful(io.StringIO):
    """It keeps the colours, which click drops later if our own output is a pipe."""

    def isatty(self) -> bool:
        return True


def _start(arguments: Arguments) -> Callable[[list[Case]], _Reply]:
    return partial(_checked, arguments)


def _checked(arguments: Arguments, share: list[Case]) -> _Reply:
    tally = Tally(is_quiet=True)
    with redirect_stdout(_Colourful()) as out, redirect_stderr(_Colourful()) as err:
        Checker(arguments, tally).check(share)
    return _Reply(tally, out.getvalue(), err.getvalue())

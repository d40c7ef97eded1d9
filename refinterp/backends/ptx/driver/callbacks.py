"""Host functions, which the runtimes of 2024 queue behind their work to learn that it is done.

A GPU takes a while, and those runtimes lean on that: called back at once, they corrupt their heap or lose
a wake-up. So a callback starts only once every thread of the process is asleep, and no call is answered
until they all are again.
"""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from refinterp.backends.ptx.driver.library import Import
from refinterp.backends.ptx.driver.remote import Remote

_PATIENCE = 2.0  # seconds, by the wall clock
_PAUSE = 0.0002


class StuckError(Exception):
    """Every thread of the process waits for another."""


class Callbacks:
    def __init__(self, host: Remote) -> None:
        self._host = host
        self._queued: deque[tuple[int, int]] = deque()
        self._tasks: Path | None = None  # known from the first callback on
        self._thread = 0  # room for `pthread_create` to write to

    def queue(self, function: int, argument: int, idle_function: int) -> None:
        """A new thread calls the driver's `idle_function`, so that `run` has a turn even if no other does."""
        if self._tasks is None:
            self._tasks = Path(f"/proc/{self._host.call(Import.GETPID)}/task")
            self._thread = self._host.call(Import.ALIGNED_ALLOC, 8, 8)
        self._queued.append((function, argument))
        self._host.call(Import.PTHREAD_CREATE, self._thread, 0, idle_function, 0)

    def run(self) -> None:
        """Each on a thread of its own, since the caller may hold a lock that the function takes."""
        while self._queued:
            self._settle()
            self._host.call(Import.PTHREAD_CREATE, self._thread, 0, *self._queued.popleft())
            self._settle()

    def await_call(self) -> None:
        """Raises `StuckError` if no call can come."""
        while self._tasks and not self._host.is_calling(_PATIENCE):
            if self._asleep() and not self._host.is_calling(_PATIENCE / 2) and self._asleep():
                raise StuckError

    def _settle(self) -> None:
        give_up = time.monotonic() + _PATIENCE
        # Twice, since a thread that was seen asleep may have been woken by one that was seen later.
        while not (self._asleep() and self._asleep()) and time.monotonic() < give_up:
            time.sleep(_PAUSE)

    def _asleep(self) -> bool:
        assert self._tasks is not None
        with suppress(OSError):  # a thread has just ended
            return all(
                (task / "stat").read_bytes().rpartition(b") ")[2].startswith(b"S")
                for task in self._tasks.iterdir()
            )
        return False

"""Python processes that make calls for us, so that whatever a call leaks, breaks or hangs on goes with them.

Starting Python costs more than most calls, so a worker is kept for the next one. It ends with its `Workers`,
or with this process, even by `kill -9`, and leaves no child and no temporary file.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from threading import Lock
from typing import Any, Generic, TypeVar

from refinterp.backends.process import (
    KEPT_OUTPUT,
    TICK,
    Exceeded,
    Finished,
    Limits,
    Meter,
    process_group,
    starting,
)

ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
MLIR_LIFETIME = 100  # calls, for a worker that parses IR: MLIR never frees what it has interned

_EXIT_SECONDS = 5  # for a worker that has hung up to end by itself
_MAIN = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
# Renamed first, so that a tool which is not yet dead cannot add files to it.
_SWEEP = 'read _; mv "$0" "$0.gone"; rm -rf "$0.gone"'

_Request = TypeVar("_Request")
_Reply = TypeVar("_Reply")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LostError(Exception):
    """The worker died, or was killed for passing a limit."""

    def __init__(self, finished: Finished) -> None:
        super().__init__(f"a worker process ended with status {finished.status}\n{finished.output}".strip())
        self.finished = finished


class Workers(Generic[_Request, _Reply]):
    """As many processes as there are threads that call at once.

    `start` runs once in each, under no limit, and gives the function that answers requests. It, the requests
    and the replies must pickle. With `limits`, which hold for each request, what a worker prints is kept
    for its `LostError`; without, it goes to our standard error. A worker is replaced after `lifetime` calls.
    """

    def __init__(
        self,
        start: Callable[[], Callable[[_Request], _Reply]],
        limits: Limits | None = None,
        environment: Mapping[str, str] | None = None,
        lifetime: int | None = None,
    ) -> None:
        self._start, self._limits, self._lifetime = start, limits, lifetime
        self._environment = environment or {}
        self._lock = Lock()
        self._all: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._finalizer = weakref.finalize(self, _kill_all, self._all)

    def call(self, request: _Request) -> _Reply:
        """Raises what the function raises, or else `LostError`."""
        worker = self._take()
        try:
            if not worker.calls:
                worker.ask(self._start, None)
            reply: _Reply = worker.ask(request, self._limits)
            return reply
        finally:
            # The first call was `start`.
            if worker.is_ready and 1 < worker.calls <= (self._lifetime or worker.calls):
                self._idle.append(worker)
            else:
                self._drop(worker)

    def close(self) -> None:
        """Calls that other threads are making, or go on to make, raise `LostError`."""
        with self._lock:
            self._finalizer()

    def _take(self) -> "_Worker":
        with self._lock:
            if not self._finalizer.alive:
                raise LostError(Finished(-signal.SIGKILL, ""))
            while self._idle:
                if (worker := self._idle.pop()).is_ready:
                    return worker
                self._drop(worker)
            worker = _Worker(self._environment, keeps_output=self._limits is not None)
            self._all.add(worker)
            return worker

    def _drop(self, worker: "_Worker") -> None:
        worker.kill()
        self._all.discard(worker)


def _kill_all(workers: set["_Worker"]) -> None:
    for worker in list(workers):
        worker.kill()


class _Worker:
    def __init__(self, environment: Mapping[str, str], keeps_output: bool) -> None:
        self.calls = 0
        self._is_busy, self._parent, self._killing = False, os.getpid(), Lock()
        self._connection, theirs = Pipe()
        command = [sys.executable, "-P", "-c", _MAIN, str(theirs.fileno()), *sys.path]
        with starting(command), theirs, ExitStack() as resources:
            folder = resources.enter_context(_swept_folder())
            self._log = resources.enter_context(tempfile.TemporaryFile(buffering=0))
            self._group = resources.enter_context(process_group())
            self._process = subprocess.Popen(
                command,
                env={**os.environ, **environment, "TMPDIR": folder},
                stdin=subprocess.DEVNULL,
                stdout=self._log if keeps_output else 2,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                process_group=self._group,
            )
            self._resources = resources.pop_all()

    @property
    def is_ready(self) -> bool:
        """After a fork, the child sees its parent's workers as dead."""
        return not self._is_busy and self._process.poll() is None

    def ask(self, request: object, limits: Limits | None) -> Any:
        message, exceeded = pickle.dumps(request), None
        meter = Meter(self._process.pid, limits) if limits else None
        self.calls, self._is_busy = self.calls + 1, True
        try:
            self._log.truncate(self._log.seek(0))
            self._connection.send_bytes(message)
            while not self._connection.poll(TICK):
                if (meter and (exceeded := meter.exceeded())) or self._process.poll() is not None:
                    raise EOFError
            reply = self._connection.recv_bytes()
        except (EOFError, OSError, ValueError):  # the last: another thread has closed the log
            raise LostError(self._ending(exceeded)) from None
        self._is_busy = False
        value, error = pickle.loads(reply)
        if error is not None:
            raise error
        return value

    def _ending(self, exceeded: Exceeded | None) -> Finished:
        output = b""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0 if exceeded else _EXIT_SECONDS)
        with suppress(OSError, ValueError):
            self._log.seek(max(self._log.seek(0, os.SEEK_END) - KEPT_OUTPUT, 0))
            output = self._log.read()
        self.kill()
        return Finished(self._process.returncode, output.decode(errors="replace"), exceeded)

    def kill(self) -> None:
        with self._killing:
            if os.getpid() == self._parent and self._group:
                os.killpg(self._group, signal.SIGKILL)
                self._process.kill()  # it may have left the group
                self._process.wait()
                self._resources.close()
                self._group = 0


@contextmanager
def _swept_folder() -> Iterator[str]:
    """A temporary folder. A shell removes it, and does so too if this process is killed."""
    folder, quiet = tempfile.mkdtemp(prefix="refinterp-worker-"), subprocess.DEVNULL
    command = ["/bin/sh", "-c", _SWEEP, folder]
    sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0)
    try:
        yield folder
    finally:
        sweeper.communicate(b"\n")


def serve(descriptor: int) -> None:
    """The worker's own side. Its first request is `start`."""
    os.set_inheritable(descriptor, False)
    connection, answer = Connection(descriptor), None
    with suppress(EOFError, ConnectionError):
        while True:
            message = connection.recv_bytes()
            try:
                request, value = pickle.loads(message), None
                if answer is None:
                    answer = request()
                else:
                    value = answer(request)
                reply = pickle.dumps((value, None))
            except Exception as error:
                reply = pickle.dumps((None, _portable(error)))
            connection.send_bytes(reply)


def _portable(error: Exception) -> Exception:
    """The error with its traceback as a note, or its text alone if it does not survive a pickle."""
    text = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(text)
    copy.add_note(f"in the worker process:\n{text}")
    return copy

"""The process that emulates, and the limits on it.

Starting Python costs more than emulating a small program, so a worker is kept for the next request
unless it had to be killed. It dies with the process that started it.
"""

import atexit
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe

from refinterp.backends.process import Exceeded, Finished, Limits, Meter, process_group
from refinterp.backends.ptx.driver.session import Report, Request, emulate
from refinterp.errors import MachineError

_TICK = 0.1  # seconds
_START_SECONDS = 10.0  # allowed on top of the limit, which the emulator normally keeps to by itself


class _Worker:
    def __init__(self) -> None:
        self._resources = ExitStack()
        self._group = self._resources.enter_context(process_group())
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=self._group,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: Request, limits: Limits) -> Report:
        meter = Meter(self._group, Limits(limits.seconds + _START_SECONDS, limits.memory))
        self._connection.send(request)
        while not self._connection.poll(_TICK):
            if exceeded := meter.exceeded():
                return Report(Finished(-signal.SIGKILL, "", exceeded))
        try:
            report: Report | MachineError = self._connection.recv()
        except (EOFError, ConnectionError):
            if self._process.wait() != -signal.SIGKILL:
                raise RuntimeError("the PTX emulator failed; its traceback is above") from None
            return Report(Finished(-signal.SIGKILL, "", Exceeded.MEMORY))  # the kernel's doing
        if isinstance(report, MachineError):
            raise report
        return report

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._group, signal.SIGKILL)
        self._process.wait()
        self._connection.close()
        self._resources.close()


_idle: dict[int, list[_Worker]] = {}  # by process id, since a forked child must start its own


def emulate_in_worker(request: Request, limits: Limits) -> Report:
    idle = _idle.setdefault(os.getpid(), [])
    try:
        worker = idle.pop()
    except IndexError:
        worker = _Worker()
    if not worker.alive:
        worker.close()
        worker = _Worker()
    with ExitStack() as unless_kept:
        unless_kept.callback(worker.close)
        report = worker.ask(request, limits)
        if report.finished.exceeded is None:
            unless_kept.pop_all()
            idle.append(worker)
    return report


@atexit.register
def close_workers() -> None:
    for worker in _idle.pop(os.getpid(), []):
        worker.close()


def serve(descriptor: int) -> None:
    """The worker's own side."""
    connection = Connection(descriptor)
    with suppress(EOFError, ConnectionError):
        while True:
            request = connection.recv()
            try:
                connection.send(emulate(request))
            except MemoryError:
                connection.send(Report(Finished(-signal.SIGKILL, "", Exceeded.MEMORY)))
            except MachineError as error:
                connection.send(error)

"""Running a unit in a worker process.

A unit never runs in the campaign's process, nor in a Dask worker's own: whatever it leaks or breaks goes
with a child that is cheap to replace.
"""

import signal
from dataclasses import dataclass
from typing import Any

from refinterp.backends.workers import MLIR_LIFETIME, ONE_THREAD, Workers

from ..reduce.clock import cpu_seconds
from .faults import fault_of
from .units import Unit

_OWN_SECONDS = 180  # of CPU in one unit, the tools apart: past this, our own code is stuck on a case


@dataclass(frozen=True)
class Lost:
    """The process that ran a unit has gone."""

    reason: str


@dataclass(frozen=True)
class Reply:
    value: Any  # what the unit returned; or a `Fault`, or `Lost`
    cpu: float = 0.0


def unit_workers() -> Workers[Unit, Reply]:
    return Workers(_Performer, environment=ONE_THREAD, lifetime=MLIR_LIFETIME)


class _Performer:
    """It lives in the worker."""

    def __init__(self) -> None:
        self._charged = 0.0  # so that starting up is charged to the first unit
        signal.signal(signal.SIGVTALRM, _give_up)

    def __call__(self, unit: Unit) -> Reply:
        signal.setitimer(signal.ITIMER_VIRTUAL, _OWN_SECONDS, _OWN_SECONDS)
        try:
            value: object = unit.run()
        except Exception as error:
            value = fault_of(error, f"in a {type(unit).__name__.lower()}")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        before, self._charged = self._charged, cpu_seconds()
        return Reply(value, max(self._charged - before, 0.0))


def _give_up(*_: object) -> None:
    raise RuntimeError(f"refinterp itself computed for more than {_OWN_SECONDS} s")

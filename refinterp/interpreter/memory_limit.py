"""Holding an evaluation to its limit on memory."""

import os
import resource
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from refinterp.ir.types import Array

WORTH_COUNTING = 2**16  # bytes
_OWN_NEEDS = 2**25  # bytes: modules that are imported late, and the temporaries of a block


class Ledger:
    """The bytes of the arrays that are alive. A view costs nothing, and keeps what it views alive."""

    def __init__(self) -> None:
        self._alive: dict[int, tuple[weakref.ref[Any], int]] = {}
        self._dead: list[int] = []
        self._bytes = 0

    def note(self, array: Array) -> None:
        while isinstance(array.base, np.ndarray):
            array = array.base
        self._bury()
        # One that `as_strided` made has no array for its base, and may claim far more bytes than it spans.
        whole = array.flags.c_contiguous or array.flags.owndata
        if whole and array.nbytes >= WORTH_COUNTING and (key := id(array)) not in self._alive:
            dead = self._dead
            self._alive[key] = weakref.ref(array, lambda _: dead.append(key)), array.nbytes
            self._bytes += array.nbytes

    @property
    def bytes(self) -> int:
        self._bury()
        return self._bytes

    def _bury(self) -> None:
        while self._dead:
            self._bytes -= self._alive.pop(self._dead.pop())[1]


@dataclass(frozen=True)
class Ceiling:
    """How large the process's data may grow. It stops what the ledger cannot see: an op's temporaries.

    It binds the whole process, so only a command sets one, and only Linux enforces it.
    """

    bytes: int
    process: int  # it says nothing of a worker to which it is sent

    @classmethod
    def above_now(cls, allowance: int) -> "Ceiling | None":
        if sys.platform != "linux":
            return None
        np.matmul(*np.ones((2, 256, 256)))  # BLAS ends the process if it cannot have its buffer
        pages = int(Path("/proc/self/statm").read_text().split()[5])
        return cls(pages * resource.getpagesize() + allowance + _OWN_NEEDS, os.getpid())


@contextmanager
def under(ceiling: Ceiling | None) -> Iterator[None]:
    """Inside, an allocation past the ceiling raises MemoryError. C++ would abort, so run only numpy.

    Another thread might be in C++, or start a tool that would inherit the limit: then the ledger must do.
    """
    if ceiling is None or ceiling.process != os.getpid() or threading.active_count() > 1:
        yield
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    lowest = min(limit for limit in (ceiling.bytes, soft, hard) if limit != resource.RLIM_INFINITY)
    resource.setrlimit(resource.RLIMIT_DATA, (min(lowest, sys.maxsize), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


@cache
def keep_blocks_in_the_heap() -> None:
    """glibc gives large freed blocks back to the system, and faulting them in again costs more than the
    arithmetic on them. What counts as large follows the largest block yet freed, up to 32 MiB."""
    np.empty(2**25 - 2**16, np.uint8)

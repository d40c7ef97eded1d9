"""Runs a Python script in a fork of a worker that has imported its libraries already.

Importing a compiler can cost fifty times what a small model does. A fork is as fresh as a new process: what
the script breaks or leaks ends with it.
"""

import os
import runpy
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from refinterp.backends.process import KEPT_OUTPUT, Finished, Limits
from refinterp.backends.workers import LostError, Workers


def run_forked(command: Sequence[str | Path], imports: tuple[str, ...], limits: Limits) -> Finished:
    """`command` is the script and its arguments."""
    try:
        return _workers(imports, limits).call(list(map(str, command)))
    except LostError as lost:
        return lost.finished


@cache
def _workers(imports: tuple[str, ...], limits: Limits) -> Workers[list[str], Finished]:
    return Workers(partial(_start, imports), limits)


def _start(imports: Sequence[str]) -> Callable[[list[str]], Finished]:
    warnings.simplefilter("ignore")
    for name in imports:
        with suppress(Exception):  # the script meets the same error, and says what it means
            import_module(name)
    return _fork


def _fork(command: list[str]) -> Finished:
    with tempfile.TemporaryFile() as log:
        if (child := os.fork()) == 0:
            _be_the_script(command, log.fileno())
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        log.seek(max(log.seek(0, os.SEEK_END) - KEPT_OUTPUT, 0))
        return Finished(status, log.read().decode(errors="replace"))


def _be_the_script(command: list[str], log: int) -> NoReturn:
    status = 1
    try:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log, stream.fileno())
        sys.argv = command
        runpy.run_path(command[0], run_name="__main__")
        status = 0
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)

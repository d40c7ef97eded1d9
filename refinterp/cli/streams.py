"""Standard streams that are closed, or whose reader has gone."""

import os
import sys


def open_closed_streams() -> None:
    """Gives each the null device. Otherwise the next file that is opened would take its number."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            _redirect_to_null(number)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))


def drop_unwritable_output() -> None:
    """Python flushes both streams as it exits, and changes the exit status if it cannot."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _redirect_to_null(stream.fileno())


def _redirect_to_null(number: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    if null != number:
        os.dup2(null, number)
        os.close(null)
    os.set_inheritable(number, True)

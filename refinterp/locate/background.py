"""Waiting for a compiler in another thread, while this one interprets."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

_T = TypeVar("_T")


def in_background(work: Callable[[], _T]) -> Future[_T]:
    """Unlike an executor's, the thread is a daemon, so an interrupt or an error does not wait for it."""
    future: Future[_T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=settle, daemon=True).start()
    return future

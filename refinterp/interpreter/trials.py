"""Watches the iterations of a loop that are tried side by side, for one that depends on another."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from refinterp.ir.types import Array

_SEVERAL = -1


class DependenceError(Exception):
    def __init__(self, trial: "Trial", memory: Any) -> None:
        self.trial, self.memory = trial, memory


class Trial:
    """Two iterations are independent unless one writes a cell that the other reads or writes."""

    of_threads = mapped = False

    def __init__(self, around: Sequence[Any], width: int) -> None:
        self.width = width  # how many iterations are tried
        self._around = [watch for watch in around if isinstance(watch, Trial)]
        self._undoing: dict[Any, list[Callable[[], None]]] = {}
        self._marks: dict[Hashable, tuple[Array, Array]] = {}  # one more than who wrote, and who read
        self.forgetting: dict[Hashable, list[Callable[[], None]]] = {}  # undone accesses race with none
        self.followed: dict[Any, tuple[Array, Array]] = {}

    def follow(self, memory: Any) -> None:
        """No two iterations share a cell of it. Note which they write, and which they read before that."""
        self.followed[memory] = (
            np.zeros(memory.canvas.shape, np.bool_),
            np.zeros(memory.canvas.shape, np.bool_),
        )

    def touch(self, memory: Any, cells: Array, who: Array, *, writing: bool) -> None:
        """`who` is negative where several iterations make one access. An inner trial is told first."""
        size = memory.canvas.shape[0]
        if writing and memory.read_only:  # whose reads have not been watched
            raise DependenceError(self, None)
        if writing and memory not in self._undoing:
            marks = [outer.followed[memory][0] for outer in self._around if memory in outer.followed]
            self._undoing[memory] = [memory.checkpoint(), *(partial(np.copyto, x, x.copy()) for x in marks)]
        if memory not in self.followed and memory not in self._marks:
            self._marks[memory] = np.zeros(size, np.int32), np.zeros(size, np.int32)
        first, second = self.followed.get(memory) or self._marks[memory]
        if len(first) != size:  # its cells have been split
            raise DependenceError(self, None)
        if memory in self.followed and writing:
            first[cells] = True
        elif memory in self.followed:
            second[cells] |= ~first[cells]
        elif not self._is_alone(first, second, cells, np.where(who < 0, _SEVERAL, who + 1), writing=writing):
            raise DependenceError(self, memory)

    @staticmethod
    def _is_alone(writers: Array, readers: Array, cells: Array, own: Array, *, writing: bool) -> bool:
        def others(marks: Array) -> Array:
            return np.asarray((marks != 0) & ((marks != own) | (own == _SEVERAL)))

        if others(writers[cells]).any():
            return False
        foreign = others(readers[cells])
        if writing:
            writers[cells] = own
            return not (foreign.any() or others(writers[cells]).any())
        readers[cells] = own
        readers[cells[foreign | (readers[cells] != own)]] = _SEVERAL
        return True

    def undo(self) -> None:
        for steps in (*self._undoing.values(), *self.forgetting.values()):
            for step in steps:
                step()

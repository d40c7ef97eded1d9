"""Tensors that are written piece by piece, in time that follows the pieces and not the whole."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from refinterp.interpreter.context import current
from refinterp.interpreter.memory_limit import WORTH_COUNTING
from refinterp.interpreter.tensor import Tensor, bounds_of, tidied
from refinterp.ir.types import Array, ElementType

_NO_POISON = np.zeros((), np.uint16)
View = Callable[[Array], Array]  # gives a numpy view, through which an array is read or written


def _allocated(shape: tuple[int, ...], dtype: Any, contents: Array | None) -> Array:
    counted = (size := math.prod(shape) * np.dtype(dtype).itemsize) >= WORTH_COUNTING
    if counted:
        current().hold(size)
    zero = contents is not None and contents.ndim == 0 and not any(contents.tobytes())
    array = np.zeros(shape, dtype) if zero else np.empty(shape, dtype)
    if contents is not None and not zero:
        array[...] = contents
    if counted:
        current().memory.note(array)
    return array


class Canvas:
    def __init__(self, start: Tensor) -> None:
        self._tensor = start
        self._owned = False  # whether its arrays are ours alone, and so may be written in place
        self._blank = False

    @classmethod
    def blank(cls, type_: ElementType, shape: Sequence[int]) -> "Canvas":
        """For a caller that will write every element."""
        canvas = cls(Tensor(type_, _allocated(tuple(shape), type_.dtype, None)))
        canvas._owned = canvas._blank = True
        return canvas

    @property
    def shape(self) -> tuple[int, ...]:
        return self._tensor.shape

    def peek(self) -> Tensor:
        """The contents, which a later write may change."""
        return self._tensor

    def read(self, where: Any, view: View | None = None) -> Tensor:
        def piece(plane: Array) -> Array:
            part = (plane if view is None else view(plane))[where]
            return np.array(part) if self._owned and np.may_share_memory(part, plane) else part

        return self._tensor.map(piece)

    def write(self, index: Any, source: Tensor, view: View | None = None) -> None:
        old, bounds, where = self._tensor, None, (index, view)
        if old.bounds is not None or source.bounds is not None:
            parts = bounds_of(source)
            wholes = [None] * len(parts) if self._blank else bounds_of(old)
            owned = self._owned and old.bounds is not None
            ends = [self._written(w, where, p, owned) for w, p in zip(wholes[:2], parts[:2], strict=True)]
            rest = [self._marked(w, where, p, owned) for w, p in zip(wholes[2:], parts[2:], strict=True)]
            bounds = type(parts)(*ends, *rest)
        poison, none = old.poison, _NO_POISON
        if poison is not None or source.poison is not None:
            poison = self._written(
                none if poison is None else poison,
                where,
                none if source.poison is None else source.poison,
                self._owned and poison is not None,
            )
        self._tensor = Tensor(
            old.type, self._written(old.data, where, source.data, self._owned), poison, bounds
        )
        self._owned, self._blank = True, False

    def _written(self, whole: Array | None, where: Any, part: Any, owned: bool) -> Array:
        if whole is None or not owned:
            whole = _allocated(self.shape, part.dtype, whole)
        index, view = where
        (whole if view is None else view(whole))[index] = part
        return whole

    def _marked(self, whole: Array | None, where: Any, part: Array | None, owned: bool) -> Array | None:
        """A plane that stays absent, or of rank 0, for as long as every piece agrees."""
        if part is None:
            if whole is None:
                return None
            part = np.zeros((), whole.dtype)
        if whole is None:
            if self._blank and part.ndim == 0:
                return part
            whole = np.zeros((), part.dtype)
        if whole.ndim == part.ndim == 0 and whole.tobytes() == part.tobytes():
            return whole
        return self._written(whole, where, part, owned and whole.ndim > 0)

    def snapshot(self) -> Tensor:
        self._owned = False
        return tidied(self._tensor)


class Patched(Tensor):
    """A tensor with a part replaced. A run of them shares one canvas, so a loop of insertions is linear.

    The newest is the canvas as it stands. An older one knows what its successor overwrote, and is put
    together again if anyone still asks for it. `data`, `poison` and `bounds` are filled in on first use.
    """

    __slots__ = ("_canvas", "_shape", "_successor")

    def __init__(self, destination: Tensor, where: Any, source: Tensor) -> None:
        if isinstance(destination, Patched) and (canvas := destination._canvas) is not None:
            destination._canvas, destination._successor = None, (self, where, canvas.read(where))
        else:
            canvas = Canvas(destination.settled())
        canvas.write(where, source)
        self.type, self._shape, self.as_operand = destination.type, destination.shape, None
        self._canvas: Canvas | None = canvas
        self._successor: tuple[Patched, Any, Tensor] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    def __getitem__(self, index: Any) -> Tensor:
        return super().__getitem__(index) if self._canvas is None else tidied(self._canvas.read(index))

    def __getattr__(self, name: str) -> Any:
        if name not in ("data", "poison", "bounds"):
            raise AttributeError(name)
        newest, overwritten = self, []
        while newest._successor is not None:
            newest, *piece = newest._successor
            overwritten.append(piece)
        canvas = Canvas(newest.settled() if newest._canvas is None else newest._canvas.snapshot())
        for where, old in reversed(overwritten):
            canvas.write(where, old)
        whole = canvas.snapshot()
        self.data, self.poison, self.bounds = whole.data, whole.poison, whole.bounds
        self._canvas = self._successor = None
        return getattr(self, name)

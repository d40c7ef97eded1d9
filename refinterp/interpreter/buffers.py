"""Memory that a dispatch reads and writes: its bindings, and memrefs and their views."""

from collections.abc import Sequence

import numpy as np

from refinterp.interpreter.canvas import Canvas, View
from refinterp.interpreter.context import current
from refinterp.interpreter.operands import shape_with
from refinterp.interpreter.tensor import Tensor, tidied, uninitialized
from refinterp.ir.types import Array, ShapedType


class Buffer:
    def __init__(
        self, canvas: Canvas, view: View | None = None, shape: tuple[int, ...] | None = None
    ) -> None:
        self._canvas, self._view = canvas, view
        self.shape = canvas.shape if shape is None else shape

    def view(self, where: tuple[slice, ...], shape: Sequence[int]) -> "Buffer":
        """A part of the same memory, in another shape."""

        def view(plane: Array) -> Array:
            part = np.asarray((plane if self._view is None else self._view(plane))[where or ...])
            if part.shape == shape:
                return part
            reshaped = part.reshape(shape)
            if plane.flags.c_contiguous and part.size and not np.may_share_memory(part, reshaped):
                current().undefined("dimensions that are not contiguous have been collapsed")
            return reshaped

        return Buffer(self._canvas, view, tuple(shape))

    def peek(self) -> Tensor:
        """The contents, which a later store may change."""
        return self._canvas.peek() if self._view is None else self._canvas.peek().map(self._view)

    def load(self, where: tuple[slice | int, ...] = ()) -> Tensor:
        if self._view is None and not where:
            return self._canvas.snapshot()
        return tidied(self._canvas.read(where, self._view))

    def store(self, value: Tensor, where: tuple[slice | int, ...] = ()) -> None:
        self._canvas.write(where, value, self._view)


class Binding:
    """A dispatch's argument. One that is only written gets its shape from the first op that states it."""

    def __init__(self, contents: Tensor | None = None) -> None:
        self._buffer = None if contents is None else Buffer(Canvas(contents))

    def sized(self, type_: ShapedType, dynamic_sizes: Sequence[Tensor]) -> Buffer:
        shape = shape_with(type_, dynamic_sizes)
        if self._buffer is None:
            self._buffer = Buffer(Canvas(uninitialized(type_.element, shape)))
        elif self._buffer.shape != shape:
            current().undefined(
                f"a binding of shape {list(self._buffer.shape)} is used as if it had {list(shape)}"
            )
        return self._buffer

    def contents(self, type_: ShapedType) -> Tensor:
        if self._buffer is None and None in type_.shape:
            current().undefined(f"the dispatch never says how large its result of type {type_} is")
        return (self._buffer or self.sized(type_, ())).load()

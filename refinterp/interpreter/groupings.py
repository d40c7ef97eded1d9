"""Which terms of a reduction go into which total: those along some axes, each prefix, or those of a bin."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.context import current
from refinterp.interpreter.executions import Execution
from refinterp.interpreter.rounding import narrow
from refinterp.interpreter.targets import Liberty
from refinterp.interpreter.tensor import Tensor, concatenate
from refinterp.ir.types import Array, FloatType

Combine = Callable[[Tensor, Tensor], Tensor]


class Grouping(Protocol):
    def reduce(self, ufunc: np.ufunc, terms: Array, identity: Any, dtype: Any = None) -> Array:
        """The totals of plain arrays."""

    def sizes(self, shape: tuple[int, ...]) -> Array:
        """How many terms each total has."""

    def fold(self, combine: Combine, start: Tensor, terms: Tensor) -> Tensor:
        """`start` combined with the totals, by an associative function, in a few calls on whole arrays."""

    def added(self, total: Array, terms: Array, type_: FloatType, execution: Execution) -> Array:
        """`total` plus the terms, really added up one by one."""


@dataclass(frozen=True)
class Along:
    """The totals keep these axes, with size 1."""

    axes: tuple[int, ...]

    def reduce(self, ufunc: np.ufunc, terms: Array, identity: Any, dtype: Any = None) -> Array:
        if self.sizes(terms.shape) == 1:
            return terms.astype(dtype or terms.dtype, copy=False)
        return np.asarray(
            ufunc.reduce(terms, self.axes, dtype or terms.dtype, keepdims=True, initial=identity)
        )

    def sizes(self, shape: tuple[int, ...]) -> Array:
        return np.asarray(math.prod(shape[axis] for axis in self.axes))

    def fold(self, combine: Combine, start: Tensor, terms: Tensor) -> Tensor:
        return combine(start, halved(combine, terms, self.axes))

    def added(self, total: Array, terms: Array, type_: FloatType, execution: Execution) -> Array:
        run, shape = current(), [1 if axis in self.axes else size for axis, size in enumerate(terms.shape)]
        rows = np.moveaxis(terms, self.axes, range(len(self.axes))).reshape(-1, *shape)
        rows = rows[execution.turns(len(rows), run.random)]
        return execution.added(
            np.broadcast_to(total, shape), rows, type_, truncating=run.may(Liberty.TRUNCATES)
        )


def halved(combine: Combine, terms: Tensor, axes: Sequence[int]) -> Tensor:
    """Combine along non-empty `axes`, which are kept with size 1. The order of the terms is not kept."""
    for axis in axes:
        before = (slice(None),) * axis
        while (size := terms.shape[axis]) > 1:
            half = size // 2
            merged = combine(terms[(*before, slice(half))], terms[(*before, slice(half, 2 * half))])
            if size % 2:
                odd = terms[(*before, slice(-1, None))]
                merged = combine(merged, odd) if half == 1 else concatenate([merged, odd], axis)
            terms = merged
    return terms


@dataclass(frozen=True)
class Running:
    """A scan along the last axis: each total has the terms up to its own."""

    def reduce(self, ufunc: np.ufunc, terms: Array, identity: Any, dtype: Any = None) -> Array:
        return np.asarray(
            ufunc.accumulate(terms.astype(dtype or terms.dtype, copy=False), -1, dtype or terms.dtype)
        )

    def sizes(self, shape: tuple[int, ...]) -> Array:
        return np.arange(1, shape[-1] + 1)

    def fold(self, combine: Combine, start: Tensor, terms: Tensor) -> Tensor:
        return self._scanned(combine, concatenate([combine(start, terms[..., :1]), terms[..., 1:]], -1))

    def added(self, total: Array, terms: Array, type_: FloatType, execution: Execution) -> Array:
        first = np.broadcast_to(narrow(total, type_), (*terms.shape[:-1], 1))
        return np.add.accumulate(np.concatenate([first, execution.terms(terms, type_)], -1), -1)[..., 1:]

    def _scanned(self, combine: Combine, terms: Tensor) -> Tensor:
        """Neighbours are paired off, and the pairs scanned."""
        if (size := terms.shape[-1]) == 1:
            return terms
        odd = self._scanned(combine, combine(terms[..., : size - 1 : 2], terms[..., 1::2]))
        totals = Canvas.blank(terms.type, terms.shape)
        totals.write(np.s_[..., 1::2], odd)
        totals.write(np.s_[..., :1], terms[..., :1])
        if size > 2:
            totals.write(np.s_[..., 2::2], combine(odd[..., : (size - 1) // 2], terms[..., 2::2]))
        return totals.snapshot()


@dataclass(frozen=True, eq=False)
class Into:
    """A scatter: row `n` of the terms goes into row `bins[n]` of `count` totals."""

    bins: Array
    count: int

    def reduce(self, ufunc: np.ufunc, terms: Array, identity: Any, dtype: Any = None) -> Array:
        return self._into(
            np.full((self.count, *terms.shape[1:]), identity, dtype or terms.dtype), ufunc, terms
        )

    def _into(self, totals: Array, ufunc: np.ufunc, terms: Array) -> Array:
        # ufunc.at is fast only on flat arrays of one dtype.
        width = math.prod(terms.shape[1:])
        places = self.bins if width == 1 else (self.bins[:, None] * width + np.arange(width)).ravel()
        ufunc.at(totals.reshape(-1), places, terms.astype(totals.dtype, copy=False).ravel())
        return totals

    def added(self, total: Array, terms: Array, type_: FloatType, execution: Execution) -> Array:
        turns = execution.turns(len(terms), current().random)
        totals = np.array(np.broadcast_to(narrow(total, type_), (self.count, *terms.shape[1:])), order="C")
        return Into(self.bins[turns], self.count)._into(totals, np.add, execution.terms(terms[turns], type_))

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.bins, minlength=self.count)

    def sizes(self, shape: tuple[int, ...]) -> Array:
        return self._sizes.reshape((-1,) + (1,) * (len(shape) - 1))

    def _turns(self) -> tuple[Array, Array]:
        """The rows, sorted by bin, and how many of its own bin come before each."""
        order = np.argsort(self.bins.astype(np.min_scalar_type(self.count)), kind="stable")
        return order, np.arange(order.size) - np.repeat(np.cumsum(self._sizes) - self._sizes, self._sizes)

    def fold(self, combine: Combine, start: Tensor, terms: Tensor) -> Tensor:
        order, turn = self._turns()
        bins, terms = self.bins[order], terms[order]
        while (second := np.flatnonzero(turn & 1)).size:
            paired, first = Canvas(terms), np.flatnonzero(~turn & 1)
            paired.write(second - 1, combine(terms[second - 1], terms[second]))
            bins, terms, turn = bins[first], paired.read(first), turn[first] >> 1
        totals = Canvas(start)
        totals.write(bins, combine(start[bins], terms))
        return totals.snapshot()

    def in_order(self, combine: Combine, start: Tensor, terms: Tensor) -> Tensor:
        """By any function: each round takes the next term of every bin."""
        order, turn = self._turns()
        rounds = np.bincount(turn)
        current().step(rounds.size)
        totals = Canvas(start)
        for rows in np.split(order[np.argsort(turn, kind="stable")], np.cumsum(rounds)[:-1]):
            totals.write(self.bins[rows], combine(totals.read(self.bins[rows]), terms[rows]))
        return totals.snapshot()

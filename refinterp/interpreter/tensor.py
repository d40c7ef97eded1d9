"""The interpreter's one kind of value: elements, which of them are poison, and what else each may be.

A scalar is a tensor of rank 0. Inside a structured op's body it is an array with a lane for each point
of the block being evaluated, so one definition of an op serves scalars, tensors and bodies.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from refinterp.interpreter.context import current
from refinterp.ir.types import INDEX, Array, ComplexType, ElementType, IntType


class FloatBounds(NamedTuple):
    """Every value that a correct compiler may hold in an element. Complex ones bound each part.

    Each plane after `lo` and `hi` has rank 0 if it is the same in every element.
    """

    lo: Array  # float64, until it is stored; both ends are NaN where the element must be NaN
    hi: Array
    nan: Array  # it may be NaN
    loose: Array  # a zero may have either sign; otherwise it has the reference's
    # What a sum remembers of its terms, for what may yet be regrouped with them: see `summation.Terms`.
    sum_count: Array | None = None
    sum_reach: Array | None = None
    sum_quantum: Array | None = None
    sum_peak: Array | None = None
    sum_type: Array | None = None


class IntBounds(NamedTuple):
    """The values met when counting up from `lo` to `hi`, wrapping round if need be. Native dtype."""

    lo: Array
    hi: Array


@dataclass(slots=True, eq=False)
class Tensor:
    """All of its arrays have one shape. None is ever written to."""

    type: ElementType
    data: Array
    poison: Array | None = None  # uint16: 0, or the id of a `Cause`
    bounds: FloatBounds | IntBounds | None = None  # None: nothing but `data`, bit for bit
    as_operand: FloatBounds | None = field(default=None, init=False, repr=False)  # see `intervals.operand`

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def settled(self) -> "Tensor":
        """As a plain `Tensor`, with its arrays in hand."""
        return Tensor(self.type, self.data, self.poison, self.bounds)

    def arrays(self) -> list[Array]:
        return [plane for plane in (self.data, self.poison, *(self.bounds or ())) if plane is not None]

    def map(self, move: Callable[[Array], Array]) -> "Tensor":
        """Apply a function that only moves elements: a slice, a transpose, a reshape."""
        if self.poison is None and self.bounds is None:
            return Tensor(self.type, np.asarray(move(self.data)))
        return rearrange(move, self)

    def __getitem__(self, index: Any) -> "Tensor":
        return self.map(lambda plane: plane[index])

    def reshape(self, shape: Sequence[int]) -> "Tensor":
        return self if self.shape == shape else self.map(lambda plane: plane.reshape(shape))

    def transpose(self, order: Sequence[int]) -> "Tensor":
        return self.map(lambda plane: plane.transpose(order))

    def broadcast_to(self, shape: Sequence[int]) -> "Tensor":
        return self if self.shape == tuple(shape) else self.map(lambda plane: np.broadcast_to(plane, shape))

    def poison_where(self, lanes: Array, reason: str) -> "Tensor":
        if not anywhere(lanes):
            return self
        fresh = np.where(lanes, current().cause(reason), np.uint16(0))
        return self.tainted_by([fresh])

    def tainted_by(self, poisons: Iterable[Array | None]) -> "Tensor":
        """This tensor, poison wherever one of `poisons` is. Its own, earlier cause stays."""
        poison = merge_poison([self.poison, *poisons])
        if poison is self.poison or poison is None:
            return self
        whole = self.broadcast_to(np.broadcast_shapes(self.shape, poison.shape))
        return Tensor(self.type, whole.data, np.broadcast_to(poison, whole.shape), whole.bounds)

    def known(self, what: str) -> Array:
        """The data of a size, an index or a condition that decides what the program does next."""
        run = current()
        if self.poison is not None:
            run.undefined_where(self.poison != 0, f"{what} is poison")
        if self.bounds is not None:
            run.undefined_where(self.bounds.lo != self.bounds.hi, f"{what} depends on how floats are rounded")
        return self.data

    def item(self, what: str = "a size or an index") -> int:
        data = self.data if self.poison is None and self.bounds is None else self.known(what)
        return int(data.item())


NOWHERE, EVERYWHERE = np.zeros((), np.bool_), np.ones((), np.bool_)


def anywhere(lanes: Array) -> bool:
    """`lanes.any()`, which is slow on a scalar and on a broadcast view."""
    return bool(distinct(lanes).any() if lanes.ndim else lanes)


def any_of(*masks: Array) -> Array:
    """The union of masks. numpy is slow to combine one of rank 0 with a larger one."""
    if any(mask.ndim == 0 and mask for mask in masks):
        return EVERYWHERE
    shaped = [mask for mask in masks if mask.ndim]
    return reduce(np.logical_or, shaped) if shaped else NOWHERE


def distinct(array: Array) -> Array:
    """Without the repeats of a broadcast view, such as a filled accumulator."""
    if 0 not in array.strides:
        return array
    return array[(*(slice(None) if stride else slice(1) for stride in array.strides), ...)]


def merge_poison(poisons: Iterable[Array | None]) -> Array | None:
    present = [poison for poison in poisons if poison is not None]
    return reduce(lambda first, later: np.where(first != 0, first, later), present) if present else None


def derived(
    type_: ElementType, data: Array, operands: Iterable[Tensor], bounds: FloatBounds | IntBounds | None = None
) -> Tensor:
    """The result of an elementwise op: it is poison wherever an operand is."""
    data = np.asarray(data)
    if bounds is not None:
        bounds = _fitted(bounds, data.shape)
    poisons = [operand.poison for operand in operands if operand.poison is not None]
    return Tensor(type_, data, _fit(merge_poison(poisons), data.shape) if poisons else None, bounds)


def _fitted(bounds: FloatBounds | IntBounds, shape: tuple[int, ...]) -> FloatBounds | IntBounds:
    lo, hi, *rest = bounds
    ends = [_fit(lo, shape)] * 2 if lo is hi else [_fit(lo, shape), _fit(hi, shape)]
    rest = [None if plane is None else _fit(plane, shape if plane.ndim else ()) for plane in rest]
    return type(bounds)(*ends, *rest)  # type: ignore[arg-type]


def _fit(plane: Array | None, shape: tuple[int, ...]) -> Array | None:
    if plane is None:
        return None
    return np.asarray(plane) if plane.shape == shape else np.broadcast_to(plane, shape)


def constant(type_: ElementType, value: Any) -> Tensor:
    """A tensor of values that `type_` holds exactly."""
    return Tensor(type_, np.asarray(value).astype(type_.dtype))


def index(value: int | Sequence[int] | Array) -> Tensor:
    return Tensor(INDEX, np.asarray(value, np.int64))


UNINITIALIZED = "never written"


def uninitialized(type_: ElementType, shape: Sequence[int]) -> Tensor:
    run = current()
    run.reserve(shape, type_)
    return Tensor(type_, np.zeros((), type_.dtype), np.asarray(run.cause(UNINITIALIZED))).broadcast_to(shape)


def without_cause(x: Tensor, reason: str) -> Tensor:
    """Elements that are poison for this reason take the values that stand in for them."""
    if x.poison is None:
        return x
    ids = [number for cause, number in current().causes.items() if cause.reason == reason]
    return Tensor(x.type, x.data, np.where(np.isin(x.poison, ids), np.uint16(0), x.poison), x.bounds)


def bounds_of(tensor: Tensor) -> FloatBounds | IntBounds:
    """The tensor's bounds, spelled out even where they are only its data."""
    if tensor.bounds is not None:
        return tensor.bounds
    if isinstance(tensor.type, IntType):
        return IntBounds(tensor.data, tensor.data)
    dtype = np.complex128 if isinstance(tensor.type, ComplexType) else np.float64
    wide = tensor.data.astype(dtype, copy=False)
    nan = np.asarray(np.isnan(tensor.data if tensor.data.itemsize >= 4 else wide))
    if not anywhere(nan):
        return FloatBounds(wide, wide, NOWHERE, NOWHERE)
    quiet = np.asarray(np.where(nan & (dtype is np.float64), np.nan, wide))  # np.fmin heeds a signalling NaN
    return FloatBounds(quiet, quiet, nan, NOWHERE)


def rearrange(move: Callable[..., Array], *tensors: Tensor) -> Tensor:
    """Apply a function that only moves elements, out of one or more tensors, to each of their arrays."""

    def moved(planes: Sequence[Array | None], *, may_be_uniform: bool = False) -> Array | None:
        present = next((plane for plane in planes if plane is not None), None)
        if present is None:
            return None
        filled = [np.zeros((), present.dtype) if plane is None else plane for plane in planes]
        if may_be_uniform and all(
            plane.ndim == 0 and plane.tobytes() == present.tobytes() for plane in filled
        ):
            return present
        return np.asarray(move(*(_fit(plane, x.shape) for x, plane in zip(tensors, filled, strict=True))))

    bounds = None
    if any(tensor.bounds is not None for tensor in tensors):
        each = [bounds_of(tensor) for tensor in tensors]
        los, his, *rest = zip(*each, strict=True)
        lo = moved(los)
        hi = lo if all(x.lo is x.hi for x in each) else moved(his)
        bounds = type(each[0])(lo, hi, *(moved(planes, may_be_uniform=True) for planes in rest))  # type: ignore[arg-type]
    data = np.asarray(move(*(tensor.data for tensor in tensors)))
    return Tensor(tensors[0].type, data, moved([tensor.poison for tensor in tensors]), bounds)


def differs(new: Tensor, old: Tensor) -> Array:
    """Where the two are not the same in every bit of their values, their poison and their bounds."""

    def planes(x: Tensor) -> list[Array]:
        bounds = () if new.bounds is None and old.bounds is None else bounds_of(x)[:4]
        return [x.data, np.zeros((), np.uint16) if x.poison is None else x.poison, *bounds]

    def bits(plane: Array) -> Array:
        return plane.view(f"{'V' if plane.itemsize > 8 else 'u'}{plane.itemsize}")

    return any_of(*(np.asarray(bits(a) != bits(b)) for a, b in zip(planes(new), planes(old), strict=True)))


def concatenate(tensors: Sequence[Tensor], axis: int) -> Tensor:
    return rearrange(lambda *planes: np.concatenate(planes, axis), *tensors)


def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    return rearrange(lambda *planes: np.stack(planes, axis), *tensors)


def inserted(destination: Tensor, where: Any, source: Tensor) -> Tensor:
    """`destination` with `source` at the numpy index `where`."""

    def insert(whole: Array, part: Array) -> Array:
        copy = np.array(whole, order="C")
        copy[where] = part
        return copy

    return tidied(rearrange(insert, destination, source))


def padded(
    source: Tensor, low: Sequence[int], high: Sequence[int], value: Tensor, interior: Sequence[int] = ()
) -> Tensor:
    """A negative amount at an edge cuts elements off, after the `interior` ones have been put in."""
    if not any((*low, *high, *interior)):
        return source
    shape, kept, places = [], [], []
    for size, before, after, between in zip(source.shape, low, high, interior or [0] * len(low), strict=True):
        step = between + 1
        shape.append(before + max((size - 1) * step + 1, 0) + after)
        first = max(-(before // step), 0)
        stop = max(min(-((before - shape[-1]) // step), size), first)
        kept.append(slice(first, stop))
        places.append(slice(before + first * step, before + stop * step, step))
    current().reserve(shape, source.type)
    return inserted(value.broadcast_to(shape), tuple(places), source[tuple(kept)])


def tidied(tensor: Tensor) -> Tensor:
    """Without a poison array that marks nothing, so that later ops take their fast paths."""
    if tensor.poison is None or anywhere(tensor.poison):
        return tensor
    return Tensor(tensor.type, tensor.data, None, tensor.bounds)

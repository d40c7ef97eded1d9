"""The kinds of element, the conversions between them, and what the specification leaves open."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from refinterp.interpreter import convert, floats, intervals, ints
from refinterp.interpreter.context import current
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.iteration import each
from refinterp.interpreter.numbers import number, reading_of, unspecified
from refinterp.interpreter.selection import select
from refinterp.interpreter.tensor import Tensor, anywhere, tidied
from refinterp.ir.types import ComplexType, ElementType, FloatType, IntType


class Element(IntEnum):
    BOOLEAN = 0
    SIGNED = 1  # a signless integer is signed
    UNSIGNED = 2
    FLOAT = 3
    COMPLEX = 4

    @classmethod
    def of(cls, type_: ElementType) -> "Element":
        if isinstance(type_, IntType):
            return cls.BOOLEAN if type_.width == 1 else cls.UNSIGNED if type_.unsigned else cls.SIGNED
        return cls.FLOAT if isinstance(type_, FloatType) else cls.COMPLEX


def same_sizes(what: str, first: Sequence[int], second: Sequence[int]) -> None:
    """For a constraint that the verifier cannot hold a dynamic shape to."""
    if tuple(first) != tuple(second):
        current().undefined(f"{what} differ: {list(first)} and {list(second)}")


def converted(x: Tensor, to: ElementType) -> Tensor:
    """The specification's `convert`."""
    if x.type == to:
        return x
    if isinstance(to, ComplexType):
        parts = convert.parts(x) if isinstance(x.type, ComplexType) else (x, number(to.part, 0))
        return convert.from_parts(*(converted(part, to.part) for part in parts))
    if isinstance(x.type, ComplexType):
        return converted(convert.parts(x)[0], to)
    if isinstance(x.type, FloatType):
        return convert.float_to_float(x, to) if isinstance(to, FloatType) else _truncated(x, to)
    if isinstance(to, FloatType):
        return convert.int_to_float(x, to, reading_of(x.type))
    if to.width == 1:
        return ints.logical_not(ints.equal(x, number(x.type, 0)))
    return ints.resize(x, to, reading_of(x.type))


def to_destination_type(x: Tensor, to: ElementType) -> Tensor:
    """`converted`, for a tensor of any size."""
    return x if x.type == to else each(lambda part: converted(part, to), x)


def _truncated(x: Tensor, to: IntType) -> Tensor:
    """What does not fit is left open. XLA saturates, and takes a NaN for 0."""
    zero = number(x.type, 0)
    if to.width == 1:
        return floats.compare(x, zero, less=True, greater=True, nan=True)
    reading = reading_of(to)
    if anywhere(nan := floats.may_be_nan(x)):
        x = select(floats.compare(x, x, nan=True), zero, x)
    result = convert.float_to_int(x, to, reading, saturate=True)
    if not floats.tracking():
        return result
    bounds, (least, greatest) = intervals.operand(x), to.limits(signed=reading is Reading.SIGNED)
    outside = (np.trunc(bounds.lo) < float(least)) | (bounds.hi >= float(greatest + 1))
    return unspecified(nan | outside, tidied(Tensor(to, result.data, x.poison, result.bounds)))

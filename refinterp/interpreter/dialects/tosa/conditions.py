"""What the specification demands of a program and of its values."""

from collections.abc import Sequence

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.context import current
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.types import Array, ElementType, IntType


def require(result: Tensor, holds: Array | bool, condition: str) -> Tensor:
    """REQUIRE: the result is unpredictable where the condition does not, or may not, hold."""
    return result.poison_where(~np.asarray(holds), f"REQUIRE({condition}) fails")


def error_if(broken: bool, problem: str) -> None:
    """ERROR_IF: the program is illegal, at least with these shapes. MLIR's verifier sees only static ones."""
    if broken:
        current().undefined(f"{problem} (ERROR_IF)")


def surely(condition: Tensor) -> Array:
    """Where an i1 is true however floats are rounded."""
    return np.asarray(condition.data & ~ints.uncertain(condition))


def idiv_check(dividend: int, divisor: int, what: str) -> int:
    error_if(dividend % divisor != 0, f"{what}, {dividend}, is not a multiple of {divisor}")
    return dividend // divisor


def broadcast_shape(shapes: Sequence[tuple[int, ...]], element: ElementType) -> tuple[int, ...]:
    """Only sizes of 1 are broadcast. Unlike in numpy, the ranks must agree."""
    error_if(
        len(set(map(len, shapes))) > 1 or any(len({*sizes} - {1}) > 1 for sizes in zip(*shapes, strict=True)),
        f"the shapes {' and '.join(str(list(shape)) for shape in shapes)} do not broadcast",
    )
    shape = tuple(max(sizes, key=lambda size: size != 1) for sizes in zip(*shapes, strict=True))
    current().reserve(shape, element)
    return shape


def same_size(name: str, *sizes: int) -> int:
    """A size that the specification calls by one name in several operands."""
    error_if(len(set(sizes)) > 1, f"the operands disagree on {name}: {' and '.join(map(str, sizes))}")
    return sizes[0]


def scalar(x: Tensor, name: str) -> Tensor:
    error_if(x.data.size != 1, f"{name} has shape {list(x.shape)}, not one element")
    return x.reshape(())


def zero_point(x: Tensor, name: str, *, unsigned: bool = False) -> int:
    """Only 8-bit integers may have one, and unsigned 16-bit ones, whose middle it may be."""
    value = scalar(x, name).known(name)
    if not isinstance(x.type, IntType):
        error_if(bool(value != 0), f"{name} is {value}, but a float has no zero point")
        return 0
    reading = Reading.UNSIGNED if unsigned or x.type.unsigned else Reading.SIGNED
    point = int(ints.read(value, x.type, reading))
    allowed = point == 0 or x.type.width == 8 or (x.type.width == 16 and point == 32768)
    error_if(not allowed, f"{name} is {point}, which {x.type} may not have")
    return point

"""The operators on `!tosa.shape`. All but `const_shape` came after 1.0.

A shape decides what the program does next, so breaking a REQUIRE here is undefined behaviour.
"""

from collections.abc import Callable, Iterable

from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.tosa.conditions import error_if, scalar
from refinterp.interpreter.operands import sizes_in
from refinterp.interpreter.registry import defines
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.nodes import Operation
from refinterp.ir.types import INDEX


def _divisible(a: int, b: int) -> bool:
    return a >= 0 and b > 0


# Each operator's function, and what it requires of its operands.
_SIZE_BY_SIZE: dict[str, tuple[Callable[..., int], Callable[..., bool] | None]] = {
    "tosa.add_shape": (lambda a, b: a + b, None),
    "tosa.sub_shape": (lambda a, b: a - b, None),
    "tosa.mul_shape": (lambda a, b: a * b, None),
    "tosa.max_shape": (max, None),
    "tosa.min_shape": (min, None),
    "tosa.div_ceil_shape": (lambda a, b: -(-a // b), _divisible),
    "tosa.div_floor_shape": (lambda a, b: a // b, _divisible),
    "tosa.mod_shape": (lambda a, b: a % b, _divisible),
    "tosa.exp2_shape": (lambda a: 1 << a, lambda a: 0 <= a < 63),
    "tosa.log2_ceil_shape": (lambda a: (a - 1).bit_length(), lambda a: a > 0),
    "tosa.log2_floor_shape": (lambda a: a.bit_length() - 1, lambda a: a > 0),
}


def _shape(sizes: Iterable[int]) -> Tensor:
    sizes, (least, greatest) = list(sizes), INDEX.limits(signed=True)
    if not all(least <= size <= greatest for size in sizes):
        current().undefined(f"REQUIRE(the result fits 64 bits) fails for {sizes}")
    return index(sizes)


@defines(*_SIZE_BY_SIZE)
def size_by_size(op: Operation, *shapes: Tensor) -> Tensor:
    function, allows = _SIZE_BY_SIZE[op.name]
    operands = [sizes_in(shape) for shape in shapes]
    if allows is not None and not all(map(allows, *operands)):
        current().undefined(f"a REQUIRE fails for {' and '.join(map(str, operands))}")
    return _shape(map(function, *operands))


@defines("tosa.const_shape", reads="values")
def const_shape(op: Operation) -> Tensor:
    """The shape of rank 0 is written with one element, which is ignored."""
    return index(() if str(op.results[0].type) == "!tosa.shape<0>" else op.attributes["values"].array)


@defines("tosa.dim", reads="axis")
def dim(op: Operation, x: Tensor) -> Tensor:
    return index([x.shape[op.attributes["axis"]]])


@defines("tosa.concat_shape")
def concat_shape(op: Operation, *shapes: Tensor) -> Tensor:
    return _shape(size for shape in shapes for size in sizes_in(shape))


@defines("tosa.slice_shape")
def slice_shape(op: Operation, shape: Tensor, start: Tensor, size: Tensor) -> Tensor:
    first, count = scalar(start, "start").item(), scalar(size, "size").item()
    error_if(
        not 0 <= first < first + count <= shape.data.size, f"{first}:{first + count} is no part of the shape"
    )
    error_if(str(op.results[0].type) != f"!tosa.shape<{count}>", f"the result does not have rank {count}")
    return shape[first : first + count]


@defines("tosa.assert_equal_shape", reads="allow_broadcast")
def assert_equal_shape(op: Operation, a: Tensor, b: Tensor) -> None:
    pairs = zip(sizes_in(a), sizes_in(b), strict=True)
    equal = all(p == q or (op.attributes["allow_broadcast"] and 1 in (p, q)) for p, q in pairs)
    error_if(not equal, f"the shapes {sizes_in(a)} and {sizes_in(b)} differ")

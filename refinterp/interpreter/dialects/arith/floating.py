"""Float arithmetic and comparison."""

from collections.abc import Callable

from refinterp.interpreter import convert, floats, functions, intervals
from refinterp.interpreter.context import current
from refinterp.interpreter.registry import elementwise
from refinterp.interpreter.rounding import Rounding, sticky_sum
from refinterp.interpreter.selection import either, select
from refinterp.interpreter.tensor import Tensor, derived
from refinterp.ir.nodes import Operation
from refinterp.ir.types import F64, Array


def float_op(name: str, function: Callable[..., Tensor]) -> None:
    """Define an elementwise op that takes `fastmath` flags."""

    @elementwise(name, reads="fastmath roundingmode" if name in _NEARLY_EXACT else "fastmath")
    def handler(op: Operation, *operands: Tensor) -> Tensor:
        mode = rounding_mode(op)
        nearest = mode is Rounding.NEAREST_EVEN
        return floats.with_fastmath_poison(
            op, function(*operands) if nearest else _directed(name, mode, function, *operands), *operands
        )


def rounding_mode(op: Operation) -> Rounding:
    return Rounding(op.attributes.get("roundingmode", 0))


def _signed_sum(a: Array, b: Array, mode: Rounding) -> Array:
    """Rounding downward, opposite terms sum to -0."""
    return -sticky_sum(-a, -b) if mode is Rounding.DOWNWARD else sticky_sum(a, b)


# In float64, each lies on the same side of every narrower float as the exact result does.
_NEARLY_EXACT: dict[str, Callable[..., Array]] = {
    "arith.addf": lambda mode, a, b: _signed_sum(a, b, mode),
    "arith.subf": lambda mode, a, b: _signed_sum(a, -b, mode),
    "arith.mulf": lambda mode, a, b: a * b,
    "arith.divf": lambda mode, a, b: a / b,
    "math.fma": lambda mode, a, b, c: _signed_sum(a * b, c, mode),
}


def _directed(name: str, mode: Rounding, function: Callable[..., Tensor], *operands: Tensor) -> Tensor:
    type_ = floats.type_of(operands[0])
    if type_ == F64:
        current().unsupported(f"rounding {mode.name.lower()} in {type_}")
    widened = [convert.float_to_float(operand, F64) for operand in operands]
    exact = derived(F64, _NEARLY_EXACT[name](mode, *(x.data for x in widened)), operands)
    if floats.tracking():
        exact = either(
            exact, floats.blurred(function(*widened), relative=2.0**-52 if _uncertain(widened) else 0)
        )
    return convert.float_to_float(exact, type_, mode)


def _uncertain(operands: list[Tensor]) -> bool:
    return any(intervals.is_range(intervals.float_bounds(operand)).any() for operand in operands)


def flush_denormals(x: Tensor) -> Tensor:
    type_ = floats.type_of(x)
    subnormal = floats.compare(floats.absolute(x), floats.number(type_, type_.min_normal), less=True)
    return select(subnormal, functions.copysign(floats.number(type_, 0), x), x)


for _name, _function in {
    "arith.addf": floats.add,
    "arith.subf": floats.subtract,
    "arith.mulf": floats.multiply,
    "arith.divf": floats.divide,
    "arith.remf": functions.remainder,
    "arith.negf": floats.negate,
    "arith.maximumf": floats.maximum,
    "arith.minimumf": floats.minimum,
    "arith.maxnumf": floats.maxnum,
    "arith.minnumf": floats.minnum,
    "arith.maximumnumf": floats.maximum_number,
    "arith.minimumnumf": floats.minimum_number,
    "arith.flush_denormals": flush_denormals,
}.items():
    float_op(_name, _function)  # type: ignore[arg-type]

# The outcomes for which each predicate holds; "?" is unordered.
_PREDICATES = ("", "=", ">", ">=", "<", "<=", "<>", "<=>", "?=", "?>", "?>=", "?<", "?<=", "?<>", "?", "?<=>")


@elementwise("arith.cmpf", reads="predicate fastmath")
def compare(op: Operation, a: Tensor, b: Tensor) -> Tensor:
    holds = _PREDICATES[op.attributes["predicate"]]
    result = floats.compare(
        a, b, less="<" in holds, equal="=" in holds, greater=">" in holds, nan="?" in holds
    )
    return floats.with_fastmath_poison(op, result, a, b)

"""The `affine` dialect. Its loops and accesses are those of `scf` and `memref`, behind a map."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import islice
from typing import Any

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects import memref, scf
from refinterp.interpreter.dialects.vector import memory
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.kinds import ATOMIC, combiner
from refinterp.interpreter.lockstep import Operand, in_all_lanes, lifted, lowered, varies
from refinterp.interpreter.operands import result_element
from refinterp.interpreter.registry import Differing, Kind, defines, excludes, forwards
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.affine import AffineMap, Binary, Dim, Expr, Sym
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import DYNAMIC, Operation

TAKES = Differing.TAKES

excludes("no compiler here makes or takes it", "affine.dma_start", "affine.dma_wait")
forwards("affine.yield")


def _divided(name: str, a: Tensor, b: Tensor) -> Tensor:
    current().undefined_where(b.data <= 0, f"the right side of {name} is not positive")
    evaluate = {"mod": operator.mod, "floordiv": operator.floordiv, "ceildiv": lambda x, y: -(-x // y)}[name]
    return ints.division(evaluate, Reading.SIGNED, a, b, monotonic=name != "mod")


def _unwrapped(function: ints.IntFunction, a: Tensor, b: Tensor) -> Tensor:
    """The dialect leaves a signed overflow undefined, and its lowerings set `nsw`."""
    result = function(a, b)
    if all(x.bounds is None and not x.shape and abs(int(x.data)) < 2**31 for x in (a, b)):
        return result
    wraps = ints.overflows(function.evaluate, (a, b), ints.type_of(result), Reading.SIGNED)
    return result.poison_where(wraps, "signed overflow in an affine expression")


_add, _multiply = partial(_unwrapped, ints.add), partial(_unwrapped, ints.multiply)


def _value(expr: Expr, dims: Sequence[Tensor], symbols: Sequence[Tensor]) -> Tensor:
    match expr:
        case Dim(position):
            return dims[position]
        case Sym(position):
            return symbols[position]
        case Binary(name, left, right):
            function = {"+": _add, "*": _multiply}.get(name, partial(_divided, name))
            return function(_value(left, dims, symbols), _value(right, dims, symbols))
    return index(expr)


def _values(map_: AffineMap, operands: Sequence[Any]) -> list[Any]:
    if any(map(varies, operands)):
        return [lowered(x) if x.shape else x for x in _values(map_, list(map(lifted, operands)))]
    return [_value(expr, operands[: map_.dims], operands[map_.dims :]) for expr in map_.results]


@defines("affine.apply", "affine.min", "affine.max", kind=Kind.LANES, reads="map")
def apply(op: Operation, *operands: Tensor) -> Tensor:
    values: list[Tensor] = _values(op.attributes["map"], operands)
    return reduce(ints.maximum if op.name == "affine.max" else ints.minimum, values)


def _bound(pick: Callable[[Tensor, Tensor], Tensor], values: Sequence[Operand]) -> Operand:
    return lowered(reduce(pick, map(lifted, values)))


@defines("affine.for", frame=True, differing=TAKES, reads="lowerBoundMap upperBoundMap step")
def for_(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    starts, stops, carried = groups(op, operands)
    start = _bound(ints.maximum, _values(op.attributes["lowerBoundMap"], starts))
    stop = _bound(ints.minimum, _values(op.attributes["upperBoundMap"], stops))
    return scf.for_(frame, op, start, stop, index(op.attributes["step"]), *carried)


@defines("affine.if", frame=True, reads="condition")
def if_(frame: Frame, op: Operation, *operands: Tensor) -> Sequence[Any]:
    condition = op.attributes["condition"]
    numbers = (x.item() for x in _values(condition.map, operands))
    holds = all(n == 0 if equal else n >= 0 for n, equal in zip(numbers, condition.equalities, strict=True))
    return frame.run(region) if (region := op.regions[not holds]).blocks else ()


@defines(
    "affine.parallel",
    frame=True,
    differing=TAKES,
    reads="lowerBoundsMap lowerBoundsGroups upperBoundsMap upperBoundsGroups steps reductions",
)
def parallel(frame: Frame, op: Operation, *operands: Operand) -> Sequence[Operand]:
    given, bounds = iter(operands), []
    for side, pick in (("lower", max), ("upper", min)):
        map_ = op.attributes[f"{side}BoundsMap"]
        numbers = (x.item() for x in _values(map_, list(islice(given, map_.dims + map_.symbols))))
        bounds.append([pick(islice(numbers, n)) for n in op.attributes[f"{side}BoundsGroups"].array])
    kinds = [combiner(ATOMIC[k], result_element(op, n)) for n, k in enumerate(op.attributes["reductions"])]
    totals: list[Operand] = [kind.identity for kind in kinds]
    for terms in scf.over_points(frame, op, bounds[0], bounds[1], op.attributes["steps"]):
        pairs = (in_all_lanes(lifted(a), lifted(b)) for a, b in zip(totals, terms, strict=True))
        totals = [lowered(kind.combine(*pair)) for kind, pair in zip(kinds, pairs, strict=True)]
    return totals


@defines("affine.load", "affine.vector_load", differing=TAKES, reads="map", ignores="alignment")
def load(op: Operation, source: Buffer, *operands: Operand) -> Any:
    access = memref.load if op.name == "affine.load" else memory.load
    return access(op, source, *_values(op.attributes["map"], operands))


@defines("affine.store", "affine.vector_store", differing=TAKES, reads="map", ignores="alignment")
def store(op: Operation, value: Operand, target: Buffer, *operands: Operand) -> None:
    access = memref.store if op.name == "affine.store" else memory.store
    access(op, value, target, *_values(op.attributes["map"], operands))


defines("affine.prefetch", differing=TAKES, ignores="map isWrite localityHint isDataCache")(memref.prefetch)


def _basis(op: Operation, dynamic: Sequence[Tensor]) -> list[Tensor]:
    """The size of each index. That of the outermost takes no part in the arithmetic, and may be left out."""
    remaining = iter(dynamic)
    return [next(remaining) if size == DYNAMIC else index(size) for size in op.attributes["static_basis"]]


@defines("affine.delinearize_index", kind=Kind.LANES, reads="static_basis")
def delinearize(op: Operation, linear: Tensor, *dynamic: Tensor) -> list[Tensor]:
    indices = []
    for size in _basis(op, dynamic)[::-1][: len(op.results) - 1]:
        indices.append(_divided("mod", linear, size))
        linear = _divided("floordiv", linear, size)
    return [linear, *reversed(indices)]


@defines("affine.linearize_index", kind=Kind.LANES, reads="static_basis disjoint")
def linearize(op: Operation, *operands: Tensor) -> Tensor:
    (first, *indices), dynamic = groups(op, operands)
    basis, linear, stride = _basis(op, dynamic), index(0), index(1)
    outer = basis[: len(basis) - len(indices)]
    outside = first.data >= outer[0].data if outer else np.asarray(False)  # the first may be negative
    for position, size in zip(indices[::-1], basis[len(outer) :][::-1], strict=True):
        linear, stride = _add(linear, _multiply(position, stride)), _multiply(stride, size)
        outside = outside | (position.data < 0) | (position.data >= size.data)
    linear = _add(linear, _multiply(first, stride))
    if not op.attributes["disjoint"]:
        return linear
    return linear.poison_where(np.asarray(outside), "an index is outside its size under disjoint")

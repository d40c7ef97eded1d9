"""The index arithmetic of the `affine` dialect."""

import operator
from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.context import current
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.registry import Kind, defines, excludes
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.affine import Binary, Dim, Expr, Sym
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import DYNAMIC, Operation

excludes(
    "IREE takes loops over tensors as scf, and memory as bindings",
    *(f"affine.{name}" for name in ("for", "if", "parallel", "yield", "load", "store")),
    *("affine.vector_load", "affine.vector_store"),
    *("affine.prefetch", "affine.dma_start", "affine.dma_wait"),
)


def _divided(name: str, a: Tensor, b: Tensor) -> Tensor:
    current().undefined_where(b.data <= 0, f"the right side of {name} is not positive")
    evaluate = {"mod": operator.mod, "floordiv": operator.floordiv, "ceildiv": lambda x, y: -(-x // y)}[name]
    return ints.division(evaluate, Reading.SIGNED, a, b, monotonic=name != "mod")


def _value(expr: Expr, dims: Sequence[Tensor], symbols: Sequence[Tensor]) -> Tensor:
    match expr:
        case Dim(position):
            return dims[position]
        case Sym(position):
            return symbols[position]
        case Binary(name, left, right):
            function = {"+": ints.add, "*": ints.multiply}.get(name, partial(_divided, name))
            return function(_value(left, dims, symbols), _value(right, dims, symbols))
    return index(expr)


@defines("affine.apply", "affine.min", "affine.max", kind=Kind.LANES, reads="map")
def apply(op: Operation, *operands: Tensor) -> Tensor:
    map_ = op.attributes["map"]
    values = [_value(expr, operands[: map_.dims], operands[map_.dims :]) for expr in map_.results]
    return reduce(ints.maximum if op.name == "affine.max" else ints.minimum, values)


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
    basis, linear = _basis(op, dynamic), first
    outer = basis[: len(basis) - len(indices)]
    outside = first.data >= outer[0].data if outer else np.asarray(False)  # the first may be negative
    for position, size in zip(indices, basis[len(outer) :], strict=True):
        linear = ints.add(ints.multiply(linear, size), position)
        outside = outside | (position.data < 0) | (position.data >= size.data)
    if not op.attributes["disjoint"]:
        return linear
    return linear.poison_where(np.asarray(outside), "an index is outside its size under disjoint")

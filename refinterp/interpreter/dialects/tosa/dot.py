"""Sums of products, as `matmul`, the convolutions and `avg_pool2d` form them."""

import math

import numpy as np

from refinterp.interpreter import floats, ints
from refinterp.interpreter.contraction import Loops, contract, sum_products
from refinterp.interpreter.dialects.tosa.arithmetic import apply_add_s, limits, static_cast
from refinterp.interpreter.dialects.tosa.conditions import require
from refinterp.interpreter.dialects.tosa.precision import allowing, dot_product_error, magnitudes
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.iteration import each
from refinterp.interpreter.numbers import is_float, number
from refinterp.interpreter.operands import result_element
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import Array


def accumulate(loops: Loops, x: Tensor, weight: Tensor) -> Tensor:
    """The final accumulator. Both operands are already of its type."""
    acc = contract(x, weight, number(x.type, 0), *loops)
    return acc if is_float(x) else require(acc, _never_overflows(loops, x, weight), f"each sum fits {x.type}")


def _never_overflows(loops: Loops, x: Tensor, weight: Tensor) -> Array | bool:
    """In any order of the terms: neither the positive products nor the negative ones add up to too much."""
    least, greatest = limits(x.type)
    ends = [ints.ends(operand, Reading.SIGNED) for operand in (x, weight)]
    peaks = (max(-int(lo.min(initial=0)), int(hi.max(initial=0))) for lo, hi in ends)
    if loops.terms * math.prod(peaks) <= greatest:
        return True
    (x_down, x_up), (w_down, w_up) = ((np.maximum(-1.0 * lo, 0), np.maximum(1.0 * hi, 0)) for lo, hi in ends)
    up = sum_products(x_up, w_up, *loops) + sum_products(x_down, w_down, *loops)
    down = sum_products(x_up, w_down, *loops) + sum_products(x_down, w_up, *loops)
    return np.asarray((up <= greatest) & (-down >= least))


def dot_product(
    op: Operation,
    loops: Loops,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    local_bound: bool = True,
) -> Tensor:
    """The accumulator, cast to the result's type, plus the bias.

    Without `local_bound`, a float result may err as if every input were as large as the largest.
    """
    out_type = result_element(op)
    result = accumulate(loops, x, weight)
    if bias is not None:
        result = each(
            lambda acc, b: apply_add_s(static_cast(acc, out_type), static_cast(b, out_type)), result, bias
        )
    elif result.type != out_type:
        result = each(lambda acc: static_cast(acc, out_type), result)
    if not is_float(x) or not floats.tracking():
        return result

    sizes, operands = magnitudes(x), [x, weight]
    if local_bound:
        bound = sum_products(sizes, magnitudes(weight), *loops)
    else:  # it then varies only with the weights
        read = loops.maps[1].used_dims
        few = Loops(loops.maps, tuple(size if n in read else 1 for n, size in enumerate(loops.sizes)))
        bound = sum_products(np.broadcast_to(sizes.max(initial=0), sizes.shape), magnitudes(weight), *few)
    if bias is not None and magnitudes(bias).any():
        bound, operands = bound + magnitudes(bias), [x, weight, bias]
    error = dot_product_error(op, bound, loops.terms, biased=len(operands) > 2)
    return allowing(result, error, operands)

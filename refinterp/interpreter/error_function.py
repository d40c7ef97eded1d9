"""The error function on arrays, which numpy lacks: C's value at the nearest node, and a Taylor series."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from refinterp.ir.types import Array

_NODES_A_UNIT = 2**10
_ERF_IS_ONE, _ERFC_IS_ZERO = 6, 28


@cache
def _tables(function: Callable[[float], float], least: int, greatest: int) -> tuple[Array, Array]:
    """The function's value, and erf's slope, at each node. A node's square is exact."""
    nodes = np.arange(least * _NODES_A_UNIT, greatest * _NODES_A_UNIT + 1) / _NODES_A_UNIT
    return np.array([function(x) for x in nodes.tolist()]), np.exp(-nodes * nodes) * (2 / math.sqrt(math.pi))


def _near_a_node(
    function: Callable[[float], float], x: Array, least: int, greatest: int, terms: int
) -> tuple[Array, Array]:
    """The function at the nearest node, and how far erf rises from there to `x`."""
    scaled = np.clip(x, least, greatest) * _NODES_A_UNIT
    nearest = np.rint(scaled)
    at = nearest.astype(np.intp) - least * _NODES_A_UNIT
    value, slope = (table.take(at, mode="clip") for table in _tables(function, least, greatest))
    # With H Hermite's polynomials, the k-th derivative of exp(-x²) is (-1)ᵏ Hₖ(x) exp(-x²).
    h = (scaled - nearest) * (1 / _NODES_A_UNIT)
    p, q = nearest * h * (-2 / _NODES_A_UNIT), h * h * -2
    before, term = 1.0, p
    rest = p / 2
    for k in range(2, terms):
        before, term = term, (p * term + q * before) * (1 / k)
        rest = rest + term * (1 / (k + 1))
    return value, slope * (h + h * rest)


def erf(x: Array) -> Array:
    value, rise = _near_a_node(math.erf, np.abs(x), 0, _ERF_IS_ONE, 5)
    return np.asarray(np.copysign(value + rise, x))


def erfc(x: Array) -> Array:
    value, rise = _near_a_node(math.erfc, x, -_ERF_IS_ONE, _ERFC_IS_ZERO, 9)
    return np.asarray(value - rise)

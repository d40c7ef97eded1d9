"""The complex functions that numpy lacks, or gets wrong near 0, at infinity or at the ends of the range.

Each takes arrays of any complex dtype. Infinities follow C's Annex G, as MLIR's lowerings do.
"""

from collections.abc import Callable

import numpy as np

from refinterp.interpreter.convert import complex_array
from refinterp.interpreter.rounding import patched
from refinterp.ir.types import Array


def _plus(z: Array, real: float) -> Array:
    """Unlike `z + real`, this keeps the sign of a zero imaginary part, and so the side of a branch cut."""
    return complex_array(z.real + real, z.imag, z.dtype)


def log1p(z: Array) -> Array:
    growth = (2 * z.real + z.imag * z.imag) + z.real * z.real  # |1 + z|² - 1
    value = complex_array(np.log1p(growth) / 2, np.arctan2(z.imag, 1 + z.real), z.dtype)
    return patched(value, ~((growth > -0.5) & (growth < np.inf)), lambda z: np.log(_plus(z, 1)), z)


def expm1(z: Array) -> Array:
    value = np.expm1(z)
    return patched(value, ~np.isfinite(value), lambda z: _plus(np.exp(z), -1), z)


def divide(z: Array, w: Array) -> Array:
    value = z / w
    return patched(value, np.isnan(value), _recovered, z, w, value)


def _recovered(z: Array, w: Array, otherwise: Array) -> Array:
    """If just one operand is infinite, the quotient is infinite or zero."""

    def direction(x: Array) -> Array:
        real, imaginary = (np.copysign(np.isinf(part), part) for part in (x.real, x.imag))
        return np.where(np.isinf(x), complex_array(real, imaginary, x.dtype), x)

    turned, size = direction(z) * np.conj(direction(w)), np.where(np.isinf(z), np.inf, 0)
    quotient = complex_array(size * turned.real, size * turned.imag, z.dtype)
    return np.where((np.isinf(z) != np.isinf(w)) & (w != 0), quotient, otherwise)


def rsqrt(z: Array) -> Array:
    return divide(np.ones((), z.dtype), np.sqrt(z))


def atan2(y: Array, x: Array) -> Array:
    value = -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y))

    def near_an_axis(y: Array, x: Array, rough: Array) -> Array:
        """The logarithm is of a number so near ±1 that it only tells which of the two."""
        angle = np.arctan(y / x)
        half_turn = np.copysign(np.pi, np.where(angle.real == 0, rough.real, -angle.real))
        return np.where(np.abs(rough.real) > np.pi / 2, angle + half_turn, angle)

    return patched(value, np.isfinite(value) & (np.abs(y) < np.abs(x) / 8), near_an_axis, y, x, value)


def power(z: Array, w: Array) -> Array:
    """numpy multiplies out a whole exponent only up to 100. Past that its angle loses a bit for each of w."""
    value = np.power(z, w)
    return patched(value, np.abs(w.real) >= 100, _by_squaring, z, w, value)


def _by_squaring(z: Array, w: Array, otherwise: Array) -> Array:
    whole = (w == np.rint(w.real)) & (np.abs(w.real) <= 2**63)
    value, count = np.ones_like(z), np.where(whole, np.abs(w.real), 0).astype(np.uint64)
    square = np.where(w.real < 0, 1 / z, z)
    while count.any():
        value, square, count = (
            np.where(count & 1, value * square, value),
            square * square,
            count >> np.uint64(1),
        )
    return np.where(whole & np.isfinite(value), value, otherwise)


def over_the_whole_range(function: Callable[..., Array], *operands: Array) -> Array:
    """Squares of the largest and least doubles leave the range, so those are taken in C's `long double`."""
    extreme = np.zeros((), np.bool_)
    for part in (part for z in operands for part in (z.real, z.imag)):
        extreme = extreme | (np.abs(np.frexp(part)[1]) > 200)

    def widely(*picked: Array) -> Array:
        return function(*(z.astype(np.clongdouble) for z in picked))

    return patched(function(*operands), extreme, widely, *operands)

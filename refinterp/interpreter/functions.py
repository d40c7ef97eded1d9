"""The real functions that several dialects share. Their accuracy is in `accuracy`, under the same names."""

import numpy as np

from refinterp.interpreter import error_function
from refinterp.interpreter.floats import Function
from refinterp.interpreter.intervals import anything_where, is_range
from refinterp.interpreter.rounding import patched, round_half_away
from refinterp.interpreter.tensor import FloatBounds
from refinterp.ir.types import Array


def _power(x: Array, y: Array) -> Array:
    """numpy takes a square root for a broadcast exponent of 0.5, and C may let a signalling NaN through."""
    value = np.power(x, y)
    if value.size and value.min() > 0:  # not so with any NaN
        return np.asarray(value)
    value = patched(value, (y == 0.5) & ((x == 0) | (x == -np.inf)), np.abs, x)
    return patched(value, np.isnan(value) & ((x == 1) | (y == 0)), np.ones_like, x)


def _sigmoid(x: Array) -> Array:
    """Where `exp(-x)` overflows, the value is still a subnormal."""
    return patched(1 / (1 + np.exp(-x)), np.asarray(x < -700), np.exp, x)


def _wave(y: FloatBounds, x: FloatBounds) -> FloatBounds:
    """The second derivative is at most 1, which bounds how far the curve leaves its chord."""
    if x.lo is x.hi:
        return y
    ranged, bulge = is_range(x), (x.hi - x.lo) ** 2 / 8
    lo, hi = (
        np.where(ranged, np.fmax(y.lo - bulge, -1), y.lo),
        np.where(ranged, np.fmin(y.hi + bulge, 1), y.hi),
    )
    return y._replace(lo=lo, hi=hi)


def _poles(y: FloatBounds, x: FloatBounds) -> FloatBounds:
    return anything_where(is_range(x) & ((x.hi - x.lo > 1) | (np.tan(x.lo) > np.tan(x.hi))), y)


def _negative_base(y: FloatBounds, base: FloatBounds, exponent: FloatBounds) -> FloatBounds:
    return anything_where(is_range(exponent) & (base.lo <= 0) & (np.signbit(base.lo) | base.loose), y)


def _sawtooth(y: FloatBounds, a: FloatBounds, b: FloatBounds) -> FloatBounds:
    """A remainder is monotonic only while the quotient stays the same. It never reaches the divisor."""
    quotients = [np.rint((p - np.fmod(p, q)) / q) for p in (a.lo, a.hi) for q in (b.lo, b.hi)]
    steady = np.all([quotient == quotients[0] for quotient in quotients], axis=0) & (
        abs(quotients[0]) < 2**50
    )
    jumps = (is_range(a) | is_range(b)) & ~(steady & ((b.lo > 0) | (b.hi < 0)))
    reach = np.maximum(np.abs(b.lo), np.abs(b.hi))
    lo = np.where(jumps, np.maximum(np.minimum(a.lo, 0), -reach), y.lo)
    return y._replace(lo=lo, hi=np.where(jumps, np.minimum(np.maximum(a.hi, 0), reach), y.hi))


def _sign_of_nan(y: FloatBounds, magnitude: FloatBounds, sign: FloatBounds) -> FloatBounds:
    reach = np.maximum(np.abs(y.lo), np.abs(y.hi))
    return y._replace(lo=np.where(sign.nan, -reach, y.lo), hi=np.where(sign.nan, reach, y.hi))


acos = Function("acos", np.arccos, turns=(-1, 1))
acosh = Function("acosh", np.arccosh, turns=(1,))
asin = Function("asin", np.arcsin, turns=(-1, 1))
asinh = Function("asinh", np.arcsinh, rises=True)
atan = Function("atan", np.arctan, rises=True)
atan2 = Function("atan2", np.arctan2, turns=(0,))
atanh = Function("atanh", np.arctanh, turns=(-1, 1))
cbrt = Function("cbrt", np.cbrt, rises=True)
cos = Function("cos", np.cos, between=_wave)
cosh = Function("cosh", np.cosh, turns=(0,))
erf = Function("erf", error_function.erf, rises=True)
erfc = Function("erfc", error_function.erfc)
exp = Function("exp", np.exp, rescales=True, rises=True)
exp2 = Function("exp2", np.exp2, rises=True)
expm1 = Function("expm1", np.expm1, rises=True)
log = Function("log", np.log, turns=(0,))
log10 = Function("log10", np.log10, turns=(0,))
log1p = Function("log1p", np.log1p, turns=(-1,))
log2 = Function("log2", np.log2, turns=(0,))
power = Function("pow", _power, turns=(0, 1), between=_negative_base, signals=True)
rsqrt = Function("rsqrt", lambda x: 1 / np.sqrt(x), turns=(0,))
sigmoid = Function("sigmoid", _sigmoid, rises=True)
sin = Function("sin", np.sin, between=_wave)
sinh = Function("sinh", np.sinh, rises=True)
sqrt = Function("sqrt", np.sqrt, turns=(0,), exact=True)
tan = Function("tan", np.tan, between=_poles)
tanh = Function("tanh", np.tanh, rises=True)

ceil = Function("ceil", np.ceil, exact=True, rises=True)
copysign = Function("copysign", np.copysign, turns=(0,), between=_sign_of_nan, exact=True)
floor = Function("floor", np.floor, exact=True, rises=True)
remainder = Function("rem", np.fmod, turns=(0,), between=_sawtooth, exact=True)
round_away = Function("round", round_half_away, exact=True, rises=True)
round_even = Function("roundeven", np.rint, exact=True, rises=True)
trunc = Function("trunc", np.trunc, exact=True, rises=True)

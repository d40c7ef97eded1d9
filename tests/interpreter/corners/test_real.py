"""The float ops of arith and math at the corners of every type, against C's libm and exact fractions."""

import ctypes
import ctypes.util
import math
from fractions import Fraction
from functools import cache, partial
from itertools import permutations

import numpy as np
import pytest

from refinterp.interpreter import evaluate
from refinterp.ir import load
from refinterp.oracle.acceptance import admitted
from tests.interpreter.corners.formats import FORMATS, INF, NAN, POISON, USUAL, numbers
from tests.interpreter.corners.grids import assert_right, in_a_body, same
from tests.interpreter.running import BOUNDED, elementwise

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


@cache
def libm(name, arity=1):
    return ctypes.CFUNCTYPE(*[ctypes.c_double] * (arity + 1))((name, LIBM))


def divide(a, b):
    if b == 0:
        return NAN if a == 0 or a != a else math.copysign(INF, a) * math.copysign(1, b)
    return a / b


def exactly(function, in_doubles=None):
    """Doubles give what fractions cannot: infinities, NaNs and the sign of a zero."""

    def exact(*operands):
        approximate = (in_doubles or function)(*operands)
        if not all(map(math.isfinite, operands)) or (in_doubles is divide and operands[1] == 0):
            return approximate
        return function(*map(Fraction, operands)) or approximate

    return exact


def extreme(pick, *, skips_nan=False):
    def picked(a, b):
        if a != a or b != b:
            return (a if b != b else b) if skips_nan else NAN
        return pick(a, b, key=lambda x: (x, math.copysign(1, x)))

    return picked


def clamp(x, least, greatest):
    return POISON if least > greatest else extreme(max)(extreme(min)(x, greatest), least)


ARITHMETIC = {
    "arith.addf": (2, exactly(lambda a, b: a + b)),
    "arith.subf": (2, exactly(lambda a, b: a - b)),
    "arith.mulf": (2, exactly(lambda a, b: a * b)),
    "arith.divf": (2, exactly(lambda a, b: a / b, divide)),
    "math.fma": (3, exactly(lambda a, b, c: a * b + c, libm("fma", 3))),
}
EXACT = {
    **ARITHMETIC,
    "arith.remf": (2, libm("fmod", 2)),
    "arith.negf": (1, lambda x: -x),
    "arith.maximumf": (2, extreme(max)),
    "arith.minimumf": (2, extreme(min)),
    **dict.fromkeys(("arith.maxnumf", "arith.maximumnumf"), (2, extreme(max, skips_nan=True))),
    **dict.fromkeys(("arith.minnumf", "arith.minimumnumf"), (2, extreme(min, skips_nan=True))),
    **{f"math.{name}": (1, libm(name)) for name in ("ceil", "floor", "trunc", "round", "sqrt")},
    "math.roundeven": (1, libm("rint")),
    "math.absf": (1, libm("fabs")),
    "math.copysign": (2, libm("copysign", 2)),
    "math.clampf": (3, clamp),
}
_IN_C = "acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh tan tanh"
APPROXIMATE = {
    **{f"math.{name}": (1, libm(name)) for name in _IN_C.split()},
    "math.rsqrt": (1, lambda x: divide(1.0, libm("sqrt")(x))),
    "math.atan2": (2, libm("atan2", 2)),
    "math.powf": (2, libm("pow", 2)),
}
# Where functions of f16, f32 and f64 leave the range, or come to their subnormals.
EDGES = [sign * x for x in (11.0, 16.5, 88.5, 100.0, 709.5, 710.25, 740.0) for sign in (1, -1)]


def nearly(format_):
    """Two libraries' doubles may be an ulp or two apart, which only f64 can see."""
    if format_.name != "f64":
        return same
    return lambda got, right: (
        same(got, right) or (right != 0 and abs(got - right) <= 2 * math.ulp(right) < INF)
    )


def operands_for(format_, arity):
    corners = format_.corners(few=arity > 2 or (arity > 1 and format_.name not in USUAL))
    if arity == 1 and format_.name in USUAL:
        corners = np.concatenate([corners, np.array(EDGES).astype(corners.dtype)])
    return [corners] * arity


def rounding(format_, function, to_integer=round):
    def oracle(*operands):
        value = function(*operands)
        return value if value is POISON else format_.rounded(value, to_integer)

    return oracle


@pytest.mark.parametrize("name", [*EXACT, *APPROXIMATE])
def test_functions(name):
    arity, function = (EXACT | APPROXIMATE)[name]
    for type_, format_ in FORMATS.items():
        values = operands_for(format_, arity)
        if name == "math.clampf":  # a subnormal limit may be flushed, and so cross the other
            values[1:] = [x[[abs(n) != format_.least for n in numbers(x)]] for x in values[1:]]
        if name == "math.copysign" and "UZ" in type_:  # its one NaN has no sign to copy
            values[1] = values[1][~np.isnan(values[1])]
        operands = "%a to [%b, %c]" if name == "math.clampf" else ", ".join(["%a", "%b", "%c"][:arity])
        body = f"%r = {name} {operands} : {type_}"
        grids = in_a_body(body, [type_] * arity, type_, values, scalars=type_ in ("f64", "f32"))
        assert_right(grids, values, rounding(format_, function), same if name in EXACT else nearly(format_))


def away(x):
    return math.floor(x + Fraction(1, 2)) if x > 0 else math.ceil(x - Fraction(1, 2))


MODES = {"upward": math.ceil, "downward": math.floor, "toward_zero": math.trunc, "to_nearest_away": away}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ARITHMETIC)
def test_rounding_modes(name, mode):
    arity, function = ARITHMETIC[name]

    def signed(*operands):
        """Rounding downward, an exact zero sum is negative unless both of its terms are positive."""
        if mode != "downward" or name in ("arith.mulf", "arith.divf"):
            return function(*operands)
        return -function(*(x if arity == 3 and n == 1 else -x for n, x in enumerate(operands)))

    for type_ in ("f32", "f16", "bf16"):
        values = [FORMATS[type_].corners(few=True)] * arity
        body = f"%r = {name} {', '.join(['%a', '%b', '%c'][:arity])} {mode} : {type_}"
        oracle = rounding(FORMATS[type_], signed, MODES[mode])
        assert_right(in_a_body(body, [type_] * arity, type_, values), values, oracle)


@pytest.mark.parametrize("type_", FORMATS)
def test_classes_and_comparisons(type_):
    format_ = FORMATS[type_]
    values = [format_.corners()]

    def subnormal(x):
        return abs(x) < format_.least_normal

    for name, oracle in {
        "isnan": math.isnan,
        "isinf": math.isinf,
        "isfinite": math.isfinite,
        "isnormal": lambda x: math.isfinite(x) and not subnormal(x),
    }.items():
        assert_right(in_a_body(f"%r = math.{name} %a : {type_}", [type_], "i1", values), values, oracle)
    flushed = rounding(format_, lambda x: math.copysign(0, x) if subnormal(x) else x)
    assert_right(
        in_a_body(f"%r = arith.flush_denormals %a : {type_}", [type_], type_, values), values, flushed
    )
    for predicate, oracle in {"olt": lambda a, b: a < b, "une": lambda a, b: a != b}.items():
        body = f"%r = arith.cmpf {predicate}, %a, %b : {type_}"
        assert_right(in_a_body(body, [type_] * 2, "i1", values * 2), values * 2, oracle)


@pytest.mark.parametrize("type_", FORMATS)
def test_sincos_and_integer_powers(type_):
    format_, corners = FORMATS[type_], [FORMATS[type_].corners()]
    for results, name in (("%r, %other", "sin"), ("%other, %r", "cos")):
        grids = in_a_body(f"{results} = math.sincos %a : {type_}", [type_], type_, corners)
        assert_right(grids, corners, rounding(format_, libm(name)), nearly(format_))

    def power(x, n):
        return math.copysign(libm("pow", 2)(abs(x), float(n)), x if n % 2 else 1)

    values = [*corners, np.array([0, 1, -1, 2, -2, 3, -3, 2**24 + 1, 2**63 - 1, -(2**63)])]
    grids = in_a_body(f"%r = math.fpowi %a, %b : {type_}, i64", [type_, "i64"], type_, values, scalars=True)
    assert_right(grids, values, rounding(format_, power), nearly(format_))


def test_conversions_between_floats():
    for source, target in permutations(FORMATS.values(), 2):
        op = (
            "extf" if source.width < target.width else "truncf" if source.width > target.width else "convertf"
        )
        body, values = f"%r = arith.{op} %a : {source.name} to {target.name}", [source.corners()]
        assert_right(in_a_body(body, [source.name], target.name, values), values, target.rounded)


@pytest.mark.parametrize("type_", FORMATS)
def test_conversions_to_and_from_integers(type_):
    format_ = FORMATS[type_]

    def truncated(least, width, x):
        fits = math.isfinite(x) and least <= int(x) < least + 2**width
        return (int(x) + 2 ** (width - 1)) % 2**width - 2 ** (width - 1) if fits else POISON

    for width in (8, 32, 64):
        half = 2 ** (width - 1)
        limits = [format_.rounded(Fraction(x)) for x in (half, -half, 2 * half, half - 1, -half - 1)]
        floats = [np.concatenate([format_.corners(), np.array(limits).astype(format_.corners().dtype)])]
        integers = [np.array([0, 1, -1, half - 1, -half, 1 - half], f"i{width // 8}")]
        for sign, least in (("si", -half), ("ui", 0)):
            grids = in_a_body(f"%r = arith.fpto{sign} %a : {type_} to i{width}", [type_], f"i{width}", floats)
            assert_right(grids, floats, partial(truncated, least, width))
            grids = in_a_body(
                f"%r = arith.{sign}tofp %a : i{width} to {type_}", [f"i{width}"], type_, integers
            )
            modulus = 2**width
            assert_right(
                grids, integers, lambda n, a=least, m=modulus: format_.rounded(Fraction((n - a) % m + a))
            )


@pytest.mark.parametrize(("narrow", "wide"), [("f4E2M1FN", "f32"), ("f8E4M3FN", "bf16"), ("f8E5M2", "f16")])
def test_scaling(narrow, wide):
    """By the expansions in the ops' documentation. The scales are all the kinds that `f8E8M0FNU` has."""
    scales = np.array([0, 1, 120, 127, 130, 254, 255], np.uint8).view("float8_e8m0fnu")
    small, large = FORMATS[narrow], FORMATS[wide]
    multiply, quotient = (rounding(large, ARITHMETIC[f"arith.{name}"][1]) for name in ("mulf", "divf"))
    values = [small.corners(), scales]
    body = f"%r = arith.scaling_extf %a, %b : {narrow}, f8E8M0FNU to {wide}"
    grids = in_a_body(body, [narrow, "f8E8M0FNU"], wide, values)
    assert_right(grids, values, lambda x, scale: multiply(x, large.rounded(scale)))
    values = [large.corners(), scales]
    body = f"%r = arith.scaling_truncf %a, %b : {wide}, f8E8M0FNU to {narrow}"
    grids = in_a_body(body, [wide, "f8E8M0FNU"], narrow, values)
    assert_right(grids, values, lambda x, scale: small.rounded(quotient(x, large.rounded(scale))))


@pytest.mark.parametrize("type_", USUAL)
@pytest.mark.parametrize(
    ("name", "other", "may_signal"),
    [("math.powf", 0, True), ("arith.maxnumf", 1, True), ("arith.maximumnumf", 1, False)],
)
def test_only_a_signalling_nan_may_reach_the_result_and_only_where_c_lets_it(name, other, may_signal, type_):
    corners = FORMATS[type_].corners()
    nans = corners[[math.isnan(x) for x in numbers(corners)]][[0, -1]]
    entry = load(elementwise(f"%r = {name} %a, %b : {type_}", [type_] * 2, [type_])).entry()
    (result,) = evaluate(entry, [nans, np.full(2, other, nans.dtype)], BOUNDED).results
    assert numbers(result.data) == [1, 1]
    assert admitted(result, nans[[0, 0]]).tolist() == [False, may_signal]

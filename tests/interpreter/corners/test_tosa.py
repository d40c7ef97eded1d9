"""TOSA's elementwise operators at their corners, against the specification's pseudocode, version 1.0."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from tests.interpreter.corners import test_real, test_whole
from tests.interpreter.corners.formats import FORMATS, POISON, USUAL, numbers
from tests.interpreter.corners.grids import assert_right, in_tosa
from tests.interpreter.corners.test_real import extreme, libm, nearly, operands_for, rounding
from tests.interpreter.test_integers import Int

REAL = test_real.EXACT | test_real.APPROXIMATE
NO_SHIFT = "%shift = arith.constant dense<0> : tensor<1xi8>"


def power(x, y):
    allowed = math.isfinite(x) and math.isfinite(y) and (x > 0 or (x == 0 and y > 0))
    return libm("pow", 2)(x, y) if allowed else POISON


def sigmoid(x):
    with mpmath.workprec(100):
        return x if x != x else float(1 / (1 + mpmath.exp(-min(max(x, -1000), 1000))))


FLOATS = {
    **{
        f"{name} %a": REAL[f"math.{name}"][1]
        for name in ("ceil", "floor", "cos", "sin", "erf", "exp", "log", "rsqrt", "tanh")
    },
    "abs %a": abs,
    "reciprocal %a": lambda x: REAL["arith.divf"][1](1.0, x),
    "sigmoid %a": sigmoid,
    "add %a, %b": REAL["arith.addf"][1],
    "sub %a, %b": REAL["arith.subf"][1],
    "pow %a, %b": power,
    "maximum %a, %b": extreme(max),
    "minimum %a, %b": extreme(min),
    "maximum %a, %b nan_mode<IGNORE>": extreme(max, skips_nan=True),
    "minimum %a, %b nan_mode<IGNORE>": extreme(min, skips_nan=True),
}
COMPARISONS = {
    "equal": lambda a, b: a == b,
    "greater": lambda a, b: a > b,
    "greater_equal": lambda a, b: a >= b,
}


@pytest.mark.parametrize("spelled", FLOATS)
def test_floats(spelled):
    arity = spelled.count("%")
    for type_ in USUAL:
        format_, values = FORMATS[type_], operands_for(FORMATS[type_], arity)
        if spelled.startswith("pow"):  # a subnormal may be flushed, and so break a REQUIRE
            values = [x[[abs(n) != format_.least for n in numbers(x)]] for x in values]
        grids = in_tosa(f"tosa.{spelled} : ({{}})", [type_] * arity, type_, values)
        assert_right(grids, values, rounding(format_, FLOATS[spelled]), nearly(format_))


@pytest.mark.parametrize("type_", USUAL)
def test_floats_with_constants(type_):
    format_, one = FORMATS[type_], [FORMATS[type_].corners()]
    grids = in_tosa("tosa.mul %a, %b, %shift : ({}, tensor<1xi8>)", [type_] * 2, type_, one * 2, NO_SHIFT)
    assert_right(grids, one * 2, rounding(format_, REAL["arith.mulf"][1]))
    point = f"tensor<1x{type_}>"
    zero = f"%zero = arith.constant dense<0.0> : {point}"
    grids = in_tosa(f"tosa.negate %a, %zero, %zero : ({{}}, {point}, {point})", [type_], type_, one, zero)
    assert_right(grids, one, lambda x: -x)
    for mode, skips_nan in (("PROPAGATE", False), ("IGNORE", True)):
        limits = f"min_val = -1.5 : {type_}, max_val = 2.0 : {type_}, nan_mode = #tosa.nan_mode<{mode}>"
        grids = in_tosa(f'"tosa.clamp"(%a) <{{{{{limits}}}}}> : ({{}})', [type_], type_, one)
        larger, smaller = (extreme(pick, skips_nan=skips_nan) for pick in (max, min))
        assert_right(grids, one, lambda x, larger=larger, smaller=smaller: smaller(larger(x, -1.5), 2.0))


@pytest.mark.parametrize("name", COMPARISONS)
def test_comparisons(name):
    for type_ in (*USUAL, "i32"):
        values = [FORMATS[type_].corners() if type_ in FORMATS else test_whole.corners(type_)] * 2
        assert_right(
            in_tosa(f"tosa.{name} %a, %b : ({{}})", [type_] * 2, "i1", values), values, COMPARISONS[name]
        )


@pytest.mark.parametrize("source", [*USUAL, "f8E4M3FN", "f8E5M2", "i1", "i8", "i16", "i32"])
def test_cast(source):
    values = [FORMATS[source].corners() if source in FORMATS else test_whole.corners(source)]

    def to_integer(x, width):
        if source not in FORMATS:
            return Int(int(x), width).s
        return POISON if x != x else round(min(max(x, -(2 ** (width - 1))), 2 ** (width - 1) - 1))

    oracles = {
        "i1": lambda x: x != 0,
        **{f"i{width}": lambda x, width=width: to_integer(x, width) for width in (8, 16, 32)},
        **{
            name: lambda x, name=name: FORMATS[name].rounded(x * 1.0)
            for name in (*USUAL, "f8E4M3FN", "f8E5M2")
        },
    }
    for target, oracle in oracles.items():
        assert_right(in_tosa("tosa.cast %a : ({})", [source], target, values), values, oracle)


def fitting(value, like):
    return value if like.fits(value, signed=True) else POISON


def shift(function):
    return lambda a, b: function(a, b.s) if 0 <= b.s < a.w else POISON


INTEGERS = {
    "abs %a": lambda a: fitting(abs(a.s), a),
    "bitwise_not %a": lambda a: ~a.s,
    "clz %a": lambda a: a.w - a.u.bit_length(),
    "add %a, %b": lambda a, b: fitting(a.s + b.s, a),
    "sub %a, %b": lambda a, b: fitting(a.s - b.s, a),
    "intdiv %a, %b": lambda a, b: math.trunc(Fraction(a.s, b.s)),
    "maximum %a, %b": lambda a, b: max(a.s, b.s),
    "minimum %a, %b": lambda a, b: min(a.s, b.s),
    "bitwise_and %a, %b": lambda a, b: a.s & b.s,
    "bitwise_or %a, %b": lambda a, b: a.s | b.s,
    "bitwise_xor %a, %b": lambda a, b: a.s ^ b.s,
    "logical_left_shift %a, %b": shift(lambda a, n: a.u << n),
    "logical_right_shift %a, %b": shift(lambda a, n: a.u >> n),
    "arithmetic_right_shift %a, %b round(false)": shift(lambda a, n: a.s >> n),
    "arithmetic_right_shift %a, %b round(true)": shift(lambda a, n: (a.s >> n) + (n and a.s >> (n - 1) & 1)),
}


@pytest.mark.parametrize("spelled", INTEGERS)
def test_integers(spelled):
    arity = spelled.count("%")
    for width in (32, 64) if "intdiv" in spelled else (8, 16, 32, 64):
        type_ = f"i{width}"
        values = [test_whole.corners(type_)] * arity
        if "intdiv" in spelled:
            values[1] = values[1][~np.isin(values[1], (0, -1))]

        def oracle(*operands, width=width):
            answer = INTEGERS[spelled](*(Int(x, width) for x in operands))
            return answer if answer is POISON else Int(answer, width).s

        assert_right(in_tosa(f"tosa.{spelled} : ({{}})", [type_] * arity, type_, values), values, oracle)


@pytest.mark.parametrize(
    ("type_", "amount"), [("i8", 0), ("i16", 0), ("i32", 0), ("i32", 1), ("i32", 31), ("i32", 63)]
)
def test_integer_products(type_, amount):
    def product(a, b):
        return fitting((a * b + 2 ** (amount - 1)) >> amount, Int(0, 32)) if amount else Int(a * b, 32).s

    values, before = [test_whole.corners(type_)] * 2, NO_SHIFT.replace("<0>", f"<{amount}>")
    grids = in_tosa("tosa.mul %a, %b, %shift : ({}, tensor<1xi8>)", [type_] * 2, "i32", values, before)
    assert_right(grids, values, product)


@pytest.mark.parametrize(("width", "point"), [(8, 0), (8, -128), (8, 127), (16, 0), (32, 0)])
def test_integer_negation(width, point):
    def negated(x):
        return (
            POISON
            if x == -(2**31)
            else min(max(point - x + point, -(2 ** (width - 1))), 2 ** (width - 1) - 1)
        )

    type_, values = f"tensor<1xi{width}>", [test_whole.corners(f"i{width}")]
    before = f"%zp = arith.constant dense<{point}> : {type_}"
    op = f"tosa.negate %a, %zp, %zp : ({{}}, {type_}, {type_})"
    assert_right(in_tosa(op, [f"i{width}"], f"i{width}", values, before), values, negated)

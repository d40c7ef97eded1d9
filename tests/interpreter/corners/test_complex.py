"""The complex ops at the corners of each part: against mpmath where all is finite, and C's Annex G elsewhere."""

import cmath
import math
from itertools import product

import mpmath
import numpy as np
import pytest

from refinterp.ir.types import element_type
from tests.interpreter.corners.formats import FORMATS, INF, NAN, USUAL, numbers
from tests.interpreter.corners.grids import assert_right, in_a_body, same
from tests.interpreter.corners.test_real import ARITHMETIC, libm, nearly, rounding

REAL_RESULT = ("abs", "angle", "re", "im")
UNARY = {
    **{
        name: getattr(mpmath, name)
        for name in ("exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "tanh", "tan")
    },
    "rsqrt": lambda z: 1 / mpmath.sqrt(z),
    "sign": mpmath.sign,
    "abs": abs,
}
BINARY = {
    "div": lambda z, w: z / w,
    "pow": mpmath.power,
    "atan2": lambda y, x: -1j * mpmath.log((x + 1j * y) / mpmath.sqrt(x * x + y * y)),
}
# Along which axis each grows exponentially. Far out, mpmath would need as many bits as the operand is large.
GROWS = {"exp": "real", "expm1": "real", "tanh": "real", "sin": "imag", "cos": "imag", "tan": "imag"}


def plane(type_, reals, imaginaries):
    values = [complex(*parts) for parts in product(reals, imaginaries)]
    return np.array(values, element_type(f"complex<{type_}>").dtype)


def signed(format_, *sizes):
    return [format_.rounded(sign * size) for size in sizes for sign in (1, -1)]


def grids(name, type_, values):
    z = f"complex<{type_}>"
    result = type_ if name in REAL_RESULT else "i1" if name.endswith("eq") else z
    body = f"%r = complex.{name} {', '.join(['%a', '%b'][: len(values)])} : {z}"
    return in_a_body(body, [z] * len(values), result, values)


def rounded(format_, value):
    def part(x):
        x = mpmath.mpf(x)
        return format_.rounded(float(x) if abs(x) < 2**1025 else math.copysign(INF, mpmath.sign(x)))

    return part(value) if isinstance(value, mpmath.mpf) else complex(part(value.real), part(value.imag))


def within(format_, ulps, size=None):
    """Part by part, unless `size` gives the magnitude whose ulps count."""

    def agrees(got, right):
        return all(
            a == b
            or abs(a - b)
            <= ulps * max((size(right) if size else abs(b)) / 2**format_.mantissa_bits, format_.least)
            < INF
            for a, b in ((got.real, right.real), (got.imag, right.imag))
        )

    return agrees


@pytest.mark.parametrize("type_", USUAL)
@pytest.mark.parametrize("name", UNARY)
def test_functions_of_finite_operands(name, type_):
    format_ = FORMATS[type_]
    small = 2.0 ** -(format_.mantissa_bits + 2) * 1.25
    parts = signed(format_, 0.0, format_.least, small, 1.0, 2.5, format_.largest)
    values = [plane(type_, parts, parts)]

    def oracle(z):
        if (z == 0 and name in ("log", "rsqrt")) or (z == -1 and name == "log1p"):
            return None
        # mpmath has one zero. Each function commutes with conjugation, which picks the side of a cut.
        parts = {"real": z.real, "imag": abs(z.imag)}
        if name in GROWS:
            parts[GROWS[name]] = min(max(parts[GROWS[name]], -5000), 5000)
        with mpmath.workprec(2 * (format_.bias + format_.mantissa_bits) + 100):
            value = UNARY[name](mpmath.mpc(**parts))
            value = value if name == "abs" else mpmath.mpc(value)
            return rounded(format_, value.conjugate() if math.copysign(1, z.imag) < 0 else value)

    assert_right(grids(name, type_, values), values, oracle, within(format_, 4 if type_ == "f64" else 1))


@pytest.mark.parametrize("type_", USUAL)
@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_finite_operands(name, type_):
    format_ = FORMATS[type_]
    first = plane(
        type_,
        [*signed(format_, format_.least, format_.largest), -1.5],
        [format_.least, -0.75, format_.largest],
    )
    second = plane(type_, [0.5, -1.0, 2.0], [0.0, 0.25]) if name == "pow" else first[::2]
    values = [first, second]

    def oracle(z, w):
        with mpmath.workprec(4 * (format_.bias + format_.mantissa_bits) + 100):
            z, w = mpmath.mpc(z), mpmath.mpc(w)
            if name == "atan2" and abs(z * z + w * w) < abs(z * z) / 2**20:  # at a pole
                return None
            value = rounded(format_, BINARY[name](z, w))
        return value if cmath.isfinite(value) else None

    agrees = within(format_, 4 if type_ == "f64" else 1, lambda z: max(abs(z.real), abs(z.imag)))
    assert_right(grids(name, type_, values), values, oracle, agrees)


@pytest.mark.parametrize("type_", USUAL)
def test_an_integer_power_keeps_every_bit_of_its_exponent(type_):
    values = [
        plane(type_, [0.0], [1.0, -1.0]),
        np.array([0, 1, -1, 2, 257, 2049, 2**24 + 1, 2**31 - 1, -(2**31)], np.int32),
    ]
    z = f"complex<{type_}>"
    results = in_a_body(f"%r = complex.powi %a, %b : {z}, i32", [z, "i32"], z, values)
    assert_right(results, values, lambda z, n: z ** (n % 4), within(FORMATS[type_], 1, abs))


@pytest.mark.parametrize("type_", USUAL)
def test_ops_on_each_part(type_):
    format_ = FORMATS[type_]
    corners = numbers(format_.corners(few=True))[:-2]
    one, two = [plane(type_, corners, corners)], [plane(type_, corners, [-0.0, format_.largest, NAN])] * 2
    add, subtract = (rounding(format_, ARITHMETIC[f"arith.{name}"][1]) for name in ("addf", "subf"))
    for name, values, oracle in (
        ("re", one, lambda z: z.real),
        ("im", one, lambda z: z.imag),
        ("neg", one, lambda z: -z),
        ("conj", one, complex.conjugate),
        ("add", two, lambda z, w: complex(add(z.real, w.real), add(z.imag, w.imag))),
        ("sub", two, lambda z, w: complex(subtract(z.real, w.real), subtract(z.imag, w.imag))),
        ("eq", two, lambda z, w: z == w),
        ("neq", two, lambda z, w: z != w),
    ):
        assert_right(grids(name, type_, values), values, oracle)
    for name, function in (("angle", libm("atan2", 2)), ("abs", libm("hypot", 2))):
        oracle = rounding(format_, lambda z, function=function: function(z.imag, z.real))
        assert_right(grids(name, type_, one), one, oracle, nearly(format_))


@pytest.mark.parametrize("type_", USUAL)
def test_a_product_is_the_usual_formula(type_):
    format_ = FORMATS[type_]
    parts = [-0.0, format_.least, -1.5, format_.largest, INF]
    values = [plane(type_, parts, parts)] * 2
    add, subtract, times = (
        rounding(format_, ARITHMETIC[f"arith.{name}"][1]) for name in ("addf", "subf", "mulf")
    )

    def oracle(z, w):
        real = subtract(times(z.real, w.real), times(z.imag, w.imag))
        return complex(real, add(times(z.real, w.imag), times(z.imag, w.real)))

    assert_right(grids("mul", type_, values), values, oracle)


def moved(function, before=0, after=0):
    """Adding a real number must keep the sign of a zero imaginary part."""
    return lambda z: complex((w := function(complex(z.real + before, z.imag))).real + after, w.imag)


ANNEX_G = {
    **{name: getattr(cmath, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "tanh")},
    "expm1": moved(cmath.exp, after=-1),
    "log1p": moved(cmath.log, before=1),
    "rsqrt": lambda z: 0j if cmath.isinf(z) else complex(NAN, NAN),
}


@pytest.mark.parametrize("type_", USUAL)
@pytest.mark.parametrize("name", ANNEX_G)
def test_infinities_and_nans(name, type_):
    """Python's cmath has its own tables of these cases, and raises where C signals."""
    format_, parts = FORMATS[type_], [0.0, -0.0, 2.0, -2.0, INF, -INF, NAN]
    values = plane(type_, parts, parts)
    values = [values[~np.isfinite(values)]]

    def oracle(z):
        try:
            value = ANNEX_G[name](z)
        except ValueError:
            return None
        if name.startswith("tan") and cmath.isnan(z) and 0 in (z.real, z.imag):
            return None  # the editions of C differ
        return complex(format_.rounded(value.real), format_.rounded(value.imag))

    def agrees(got, right):
        unsigned = math.isnan(right.real) or math.isnan(right.imag)  # C then leaves the other's sign open
        pairs = (got.real, right.real), (got.imag, right.imag)
        return all(a == b or (unsigned and same(abs(a), abs(b))) for a, b in pairs)

    assert_right(grids(name, type_, values), values, oracle, agrees)


@pytest.mark.parametrize("type_", USUAL)
def test_quotients_of_zeros_and_infinities(type_):
    """For C, a number with an infinite part is infinite, whatever the other is."""
    values = [plane(type_, [0.0, 1.5, -INF], [0.0, INF, NAN])] * 2

    def kind(z):
        return "infinite" if cmath.isinf(z) else "nan" if cmath.isnan(z) else "finite" if z else "zero"

    sizes = ["zero", "finite", "infinite"]
    for grid in grids("div", type_, values):
        for (z, w), quotient in zip(product(*map(numbers, values)), grid.data.flat, strict=True):
            if "nan" in (kind(z), kind(w)) or kind(z) == kind(w) != "finite":
                assert kind(quotient) == "nan" or w == 0, (z, w)
            else:
                larger = np.sign(sizes.index(kind(z)) - sizes.index(kind(w)))
                assert kind(quotient) == sizes[1 + larger], (z, w)

"""Each float type from its definition: its corners, and how a real number is rounded to it."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from refinterp.ir.types import FLOAT_TYPES
from tests.interpreter import test_conversions

INF, NAN = math.inf, math.nan
POISON = object()


@dataclass(frozen=True)
class Format:
    name: str
    exponent_bits: int
    mantissa_bits: int
    bias: int
    reserved: int  # how many of the last non-negative patterns are not numbers

    @property
    def width(self):
        return 1 + self.exponent_bits + self.mantissa_bits

    @property
    def least_normal(self):
        return 2.0 ** (1 - self.bias)

    @property
    def least(self):
        return 2.0 ** (1 - self.bias - self.mantissa_bits)

    @property
    def largest(self):
        exponent, mantissa = divmod(2 ** (self.width - 1) - 1 - self.reserved, 2**self.mantissa_bits)
        return math.ldexp(1 + mantissa / 2**self.mantissa_bits, exponent - self.bias)

    def rounded(self, x, to_integer=round):
        """Takes a float or a fraction. `round` takes a tie to the even neighbour."""
        if x != x:
            return NAN if self.width >= 8 else POISON
        sign = math.copysign(1, x) if isinstance(x, float) else -1.0 if x < 0 else 1.0
        if isinstance(x, Fraction) or math.isfinite(x):
            x = Fraction(x)
            exponent = x.numerator.bit_length() - x.denominator.bit_length()
            exponent -= abs(x) < Fraction(2) ** exponent
            gap = Fraction(2) ** (max(exponent, 1 - self.bias) - self.mantissa_bits)
            x = to_integer(x / gap) * gap
            if abs(x) <= self.largest:
                return 0.0 if x == 0 and "UZ" in self.name else math.copysign(x, sign)
            if to_integer(Fraction(3, 4) * int(sign)) == 0:  # it rounds this side towards zero
                return sign * self.largest
        return sign * INF if "FN" not in self.name else NAN if self.width == 8 else sign * self.largest

    def corners(self, *, few=False):
        """A native array, with both signs of each. The last two are signalling NaNs, if the type has any."""
        sizes = [0.0, self.least, 1.0, self.largest, INF, NAN]
        sizes += [] if few else [self.least_normal, 0.5, 1.5, 2.0, 3.0, 1 - 2.0 ** -(self.mantissa_bits + 1)]
        values = [self.rounded(sign * size) for size in sizes for sign in (1, -1)]
        values = {repr(x): x for x in values if x is not POISON}.values()
        array = np.array(list(values)).astype(FLOAT_TYPES[self.name].dtype)
        if self.reserved < 4:
            return array
        infinities = np.array([INF, -INF]).astype(array.dtype)
        return np.concatenate([array, (infinities.view(f"u{array.itemsize}") + 1).view(array.dtype)])


FORMATS = {
    name: Format(name, *fields)
    for name, fields in {
        "f64": (11, 52, 1023, 2**52),
        "f32": (8, 23, 127, 2**23),
        **test_conversions.FORMATS,
    }.items()
}
USUAL = ("f64", "f32", "f16", "bf16")


def numbers(array):
    """As Python's numbers, with each NaN quiet."""
    with np.errstate(invalid="ignore"):
        values = array.tolist() if array.dtype.kind in "biuc" else array.astype(np.float64).tolist()
    return [math.copysign(NAN, x) if isinstance(x, float) and x != x else x for x in values]

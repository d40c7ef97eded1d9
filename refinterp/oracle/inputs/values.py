"""Arrays drawn at random: ordinary ones, ones over a type's whole range, and the edges to put into them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from refinterp.ir.types import INDEX, Array, ComplexType, ElementType, FloatType, IntType
from refinterp.oracle.inputs.demands import Domain
from refinterp.oracle.inputs.thresholds import Number

_MOST_THRESHOLDS = 24  # of one input


@dataclass(frozen=True)
class Spread:
    """The values of an input that has no domain of its own."""

    ints: tuple[int, int]
    floats: tuple[float, float] | None  # None is the standard normal


def draw(
    random: np.random.Generator,
    shape: tuple[int, ...],
    element: ElementType,
    spread: Spread,
    domain: Domain | None,
) -> Array:
    if isinstance(element, IntType):
        low, high = spread.ints
        low, high = (max(low, 0), min(high, 15)) if element == INDEX else (low, high)
        return draw_ints(random, shape, element, domain or Domain(low, high))
    if isinstance(element, ComplexType):
        real, imaginary = (draw(random, shape, element.part, spread, domain) for _ in range(2))
        return np.asarray(real + 1j * imaginary, element.dtype)
    # A scalar is as a rule a scale, and the one type with no sign has no zero either.
    positive = (0.25, 1.0) if (not shape and not spread.floats) or element.name.endswith("FNU") else None
    bounds = (domain.low, domain.high) if domain else positive or spread.floats
    values = random.uniform(*bounds, size=shape) if bounds else random.standard_normal(shape)
    return np.asarray(np.clip(values, -element.max, element.max)).astype(element.dtype)


def draw_bits(
    random: np.random.Generator, shape: tuple[int, ...], element: IntType, held: FloatType, spread: Spread
) -> Array:
    """Integers whose bytes are those of ordinary floats."""
    size = math.prod(shape) * element.itemsize
    floats = draw(random, (-(-size // held.dtype.itemsize),), held, spread, None)
    return floats.view(np.uint8)[:size].view(element.dtype).reshape(shape)


def draw_ints(random: np.random.Generator, shape: tuple[int, ...], element: IntType, domain: Domain) -> Array:
    low, high = ends(element, domain)
    if domain.unique and shape and high - low >= max(shape) - 1:
        order = low + random.permutation(high - low + 1)
        return np.resize(order, shape).astype(element.dtype)
    values = np.asarray(random.integers(low, high, shape, np.uint64 if high >= 2**63 else np.int64, True))
    if domain.divisor:
        values = np.where((values == 0) | (values == -1), high, values)
    return values.astype(element.dtype)


def ends(element: IntType, domain: Domain) -> tuple[int, int]:
    least, greatest = element.limits(signed=not element.unsigned and element.width > 1)
    if element == INDEX:  # it has only 32 bits on some targets
        least, greatest = -(2**31), 2**31 - 1
    low, high = (int(min(max(end, least), greatest)) for end in (domain.low, max(domain.low, domain.high)))
    return low, high


def widest(domain: Domain | None, bits: int = 64) -> Domain:
    """All that is valid, up to a number of bits. The range of a divisor's domain is only what is usual."""
    if domain and not domain.divisor:
        return domain
    return Domain(-(2**bits), 2**bits, divisor=domain is not None)


def edges(element: ElementType, thresholds: Sequence[Number], domain: Domain | None) -> tuple[Array, Array]:
    """Values worth trying: the moderate ones, and those that would drown any other in a sum."""
    thresholds = list(dict.fromkeys(thresholds))[:_MOST_THRESHOLDS]
    if isinstance(element, IntType):
        return _integer_edges(element, thresholds, widest(domain)), np.empty(0, element.dtype)
    if isinstance(element, ComplexType):  # no one rule says what their arithmetic makes of an infinity
        return np.empty(0, element.dtype), np.empty(0, element.dtype)
    with np.errstate(all="ignore"):
        exact = np.clip(np.array(thresholds, np.float64), -element.max, element.max).astype(element.dtype)
        beside = [
            np.nextafter(exact, np.array(end).astype(element.dtype)) for end in (-element.max, element.max)
        ]
        # The next value may be too near to tell, once it has been scaled and rounded.
        clear = [exact.astype(np.float64) * factor for factor in (1.25, 0.875)]
        special = [math.inf, -math.inf] * element.has_inf + [math.nan] * element.has_nan
        listed = [*special, *np.concatenate([exact, *clear, *beside], dtype=np.float64), 0.0, -0.0, 1.0, -1.0]
        values = np.array(listed)
        values = np.where(np.isfinite(values), np.clip(values, -element.max, element.max), values)
        pool = values.astype(element.dtype)
        pool = pool[np.sort(np.unique(pool.view(f"u{pool.itemsize}"), return_index=True)[1])]
        moderate = np.abs(pool.astype(np.float64)) <= max(math.sqrt(element.max), min(element.max, 1024))
    return pool[moderate], pool[~moderate]


def _integer_edges(element: IntType, thresholds: Sequence[Number], domain: Domain) -> Array:
    low, high = ends(element, domain)
    near = [round(t) + step for step in (0, 1, -1) for t in thresholds if math.isfinite(t)]
    # A threshold in the upper half of the unsigned range is a negative number of a signless type.
    near = [n - 2**element.width if high < n < 2**element.width else n for n in near]
    listed = dict.fromkeys([*near, low, high, 0, -1, 1, low + 1, high - 1])
    valid = [n for n in listed if low <= n <= high and not (domain.divisor and n == 0)]
    return np.array([] if domain.unique else valid, element.dtype)


def sprinkled(random: np.random.Generator, array: Array, pool: Array, count: int, start: int) -> Array:
    """`array` with `count` elements replaced by those of `pool` in turn, from `start` on."""
    changed = array.copy()
    changed.flat[random.choice(array.size, count, replace=False)] = pool[
        (start + np.arange(count)) % pool.size
    ]
    return changed

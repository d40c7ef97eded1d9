"""One result held against its reference, element by element."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from refinterp.interpreter import FloatBounds, Tensor
from refinterp.interpreter.iteration import BLOCK, cuts
from refinterp.ir.types import Array, IntType, element_of
from refinterp.oracle.acceptance import admitted, defined, differing, ulps_between
from refinterp.oracle.patterns import find_patterns
from refinterp.oracle.spread import Landing
from refinterp.verdict import Verdict

_SHOWN = 3


def _text(value: Any) -> str:
    """A native scalar, in the fewest digits that identify it."""
    return str(value if value.dtype.kind in "biufc" else value.astype(np.float32))


@dataclass(frozen=True)
class WrongElement:
    """Values are text, which JSON can hold even for NaN."""

    index: tuple[int, ...]
    actual: str
    expected: str
    interval: tuple[str, str] | None  # None if only `expected` will do
    may_be_nan: bool
    proven: bool  # whether it is outside its bounds, and not only suspect
    ulps: int | None  # from the reference; None for integers, and between NaN and a number

    def __str__(self) -> str:
        allowed = self.expected if self.interval is None else "in [{}, {}]".format(*self.interval)
        verb = "must be" if self.proven else "not"
        line = f"[{','.join(map(str, self.index))}]  got {self.actual}, {verb} {allowed}"
        line += " or NaN" if self.may_be_nan else ""
        if not self.ulps:
            return line
        return f"{line} ({self.ulps:,} ULP {'away' if self.interval is None else f'from {self.expected}'})"


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every mask has the result's shape, and so has `actual`."""

    name: str
    reference: Tensor
    actual: Array
    landing: Landing | None = None  # for outputs that differ, and lie inside their bounds

    def _far(self, verdict: Verdict) -> Array:
        far = self.landing.far if self.landing and self.landing.verdict is verdict else None
        if far is None:
            return np.broadcast_to(False, self.expected.shape)
        return far if far.ndim == self.expected.ndim else np.asarray(far.any(-1))

    @property
    def wide(self) -> Array:
        """The elements that are far off, where legal executions may be too."""
        return self._far(Verdict.INCONCLUSIVE)

    @property
    def suspect(self) -> Array:
        """The elements that are inside their bounds, but far from where legal executions land."""
        return self._far(Verdict.SUSPECT)

    @property
    def expected(self) -> Array:
        return self.reference.data

    @property
    def undefined(self) -> Array:
        return np.asarray(~defined(self.reference))

    @cached_property
    def differs(self) -> Array:
        return differing(self.reference, self.actual)

    @cached_property
    def wrong(self) -> Array:
        if self.landing is not None:
            return np.broadcast_to(False, self.expected.shape)
        if self.reference.bounds is None or not self.differs.any():
            return self.differs
        return np.asarray(~admitted(self.reference, self.actual))

    @property
    def wrong_count(self) -> int:
        return int(np.count_nonzero(self.wrong))

    @cached_property
    def patterns(self) -> tuple[str, ...]:
        if self.landing is None:
            return find_patterns(self.reference, self.actual, self.wrong)
        return find_patterns(replace(self.reference, bounds=None), self.actual, self.suspect)

    @cached_property
    def worst_ulps(self) -> float:
        """The greatest distance of any defined element from the reference."""
        element, most = element_of(self.reference.type), 0.0
        for where in cuts(self.expected.shape):
            differs = self.differs[where]
            ulps = ulps_between(self.expected[where][differs], self.actual[where][differs], element)
            most = max(most, float(ulps.max(initial=0)))
        return most

    def worst_elements(self) -> list[WrongElement]:
        """The wrong elements that are furthest from the reference."""
        places = np.flatnonzero(self.wrong if self.landing is None else self.suspect)
        worst: list[tuple[float, int]] = []
        for start in range(0, places.size, BLOCK):
            part = places[start : start + BLOCK]
            where = np.unravel_index(part, self.expected.shape) if self.expected.ndim else np.newaxis
            ulps = ulps_between(self.expected[where], self.actual[where], element_of(self.reference.type))
            worst += [(-ulps[k], part[k]) for k in np.argsort(-ulps, kind="stable")[:_SHOWN]]
        return [
            self._element(tuple(map(int, np.unravel_index(place, self.expected.shape))), float(-ulps))
            for ulps, place in sorted(worst)[:_SHOWN]
        ]

    def _element(self, index: tuple[int, ...], ulps: float) -> WrongElement:
        def at(array: Array) -> Any:
            return np.broadcast_to(array, self.wrong.shape)[index]

        expected, bounds = _text(self.expected[index]), None if self.landing else self.reference.bounds
        interval, may_be_nan = None, False
        if bounds is not None:
            with np.errstate(all="ignore"):
                lo, hi = (_text(at(end).astype(self.expected.dtype)) for end in (bounds.lo, bounds.hi))
            interval = None if lo == hi == expected else (lo, hi)
            may_be_nan = isinstance(bounds, FloatBounds) and bool(at(bounds.nan)) and lo != "nan"
        counted = math.isfinite(ulps) and not isinstance(element_of(self.reference.type), IntType)
        return WrongElement(
            index,
            _text(self.actual[index]),
            expected,
            interval,
            may_be_nan,
            not self.landing,
            int(ulps) if counted else None,
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "shape": list(self.expected.shape),
            "elements": self.expected.size,
            "wrong": self.wrong_count,
            "differing": int(np.count_nonzero(self.differs)),
            "undefined": int(np.count_nonzero(self.undefined)),
            "wide": int(np.count_nonzero(self.wide)),
            "spread": self.landing and self.landing.to_json(),
            "worst": [vars(element) for element in self.worst_elements()],
            "patterns": list(self.patterns),
        }

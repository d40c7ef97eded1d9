"""Choices of the dynamic sizes: an ordinary one, and others on both sides of the usual tile widths."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from refinterp.ir.affine import Dim, Sym
from refinterp.ir.nodes import Operation, Value
from refinterp.ir.program import Entry
from refinterp.ir.sizes import structural_scalars
from refinterp.ir.types import IntType, ShapedType
from refinterp.oracle.inputs.constraints import Constraint, Need, solve, value_of
from refinterp.oracle.inputs.demands import declared_extents
from refinterp.oracle.inputs.shape_rules import follow
from refinterp.oracle.inputs.shapes import Sizes

# By the most dynamic dims in any input. None is a whole number of vectors, so every loop has a remainder.
_ORDINARY = {
    2: (17, 19, 21, 23, 27, 29, 33, 35, 37),
    3: (7, 9, 10, 11, 13, 17, 19),
    4: (3, 5, 6, 7, 9, 11),
}
_UNIFORM = (8, 4, 2, 1)  # equal sizes meet most of the ties that no rule knows of
_LADDER = (521, 1, 101, 23, 6, 199, 3, 47, 13)  # one between each two powers of two
_LARGE = (263, 269, 271, 277, 281, 283, 293)
_WHOLE_TILES = (256, 64, 128, 32)
_LARGEST_THRESHOLD = 4095
_TERMS_AN_ELEMENT = 16  # the terms of a sum cost less than elements that are stored and judged


@dataclass(frozen=True, eq=False)
class Sizing:
    """One value for each size that matters. Offsets get none: `complete_scalars` places those."""

    entry: Entry
    sizes: Sizes
    solution: Mapping[int, Any]

    def extents(self, value: Value) -> tuple[int, ...]:
        if value not in self.sizes.shapes:
            return declared_extents(value)
        return tuple(int(value_of(size, self.solution)) for size in self.sizes.shapes[value])

    @cached_property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        return tuple(self.extents(port.value) if port.value else () for port in self.entry.inputs)

    @cached_property
    def scalars(self) -> dict[int, int]:
        """The inputs that the solution gives, by position."""
        numbers = {
            position: self.sizes.numbers.get(port.value)
            for position, port in enumerate(self.entry.inputs)
            if port.value and isinstance(port.type, IntType)
        }
        return {
            position: int(self.solution[number.position])
            for position, number in numbers.items()
            if isinstance(number, Sym) and number.position in self.solution
        }

    def work(self, operations: Sequence[Operation]) -> int:
        """A rough measure, in elements, of what it takes to run the program and judge it."""
        return sum(map(math.prod, self.shapes)) + sum(map(self._work_of, operations))

    def _work_of(self, op: Operation) -> int:
        made = sum(
            math.prod(self.extents(value)) for value in op.results if isinstance(value.type, ShapedType)
        )
        shapes = list(map(self.extents, op.operands))
        loops = {
            index.position: size
            for map_, shape in zip(op.attributes.get("indexing_maps", ()), shapes, strict=False)
            for index, size in zip(map_.results, shape, strict=False)
            if isinstance(index, Dim)
        }
        terms = math.prod(loops.values()) if loops else 0
        if not loops and ("matmul" in op.name or "conv" in op.name):
            terms = math.isqrt(abs(math.prod(map(math.prod, shapes[:2])) * made))
        return made + terms // _TERMS_AN_ELEMENT


class Sizings:
    """What a program asks of its sizes, at one of the call sites that it lists."""

    def __init__(self, entry: Entry, site: int = 0) -> None:
        self._entry, self._sizes = entry, _read_sizes(entry, site)
        self.structural = structural_scalars(entry)
        scalars = {entry.inputs[position].value for position in self.structural}
        structural = [number for value, number in self._sizes.numbers.items() if value in scalars]
        assumed = frozenset().union(*(constraint.unknowns for constraint in self._sizes.assumptions))
        wanted = frozenset(unknown for unknown in assumed if Sym(unknown) not in structural).union(
            *(constraint.unknowns for constraint in self._sizes.constraints)
        )
        self._unknowns = sorted(wanted)
        self._small = [unknown for unknown in self._unknowns if Sym(unknown) in self._sizes.small]
        self._constraints = [
            *self._sizes.constraints,
            *(c for c in self._sizes.assumptions if c.unknowns <= wanted),
        ]

    def ordinary(self, seed: int) -> Iterator[Sizing]:
        """The best first. The others are for a program that ties its sizes in a way that no rule knows."""
        types = [port.type for port in self._entry.inputs if isinstance(port.type, ShapedType)]
        most = max((type_.shape.count(None) for type_ in types), default=0)
        pool = np.random.default_rng(seed).permutation(_ORDINARY[min(max(most, 2), 4)]).tolist()
        preferred = dict(zip(self._unknowns, itertools.cycle(pool))) | dict.fromkeys(self._small, 3)
        yield Sizing(self._entry, self._sizes, solve(self._constraints, preferred, distinct=True))
        for size in _UNIFORM if self._unknowns else ():
            yield self._near(dict.fromkeys(self._unknowns, size))

    def others(
        self, first: Sizing, thresholds: Sequence[int], operations: Sequence[Operation], budget: int
    ) -> Iterator[Sizing]:
        """Those that tell most come first. Each is brought down to `budget`, but for its largest size."""
        for site in range(1, min(self._sizes.sites, len(_LADDER))):
            yield next(Sizings(self._entry, site).ordinary(site))
        # Unknowns that are equal in `first`, where they differ if they may, move together.
        free = [unknown for unknown in self._unknowns if unknown not in self._small]
        classes = list(dict.fromkeys(first.solution[unknown] for unknown in free))
        for number, wishes in enumerate(_wishes(len(classes), thresholds) if self._unknowns else ()):
            small = {unknown: (2, 1, 4, 5)[(number + n) % 4] for n, unknown in enumerate(self._small)}
            while True:
                sizing = self._near(small | {u: wishes[classes.index(first.solution[u])] for u in free})
                rest = sorted(range(len(wishes)), key=lambda n: wishes[n])[:-1]
                if not rest or wishes[rest[-1]] <= 3 or sizing.work(operations) <= budget:
                    break
                size = wishes[rest[-1]]
                wishes[rest[-1]] = size // 4 if size in _WHOLE_TILES else size // 4 + 2
            yield sizing

    def _near(self, preferred: Mapping[int, int]) -> Sizing:
        kept: list[Constraint] = [c for c in self._constraints if c.need < Need.VARIETY]
        return Sizing(self._entry, self._sizes, solve(kept, preferred, distinct=False))


def _wishes(count: int, thresholds: Sequence[int]) -> Iterator[list[int]]:
    """Sizes for `count` dims. Each dim gets each step of the ladder, while the rest stand on others."""
    yield list(itertools.islice(itertools.cycle(_LARGE), count))
    yield [1] * count
    yield list(itertools.islice(itertools.cycle(_WHOLE_TILES), count))
    for step in range(len(_LADDER)):
        yield [_LADDER[(step + 4 * dim) % len(_LADDER)] for dim in range(count)]
    for threshold in [size for size in thresholds if 1 < size <= _LARGEST_THRESHOLD][-3:]:
        for size, lead in itertools.product((threshold + 1, threshold), range(min(count, 3))):
            yield [size if dim == lead else min(size, 5 + 2 * dim) for dim in range(count)]


def _read_sizes(entry: Entry, site: int) -> Sizes:
    sizes = Sizes(entry.scopes, site, calls=[entry.function])
    for port in entry.inputs:
        assert port.value is not None
        if isinstance(port.type, ShapedType):
            sizes.shape(port.value, port.type)
        elif port.default is not None:
            sizes.set_number(port.value, port.default)
        else:
            sizes.number(port.value)
    follow(sizes, entry.function.regions[0].blocks[0])
    return sizes

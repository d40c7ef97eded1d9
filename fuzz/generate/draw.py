"""The source of every choice that the generator makes: a seed, or Hypothesis.

Everything is built on one primitive, `below`, and is arranged so that zero is the plainest choice.
That is what lets Hypothesis shrink a case.
"""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

T = TypeVar("T")
_STEPS = 10_000  # the resolution of probabilities


@dataclass(frozen=True)
class Draw:
    below: Callable[[int], int]  # an integer from 0 up to, and without, its argument

    @classmethod
    def seeded(cls, seed: int, *place: int | str) -> "Draw":
        """Each `place`, such as the number of a case, has a stream of its own."""
        # Python promises the same stream in every version only for `random()`.
        stream = random.Random("/".join(map(str, (seed, *place))))
        return cls(lambda count: int(stream.random() * count))

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return low + self.below(high - low + 1)

    def chance(self, probability: float) -> bool:
        return self.below(_STEPS) >= _STEPS * (1 - probability)

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def weighted(self, weights: Mapping[T, float]) -> T:
        """A key, with odds in proportion to its value. A key of weight zero is never chosen."""
        options = [option for option, weight in weights.items() if weight > 0]
        point = self.below(_STEPS) / _STEPS * sum(weights.values())
        for option in options:
            point -= weights[option]
            if point < 0:
                return option
        return options[-1]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in range(len(rest))]

    def subset(self, items: Iterable[T], probability: float = 0.5) -> list[T]:
        return [item for item in items if self.chance(probability)]

    def rng(self) -> np.random.Generator:
        """A generator for the elements of arrays, which are too many to be a choice each."""
        return np.random.default_rng(self.below(2**32))

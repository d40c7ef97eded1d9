"""The differential fuzzer.

`generate` makes cases, `campaign` checks them, and `reduce` and `report` hand back what fails.
This file imports nothing heavy, since every command of the fuzzer passes through it.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from .generate import GeneratedCase

__all__ = ["cases"]


def cases(only: str | Iterable[str] = (), *, extreme: bool = False) -> "SearchStrategy[GeneratedCase]":
    """A Hypothesis strategy for valid programs, each with a `.text` and `.input_sets` on which it is defined.

    `only` names families, element types and forms, as `refinterp generate --only` does. With `extreme`,
    programs compute in floats alone, on huge, tiny and special values.
    """
    from hypothesis import strategies

    from .generate import Draw, Options, draw_case, draw_focus

    options = Options(only=(only,) if isinstance(only, str) else tuple(only), extreme=extreme)

    @strategies.composite
    def generated_cases(draw: strategies.DrawFn) -> "GeneratedCase":
        choices = Draw(lambda count: draw(strategies.integers(0, count - 1)))
        return draw_case(choices, options, draw_focus(choices))

    return generated_cases()

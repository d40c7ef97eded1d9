"""What a program means on one set of inputs: its values and bounds, or why it has none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from refinterp.errors import InputError, UndefinedBehaviorError
from refinterp.interpreter import Evaluation, Settings, Tensor, evaluate
from refinterp.interpreter.accuracy import TABLES
from refinterp.ir.program import Entry
from refinterp.ir.types import INDEX, Array, element_of
from refinterp.oracle.acceptance import defined
from refinterp.oracle.sharpness import Sharpness, Widths, measure

DEFAULT_SETTINGS = Settings()


@dataclass(frozen=True, eq=False)
class Reference:
    entry: Entry
    inputs: tuple[Array, ...]
    settings: Settings
    evaluation: Evaluation | None  # None after immediate undefined behaviour
    undefined_behavior: str | None = None

    @property
    def results(self) -> tuple[Tensor, ...]:
        return () if self.evaluation is None else self.evaluation.results

    @cached_property
    def widths(self) -> tuple[Widths, ...]:
        return tuple(measure(result) for result in self.results)

    @property
    def sharpness(self) -> Sharpness:
        return max((widths.sharpness for widths in self.widths), default=Sharpness.SHARP)

    @cached_property
    def undefined(self) -> bool:
        """Whether the program has no meaning here, or one of its results is wholly poison."""
        return self.evaluation is None or any(r.data.size and not defined(r).any() for r in self.results)

    @property
    def wide_index(self) -> bool:
        """Whether the program takes, computes or gives an `index` that does not fit in 32 bits."""
        taken = [(port.type, array) for port, array in zip(self.entry.inputs, self.inputs, strict=True)]
        given = [(result.type, result.data[defined(result)]) for result in self.results]
        return (self.evaluation is not None and self.evaluation.wide_index) or any(
            element_of(type_) == INDEX and (array != array.astype(np.int32)).any()
            for type_, array in taken + given
        )


def with_table(settings: Settings, accuracy: str) -> Settings:
    if accuracy not in TABLES:  # another package's backend may name any
        raise InputError(f"the backend's accuracy is {accuracy!r}; choose from: {', '.join(TABLES)}")
    return replace(settings, accuracy=TABLES[accuracy])


def evaluate_reference(entry: Entry, inputs: Sequence[Array], settings: Settings) -> Reference:
    try:
        return Reference(entry, tuple(inputs), settings, evaluate(entry, tuple(inputs), settings))
    except UndefinedBehaviorError as error:
        return Reference(entry, tuple(inputs), settings, None, str(error))


def poison_notes(evaluation: Evaluation) -> list[str]:
    """A line for each cause of poison in each result."""
    lines = []
    for index, result in enumerate(evaluation.results):
        if result.poison is not None:
            causes = np.broadcast_to(result.poison, result.data.shape)
            for cause, count in zip(*np.unique(causes[causes != 0], return_counts=True), strict=True):
                lines.append(
                    f"result{index}: {count} of {result.data.size} elements are poison: "
                    f"{evaluation.causes[int(cause)]}"
                )
    return lines

"""The verdict on one set of outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refinterp.interpreter import Settings
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.acceptance import admitted
from refinterp.oracle.comparison import Comparison
from refinterp.oracle.reference import (
    DEFAULT_SETTINGS,
    Reference,
    evaluate_reference,
    poison_notes,
    with_table,
)
from refinterp.oracle.spread import landings
from refinterp.verdict import Verdict, worst


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    summary: str
    results: tuple[Comparison, ...] = ()
    notes: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()  # the math ops that an `inaccurate` verdict blames
    undefined: bool = False  # whether the program has no meaning here, or a result that is mostly poison

    @property
    def worst_ulps(self) -> float:
        return max((result.worst_ulps for result in self.results), default=0.0)

    def details(self) -> list[str]:
        """The worst elements of each wrong result, and what the wrong ones have in common."""
        lines: list[str] = []
        for result in self.results:
            lines += [f"{result.name}{element}" for element in result.worst_elements()]
            lines += [f"{result.name}: {p}" if len(self.results) > 1 else p for p in result.patterns]
        return lines

    def describe(self) -> str:
        lines = [
            f"{self.verdict}  {self.summary}",
            *self.details(),
            *(f"note: {note}" for note in self.notes),
        ]
        return "\n  ".join(lines)

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "summary": self.summary,
            "functions": list(self.functions),
            "results": [result.to_json() for result in self.results],
            "notes": list(self.notes),
        }

    def __bool__(self) -> bool:
        return self.verdict.passed

    def __repr__(self) -> str:
        return f"<Judgement {self.verdict}: {self.summary}>"


def judge(
    entry: Entry,
    inputs: Sequence[Array],
    outputs: Sequence[Array],
    accuracy: str = "cpu",
    settings: Settings = DEFAULT_SETTINGS,
) -> Judgement:
    """Judges native `outputs`, with math functions held to the table called `accuracy`."""
    reference = evaluate_reference(entry, inputs, with_table(settings, accuracy), bounds=False)
    return judge_against(reference, outputs)


def judge_against(reference: Reference, outputs: Sequence[Array]) -> Judgement:
    with reference.settings.limited("judging the outputs"):
        return _judged(reference, outputs)


def _judged(reference: Reference, outputs: Sequence[Array]) -> Judgement:
    if reference.evaluation is None:
        summary = f"the program is undefined on these inputs: {reference.undefined_behavior}"
        return Judgement(Verdict.INCONCLUSIVE, summary, undefined=True)
    results = []
    for index, (tensor, actual) in enumerate(zip(reference.results, outputs, strict=True)):
        if actual.shape != tensor.data.shape:
            summary = f"result{index} has shape {list(actual.shape)}, must be {list(tensor.data.shape)}"
            return Judgement(Verdict.MISMATCH, summary)
        results.append(Comparison(f"result{index}", tensor, actual))
    differing = sum(np.count_nonzero(result.differs) for result in results)
    if differing and not reference.has_bounds:
        del results
        return _judged(reference.bounded, outputs)

    size, notes = sum(result.expected.size for result in results), tuple(poison_notes(reference.evaluation))
    if differing and (wrong := sum(result.wrong_count for result in results)):
        if reference.wide_index:
            notes += (
                "an `index` value needs more than 32 bits, which is all that vmvx, Vulkan and Metal give it",
            )
        return _blame_math(
            Judgement(Verdict.MISMATCH, f"{wrong} of {size} elements", tuple(results), notes), reference
        )
    if differing:
        found = landings(reference, outputs)
        results = [replace(result, landing=landing) for result, landing in zip(results, found, strict=True)]
        verdict = worst(landing.verdict for landing in found)
        position = [landing.verdict for landing in found].index(verdict)
        summary = f"{differing} of {size} elements differ, all inside their bounds"
        if not verdict.passed:
            summary = (
                f"inside the bounds, but {f'in result{position} ' * (len(results) > 1)}{found[position]}"
            )
    else:
        compared = size - sum(
            int(np.count_nonzero(r.poison)) for r in reference.results if r.poison is not None
        )
        verdict, summary = Verdict.EXACT, f"{compared} element{'s' * (compared != 1)}"
    if reference.mostly_poison is not None and not verdict.failed:
        share = "all" if results[reference.mostly_poison].undefined.all() else "most"
        summary = (
            f"the program is undefined on these inputs: {share} of result{reference.mostly_poison} is poison"
        )
        return Judgement(Verdict.INCONCLUSIVE, summary, tuple(results), notes, undefined=True)
    return Judgement(
        verdict, summary, tuple(results), (*notes, *(_caveats(results) if verdict.passed else ()))
    )


def _caveats(results: list[Comparison]) -> list[str]:
    """Why a pass says less than it seems to."""
    notes = [] if results else ["there is no result to compare"]
    with np.errstate(all="ignore"):
        for result in results:
            values = result.expected
            if values.size and not np.isfinite(values.flat[0]) and not np.isfinite(values).any():
                notes.append(f"{result.name} has no finite element, so agreeing on it proves little")
    return notes


def _blame_math(judgement: Judgement, reference: Reference) -> Judgement:
    """Turns a mismatch into `inaccurate` if it would pass with laxer math functions."""
    table = reference.settings.accuracy
    assert table is not None and reference.evaluation is not None
    used = sorted(reference.evaluation.math)

    def excused_by(functions: Sequence[str]) -> bool:
        settings = replace(reference.settings, accuracy=table.lenient(functions))
        laxer = evaluate_reference(reference.entry, reference.inputs, settings)
        outputs = [result.actual for result in judgement.results]
        if not laxer.results or not all(
            admitted(*pair).all() for pair in zip(laxer.results, outputs, strict=True)
        ):
            return False
        # Through a few layers laxer bounds admit anything, and then say nothing about the function.
        return not any(landing.verdict.failed for landing in landings(laxer, outputs))

    if not used or not excused_by(used):
        return judgement
    blamed = [name for name in used if len(used) > 1 and excused_by([name])] or used
    summary = f"{judgement.summary}: {' or '.join(blamed)} misses its stated accuracy ({table.name} table)"
    return replace(judgement, verdict=Verdict.INACCURATE, summary=summary, functions=tuple(blamed))

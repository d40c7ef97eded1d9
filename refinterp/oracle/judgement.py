"""The verdict on one set of outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refinterp.interpreter import Settings
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.acceptance import admitted, parts
from refinterp.oracle.comparison import Comparison
from refinterp.oracle.reference import (
    DEFAULT_SETTINGS,
    Reference,
    evaluate_reference,
    poison_notes,
    with_table,
)
from refinterp.oracle.sharpness import Sharpness
from refinterp.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    summary: str
    results: tuple[Comparison, ...] = ()
    notes: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()  # the math ops that an `inaccurate` verdict blames
    undefined: bool = False  # whether the program has no meaning here, or a result that is all poison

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
    return judge_against(evaluate_reference(entry, inputs, with_table(settings, accuracy)), outputs)


def judge_against(reference: Reference, outputs: Sequence[Array]) -> Judgement:
    if reference.evaluation is None:
        summary = f"the program is undefined on these inputs: {reference.undefined_behavior}"
        return Judgement(Verdict.INCONCLUSIVE, summary, undefined=True)
    results = []
    for index, (tensor, actual) in enumerate(zip(reference.results, outputs, strict=True)):
        if actual.shape != tensor.data.shape:
            summary = f"result{index} has shape {list(actual.shape)}, must be {list(tensor.data.shape)}"
            return Judgement(Verdict.MISMATCH, summary)
        results.append(Comparison(f"result{index}", tensor, actual, reference.widths[index].wide))
    verdict, summary = _conclude(reference, results)
    judgement = Judgement(verdict, summary, tuple(results), tuple(poison_notes(reference.evaluation)))
    if verdict is Verdict.MISMATCH:
        if reference.wide_index:
            caveat = (
                "an `index` value needs more than 32 bits, which is all that vmvx, Vulkan and Metal give it"
            )
            judgement = replace(judgement, notes=(*judgement.notes, caveat))
        return _blame_math(judgement, reference)
    caveats = _caveats(results) if verdict.passed else []
    return replace(judgement, notes=(*judgement.notes, *caveats), undefined=reference.undefined)


def _conclude(reference: Reference, results: list[Comparison]) -> tuple[Verdict, str]:
    size = sum(result.expected.size for result in results)
    if wrong := sum(result.wrong_count for result in results):
        return Verdict.MISMATCH, f"{wrong} of {size} elements"
    if reference.undefined:
        names = [result.name for result in results if result.expected.size and result.undefined.all()]
        return Verdict.INCONCLUSIVE, f"the program is undefined on these inputs: all of {names[0]} is poison"
    differing = sum(np.count_nonzero(result.differs) for result in results)
    if not differing:
        compared = size - sum(int(np.count_nonzero(result.undefined)) for result in results)
        return Verdict.EXACT, f"{compared} element{'s' * (compared != 1)}"
    if any(
        w.sharpness is Sharpness.WIDE and r.differs.any()
        for w, r in zip(reference.widths, results, strict=True)
    ):
        wide = sum(np.count_nonzero(result.wide) for result in results)
        return (
            Verdict.INCONCLUSIVE,
            f"inside the bounds, but {wide} of {size} elements have bounds too wide to tell",
        )
    return Verdict.ROUNDING, f"{differing} of {size} elements differ, all inside their bounds"


def _caveats(results: list[Comparison]) -> list[str]:
    """Why a pass says less than it seems to."""
    notes = [] if results else ["there is no result to compare"]
    for result in results:
        size = result.expected.size
        if wide := np.count_nonzero(result.wide & result.differs):
            notes.append(
                f"{result.name}: {wide} of {size} elements pass only by bounds that are too wide to tell"
            )
        if size and not np.isfinite(parts(result.expected)[0]).any():
            notes.append(f"{result.name} has no finite element, so agreeing on it proves little")
    return notes


def _blame_math(judgement: Judgement, reference: Reference) -> Judgement:
    """Turns a mismatch into `inaccurate` if it would pass with laxer math functions."""
    table = reference.settings.accuracy
    assert table is not None and reference.evaluation is not None
    used = sorted(reference.evaluation.math)

    def excused_by(functions: Sequence[str]) -> bool:
        settings = replace(reference.settings, accuracy=table.lenient(functions))
        tensors = evaluate_reference(reference.entry, reference.inputs, settings).results
        return bool(tensors) and all(
            admitted(t, r.actual)[r.wrong].all() for t, r in zip(tensors, judgement.results, strict=True)
        )

    if not used or not excused_by(used):
        return judgement
    blamed = [name for name in used if len(used) > 1 and excused_by([name])] or used
    summary = f"{judgement.summary}: {' or '.join(blamed)} misses its stated accuracy ({table.name} table)"
    return replace(judgement, verdict=Verdict.INACCURATE, summary=summary, functions=tuple(blamed))

"""From what a user gives to what can be checked: the missing parts made up, the expectations weighed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.backends import Backend, Choice, resolve
from refinterp.backends.flags import FlagError
from refinterp.backends.liberties import accuracy_under
from refinterp.cases.arrays import bind_results, read_arrays
from refinterp.checking.execution import NARROW_INDEX, index_is_too_narrow
from refinterp.checking.plan import Request
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.ir.narrowing import narrowed
from refinterp.ir.program import Entry
from refinterp.ir.resources import missing_resources
from refinterp.ir.types import Array
from refinterp.oracle import Judgement, Reference, evaluate_reference, judge_against
from refinterp.oracle.inputs import make_inputs, make_resources
from refinterp.oracle.reference import with_table
from refinterp.verdict import Verdict


@dataclass(frozen=True)
class Subject:
    request: Request
    notes: tuple[str, ...]  # what had to be made up


def judge_outputs(
    entry: Entry,
    inputs: Sequence[Array],
    outputs: Sequence[Array],
    spec: str | None,
    flags: Sequence[str],
    settings: Settings,
) -> tuple[Judgement, str]:
    """Judges what `spec` gave somewhere else, and names its accuracy table.

    Its toolchain is not needed, and `flags` are only read: no tool sees them.
    """
    backend = None if spec is None else _stand_in(Choice.parse(spec))
    accuracy = accuracy_under(backend.accuracy if backend else "cpu", flags)
    reference = evaluate_reference(entry, inputs, with_table(settings, accuracy), bounds=False)
    judgement = judge_against(reference, outputs)
    if judgement.verdict.failed and backend and index_is_too_narrow(backend, reference):
        return Judgement(Verdict.UNSUPPORTED, NARROW_INDEX), accuracy
    return judgement, accuracy


def _stand_in(choice: Choice) -> Backend:
    """A backend that makes the same claims, with no release to install."""
    try:
        return resolve(replace(choice, toolchain=None).spec)
    except FlagError:  # our own release lacks the architecture, which the outputs' compiler had
        return resolve(choice.name)


def subject(entry: Entry, inputs: Sequence[Array] | None, seed: int, settings: Settings) -> Subject:
    """Makes up what is missing: the inputs if there are none, and any blobs that the file has lost."""
    entry, notes = narrowed(entry), []
    if missing := missing_resources(entry):
        entry = make_resources(entry, seed)
        names = ", ".join(resource.name for resource in missing)
        notes.append(f"made up values for {names}, whose data the file lacks (--resources MODEL supplies it)")
    if inputs is None:
        inputs = make_inputs(entry, seed, settings)
    return Subject(Request(entry, (tuple(inputs),)), tuple(notes))


def expectation_notes(reference: Reference, expected: Path | None) -> list[str]:
    """Where the reference disagrees with what the case, or the program itself, expects."""
    if reference.evaluation is None:
        return []
    notes = [
        f"the reference fails an expectation: {failure}"
        for failure in reference.evaluation.failed_expectations
    ]
    if expected is not None:
        try:
            judgement = judge_against(
                reference, bind_results(reference.entry, read_arrays(expected), str(expected))[0]
            )
        except InputError as error:  # it decides nothing, so it stops nothing
            return [*notes, str(error)]
        if judgement.verdict.failed:
            notes.append(f"{expected} is outside the reference's bounds: {judgement.summary}")
    return notes

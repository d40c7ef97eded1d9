"""`locate`: run a model twice, observed and not, judge each part, and conclude."""

import re
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from refinterp.backends.base import Backend, Outcome
from refinterp.backends.observer import Capture, ModelCall, Observer, same_bits
from refinterp.backends.offers import ShowsDispatches, offers
from refinterp.cases.folder import write_case
from refinterp.checking import Check, alone
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.ir.program import Entry
from refinterp.loading.model import Source, read_source
from refinterp.locate.background import in_background
from refinterp.locate.endings import AT_FAULT, Conclusion, Ending, Evidence, ending_of
from refinterp.locate.importer import fault_of_the_importer
from refinterp.locate.ops import OpObserver
from refinterp.locate.parts import captured_parts, failing_parts, nodes_of, own_parts
from refinterp.locate.steps import Step
from refinterp.locate.whole import ModelRun, WholeModel
from refinterp.oracle.reference import DEFAULT_SETTINGS, with_table
from refinterp.verdict import Verdict

_UNIMPORTED = ("node", "op")  # the units that are the model's own
_NEEDS_THE_MODEL = (
    "is not wrong when it is compiled alone, so `check` passes its case: "
    "the fault needs the rest of the model. `compare` judges the outputs that were captured"
)


@dataclass(frozen=True)
class Search:
    backend: Backend
    flags: tuple[str, ...]
    out: Path
    write_all: bool = False
    settings: Settings = DEFAULT_SETTINGS
    progress: Callable[[str], None] = lambda message: None
    on_step: Callable[[Step], None] = lambda step: None


@dataclass(frozen=True)
class Result:
    unit: str
    steps: tuple[Step, ...]
    conclusion: Conclusion
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        conclusion = self.conclusion
        step = conclusion.step
        place = step and {
            "dispatch": step.name,
            "case": step.case and str(step.case),
            "location": step.location,
        }
        return {
            "verdict": conclusion.verdict.value,
            "first_wrong": place if conclusion.ending in AT_FAULT else None,
            "ending": conclusion.ending.value,
            "summary": conclusion.headline,
            "details": list(conclusion.lines),
            "at": place,
            "vanishes_under_observation": conclusion.vanishes,
            "output_error": _figure(conclusion.output_error),
            "dispatches": [_row(step) for step in self.steps],
            "notes": list(self.notes),
        }


def observe(
    path: Path, backend: Backend, folder: Path, function: str | None, settings: Settings
) -> tuple[Source, Observer]:
    """The model for the backend, and the way that it offers to watch it."""
    if getattr(backend, "takes_stablehlo", False):
        source = read_source(path, folder, None, function, for_iree=False)
        if not source.program or (entry := source.program.entry(function)).onnx:
            raise InputError(f"{backend.spec} takes a StableHLO model, and {path} is not one")
        return source, OpObserver(entry, backend)
    if not (shows := offers(backend, ShowsDispatches)) and not getattr(backend, "takes_onnx", False):
        raise InputError(f"{backend.spec} has no way to show a model's dispatches")
    source = read_source(
        path,
        folder,
        getattr(backend, "release", None),
        function,
        for_iree=shows,
        importer=getattr(backend, "onnx_importer", None),
    )
    # Where an importer fails on the model, the nodes tell which of them it fails on.
    if offers(backend, ShowsDispatches) and source.failure is None:
        return source, backend.observer(source.file, path.name, folder)
    if not source.program or not (entry := source.program.entry(function)).onnx:
        raise InputError(f"{backend.spec} takes an .onnx model, and {path} is not one")
    return source, nodes_of(entry, backend, settings)


def locate(observer: Observer, build: Future[Outcome | None], call: ModelCall, search: Search) -> Result:
    """`build` is the observer's. All else waits for it, so the caller starts it at once."""
    result = _search(observer, build, call, search)
    if observer.unit in _UNIMPORTED or not (own := _before_the_import(call.entry, result.conclusion, search)):
        return result
    search.progress(f"no dispatch is at fault, so looking at the {own.unit}s of the model")
    again = _search(own, in_background(own.build), call, search)
    return again if any(step.verdict.failed for step in again.steps) else result


def _before_the_import(entry: Entry, conclusion: Conclusion, search: Search) -> Observer | None:
    """The dispatches are made of what the importer gave, so only the model's own parts show its faults."""
    unexplained = conclusion.verdict.failed and not conclusion.step
    if entry.onnx:
        in_doubt = unexplained or conclusion.ending is Ending.UNDECIDED
    else:
        in_doubt = unexplained and conclusion.verdict is not Verdict.TIMEOUT
    return own_parts(entry, search.backend, search.settings) if in_doubt else None


def _search(observer: Observer, build: Future[Outcome | None], call: ModelCall, search: Search) -> Result:
    entry, inputs = call.entry, call.inputs
    notes: list[str] = []
    search.progress(f"compiling the model for {search.backend.spec}, with its tensors captured and as it is")
    pending = in_background(lambda: observer.run_unobserved(call))
    failure = build.result()
    search.progress("running it")
    observed = failure or observer.run_observed(call)
    steps = _judge_parts(observer, search, notes)
    settings = with_table(search.settings, search.backend.accuracy)
    started = failure is None and observed.verdict not in (Verdict.COMPILE_ERROR, Verdict.COMPILED)
    if started or pending.result().verdict is None:
        search.progress("interpreting the whole model")
        whole = WholeModel.interpret(entry, inputs, settings)
        notes += [f"the whole model was not interpreted: {whole.obstacle}"] if whole.obstacle else []
    else:
        whole = WholeModel.skipped(entry, inputs, settings, "it did not run")
    unobserved = pending.result()
    if any(step.verdict.failed for step in steps):  # that is the answer, and wrong outputs are slow to judge
        plain, traced = ModelRun(unobserved, error=whole.error_of(unobserved)), ModelRun(observed)
    else:
        plain = whole.judge(unobserved, search.backend)
        traced = plain if _same_outputs(observed, unobserved) else whole.judge(observed, search.backend)
    if not steps and traced.outcome.failed and plain.outcome.failed:
        search.progress(f"the model fails, so trying each {observer.unit} alone")
        steps = _part_that_does_not_compile(observer, search)
    steps = [replace(step, drift=whole.trail.drift_of(step.samples)) for step in steps]
    conclusion = ending_of(Evidence(observer.unit, steps, whole, traced, plain))
    return Result(observer.unit, tuple(steps), conclusion, (*observed.notes, *notes))


def _same_outputs(first: Outcome, second: Outcome) -> bool:
    if first.outputs is None or second.outputs is None or first.hazards or second.hazards:
        return False
    return same_bits(first.outputs, second.outputs)


def _judge_parts(observer: Observer, search: Search, notes: list[str]) -> list[Step]:
    steps: list[Step] = []
    for part in captured_parts(observer, search.backend, search.settings):
        step, capture, check = part.step, part.capture, part.check
        if not steps:
            search.progress(f"judging each {observer.unit} on its own inputs: {observer.part_count()} in all")
        notes += filter(None, [part.note])
        if check is not None and step.verdict is Verdict.TIMEOUT and _passes_alone(check, search):
            step = replace(step, verdict=Verdict.UNSUPPORTED, summary="the whole model's time ran out here")
        first_wrong = step.verdict.failed and not any(earlier.verdict.failed for earlier in steps)
        first_undefined = step.undefined and not any(earlier.undefined for earlier in steps)
        if capture.entry and (search.write_all or first_wrong or first_undefined):
            step = replace(step, case=_write(step, capture, check, search))
        if first_wrong and check is not None:
            step = replace(step, importer=fault_of_the_importer(check, search.backend))
        if first_wrong and check is not None and observer.unit != "node" and _passes_alone(check, search):
            notes.append(f"{step.name} {_NEEDS_THE_MODEL}")
        search.on_step(step)
        steps.append(step)
    return steps


def _part_that_does_not_compile(observer: Observer, search: Search) -> list[Step]:
    part = next(failing_parts(observer, search.backend, search.settings), None)
    if part is None or part.check is None:
        return []
    case = _write(part.step, part.capture, part.check, search)
    step = replace(part.step, case=case, importer=fault_of_the_importer(part.check, search.backend))
    search.on_step(step)
    return [step]


def _passes_alone(check: Check, search: Search) -> bool:
    verdict = alone(check, search.backend).verdict
    return verdict.passed or verdict is Verdict.INCONCLUSIVE


def case_name(number: int, name: str) -> str:
    """A folder's name that is safe in a shell, and sorts in the model's order."""
    return f"{number:03}-{re.sub(r'[^A-Za-z0-9_.-]+', '_', name)[:100]}"


def _write(step: Step, capture: Capture, check: Check | None, search: Search) -> Path:
    folder = search.out / case_name(step.number, step.name)
    meta: dict[str, Any] = {"summary": f"{step.verdict}: {step.summary}", "location": step.location}
    meta |= {"backend": search.backend.spec, "flags": list(search.flags)}
    meta |= {"function": step.name} if capture.text else {}
    program = capture.text or capture.entry or ""
    if check is None:
        write_case(folder, program, capture.inputs, actual=capture.outcome.outputs, meta=meta)
    else:
        write_case(folder, program, check.inputs, expected=check.expected, actual=check.actual, meta=meta)
    return folder


def _figure(value: float | None) -> float | str | None:
    """JSON has no infinity."""
    return "inf" if value == float("inf") else value


def _row(step: Step) -> dict[str, Any]:
    return {
        "dispatch": step.name,
        "location": step.location,
        "verdict": step.verdict.value,
        "summary": step.summary,
        "error": _figure(step.error),
        "drift": _figure(step.drift),
        "undefined": step.undefined,
        "excuse": step.excuse and step.excuse.to_json(),
        "case": step.case and str(step.case),
    }

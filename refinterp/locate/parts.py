"""The parts of a model, judged one after another. `blame` asks for a model's own nodes here too."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from refinterp.backends.base import Backend
from refinterp.backends.observer import Capture, Observer
from refinterp.checking import Check, Request, alone, check_all
from refinterp.errors import InputError, MachineError
from refinterp.interpreter import Settings
from refinterp.ir import load
from refinterp.ir.dataflow import reachable
from refinterp.ir.program import Entry
from refinterp.locate.ops import OpObserver
from refinterp.locate.steps import Step, StepJudge
from refinterp.oracle.inputs import make_inputs


@dataclass(frozen=True, eq=False)
class Judged:
    step: Step
    capture: Capture
    check: Check | None  # None if it could not be interpreted
    note: str | None = None


def is_stablehlo(entry: Entry) -> bool:
    """Whether it has ops of StableHLO, and none that keeps state or needs IREE's host."""
    dialects = {op.name.partition(".")[0] for op in reachable([entry.function], entry.scopes)}
    return {"func"} < dialects <= {"func", "stablehlo", "chlo"}


def nodes_of(entry: Entry, backend: Backend, settings: Settings) -> Observer:
    from refinterp.locate.nodes import NodeObserver  # `onnx` is slow to import

    return NodeObserver(entry, backend, settings)


def own_parts(entry: Entry, backend: Backend, settings: Settings) -> Observer | None:
    """It watches the nodes of ONNX or the ops of StableHLO, as they are before any import."""
    if entry.onnx:
        return nodes_of(entry, backend, settings)
    if is_stablehlo(entry):
        with suppress(InputError):  # its shapes are not static
            return OpObserver(entry, backend)
    return None


def captured_parts(observer: Observer, backend: Backend, settings: Settings) -> Iterator[Judged]:
    """Each that the observed run got to, on the tensors that it had there."""
    judge = StepJudge(backend, settings)
    for number, capture in enumerate(observer.captures()):
        (step, check), note = judge.judge(number, capture), None
        if observer.unit == "node" and step.verdict.failed and check is not None and not check.deciding:
            # A compiler may hand a node more precision than it hands out, so only a run alone can convict it.
            again = alone(check, backend)
            if again.outcome is not None and again.actual is not None and not again.verdict.failed:
                step, check = judge.judge(number, replace(capture, outcome=again.outcome))
                note = f"{step.name} is right when it runs alone, and its row is of that run"
        yield Judged(step, capture, check, note)


def failing_parts(observer: Observer, backend: Backend, settings: Settings) -> Iterator[Judged]:
    """Those on which the backend fails when each is compiled alone."""
    for part in observer.parts():
        try:
            entry = part.ready[0] if part.ready else load(part.text, name="dispatch.mlir").entry(part.name)
            request = Request(entry, (part.ready[1] if part.ready else make_inputs(entry, 0, settings),))
            [check] = check_all([request], backend, settings=settings, deciding=False)
        except MachineError:
            raise
        except InputError:
            continue
        if check.outcome and check.outcome.failed:
            capture = Capture(part.name, part.location, part.text, entry, check.inputs, check.outcome)
            yield Judged(StepJudge(backend, settings).judge(0, capture)[0], capture, check)

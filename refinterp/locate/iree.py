"""Watching a model's dispatches on an IREE backend."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from refinterp.backends import resolve
from refinterp.backends.base import Call, Ground, Hazard, Job, Outcome
from refinterp.backends.diagnostics import tidy
from refinterp.backends.iree.backend import IreeBackend
from refinterp.backends.iree.compiler import MODULE
from refinterp.backends.iree.observing.bundles import bundled
from refinterp.backends.iree.observing.flow import THREADED, Flow, Site, compile_to_flow, read_flow
from refinterp.backends.iree.observing.tracing import (
    Execution,
    instrument,
    messages_in,
    obstacle,
    read_executions,
)
from refinterp.checking import Request, check_all
from refinterp.errors import InputError, MachineError
from refinterp.interpreter import Settings
from refinterp.ir import load
from refinterp.ir.program import Entry, Port
from refinterp.ir.types import Array
from refinterp.locate.background import in_background
from refinterp.locate.calling import call_model, logs_of
from refinterp.locate.model import Model, Source
from refinterp.locate.observer import Capture, same_bits
from refinterp.oracle.inputs import make_inputs

_FIRST_THAT_TRACES = "20240226.813"  # earlier ones cannot reinterpret a tensor as integers and print it
_ANOTHER_ORDER = "another legal order of the threads gives these outputs"
_STOOD_IN = (
    "the driver stalls on the model, so each dispatch ran alone, on the inputs that it gets on llvm-cpu"
)
# With traces, the time to compile indirect command buffers grows with the square of the dispatches.
_INDIRECT = "--iree-hal-indirect-command-buffers"
_NAMES_A_DEVICE = re.compile(r"--iree-(vulkan-|hal-target-)")


class TracedBuild:
    """The model, compiled so that it prints its tensors. This starts at once, since all else waits for it."""

    def __init__(self, source: Source, backend: IreeBackend, folder: Path) -> None:
        if backend.compiler.toolchain.before(_FIRST_THAT_TRACES):
            raise InputError(
                f"a dispatch's tensors can be captured only from release {_FIRST_THAT_TRACES} on"
            )
        self.backend, self.folder = backend, folder
        self.flow = Flow(folder / "flow.mlir")
        self.bundles: dict[int, range] = {}
        self.module = _module(folder / "observed")
        self.failure = in_background(lambda: self._compile(source))

    def _compile(self, source: Source) -> Outcome | None:
        if failure := compile_to_flow(self.backend.compiler, source.file, self.flow.path):
            return failure
        self.flow = read_flow(self.flow.path, {str(source.file): source.path.name})
        return self.trace(bundled(self.flow.sites))

    def trace(self, bundles: dict[int, range]) -> Outcome | None:
        compiler, traced = self.backend.compiler, self.folder / "traced.mlir"
        self.bundles = bundles
        instrument(self.flow, bundles, traced)
        if not bundles:
            self.flow.path.unlink()
        direct = [f"{_INDIRECT}=false"] if _INDIRECT in compiler.toolchain.options else []
        return compiler.compile(traced, self.module, THREADED, "--compile-from=flow", *direct)


class DispatchObserver:
    unit = "dispatch"

    def __init__(self, model: Model, inputs: Sequence[Array], build: TracedBuild) -> None:
        self._model, self._inputs, self._build = model, inputs, build
        self._backend, self._folder = build.backend, build.folder
        self._log = self._folder / "trace"
        self._observed = Outcome()
        self._entries: dict[tuple[str, str], Entry] = {}
        self._stand_in: DispatchObserver | None = None

    def run_unobserved(self) -> Outcome:
        module = _module(self._folder / "unobserved")
        failure = self._backend.compiler.compile(self._model.source.file, module, THREADED)
        return failure or call_model(self._backend.runner, module, self._model, self._inputs)

    def finish_build(self) -> Outcome | None:
        return self._build.failure.result()

    def run_observed(self) -> Outcome:
        outcome = call_model(self._backend.runner, self._build.module, self._model, self._inputs, self._log)
        if outcome.failed and self._build.bundles:  # a bundle does not show in which dispatch it ended
            for log in logs_of(self._log):
                log.unlink()
            return self._build.trace({}) or self.run_observed()
        if outcome.is_excused_by(Ground.DRIVER_STALL):
            self._stand_in = self._run_on_the_cpu()
            return replace(outcome, notes=(*outcome.notes, _STOOD_IN)) if self._stand_in else outcome
        if outcome.verdict is not None and (logs := logs_of(self._log)):
            said = tidy(messages_in(logs[-1]), self._folder)
            outcome = replace(outcome, message=f"{outcome.message}\n{said}".strip())
        self._observed = outcome
        return outcome

    def part_count(self) -> int:
        return len(self._build.flow.sites)

    def captures(self) -> Iterator[Capture]:
        return self._run_alone(self._stand_in.captures()) if self._stand_in else self._traced()

    def _traced(self) -> Iterator[Capture]:
        runs = [
            read_executions(log, self._build.flow.sites, self._build.bundles) for log in logs_of(self._log)
        ]
        for execution in runs.pop(0) if runs else ():
            # Another thread order can be compared for as long as it gives the dispatch the same operands.
            others = [(run, next(run, None)) for run in runs]
            alike = [
                (run, other)
                for run, other in others
                if other and same_bits(other.operands, execution.operands)
            ]
            runs = [run for run, _ in alike]
            yield self._capture(execution, [other for _, other in alike])

    def part_that_does_not_compile(self, settings: Settings) -> Capture | None:
        for site in self._build.flow.first_sites():
            try:
                text, entry = self._dispatch(site)
                request = Request(entry, (make_inputs(entry, 0, settings),))
                [check] = check_all([request], self._backend, settings=settings, deciding=False)
            except MachineError:
                raise
            except InputError:
                continue
            if check.outcome and check.outcome.failed:
                return Capture(site.name, site.location, text, entry, check.inputs, check.outcome)
        return None

    def _run_on_the_cpu(self) -> "DispatchObserver | None":
        """The same toolchain's run on this CPU, which gives each dispatch real inputs."""
        compiler, (_, at, toolchain) = self._backend.compiler, self._backend.spec.partition("@")
        flags = [flag for flag in compiler.user_flags if not _NAMES_A_DEVICE.match(flag)]
        cpu = resolve(f"llvm-cpu{at}{toolchain}", flags=flags, limits=compiler.limits)
        assert isinstance(cpu, IreeBackend)
        build = TracedBuild(self._model.source, cpu, self._folder / "cpu")
        observer = DispatchObserver(self._model, self._inputs, build)
        return observer if (observer.finish_build() or observer.run_observed()).verdict is None else None

    def _run_alone(self, captures: Iterator[Capture]) -> Iterator[Capture]:
        """The same dispatches on the same inputs, but with this backend's outcomes."""
        stalled: dict[Entry, Outcome] = {}
        for capture in captures:
            if capture.entry is None or capture.outcome.outputs is None:
                yield capture
                continue
            call = Call(capture.inputs, tuple(output.shape for output in capture.outcome.outputs))
            outcome = stalled.get(capture.entry) or self._backend.execute([Job(capture.entry, (call,))])[0][0]
            if outcome.is_excused_by(Ground.DRIVER_STALL):
                stalled[capture.entry] = outcome
            elif outcome.failed:
                # The model did compile, and for this backend it need not even have such a dispatch.
                said = outcome.message.partition("\n")[0]
                outcome = outcome.excused(Ground.HARNESS, f"a {outcome.verdict} when run alone: {said}")
            yield replace(capture, outcome=outcome)

    def _dispatch(self, site: Site) -> tuple[str, Entry]:
        text = self._build.flow.executables.get(site.executable)
        if text is None:
            raise InputError("it is a hand-written kernel, with no IR to interpret")
        if (key := (site.executable, site.name)) not in self._entries:
            self._entries[key] = load(text, name="dispatch.mlir").entry(site.name)
        return text, self._entries[key]

    def _capture(self, execution: Execution, others: Sequence[Execution]) -> Capture:
        site = execution.site
        try:
            if reason := obstacle(site):
                raise InputError(reason)
            text, entry = self._dispatch(site)
            order = _result_order(site, _places(entry, entry.results))
        except InputError as error:
            refusal = Outcome.unsupported(Ground.HARNESS, str(error))
            return Capture(site.name, site.location, "", None, (), refusal)
        inputs = tuple(execution.operands[place] for place in _places(entry, entry.inputs))
        if execution.results is None:
            missing = Outcome.unsupported(Ground.HARNESS, "the trace of its results is missing")
            failure = missing if self._observed.verdict is None else self._observed
            return Capture(site.name, site.location, text, entry, inputs, failure)
        first, *rest = (
            tuple(run.results[n] for n in order) for run in (execution, *others) if run.results is not None
        )
        hazards = tuple(Hazard(_ANOTHER_ORDER, outputs) for outputs in rest if not same_bits(outputs, first))
        outcome = Outcome(outputs=first, hazards=hazards, doubt=self._observed.doubt)
        return Capture(site.name, site.location, text, entry, inputs, outcome)


def _module(folder: Path) -> Path:
    """Each run has a folder of its own, since they overlap."""
    folder.mkdir(parents=True, exist_ok=True)
    return folder / MODULE


def _places(entry: Entry, ports: Sequence[Port]) -> list[int]:
    arguments = entry.function.regions[0].blocks[0].arguments
    return [arguments.index(port.value) for port in ports]


def _result_order(site: Site, written: Sequence[int]) -> list[int]:
    """For each written argument of the dispatch, the result of the site that holds it afterwards."""
    waiting = dict(enumerate(site.results))
    order = []
    for place in written:
        operand = site.operands[place].name if place < len(site.operands) else None
        holders = [number for number, result in waiting.items() if result.tied == operand]
        if not holders:
            raise InputError("it writes an operand that it does not return")
        order.append(holders[0])
        del waiting[holders[0]]
    return order

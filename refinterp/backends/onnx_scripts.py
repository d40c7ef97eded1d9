"""A backend that runs ONNX models by a script, which may be in another Python environment than ours.

The script is called as `SCRIPT FOLDER [WORD]...`. The folder holds `model.onnx`, and a folder `callN` for
each call, with `input0.npy` and so on. The script writes `output0.npy` and so on beside those. If it gives
up, its last words are why, and its exit status is one of `Exit`.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import numpy as np

from refinterp.backends.base import Call, Ground, Job, Outcome
from refinterp.backends.claims import Claims
from refinterp.backends.diagnostics import died, tidy
from refinterp.backends.folders import scratch
from refinterp.backends.forked import run_forked
from refinterp.backends.machine import require_sound, require_space
from refinterp.backends.process import Finished, Limits, run
from refinterp.errors import InputError
from refinterp.ir.nodes import Location
from refinterp.ir.program import Entry
from refinterp.ir.types import F32, Array, ShapedType, element_of
from refinterp.verdict import Verdict


class Exit(IntEnum):
    MISSING = 70  # the package, or its code generator for the target
    REFUSED = 71
    NO_DEVICE = 72
    FAILED = 73
    UNSUPPORTED = 77


_WARNING = re.compile(r"^\[[\d:]+\] \S+ Warning: .*\n", re.MULTILINE)  # of TVM's log, before the real cause
_VERDICTS: dict[int, Verdict] = {
    Exit.REFUSED: Verdict.COMPILE_ERROR,
    Exit.NO_DEVICE: Verdict.COMPILED,
    Exit.UNSUPPORTED: Verdict.UNSUPPORTED,
}


@dataclass(frozen=True)
class OnnxScript:
    spec: str
    accuracy: str
    tool: str  # its name, for messages
    device: str
    presets: tuple[str, ...]
    remedy: str  # how to install it
    script: Path
    words: tuple[str, ...]
    limits: Limits
    python: Path = Path(sys.executable)
    environment: Mapping[str, str] = field(default_factory=dict)
    imports: tuple[str, ...] = ()  # what the script spends its start on
    claims: Claims = field(default_factory=Claims)
    doubt: str = ""  # why wrong outputs would prove nothing against the compiler
    takes_onnx = True

    @property
    def version(self) -> str:
        ask = f"print(__import__('{self.imports[0].partition('.')[0]}').__version__)"
        said = run([self.python, "-P", "-c", ask], self.limits, env=dict(self.environment))
        return f"{self.tool} {said.output.split()[-1]}" if said.ok else self.tool

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        return [
            [refusal] * len(job.calls) if (refusal := self._refusal(job.entry)) else self._run(job)
            for job in jobs
        ]

    def _refusal(self, entry: Entry) -> Outcome | None:
        if entry.onnx is None:
            return Outcome.unsupported(Ground.HARNESS, f"{self.tool} takes only ONNX models")
        from refinterp.ir.onnx.cutting import unpassable  # `onnx` is slow to import

        reason = unpassable(entry)
        return Outcome.unsupported(Ground.HARNESS, reason) if reason else None

    def _run(self, job: Job) -> list[Outcome]:
        """The calls after one that fails are not made, and share its failure."""
        from refinterp.ir.onnx.files import MODEL, write_model

        with scratch() as folder:
            write_model(job.entry.onnx, folder / MODEL)
            places = [folder / f"call{n}" for n in range(len(job.calls))]
            for place, call in zip(places, job.calls, strict=True):
                place.mkdir()
                for index, array in enumerate(call.inputs):
                    np.save(place / f"input{index}.npy", array)
            finished = self._call([self.script, folder, *self.words])
            failure = None if finished.ok else self._failure(finished, folder)
            outcomes = [self._outputs(job.entry, place) for place in places]
        lost = failure or Outcome(verdict=Verdict.CRASH, message=f"{self.tool} gave too few outputs")
        return [outcome or lost for outcome in outcomes]

    def _call(self, command: Sequence[str | Path]) -> Finished:
        if self.imports and self.python == Path(sys.executable) and not self.environment:
            return run_forked(command, self.imports, self.limits)
        return run([self.python, *command], self.limits, env=self.environment)

    def _outputs(self, entry: Entry, place: Path) -> Outcome | None:
        try:
            arrays: list[Array] = [np.load(place / f"output{n}.npy") for n in range(len(entry.results))]
        except (OSError, ValueError, EOFError):
            return None
        for port, array in zip(entry.results, arrays, strict=True):
            if array.dtype != element_of(port.type).dtype:
                message = f"{port.name} is of {array.dtype}, and must be of {element_of(port.type).dtype}"
                return Outcome(verdict=Verdict.MISMATCH, message=message)
        return Outcome(outputs=tuple(arrays), doubt=self.doubt)

    def _failure(self, finished: Finished, folder: Path) -> Outcome:
        message = tidy(_WARNING.sub("", finished.output), folder)
        if finished.status == Exit.MISSING:
            raise InputError(f"{self.spec}: {message.splitlines()[-1]}; {self.remedy}")
        require_sound(self.tool, finished)
        require_space(folder)
        verdict = _VERDICTS.get(finished.status, Verdict.CRASH)
        return died(self.tool, finished, self.limits, folder) or Outcome(verdict=verdict, message=message)

    def self_test(self) -> Outcome:
        """A real run, for `refinterp backends`. Its one output is the sum of 1 to 4 with themselves."""
        from onnx import helper

        from refinterp.ir.onnx.entries import entry_of
        from refinterp.ir.onnx.tensors import described

        x, y = (described(name, ShapedType((4,), F32)) for name in "xy")
        graph = helper.make_graph([helper.make_node("Add", ["x", "x"], ["y"])], "sum", [x], [y])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        call = Call((np.arange(1, 5, dtype=np.float32),), ((4,),))
        return self._run(Job(entry_of(model, Location("the probe")), (call,)))[0]

"""The backend `mlir`: upstream's own lowering, as plain loops or as vector code, run by `mlir-runner`."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.backends.base import Call, Ground, Job, Outcome, Rewritten
from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.diagnostics import died, tidy
from refinterp.backends.folders import scratch
from refinterp.backends.machine import require_sound, require_space
from refinterp.backends.mlir.caller import ENTRY, INPUTS, OUTPUTS, Caller, UncallableError, caller_of
from refinterp.backends.mlir.lowering import FILES, pipeline
from refinterp.backends.mlir.tools import QUIET, SOURCE, OptTool, named_path, pass_flags, symbol_of, tool_in
from refinterp.backends.offers import Ending, Recording
from refinterp.backends.process import run
from refinterp.errors import InputError
from refinterp.ir.dataflow import reachable
from refinterp.ir.edit.pruning import pruned
from refinterp.ir.program import Entry
from refinterp.ir.types import IntType, ShapedType
from refinterp.verdict import Verdict

_PRESETS = ("loops", "vector")
_DEBIAN = Path("/usr/lib/llvm-22")
_LOWERED = "lowered.mlir"
_NO_LOWERING = "upstream has no lowering for this, or none that this pipeline runs"


@dataclass(frozen=True)
class MlirBackend:
    spec: str
    tool: OptTool
    runner: Path
    library: Path | None  # the runner's own: it copies memrefs that are not contiguous
    flags: tuple[str, ...]  # passes that run first
    vectors: bool
    accuracy = "cpu"
    presets = _PRESETS
    claims = Claims(
        types={"f[468]E*": "LLVM has no such type"},
        diagnostics={
            "op was not bufferized|failed to legalize operation|Dialect `\\w+' not found for custom op"
            "|missing `LLVMTranslationDialectInterface`|LLVM Translation failed for operation": _NO_LOWERING
        },
    )

    @property
    def version(self) -> str:
        return self.tool.version

    @property
    def device(self) -> str:
        return f"this CPU, through {self.runner}"

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        return list(map(self._execute, jobs))

    def _execute(self, job: Job) -> list[Outcome]:
        try:
            caller = caller_of(job.entry)
        except UncallableError as error:
            return [Outcome.unsupported(Ground.DECLINED, str(error))] * len(job.calls)
        obstacle = _obstacle(job.entry) if self.vectors else None
        vectors = self.vectors and not obstacle
        _, lowered = self.tool.rewrite_any([caller.text], self.flags or [pipeline(vectors=vectors)], FILES)
        if self.flags and isinstance(lowered, str):
            lowered = self.tool.rewrite(lowered, [pipeline(vectors=vectors)], FILES)
        if isinstance(lowered, Outcome):
            return [lowered] * len(job.calls)
        # What one call leaves in a global, the next must not find there.
        has_state = any(
            op.name == "memref.global" for op in reachable([job.entry.function], job.entry.scopes)
        )
        batches = [[call] for call in job.calls] if has_state else [job.calls]
        outcomes = [outcome for calls in batches for outcome in self._run(lowered, caller, calls)]
        notes = (f"it was lowered as plain loops: {obstacle}",) if obstacle else ()
        return [replace(outcome, notes=notes) for outcome in outcomes]

    def _run(self, lowered: str, caller: Caller, calls: Sequence[Call]) -> list[Outcome]:
        """All in one process, or after a failure each in its own."""
        with scratch() as folder:
            (folder / _LOWERED).write_text(lowered, encoding="utf-8")
            (folder / INPUTS).write_bytes(caller.encode(calls))
            options = ["-O2", "-e", ENTRY, "--entry-point-result=void"]
            options += [f"--shared-libs={self.library}"] if self.library else []
            finished = run([self.runner, _LOWERED, *options], self.tool.limits, cwd=folder, env=QUIET)
            has_begun = (folder / OUTPUTS).exists()
            outputs = caller.decode((folder / OUTPUTS).read_bytes()) if has_begun else []
            if finished.ok and len(outputs) == len(calls):
                return [Outcome(arrays) for arrays in outputs]
            if (failure := died("mlir-runner", finished, self.tool.limits, folder)) is None:
                require_sound(self.runner, finished)
                require_space(folder)
                message = tidy(finished.output, folder) or "the code did not give all of its results"
                failure = Outcome(
                    verdict=Verdict.CRASH if has_begun else Verdict.COMPILE_ERROR, message=message
                )
        if not has_begun or len(calls) == 1:
            return [failure] * len(calls)
        return [outcome for call in calls for outcome in self._run(lowered, caller, [call])]

    def record(self, job: Job, outcome: Outcome) -> Recording | None:
        """Of the program alone, whose IR can be interpreted without the code that calls it."""
        text, source = self.tool.rewrite_any([pruned(job.entry).text], ())
        if isinstance(source, Outcome):
            return None
        in_a_pass = outcome.failed and not outcome.message.startswith(("mlir-runner", _LOWERED, "the code"))
        has_died = in_a_pass and outcome.verdict is not Verdict.COMPILE_ERROR
        log, ending = self.tool.log(text, self.flags, has_died, FILES) if self.flags else ("", Ending.WHOLE)
        after = self.tool.rewrite(text, self.flags, FILES) if self.flags and ending is Ending.WHOLE else text
        if ending is Ending.WHOLE and isinstance(after, str):
            flags = [pipeline(vectors=self.vectors and not _obstacle(job.entry), to_llvm=in_a_pass)]
            rest, ending = self.tool.log(after, flags, has_died, FILES)
            log += rest
        programs = (Rewritten(text, symbol_of(job.entry), SOURCE),) * len(job.calls)
        return Recording(log, ending, source, programs, self.tool.for_replay(self.flags))


def _obstacle(entry: Entry) -> str | None:
    """Why upstream's tiling and vectorizing are known not to apply."""
    for op in reachable([entry.function], entry.scopes):
        for type_ in (value.type for value in (*op.operands, *op.results)):
            element = type_.element if isinstance(type_, ShapedType) and type_.container != "vector" else None
            if isinstance(element, IntType) and element.width != 8 * element.itemsize:
                return f"LLVM packs {element} elements in a vector, and not in memory"
        # Later versions refuse such a map: https://github.com/llvm/llvm-project/pull/212240
        if any(re.search(r"mod|div", str(map_)) for map_ in op.attributes.get("indexing_maps", ())):
            return "a tile would lose its offset under the `mod` or the division of an indexing map"
    return None


def create(choice: Choice) -> MlirBackend:
    choice.require_preset(_PRESETS)
    if choice.device:
        raise InputError("mlir runs on this CPU, so it takes no --device")
    opt, runner = _tools(choice.toolchain) if choice.runs else (Path(), Path())
    libraries = sorted(runner.resolve().parent.glob("../lib/libmlir_c_runner_utils.*"))
    tool, flags = OptTool(opt, choice.limits), pass_flags(choice.flags)
    if choice.runs:
        tool.require_known(flags)
    return MlirBackend(
        choice.spec, tool, runner, next(iter(libraries), None), flags, choice.preset == "vector"
    )


def _tools(toolchain: str | None) -> tuple[Path, Path]:
    folders = [named_path(toolchain)] if toolchain else [_DEBIAN, *map(Path, os.get_exec_path())]
    for folder in folders:
        if (opt := tool_in(folder, "mlir-opt")) and (runner := tool_in(folder, "mlir-runner")):
            return opt.absolute(), runner.absolute()
    if toolchain:
        raise InputError(f"{folders[0]} must hold mlir-opt and mlir-runner, in itself or in its bin/")
    raise InputError("mlir needs mlir-opt and mlir-runner; run: apt-get install mlir-22-tools libmlir-22")

"""The backend `opt`: the user's passes, and no code generation. What they give is interpreted."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.backends.base import Ground, Job, Outcome, Rewritten
from refinterp.backends.choice import Choice, FlagError
from refinterp.backends.claims import headline
from refinterp.backends.iree.liberties import accuracy_under
from refinterp.backends.iree.releases import is_release
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.backends.mlir.tools import (
    SOURCE,
    OptTool,
    executable,
    named_path,
    pass_flags,
    passes_of,
    symbol_of,
    tool_in,
)
from refinterp.backends.offers import Recording
from refinterp.errors import InputError
from refinterp.ir.blobs import blob_section, split_blobs
from refinterp.ir.program import Entry
from refinterp.verdict import Verdict

NAME = "opt"
AFTER = "after.mlir"

# These give up precision or range, as whoever names them asks.
_NARROWING = re.compile(
    r"(?<![\w.=/])(?:[\w-]*-(?:demote|promote-b?f16)-[\w-]+|tosa-narrow-[\w-]+|iree-global-opt-optimize-numerics"
    r"|tosa-test-quant-utils)"
)
_NO_PASSES = "no pass was given, so nothing was tested; name some with --compile-flag"


@dataclass(frozen=True)
class OptBackend:
    spec: str
    tool: OptTool
    flags: tuple[str, ...]
    may_decline: bool = False  # whether an error that a pass itself reports is excused

    @property
    def accuracy(self) -> str:
        return accuracy_under("cpu", self.flags)

    @property
    def version(self) -> str:
        return self.tool.version

    @property
    def device(self) -> str:
        return f"the passes of {self.tool.path.name}, whose output is interpreted"

    @property
    def passes(self) -> dict[str, set[str]]:
        return passes_of(self.tool.path)

    def trying(self, pipeline: str) -> "OptBackend":
        return replace(self, flags=(pipeline,), may_decline=True)

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        done: dict[str, Outcome] = {}  # the functions of a file share one run
        outcomes = []
        for job in jobs:
            if job.entry.text not in done:
                done[job.entry.text] = self.rewritten(job.entry)
            outcomes.append([for_entry(done[job.entry.text], job.entry)] * len(job.calls))
        return outcomes

    def rewritten(self, entry: Entry) -> Outcome:
        """Of the whole module that holds `entry`."""
        if not entry.text:
            return Outcome.unsupported(Ground.DECLINED, "opt takes MLIR, and this is an ONNX model")
        after = self._after(entry)
        command = shlex.join([str(self.tool.path), SOURCE, *self.flags, "-o", AFTER])
        if isinstance(after, Outcome):
            return replace(after, commands=(command,))
        outcome = Outcome(
            verdict=Verdict.INCONCLUSIVE,
            commands=(command, f"refinterp diff . {AFTER}"),
            program=Rewritten(after, entry.name, AFTER),
        )
        if narrowing := _NARROWING.search(" ".join(self.flags)):
            doubt = f"{narrowing[0].lstrip('-')} changes element types on purpose"
            return replace(
                outcome, verdict=Verdict.UNSUPPORTED, message=doubt, doubt=doubt, ground=Ground.TYPE
            )
        return outcome if self.flags else replace(outcome, instead=_NO_PASSES, untested=True)

    def _after(self, entry: Entry) -> str | Outcome:
        try:
            text, after = self.tool.rewrite_any(_spellings(entry), self.flags)
        except FlagError as error:  # another version of a pass may run on another kind of op
            if not self.may_decline:
                raise
            return Outcome.unsupported(Ground.DECLINED, str(error))
        if isinstance(after, str) or not self.may_decline or after.verdict is not Verdict.COMPILE_ERROR:
            return after
        # To make IR that does not verify is no way to decline.
        unverified = self.tool.rewrite(text, (*self.flags, "--verify-each=false"))
        if isinstance(unverified, Outcome) and headline(unverified.message) == headline(after.message):
            return after.excused(Ground.DECLINED, "a pass declines the program")
        return after

    def record(self, job: Job, outcome: Outcome) -> Recording | None:
        text, source = self.tool.rewrite_any(_spellings(job.entry), ())
        if isinstance(source, Outcome):
            return None
        log, ending = self.tool.log(text, self.flags, outcome.verdict in (Verdict.CRASH, Verdict.TIMEOUT))
        programs = (Rewritten(text, symbol_of(job.entry), SOURCE),) * len(job.calls)
        return Recording(log, ending, source, programs, self.tool.for_replay(self.flags))


def for_entry(outcome: Outcome, entry: Entry) -> Outcome:
    """The outcome of a module, for one of its functions."""
    if outcome.program is None:
        return outcome
    namesakes = (
        op for op in entry.scopes[0].walk() if op.name == entry.function.name and op is not entry.function
    )
    if len(entry.scopes) > 1 and any(op.attributes["sym_name"] == symbol_of(entry) for op in namesakes):
        return Outcome.unsupported(
            Ground.HARNESS, f"its module has several functions called @{symbol_of(entry)}"
        )
    return replace(outcome, program=replace(outcome.program, function=symbol_of(entry)))


def _spellings(entry: Entry) -> list[str]:
    if entry.written is None or entry.is_narrowed:
        return [entry.text]
    return [entry.written + blob_section(split_blobs(entry.text, entry.name)[1]), entry.text]


def create(choice: Choice, preferred: str = "iree-opt") -> OptBackend:
    """`preferred` is the tool to take from a folder that has both."""
    choice.require_preset([])
    if choice.device:
        raise InputError("opt runs no code, so it takes no --device")
    path, release = _tool(choice.toolchain, preferred)
    backend = OptBackend(choice.spec, OptTool(path, choice.limits, release), pass_flags(choice.flags))
    if choice.runs:
        backend.tool.require_known(backend.flags)
    return backend


def _tool(toolchain: str | None, preferred: str) -> tuple[Path, str | None]:
    if toolchain is None or is_release(toolchain):
        found = find_toolchain(toolchain)
        if not (path := found.compiler.with_name("iree-opt")).is_file():
            raise InputError(f"IREE {found.release} was published without iree-opt")
        return path, found.release
    if (given := named_path(toolchain)).is_file():
        return executable(given), None
    for name in sorted(("iree-opt", "mlir-opt"), key=lambda name: name != preferred):
        if tool := tool_in(given, name):
            return tool, None
    raise InputError(f"{given} holds no mlir-opt and no iree-opt, in itself or in its tools/ or bin/")

"""The IR on its way through `iree-compile`: after every pass, or only the last before it leaves MLIR."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from refinterp.backends.base import Job, Outcome, Rewritten
from refinterp.backends.folders import scratch
from refinterp.backends.iree.as_written import flags_for
from refinterp.backends.iree.compiler import MODULE, SOURCE, Compiler
from refinterp.backends.iree.flags import overridden
from refinterp.backends.iree.harness import Harness, Invocation, OutputError, Target, build
from refinterp.backends.iree.retreats import retreat_from
from refinterp.backends.offers import Ending, PassTool, Recording
from refinterp.backends.process import run
from refinterp.ir.dumps import dumps, read_printed
from refinterp.ir.types import Array
from refinterp.verdict import Verdict

if TYPE_CHECKING:
    from refinterp.backends.iree.backend import IreeBackend

_LLVM_LIMIT, _LLVM_TALKS = "--opt-bisect-limit", "--opt-bisect-verbose"
_AFTER_ALL, _BEFORE_ALL = "--mlir-print-ir-after-all", "--mlir-print-ir-before-all"
_CHANGES = (_AFTER_ALL, "--mlir-print-ir-after-change")
_WHOLE = "--mlir-print-ir-module-scope"
_DEVICE_CODE = "--compile-to=executable-targets"  # after which the host is no longer interpreted
# A pass on a function may also change what lies around it, which only a print of the whole module shows.
# But such a log grows with the square of the program.
_LONGEST_PRINTED_WHOLE = 1 << 15  # characters
_LLVM_PASS = re.compile(r"^BISECT: running pass \(\d+\) (.*)", re.MULTILINE)

_CAVEAT = "no device ran it: its last MLIR was interpreted"
_LEFT_OUT = (
    "what was judged is the IR that goes into {}. That leaves out this pass, all that follows it "
    "on the way to machine code, the lowering of the host code, the driver and the hardware"
)


@dataclass(frozen=True)
class _Logged:
    compiler: Compiler
    harness: Harness
    log: str
    output: str  # empty if the compiler failed


def record(backend: "IreeBackend", job: Job, outcome: Outcome) -> Recording | None:
    compiler, ending = backend.compiler, Ending.STOPPED
    if outcome.verdict is Verdict.COMPILE_ERROR:
        flags: tuple[str, ...] = _CHANGES
    elif outcome.failed and outcome.message.startswith("iree-compile "):
        flags = (_BEFORE_ALL, _AFTER_ALL)
    else:
        ending, is_short = Ending.WHOLE, len(job.entry.text) <= _LONGEST_PRINTED_WHOLE
        flags = (*_CHANGES, _DEVICE_CODE, *[_WHOLE] * is_short)
    if (text := outcome.source) is not None:
        own = overridden(flags_for(text, job.entry, compiler.toolchain), compiler.own_flags)
        log, _ = _log(replace(compiler, own_flags=own), text, flags)
        programs = [Rewritten(text, job.entry.name, SOURCE)]
    elif logged := _logged(job, compiler, backend.harness_target, flags):
        compiler, log, text = logged.compiler, logged.log, logged.harness.text
        programs = [called(text, SOURCE, invocation) for invocation in logged.harness.invocations[0]]
        ending = Ending.CUT_SHORT if ending is Ending.WHOLE and not logged.output else ending
    else:
        return None
    path = compiler.toolchain.compiler.with_name("iree-opt")
    tool = PassTool(path, compiler.flags, compiler.limits) if path.is_file() else None
    return Recording(log, ending, _reprinted(text, compiler, tool), tuple(programs), tool)


def _reprinted(text: str, compiler: Compiler, tool: PassTool | None) -> str:
    if tool is None:
        return _log(compiler, text, ["--compile-to=start"])[1]  # an old release lacks it, and gives nothing
    with scratch() as folder:
        (folder / SOURCE).write_text(text, encoding="utf-8")
        done = run([tool.path, SOURCE, "--mlir-disable-threading", "-o", MODULE], tool.limits, cwd=folder).ok
        return (folder / MODULE).read_text("utf-8", "replace") if done else ""


def with_last_mlir(backend: "IreeBackend", job: Job, outcomes: list[Outcome]) -> list[Outcome]:
    """Code that was only compiled, with the IR of each executable as it went into its last conversion."""
    conversion = backend.last_conversion
    if conversion is None or any(outcome.verdict is not Verdict.COMPILED for outcome in outcomes):
        return outcomes
    flags = (f"--mlir-print-ir-before={conversion}", _WHOLE, _DEVICE_CODE)
    logged = _logged(job, backend.compiler, backend.harness_target, flags)
    if logged is None or (last := read_printed(logged.output)).op is None:
        return outcomes
    modules = filter(None, (dump.printed.op for dump in dumps(logged.log)))
    before = {op.name: op for one in modules for op in one.children if op.is_executable and not op.is_lowered}
    ops = tuple(before.get(op.name, op) if op.is_executable else op for op in last.op.children)
    text = replace(last.op, children=ops).with_resources(last.resources)
    programs = (called(text, "the last MLIR", one) for one in logged.harness.invocations[0])
    return [
        replace(outcome, program=replace(program, caveat=_CAVEAT, notes=(_LEFT_OUT.format(conversion),)))
        for outcome, program in zip(outcomes, programs, strict=True)
    ]


def llvm_passes(backend: "IreeBackend", job: Job) -> list[str]:
    if backend.target.backend != "llvm-cpu" or _LLVM_LIMIT not in backend.compiler.toolchain.options:
        return []
    logged = _logged(job, backend.compiler, backend.harness_target, [f"{_LLVM_LIMIT}=-1"])
    return _LLVM_PASS.findall(logged.log) if logged else []


def with_llvm_passes(compiler: Compiler, count: int) -> Compiler:
    quiet = [f"{_LLVM_TALKS}=false"] * (_LLVM_TALKS in compiler.toolchain.options)
    return replace(compiler, own_flags=(*compiler.own_flags, f"{_LLVM_LIMIT}={count}", *quiet))


def _logged(job: Job, compiler: Compiler, target: Target, flags: Sequence[str]) -> _Logged | None:
    """Hands the job over in the way that a check does, which may be a second one."""
    harness = build([job], target)
    if harness.refusals:
        return None
    log, output = _log(compiler, harness.text, flags)
    if not output and _BEFORE_ALL not in flags:
        failure = Outcome(verdict=Verdict.COMPILE_ERROR, message=log)
        if retreat := retreat_from(job, harness, failure, compiler, target):
            return _logged(job, retreat.compiler, retreat.target, flags)
    return _Logged(compiler, harness, log, output)


def _log(compiler: Compiler, text: str, flags: Sequence[str]) -> tuple[str, str]:
    with scratch() as folder:
        (folder / SOURCE).write_text(text, encoding="utf-8")
        finished, log = compiler.log(folder / SOURCE, folder / MODULE, *flags)
        done = finished.ok and (folder / MODULE).exists()
        return log.replace(f"{folder}/", ""), (folder / MODULE).read_text("utf-8", "replace") if done else ""


def called(text: str, name: str, invocation: Invocation) -> Rewritten:
    """What the compiler made of a harness, for the interpreter to call as the runtime would."""
    return Rewritten(text, invocation.function, name, invocation.arguments, partial(_decoded, invocation))


def _decoded(invocation: Invocation, arrays: Sequence[Array]) -> Outcome:
    # The interpreter holds an element by its type, and the runtime by its storage.
    stored = [
        array if array.itemsize == slot.dtype.itemsize else array.astype(slot.dtype)
        for array, slot in zip(arrays, invocation.results, strict=False)
    ]
    try:
        return Outcome(invocation.decode([*stored, *arrays[len(stored) :]]))
    except OutputError as error:
        return Outcome(verdict=Verdict.MISMATCH, message=str(error))

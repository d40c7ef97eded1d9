"""A call as plain files and shell lines, for IREE's own tools alone. They fail while the bug is there."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from refinterp.backends.base import Call, Job, Outcome
from refinterp.backends.expectation import Expectation
from refinterp.backends.iree.compiler import MODULE, SOURCE, Compiler
from refinterp.backends.iree.flags import flag_name, flag_value
from refinterp.backends.iree.harness import Invocation, build
from refinterp.backends.iree.judging import Judging, judging
from refinterp.backends.iree.runner import NO_DEVICE
from refinterp.backends.offers import Reproducer
from refinterp.ir.program import Entry
from refinterp.verdict import Verdict

if TYPE_CHECKING:
    from refinterp.backends.iree.backend import IreeBackend

SCRIPT = "run.sh"
_CPU, _DEVICE = "--iree-llvmcpu-target-cpu", "--iree-hal-target-device"
_COMMON_CPUS = ("generic", "haswell", "cascadelake")
_CANNOT_TELL = "|| exit 125"  # `git bisect run` skips such a commit
_PREAMBLE = f"""#!/bin/sh
# Exits 1 while the bug is there, 0 once it is gone, and 125 if it cannot tell, as `git bisect run` expects.
# It tests the iree-compile and iree-run-module that are on the PATH.
cd "$(dirname "$0")" {_CANNOT_TELL}
"""
IN_A_COPY = f"""work=$(mktemp -d) {_CANNOT_TELL}
trap 'rm -rf "$work"' EXIT
cp -R . "$work" && cd "$work" {_CANNOT_TELL}"""


@dataclass(frozen=True)
class Steps:
    """Compiling and running, with whatever tools are on the PATH."""

    compiling: str
    running: tuple[str, ...]  # the tool, its device and the module
    invocation: Invocation | None  # None if there is nothing to run
    expectation: Expectation
    seconds: float
    _judgings: dict[bool, Judging] = field(default_factory=dict, init=False)  # each reads every array

    @property
    def compiler_fails(self) -> bool:
        failure = self.expectation.failure
        return self.invocation is None or (failure is not None and not _ran(failure))

    def judging(self, *, literals: bool) -> Judging:
        assert self.invocation is not None
        if literals not in self._judgings:
            self._judgings[literals] = judging(self.invocation, self.expectation, literals=literals)
        return self._judgings[literals]

    def lines(self, *, literals: bool) -> tuple[str, ...]:
        """For a terminal, so nothing exits. The last that runs has status 1 while the bug is there."""
        if self.compiler_fails:
            return (self._failing(self.compiling),)
        judged = self.judging(literals=literals)
        return self.compiling, self._failing(shlex.join([*self.running, *judged.flags])), *judged.afterwards

    def script(self) -> Iterator[str]:
        if self.compiler_fails:
            yield from self._watched(self.compiling)
        else:
            yield f"{self.compiling} {_CANNOT_TELL}"
            yield from self.judged_run()

    def judged_run(self) -> Iterator[str]:
        """The tool exits 1 for a missing device too, so it first runs with nothing to expect."""
        assert self.invocation is not None
        yield from self._watched(shlex.join([*self.running, *self.invocation.flags(Path())]))
        judged = self.judging(literals=True)
        if judged.expects:
            yield f"{shlex.join([*self.running, *judged.flags])} || exit 1"
        yield from (f"{line} || exit 1" for line in judged.afterwards)

    def write(self, folder: Path, alignment: int) -> None:
        if self.invocation is not None:
            self.invocation.write(folder, alignment)
        for literals in () if self.compiler_fails else (False, True):
            for name, data in self.judging(literals=literals).files.items():
                (folder / name).write_bytes(data)

    def limited(self, command: str) -> str:
        failure = self.expectation.failure
        hangs = failure is not None and failure.verdict is Verdict.TIMEOUT
        return f"timeout -s KILL {self.seconds:g} {command}" if hangs else command

    def _failing(self, command: str) -> str:
        failure = self.expectation.failure
        dies = failure is not None and failure.verdict is not Verdict.COMPILE_ERROR
        return self.limited(command) + " || false" * dies

    def _watched(self, command: str) -> Iterator[str]:
        """A death counts as the bug, and so does its own diagnostic. An unknown flag, say, does not."""
        if (failure := self.expectation.failure) is None:
            yield f"{command} {_CANNOT_TELL}"
            return
        yield f"{self.limited(command)} >log 2>&1"
        yield "status=$?; cat log"
        yield "[ $status -gt 128 ] && exit 1"
        if words := _telling_words(failure):
            yield f"[ $status -ne 0 ] && grep -qF -- {shlex.quote(words)} log && exit 1"
        elif failure.verdict is Verdict.COMPILE_ERROR:
            yield "[ $status -eq 1 ] && ! grep -q -e error: -e Unknown log && exit 1"
        yield f"[ $status -eq 0 ] {_CANNOT_TELL}"


def _ran(failure: Outcome) -> bool:
    return len(failure.commands) > 1


def _telling_words(failure: Outcome) -> str:
    """The longest run of plain words in the diagnostic, since its types and places may change."""
    stated = re.search(r"(?:error: |ERROR: |\b[A-Z_]{7,}; )(.*)", failure.message)
    return max(re.findall(r"[A-Za-z]+(?:[ _][A-Za-z]+)+", stated[1]) if stated else [], key=len, default="")


def steps_of(backend: "IreeBackend", invocation: Invocation | None, expectation: Expectation) -> Steps:
    # Another machine has its own tools, its own names for its devices, and no need of qemu.
    devices = [word.partition("://")[0] for word in backend.runner.command if word.startswith("--")]
    return Steps(
        _elsewhere(_compile_line(backend.compiler, expectation)),
        ("iree-run-module", *devices, f"--module={MODULE}"),
        invocation,
        expectation,
        backend.compiler.limits.seconds,
    )


def _compile_line(compiler: Compiler, expectation: Expectation) -> str:
    """That of a failure has any flag that a second try added."""
    failure = expectation.failure
    return failure.commands[0] if failure and failure.commands else compiler.command_line


def _elsewhere(compile_line: str) -> str:
    words = shlex.split(compile_line)
    flags = (word for word in words[words.index(SOURCE) :] if not flag_name(word).endswith("-linker-path"))
    return shlex.join(["iree-compile", *flags])


def write_script(folder: Path, lines: Sequence[str]) -> None:
    (folder / SCRIPT).write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / SCRIPT).chmod(0o755)


def reproducer(
    backend: "IreeBackend", entry: Entry | None, call: Call, expectation: Expectation
) -> Reproducer | None:
    """There need be no `entry` if what failed to compile is the user's own text."""
    source, invocation = expectation.failure and expectation.failure.source, None
    if not source:
        if entry is None or (harness := build([Job(entry, (call,))], backend.harness_target)).refusals:
            return None
        source, invocation = harness.text, harness.invocation(0, 0)
    steps, toolchain = steps_of(backend, invocation, expectation), backend.compiler.toolchain

    def write(folder: Path) -> None:
        (folder / SOURCE).write_text(source, encoding="utf-8")
        steps.write(folder, backend.runner.alignment)
        write_script(folder, [_PREAMBLE + IN_A_COPY, *steps.script()])

    commands = [_compile_line(backend.compiler, expectation)]
    if not steps.compiler_fails:
        judged = steps.judging(literals=False)
        commands += [backend.runner.shell_line(judged.flags), *judged.afterwards]
    ran = "only compiled" if backend.device == NO_DEVICE else f"run on {backend.device}"
    return Reproducer(
        source,
        write,
        commands=tuple(commands),
        portable=steps.lines(literals=False),
        pasteable=steps.lines(literals=True),
        tools=f"{toolchain.version}, {ran}",
        folders=(toolchain.compiler.parent, toolchain.runner.parent),
        stand_ins=_stand_ins(backend.compiler),
    )


def _stand_ins(compiler: Compiler) -> tuple[str, ...]:
    if flag_value(compiler.flags, _CPU) == "host":
        return tuple(f"{_CPU}={cpu}" for cpu in _COMMON_CPUS)
    is_fitted = (flag_value(compiler.own_flags, _DEVICE) or "").startswith('#hal.device.target<"vulkan"')
    return (f"{_DEVICE}=vulkan",) * is_fitted

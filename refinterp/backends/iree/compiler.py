"""`iree-compile`, with a backend's flags, and what each way of failing means."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import gettempdir

from refinterp.backends.base import Ground, Outcome
from refinterp.backends.choice import Choice, FlagError
from refinterp.backends.diagnostics import died, error_lines, tidy
from refinterp.backends.folders import is_plain, scratch
from refinterp.backends.iree import quirks
from refinterp.backends.iree.flags import faithful_flags, overridden, spell, user_flags
from refinterp.backends.iree.releases import InstallError
from refinterp.backends.iree.toolchains import Toolchain, find_toolchain
from refinterp.backends.machine import cause_of, is_script, require_sound, require_space, require_start
from refinterp.backends.process import DEFAULT_LIMITS, Finished, Limits, run
from refinterp.errors import MachineError
from refinterp.verdict import Verdict

SOURCE, MODULE = "module.mlir", "module.vmfb"

# These change how the compiler works, not what it emits. Threads only add CPU time to a small module.
_ECONOMY = ("--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false")

_TRIVIAL = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.addf %x, %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""
_BAD_OPTION = re.compile(r"Unknown command line argument|for the -+[\w-]+ option:|not a recognized processor")
_LINKER = "--iree-llvmcpu-embedded-linker-path"
_LINKER_VARIABLE = "IREE_LLVM_EMBEDDED_LINKER_PATH"
# From the compiler's folder, in the order of its own search. The last is for a virtual environment's script.
_LINKERS = (
    "iree-lld",
    "lld",
    "../llvm-project/bin/lld",
    "../lib/python*/site-packages/iree/compiler/_mlir_libs/iree-lld",
)
_LINKER_FAILED = re.compile("Linking failed; |iree-lld execute fail")


@dataclass(frozen=True)
class Compiler:
    toolchain: Toolchain
    own_flags: tuple[str, ...]
    user_flags: tuple[str, ...] = ()
    limits: Limits = DEFAULT_LIMITS
    environment: tuple[tuple[str, str], ...] = ()  # it changes only how fast the compiler is

    @classmethod
    def configure(cls, toolchain: Toolchain, choice: Choice, flags: Sequence[str]) -> "Compiler":
        """A backend's compiler. `flags` are in today's spelling, and yield to the user's."""
        own = (*(spell(flag, toolchain) for flag in flags), *faithful_flags(toolchain))
        return cls(toolchain, own, user_flags(choice.flags, toolchain), choice.limits)

    @property
    def flags(self) -> tuple[str, ...]:
        return overridden(self.own_flags, self.user_flags)

    @property
    def command_line(self) -> str:
        """The shell line that compiles `SOURCE` into `MODULE`."""
        prefix = [] if is_plain(gettempdir()) else ["TMPDIR=."]
        flags = overridden(self._linker_flags(), self.flags)
        return shlex.join([*prefix, str(self.toolchain.compiler), SOURCE, *flags, "-o", MODULE])

    def compile(self, source: Path, output: Path, *extra: str) -> Outcome | None:
        """Compiles `source` into `output`, and returns the failure, if any.

        Bad flags raise `FlagError`, and the machine's trouble `MachineError`.
        """
        output.unlink(missing_ok=True)
        finished = self.run(source, output, extra)
        if finished.ok and output.exists():
            return None
        if objection := self._objection_to_flags(finished):
            raise FlagError(f"iree-compile refuses {' '.join(self.user_flags or self.flags)}: {objection}")
        self._require_some_success(finished)
        if death := died("iree-compile", finished, self.limits, source.parent):
            return death
        message = tidy(finished.output, source.parent)
        silent = f"iree-compile exited with status {finished.status} and wrote no module"
        failure = Outcome(verdict=Verdict.COMPILE_ERROR, message=message or silent)
        # Our own release has parsed the program already, in this process.
        if self.toolchain != find_toolchain(None) and error_lines(message, source.name):
            return self._unless_never_known(source, failure)
        return failure

    def log(self, source: Path, output: Path, *extra: str) -> tuple[Finished, str]:
        """Compiles, and gives all that the compiler wrote to standard error, however long."""
        file = output.with_suffix(".log")
        finished = self.run(source, output, extra, stderr=file)
        return finished, file.read_bytes().decode(errors="replace")

    def trial(self, *extra: str) -> tuple[Finished, bytes]:
        """The run, and the output, of compiling a trivial program."""
        return _trial(self, extra)

    def describe_target(self) -> str:
        """The `#hal.device.target` that the flags stand for, as the release prints it. It can be empty."""
        _, module = self.trial("--compile-to=executable-sources", "--mlir-print-local-scope")
        match = re.search(r"#hal\.device\.target<.*\]>", module.decode(errors="replace"))
        return match[0] if match else ""

    def _linker_flags(self) -> list[str]:
        linker = _quoted_linker(self.toolchain.compiler)
        return [f"{_LINKER}={linker}"] if linker and _LINKER in self.toolchain.options else []

    def run(self, source: Path, output: Path, extra: Sequence[str], stderr: Path | None = None) -> Finished:
        """One run, with no inquiry into a failure. `extra` yields to the compiler's own flags."""
        flags = overridden((*_ECONOMY, *self._linker_flags(), *extra), self.flags)
        command: list[str | Path] = [self.toolchain.compiler, source, *flags, "-o", output]
        with scratch() as folder:  # for the linker's temporary files, which a crash would strand
            environment = {**dict(self.environment), "TMPDIR": str(folder)}
            finished = run(command, self.limits, env=environment, stderr=stderr)
            require_sound(self.toolchain.compiler, finished)
            if not finished.ok:
                require_space(folder)
        return finished

    def _require_some_success(self, failure: Finished) -> None:
        """Raises if the toolchain fails on a trivial program too, so that this program is not the cause."""
        tool, plain = self.toolchain.compiler, replace(self, user_flags=())
        if failure.exceeded:
            return
        if _LINKER_FAILED.search(failure.output) and "lld: error:" not in failure.output:
            control, _ = _trial.__wrapped__(self, ())  # afresh, since an install can break at any time
            if _LINKER_FAILED.search(control.output):
                raise MachineError(f"the linker of {tool} links nothing: {cause_of(control)}")
        if failure.signal and failure.signal != "SIGABRT":
            require_start(tool)
        if not (
            is_script(tool) or self.trial()[0].ok or (control := plain.trial()[0]).ok or control.exceeded
        ):
            raise FlagError(f"{tool} fails on any program with {' '.join(plain.flags)}: {cause_of(control)}")

    def _objection_to_flags(self, failure: Finished) -> str | None:
        """What the compiler has against the flags, if with them it refuses every program."""
        if not _BAD_OPTION.search(failure.output):
            if failure.exceeded or not self.user_flags:
                return None
            failure, _ = self.trial()
            if failure.ok or failure.signal or not replace(self, user_flags=()).trial()[0].ok:
                return None
        return failure.output.strip().partition("\n")[0] or "it fails on any program"

    def _unless_never_known(self, source: Path, failure: Outcome) -> Outcome:
        """`failure`, excused if the published release cannot parse the program either."""
        release = self.toolchain.release
        if self.toolchain.is_published:
            never_known = self._cannot_parse(source)
        else:
            try:
                never_known = (
                    release in quirks.OLD_SPELLING
                    and self._cannot_parse(source)
                    and replace(self, toolchain=find_toolchain(release), user_flags=())._cannot_parse(source)
                )
            except InstallError:
                never_known = False
        reason = f"IREE {release} cannot read this program"
        return failure.excused(Ground.OLD_RELEASE, reason) if never_known else failure

    def _cannot_parse(self, source: Path) -> bool:
        # The words prove nothing, since a verifier also says "expected ..." of what a pass has broken.
        # Not every release can stop after parsing, but each can show whether it got as far as a pass.
        with scratch() as folder:
            parsing = self.run(source, folder / SOURCE, ["--compile-to=input", "--mlir-print-ir-before-all"])
        return not parsing.ok and "IR Dump Before" not in parsing.output


def _quoted_linker(compiler: Path) -> str | None:
    """The linker that `compiler` would find, in quotes, if its path needs them: it goes to a shell."""
    folder = compiler.resolve().parent
    if is_plain(folder) or os.environ.get(_LINKER_VARIABLE):
        return None
    linker = next((path for pattern in _LINKERS for path in sorted(folder.glob(pattern))), None)
    return shlex.quote(str(linker)) if linker else None


@lru_cache(maxsize=64)
def _trial(compiler: Compiler, extra: tuple[str, ...]) -> tuple[Finished, bytes]:
    with scratch() as folder:
        source, output = folder / SOURCE, folder / MODULE
        source.write_text(_TRIVIAL)
        finished = compiler.run(source, output, extra)
        return finished, output.read_bytes() if output.exists() else b""

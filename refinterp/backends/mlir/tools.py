"""Finding `mlir-opt`, `iree-opt` and `mlir-runner`, and calling the first two."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from refinterp.backends.base import Ground, Outcome
from refinterp.backends.choice import FlagError
from refinterp.backends.diagnostics import died, tidy
from refinterp.backends.folders import scratch
from refinterp.backends.iree.flags import flag_name, overridden
from refinterp.backends.iree.toolchains import BUNDLED
from refinterp.backends.machine import require_sound, require_space
from refinterp.backends.offers import Ending, PassTool
from refinterp.backends.process import Finished, Limits, run
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.trust.flags import joined
from refinterp.verdict import Verdict

SOURCE = "dispatch.mlir"
QUIET = {"LLVM_DISABLE_SYMBOLIZATION": "1"}

_OUTPUT, _LOG = "output", "log"
_PLACES = (".", "tools", "bin")
_RESERVED = ("--o", "--help", "--help-hidden", "--version", "--emit-bytecode")
_USAGE = re.compile(
    r".*(?:Unknown command line argument|for the --?[\w-]+ option|does not refer to a registered pass"
    r"|no such option|failed to add `|unable to schedule pass|Can't add pass|can't run '[\w.]+' pass manager"
    r"|can't be used with individual pass|expected pass pipeline|parsing pipeline|pass pipeline to be wrapped"
    r"|missing closing '}'|positional arguments).*"
)
_PASS_INDENT = 6
_LISTED = re.compile(r"^( {6,8})--([\w-]+)", re.MULTILINE)
_NESTING = " Say what it runs on, as in --pass-pipeline='builtin.module(func.func(PASS))'"
# The IREE release whose spellings are nearest to those of each LLVM.
_RELEASES = {18: "20240226.813", 19: "20240724.964", 20: "3.1.0", 21: "3.6.0", 22: "3.10.0", 23: "3.11.0"}
_AFTER_ALL = ("--mlir-print-ir-after-all", "--mlir-print-ir-module-scope")


def tool_in(folder: Path, name: str) -> Path | None:
    """In a build or an install. Debian adds the version to the name, and the newest is taken."""
    for place in _PLACES:
        numbered = sorted((folder / place).glob(f"{name}-[0-9][0-9]"), reverse=True)
        for path in (folder / place / name, *numbered):
            if path.is_file():
                return executable(path)
    return None


def executable(path: Path) -> Path:
    if not os.access(path, os.X_OK):
        raise InputError(f"{path} is not executable; run: chmod +x {path}")
    return path


def named_path(toolchain: str) -> Path:
    """What stands after a SPEC's `@`."""
    path = Path(os.path.expanduser(toolchain)).absolute()  # noqa: PTH111 (Path's raises for an unknown user)
    if not os.path.exists(path):  # noqa: PTH110 (Path's own raises for an overlong name)
        raise InputError(f"cannot find {toolchain}: there is no such file or folder")
    return path


def pass_flags(flags: Sequence[str]) -> tuple[str, ...]:
    """The user's flags, each as one word."""
    words = joined(flags)
    for word in words:
        if "\0" in word or not word.startswith("-"):
            raise FlagError(f"{word!r} is not a flag: write a pass as --compile-flag=--canonicalize")
        if flag_name(word) in _RESERVED:
            raise FlagError(f"{word} cannot be a compile flag: a check needs the IR that the passes give")
    return words


@dataclass(frozen=True)
class OptTool:
    path: Path
    limits: Limits
    release: str | None = None  # the IREE release whose spellings it reads, if that is known

    @property
    def version(self) -> str:
        stated = re.search(r"LLVM version \S+", run([self.path, "--version"], self.limits).output)
        source = f"IREE {self.release}" if self.release else stated[0] if stated else "a local build"
        return f"{self.path.name} of {source}"

    def rewrite(
        self, text: str, flags: Sequence[str], files: Sequence[tuple[str, str]] = ()
    ) -> str | Outcome:
        """The IR after the passes, or else the failure. `files` are put beside it, by name and text."""
        with scratch() as folder:
            finished = self._run(folder, text, flags, files)
            if failure := died(self.path.name, finished, self.limits, folder):
                return failure
            if finished.ok and (folder / _OUTPUT).is_file():
                return (folder / _OUTPUT).read_text("utf-8", "replace")
            require_sound(self.path, finished)
            require_space(folder)
            said = tidy(finished.output, folder) or f"{self.path.name} gave no IR, and did not say why"
            if usage := _USAGE.search(said.partition("\n")[0]):
                why = re.sub(
                    rf"^{re.escape(self.path.name)}: |^<unknown>:0: error: |\.? +Try: .*", "", usage[0]
                )
                raise FlagError(f"{self.path.name}: {why}{_NESTING * ('unable to schedule' in why)}")
            return Outcome(verdict=Verdict.COMPILE_ERROR, message=said)

    def rewrite_any(
        self, texts: Sequence[str], flags: Sequence[str], files: Sequence[tuple[str, str]] = ()
    ) -> tuple[str, str | Outcome]:
        """Of the first spelling of a program that the tool reads, which is given too."""
        refusal = ""
        for text in self._spellings(texts):
            after = self.rewrite(text, flags, files)
            if isinstance(after, str) or after.verdict is not Verdict.COMPILE_ERROR:
                return text, after
            if flags and isinstance(self.rewrite(text, ()), str):
                return text, after
            refusal = after.message
        reason = f"{self.path.name} cannot read the program: {refusal}"
        return texts[0], Outcome.unsupported(Ground.OLD_RELEASE, reason)

    def require_known(self, flags: tuple[str, ...]) -> None:
        """A flag that the tool does not take raises here, before any work."""
        if flags:
            _tried(self, flags)

    def _spellings(self, texts: Sequence[str]) -> Iterator[str]:
        yield from texts
        if (release := self.release or _release_of(self.path)) != BUNDLED:
            from refinterp.ir.spellings import downgrade  # slow to import

            if (older := downgrade(texts[-1], release)) not in texts:
                yield older

    def log(
        self, text: str, flags: Sequence[str], died: bool, files: Sequence[tuple[str, str]] = ()
    ) -> tuple[str, Ending]:
        """The IR after each pass. If the tool `died` on this program, also the IR before each."""
        extra = "--mlir-print-ir-before-all" if died else "--mlir-print-ir-after-change"
        with scratch() as folder:
            finished = self._run(folder, text, [*flags, *_AFTER_ALL, extra], files, folder / _LOG)
            log = (folder / _LOG).read_text("utf-8", "replace").replace(f"{folder}/", "")
            return log, Ending.WHOLE if finished.ok else Ending.STOPPED

    def for_replay(self, flags: Sequence[str]) -> PassTool:
        return PassTool(self.path, tuple(f for f in flags if flag_name(f) != "--pass-pipeline"), self.limits)

    def _run(
        self,
        folder: Path,
        text: str,
        flags: Sequence[str],
        files: Sequence[tuple[str, str]],
        log: Path | None = None,
    ) -> Finished:
        for name, contents in ((SOURCE, text), *files):
            (folder / name).write_text(contents, encoding="utf-8")
        # From the user's own folder, a flag can name a file of theirs.
        here = folder if files else None
        ours = overridden(["--mlir-disable-threading"], flags)
        return run(
            [self.path, folder / SOURCE, *ours, "-o", folder / _OUTPUT],
            self.limits,
            cwd=here,
            env=QUIET if log else None,  # a crash is known by the names of its frames
            stderr=log,
        )


@lru_cache(maxsize=16)
def passes_of(tool: Path) -> dict[str, set[str]]:
    """Its passes, each with its options, as its help lists them."""
    passes: dict[str, set[str]] = {}
    for indent, name in _LISTED.findall(run([tool, "--help"], Limits(seconds=10)).output):
        if len(indent) == _PASS_INDENT:
            options = passes[name] = set()
        elif passes:
            options.add(name)
    return passes


def symbol_of(entry: Entry) -> str:
    """An entry's own name is numbered where several pieces of a file have it."""
    return str(entry.function.attributes.get("sym_name", entry.name))


@lru_cache(maxsize=64)
def _tried(tool: OptTool, flags: tuple[str, ...]) -> None:
    tool.rewrite("module {}", flags)


@lru_cache(maxsize=16)
def _release_of(tool: Path) -> str:
    version = re.search(r"LLVM version (\d+)", run([tool, "--version"], Limits(seconds=10)).output)
    return _RELEASES.get(max(int(version[1]), min(_RELEASES)), BUNDLED) if version else BUNDLED

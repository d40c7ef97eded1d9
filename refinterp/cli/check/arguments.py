"""The options of `check`, and the backends that they give each case."""

import os
from dataclasses import dataclass
from pathlib import Path

from refinterp.backends import Backend, Choice, Limits, resolve
from refinterp.backends.iree.releases import is_release
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.backends.registry import is_irees
from refinterp.cases.folder import Case
from refinterp.cases.output import Reads
from refinterp.checking import lit
from refinterp.cli import options
from refinterp.errors import InputError


@dataclass(frozen=True)
class Specs:
    """What to do with one case."""

    compiled: list[str]
    lit: list[str]  # for which the file's RUN lines give the passes
    foreign: dict[str, str]  # of another compiler than `@TOOLCHAIN` is, each with the reason


@dataclass(frozen=True)
class Arguments:
    inputs_path: Path | None
    input_texts: tuple[str, ...]
    expected: Path | None
    function: str | None
    specs: tuple[str, ...]
    flags: tuple[str, ...]
    device: str | None
    timeout: float | None
    seed: int
    plot: Path | None
    export: Path | None
    baseline: str | None
    junit: Path | None
    max_memory: int | None
    max_steps: int | None
    resources: Path | None
    as_json: bool

    def backend(self, spec: str, flags: tuple[str, ...]) -> Backend:
        return resolve(spec, flags=flags, device=self.device, limits=Limits.of(self.timeout))

    def require_backends(self) -> None:
        """Else a mistake would be reported once a file, or only on the day that something fails."""
        for spec in self.specs:
            if spec.startswith("@") and spec != "@":
                _require_toolchain(spec[1:], "--backend")
            else:
                self.backend(spec, self.flags)
        names = [Choice.parse(spec).name for spec in self.specs if not spec.startswith("@")]
        if self.baseline and all(map(is_irees, names)):
            _require_toolchain(self.baseline, "--baseline")

    def specs_for(self, case: Case) -> Specs:
        specs = Specs([], [], {})
        for spec, given in {case.spec(one): one for one in self.specs or [None]}.items():
            if given and given.startswith("@") and (reason := _foreign(spec)):
                specs.foreign[spec] = reason
            elif given and lit.takes_run_lines(spec, self.flags or case.flags_as_stored):
                specs.lit.append(spec)
            else:
                specs.compiled.append(spec)
        return specs

    def reads(self, cases: list[Case]) -> Reads:
        files = (file for case in cases for file in case.files)
        return options.reads(self.input_texts, *files, self.inputs_path, self.expected, self.resources)


def _require_toolchain(toolchain: str, option: str) -> None:
    """Only the cases say which compiler it is of, so any folder will do for now."""
    if not (is_release(toolchain) or os.path.exists(os.path.expanduser(toolchain))):  # noqa: PTH110, PTH111
        try:
            find_toolchain(toolchain)
        except InputError as error:
            raise InputError(f"{option}: {error}") from None


def _foreign(spec: str) -> str | None:
    """A tree may hold cases of several compilers, and a build of IREE can say nothing of the others."""
    choice = Choice.parse(spec)
    if is_irees(choice.name):
        return None
    try:
        resolve(spec)
    except InputError:
        find_toolchain(choice.toolchain)
        return f"the case is for {choice.name}, which the IREE in {choice.toolchain} does not have"
    return None

"""The backend `passes`: IREE's own pipeline as far as code generation. What it gives is interpreted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from refinterp.backends.base import Job, Outcome
from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.iree import cpu, quirks
from refinterp.backends.iree.backend import IreeBackend
from refinterp.backends.iree.flags import flag_name, overridden
from refinterp.backends.iree.harness import Invocation
from refinterp.backends.iree.printouts import Printout
from refinterp.backends.iree.runner import Handover, Runner
from refinterp.backends.iree.snapshots import called
from refinterp.backends.offers import Recording
from refinterp.errors import InputError
from refinterp.verdict import Verdict

_PRESETS = ("generic", "host", "data-tiling", "O0", "O3", "aggressive-fusion", "split-reduction")
_STOP = "--compile-to=executable-configurations"
_NO_EVALUATION = "--iree-opt-const-eval=false"  # to evaluate a constant, IREE generates code and runs it
_NAME = "the IR before code generation"
_CAVEAT = f"no code ran: {_NAME} was interpreted"


@dataclass(frozen=True)
class _HandingBack(Runner):
    """In the place of a device. Each call gets the part of the module that its function needs."""

    def command_line(self, invocation: Handover) -> str:
        return "refinterp check ."

    def call(self, invocation: Handover, module: Path) -> Outcome:
        assert isinstance(invocation, Invocation)
        if (text := _part_of(module.read_text("utf-8", "replace"), invocation.function)) is None:
            return Outcome(verdict=Verdict.COMPILE_ERROR, message="iree-compile printed no whole module")
        program = replace(called(text, _NAME, invocation), caveat=_CAVEAT)
        return Outcome(verdict=Verdict.COMPILED, message="not executed", program=program)


@lru_cache(maxsize=1)  # the calls of a job come one after another
def _part_of(module: str, function: str) -> str | None:
    printout = _printout(module)
    return printout.text([function]) if printout else None


_printout = lru_cache(maxsize=1)(Printout.of)


@dataclass(frozen=True)
class PassesBackend:
    """It offers nothing that needs a finished module."""

    whole: IreeBackend
    presets = _PRESETS
    device = "the passes of iree-compile before code generation, whose output is interpreted"
    takes_onnx = True

    @property
    def spec(self) -> str:
        return self.whole.spec

    @property
    def accuracy(self) -> str:
        return self.whole.accuracy

    @property
    def version(self) -> str:
        return self.whole.compiler.toolchain.version

    @property
    def claims(self) -> Claims:
        return self.whole.claims

    @property
    def default_preset(self) -> str | None:
        return self.whole.default_preset

    @property
    def code_generator(self) -> str:
        return self.whole.code_generator

    def open_flags(self, flags: Sequence[str]) -> tuple[str, ...]:
        return self.whole.open_flags(flags)

    def takes_configuration(self, attribute: str) -> bool:
        return False  # it stops before anything is tiled

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        return self.whole.execute(jobs)

    def record(self, job: Job, outcome: Outcome) -> Recording | None:
        return self.whole.record(job, outcome)


def create(choice: Choice) -> PassesBackend:
    choice.require_preset(_PRESETS)
    if choice.device:
        raise InputError("passes runs no code, so it takes no --device")
    whole = cpu.create(choice)
    compiler = whole.compiler
    if compiler.toolchain.release in quirks.NO_CONFIGURATION_PHASE:
        raise InputError(f"IREE {compiler.toolchain.release} cannot stop before code generation")
    ours = [flag for flag in (_STOP, _NO_EVALUATION) if flag_name(flag) in compiler.toolchain.options]
    compiler = replace(compiler, own_flags=overridden(compiler.own_flags, ours))
    return PassesBackend(replace(whole, compiler=compiler, runner=_HandingBack((), choice.limits)))

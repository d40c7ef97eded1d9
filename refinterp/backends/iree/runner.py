"""`iree-run-module`, on one device, and what each way of failing means."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, TypeAlias

from refinterp.backends.base import Outcome
from refinterp.backends.diagnostics import died, tidy
from refinterp.backends.iree.compiler import MODULE
from refinterp.backends.iree.harness import OutputError
from refinterp.backends.iree.observing.tracing import messages_in
from refinterp.backends.machine import require_device, require_sound, require_space, require_start
from refinterp.backends.process import Finished, Limits, run
from refinterp.errors import MachineError
from refinterp.ir.types import Array
from refinterp.verdict import Verdict

_TOOL = "iree-run-module"
NO_DEVICE = "none"  # a backend's `device`, where it only compiles
EXPORT_REMEDY = "`check --export DIR` writes the case for a machine that can run it"

# The runtime's ways to say that the module is for another device than this one.
_WRONG_DEVICE = re.compile(
    r"HAL device .*not found or unavailable|none of the executable binaries .* supported"
)


class Handover(Protocol):
    """How one call's arrays cross, as files in a folder: the harness's `Invocation`, or a whole model's."""

    def flags(self, folder: Path) -> list[str]:
        """They name the function, its inputs and its outputs."""

    def write(self, folder: Path, alignment: int) -> None:
        """Writes the inputs, and removes any earlier outputs."""

    def read(self, folder: Path) -> tuple[Array, ...]:
        """The native results. Raises `OutputError`."""


_Launch: TypeAlias = Callable[[list[str], Path | None], Finished]  # of a command, with its log


@dataclass(frozen=True)
class Runner:
    command: tuple[str, ...]  # `iree-run-module` with its device flags, behind an emulator if it needs one
    limits: Limits
    # Older Vulkan runtimes round a buffer up to whole words, and then read that much of its file.
    alignment: int = field(default=1, kw_only=True)
    environment: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)  # that picks its driver
    # A folder for the traces of each run, as files `0`, `1`, ...: an emulator tries other thread orders.
    logs: Path | None = field(default=None, kw_only=True)

    def command_line(self, invocation: Handover) -> str:
        """The shell line for one call, in a folder that holds `MODULE` and the arguments."""
        return self.shell_line(invocation.flags(Path()))

    def shell_line(self, flags: Sequence[str]) -> str:
        variables = "".join(f"{name}={shlex.quote(value)} " for name, value in self.environment)
        return variables + shlex.join([*self.command, f"--module={MODULE}", *flags])

    def call(self, invocation: Handover, module: Path) -> Outcome:
        """Runs one function of `module`. Its arrays pass through the module's folder."""
        return self._attempt(invocation, module, self._launch)

    def _launch(self, command: list[str], log: Path | None) -> Finished:
        return run(command, self.limits, env=dict(self.environment), stderr=log)

    def _require_sound_machine(self, failure: Finished, folder: Path) -> None:
        tool = next((word for word in self.command if word.endswith(_TOOL)), _TOOL)
        require_sound(tool, failure)
        require_device(tool, failure)
        require_space(folder)
        if failure.signal and not failure.exceeded and tool == self.command[0]:
            require_start(Path(tool))

    def _attempt(self, invocation: Handover, module: Path, launch: _Launch) -> Outcome:
        folder = module.parent
        log = self.logs and self.logs / str(len(list(self.logs.iterdir())))
        invocation.write(folder, self.alignment)
        finished = launch([*self.command, f"--module={module}", *invocation.flags(folder)], log)
        if log:
            require_space(folder)  # the runtime checks none of its writes
        if finished.ok:
            try:
                return Outcome(outputs=invocation.read(folder))
            except OutputError as error:
                require_space(folder)
                return Outcome(
                    verdict=Verdict.CRASH, message=f"iree-run-module gave no proper result: {error}"
                )
        if log and log.exists():
            finished = replace(finished, output=finished.output + messages_in(log))
        self._require_sound_machine(finished, folder)
        if death := died("iree-run-module", finished, self.limits, folder):
            return death
        message = tidy(finished.output, folder)
        if _WRONG_DEVICE.search(message):
            return Outcome(
                verdict=Verdict.COMPILED, message=f"compiled for another device than this\n{message}"
            )
        return Outcome(
            verdict=Verdict.CRASH,
            message=f"iree-run-module failed with status {finished.status}\n{message}".strip(),
        )


@dataclass(frozen=True)
class NoDevice(Runner):
    """Stands for a device that is not here. Its command is for a machine that has one."""

    reason: str
    remedy: str  # the one command that would bring the device here, or else what to do instead

    def call(self, invocation: Handover, module: Path) -> Outcome:
        return Outcome(verdict=Verdict.COMPILED, message=f"not executed: {self.reason}; {self.remedy}")


@dataclass(frozen=True)
class BrokenDevice(Runner):
    """Stands for a device whose driver is in trouble. What needs no run, like `compare`, still works."""

    trouble: str

    def call(self, invocation: Handover, module: Path) -> Outcome:
        raise MachineError(self.trouble)

"""`iree-run-module`, on one device, and what each way of failing means."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from refinterp.backends.base import Outcome
from refinterp.backends.diagnostics import died, tidy
from refinterp.backends.iree.compiler import MODULE
from refinterp.backends.iree.harness import Invocation, OutputError
from refinterp.backends.machine import require_device, require_sound, require_space, require_start
from refinterp.backends.process import Finished, Limits, run
from refinterp.errors import MachineError
from refinterp.ir.types import Array
from refinterp.verdict import Verdict

_TOOL = "iree-run-module"
EXPORT_REMEDY = "`check --export DIR` writes the case for a machine that can run it"

# The runtime's ways to say that the module is for another device than this one.
_WRONG_DEVICE = re.compile(
    r"HAL device .*not found or unavailable|none of the executable binaries .* supported"
)


def input_file(index: int) -> str:
    return f"arg{index}.npy"


def output_file(index: int) -> str:
    return f"result{index}.npy"


def save_arguments(invocation: Invocation, folder: Path, alignment: int = 1) -> None:
    for index, array in enumerate(invocation.arguments):
        with (folder / input_file(index)).open("wb") as file:
            np.save(file, array)
            file.write(bytes(-array.nbytes % alignment))


def call_flags(invocation: Invocation, module: Path, folder: Path) -> list[str]:
    """The flags for one call, with its arrays in `folder`."""
    return [
        f"--module={module}",
        f"--function={invocation.function}",
        *(f"--input=@{folder / input_file(index)}" for index in range(len(invocation.arguments))),
        *(f"--output=@{folder / output_file(index)}" for index in range(len(invocation.results))),
    ]


def load_results(invocation: Invocation, folder: Path) -> tuple[Array, ...]:
    """The native results that a call left in `folder`. Raises `OutputError`."""
    arrays = []
    for index in range(len(invocation.results)):
        try:
            arrays.append(np.load(folder / output_file(index), allow_pickle=False))
        except (OSError, ValueError, EOFError, MemoryError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise OutputError(f"cannot read {output_file(index)}: {reason}") from error
    return tuple(invocation.decode(arrays))


@dataclass(frozen=True)
class Runner:
    command: tuple[str, ...]  # `iree-run-module` with its device flags, behind an emulator if it needs one
    limits: Limits
    # Older Vulkan runtimes round a buffer up to whole words, and then read that much of its file.
    alignment: int = field(default=1, kw_only=True)

    def command_line(self, invocation: Invocation) -> str:
        """The shell line for one call, in a folder that holds `MODULE` and the arguments."""
        return shlex.join([*self.command, *call_flags(invocation, Path(MODULE), Path())])

    def launch(self, command: list[str]) -> Finished:
        return run(command, self.limits)

    def _require_sound_machine(self, failure: Finished, folder: Path) -> None:
        tool = next((word for word in self.command if word.endswith(_TOOL)), _TOOL)
        require_sound(tool, failure)
        require_device(tool, failure)
        require_space(folder)
        if failure.signal and not failure.exceeded and tool == self.command[0]:
            require_start(Path(tool))

    def call(self, invocation: Invocation, module: Path) -> Outcome:
        """Runs one function of `module`. Its arrays pass through the module's folder."""
        folder = module.parent
        for index in range(len(invocation.results)):
            (folder / output_file(index)).unlink(missing_ok=True)
        save_arguments(invocation, folder, self.alignment)
        finished = self.launch([*self.command, *call_flags(invocation, module, folder)])
        if finished.ok:
            try:
                return Outcome(outputs=load_results(invocation, folder))
            except OutputError as error:
                require_space(folder)
                return Outcome(
                    verdict=Verdict.CRASH, message=f"iree-run-module gave no proper result: {error}"
                )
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

    def call(self, invocation: Invocation, module: Path) -> Outcome:
        return Outcome(verdict=Verdict.COMPILED, message=f"not executed: {self.reason}; {self.remedy}")


@dataclass(frozen=True)
class BrokenDevice(Runner):
    """Stands for a device whose driver is in trouble. What needs no run, like `compare`, still works."""

    trouble: str

    def call(self, invocation: Invocation, module: Path) -> Outcome:
        raise MachineError(self.trouble)

"""Telling the machine's trouble from the compiler's. The first raises `MachineError`, and is no verdict."""

import errno
import os
import re
import signal
from pathlib import Path
from tempfile import TemporaryFile, gettempdir

from refinterp.backends.process import Finished, Limits, run
from refinterp.errors import MachineError

_PROBE_LIMITS = Limits(seconds=30)
_LEAST_SPACE = 1 << 20  # bytes
_LONGEST_CAUSE = 400
_NOT_STARTED = (126, 127)  # what a shell or the dynamic loader exits with. IREE's tools never do

_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)
_NO_RESOURCE = (errno.EMFILE, errno.ENFILE, errno.EAGAIN)
_OLD_DRIVER = (
    "CUDA_ERROR_(UNSUPPORTED_PTX_VERSION|SYSTEM_DRIVER_MISMATCH|COMPAT_NOT_SUPPORTED_ON_DEVICE|CALL_REQUIRES_NEWER)"
    "|hipErrorInsufficientDriver|VK_ERROR_INCOMPATIBLE_DRIVER"
)
_SICK_DEVICE = (
    "CUDA_ERROR_(JIT_COMPILER_NOT_FOUND|JIT_COMPILATION_DISABLED|SYSTEM_NOT_READY|DEVICE_UNAVAILABLE"
    "|DEVICE_NOT_LICENSED|(ECC|NVLINK)_UNCORRECTABLE)|hipErrorECCNotCorrectable"
)
_SIGNS = {
    "cannot start": (
        r"error while loading shared libraries|symbol lookup error|version `\S+' not found"
        r"|dyld.*: (Library not loaded|Symbol not found)|^(ModuleNotFound|Import)Error: "
    ),
    "cannot find its linker": "required embedded linker tool|unable to find iree-lld",
    "cannot write its files": "|".join(re.escape(os.strerror(number)) for number in _NO_SPACE),
    "is out of open files or threads": "|".join(re.escape(os.strerror(number)) for number in _NO_RESOURCE),
    "needs a newer driver (or name an older architecture, where the backend has one)": _OLD_DRIVER,
    "cannot use the device": _SICK_DEVICE,
}
# The runtime opens its device before it looks at the module's code.
_NO_DEVICE = re.compile(r"creating (driver for )?device '")
_QUOTED_SOURCE = re.compile(r"^.*\n[ \t]*\^$", re.MULTILINE)


def require_sound(tool: str | Path, finished: Finished) -> None:
    """Raises if the way that `tool` failed is the doing of this machine or of its install."""
    if finished.ok:
        return
    said = _QUOTED_SOURCE.sub("", finished.output)  # the program's own words say nothing of the machine
    for trouble, sign in _SIGNS.items():
        if match := re.search(sign, said, re.MULTILINE):
            raise MachineError(f"{tool} {trouble}: {_line_at(said, match.start())}")
    if finished.signal == signal.SIGXFSZ.name:
        raise MachineError(f"{tool} cannot write its files: {os.strerror(errno.EFBIG)} (see ulimit -f)")
    if finished.status in _NOT_STARTED:
        raise MachineError(f"{tool} cannot start: {cause_of(finished)}")


def require_device(tool: str | Path, finished: Finished) -> None:
    """Raises if the runtime failed before it had a device."""
    if match := _NO_DEVICE.search(finished.output):
        raise MachineError(f"{tool} cannot open its device: {_line_at(finished.output, match.start())}")


def require_start(tool: Path) -> None:
    """Raises if `tool` is so damaged that it dies before it has read a program."""
    if not is_script(tool) and (finished := run([tool, "--help"], _PROBE_LIMITS)).signal:
        raise MachineError(f"{tool} cannot start, so its install is damaged: {cause_of(finished)}")


def require_space(folder: Path) -> None:
    """A tool that runs out of room does not always say so: `iree-run-module` leaves a short file."""
    try:
        with TemporaryFile(dir=folder) as file:
            file.write(bytes(_LEAST_SPACE))
    except OSError as error:
        raise MachineError(f"cannot write in {gettempdir()}: {error.strerror}") from None


def is_script(tool: Path) -> bool:
    """A script may do anything with a call that the user never asked for, so only a binary is probed."""
    try:
        with tool.open("rb") as file:
            return file.read(2) == b"#!"
    except OSError:
        return False


def cause_of(finished: Finished) -> str:
    """How a tool ended, and the start of what it said, as one line."""
    how = f"it died of {finished.signal}" if finished.signal else f"it exited with status {finished.status}"
    said = " ".join(_QUOTED_SOURCE.sub("", finished.output).split())[:_LONGEST_CAUSE]
    return f"{how}: {said}" if said else how


def _line_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 :].partition("\n")[0]
    return re.sub(r"^\S+\.cc?:\d+: ", "", line.strip())[:_LONGEST_CAUSE]

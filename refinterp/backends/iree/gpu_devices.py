"""The devices that IREE's runtime finds through a vendor's driver, read from `--dump_devices`."""

import re
import sys
from dataclasses import dataclass
from functools import cache

from refinterp.backends.iree.toolchains import Toolchain
from refinterp.backends.machine import require_sound, require_start
from refinterp.backends.process import Finished, Limits, run
from refinterp.errors import MachineError

_LIMITS = Limits(seconds=30)
_STATUS = re.compile(r"\b[A-Z_]{4,}; (.*)")
_LOADS_VERSIONED_CUDA = [sys.executable, "-I", "-S", "-c", "import ctypes; ctypes.CDLL('libcuda.so.1')"]
_NO_LINK = (
    "the driver is here as libcuda.so.1, but IREE loads only libcuda.so: "
    "link that name to it, in a folder on LD_LIBRARY_PATH"
)


@dataclass(frozen=True)
class Gpu:
    uri: str
    name: str
    architecture: str  # `sm_86`, `gfx1100`, or empty if the driver does not say
    cuda_version: tuple[int, int] | None = None  # the newest that its driver takes


@dataclass(frozen=True)
class Devices:
    gpus: tuple[Gpu, ...] = ()
    cause: str = ""  # why the runtime could not list any
    is_trouble: bool = False  # whether that is a fault of the machine, and not the mere lack of a device


@cache
def find_gpus(toolchain: Toolchain, driver: str) -> Devices:
    dump = run([toolchain.runner, f"--dump_devices={driver}"], _LIMITS)
    if dump.ok:
        gpus = (_gpu(section, driver) for section in dump.output.split("# --device=")[1:])
        return Devices(tuple(gpu for gpu in gpus if gpu.uri.startswith(f"{driver}://")))
    try:
        require_sound(toolchain.runner, dump)
        require_start(toolchain.runner)
    except MachineError as error:
        return Devices(cause=str(error), is_trouble=True)
    return Devices(cause=_cause(dump))


def _gpu(section: str, driver: str) -> Gpu:
    uri, name, *_ = (line.strip("# ") for line in [*section.splitlines(), ""])
    if driver == "hip":  # its dump has a compute capability too, which names no architecture
        architecture = re.search(r"gpu-arch-name: (gfx\w+)", section)
        return Gpu(uri, name, architecture[1] if architecture else "")
    capability = re.search(r"gpu-compute-capability: (\d+)\.(\d+)", section)
    version = re.search(r"driver-max-cuda-version: (\d+)\.(\d+)", section)
    return Gpu(
        uri,
        name,
        f"sm_{capability[1]}{capability[2]}" if capability else "",
        (int(version[1]), int(version[2])) if version else None,
    )


def _cause(dump: Finished) -> str:
    if dump.exceeded or dump.signal:
        return (
            f"the driver {'hung' if dump.exceeded else f'died of {dump.signal}'} when asked for its devices"
        )
    if "'libcuda.so'" in dump.output and run(_LOADS_VERSIONED_CUDA, _LIMITS).ok:
        return _NO_LINK
    statuses = [status.rstrip(": ") for status in _STATUS.findall(dump.output)]
    others = [line.strip() for line in dump.output.splitlines() if line.strip() and line[0] != "#"]
    return "; ".join(statuses[:2] or others[-1:])

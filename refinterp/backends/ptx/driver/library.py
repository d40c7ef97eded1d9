"""The stand-in `libcuda.so`, built from `stub.mlir.jinja` by IREE's LLVM, so nobody needs a C compiler."""

import socket
from enum import IntEnum
from functools import cache
from pathlib import Path

from jinja2 import Template

from refinterp.backends.folders import scratch
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.backends.machine import cause_of
from refinterp.backends.process import DEFAULT_LIMITS, run
from refinterp.errors import MachineError

MACHINES = ("x86_64", "aarch64")  # by `platform.machine()`. Both pass every integer argument as a word
ARGUMENTS = 11  # those of cuLaunchKernel, which has the most
SLOTS = 128  # those beyond the exported names are for what else a runtime asks of cuGetProcAddress


class Import(IntEnum):
    """The functions of libc that can be ordered."""

    RECV = 0
    SEND = 1
    STRLEN = 2
    ALIGNED_ALLOC = 3
    FREE = 4
    PTHREAD_CREATE = 5
    GETPID = 6


@cache
def forwarding_library(machine: str, names: tuple[str, ...]) -> bytes:
    """It exports its first slots under `names`."""
    tools = find_toolchain(None).compiler.parent
    source = Template(Path(__file__).with_name("stub.mlir.jinja").read_text(encoding="utf-8")).render(
        machine=machine,
        names=names,
        imports=[function.name.lower() for function in Import],
        slots=[f"slot{number}" for number in range(SLOTS)],
        ARGUMENTS=ARGUMENTS,
        MSG_WAITALL=int(socket.MSG_WAITALL),
    )
    with scratch() as folder:
        (folder / "stub.mlir").write_text(source, encoding="utf-8")
        for tool, *flags in (
            ("iree-opt", "stub.mlir", "--iree-hal-serialize-all-executables", "--mlir-disable-threading"),
            ("iree-lld", "-flavor", "gnu", "-shared", "stub.o", "-o", "stub.so"),
        ):
            finished = run([tools / tool, *flags], DEFAULT_LIMITS, cwd=folder, env={"TMPDIR": str(folder)})
            if not finished.ok:
                raise MachineError(f"{tool} cannot build the emulator's driver: {cause_of(finished)}")
        return (folder / "stub.so").read_bytes()

"""`vmvx`: IREE's portable virtual machine, which goes through no LLVM."""

from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.iree.backend import IreeBackend
from refinterp.backends.iree.compiler import Compiler
from refinterp.backends.iree.flags import device_flags
from refinterp.backends.iree.harness import Target
from refinterp.backends.iree.runner import Runner
from refinterp.backends.iree.toolchains import find_toolchain

PRESETS = {"ukernels": ("--iree-vmvx-enable-microkernels",)}

_CLAIMS = Claims(
    {"*f16": "the VM computes in f32 and f64 only", "complex*": "the VM has no complex numbers"},
    {r"failed to legalize operation 'math\.": "the VM has no instruction for this function"},
    narrow_index=True,
)


def create(choice: Choice) -> IreeBackend:
    choice.require_preset(PRESETS)
    toolchain = find_toolchain(choice.toolchain)
    flags = (*device_flags(toolchain, "local", "vmvx"), *PRESETS.get(choice.preset or "", ()))
    return IreeBackend(
        choice.spec,
        "cpu",
        Compiler.configure(toolchain, choice, flags),
        Target("vmvx", toolchain.release),
        Runner((str(toolchain.runner), "--device=local-sync"), choice.limits),
        "IREE's virtual machine",
        tuple(PRESETS),
        _CLAIMS,
    )

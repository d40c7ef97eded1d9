"""Flags that make a batch cheaper to compile, and change nothing in its module.

A third of a compile goes to building sets of rewrite patterns, for every op of every dialect that is loaded.
These flags keep out dialects that the batch has no use for. A job by itself gets none of them, so whatever
is reported comes from the command that a user would type.
"""

import os

from refinterp.backends.iree import quirks
from refinterp.backends.iree.compiler import Compiler
from refinterp.backends.iree.flags import flag_name
from refinterp.backends.iree.harness import Target
from refinterp.ir.dataflow import reachable
from refinterp.ir.program import Entry

# What the input plugins look for, in their `populateDetectedCustomInputConversionTypes`.
_FRONTENDS = frozenset({"tosa", "stablehlo", "chlo", "vhlo", "torch", "torch_c", "tm_tensor"})
# StableHLO has two input types, and the choice between them is left to the compiler.
_INPUT_TYPES = {frozenset(): "none", frozenset({"tosa"}): "tosa"}
# Constants are evaluated on a CPU backend, so those are always kept.
_GPU_BACKENDS = ("cuda", "rocm", "vulkan-spirv", "metal-spirv")
_CHOOSES_BACKENDS = {"--iree-hal-target-device", "--iree-hal-target-backends", "--iree-plugin"}
_NO_SYMBOLS = "--disable-symbolication"  # naming a stack's frames is slow, and nobody reads a batch's
# A tenth of a compile is spent in glibc's allocator, and a longer list of freed blocks saves half of that.
BATCH_ENVIRONMENT = (("GLIBC_TUNABLES", os.environ.get("GLIBC_TUNABLES", "glibc.malloc.tcache_count=2000")),)


def frontends(entry: Entry) -> frozenset[str]:
    """Its dialects that need an input conversion. A module gets one conversion, so only like may share it."""
    return _FRONTENDS & {op.name.partition(".")[0] for op in reachable([entry.function], entry.scopes)}


def batch_flags(dialects: frozenset[str], compiler: Compiler, target: Target) -> list[str]:
    """For jobs with these `frontends`. They yield to the user's flags."""
    toolchain, flags = compiler.toolchain, []
    if dialects in _INPUT_TYPES:
        flags.append(f"--iree-input-type={_INPUT_TYPES[dialects]}")
    if toolchain.release not in quirks.KEEPS_PLUGINS and _CHOOSES_BACKENDS.isdisjoint(
        map(flag_name, compiler.user_flags)
    ):
        idle = (name.replace("-", "_") for name in _GPU_BACKENDS if name != target.backend)
        flags += (f"--iree-plugin=-hal_target_{name}" for name in idle)
    return [flag for flag in (*flags, _NO_SYMBOLS) if flag_name(flag) in toolchain.options]

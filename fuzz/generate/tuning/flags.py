"""IREE's flags that choose how code is made, and leave its meaning alone.

A row must be known to be harmless (`refinterp.trust.flags`), or its findings would not replay. It lists
only the code generators that IREE offers the flag for. Flags that allow other results, such as
`--iree-llvmcpu-use-fast-min-max-ops`, and those that IREE calls experimental have no row.
"""

from dataclasses import dataclass

from ..draw import Draw

_CPU, _GPU = ("llvm-cpu",), ("cuda", "rocm")
_ANY = (*_CPU, *_GPU, "vmvx", "vulkan-spirv", "metal-spirv")


@dataclass(frozen=True)
class Knob:
    name: str  # after `--iree-`
    values: str  # apart by spaces
    code_generators: tuple[str, ...] = _ANY
    weight: float = 1


KNOBS = (
    # O3 turns on aggressive fusion, which IREE's help says that not every backend supports.
    Knob("opt-level", "O2 O3", (*_CPU, *_GPU), 3),
    Knob("opt-const-eval", "false"),
    Knob("opt-const-expr-hoisting", "false"),
    Knob("opt-outer-dim-concat", "true"),
    Knob("opt-generalize-matmul", "true"),
    Knob("opt-aggressively-propagate-transposes", "true"),
    Knob("opt-data-tiling", "true", (*_CPU, "vmvx"), 3),
    Knob("global-opt-propagate-transposes", "false"),
    Knob("global-opt-propagate-transposes-through-conv", "true"),
    Knob("global-opt-enable-sink-transpose-through-pad", "true"),
    Knob("global-opt-use-im2col-for-convs", "true", _CPU),
    Knob("dispatch-creation-enable-aggressive-fusion", "true", (*_CPU, *_GPU), 2),
    Knob("dispatch-creation-enable-aggressive-reshape-movement", "true", (*_CPU, *_GPU)),
    Knob("dispatch-creation-enable-early-trunc-fusion", "true"),
    Knob("dispatch-creation-enable-fuse-horizontal-contractions", "true", _GPU),
    Knob("dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops", "true", (*_CPU, *_GPU)),
    Knob("dispatch-creation-enable-split-reduction", "true", (*_CPU, *_GPU), 2),
    Knob("flow-inline-constants-max-byte-length", "0 4096"),
    Knob("stream-partitioning-favor", "min-peak-memory max-concurrency"),
    Knob("scheduling-optimize-bindings", "false"),
    Knob("hal-indirect-command-buffers", "false"),
    Knob("hal-memoization", "false"),
    Knob("llvmcpu-distribution-size", "8 16 32 128", _CPU, 2),
    Knob("llvmcpu-number-of-threads", "1 2 32", _CPU),
    Knob("llvmcpu-disable-distribution", "true", _CPU),
    Knob("llvmcpu-vector-pproc-strategy", "peel mask none", _CPU, 3),
    Knob("llvmcpu-enable-ukernels", "all none", _CPU),
    Knob("llvmcpu-matmul-tile-bytes", "1024 16384", _CPU),
    Knob("llvmcpu-reassociate-fp-reductions", "true false", _CPU),
    Knob("llvmcpu-use-decompose-softmax-fuse", "false", _CPU),
    Knob("llvmcpu-loop-vectorization", "true", _CPU),
    Knob("llvmcpu-slp-vectorization", "true", _CPU),
    Knob("llvmcpu-loop-unrolling", "true", _CPU),
    Knob("codegen-llvmgpu-use-igemm", "false", _GPU),
    Knob("codegen-llvmgpu-use-direct-convolution", "true", _GPU),
    Knob("codegen-llvmgpu-use-vector-distribution", "false", _GPU),
    Knob("codegen-llvmgpu-use-reduction-vector-distribution", "false", _GPU),
    Knob("codegen-llvmgpu-use-tile-and-fuse-matmul", "false", _GPU),
    Knob("llvmgpu-prefetch-num-stages", "0 2", _GPU),
)


def draw_flags(draw: Draw, code_generator: str) -> tuple[str, ...]:
    """Three to six. Most flags touch few programs, so it takes several for two to meet in one."""
    left = {knob: knob.weight for knob in KNOBS if code_generator in knob.code_generators}
    flags = []
    for _ in range(min(draw.integer(3, 6), len(left))):
        knob = draw.weighted(left)
        del left[knob]
        flags.append(f"--iree-{knob.name}={draw.choice(knob.values.split())}")
    return tuple(sorted(flags))

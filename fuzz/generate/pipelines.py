"""A pipeline of passes for one program, for a campaign on `opt` that names none.

It goes down through the levels that a compiler does: TOSA, tensors, and then vectors, dispatches, or buffers
and loops. At each level it draws from the passes that have something to work on. Every pass here must keep
the meaning of any program that it accepts, and be listed as harmless, since a finding stores the pipeline.
"""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import TypeAlias

from refinterp.ir.program import Form

from .compose import GeneratedCase
from .draw import Draw

# From a pattern for what a program must hold, to passes. `a|b` gives the values that an option may take.
_Level: TypeAlias = Mapping[str, str]

_SUMS = r'matmul|matvec|vecmat|contract|conv|pool|"reduction"'
_TOSA: _Level = {
    "": """
        canonicalize tosa-infer-shapes tosa-make-broadcastable tosa-optional-decompositions
        tosa-reduce-transposes tosa-layerwise-constant-fold{aggressive-reduce-constant=0|1}"""
}
_FROM_TOSA = """
    tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf=0|1} tosa-to-linalg
    tosa-to-arith{include-apply-rescale=1 use-32-bit=0|1} tosa-to-tensor"""
# These come first, since the more general passes would turn their ops into others.
_NAMED: _Level = {
    r"_shape\b": """
        iree-dispatch-creation-bubble-up-expand-shapes{enable-reshape-movement-across-reductions=0|1}
        iree-dispatch-creation-sink-reshapes iree-codegen-propagate-reshapes-by-expansion
        test-linalg-elementwise-fusion-patterns{fuse-with-reshape-by-expansion=1}
        test-linalg-elementwise-fusion-patterns{fuse-with-reshape-by-collapsing=1}
        test-tensor-transform-patterns{test-reassociative-reshape-folding=1}
        test-tensor-transform-patterns{test-expand-shape-bubbling=1}""",
    r"_slice\b": """
        fold-tensor-subset-ops iree-codegen-optimize-tensor-insert-extract-slices{fold-identity-slices=0|1}
        iree-preprocessing-convert-strided-insert-slice-to-generic
        test-linalg-transform-patterns{test-bubble-up-extract-slice-op-pattern=1}
        test-linalg-transform-patterns{test-swap-extract-slice-with-fill-pattern=1}
        test-tensor-transform-patterns{test-fold-consecutive-insert-extract-slice=1}
        test-tensor-transform-patterns{test-drop-redundant-insert-slice-rank-expansion=1}
        test-tensor-transform-patterns{test-rewrite-extract-slice-from-collapse-shape=1}""",
    r"linalg\.(transpose|broadcast)": """
        linalg-fold-into-elementwise iree-global-opt-fold-broadcast-into-batch-matmul
        iree-global-opt-propagate-linalg-transpose{enable-aggressive-propagation=0|1
        enable-aggressive-propagation-through-conv=0|1 enable-sink-transpose-through-pad=0|1
        enable-edge-reshape-propagation=0|1}""",
    r"tensor\.pad": """
        test-linalg-pad-fusion test-linalg-transform-patterns{test-swap-subtensor-padtensor=1}
        test-linalg-transform-patterns{test-decompose-pad-tensor=1}
        iree-dispatch-creation-tensor-pad-to-tensor-insert-slice""",
    r"tensor\.concat": "iree-global-opt-decompose-concat{enable-concat-transposition=0|1}",
    r"linalg\.(un)?pack": """
        iree-codegen-decompose-pack-unpack-ops{tile-outer-to-one=0|1} iree-global-opt-simplify-pack-unpack
        iree-global-opt-data-layout-propagation test-linalg-data-layout-propagation
        test-linalg-transform-patterns{test-fold-into-pack-and-unpack=1}
        test-linalg-transform-patterns{test-simplify-pack-unpack-patterns=1}
        test-linalg-transform-patterns{test-decompose-linalg-pack=1}
        test-linalg-transform-patterns{test-decompose-tensor-unpack=1}""",
    _SUMS: """
        linalg-block-pack-matmul{block-factors=2,4,3|8,8,1|4,2,16 lhs-transpose-outer-blocks=0|1
        lhs-transpose-inner-blocks=0|1 rhs-transpose-outer-blocks=0|1 rhs-transpose-inner-blocks=0|1}
        iree-preprocessing-pad-linalg-ops{pad-size=4|16}
        iree-preprocessing-transpose-matmul-pass{input=lhs|rhs} iree-convert-accgemm-to-gemm
        iree-dispatch-creation-collapse-contraction-dimensions
        iree-dispatch-creation-fuse-horizontal-contractions
        iree-global-opt-convert-strided-contraction-to-contraction""",
    r"quantized_|_q\b": "iree-global-opt-quantized-matmul-to-matmul iree-global-opt-quantized-conv-to-conv",
    r"conv_|pooling_": """
        simplify-depthwise-conv iree-codegen-decompose-convolution-to-lower-dim-ops
        iree-preprocessing-convert-conv-to-channels-last iree-global-opt-convert-conv-to-im2col
        iree-preprocessing-convert-conv-filter-to-channels-last{filter-layout=hwfc|fhwc}
        iree-codegen-insert-batch-dim-for-batchless-conv iree-linalg-ext-convert-conv-to-im2col-op""",
    r"softmax": "iree-codegen-decompose-softmax{use-fusion=0|1}",
    r"attention": "iree-linalg-ext-convert-attention-to-online-attention",
    r"scf\.": """
        loop-invariant-code-motion loop-invariant-subset-hoisting iree-global-opt-loop-invariant-code-motion
        scf-for-loop-canonicalization scf-for-loop-peeling{peel-front=0|1} scf-for-loop-range-folding
        scf-for-to-while control-flow-sink remove-dead-values iree-codegen-remove-single-iteration-loop
        iree-codegen-normalize-loop-bounds""",
}
_TENSORS: _Level = {
    "": "canonicalize{top-down=0|1} cse sccp iree-flow-canonicalize iree-codegen-canonicalize",
    r"linalg\.(?!generic|yield|index)": """
        linalg-generalize-named-ops linalg-morph-ops{named-to-category=1} linalg-categorize-ops
        iree-global-opt-detach-elementwise-from-named-ops iree-codegen-gpu-generalize-named-ops
        iree-global-opt-generalize-linalg-named-ops{enable-generalize-matmul=0|1}""",
    r"linalg\.generic": """
        linalg-specialize-generic-ops linalg-inline-scalar-operands iree-global-opt-raise-special-ops
        iree-global-opt-erase-unused-linalg-operands iree-dispatch-creation-transpose-generic-ops
        iree-dispatch-creation-fusion-preprocessing iree-codegen-decompose-linalg-generic
        test-linalg-decompose-ops{remove-dead-args-and-results=0|1} linalg-detensorize
        test-linalg-transform-patterns{test-erase-unused-operands-and-results=1}
        test-linalg-transform-patterns{test-erase-unnecessary-inputs=1}""",
    r"(?s)linalg\.generic.*= linalg\.(?!index)|= linalg\.(?!fill).*linalg\.generic": """
        linalg-fuse-elementwise-ops iree-codegen-rematerialize-parallel-ops
        test-linalg-elementwise-fusion-patterns{fuse-multiuse-producer=1}
        iree-dispatch-creation-elementwise-op-fusion{fuse-multi-reduction=0|1 fuse-truncate-ops=0|1}
        iree-dispatch-creation-fuse-multi-use-elementwise-producer""",
    r"[<x]1x": """
        linalg-fold-unit-extent-dims{use-rank-reducing-slices=0|1} test-linalg-rank-reduce-contraction-ops
        iree-dispatch-creation-fold-unit-extent-dims-for-func iree-linalg-ext-fold-unit-extent-dims""",
    r"\?x": """
        resolve-shaped-type-result-dims reify-result-shapes iree-codegen-block-dynamic-dimensions""",
    r"[<x]0x": "iree-global-opt-remove-zero-extent-tensors",
    r"arith\.(?!constant)\w*(i|index_cast\w*) ": """
        int-range-optimizations arith-unsigned-when-equivalent arith-expand
        arith-int-range-narrowing{int-bitwidths-supported=8,16,32|32} iree-util-optimize-int-arithmetic""",
    r"arith\.\w+f ": "arith-expand{include-bf16=0|1}",
    r"math\.": "math-expand-ops{ops=ceil|round|roundeven|ctlz|fma|rsqrt}",
    r"bf16": "iree-convert-bf16-arith-to-f32",
}
_DISPATCHES = """
    iree-dispatch-creation-form-scalar-dispatches
    iree-dispatch-creation-form-dispatch-regions{aggressive-fusion=0|1 fuse-pad-with-consumers=0|1
    fuse-pad-with-producers=0|1} iree-dispatch-creation-clone-producers-into-dispatch-regions{aggressive=0|1}
    iree-dispatch-creation-collapse-dimensions"""
_TO_IM2COL = "iree-linalg-ext-convert-conv-to-im2col-op"
_TO_TILES = "iree-codegen-tile-large-tensors{max-vector-size=8|32}"
_TO_VECTORS = """
    iree-codegen-generic-vectorization{enable-vector-masking=0|1 generate-contract=0|1
    fold-cast-into-contract=0|1 max-vector-size=4096}"""
_VECTORS: _Level = {
    "": """
        canonicalize cse iree-codegen-optimize-tensor-insert-extract-slices
        iree-codegen-optimize-vector-transfer iree-codegen-hoist-vector-extract-insert-slice"""
}
_TO_BUFFERS = """
    convert-elementwise-to-linalg eliminate-empty-tensors
    one-shot-bufferize{bufferize-function-boundaries=1 allow-return-allocs-from-loops=1
    function-boundary-type-conversion=identity-layout-map analysis-heuristic=bottom-up|top-down}"""
_BUFFERS: _Level = {
    "": "canonicalize cse buffer-hoisting buffer-loop-hoisting promote-buffers-to-stack",
    r"_slice\b|_shape\b|\.pad|concat": "fold-memref-alias-ops expand-strided-metadata",
}
_LOOPS: Mapping[str, _Level] = {
    "convert-linalg-to-affine-loops": {
        "": """
            affine-loop-fusion{mode=greedy|producer|sibling maximal=0|1} affine-scalrep affine-loop-coalescing
            affine-loop-tile{tile-size=2|3|4 separate=0|1} affine-loop-unroll{unroll-factor=2|3|4}
            affine-loop-unroll-jam{unroll-jam-factor=2|3} affine-loop-invariant-code-motion
            affine-loop-normalize{promote-single-iter=0|1} affine-parallelize{parallel-reductions=0|1}
            affine-data-copy-generate{generate-dma=0 fast-mem-space=0} affine-simplify-structures
            affine-super-vectorize{virtual-vector-size=4} fold-memref-alias-ops canonicalize"""
    },
    "convert-linalg-to-parallel-loops": {
        "": """
            scf-parallel-loop-fusion scf-parallel-loop-specialization scf-parallel-for-to-nested-fors
            scf-parallel-loop-tiling{parallel-loop-tile-sizes=2|3,2|4,4 no-min-max-bounds=0|1} canonicalize
            fold-memref-alias-ops"""
    },
    "convert-linalg-to-loops": {
        "": """
            scf-for-loop-peeling{peel-front=0|1} scf-for-loop-range-folding scf-for-loop-specialization
            scf-for-to-while loop-invariant-code-motion int-range-optimizations fold-memref-alias-ops mem2reg
            arith-int-range-narrowing{int-bitwidths-supported=8,16,32} iree-util-optimize-int-arithmetic
            canonicalize"""
    },
}

_ON_A_MODULE = ("one-shot-bufferize", "iree-global-opt-erase-unused-linalg-operands", "remove-dead-values")
_PASS = re.compile(r"([\w-]+)(?:\{([^}]*)\})?")
_ANY_LINALG = " linalg.generic = linalg.matmul conv_ tensor.pad _shape _slice arith.addi <1x"
_SPECIFIC = 3  # the weight of a pass that has asked for something that the program holds
_MOST_STEPS = 2000  # turns of a plain loop, roughly. The interpreter takes a loop step by step
_MOST_IN_VECTORS = 100_000  # a vectorizer counts on tiles, and may unroll all that it gets
_PADDED = 64  # times the steps, once the sizes of a matmul have been rounded up
_LOADS_AND_STORES = 4  # in a loop's body, beside its arithmetic
_NO_BUFFERS = re.compile(r"tosa\.|\biree_|\b(flow|util)\.|linalg.(un|block-)?pack")
_NAMED_IN_TOSA = re.compile(r"tosa\.(\w*conv|matmul|\w+_pool|transpose)")


def draw_pipeline(draw: Draw, case: GeneratedCase, offered: Mapping[str, Collection[str]]) -> str:
    """As a flag. `offered` has the tool's passes, each with its options."""
    passes = list(_Drawing(draw, offered).passes(case)) or ["canonicalize"]
    return _as_flag(passes, in_a_dispatch=case.form is Form.FLOW)


def _as_flag(passes: list[str], *, in_a_dispatch: bool) -> str:
    groups = groupby(passes, lambda one: one.startswith(_ON_A_MODULE))
    pipeline = ",".join(",".join(run) if whole else f"func.func({','.join(run)})" for whole, run in groups)
    if in_a_dispatch:
        pipeline = f"flow.executable(builtin.module({pipeline}))"
    return f"--pass-pipeline=builtin.module({pipeline})"


def _steps(case: GeneratedCase) -> float:
    """A guess from the arrays alone. A contraction has the root of the product of its three sizes."""
    steps = 0.0
    for arrays in case.input_sets:
        sizes = sorted(array.size for array in (*arrays, *case.expected))
        sums = math.sqrt(math.prod(sizes[-3:])) if re.search(_SUMS, case.text) else 0
        steps += max(sizes[-1], sums) * (_LOADS_AND_STORES + case.text.count("= arith.")) / _LOADS_AND_STORES
    return steps


class _Drawing:
    def __init__(self, draw: Draw, offered: Mapping[str, Collection[str]]) -> None:
        self._draw, self._offered = draw, offered

    def passes(self, case: GeneratedCase) -> Iterator[str]:
        draw, text = self._draw, case.text
        if "tosa." in text:
            yield from self._some(_TOSA, text, draw.integer(1, 3))
            if _NAMED_IN_TOSA.search(text) and not self._has(_FROM_TOSA):
                return
            yield from self._all(_FROM_TOSA)
            text += _ANY_LINALG
        yield from self._some(_TENSORS, text, draw.chance(0.2))
        yield from (named := list(self._some(_NAMED, text, draw.integer(1, 3))))
        yield from self._some(_TENSORS, text, draw.integer(1, 4))
        steps = _steps(case) * (_PADDED if re.search("pad-linalg|block-pack", " ".join(named)) else 1)
        is_small, on_host = steps <= _MOST_STEPS, case.form is Form.FUNCTION
        # No pass here tiles an `im2col`, which becomes about two ops for each element that it gathers.
        vectorizes = is_small if _TO_IM2COL in named else steps <= _MOST_IN_VECTORS
        bufferizes = on_host and not _NO_BUFFERS.search(" ".join([text, *named]))
        level = draw.weighted(
            {
                "": 2,
                _DISPATCHES: on_host * self._has(_DISPATCHES),
                _TO_VECTORS: 3 * (vectorizes and self._has(_TO_VECTORS)),
                _TO_BUFFERS: bufferizes * (8 if is_small else 1),
            }
        )
        if level == _TO_VECTORS and is_small:
            yield from self._all(_TO_TILES)
        yield from self._all(level)
        if level == _TO_VECTORS:
            yield from self._some(_VECTORS, text, draw.integer(0, 3))
        elif level == _TO_BUFFERS:
            yield from self._some(_BUFFERS, text, draw.integer(0, 2))
            if is_small:
                yield from self._all(lowering := draw.weighted(dict(zip(_LOOPS, (3, 1, 1), strict=True))))
                yield from self._some(_LOOPS[lowering], text, draw.integer(1, 4))

    def _has(self, passes: str) -> bool:
        return all(name in self._offered for name, _ in _PASS.findall(passes))

    def _all(self, passes: str) -> Iterator[str]:
        """Those of them that the tool has, in order."""
        return (self._spelled(*one) for one in _PASS.findall(passes) if one[0] in self._offered)

    def _some(self, level: _Level, text: str, count: int) -> Iterator[str]:
        weights = {
            one: _SPECIFIC if wanted else 1
            for wanted, passes in level.items()
            if re.search(wanted, text)
            for one in _PASS.findall(passes)
            if one[0] in self._offered
        }
        for _ in range(min(count, len(weights))):
            del weights[one := self._draw.weighted(weights)]
            yield self._spelled(*one)

    def _spelled(self, name: str, options: str) -> str:
        pairs = (option.split("=") for option in options.split())
        known = [(key, values) for key, values in pairs if key in self._offered[name]]
        chosen = " ".join(f"{key}={self._draw.choice(values.split('|'))}" for key, values in known)
        return f"{name}{{{chosen}}}" if chosen else name

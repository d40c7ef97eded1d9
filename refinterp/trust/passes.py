"""The passes that stored data may ask for, and MLIR's syntax for a pipeline of them.

To add a pass, read its source: it must only rewrite IR. List only the options that are numbers, switches
or choices. One that names a file, a tool or another pipeline is left out, and so refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# By the start of their names. Each pass has its harmless options in braces.
_LISTED = {
    "": """
        canonicalize{cse-between-iterations max-iterations max-num-rewrites region-simplify test-convergence
        top-down} cse inline{inlining-threshold max-iterations} loop-invariant-code-motion symbol-dce
        strip-debuginfo reconcile-unrealized-casts lower-affine eliminate-empty-tensors fold-memref-alias-ops
        simplify-depthwise-conv resolve-shaped-type-result-dims resolve-ranked-shaped-type-result-dims""",
    "affine-": """
        expand-index-ops expand-index-ops-as-affine loop-coalescing loop-invariant-code-motion scalrep
        loop-fusion{compute-tolerance fast-mem-space local-buf-threshold maximal mode} simplify-min-max
        loop-normalize{promote-single-iter} loop-tile{cache-size separate tile-size tile-sizes}
        loop-unroll{cleanup-unroll unroll-factor unroll-full-threshold unroll-num-reps unroll-up-to-factor}
        loop-unroll-jam{unroll-jam-factor} parallelize{max-nested parallel-reductions} simplify-structures""",
    "convert-": """
        complex-to-standard{complex-range} elementwise-to-linalg linalg-to-affine-loops linalg-to-loops
        linalg-to-parallel-loops scf-to-cf""",
    "linalg-": """
        block-pack-matmul{allow-padding block-factors mnk-order mnk-padded-multiples} fold-into-elementwise
        fold-unit-extent-dims{use-rank-reducing-slices} fuse-elementwise-ops generalize-named-ops
        inline-scalar-operands specialize-generic-ops""",
    "scf-": "parallel-loop-fusion parallel-loop-tiling{no-min-max-bounds parallel-loop-tile-sizes}",
    "tosa-to-": "arith{include-apply-rescale use-32-bit} linalg{aggressive-reduce-constant} tensor",
    "iree-preprocessing-": """
        backward-data-conv-pipeline convert-1x1-filter-conv2d-to-matmul convert-conv2d-to-img2col
        convert-conv-filter-to-channels-last{filter-layout} convert-conv-to-channels-last{tiling-factor}
        convert-strided-insert-slice-to-generic fold-attention-with-transpose make-single-dispatch
        generalize-linalg-matmul-experimental make-single-dispatch-for-function pad-linalg-ops{pad-size}
        pad-to-intrinsics{pad-target-type} promote-linalg-outputs{operation type} transpose-matmul-pass{input}
        swap-strided-insert-slice-with-contraction transpose-convolution-pipeline""",
    "iree-global-opt-": """
        convert-1x1-filter-conv2d-to-matmul convert-conv-to-im2col convert-qdq-to-integer-math
        convert-strided-contraction-to-contraction data-layout-propagation detach-elementwise-from-named-ops
        decompose-concat{enable-concat-transposition} demote-contraction-inputs{operation type}
        erase-unused-linalg-operands fold-broadcast-into-batch-matmul fuse-dequantization-matmul
        generalize-linalg-named-ops{enable-generalize-matmul} loop-invariant-code-motion raise-special-ops
        propagate-linalg-transpose{enable-aggressive-propagation enable-aggressive-propagation-through-conv}
        quantized-conv-to-conv quantized-matmul-to-matmul remove-zero-extent-tensors simplify-pack-unpack""",
    "iree-linalg-ext-": """
        convert-attention-to-online-attention convert-conv-to-im2col-op decompose-attention{use-exp2}
        convert-conv2d-to-winograd{replace-all-convs} decompose-im2col{unroll} decompose-winograd to-loops
        fold-unit-extent-dims{use-reshapes} topk-split-reduction{split-ratios}""",
    "iree-dispatch-creation-": """
        bubble-up-expand-shapes collapse-dimensions elementwise-op-fusion fold-unit-extent-dims
        fuse-horizontal-contractions{fusion-limit} fuse-multi-use-elementwise-producer{num-iterations}
        sink-reshapes split-reduction-ops tensor-pad-to-tensor-insert-slice transpose-generic-ops""",
    "iree-flow-": """
        canonicalize{cse-constants} convert-1x1-filter-conv2d-to-matmul convert-conv2d-to-img2col
        detach-elementwise-from-named-ops""",
}
PASSES = {
    start + name: frozenset(options.split())
    for start, listed in _LISTED.items()
    for name, options in re.findall(r"([\w-]+)(?:\{([^}]*)\})?", listed)
}

# A value holds no quote, brace or parenthesis, so MLIR cannot find more structure in it than we do.
_OPTION = re.compile(r"[\w-]+(=[\w.+,-]+)?", re.ASCII)
_ELEMENT = re.compile(r"\s*(?:([\w.-]+)\s*(?:(\()|\{([^{}]*)\})?|[,)])\s*", re.ASCII)


@dataclass(frozen=True)
class Pass:
    name: str
    options: tuple[str, ...] = ()  # each is `name` or `name=value`


def passes_in(pipeline: str) -> Iterator[Pass]:
    """Those of `builtin.module(func.func(a{x=1 y}, b))`, say. Raises `ValueError` on any other syntax."""
    position = 0
    while position < len(pipeline):
        element = _ELEMENT.match(pipeline, position)
        if element is None:
            raise ValueError(pipeline[position:])
        name, nests, options = element.groups()
        if name and not nests:  # else it is the op that the inner passes run on
            yield Pass(name, tuple((options or "").split()))
        position = element.end()


def pass_objection(asked: Pass) -> str | None:
    if asked.name not in PASSES:
        return f"the pass {asked.name} is not known to be harmless"
    for option in asked.options:
        if option.partition("=")[0] not in PASSES[asked.name] or not _OPTION.fullmatch(option):
            return f"the option {option} of the pass {asked.name} is not known to be harmless"
    return None


def pipeline_objection(pipeline: str) -> str | None:
    try:
        return next(filter(None, map(pass_objection, passes_in(pipeline))), None)
    except ValueError as error:
        return f"the pipeline is not a plain list of passes, from {str(error)[:60]!r} on"

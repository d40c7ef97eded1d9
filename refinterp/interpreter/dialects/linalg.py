"""The `linalg` dialect. Named ops carry their maps and their body, so nearly all share one definition."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from refinterp.interpreter import floats, functions, iteration
from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.lockstep import Operand, Varying, lifted, lowered, one_by_one, varies
from refinterp.interpreter.operands import mixed
from refinterp.interpreter.reductions import reduce
from refinterp.interpreter.registry import Differing, Handler, Kind, defines, excludes, forwards
from refinterp.interpreter.structured import engine
from refinterp.interpreter.structured.body import body_of
from refinterp.interpreter.tensor import Tensor, padded
from refinterp.ir.dataflow import captured, groups
from refinterp.ir.nodes import Operation

forwards("linalg.yield")
excludes(
    "IREE does not compile it, and its result depends on the constants that the lowering picks",
    *(f"linalg.winograd_{part}_transform" for part in ("input", "filter", "output")),
)

_PLAIN = """
    map fill fill_rng_2d dot matvec vecmat batch_matvec batch_vecmat mmt4d batch_mmt4d
    quantized_matmul quantized_batch_matmul conv_1d conv_2d conv_3d
"""
_WINDOWED = """
    conv_1d_ncw_fcw conv_1d_nwc_wcf
    conv_2d_nchw_fchw conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw
    conv_2d_ngchw_gfchw_q
    conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw
    depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm
    depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc
    depthwise_conv_3d_ndhwc_dhwcm
    pooling_ncw_max pooling_ncw_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min
    pooling_nwc_min_unsigned pooling_nwc_sum pooling_nchw_max pooling_nchw_sum pooling_nhwc_max
    pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_ndhwc_max
    pooling_ndhwc_min pooling_ndhwc_sum
"""


def _structured(names: str, through: str = "", ignores: str = "") -> Callable[[Handler], Handler]:
    """`through` are the attributes that take effect through the op's maps and its body."""
    ops = (f"linalg.{name}" for name in names.split())
    return defines(
        *ops, frame=True, differing=Differing.TAKES, reads=f"indexing_maps {through}", ignores=ignores
    )


@_structured(_PLAIN)
@_structured(_WINDOWED, "strides dilations")
@_structured("copy matmul batch_matmul batch_reduce_matmul contract scaled_contract", "cast")
@_structured("reduce broadcast", "dimensions")
@_structured("transpose", "permutation")
@_structured("elementwise", "kind")
def structured(frame: Frame, op: Operation, *operands: Operand | Buffer) -> list[Operand]:
    first_output = len(operands) - len(op.regions[0].blocks[0].operations[-1].operands)
    body, outside = body_of(op.regions[0].blocks[0]), {x: frame.values[x] for x in captured(op)}
    if any(varies(x) and (not isinstance(x, Varying) or x.shape) for x in outside.values()):
        one_by_one()
    # An output in memory that the body only overwrites is not read, and so races with no write.
    read = body.sources(*body.ops, *body.yielded)
    unread = {n for n, x in enumerate(body.arguments) if n >= first_output and x not in read}
    tensors = [
        x.load(watched=n not in unread) if isinstance(x, Buffer) else x for n, x in enumerate(operands)
    ]
    maps = op.attributes["indexing_maps"]
    results = _unless_racing(
        op, tensors, engine.in_lanes(frame, op.regions[0], maps, tensors, first_output, outside)
    )
    for output, result in zip(operands[first_output:], results, strict=True):
        if isinstance(output, Buffer):
            output.store(result)
    return results


defines(
    "linalg.generic",
    frame=True,
    differing=Differing.TAKES,
    reads="indexing_maps iterator_types",
    ignores="doc library_call",
)(structured)


def _unless_racing(op: Operation, operands: Sequence[Operand], results: list[Operand]) -> list[Operand]:
    """The iterations of a parallel loop may run at once, so they race if they update one element."""
    maps, body = op.attributes["indexing_maps"], body_of(op.regions[0].blocks[0])
    kinds = op.attributes["iterator_types"] if op.name == "linalg.generic" else ()
    parallel = {dim for dim, kind in enumerate(kinds) if kind.body == "parallel"}
    for n, position in enumerate(range(len(operands) - len(results), len(operands)) if parallel else ()):
        shared, accumulator = parallel - maps[position].used_dims, body.arguments[position]
        if shared and body.yielded[n] is not accumulator and accumulator in body.sources(body.yielded[n]):
            sizes = iteration.loop_sizes(maps, [operand.shape for operand in operands])
            races = np.asarray(all(sizes) and any(sizes[dim] > 1 for dim in shared))
            results[n] = lowered(
                lifted(results[n]).poison_where(races, "a loop that accumulates is marked parallel")
            )
    return results


@defines("linalg.index", kind=Kind.LANES, frame=True, reads="dim")
def loop_index(frame: Frame, op: Operation) -> Tensor:
    assert frame.loop_index is not None
    return frame.loop_index(op.attributes["dim"])


@defines("linalg.softmax", reads="dimension")
def softmax(op: Operation, x: Tensor, output: Tensor) -> Tensor:
    _check_shape(output.shape, x.shape)
    type_, axes = floats.type_of(x), [op.attributes["dimension"]]

    def rows(x: Tensor) -> list[Tensor]:
        peak = reduce(floats.maxnum, floats.number(type_, -type_.max), x, axes)
        weights = functions.exp(floats.subtract(x, peak))
        return [floats.divide(weights, reduce(floats.add, floats.number(type_, 0), weights, axes))]

    return iteration.blockwise(rows, x, keeping=axes)[0]


def _check_shape(given: Sequence[int], expected: Sequence[int]) -> None:
    if tuple(given) != tuple(expected):
        current().undefined(f"an operand has shape {list(given)}, but must have {list(expected)}")


def _tiling(
    op: Operation, plain_shape: Sequence[int], dynamic_tiles: Sequence[Tensor]
) -> tuple[list[int], list[int]]:
    """The size of the tile along each plain dimension, and the order that takes
    `[outer0, tile0, outer1, ...]` to the packed layout, with the unit tiles of untiled dimensions last."""
    rank, tiled = len(plain_shape), op.attributes["inner_dims_pos"]
    sizes = dict(zip(tiled, mixed(op.attributes["static_inner_tiles"], dynamic_tiles), strict=True))
    if min(sizes.values(), default=1) < 1:
        current().undefined(f"a tile size is not positive: {list(sizes.values())}")
    outer = op.attributes.get("outer_dims_perm") or range(rank)
    untiled = [dim for dim in range(rank) if dim not in tiled]
    return [sizes.get(dim, 1) for dim in range(rank)], [2 * d for d in outer] + [
        2 * d + 1 for d in (*tiled, *untiled)
    ]


@defines("linalg.pack", reads="inner_dims_pos outer_dims_perm static_inner_tiles")
def pack(op: Operation, *operands: Tensor) -> Tensor:
    (source,), (destination,), padding, dynamic_tiles = groups(op, operands)
    tiles, order = _tiling(op, source.shape, dynamic_tiles)
    counts = [destination.shape[order.index(2 * dim)] for dim in range(len(tiles))]
    if counts != [-(-size // tile) for size, tile in zip(source.shape, tiles, strict=True)]:
        current().undefined(
            f"shape {list(source.shape)} in tiles of {tiles} does not give {list(destination.shape)}"
        )
    missing = [count * tile - size for count, tile, size in zip(counts, tiles, source.shape, strict=True)]
    if any(missing):
        if not padding:
            current().undefined(
                f"tiles of {tiles} do not divide shape {list(source.shape)}, and there is no padding value"
            )
        source = padded(source, [0] * len(tiles), missing, padding[0])
    packed = source.reshape([size for pair in zip(counts, tiles, strict=True) for size in pair]).transpose(
        order
    )
    _check_shape(destination.shape, packed.shape[: len(destination.shape)])
    return packed.reshape(destination.shape)


@defines("linalg.unpack", reads="inner_dims_pos outer_dims_perm static_inner_tiles")
def unpack(op: Operation, source: Tensor, destination: Tensor, *dynamic_tiles: Tensor) -> Tensor:
    tiles, order = _tiling(op, destination.shape, dynamic_tiles)
    full = source.reshape(source.shape + (1,) * (len(order) - len(source.shape)))
    pairs = full.transpose([order.index(axis) for axis in range(len(order))])
    _check_shape(pairs.shape[1::2], tiles)
    plain = pairs.reshape([math.prod(pairs.shape[2 * dim : 2 * dim + 2]) for dim in range(len(tiles))])
    plain = plain[tuple(slice(size) for size in destination.shape)]
    _check_shape(destination.shape, plain.shape)
    return plain

"""The ops of `linalg` and `iree_linalg_ext`, whose results take the shapes of their last operands."""

import math
from typing import Any

import numpy as np

from refinterp.ir.affine import Dim, dims_in, evaluate, linear_form
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation
from refinterp.ir.shapes.reading import Shapes, rule
from refinterp.ir.shapes.rules.tensors import shaped, without
from refinterp.ir.shapes.terms import Shape, Size, apply, ceil_divide, equal
from refinterp.ir.types import ShapedType


@rule("map_load map_store im2col", "iree_linalg_ext.")
def destinations(s: Shapes, op: Operation, *operands: Any) -> list[Shape]:
    tensors = shaped(op, operands)
    return tensors[len(tensors) - len(op.results) :]


@rule("structured")
def loop_nest(s: Shapes, op: Operation, *operands: Any) -> list[Shape]:
    """Any op that has indexing maps."""
    maps = op.attributes["indexing_maps"]
    accesses = [
        access
        for operand, map_ in zip(operands, maps if len(maps) == len(operands) else (), strict=False)
        for access in zip(map_.results, operand if isinstance(operand, tuple) else (), strict=False)
    ]
    extents: dict[int, Size] = {}
    for index, size in accesses:
        if isinstance(index, Dim):
            s.require(equal(extents.setdefault(index.position, size), size))
    if maps and len(extents) == maps[0].dims and not any(map_.symbols for map_ in maps):
        last = [extents[dim] - 1 for dim in range(maps[0].dims)]
        for index, size in accesses:
            if not isinstance(index, Dim):
                reach = evaluate(index, last) + 1
                s.require(reach <= size if all(s.now(extent) != 0 for extent in extents.values()) else True)
                s.small.update(extents[dim] for dim in dims_in(index) - maps[-1].used_dims)
                if (form := linear_form(index)) and form[0] and min(form[0].values()) > 0:
                    s.prefer(size <= reach + (max(form[0].values()) - 1))  # no margin that is never read
        _body(s, op, last)
    return destinations(s, op, *operands)


def _body(s: Shapes, op: Operation, last: list[Size]) -> None:
    """It must be valid at every point, so it must be at the first and at the last."""
    operations = op.regions[0].blocks[0].operations if op.regions and op.regions[0].blocks else ()
    if any(isinstance(value.type, ShapedType) for inner in operations for value in inner.operands):
        for point in ([0] * len(last), last):
            for inner in operations:
                if inner.name == "linalg.index":
                    s.give(inner.results[0], point[inner.attributes["dim"]])
            with s.perhaps():
                s.follow(op.regions[0].blocks[0])


@rule("linalg.softmax iree_linalg_ext.sort iree_linalg_ext.scan iree_linalg_ext.arg_compare")
def along_a_dimension(s: Shapes, op: Operation, *operands: Any) -> list[Shape]:
    first, *others = shaped(op, operands)
    s.tie(first, *others)
    s.tie(without(first, op.attributes["dimension"]), *others)
    return destinations(s, op, *operands)


@rule("topk topk_v2", "iree_linalg_ext.")
def top_k(s: Shapes, op: Operation, *operands: Shape) -> list[Shape]:
    axis, given, kept = op.attributes["dimension"], operands[: -len(op.results)], operands[-len(op.results) :]
    s.tie(*given)
    s.tie(*kept)
    s.tie(without(given[0], axis), without(kept[0], axis))
    s.prefer(kept[0][axis] <= given[0][axis])
    return list(kept)


@rule("iree_linalg_ext.fft")
def fft_stage(s: Shapes, op: Operation, *operands: Any) -> Any:
    (stage,), cosines, sines, (real,), (imaginary,) = groups(op, operands)
    span = apply(np.left_shift, 1, stage)
    s.tie(real, imaginary)
    s.tie((span // 2,), *cosines, *sines)
    s.require(stage >= 1, equal(real[-1] % span, 0))
    return real


@rule("gather scatter", "iree_linalg_ext.")
def indexed(s: Shapes, op: Operation, first: Shape, indices: Shape, *rest: Shape) -> Shape:
    table, slices = (first, rest[-1]) if op.name.endswith("gather") else (rest[-1], first)
    depth = len(op.attributes["dimension_map"])
    batch = len(slices) - (len(table) - depth)
    s.tie(slices[:batch], indices[:batch], *rest[:-1])
    s.require(*(part <= whole for part, whole in zip(slices[batch:], table[depth:], strict=True)))
    s.prefer(*map(equal, slices[batch:], table[depth:]))
    if op.name.endswith("scatter"):  # room for indices that are unique
        s.prefer(math.prod(indices[:batch]) <= math.prod(table[:depth]))
    return rest[-1]


@rule("iree_linalg_ext.winograd.filter_transform")
def winograd_filter(s: Shapes, op: Operation, filter_: Shape, tiles: Shape) -> Shape:
    s.tie(tiles[2:], filter_[1::-1] if op.attributes["kernel_dimensions"] == (2, 3) else filter_[2:])
    return tiles


@rule("input_transform output_transform", "iree_linalg_ext.winograd.")
def winograd_image(s: Shapes, op: Operation, source: Shape, result: Shape) -> Shape:
    image, tiles = sorted((source, result), key=len)
    step, overlap = op.attributes["output_tile_size"], op.attributes["kernel_size"] - 1
    if len(image) == 4:
        axes = op.attributes["image_dimensions"]
        batch, channels = (size for axis, size in enumerate(image) if axis not in axes)
        if "input" in op.name:
            counts = [ceil_divide(image[axis] - overlap, step) for axis in axes]
        else:
            counts = list(tiles[3:5])
            s.tie([image[axis] for axis in axes], [count * step for count in counts])
        s.tie(tiles, (step + overlap, step + overlap, batch, *counts, channels))
    return result

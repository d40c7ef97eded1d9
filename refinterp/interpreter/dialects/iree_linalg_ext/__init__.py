"""IREE's `iree_linalg_ext` dialect."""

from collections.abc import Sequence
from typing import Any

from refinterp.interpreter.dialects.iree_linalg_ext import (
    attention,
    indexing,
    ordering,
    quantization,
    scans,
    winograd,
)
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.registry import Kind, defines, excludes, forwards
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.nodes import Operation

__all__ = ["attention", "indexing", "ordering", "quantization", "scans", "winograd"]

forwards("iree_linalg_ext.yield")
excludes(
    "only IREE's own opt-in passes make it, and its result depends on their choice of layout",
    *("iree_linalg_ext.exp_reduction", "iree_linalg_ext.group_mmt4d"),
)
excludes("its meaning is not specified outside its lowering", "iree_linalg_ext.group_matmul")


@defines("iree_linalg_ext.custom_op", frame=True, ignores="indexing_maps iterator_types")
def custom_op(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    """The region is written for any tile of the operands, so it is run on the tile that is all of them."""
    return frame.run(op.regions[0], operands)


@defines("iree_linalg_ext.index", kind=Kind.LANES, reads="dim")
def tile_offset(op: Operation) -> Tensor:
    """In a `custom_op`. Its only other place is an attention's region, and `attention` gives it there."""
    return index(0)

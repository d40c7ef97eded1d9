"""The transforms of Winograd's convolution F(6x6, 3x3): `Aᵀ ((G g Gᵀ) ⊙ (Bᵀ d B)) A`.

Each is two matrix products, the right one first. The matrices follow from the points at which IREE
interpolates. An operand of rank 2 is one tile.
"""

import numpy as np
from numpy.polynomial.polynomial import polyfromroots

from refinterp.interpreter import convert, floats
from refinterp.interpreter.context import current
from refinterp.interpreter.contraction import einsum
from refinterp.interpreter.registry import defines
from refinterp.interpreter.tensor import Tensor, padded
from refinterp.ir.nodes import Operation
from refinterp.ir.types import F32, Array

_POINTS = np.array([0, 1, -1, 2, -2, 1 / 2, -1 / 2])  # and infinity, which gives each matrix its last row
_OUTPUT_TILE, _KERNEL, _TILE = 6, 3, 8


def _matrices() -> tuple[Array, Array, Array]:
    """Aᵀ, G and Bᵀ. IREE negates the first row of both G and Bᵀ, which leaves their product the same."""
    others = [np.delete(_POINTS, n) for n in range(_POINTS.size)]
    a, g = (
        np.vstack([np.vander(_POINTS, size, increasing=True), np.eye(size)[-1]])
        for size in (_OUTPUT_TILE, _KERNEL)
    )
    g[:-1] /= np.prod(_POINTS[:, None] - others, axis=1, keepdims=True)
    b = np.vstack([*(np.append(polyfromroots(roots), 0) for roots in others), polyfromroots(_POINTS)])
    g[0], b[0] = -g[0], -b[0]
    return a.T + 0.0, g + 0.0, b + 0.0  # with no negative zero


_AT, _G, _BT = _matrices()


def _product(subscripts: str, matrix: Array, x: Tensor) -> Tensor:
    """IREE holds the matrices in f32, whatever the op's type."""
    type_ = floats.type_of(x)
    return einsum(
        subscripts, convert.float_to_float(floats.number(F32, matrix), type_), x, floats.number(type_, 0)
    )


def _check(op: Operation, given: tuple[int, ...], expected: tuple[int, ...]) -> None:
    tile, kernel = op.attributes["output_tile_size"], op.attributes["kernel_size"]
    if (tile, kernel) != (_OUTPUT_TILE, _KERNEL):
        current().unsupported(f"a tile of {tile} with a kernel of {kernel}, for which IREE has no matrices,")
    if given != expected:
        current().undefined(f"an operand has shape {list(given)}, but must have {list(expected)}")


def _tiles(x: Tensor, axis: int, count: int) -> Tensor:
    """With `axis` cut into overlapping tiles: [..., count, 8, ...]. Past the end of `x` they hold zeros."""
    positions = _OUTPUT_TILE * np.arange(count)[:, None] + np.arange(_TILE)
    if count and positions[-1, 0] >= x.shape[axis]:
        current().undefined(f"{count} tiles do not fit a side of {x.shape[axis]}")
    if (missing := positions.max(initial=0) + 1 - x.shape[axis]) > 0:
        after = [missing * (dim == axis) for dim in range(len(x.shape))]
        x = padded(x, [0] * len(after), after, floats.number(floats.type_of(x), 0))
    return x.map(lambda plane: plane.take(positions, axis))


@defines("iree_linalg_ext.winograd.input_transform", reads="output_tile_size kernel_size image_dimensions")
def input_transform(op: Operation, image: Tensor, output: Tensor) -> Tensor:
    """From NHWC or NCHW to [8, 8, N, tiles down, tiles across, C]."""
    shape = output.shape
    if len(image.shape) == 2:
        image, shape = image[None, :, :, None], (*shape, 1, 1, 1, 1)
    elif op.attributes["image_dimensions"] == (2, 3):
        image = image.transpose((0, 2, 3, 1))
    _check(op, shape, (_TILE, _TILE, image.shape[0], *shape[3:5], image.shape[3]))
    # Tiles share rows, so each row is transformed before they are cut apart.
    rows = _product("bj,nywjc->bnywc", _BT, _tiles(image, 2, shape[4]))
    return _product("ai,bnhiwc->abnhwc", _BT, _tiles(rows, 2, shape[3])).reshape(output.shape)


@defines("iree_linalg_ext.winograd.filter_transform", reads="output_tile_size kernel_size kernel_dimensions")
def filter_transform(op: Operation, filter_: Tensor, output: Tensor) -> Tensor:
    """From HWCF or FCHW to [8, 8, C, F]."""
    if len(filter_.shape) == 4 and op.attributes["kernel_dimensions"] == (2, 3):
        filter_ = filter_.transpose((2, 3, 1, 0))
    _check(op, filter_.shape[:2] + output.shape, (_KERNEL, _KERNEL, _TILE, _TILE, *filter_.shape[2:]))
    rest = "cf"[: len(filter_.shape) - 2]
    return _product(f"ai,bi{rest}->ab{rest}", _G, _product(f"bj,ij{rest}->bi{rest}", _G, filter_))


@defines("iree_linalg_ext.winograd.output_transform", reads="output_tile_size kernel_size image_dimensions")
def output_transform(op: Operation, tiles: Tensor, output: Tensor) -> Tensor:
    """From [8, 8, N, tiles down, tiles across, C] to NHWC or NCHW."""
    one_tile = len(tiles.shape) == 2
    tiles = tiles.reshape((*tiles.shape, 1, 1, 1, 1)) if one_tile else tiles
    _check(op, tiles.shape[:2], (_TILE, _TILE))
    rows = _product("bj,ijnhwc->ibnhwc", _AT, convert.float_to_float(tiles, floats.type_of(output)))
    _, _, batch, down, across, channels = tiles.shape
    image = _product("ai,ibnhwc->abnhwc", _AT, rows).transpose((2, 3, 0, 4, 1, 5))
    image = image.reshape((batch, down * _OUTPUT_TILE, across * _OUTPUT_TILE, channels))
    if one_tile:
        image = image[0, :, :, 0]
    elif op.attributes["image_dimensions"] == (2, 3):
        image = image.transpose((0, 3, 1, 2))
    _check(op, output.shape, image.shape)
    return image

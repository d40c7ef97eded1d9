"""The Fourier transforms. Neither direction is normalized."""

import numpy as np

from refinterp.interpreter import floats
from refinterp.interpreter.context import current
from refinterp.interpreter.contraction import einsum
from refinterp.interpreter.dialects.tosa.arithmetic import number, static_cast
from refinterp.interpreter.dialects.tosa.conditions import error_if
from refinterp.interpreter.dialects.tosa.precision import dot_product_error, magnitudes
from refinterp.interpreter.operands import same_shape
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import anything_where
from refinterp.interpreter.tensor import Tensor, constant
from refinterp.ir.nodes import Operation
from refinterp.ir.types import F64


def _along_last_axis(real: Tensor, imaginary: Tensor, sign: int) -> tuple[Tensor, Tensor]:
    """The transform in float64, with the last two axes swapped."""
    size = real.shape[-1]
    error_if(size.bit_count() != 1, f"a side of {size} is not a power of two")
    current().reserve((size, size), F64)
    turns = np.outer(np.arange(size), np.arange(size)) % size
    cos, sin = (
        constant(F64, np.where(4 * turns % size == 0, np.rint(wave), wave))  # exact at each quarter turn
        for wave in (function(sign * 2 * np.pi * turns / size) for function in (np.cos, np.sin))
    )

    def combined(a: Tensor, a_weight: Tensor, b: Tensor, b_weight: Tensor) -> Tensor:
        return einsum("nyi,io->noy", a, a_weight, einsum("nyi,io->noy", b, b_weight, number(F64, 0)))

    return combined(real, cos, imaginary, sin), combined(imaginary, cos, real, floats.negate(sin))


def _transform(op: Operation, real: Tensor, imaginary: Tensor, sign: int, terms: int) -> list[Tensor]:
    parts = static_cast(real, F64), static_cast(imaginary, F64)
    for _ in range(2):
        parts = _along_last_axis(*parts, sign)
    if not floats.tracking():
        return [static_cast(part, real.type) for part in parts]

    # |re cos a| + |im sin a| is at most the modulus, whatever the angle.
    sizes = np.stack([magnitudes(real), magnitudes(imaginary)])
    if not op.attributes.get("local_bound", False):
        sizes[:terms] = sizes.max(initial=0)
    bound = np.hypot(*sizes).sum((1, 2), keepdims=True)
    error = dot_product_error(op, bound, terms * real.shape[1] * real.shape[2])
    blurred = (floats.blurred(part, absolute=error) for part in parts)
    return [anything_where(~np.isfinite(error), static_cast(part, real.type)) for part in blurred]


@defines("tosa.fft2d", reads="inverse local_bound")
def fft2d(op: Operation, real: Tensor, imaginary: Tensor) -> list[Tensor]:
    same_shape(real, imaginary)
    return _transform(op, real, imaginary, -1 if op.attributes["inverse"] else 1, terms=2)


@defines("tosa.rfft2d", reads="local_bound")
def rfft2d(op: Operation, real: Tensor) -> list[Tensor]:
    parts = _transform(op, real, number(real.type, 0).broadcast_to(real.shape), 1, terms=1)
    return [part[..., : real.shape[2] // 2 + 1] for part in parts]

"""The Fourier transforms. Neither direction is normalized."""

import numpy as np

from refinterp.interpreter import convert, floats, intervals
from refinterp.interpreter.dialects.tosa.conditions import error_if
from refinterp.interpreter.dialects.tosa.precision import dot_product_error, magnitudes
from refinterp.interpreter.groupings import Along
from refinterp.interpreter.iteration import each
from refinterp.interpreter.operands import same_shape
from refinterp.interpreter.reductions import poison_of
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import anything_where
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation
from refinterp.ir.types import F64, Array


def _results(op: Operation, spectrum: Array, *inputs: Tensor) -> list[Tensor]:
    """The parts of `spectrum`, which is the transform of `inputs` in float64."""
    type_, poisons = floats.type_of(inputs[0]), [poison_of(x, Along((1, 2))) for x in inputs]
    results = [floats.number(type_, part).tainted_by(poisons) for part in (spectrum.real, spectrum.imag)]
    if not floats.tracking():
        return results

    # |re cos a| + |im sin a| is at most the modulus, whatever the angle.
    sizes = np.stack([magnitudes(x) for x in inputs])
    if not op.attributes.get("local_bound", False):
        sizes[:] = sizes.max(initial=0)
    bound = np.sqrt(np.square(sizes).sum(0)).sum((1, 2), keepdims=True)
    error = dot_product_error(op, bound, sizes[:, 0].size)
    for x in map(intervals.operand, inputs):
        error = error + (x.hi - x.lo).sum((1, 2), keepdims=True)

    def widened(x: Tensor, allowed: Tensor) -> Tensor:
        blurred = floats.blurred(x, relative=type_.unit_roundoff, absolute=allowed.data)
        return anything_where(~np.isfinite(allowed.data), blurred)

    return [each(widened, x, Tensor(F64, error)) for x in results]


def _check_sides(x: Tensor) -> None:
    for size in x.shape[1:]:
        error_if(size.bit_count() != 1, f"a side of {size} is not a power of two")


@defines("tosa.fft2d", reads="inverse local_bound")
def fft2d(op: Operation, real: Tensor, imaginary: Tensor) -> list[Tensor]:
    same_shape(real, imaginary)
    _check_sides(real)
    signal = convert.complex_array(floats.wide(real), floats.wide(imaginary), np.complex128)
    spectrum = np.fft.ifft2(signal, norm="forward") if op.attributes["inverse"] else np.fft.fft2(signal)
    return _results(op, spectrum, real, imaginary)


@defines("tosa.rfft2d", reads="local_bound")
def rfft2d(op: Operation, real: Tensor) -> list[Tensor]:
    _check_sides(real)
    return _results(op, np.fft.rfft2(real.data.astype(np.float64)), real)

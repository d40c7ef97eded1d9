"""The poolings. Their `_adaptive` forms, from after 1.0, take the geometry as shape operands."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from refinterp.interpreter import floats, iteration, windows
from refinterp.interpreter.context import current
from refinterp.interpreter.contraction import sum_products
from refinterp.interpreter.dialects.tosa.arithmetic import (
    apply_add_s,
    apply_max_s,
    ignores_nan,
    saturated,
    static_cast,
    without_zero_point,
)
from refinterp.interpreter.dialects.tosa.conditions import error_if, zero_point
from refinterp.interpreter.dialects.tosa.dot import accumulate
from refinterp.interpreter.dialects.tosa.precision import allowing, dot_product_error, magnitudes
from refinterp.interpreter.dialects.tosa.scale import apply_scale, reciprocal_scale
from refinterp.interpreter.dialects.tosa.windows import slides_over
from refinterp.interpreter.numbers import is_float, number
from refinterp.interpreter.operands import result_element, sizes_in
from refinterp.interpreter.registry import defines
from refinterp.interpreter.tensor import Tensor, index
from refinterp.interpreter.windows import Slide
from refinterp.ir.nodes import Operation
from refinterp.ir.types import I32


def _slides(op: Operation, x: Tensor, geometry: Sequence[Tensor]) -> list[Slide]:
    keys = ("kernel", "stride", "pad")
    kernel, stride, pad = map(sizes_in, geometry) if geometry else (op.attributes[key] for key in keys)
    error_if(
        any(0 < kernel[side // 2] <= amount for side, amount in enumerate(pad)),
        f"the padding {list(pad)} is not smaller than the kernel {list(kernel)}",
    )
    slides = slides_over(x, kernel, stride, pad, (1, 1))
    current().reserve([x.shape[0], *(slide.outputs for slide in slides), x.shape[3]], x.type)
    return slides


@defines("tosa.max_pool2d", reads="kernel stride pad nan_mode")
@defines("tosa.max_pool2d_adaptive", reads="nan_mode")
def max_pool2d(op: Operation, x: Tensor, *geometry: Tensor) -> Tensor:
    pick = partial(apply_max_s, ignore_nan=ignores_nan(op))
    maxima = windows.extremes(pick, x, _slides(op, x, geometry), 1)
    return iteration.each(pick, maxima, maxima)  # even a window's only element goes through `apply_max_s`


@defines("tosa.avg_pool2d", reads="kernel stride pad acc_type")
@defines("tosa.avg_pool2d_adaptive", reads="acc_type")
def avg_pool2d(op: Operation, x: Tensor, input_zp: Tensor, output_zp: Tensor, *geometry: Tensor) -> Tensor:
    acc_type, out_type = op.attributes["acc_type"], result_element(op)
    slides = _slides(op, x, geometry)
    added = zero_point(output_zp, "output_zp")
    x = without_zero_point(x, zero_point(input_zp, "input_zp"), acc_type)
    loops, x, ones = windows.summing(x, slides, 1)
    acc, count = accumulate(loops, x, ones), windows.counts(slides)[..., np.newaxis]

    if not is_float(x):
        mean = apply_scale(acc, *reciprocal_scale(count))
        return saturated(apply_add_s(mean, number(I32, added)), out_type)
    mean = static_cast(floats.divide(acc, static_cast(index(count), acc_type)), out_type)
    if not floats.tracking():
        return mean
    bound = sum_products(magnitudes(x), magnitudes(ones), *loops) / count
    return allowing(mean, dot_product_error(op, bound, loops.terms), [x])

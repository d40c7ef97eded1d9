"""Ops that pass along one dimension: `scan`, and a stage of an FFT."""

import math

import numpy as np

from refinterp.interpreter import convert, floats, functions
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame, on_lanes
from refinterp.interpreter.operands import same_shape
from refinterp.interpreter.reductions import Product, Sum
from refinterp.interpreter.registry import defines
from refinterp.interpreter.selection import either
from refinterp.interpreter.structured.body import body_of
from refinterp.interpreter.tensor import Tensor, index, stack
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation


def _any_order(op: Operation) -> type[Sum] | type[Product] | None:
    """The accumulator for a region that only adds, or only multiplies, its two float arguments."""
    body = body_of(op.regions[0].blocks[0])
    reduction = body.reduction(0, body.arguments[:1])
    if reduction is None or len(body.ops) != 1 or current().settings.sequential:
        return None
    kinds: dict[str, type[Sum] | type[Product]] = {"arith.addf": Sum, "arith.mulf": Product}
    return kinds.get(body.ops[0].name) if reduction.steps[0].others == body.arguments[1:] else None


@defines("iree_linalg_ext.scan", frame=True, reads="dimension inclusive")
def scan(
    frame: Frame, op: Operation, source: Tensor, output: Tensor, accumulator: Tensor
) -> tuple[Tensor, Tensor]:
    """An inclusive scan starts from the first element, and an exclusive one from the accumulator."""
    same_shape(source, output)
    axis = op.attributes["dimension"]
    elements = source.map(lambda plane: np.moveaxis(plane, axis, 0))
    same_shape(elements[:0], accumulator[None][:0])
    if source.data.size == 0:
        return output, accumulator
    current().step(elements.shape[0])
    totals, terms = (
        ([elements[0]], elements[1:]) if op.attributes["inclusive"] else ([accumulator], elements[:-1])
    )
    running = kind(totals[0]) if (kind := _any_order(op)) else None
    for position in range(terms.shape[0]):
        if running is None:
            totals += on_lanes(frame, op.regions[0], [totals[-1], terms[position]])
        else:
            running.add(terms[position], ())
            totals.append(running.total())
    # The op does not say what the accumulator ends as. IREE writes it with each sum, and here there is none.
    unwritten = len(totals) == 1 and floats.tracking()
    return stack(totals, axis), either(totals[-1], accumulator) if unwritten else totals[-1]


@defines("iree_linalg_ext.fft")
def fft_stage(op: Operation, *operands: Tensor) -> list[Tensor]:
    """The butterflies of one radix-2 stage, along the last dimension, on data in bit-reversed order."""
    (stage,), cosines, sines, (real,), (imaginary,) = groups(op, operands)
    same_shape(real, imaginary)
    if not 0 < stage.item() < 63 or real.shape[-1] % (span := 2 ** stage.item()):
        current().undefined(f"stage {stage.item()} does not fit a length of {real.shape[-1]}")
    type_, half = floats.type_of(real), span // 2
    if cosines:
        w_re, w_im = cosines[0], sines[0]
        same_shape(w_re, w_im, index(np.arange(half)))
    else:
        angles = floats.multiply(
            convert.int_to_float(index(np.arange(half)), type_), floats.number(type_, -math.pi / half)
        )
        w_re, w_im = functions.cos(angles), functions.sin(angles)

    re, im = (x.reshape((*real.shape[:-1], real.shape[-1] // span, 2, half)) for x in (real, imaginary))
    t_re = floats.subtract(floats.multiply(w_re, re[..., 1, :]), floats.multiply(w_im, im[..., 1, :]))
    t_im = floats.add(floats.multiply(w_re, im[..., 1, :]), floats.multiply(w_im, re[..., 1, :]))
    return [
        stack([floats.add(x[..., 0, :], t), floats.subtract(x[..., 0, :], t)], -2).reshape(real.shape)
        for x, t in ((re, t_re), (im, t_im))
    ]

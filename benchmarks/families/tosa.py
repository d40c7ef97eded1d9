"""TOSA."""

import numpy as np

from . import family
from .contractions import convolved, depthwise
from .movement import with_rows
from .reductions import pooled


def _zero(f, element):
    return f.constant(0 if element.startswith("i") else 0.0, (1,), element)


def pointwise(op, numpy, element="f32", arity=1, to=None, stands_for=""):
    @family(f"tosa.{op.split()[0]} {element}", " ".join(f"tosa.{name}" for name in stands_for.split()))
    def build(f, n):
        shapes = [(512 * n, 2048), (1, 2048)][:arity]
        ins = [f.normal(*s) if element == "f32" else f.integers(0, 30, *s, element=element) for s in shapes]
        return f.call(f"tosa.{op}", ins, (ins[0].shape, to or element)), numpy


pointwise("add", np.add, arity=2, stands_for="sub mul abs negate equal greater* select ceil floor")
pointwise("add", np.add, "i32", 2, stands_for="bitwise_* logical_* clz intdiv")
pointwise("maximum", np.maximum, arity=2, stands_for="minimum")
pointwise("clamp min_val(0.0 : f32) max_val(6.0 : f32)", lambda x: np.clip(x, 0, 6))
pointwise("exp", np.exp, stands_for="log tanh erf sin cos rsqrt reciprocal pow")
pointwise("sigmoid", lambda x: 1 / (1 + np.exp(-x)))
pointwise("cast", lambda x: np.clip(np.rint(x), -128, 127).astype(np.int8), to="i8")
pointwise("arithmetic_right_shift round(false)", np.right_shift, "i32", 2)


@family("tosa.table")
def table(f, n):
    x, entries = f.integers(-128, 128, 512 * n, 2048, element="i8"), f.integers(-128, 128, 256, element="i8")
    return f.call("tosa.table", [x, entries], (x.shape, "i8")), lambda x, entries: entries[
        x.astype(int) + 128
    ]


@family("tosa.rescale", "tosa.apply_scale")
def rescale(f, n):
    x, multiplier = f.integers(-(2**15), 2**15, 8192 * n, 128), f.integers(2**30, 2**31, 128)
    modes = "scale32(true) rounding_mode<SINGLE_ROUND> per_channel(true) input_unsigned(false) output_unsigned(false)"
    operands = [x, multiplier, f.constant(38, (128,), "i8"), _zero(f, "i32"), _zero(f, "i8")]

    def numpy(x, multiplier):
        return np.clip((x.astype(np.int64) * multiplier + (1 << 37)) >> 38, -128, 127).astype(np.int8)

    return f.call(f"tosa.rescale {modes}", operands, (x.shape, "i8")), numpy


def along(op, numpy, element="f32", stands_for=""):
    @family(f"tosa.{op} {element}", stands_for)
    def build(f, n):
        x = f.normal(16 * n, 128256) if element == "f32" else f.integers(-99, 99, 16 * n, 128256)
        result = ((16 * n,), "i32") if op == "argmax" else ((16 * n, 1), element)
        return f.call(f"tosa.{op} axis(1)", [x], result), numpy


along("argmax", lambda x: x.argmax(1), stands_for="tosa.argmin")
along("reduce_sum", lambda x: x.sum(1, keepdims=True), stands_for="tosa.reduce_product")
along("reduce_sum", lambda x: x.sum(1, np.int32, keepdims=True), "i32", "tosa.reduce_a*")
along("reduce_max", lambda x: x.max(1, keepdims=True), stands_for="tosa.reduce_min")


@family("tosa.matmul", "tosa.matmul_t")
def matmul(f, n):
    a, b = f.normal(1, 256 * n, 768), f.normal(1, 768, 768)
    return f.call("tosa.matmul", [a, b, _zero(f, "f32"), _zero(f, "f32")], (a.shape, "f32")), np.matmul


_PLAIN = "pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1])"


def convolution(element, total):
    @family(f"tosa.conv2d {element}", "tosa.conv3d")
    def build(f, n):
        shapes = {(n, 58, 58, 64): element, (64, 3, 3, 64): element, (64,): total}
        ins = [f.normal(*s) if e == "f32" else f.integers(-99, 99, *s, element=e) for s, e in shapes.items()]

        def numpy(x, w, bias):
            sums = convolved(x.astype(np.float32, copy=False), w.astype(np.float32).transpose(1, 2, 3, 0))
            return sums.astype(bias.dtype, copy=False) + bias

        operands = [*ins, _zero(f, element), _zero(f, element)]
        return f.call(f"tosa.conv2d {_PLAIN} acc_type({total})", operands, ((n, 56, 56, 64), total)), numpy


convolution("f32", "f32")
convolution("i8", "i32")


@family("tosa.depthwise_conv2d")
def depthwise_conv2d(f, n):
    operands = [f.normal(n, 58, 58, 144), f.normal(3, 3, 144, 1), f.normal(144), *[_zero(f, "f32")] * 2]
    result = f.call(f"tosa.depthwise_conv2d {_PLAIN} acc_type(f32)", operands, ((n, 56, 56, 144), "f32"))
    return result, lambda x, w, bias: depthwise(x, w[..., 0]) + bias


@family("tosa.transpose_conv2d")
def transpose_conv2d(f, n):
    def numpy(x, w, bias):
        out = np.zeros((n, 66, 66, 64), np.float32) + bias
        for i, j in np.ndindex(4, 4):
            out[:, i : i + 64 : 2, j : j + 64 : 2] += (x.reshape(-1, 128) @ w[:, i, j].T).reshape(
                n, 32, 32, 64
            )
        return out

    operands = [f.normal(n, 32, 32, 128), f.normal(64, 4, 4, 128), f.normal(64), *[_zero(f, "f32")] * 2]
    op = "tosa.transpose_conv2d out_pad([0, 0, 0, 0]) stride([2, 2]) acc_type(f32)"
    return f.call(op, operands, ((n, 66, 66, 64), "f32")), numpy


_WINDOW = "kernel([3, 3]) stride([2, 2]) pad([0, 0, 0, 0])"


@family("tosa.max_pool2d", "tosa.max_pool2d_adaptive")
def max_pool(f, n):
    result = f.call(f"tosa.max_pool2d {_WINDOW}", [f.normal(n, 113, 113, 64)], ((n, 56, 56, 64), "f32"))
    return result, lambda x: pooled(x, np.maximum)


@family("tosa.avg_pool2d", "tosa.avg_pool2d_adaptive")
def avg_pool(f, n):
    operands = [f.normal(n, 113, 113, 64), *[_zero(f, "f32")] * 2]
    result = f.call(f"tosa.avg_pool2d {_WINDOW} acc_type(f32)", operands, ((n, 56, 56, 64), "f32"))
    return result, lambda x: pooled(x, np.add) / np.float32(9)


def resize(mode, numpy):
    @family(f"tosa.resize {mode.lower()}")
    def build(f, n):
        operands = [f.normal(n, 65, 65, 64), f.sizes(2, 1, 2, 1), f.sizes(0, 0), f.sizes(0, 0)]
        return f.call(f"tosa.resize mode<{mode}>", operands, ((n, 129, 129, 64), "f32")), numpy


def _bilinear(x):
    before, after, weight = np.arange(129) // 2, (np.arange(129) + 1) // 2, np.float32(0.5)
    rows = x[:, before] * weight + x[:, after] * weight
    return rows[:, :, before] * weight + rows[:, :, after] * weight


resize("BILINEAR", _bilinear)
resize("NEAREST_NEIGHBOR", lambda x: x[:, (np.arange(129) + 1) // 2][:, :, (np.arange(129) + 1) // 2])


@family("tosa.rfft2d", "tosa.fft2d")
def rfft(f, n):
    def numpy(x):
        spectrum = np.fft.rfft2(x)
        return [spectrum.real.copy(), spectrum.imag.copy()]

    return f.call("tosa.rfft2d", [f.normal(n, 256, 2048)], *[((n, 256, 1025), "f32")] * 2), numpy


@family("tosa.gather", "tosa.row_gather")
def gather(f, n):
    table, at = f.normal(1, 8192, 1024), f.integers(0, 8192, 1, 1024 * n)
    return f.call("tosa.gather", [table, at], ((1, 1024 * n, 1024), "f32")), lambda table, at: table[0][at]


@family("tosa.scatter")
def scatter(f, n):
    table = f.normal(1, 2048 * n, 1024)
    at, rows = f.argument(f.random.permutation(2048 * n)[None, : 512 * n], "i32"), f.normal(1, 512 * n, 1024)
    result = f.call("tosa.scatter", [table, at, rows], (table.shape, "f32"))
    return result, lambda table, at, rows: with_rows(table[0], at, rows[0])[None]


@family("tosa.tile", "tosa.concat tosa.pad tosa.reshape tosa.reverse tosa.slice tosa.transpose tosa.identity")
def tile(f, n):
    result = f.call("tosa.tile", [f.normal(512 * n, 512), f.sizes(1, 4)], ((512 * n, 2048), "f32"))
    return result, lambda x: np.tile(x, (1, 4))

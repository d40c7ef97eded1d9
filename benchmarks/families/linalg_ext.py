"""IREE's `iree_linalg_ext` dialect."""

import numpy as np
from builder import maps, typed
from numpy.lib.stride_tricks import sliding_window_view

from . import family
from .movement import with_rows


def _region(element, body, extra=""):
    *lines, yielded = body.replace("T", element).split(";")
    head = f"{{ ^bb0(%a: {element}, %b: {element}{extra}):"
    return "\n".join([head, *lines, f"iree_linalg_ext.yield {yielded} }} -> {{T}}"])


def _combining(op, element):
    return _region(element, f"%r = arith.{op} %a, %b : T; %r : T")


_GREATER = "%r = arith.cmpf ogt, %a, %b : T; %r : i1"


def scan(name, element, region, numpy, shape):
    @family(f"scan, {name}")
    def build(f, n):
        x = f.normal(*shape(n)) if element == "f32" else f.integers(-9, 9, *shape(n))
        outs = [f.empty(x.shape, element), f.filled(0.0 if element == "f32" else 0, x.shape[:1], element)]
        return f.into("iree_linalg_ext.scan dimension(1) inclusive(true)", [x], outs, region)[0], numpy


def _long(n):
    return 1, 2**20 * n


scan("f32 sum", "f32", _combining("addf", "f32"), lambda x: x.cumsum(1), _long)
scan("f32 sum of rows", "f32", _combining("addf", "f32"), lambda x: x.cumsum(1), lambda n: (8 * n, 128256))
scan("i32 sum", "i32", _combining("addi", "i32"), lambda x: x.cumsum(1, np.int32), _long)
scan(
    "maximum by select",
    "f32",
    _region("f32", "%p = arith.cmpf ogt, %a, %b : T; %r = arith.select %p, %a, %b : T; %r : T"),
    lambda x: np.maximum.accumulate(x, 1),
    _long,
)


def histogram(element, op, ufunc):
    @family(f"histogram by scatter, {op}")
    def build(f, n):
        weights = f.normal(2**20 * n) if element == "f32" else f.integers(0, 9, 2**20 * n)
        at, start = f.integers(0, 256, 2**20 * n), f.filled(0.0 if element == "f32" else 0, (256,), element)

        def numpy(weights, at):
            bins = np.zeros(256, weights.dtype)
            ufunc.at(bins, at, weights)
            return bins

        head = "iree_linalg_ext.scatter dimension_map = [0] unique_indices(false)"
        return f.into(head, [weights, at], [start], _combining(op, element)), numpy


histogram("i32", "addi", np.add)
histogram("f32", "addf", np.add)
histogram("f32", "maximumf", np.maximum)


@family("scatter of rows into a cache")
def scatter(f, n):
    table = f.normal(2048 * n, 1024)
    at, rows = f.argument(f.random.permutation(2048 * n)[: 512 * n], "i32"), f.normal(512 * n, 1024)
    head = "iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)"
    return f.into(head, [rows, at], [table], _region("f32", "%a : T")), with_rows


@family("iree_linalg_ext.gather")
def gather(f, n):
    table, at = f.normal(8192, 1024), f.integers(0, 8192, 1024 * n)
    out = f.empty((1024 * n, 1024), "f32")
    return f.into("iree_linalg_ext.gather dimension_map = [0]", [table, at], [out]), lambda t, at: t[at]


@family("sort")
def sort(f, n):
    x = f.normal(8 * n, 128256)
    region = _region("f32", _GREATER.replace("ogt", "olt"))
    return f.into("iree_linalg_ext.sort dimension(1)", [x], [x], region), np.sort


@family("sort with indices")
def argsort(f, n):
    x = f.normal(8 * n, 128256)
    at = f.argument(np.broadcast_to(np.arange(128256), x.shape), "i32")
    region = _region("f32", _GREATER, ", %p: i32, %q: i32")

    def numpy(x, at):
        order = np.argsort(-x, kind="stable")
        return [np.take_along_axis(y, order, 1) for y in (x, at)]

    return f.into("iree_linalg_ext.sort dimension(1) is_stable(true)", [x, at], [x, at], region), numpy


@family("topk", "iree_linalg_ext.topk_v2")
def topk(f, n):
    x = f.normal(8 * n, 128256)
    outs = [f.filled("0xFF800000", (8 * n, 40), "f32"), f.filled(0, (8 * n, 40), "i32")]

    def numpy(x):
        at = np.argpartition(-x, 40)[:, :40]
        at = np.take_along_axis(at, np.argsort(-np.take_along_axis(x, at, 1)), 1)
        return [np.take_along_axis(x, at, 1), at]

    return f.into("iree_linalg_ext.topk dimension(1)", [x], outs, _region("f32", _GREATER)), numpy


@family("arg_compare")
def arg_compare(f, n):
    x = f.normal(16 * n, 128256)
    outs = [f.filled("0xFF800000", (16 * n,), "f32"), f.filled(0, (16 * n,), "i32")]
    found = f.into("iree_linalg_ext.arg_compare dimension(1)", [x], outs, _region("f32", _GREATER))
    return found[1], lambda x: x.argmax(1)


def attention(element):
    @family(f"attention {element}", "iree_linalg_ext.online_attention")
    def build(f, n):
        q, k, v = (f.normal(4 * n, 512, 64, element=element) for _ in range(3))
        scale, out = f.scalar(0.125, element), f.empty(q.shape, element)
        text = f"""iree_linalg_ext.attention <{maps("b m d, b k d, b k n, -> b m n")[0]}>
          ins({q}, {k}, {v}, {scale} : {q.type}, {k.type}, {v.type}, {element}) outs({typed(out)})
          {{ ^bb0(%s: f32): iree_linalg_ext.yield %s : f32 }} -> {{T}}"""

        def numpy(*operands):
            q, k, v = (x.astype(np.float32, copy=False) for x in operands)
            scores = (q * np.float32(0.125)) @ k.swapaxes(1, 2)
            weights = np.exp(scores - scores.max(2, keepdims=True))
            return (weights @ v / weights.sum(2, keepdims=True)).astype(operands[0].dtype, copy=False)

        return f.emit(text, (q.shape, element)), numpy


attention("f32")
attention("f16")


@family("a stage of an FFT")
def fft(f, n):
    real, imaginary = f.normal(512 * n, 1024), f.normal(512 * n, 1024)
    angles = -np.pi * np.arange(512) / 512
    cos, sin, stage = (
        f.argument(np.cos(angles), "f32"),
        f.argument(np.sin(angles), "f32"),
        f.scalar(10, "index"),
    )

    def numpy(re, im, cos, sin):
        turned = cos * re[:, 512:] - sin * im[:, 512:], cos * im[:, 512:] + sin * re[:, 512:]
        return [np.hstack([x[:, :512] + t, x[:, :512] - t]) for x, t in zip((re, im), turned, strict=True)]

    text = f"iree_linalg_ext.fft ins({stage}, {cos}, {sin} : index, {cos.type}, {sin.type}) "
    return f.emit(text + f"outs({typed(real, imaginary)}) : {{T}}", *[(real.shape, "f32")] * 2), numpy


@family("im2col")
def im2col(f, n):
    x, out = f.normal(n, 58, 58, 64), f.empty((n, 56 * 56, 576), "f32")
    head = f"""iree_linalg_ext.im2col strides = [1, 1] dilations = [1, 1] kernel_size = [3, 3] offsets = [0, 0, 0]
      output_sizes = [[{n}], [56, 56], [3, 3, 64]] batch_pos = [0] m_pos = [1, 2] k_pos = [3]
      input_k_perm = [0, 1, 2] output_perm = [0, 1, 2]"""

    def numpy(x):
        return sliding_window_view(x, (3, 3), (1, 2)).transpose(0, 1, 2, 4, 5, 3).reshape(out.shape)

    return f.into(head, [x], [out]), numpy


@family("map_load")
def map_load(f, n):
    x, zero = f.normal(1024 * n, 1024), f.scalar(0.0, "f32")
    region = f"{{ ^bb0(%i: index, %j: index): iree_linalg_ext.yield %j, %i, {zero} : index, index, f32 }}"
    text = f"iree_linalg_ext.map_load {x} into {f.empty(x.shape[::-1], 'f32')} {region} : {x.type} into {{T}} -> {{T}}"
    return f.emit(text, (x.shape[::-1], "f32")), lambda x: x.T.copy()


@family("map_store")
def map_store(f, n):
    x, true = f.normal(1024 * n, 1024), f.scalar(1, "i1")
    region = f"{{ ^bb0(%i: index, %j: index): iree_linalg_ext.yield %j, %i, {true} : index, index, i1 }}"
    text = f"iree_linalg_ext.map_store {x} into {f.empty(x.shape[::-1], 'f32')} {region} : {x.type} into {{T}} -> {{T}}"
    return f.emit(text, (x.shape[::-1], "f32")), lambda x: x.T.copy()


@family("Winograd's output transform", "iree_linalg_ext.winograd.*")
def winograd(f, n):
    x, out = f.normal(8, 8, n, 10, 10, 128), f.empty((n, 60, 60, 128), "f32")
    points = [0, 1, -1, 2, -2, 0.5, -0.5]
    matrix = np.vstack([np.vander(points, 6, increasing=True), np.eye(6)[-1]]).T.astype(np.float32)

    def numpy(x):
        rows = (matrix @ x.reshape(8, 8, -1)).reshape(8, -1)
        return (matrix @ rows).reshape(6, 6, *x.shape[2:]).transpose(2, 3, 0, 4, 1, 5).reshape(out.shape)

    head = "iree_linalg_ext.winograd.output_transform output_tile_size(6) kernel_size(3) image_dimensions([1, 2])"
    return f.into(head, [x], [out]), numpy


@family("quantize_affine")
def quantize(f, n):
    x, scale = f.normal(512 * n, 2048), f.argument(f.random.uniform(0.01, 0.03, 2048), "f32")
    head = f"iree_linalg_ext.quantize_affine <{maps('i j, j -> i j')[0]}, quant_min = -128, quant_max = 127>"
    result = f.into(head, [x, scale], [f.empty(x.shape, "i8")])
    return result, lambda x, scale: np.clip(np.rint(x * (1 / scale)), -128, 127).astype(np.int8)


@family("dequantize_affine")
def dequantize(f, n):
    x, scale = f.integers(-128, 128, 512 * n, 2048, element="i8"), f.normal(2048)
    head = f"iree_linalg_ext.dequantize_affine <{maps('i j, j -> i j')[0]}>"
    return f.into(head, [x, scale], [f.empty(x.shape, "f32")]), np.multiply

"""Matrix products and convolutions. numpy has no BLAS for f16 or for integers, so it works in f32."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import family

_ALIKE = "linalg.*matmul linalg.*mmt4d linalg.*contract"


def through_f32(to):
    return lambda a, b: (a.astype(np.float32, copy=False) @ b.astype(np.float32, copy=False)).astype(
        to, copy=False
    )


def matmul(name, element, total, numpy, rows=256, inner=768, columns=768, prepare=lambda a: a):
    @family(name, _ALIKE if rows > 1 else "linalg.*matvec linalg.*vecmat linalg.dot")
    def build(f, n):
        m, k = (rows * n, columns) if rows > 1 else (1, columns * n)
        if element.startswith("i"):
            a, b = (f.integers(-128, 128, *shape, element=element) for shape in ((m, inner), (inner, k)))
        else:
            a = f.argument(prepare(f.random.standard_normal((m, inner))), element)
            b = f.normal(inner, k, element=element, scale=0.05)
        return f.into("linalg.matmul", [a, b], [f.filled(0 if "i" in total else 0.0, (m, k), total)]), numpy


def _one_infinity(a):
    a[3, 5] = np.inf
    return a


def _many_infinities(a):
    a[:, 5] = np.inf
    return a


matmul("matmul f32", "f32", "f32", np.matmul)
matmul("matmul f64", "f64", "f64", np.matmul)
matmul("matmul f16", "f16", "f16", through_f32(np.float16))
matmul("matmul bf16 into f32", "bf16", "f32", through_f32(np.float32))
matmul("matmul i8 into i32", "i8", "i32", through_f32(np.int32))
matmul("matmul with one infinity", "f32", "f32", np.matmul, prepare=_one_infinity)
matmul("matmul with an infinity in each row", "f32", "f32", np.matmul, prepare=_many_infinities)
matmul("one token's matmul f32", "f32", "f32", np.matmul, 1, 2048, 2048)
matmul("one token's matmul f16 into f32", "f16", "f32", through_f32(np.float32), 1, 2048, 2048)


@family("two matmuls with a ReLU")
def mlp(f, n):
    x, up, down = f.normal(128 * n, 768), f.normal(768, 1536, scale=0.03), f.normal(1536, 768, scale=0.03)
    hidden = f.into("linalg.matmul", [x, up], [f.filled(0.0, (128 * n, 1536), "f32")])
    relu = "%zero = arith.constant 0.0 : T; %r = arith.maximumf %a, %zero : T; %r"
    hidden = f.generic("i j -> i j", [hidden], [f.empty(hidden.shape, "f32")], relu)
    result = f.into("linalg.matmul", [hidden, down], [f.filled(0.0, x.shape, "f32")])
    return result, lambda x, up, down: np.maximum(x @ up, 0) @ down


@family("complex matmul")
def complex_matmul(f, n):
    a, b = (
        f.argument(f.random.standard_normal((*shape, 2)).view(np.complex128)[..., 0], "complex<f32>")
        for shape in ((256 * n, 256), (256, 256))
    )
    return f.into("linalg.matmul", [a, b], [f.constant("(0.0, 0.0)", a.shape, "complex<f32>")]), np.matmul


_EXTENDED = "%p = arith.mulf %a, %b : f16; %e = arith.extf %p : f16 to f32; %r = arith.addf %x, %e : f32; %r"


@family("f16 multiply, extend and sum, as a matmul")
def extended_matmul(f, n):
    a, b = f.normal(128 * n, 768, element="f16"), f.normal(768, 768, element="f16")
    return f.generic("i k, k j -> i j", [a, b], [f.filled(0.0, a.shape, "f32")], _EXTENDED), through_f32("f4")


@family("f16 multiply, extend and sum, along rows")
def extended_rows(f, n):
    a, b = (f.normal(256 * n, 4096, element="f16") for _ in range(2))
    result = f.generic("i k, i k -> i", [a, b], [f.filled(0.0, a.shape[:1], "f32")], _EXTENDED)
    return result, lambda a, b: np.einsum("ik,ik->i", a.astype(np.float32), b.astype(np.float32))


@family("matmul with weights dequantized in its body")
def dequantized(f, n):
    x, scale = f.normal(8, 32, 64), f.normal(2048 * n, 32, scale=0.01)
    weight = f.integers(-8, 8, 2048 * n, 32, 64, element="i4")
    body = (
        "%w = arith.sitofp %b : i4 to T; %s = arith.mulf %w, %c : T; %p = arith.mulf %a, %s : T;"
        "%r = arith.addf %x, %p : T; %r"
    )
    start = f.filled(0.0, (8, 2048 * n), "f32")
    result = f.generic("i g k, j g k, j g -> i j", [x, weight, scale], [start], body)
    return result, lambda x, scale, weight: x.reshape(8, -1) @ (weight * scale[..., None]).reshape(-1, 2048).T


def convolved(image, filters):
    """An NHWC image and HWCF filters, by im2col."""
    windows = sliding_window_view(image, filters.shape[:2], (1, 2)).transpose(0, 1, 2, 4, 5, 3)
    columns = windows.reshape(-1, filters[..., 0].size)
    return (columns @ filters.reshape(columns.shape[1], -1)).reshape(*windows.shape[:3], -1)


def depthwise(image, filters):
    height, width = (image.shape[axis] - 2 for axis in (1, 2))
    return sum(image[:, i : i + height, j : j + width] * filters[i, j] for i in range(3) for j in range(3))


@family("convolution NHWC", "linalg.conv_*")
def convolution(f, n):
    x, w = f.normal(n, 58, 58, 64), f.normal(3, 3, 64, 64)
    return f.into("linalg.conv_2d_nhwc_hwcf", [x, w], [f.filled(0.0, (n, 56, 56, 64), "f32")]), convolved


@family("convolution NCHW")
def channels_first(f, n):
    def numpy(x, w):
        windows = sliding_window_view(x, (3, 3), (2, 3)).transpose(0, 1, 4, 5, 2, 3)
        return (w.reshape(64, -1) @ windows.reshape(n, 64 * 9, -1)).reshape(n, 64, 56, 56)

    x, w = f.normal(n, 64, 58, 58), f.normal(64, 64, 3, 3)
    return f.into("linalg.conv_2d_nchw_fchw", [x, w], [f.filled(0.0, (n, 64, 56, 56), "f32")]), numpy


@family("depthwise convolution", "linalg.depthwise_conv_*")
def depthwise_convolution(f, n):
    x, w = f.normal(n, 58, 58, 144), f.normal(3, 3, 144)
    start = f.filled(0.0, (n, 56, 56, 144), "f32")
    return f.into("linalg.depthwise_conv_2d_nhwc_hwc", [x, w], [start]), depthwise

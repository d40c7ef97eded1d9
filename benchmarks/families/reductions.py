"""Reductions that are no contraction: sums, maxima, argmax, and the layers made of them."""

import numpy as np
from builder import typed

from . import family

SUM = "%r = arith.addf %x, %a : T; %r"
LOWEST = {"f32": "0xFF800000", "f16": "0xFC00", "bf16": "0xFF80"}


def along(name, subscripts, start, body, numpy, element="f32", values=None):
    @family(name)
    def build(f, n):
        x = f.argument(f.random.uniform(*values, (512 * n, 2048)), element) if values else None
        x = x or f.normal(512 * n, 2048, element=element)
        shape = [x.shape["ij".index(axis)] for axis in subscripts.split()]
        return f.generic(f"i j -> {subscripts}", [x], [f.filled(start, shape, element)], body), numpy


along("sum of rows", "i", 0.0, SUM, lambda x: x.sum(1))
along("sum of columns", "j", 0.0, SUM, lambda x: x.sum(0))
along("sum of all", "", 0.0, SUM, lambda x: x.sum())
along("sum of rows f16", "i", 0.0, SUM, lambda x: x.sum(1, np.float32).astype(np.float16), "f16")
along("sum of rows i32", "i", 0, SUM.replace("addf", "addi"), lambda x: x.sum(1, np.int32), "i32", (-99, 99))
along("product of rows", "i", 1.0, SUM.replace("addf", "mulf"), lambda x: x.prod(1), values=(0.99, 1.01))
along("maximum of rows", "i", LOWEST["f32"], SUM.replace("addf", "maximumf"), lambda x: x.max(1))
along(
    "maximum of rows, by select",
    "i",
    LOWEST["f32"],
    "%p = arith.cmpf ogt, %a, %x : T; %r = arith.select %p, %a, %x : T; %r",
    lambda x: x.max(1),
)
along(
    "masked sum of rows",
    "i",
    0.0,
    "%zero = arith.constant 0.0 : T; %p = arith.cmpf ogt, %a, %zero : T; %s = arith.addf %x, %a : T;"
    "%r = arith.select %p, %s, %x : T; %r",
    lambda x: np.maximum(x, 0).sum(1),
)

_INDEX = "%j = linalg.index 1 : index; %at = arith.index_cast %j : index to i32;"
ARGMAX = {
    "as torch spells it": _INDEX + "%m = arith.maximumf %a, %x : T; %p = arith.cmpf ogt, %a, %x : T;"
    "%k = arith.select %p, %at, %y : i32; %m, %k",
    "as JAX spells it": _INDEX + "%g = arith.cmpf ogt, %x, %a : T; %nan = arith.cmpf une, %x, %x : T;"
    "%keep = arith.ori %g, %nan : i1; %e = arith.cmpf oeq, %x, %a : T; %l = arith.cmpi slt, %y, %at : i32;"
    "%tie = arith.andi %e, %l : i1; %p = arith.ori %keep, %tie : i1; %m = arith.select %keep, %x, %a : T;"
    "%k = arith.select %p, %y, %at : i32; %m, %k",
}


def argmax(name, spelling, shape, prepare=lambda x: x):
    @family(f"argmax {name}")
    def build(f, n):
        x = f.argument(prepare(f.random.standard_normal(shape(n), np.float32)), "f32")
        starts = [f.filled(LOWEST["f32"], x.shape[:1], "f32"), f.filled(0, x.shape[:1], "i32")]
        return f.generic("i j -> i, i", [x], starts, ARGMAX[spelling])[1], lambda x: x.argmax(1)


def _one_nan(x):
    x[3, 1000] = np.nan
    return x


for _spelling in ARGMAX:
    argmax(f"of logits, {_spelling}", _spelling, lambda n: (16 * n, 128256))
argmax("of a 1080p image", "as torch spells it", lambda n: (1, 1920 * 1080 * n))
argmax("of rising values", "as torch spells it", lambda n: (1, 2**21 * n), np.sort)
argmax("of classes", "as torch spells it", lambda n: (65536 * n, 21))
argmax("with a NaN", "as JAX spells it", lambda n: (16 * n, 128256), _one_nan)


def _softmax(x):
    weights = np.exp(x - x.max(1, keepdims=True))
    return weights / weights.sum(1, np.float32, keepdims=True).astype(x.dtype)


def softmax(f, x):
    rows, kind = x.shape[:1], x.element
    peak = f.generic("i j -> i", [x], [f.filled(LOWEST[kind], rows, kind)], SUM.replace("addf", "maximumf"))
    shifted = "%d = arith.subf %a, %b : T; %r = math.exp %d : T; %r"
    weights = f.generic("i j, i -> i j", [x, peak], [f.empty(x.shape, kind)], shifted)
    total = f.generic("i j -> i", [weights], [f.filled(0.0, rows, kind)], SUM)
    return f.generic(
        "i j, i -> i j", [weights, total], [f.empty(x.shape, kind)], "%r = arith.divf %a, %b : T; %r"
    )


for _element in ("f32", "f16"):
    family(f"softmax as generics {_element}")(
        lambda f, n, element=_element: (softmax(f, f.normal(1024 * n, 1024, element=element)), _softmax)
    )


@family("softmax under a causal mask")
def causal_softmax(f, n):
    scores = np.where(np.tri(1024, dtype=bool), f.random.standard_normal((n, 1024, 1024)), -np.inf)
    return softmax(f, f.argument(scores.reshape(-1, 1024), "f32")), _softmax


@family("linalg.softmax")
def named_softmax(f, n):
    x = f.normal(1024 * n, 1024)
    return f.into("linalg.softmax dimension(1)", [x], [f.empty(x.shape, "f32")]), _softmax


@family("layer norm", "linalg.reduce")
def layer_norm(f, n):
    x, gain = f.normal(1024 * n, 1024), f.normal(1024)
    rows, over = x.shape[:1], "%k = arith.constant 1024.0 : T; %m = arith.divf %b, %k : T;"
    total = f.generic("i j -> i", [x], [f.filled(0.0, rows, "f32")], SUM)
    centred = f.generic(
        "i j, i -> i j", [x, total], [f.empty(x.shape, "f32")], over + "%r = arith.subf %a, %m : T; %r"
    )
    square = "%s = arith.mulf %a, %a : T; %r = arith.addf %x, %s : T; %r"
    squares = f.generic("i j -> i", [centred], [f.filled(0.0, rows, "f32")], square)
    body = over + (
        "%e = arith.constant 1.0e-5 : T; %v = arith.addf %m, %e : T; %q = math.rsqrt %v : T;"
        "%s = arith.mulf %a, %q : T; %r = arith.mulf %s, %c : T; %r"
    )

    def numpy(x, gain):
        centred = x - x.mean(1, keepdims=True)
        return centred * (1 / np.sqrt((centred * centred).mean(1, keepdims=True) + np.float32(1e-5))) * gain

    return f.generic("i j, i, j -> i j", [centred, squares, gain], [f.empty(x.shape, "f32")], body), numpy


def pooling(op, start, combine):
    @family(f"linalg.{op}", f"linalg.pooling_*_{'sum' if 'sum' in op else 'm*'}")
    def build(f, n):
        x, window = f.normal(n, 113, 113, 64), f.empty((3, 3), "f32")
        start_ = f.filled(start, (n, 56, 56, 64), "f32")
        attributes = "{strides = dense<2> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}"
        text = f"linalg.{op} {attributes} ins({typed(x, window)}) outs({typed(start_)}) -> {{T}}"
        return f.emit(text, (start_.shape, "f32")), lambda x: pooled(x, combine)


def pooled(x, combine):
    """Windows of 3x3, at a stride of 2."""
    taps = [x[:, i : i + 111 : 2, j : j + 111 : 2] for i in range(3) for j in range(3)]
    total = taps[0].copy()
    for tap in taps[1:]:
        combine(total, tap, out=total)
    return total


pooling("pooling_nhwc_max", LOWEST["f32"], np.maximum)
pooling("pooling_nhwc_sum", 0.0, np.add)


@family("max-plus product")
def max_plus(f, n):
    a, b = f.normal(64 * n, 256), f.normal(256, 256)
    body = "%s = arith.addf %a, %b : T; %r = arith.maximumf %x, %s : T; %r"
    result = f.generic("i k, k j -> i j", [a, b], [f.filled(LOWEST["f32"], a.shape, "f32")], body)
    return result, lambda a, b: np.stack([(row[:, None] + b).max(0) for row in a])

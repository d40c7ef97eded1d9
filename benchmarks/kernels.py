"""Kernels of real models at their real sizes: each as MLIR, and as numpy that can be given a fault.

A kernel is stored in one type and computes in another, as exporters write both kinds. The numpy rounds every
intermediate to the second, and adds up its sums as a GPU does: in 32 lanes, or in tiles of 16 products.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np
from builder import Builder
from numpy.lib.stride_tricks import sliding_window_view

from refinterp.ir.types import FLOAT_TYPES


class Fault(Enum):
    NONE = "none"
    TAIL = "a lost tail of 3%"
    QUARTER = "a lost quarter"
    EPSILON = "a missing epsilon"
    COUNT = "N - 1 for N"
    BITS = "lost low bits"
    ROUNDING = "a wrong rounding"
    NARROW = "a narrow intermediate"


SUMS = (Fault.TAIL, Fault.QUARTER)
ANY = (Fault.BITS, Fault.NARROW)
_TYPES = [("f32", "f32"), ("f16", "f32"), ("bf16", "f32"), ("f16", "f16"), ("bf16", "bf16")]
_KEPT_BITS = {"f32": 11, "f16": 8, "bf16": 4}  # as tf32, bf16 and f8E4M3 keep
_SUM = "%r = arith.addf %x, %a : T; %r"
_LOWEST = {"f32": "0xFF800000", "f16": "0xFC00", "bf16": "0xFF80"}


def to_bits(x, bits, rounding=np.rint):
    fraction, exponent = np.frexp(x)
    return np.ldexp(rounding(fraction * 2**bits), exponent - bits)


@dataclass(frozen=True)
class Unit:
    """The arithmetic of one kernel. Values are held in float32."""

    stored: str
    inside: str
    fault: Fault

    def load(self, x):
        x = x.astype(np.float32)
        return to_bits(x, _KEPT_BITS[self.stored], np.trunc) if self.fault is Fault.BITS else x

    def round(self, x):
        return np.asarray(x).astype(FLOAT_TYPES[self.inside].dtype).astype(np.float32)

    def kept(self, x):
        """An intermediate that goes through memory, and may be given too narrow a type there."""
        if self.fault is not Fault.NARROW:
            return self.round(x)
        bits = _KEPT_BITS[self.stored] if self.stored == self.inside else FLOAT_TYPES[self.stored].precision
        return to_bits(self.round(x), bits)

    def store(self, x):
        type_ = FLOAT_TYPES[self.stored]
        if self.fault is Fault.ROUNDING:
            x = to_bits(x, type_.precision, np.trunc)
        return x.astype(type_.dtype)

    def whole(self, x):
        return np.floor(x) if self.fault is Fault.ROUNDING else np.rint(x)

    def length(self, count):
        return {Fault.TAIL: count - max(count // 32, 1), Fault.QUARTER: count * 3 // 4}.get(self.fault, count)

    def sum(self, terms):
        terms = self.round(terms) * (np.arange(terms.shape[-1]) < self.length(terms.shape[-1]))
        lanes = np.zeros((*terms.shape[:-1], 32), np.float32)
        for start in range(0, terms.shape[-1], 32):
            part = terms[..., start : start + 32]
            lanes[..., : part.shape[-1]] = self.round(lanes[..., : part.shape[-1]] + part)
        while lanes.shape[-1] > 1:
            lanes = self.round(np.add(*np.split(lanes, 2, -1)))
        return lanes

    def mean(self, terms):
        return self.round(self.sum(terms) / self.round(terms.shape[-1] - (self.fault is Fault.COUNT)))

    def dot(self, a, b):
        total, length = np.float32(0), self.length(a.shape[-1])
        for start in range(0, length, 16):
            tile = slice(start, min(start + 16, length))
            total = self.round(total + a[..., tile] @ b[..., tile, :])
        return total

    def normalizer(self, variance):
        epsilon = self.round(1e-5 * (self.fault is not Fault.EPSILON))
        return self.round(1 / np.sqrt(self.round(variance + epsilon)))


class Writer(Builder):
    def __init__(self, stored, inside, seed):
        super().__init__(seed)
        self.stored, self.inside = stored, inside

    def cast(self, op, x, element):
        return x if x.element == element else self.emit(f"{op} {x} : {x.type} to {{T}}", (x.shape, element))

    def given(self, *shape, scale=1.0, mean=0.0):
        values = mean + scale * self.random.standard_normal(shape, np.float32)
        return self.cast("arith.extf", self.argument(values, self.stored), self.inside)

    def done(self, x):
        return self.cast("arith.truncf", x, self.stored)

    def each(self, subscripts, ins, body, element=None):
        return self.generic(subscripts, ins, [self.empty(ins[0].shape, element or self.inside)], body)

    def rows(self, ins, subscripts, body, start=0.0):
        return self.generic(subscripts, ins, [self.filled(start, ins[0].shape[:1], self.inside)], body)

    def product(self, a, b, element=None):
        element = element or self.inside
        zero = self.filled(0 if element == "i32" else 0.0, (a.shape[0], b.shape[1]), element)
        return self.into("linalg.matmul", [a, b], [zero])

    def softmax(self, x):
        most = self.rows([x], "i j -> i", _SUM.replace("addf", "maximumf"), _LOWEST[self.inside])
        powers = self.each("i j, i -> i j", [x, most], "%d = arith.subf %a, %b : T; %r = math.exp %d : T; %r")
        total = self.rows([powers], "i j -> i", _SUM)
        return self.each("i j, i -> i j", [powers, total], "%r = arith.divf %a, %b : T; %r")

    def mean(self, x, body=_SUM):
        count = f"%n = arith.constant {x.shape[1]}.0 : T; %r = arith.divf %a, %n : T; %r"
        return self.each("i -> i", [self.rows([x], "i j -> i", body)], count)

    def normalized(self, x, gains):
        variance = self.mean(x, "%s = arith.mulf %a, %a : T; %r = arith.addf %x, %s : T; %r")
        body = "%tiny = arith.constant 1.0e-5 : T; %v = arith.addf %b, %tiny : T; %q = math.rsqrt %v : T;"
        body += "%n = arith.mulf %a, %q : T; %r = arith.mulf %n, %c : T; %r"
        return self.each("i j, i, j -> i j", [x, variance, gains], body)

    def plus(self, x, bias):
        return self.each("i j, j -> i j", [x, bias], "%r = arith.addf %a, %b : T; %r")

    def quantized(self, x, scale):
        body = f"%s = arith.constant {scale:e} : T; %v = arith.mulf %a, %s : T; %w = math.roundeven %v : T;"
        body += "%lo = arith.constant -128.0 : T; %hi = arith.constant 127.0 : T;"
        body += "%p = arith.maximumf %w, %lo : T; %q = arith.minimumf %p, %hi : T;"
        body += "%r = arith.fptosi %q : T to i8; %r"
        return self.each("i j -> i j", [x], body, "i8")


@dataclass(frozen=True)
class Kernel:
    name: str
    stored: str
    inside: str
    faults: tuple[Fault, ...]
    build: (
        Callable  # of a `Writer`. It gives the result, and the numpy: a function of a `Unit` and the inputs
    )

    @property
    def title(self):
        return f"{self.name}, {self.stored}" + f" in {self.inside}" * (self.inside != self.stored)


KERNELS = []


def kernel(name, *faults, types=_TYPES):
    """Where a kernel's last step is to narrow its result, that can round wrongly too."""

    def register(build):
        for stored, inside in types:
            own = dict.fromkeys((*faults, *[Fault.ROUNDING] * (stored != inside)))
            if inside == "f16":  # 1e-5 is subnormal there, so a correct compiler may flush it
                own.pop(Fault.EPSILON, None)
            KERNELS.append(Kernel(name, stored, inside, tuple(own), build))

    return register


def _softmax(u, x):
    powers = u.kept(np.exp(u.round(x - x.max(-1, keepdims=True))))
    return u.round(powers / u.sum(powers))


def _normalized(u, x, gains):
    return u.round(u.kept(x * u.normalizer(u.mean(x * x))) * gains)


def _quantized(u, x, scale):
    return np.clip(u.whole(u.kept(x * u.round(scale))), -128, 127).astype(np.int8)


@kernel("softmax of GPT-2's scores", *SUMS, *ANY)
def softmax(f):
    return f.done(f.softmax(f.given(128, 1024))), lambda u, x: u.store(_softmax(u, u.load(x)))


# Both norms take embeddings, whose small variance is why there is an epsilon.
@kernel("BERT's layer norm", *SUMS, *ANY, Fault.EPSILON, Fault.COUNT)
def layer_norm(f):
    x, gains, bias = f.given(128, 768, scale=0.04), f.given(768, scale=0.1, mean=1), f.given(768, scale=0.1)
    centred = f.each("i j, i -> i j", [x, f.mean(x)], "%r = arith.subf %a, %b : T; %r")

    def numpy(u, x, gains, bias):
        x = u.load(x)
        return u.store(u.round(_normalized(u, u.round(x - u.mean(x)), u.load(gains)) + u.load(bias)))

    return f.done(f.plus(f.normalized(centred, gains), bias)), numpy


@kernel("Llama's RMS norm", *SUMS, *ANY, Fault.EPSILON, Fault.COUNT)
def rms_norm(f):
    x, gains = f.given(32, 4096, scale=0.02), f.given(4096, scale=0.1, mean=1)
    return f.done(f.normalized(x, gains)), lambda u, x, g: u.store(_normalized(u, u.load(x), u.load(g)))


@kernel("BERT's dense layer", *SUMS, *ANY)
def dense(f):
    x, weights, bias = f.given(128, 768), f.given(768, 768, scale=0.03), f.given(768, scale=0.1)
    result = f.done(f.plus(f.product(x, weights), bias))
    return result, lambda u, x, w, b: u.store(u.round(u.kept(u.dot(u.load(x), u.load(w))) + u.load(b)))


@kernel("one token through Llama's projection", *SUMS, Fault.BITS)
def projection(f):
    result = f.done(f.product(f.given(1, 4096), f.given(4096, 1024, scale=0.02)))
    return result, lambda u, x, w: u.store(u.dot(u.load(x), u.load(w)))


@kernel("ResNet's convolution", *SUMS, Fault.BITS)
def convolution(f):
    image, filters = f.given(1, 30, 30, 128), f.given(3, 3, 128, 128, scale=0.03)
    result = f.into("linalg.conv_2d_nhwc_hwcf", [image, filters], [f.filled(0.0, (1, 28, 28, 128), f.inside)])

    def numpy(u, image, filters):
        windows = sliding_window_view(u.load(image), (3, 3), (1, 2)).transpose(0, 1, 2, 4, 5, 3)
        total = u.dot(windows.reshape(784, 1152), u.load(filters).reshape(1152, 128))
        return u.store(total).reshape(1, 28, 28, 128)

    return f.done(result), numpy


@kernel("one head of BERT's attention", *SUMS, *ANY)
def attention(f):
    queries, keys, values = f.given(128, 64, scale=0.125), f.given(64, 128), f.given(128, 64)

    def numpy(u, q, k, v):
        return u.store(u.dot(_softmax(u, u.round(u.load(q) @ u.load(k))), u.load(v)))

    return f.done(f.product(f.softmax(f.product(queries, keys)), values)), numpy


@kernel("ResNet's average pool", *SUMS, Fault.COUNT, Fault.BITS)
def pool(f):
    return f.done(f.mean(f.given(2048, 49, mean=1))), lambda u, x: u.store(u.mean(u.load(x))[:, 0])


@kernel("Llama's rotary embedding", *ANY, types=_TYPES[:3])
def rotary(f):
    even, odd = f.given(2048, 64), f.given(2048, 64)
    places, rates = f.argument(np.arange(2048), "f32"), f.argument(1e4 ** -(np.arange(64) / 64), "f32")
    body = "%t = arith.mulf %c, %d : T; %cos = math.cos %t : T; %sin = math.sin %t : T;"
    body += "%p = arith.mulf %a, %cos : T; %q = arith.mulf %b, %sin : T; %r = arith.subf %p, %q : T; %r"

    def numpy(u, even, odd, places, rates):
        angles = u.kept(places[:, None] * rates)
        return u.store(u.load(even) * np.cos(angles) - u.load(odd) * np.sin(angles))

    return f.done(f.each("i j, i j, i, j -> i j", [even, odd, places, rates], body)), numpy


@kernel("quantizing to int8", *ANY, Fault.ROUNDING, types=_TYPES[:3])
def quantize(f):
    return f.quantized(f.given(128, 768), 31.7), lambda u, x: _quantized(u, u.load(x), 31.7)


@kernel("a dense layer, quantized to int8", *SUMS, *ANY, Fault.ROUNDING)
def dense_then_quantize(f):
    result = f.quantized(f.product(f.given(32, 768), f.given(768, 768, scale=0.03)), 31.7)
    return result, lambda u, x, w: _quantized(u, u.dot(u.load(x), u.load(w)), 31.7)


@kernel("a dense layer of int8", *SUMS, Fault.NARROW, Fault.ROUNDING, types=_TYPES[:1])
def integer_dense(f):
    x, weights = (f.integers(-128, 128, *shape, element="i8") for shape in [(128, 768), (768, 768)])
    result = f.quantized(f.cast("arith.sitofp", f.product(x, weights, "i32"), "f32"), 2.3e-4)
    return result, lambda u, x, w: _quantized(u, u.dot(np.float32(x), np.float32(w)), 2.3e-4)

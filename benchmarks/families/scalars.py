"""Elementwise ops, one at a time and as models fuse them."""

import numpy as np
from scipy import special

from . import family

SHAPE = (512, 2048)


def _operand(f, n, element, values):
    shape = (n * SHAPE[0], SHAPE[1])
    if element.startswith("complex"):
        return f.argument(f.random.uniform(*values, shape) + 1j * f.random.uniform(*values, shape), element)
    draw = f.random.integers if element.startswith("i") else f.random.uniform
    return f.argument(draw(*values, shape), element)


def one(op, numpy, element="f32", to=None, values=(0.1, 4), arity=None, stands_for="", suffix=""):
    """`op` alone in the body of a generic."""
    arity = arity or getattr(numpy, "nin", 1)
    types = f"{element} to {to}" if to and to != "i1" and not op.startswith("complex") else element

    @family(f"{op.rstrip(',')} {element}", stands_for)
    def build(f, n):
        ins = [_operand(f, n, element, values) for _ in range(arity)]
        body = f"%r = {op} {', '.join(['%a', '%b', '%c'][:arity])} {suffix} : {types}; %r"
        subscripts = ",".join(["i j"] * arity) + "-> i j"
        return f.generic(subscripts, ins, [f.empty(ins[0].shape, to or element)], body), numpy


for _element in ("f32", "f16", "bf16", "f64"):
    one("arith.addf", np.add, _element, stands_for="arith.subf arith.negf math.absf math.copysign")
    one("arith.mulf", np.multiply, _element)
    one("math.exp", np.exp, _element)
one("arith.divf", np.divide)
one("arith.remf", np.fmod)
one("arith.maximumf", np.maximum, values=(-1, 1), stands_for="arith.m??imumf math.clampf")
one("arith.maxnumf", np.fmax, values=(-1, 1), stands_for="arith.m*numf")
one("arith.cmpf olt,", np.less, to="i1", stands_for="math.is*")
one("arith.flush_denormals", lambda x: np.where(np.abs(x) < 2.0**-126, 0 * x, x))
one("math.fma", lambda a, b, c: a * b + c, arity=3)
one("math.fma", lambda a, b, c: a * b + c, "f64", arity=3)
one("math.sqrt", np.sqrt)
one("math.rsqrt", lambda x: 1 / np.sqrt(x))
one("math.log", np.log, stands_for="math.log*")
one("math.expm1", np.expm1, stands_for="math.exp2")
one("math.tanh", np.tanh, stands_for="math.sinh math.cosh math.a*h")
one("math.sin", np.sin, stands_for="math.cos math.sincos math.tan")
one("math.atan2", np.arctan2, stands_for="math.asin math.acos math.atan math.cbrt")
one("math.powf", np.power, stands_for="math.fpowi")
one("math.erf", special.erf, values=(-4, 4))
one("math.erfc", special.erfc, values=(-4, 4))
one("math.floor", np.floor, stands_for="math.ceil math.trunc math.roundeven")
one("math.round", lambda x: np.trunc(x + np.copysign(np.float32(0.5), x)), values=(1, 100))

one("arith.truncf", lambda x: x.astype(np.float16), to="f16", stands_for="arith.convertf arith.scaling_*")
one("arith.extf", lambda x: x.astype(np.float32), "f16", "f32")
one("arith.extf", lambda x: x.astype(np.float32), "f8E4M3FN", "f32")
one("arith.fptosi", lambda x: x.astype(np.int32), to="i32", values=(-99, 99), stands_for="arith.fptoui")
one("arith.sitofp", lambda x: x.astype(np.float32), "i8", "f32", (-128, 128), stands_for="arith.uitofp")
one("arith.bitcast", lambda x: x.view(np.int32).copy(), to="i32", stands_for="*.bitcast")
one(
    "arith.extsi",
    lambda x: x.astype(np.int32),
    "i8",
    "i32",
    (-128, 128),
    stands_for="arith.extui arith.index_c*",
)
one("arith.trunci", lambda x: x.astype(np.int8), "i32", "i8", (-999, 999))

_BITWISE = "arith.subi arith.andi arith.ori arith.xori arith.m???i arith.cmpi math.absi"
one("arith.addi", np.add, "i32", values=(-999, 999), stands_for=_BITWISE)
one(
    "arith.muli",
    np.multiply,
    "i32",
    values=(-999, 999),
    suffix="overflow<nsw>",
    stands_for="arith.*_extended",
)
one("arith.muli", np.multiply, "i64", values=(-(2**31), 2**31), suffix="overflow<nsw>")
one("arith.shrsi", np.right_shift, "i32", values=(0, 32), stands_for="arith.sh*")
one("arith.divsi", np.floor_divide, "i32", values=(1, 999), stands_for="arith.*div?i arith.rem?i")
one(
    "math.ctpop",
    lambda x: np.bitwise_count(x).astype(np.int32),
    "i32",
    values=(0, 2**31),
    stands_for="math.ct?z",
)
one("math.ipowi", np.power, "i32", values=(0, 9))

_PARTS = (
    "complex.sub complex.neg complex.conj complex.create complex.re complex.im complex.*eq complex.constant"
)
one("complex.add", np.add, "complex<f32>", stands_for=_PARTS)
one("complex.mul", np.multiply, "complex<f32>")
one("complex.div", np.divide, "complex<f32>")
one("complex.abs", np.abs, "complex<f32>", "f32", stands_for="complex.angle complex.sign")
one("complex.exp", np.exp, "complex<f32>", stands_for="complex.*")


def fused(name, body, numpy, element="f32", to=None, stands_for=""):
    @family(name, stands_for)
    def build(f, n):
        ins = [f.normal(n * SHAPE[0], SHAPE[1], element=element) for _ in range(2)]
        return f.generic("i j, i j -> i j", ins, [f.empty(ins[0].shape, to or element)], body), numpy


fused(
    "GELU",
    "%k = arith.constant 0.70710678 : T; %h = arith.constant 0.5 : T; %one = arith.constant 1.0 : T;"
    "%s = arith.mulf %a, %k : T; %e = math.erf %s : T; %p = arith.addf %e, %one : T;"
    "%q = arith.mulf %p, %h : T; %r = arith.mulf %q, %a : T; %r",
    lambda a, b: (special.erf(a * np.float32(0.70710678)) + 1) * 0.5 * a,
)
for _element in ("f32", "f16", "bf16"):
    fused(
        f"SwiGLU {_element}",
        "%one = arith.constant 1.0 : T; %n = arith.negf %a : T; %e = math.exp %n : T;"
        "%d = arith.addf %e, %one : T; %s = arith.divf %a, %d : T; %r = arith.mulf %s, %b : T; %r",
        lambda a, b: a / (np.exp(-a) + a.dtype.type(1)) * b,
        _element,
    )
fused(
    "leaky ReLU by select",
    "%zero = arith.constant 0.0 : T; %k = arith.constant 0.1 : T; %s = arith.addf %a, %b : T;"
    "%p = arith.cmpf ugt, %s, %zero : T; %m = arith.mulf %s, %k : T; %r = arith.select %p, %s, %m : T; %r",
    lambda a, b: np.where((s := a + b) > 0, s, s * np.float32(0.1)),
)
fused(
    "scf.if in a body",
    "%p = arith.cmpf ogt, %a, %b : T; %r = scf.if %p -> T { %s = arith.subf %a, %b : T\n scf.yield %s : T }"
    "else { scf.yield %b : T }; %r",
    lambda a, b: np.where(a > b, a - b, b),
    stands_for="scf.index_switch",
)
fused(
    "quantize to i8",
    "%k = arith.constant 0.03 : T; %lo = arith.constant -128.0 : T; %hi = arith.constant 127.0 : T;"
    "%s = arith.divf %a, %k : T; %e = math.roundeven %s : T; %p = arith.maximumf %e, %lo : T;"
    "%q = arith.minimumf %p, %hi : T; %r = arith.fptosi %q : T to i8; %r",
    lambda a, b: np.clip(np.rint(a * (1 / np.float32(0.03))), -128, 127).astype(np.int8),
    to="i8",
)
fused(
    "a polynomial of 8 ops",
    "%p0 = arith.mulf %a, %b : T;"
    + "".join(f"%s{k} = arith.addf %p{k}, %b : T; %p{k + 1} = arith.mulf %s{k}, %a : T;" for k in range(3))
    + "%r = arith.addf %p3, %b : T; %r",
    (
        lambda a, b: (((a * b + b) * a + b) * a + b) * a + b,
        lambda a, b: ((((a.astype(np.float64) * b + b) * a + b) * a + b) * a + b).astype(np.float32),
    ),
)


@family("arith on whole tensors")
def whole_tensors(f, n):
    a, b = (f.normal(n * SHAPE[0], SHAPE[1]) for _ in range(2))
    kind = (a.shape, "f32")
    product = f.emit(f"arith.mulf {a}, {b} : {{T}}", kind)
    result = f.emit(f"math.exp {f.emit(f'arith.subf {product}, {b} : {{T}}', kind)} : {{T}}", kind)
    return result, lambda a, b: np.exp(a * b - b)

"""What real compilers and hardware do, done here in numpy, raises no alarm where it is theirs to do."""

import numpy as np
import pytest

import refinterp
from refinterp import Verdict
from refinterp.backends import resolve
from tests.oracle.programs import contraction, elementwise, function, matmul, tensor
from tests.oracle.test_spread import generic

F32 = np.float32


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, F32)


def verdict(text, inputs, output, backend=None, **more):
    return refinterp.compare(text, inputs, [output], backend=backend, **more).verdict


def toward_zero(values, dtype):
    nearest = values.astype(dtype)
    return np.where(np.abs(nearest) > np.abs(values), np.nextafter(nearest, dtype(0)), nearest)


def test_a_zero_point_and_a_scale_may_be_taken_out_of_a_contraction():
    x, q, out = tensor((40, 4), "f32"), tensor((12, 4), "i8"), tensor((40, 12), "f32")
    w = q.replace("i8", "f32")
    text = function(
        [x, q],
        out,
        f"""%point = arith.constant dense<101.3> : {w}  %scale = arith.constant dense<0.013> : {w}
        %wide = arith.sitofp %b : {q} to {w}
        %centred = arith.subf %wide, %point : {w}  %w = arith.mulf %centred, %scale : {w}
        %zero = arith.constant dense<0.0> : {out}
        %r = """
        + generic(
            ["ik", "jk", "ij"],
            {"%a": x, "%w": w},
            out,
            "%t = arith.mulf %p, %q : T  %next = arith.addf %acc, %t : T",
            "%zero",
        ).replace("T", "f32"),
    )
    a, b = normal(40, 4), np.random.default_rng(0).integers(99, 104, (12, 4), np.int8)
    hoisted = (a @ F32(b).T - F32(101.3) * a.sum(1, keepdims=True)) * F32(0.013)
    assert not verdict(text, [a, b], hoisted).failed
    assert verdict(text, [a, b], hoisted * F32(1.01)) is Verdict.MISMATCH


def test_a_softmax_may_scale_both_sides_for_exp2():
    x = tensor((50, 6), "f32")
    text = function([x], x, f"%r = linalg.softmax dimension(1) ins(%a : {x}) outs(%a : {x}) -> {x}")
    a = normal(50, 6) + 300
    scaled = a * F32(np.log2(np.e))
    powers = np.exp2(scaled - scaled.max(1, keepdims=True))
    assert verdict(text, [a], powers / powers.sum(1, keepdims=True)).passed


def test_two_addends_under_reassoc_may_be_summed_apart():
    x, out = tensor((3, 5), "f32"), tensor((3,), "f32")
    body = "%t = arith.addf %p, %q FLAGS : T  %next = arith.addf %acc, %t FLAGS : T"
    summed = generic(["ik", "ik", "i"], {"%a": x, "%b": x}, out, body, "%c").replace("T", "f32")
    text = function([x, x, out], out, f"%r = {summed}")
    a = normal(3, 5) * 1e4
    b = normal(3, 5, seed=1) - a
    inputs, apart = [a, b, np.zeros(3, F32)], a.sum(1) + b.sum(1)
    assert not verdict(text.replace("FLAGS", "fastmath<reassoc>"), inputs, apart).failed
    assert verdict(text.replace("FLAGS", ""), inputs, apart) is Verdict.MISMATCH


def test_tosa_pow_may_err_in_proportion_to_a_large_exponent():
    t = tensor((1,), "f32")
    text = function([t, t], t, f"%r = tosa.pow %a, %b : ({t}, {t}) -> {t}")
    x, y = F32([1 + 2**-20]), F32([9000])
    true = np.float64(x) ** np.float64(y)
    assert verdict(text, [x, y], F32(true * (1 + 0.5 * 9000 * 2**-23))).passed
    assert verdict(text, [x, y], F32(true * (1 + 0.6 * 9000 * 2**-23))).failed


def widening_matmul(m, k, n):
    a, b = tensor((m, k), "f32"), tensor((k, n), "f32")
    return matmul(m, k, n, "f32").replace(a, tensor((m, k), "f16")).replace(b, tensor((k, n), "f16"))


@pytest.mark.parametrize("corner", [1, np.inf])
def test_a_matrix_unit_may_truncate_whatever_another_row_holds(corner):
    a, b = np.full((2, 24), 2.0**-12, np.float16), np.full((24, 3), 1.99 * 2.0**-12, np.float16)
    a[:, 0], b[0], a[1, 5] = 1, 1, corner
    total = np.zeros((2, 3), F32)
    for column, row in zip(np.float64(a.T), np.float64(b), strict=True):
        total = toward_zero(total + np.outer(column, row), F32)
    assert not verdict(widening_matmul(2, 24, 3), [a, b], total, "cuda").failed
    assert verdict(widening_matmul(2, 24, 3), [a, b], total, "llvm-cpu") is Verdict.MISMATCH


@pytest.mark.parametrize(
    ("backend", "flags", "allowed"),
    [
        ("hip:gfx1100", [], True),
        ("hip:gfx1201", [], True),
        ("vulkan:rdna3", [], True),
        ("hip", ["--iree-rocm-target=w7900"], True),
        ("hip:gfx942", [], False),
        ("vulkan:rdna2", [], False),
    ],
)
def test_only_rdna_may_err_on_small_integers(backend, flags, allowed):
    a, b = (np.random.default_rng(0).integers(1, 3, shape).astype(np.float16) for shape in [(4, 16), (16, 5)])
    nearly = np.nextafter(F32(a) @ F32(b), F32(0))
    assert verdict(widening_matmul(4, 16, 5), [a, b], nearly, backend, flags=flags).passed == allowed


@pytest.mark.parametrize("backend", ["vulkan", "metal", "llvm-cpu"])
def test_a_shader_may_truncate_and_may_assume_no_infinity(backend):
    wide, narrow, truths = (tensor((30,), type_) for type_ in ("f32", "f16", "i1"))
    x, allowed = normal(30), backend != "llvm-cpu"
    text = function([wide], narrow, f"%r = arith.truncf %a : {wide} to {narrow}")
    assert verdict(text, [x], toward_zero(x, np.float16), backend).passed == allowed
    x[3] = np.inf
    text = function([wide], truths, f"%r = math.isinf %a : {wide}")
    assert verdict(text, [x], np.zeros(30, bool), backend).failed != allowed


@pytest.mark.parametrize(
    ("op", "formula"), [("math.expm1", lambda x: np.exp(x) - 1), ("math.log1p", lambda x: np.log(1 + x))]
)
def test_a_shader_may_build_what_spirv_lacks(op, formula):
    x, text = normal(200) / 1000, elementwise(op, tensor((200,), "f32"))
    assert verdict(text, [x], formula(x), "vulkan").passed
    assert verdict(text, [x], formula(x), "llvm-cpu") is Verdict.INACCURATE


def test_winograd_is_allowed_where_the_user_asks_for_it():
    flag = (
        "--iree-preprocessing-pass-pipeline="
        "builtin.module(util.func(iree-linalg-ext-convert-conv2d-to-winograd{replace-all-convs=true}))"
    )
    text = contraction("linalg.conv_2d_nhwc_hwcf", [(1, 14, 14, 2), (3, 3, 2, 4), (1, 12, 12, 4)], "f32")
    inputs = [normal(1, 14, 14, 2), normal(3, 3, 2, 4, seed=1)]
    [check] = refinterp.check(text, inputs, flags=[flag]).checks
    assert check.verdict is Verdict.ROUNDING
    assert verdict(text, inputs, check.actual[0], flags=[flag]).passed
    assert verdict(text, inputs, check.actual[0]) is Verdict.MISMATCH
    assert verdict(text, inputs, check.actual[0] * F32(1.01), flags=[flag]).failed
    assert resolve("llvm-cpu").accuracy == "cpu"

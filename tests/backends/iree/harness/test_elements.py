"""Values cross the ABI unchanged. Each program converts, so an error going in cannot undo one coming out."""

import numpy as np
import pytest

from refinterp.backends import resolve
from refinterp.ir.types import element_type
from refinterp.verdict import Verdict
from tests.backends.iree.harness.running import assert_all_compute, job_of
from tests.backends.programs import checked

# type: values, the wide type, the op that widens and the op that narrows
CONVERSIONS = {
    "i1": ([1, 0, 0, 1, 1, 1, 0, 1], "i32", "arith.extui", "arith.trunci"),
    "i2": ([-2, -1, 0, 1, 1, 0, -2, -1], "i32", "arith.extsi", "arith.trunci"),
    "i3": ([-4, -3, -2, -1, 0, 1, 2, 3], "i32", "arith.extsi", "arith.trunci"),
    "i4": ([-8, 7, -1, 0, 1, 2, -3, 4], "i32", "arith.extsi", "arith.trunci"),
    "i12": ([-2048, 2047, -1, 0, 1, 2, -300, 4], "i32", "arith.extsi", "arith.trunci"),
    "i48": ([-(2**47), 2**47 - 1, -1, 0, 1, 2, -3, 4], "i64", "arith.extsi", "arith.trunci"),
    "index": ([-(2**40), 2**40, -1, 0, 1, 2, -3, 4], "i64", "arith.index_cast", "arith.index_cast"),
    "f16": ([-1.5, 2, 0.25, 0, 65504, 2, -3, 4], "f32", "arith.extf", "arith.truncf"),
    "bf16": ([-1.5, 2, 0.25, 0, 2.0**100, 2, -3, 4], "f32", "arith.extf", "arith.truncf"),
    "f8E4M3FN": ([-1.5, 2, 0.25, 0, 448, 2, -3, 4], "f32", "arith.extf", "arith.truncf"),
    "f8E5M2FNUZ": ([-1.5, 2, 0.25, 0, 57344, 2, -3, 4], "f32", "arith.extf", "arith.truncf"),
    "f4E2M1FN": ([-1.5, 2, 0.5, 0, 6, 2, -3, 4], "f32", "arith.extf", "arith.truncf"),
}


def native(values, name):
    return np.array(values).astype(element_type(name).dtype)


def elementwise(op, source, result, shape):
    return f"""func.func @main(%x: tensor<{shape}x{source}>) -> tensor<{shape}x{result}> {{
      %0 = {op} %x : tensor<{shape}x{source}> to tensor<{shape}x{result}>
      return %0 : tensor<{shape}x{result}>
    }}"""


def widening(name, shape="8"):
    values, wide, op, _ = CONVERSIONS[name]
    return elementwise(op, name, wide, shape), [native(values, name)], [native(values, wide)]


def narrowing(name, shape="8"):
    values, wide, _, op = CONVERSIONS[name]
    return elementwise(op, wide, name, shape), [native(values, wide)], [native(values, name)]


def swap(name, values, shape):
    type_ = f"tensor<{shape}{name}>" if shape is not None else name
    text = f"func.func @main(%a: {type_}, %b: {type_}) -> ({type_}, {type_}) {{ return %b, %a : {type_}, {type_} }}"
    first, second = (native(value, name) for value in values)
    return text, [first, second], [second, first]


def scalar_widening(name):
    values, wide, op, _ = CONVERSIONS[name]
    text = f"""func.func @main(%x: {name}) -> tensor<2x{wide}> {{
      %e = tensor.empty() : tensor<2x{wide}>
      %0 = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}} outs(%e : tensor<2x{wide}>) {{
      ^bb0(%out: {wide}):
        %1 = {op} %x : {name} to {wide}
        linalg.yield %1 : {wide}
      }} -> tensor<2x{wide}>
      return %0 : tensor<2x{wide}>
    }}"""
    return text, [native(values[0], name)], [native([values[0]] * 2, wide)]


def test_tensors_of_every_type_arrive():
    assert_all_compute([widening(name) for name in CONVERSIONS])


def test_tensors_of_every_type_come_back():
    assert_all_compute([narrowing(name) for name in CONVERSIONS])


def test_tensors_of_dynamic_size_cross_both_ways():
    packed = swap("i4", ([-8, 7], [1, 2, 3, -4]), "?x")
    assert_all_compute(
        [widening(name, "?") for name in ("i1", "index", "bf16")] + [narrowing("bf16", "?"), packed]
    )


def test_scalars_of_every_type_arrive():
    assert_all_compute([scalar_widening(name) for name in CONVERSIONS if name not in ("i3", "i12", "i48")])


SWAPS = [
    swap("ui8", ([200, 1], [255, 0]), "2x"),
    swap("ui32", ([2**32 - 1, 1], [2**31, 0]), "?x"),
    swap("si16", ([-5, 1], [3, 0]), "2x"),
    swap("f64", (1 + 2.0**-50, -3.0), ""),
    swap("complex<f32>", ([1 + 2j], [-3j]), "1x"),
    swap("f32", (np.zeros((0, 3)), np.zeros((0, 3))), "0x3x"),
    swap("f32", (np.zeros((2, 0)), np.ones((2, 1))), "2x?x"),
    swap("i1", (True, False), None),
    swap("i8", (-128, 5), None),
    swap("i64", (-(2**62), 5), None),
    swap("index", (2**40, -5), None),
    swap("f32", (0.1, -2.0), None),
]


def test_unsigned_complex_empty_and_scalar_values_come_back():
    small = [swap("f16", (0.5, -2), None), swap("bf16", (0.5, -2), None), swap("i4", (-8, 7), None)]
    assert_all_compute([*SWAPS, *small, swap("f64", (0.1, -2.0), None), swap("ui4", ([15, 1], [8, 0]), "2x")])


@pytest.mark.parametrize("release", ["20230524.529", "20240828.999", "3.6.0"])
def test_values_cross_on_old_releases(release):
    names = ("i1", "i12", "index", "f16", "bf16")
    cases = [
        *SWAPS,
        *map(widening, names),
        *map(narrowing, names),
        *map(scalar_widening, ("i1", "f16")),
        # The oldest release hands a dispatch only 32 bits of an `index` argument, with or without a caller.
        (scalar_widening("index")[0], [native(2**30, "index")], [native([2**30] * 2, "i64")]),
    ]
    assert_all_compute(cases, f"llvm-cpu@{release}")


def test_half_a_byte_is_a_known_limit_and_not_a_finding():
    job = job_of(
        elementwise("arith.extsi", "i4", "i32", "3"), [native([1, 2, 3], "i4")], [native([1, 2, 3], "i32")]
    )
    [[outcome]] = resolve("llvm-cpu").execute([job])
    assert outcome.verdict is Verdict.UNSUPPORTED
    assert "whole number of bytes" in outcome.message


def test_rows_of_small_floats_that_end_inside_a_byte_are_a_known_limit():
    values = [[-1.5, 2, 0.5], [0, 6, -3]]
    text = """func.func @main(%x: tensor<2x3xf4E2M1FN>) -> tensor<2x1xf32> {
      %0 = arith.extf %x : tensor<2x3xf4E2M1FN> to tensor<2x3xf32>
      %1 = tensor.extract_slice %0[0, 0] [2, 1] [1, 1] : tensor<2x3xf32> to tensor<2x1xf32>
      return %1 : tensor<2x1xf32>
    }"""
    job = job_of(text, [native(values, "f4E2M1FN")], [native(values, "f32")[:, :1]])
    outcome = checked(resolve("llvm-cpu"), job).outcome
    assert outcome.verdict is Verdict.UNSUPPORTED
    assert "rows of whole bytes" in outcome.message

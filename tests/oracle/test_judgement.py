import json

import numpy as np
import pytest

import refinterp
from refinterp import Verdict
from tests.oracle.programs import elementwise, function, identity, matmul

F32 = np.float32


def normal(*shape, dtype=F32, scale=1.0):
    return (scale * np.random.default_rng(shape).standard_normal(shape)).astype(dtype)


def verdict(text, inputs, *outputs, **options):
    return refinterp.compare(text, inputs, outputs, **options).verdict


def after(x, steps):
    return (np.asarray(x, F32).view(np.int32) + steps).view(F32)


def test_one_rounding_leaves_no_choice():
    text, a, b = elementwise("arith.mulf", "tensor<5xf32>", 2), normal(5), normal(5, 1)[:, 0] + 3
    assert verdict(text, [a, b], a * b) is Verdict.EXACT
    assert verdict(text, [a, b], after(a * b, 1)) is Verdict.MISMATCH


def test_another_order_of_a_sum_is_rounding():
    a, b = normal(6, 40), normal(40, 5)
    backwards = sum(a[:, k, None] * b[k] for k in reversed(range(40)))
    assert verdict(matmul(6, 40, 5, "f32"), [a, b], backwards) is Verdict.ROUNDING


def test_zeros_fail_where_the_values_are_far_below_any_tolerance():
    judgement = refinterp.compare(
        matmul(4, 8, 4, "f32"), [normal(4, 8, scale=1e-9), normal(8, 4, scale=1e-9)], [np.zeros((4, 4), F32)]
    )
    assert judgement.verdict is Verdict.MISMATCH
    assert "the answer is all zeros" in judgement.describe()


@pytest.mark.parametrize(
    ("low", "length"), [(-1, 1024), (0, 400)], ids=["zero would pass", "a neighbour would pass"]
)
def test_the_rows_of_a_long_f16_sum_do_not_pass_in_another_order(low, length):
    random = np.random.default_rng(0)
    a, b = (random.uniform(low, 1, shape).astype(np.float16) for shape in [(6, length), (length, 6)])
    text, wide = matmul(6, length, 6, "f16"), (a.astype(np.float64) @ b.astype(np.float64)).astype(np.float16)
    assert verdict(text, [a, b], wide) is Verdict.EXACT
    assert verdict(text, [a, b], wide[::-1]) is Verdict.SUSPECT
    assert verdict(text, [a, b], wide + np.float16(5000)) is Verdict.MISMATCH


def test_certain_padding_does_not_hide_a_result_of_zeros():
    a, b = normal(20, 1024, dtype=np.float16), normal(1024, 4, dtype=np.float16)
    a[3:] = 0
    assert verdict(matmul(20, 1024, 4, "f16"), [a, b], np.zeros((20, 4), np.float16)) is Verdict.SUSPECT


def test_a_comparison_that_could_go_either_way_touches_only_its_element():
    t = "tensor<4xf32>"
    text = function([t, t], "tensor<4xi1>", f"%e = math.exp %a : {t}\n%r = arith.cmpf olt, %e, %b : {t}")
    inputs = [np.ones(4, F32), np.array([np.e, 3, 2, 9], F32)]
    assert all(verdict(text, inputs, [first, True, False, True]).passed for first in (True, False))
    assert verdict(text, inputs, [True, False, False, True]) is Verdict.MISMATCH


def test_any_nan_equals_any_nan_and_the_two_zeros_differ():
    text, x = identity("tensor<2xf32>"), np.array([np.nan, 0.0], F32)
    assert verdict(text, [x], np.array([0xFFC01234, 0], np.uint32).view(F32)) is Verdict.EXACT
    assert verdict(text, [x], np.array([1, 0], F32)) is Verdict.MISMATCH
    assert (
        "only the sign of zero is wrong"
        in refinterp.compare(text, [x], [np.array([np.nan, -0.0], F32)]).describe()
    )


def test_agreeing_on_nothing_but_nan_comes_with_a_warning():
    judgement = refinterp.compare(elementwise("math.sqrt", "tensor<2xf32>"), [[-1.0, -2.0]], [[np.nan] * 2])
    assert judgement.verdict is Verdict.EXACT
    assert "proves little" in judgement.describe()


def test_integers_past_float64_are_compared_exactly():
    x = np.array([2**62 + 1, -(2**63)])
    assert verdict(identity("tensor<2xi64>"), [x], x) is Verdict.EXACT
    assert verdict(identity("tensor<2xi64>"), [x], x - [1, 0]) is Verdict.MISMATCH


def test_each_part_of_a_complex_number_is_judged():
    x = np.array([1 + 2j, 3 - 4j], np.complex64)
    assert verdict(identity("tensor<2xcomplex<f32>>"), [x], x) is Verdict.EXACT
    assert (
        "2 of 2 elements" in refinterp.compare(identity("tensor<2xcomplex<f32>>"), [x], [x.conj()]).describe()
    )


def test_poison_is_not_compared_and_the_rest_is():
    text, inputs = elementwise("arith.shli", "tensor<2xi8>", 2), [[1, 1], [2, 9]]
    judgement = refinterp.compare(text, inputs, [[4, 77]])
    assert judgement.verdict is Verdict.EXACT
    assert "1 of 2 elements are poison: arith.shli" in judgement.notes[-1]
    assert verdict(text, inputs, [5, 77]) is Verdict.MISMATCH
    assert verdict(text, [[1, 1], [9, 9]], [4, 77]) is Verdict.INCONCLUSIVE


def test_immediate_undefined_behaviour_is_inconclusive_and_located():
    judgement = refinterp.compare(elementwise("arith.divsi", "tensor<2xi32>", 2), [[1, 1], [1, 0]], [[9, 9]])
    assert (judgement.verdict, judgement.undefined) == (Verdict.INCONCLUSIVE, True)
    assert ":2: arith.divsi" in judgement.summary


def test_a_wrong_dynamic_size_is_a_mismatch():
    assert (
        "has shape [2], must be [3]"
        in refinterp.compare(identity("tensor<?xf32>"), [normal(3)], [normal(2)]).summary
    )


def test_a_scalar_and_an_empty_result_are_judged():
    assert (
        "got 3.0, must be -2.0"
        in refinterp.compare(elementwise("arith.negf", "f32"), [2.0], [3.0]).describe()
    )
    assert verdict(elementwise("math.exp", "tensor<0x3xf32>"), [normal(0, 3)], normal(0, 3)) is Verdict.EXACT


def test_a_function_that_misses_its_accuracy_is_named():
    t = "tensor<3xf32>"
    text, x = (
        function([t], t, f"%s = math.exp %a : {t}\n%r = math.atan %s : {t}"),
        np.array([0, 0.1, 0.2], F32),
    )
    true = np.arctan(np.exp(x.astype(np.float64)))
    assert verdict(text, [x], after(true, 3)) is Verdict.ROUNDING
    judgement = refinterp.compare(text, [x], [after(true, 60)])
    assert judgement.verdict is Verdict.INACCURATE
    assert "atan" in judgement.functions
    assert verdict(text, [x], after(true, 60), backend="vulkan") is Verdict.ROUNDING
    assert verdict(text, [x], true.astype(F32) + 0.25) is Verdict.MISMATCH


def test_a_masked_softmax_does_not_excuse_a_wrong_answer():
    t = "tensor<1x4xf32>"
    text = function([t], t, f"%r = linalg.softmax dimension(1) ins(%a : {t}) outs(%a : {t}) -> {t}")
    assert verdict(text, [[[0, 0, -1e9, -np.inf]]], [[0.25] * 4]) is Verdict.MISMATCH


def test_the_worst_elements_come_first_with_their_distance_in_strict_json():
    x = np.array([1, 1, 1, 1], F32)
    got = np.array([after(1, 2), 1, np.nan, after(1, 700)], F32)
    report = json.loads(
        json.dumps(refinterp.compare(identity("tensor<4xf32>"), [x], [got]).to_json(), allow_nan=False)
    )
    assert [(e["index"], e["ulps"]) for e in report["results"][0]["worst"]] == [
        ([2], None),
        ([3], 700),
        ([0], 2),
    ]

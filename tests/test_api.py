"""The Python calls, as docs/python.md describes them."""

import numpy as np

import refinterp
from refinterp import Verdict

SHIFT = """
func.func @main(%x: tensor<2xi8>, %n: tensor<2xi8>) -> tensor<2xi8> {
  %y = arith.shli %x, %n : tensor<2xi8>
  return %y : tensor<2xi8>
}"""
ONES, SMALL, PAST_THE_WIDTH = np.int8([1, 1]), np.int8([2, 3]), np.int8([9, 9])


def test_only_a_passing_verdict_is_true():
    assert [verdict for verdict in Verdict if verdict] == ["exact", "rounding"]


def test_only_a_passing_judgement_is_true():
    assert refinterp.compare(SHIFT, [ONES, SMALL], [[4, 8]])
    assert not refinterp.compare(SHIFT, [ONES, SMALL], [[4, 9]])
    assert not refinterp.compare(SHIFT, [ONES, PAST_THE_WIDTH], [[0, 0]])


def test_only_a_passing_report_or_check_is_true():
    right = refinterp.check(SHIFT, [ONES, SMALL], "vmvx")
    undefined = refinterp.check(SHIFT, [ONES, PAST_THE_WIDTH], "vmvx")
    assert [bool(one) for one in (right, right[0], undefined, undefined[0])] == [True, True, False, False]
    assert undefined[0].to_json()["results"], "a judgement that is false is still reported"

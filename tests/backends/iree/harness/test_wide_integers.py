"""`i48`, which IREE's TOSA frontend widens to `i64` and the rest of IREE does not."""

import numpy as np

import refinterp
from tests.locate.models import located

ACCUMULATORS = np.int64([-3 << 20, -1 << 20, 0, 5 << 20])
RESCALE = """func.func @main(%x: tensor<4xi48>) -> tensor<4xi32> {
  %scale = tosa.const values(dense<16384> : tensor<1xi16>) : () -> tensor<1xi16>
  %shift = tosa.const values(dense<34> : tensor<1xi8>) : () -> tensor<1xi8>
  %in = tosa.const values(dense<0> : tensor<1xi48>) : () -> tensor<1xi48>
  %out = tosa.const values(dense<0> : tensor<1xi32>) : () -> tensor<1xi32>
  %y = tosa.rescale %x, %scale, %shift, %in, %out scale32(false) rounding_mode<SINGLE_ROUND> per_channel(false) input_unsigned(false) output_unsigned(false) : (tensor<4xi48>, tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi32>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}"""
EXTEND = """func.func @main(%x: tensor<4xi48>) -> (tensor<4xi64>, tensor<4xi64>) {
  %signed = arith.extsi %x : tensor<4xi48> to tensor<4xi64>
  %unsigned = arith.extui %x : tensor<4xi48> to tensor<4xi64>
  return %signed, %unsigned : tensor<4xi64>, tensor<4xi64>
}"""


def test_a_negative_argument_reaches_tosa_with_its_sign(tmp_path):
    (check,) = refinterp.check(RESCALE, [ACCUMULATORS])
    assert (check.verdict, check.actual[0].tolist()) == ("exact", [-3, -1, 0, 5])
    assert located(tmp_path, RESCALE, [ACCUMULATORS])["verdict"] == "exact"


def test_outside_tosa_the_spare_bits_are_ignored(tmp_path):
    (check,) = refinterp.check(EXTEND, [ACCUMULATORS])
    assert [result.tolist() for result in check.actual] == [
        ACCUMULATORS.tolist(),
        (ACCUMULATORS % 2**48).tolist(),
    ]
    assert located(tmp_path, EXTEND, [ACCUMULATORS])["verdict"] == "unsupported"

"""What the specification leaves open, and XLA makes use of, is no mismatch."""

import numpy as np
import pytest

import refinterp

_REDUCE = """func.func @main(%x: tensor<1x3xi32>) -> tensor<3xi32> {{
  %start = stablehlo.constant dense<{start}> : tensor<i32>
  %r = stablehlo.reduce(%x init: %start) applies stablehlo.{op} across dimensions = [0]
    : (tensor<1x3xi32>, tensor<i32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}}"""


def fails(text, x, result):
    return refinterp.compare(refinterp.load(text), [np.int32(x)], [np.int32(result)]).verdict.failed


@pytest.mark.parametrize(("op", "start", "with_it"), [("maximum", 0, [0, 2, 4]), ("or", 1, [-5, 3, 5])])
def test_a_start_that_is_not_neutral_may_be_left_out(op, start, with_it):
    text, x = _REDUCE.format(op=op, start=start), [[-6, 2, 4]]
    assert refinterp.run(refinterp.load(text), [np.int32(x)])[0].tolist() == with_it
    assert not fails(text, x, with_it)
    assert not fails(text, x, x[0])
    assert fails(text, x, [-6, 2, 6])


def test_the_absolute_value_of_the_least_integer_is_open():
    text = """func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
      %r = stablehlo.abs %x : tensor<2xi32>
      return %r : tensor<2xi32>
    }"""
    assert not fails(text, [-(2**31), -3], [2**31 - 1, 3])
    assert fails(text, [-(2**31), -3], [-(2**31), -3])


@pytest.mark.parametrize(("other", "is_open"), [("%x", True), ("%c", False)])
def test_a_square_that_overflows_is_open_and_another_product_wraps(other, is_open):
    text = f"""func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {{
      %c = stablehlo.constant dense<46341> : tensor<2xi32>
      %r = stablehlo.multiply %x, {other} : tensor<2xi32>
      return %r : tensor<2xi32>
    }}"""
    x, fitting = [46341, 46340], 46340 * (46340 if is_open else 46341)
    assert not fails(text, x, [46341**2 - 2**32, fitting])
    assert fails(text, x, [0, fitting]) != is_open
    assert fails(text, x, [46341**2 - 2**32, 0])


def test_xla_may_turn_a_quotient_by_a_quotient_into_a_product():
    text = """func.func @main(%x: tensor<4096xf32>, %a: tensor<4096xf32>, %b: tensor<4096xf32>)
        -> tensor<4096xf32> {
      %d = stablehlo.divide %a, %b : tensor<4096xf32>
      %r = stablehlo.divide %x, %d : tensor<4096xf32>
      return %r : tensor<4096xf32>
    }"""
    x, a, b = np.random.default_rng(0).uniform(1, 9, (3, 4096)).astype(np.float32)
    assert refinterp.compare(text, [x, a, b], [x * b / a], backend="xla").verdict.passed
    assert refinterp.compare(text, [x, a, b], [x * b / a], backend="llvm-cpu").verdict.failed
    assert refinterp.compare(
        text, [x, a, b], [x * b / a * np.float32(1 + 2e-6)], backend="xla"
    ).verdict.failed

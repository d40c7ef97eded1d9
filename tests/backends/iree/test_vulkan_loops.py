"""Older Mesa stops a thread after 65,535 rounds of its loops. IREE is not blamed for that."""

from pathlib import Path

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.base import Extent
from refinterp.backends.iree.compiler import MODULE, SOURCE
from refinterp.backends.iree.vulkan.loops import Loops
from refinterp.checking import Request, check_all
from refinterp.ir import load
from refinterp.verdict import Verdict
from tests.backends.programs import total_of

MISCOMPILED = Path(__file__).parents[3] / "corpus" / "findings" / "vulkan-unaligned-slice"

ROWS = """func.func @main(%x: tensor<301x303xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = flow.dispatch.region -> (tensor<i32>) {
    %own = tensor.extract_slice %x[0, 0] [301, 301] [1, 1] : tensor<301x303xi32> to tensor<301x301xi32>
    %sum = linalg.reduce { arith.addi } ins(%own : tensor<301x301xi32>) outs(%start : tensor<i32>) dimensions = [0, 1]
    flow.return %sum : tensor<i32>
  }
  return %r : tensor<i32>
}"""


REPEATED = """func.func @main(%x: tensor<?xi32>, %start: tensor<i32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %empty = tensor.empty(%n) : tensor<?x301xi32>
  %wide = linalg.broadcast ins(%x : tensor<?xi32>) outs(%empty : tensor<?x301xi32>) dimensions = [1]
  %flat = tensor.collapse_shape %wide [[0, 1]] : tensor<?x301xi32> into tensor<?xi32>
  %r = linalg.reduce { arith.addi } ins(%flat : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
  return %r : tensor<i32>
}"""

OWN_LOOP = """func.func @main(%x: tensor<1xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%x : tensor<1xi32>) outs(%start : tensor<i32>) dimensions = [0]
    (%one: i32, %zero: i32) {
      %low = arith.constant -35000 : i32
      %high = arith.constant 35001 : i32
      %unit = arith.constant 1 : i32
      %last = scf.for %i = %low to %high step %unit iter_args(%before = %zero) -> i32 : i32 {
        %next = arith.maxsi %before, %i : i32
        scf.yield %next : i32
      }
      %sum = arith.addi %last, %one : i32
      linalg.yield %sum : i32
    }
  return %r : tensor<i32>
}"""


def ones(*shape):
    return (np.ones(shape, np.int32), np.zeros((), np.int32))


@pytest.mark.parametrize(
    ("program", "shape", "total"),
    [
        (total_of(70_001), (70_001,), 70_001),
        (total_of("?"), (600_001,), 600_001),
        (ROWS, (301, 303), 301 * 301),
        (REPEATED, (2001,), 2001 * 301),
        (OWN_LOOP, (1,), 35_001),
    ],
    ids=["static", "dynamic", "nested", "intermediate", "its own"],
)
def test_a_long_loop_is_right_or_else_unsupported(program, shape, total):
    [check] = refinterp.check(program, ones(*shape), "vulkan")
    if resolve("vulkan").runner.stops_loops:
        assert check.verdict is Verdict.UNSUPPORTED
        assert "65,535 rounds" in check.summary
    else:
        assert check.actual[0] == total


def test_a_long_loop_that_is_right_all_the_same_passes():
    x, start = ones(70_001)
    x[60_000:] = 0
    [check] = refinterp.check(total_of(70_001), [x, start], "vulkan")
    assert (check.verdict, check.actual[0]) == (Verdict.EXACT, 60_000)


def test_a_set_of_inputs_that_is_right_does_not_cover_for_one_that_is_cut_short():
    x, start = ones(70_001)
    request = Request(load(total_of(70_001)).entry(None), ((x, start), (0 * x, start)))
    [check] = check_all([request], resolve("vulkan"))
    assert check.verdict.passed != resolve("vulkan").runner.stops_loops


def test_a_large_dynamic_tensor_that_threads_share_excuses_nothing():
    program = """func.func @main(%a: tensor<132xf32>, %b: tensor<?x?xf32>) -> (tensor<128xf32>, tensor<?x?xf32>) {
      %slice = tensor.extract_slice %a[1] [128] [1] : tensor<132xf32> to tensor<128xf32>
      %miscompiled = arith.negf %slice : tensor<128xf32>
      %large = arith.negf %b : tensor<?x?xf32>
      return %miscompiled, %large : tensor<128xf32>, tensor<?x?xf32>
    }"""
    inputs = [np.arange(132, dtype=np.float32), np.ones((300, 300), np.float32)]
    [check] = refinterp.check(program, inputs, "vulkan")
    assert check.verdict is Verdict.MISMATCH


def test_a_long_loop_excuses_no_other_program_of_its_batch():
    wrong = Request(
        load(MISCOMPILED / "dispatch.mlir").entry(None), (tuple(np.load(MISCOMPILED / "in.npz").values()),)
    )
    long = Request(load(total_of(70_001)).entry(None), (ones(70_001),))
    checks = check_all([wrong, long], resolve("vulkan"), deciding=False)
    assert [check.verdict.failed for check in checks] == [True, False]


@pytest.mark.parametrize(
    ("program", "rounds"), [(total_of(1001), 1001), (ROWS, 301 * 301)], ids=["one", "two"]
)
def test_the_count_is_a_little_above_the_terms_of_a_sum(tmp_path, program, rounds):
    (tmp_path / SOURCE).write_text(program)
    assert resolve("vulkan").compiler.compile(tmp_path / SOURCE, tmp_path / MODULE) is None
    loops = Loops.of(bytearray((tmp_path / MODULE).read_bytes()))
    assert rounds <= loops.most_rounds(Extent(1, 1)) < 1.02 * rounds

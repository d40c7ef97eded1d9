"""Older Mesa stops a thread after 65,535 rounds of its loops. IREE is not blamed for that."""

from pathlib import Path

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.compiler import MODULE, SOURCE
from refinterp.backends.vulkan.loops import Sizes, most_rounds
from refinterp.checking import Request, check_all
from refinterp.ir import load
from refinterp.verdict import Verdict
from tests.backends.programs import total_of

MISCOMPILED = Path(__file__).parents[2] / "corpus" / "findings" / "vulkan-unaligned-slice"

ROWS = """func.func @main(%x: tensor<301x303xi32>, %start: tensor<i32>) -> tensor<i32> {
  %r = flow.dispatch.region -> (tensor<i32>) {
    %own = tensor.extract_slice %x[0, 0] [301, 301] [1, 1] : tensor<301x303xi32> to tensor<301x301xi32>
    %sum = linalg.reduce { arith.addi } ins(%own : tensor<301x301xi32>) outs(%start : tensor<i32>) dimensions = [0, 1]
    flow.return %sum : tensor<i32>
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
    ],
    ids=["static", "dynamic", "nested"],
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
    assert rounds <= most_rounds(bytearray((tmp_path / MODULE).read_bytes()), Sizes()) < 1.02 * rounds

"""IREE's pipeline as far as code generation, with what it gives interpreted."""

import json
from pathlib import Path

import numpy as np

from refinterp import load
from refinterp.backends import resolve
from refinterp.checking import Request, check_all
from refinterp.verdict import Verdict
from tests.backends.programs import wrapped_build
from tests.cli.running import in_an_empty_folder, refinterp, report  # noqa: F401

FINDINGS = Path(__file__).parents[3] / "corpus/findings"
# The sum of the constants is hoisted into an initializer, which a batch merges with those of other jobs.
SHIFTED = """func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %a = arith.constant dense<[1, 2, 3, N]> : tensor<4xi32>
  %e = tensor.empty() : tensor<4xi32>
  %b = linalg.mul ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%e : tensor<4xi32>) -> tensor<4xi32>
  %r = arith.addi %x, %b : tensor<4xi32>
  return %r : tensor<4xi32>
}"""


def test_a_batch_is_judged_with_no_linker_and_no_runtime(tmp_path):
    build = wrapped_build(
        tmp_path, compiler="export IREE_LLVM_EMBEDDED_LINKER_PATH=/bin/false", runner="exit 1"
    )
    x = np.zeros(4, np.int32)
    requests = [Request(load(SHIFTED.replace("N", str(n))).entry(), ((x,),)) for n in (4, 5, 6)]
    checks = check_all(requests, resolve(f"passes@{build}"))
    assert [check.verdict for check in checks] == [Verdict.EXACT] * 3
    assert [check.outcome.outputs[0].tolist() for check in checks] == [[1, 4, 9, n] for n in (16, 25, 36)]
    assert "no code ran" in checks[0].summary


def test_a_bug_that_was_found_by_running_code_is_caught_blamed_and_replayed():
    case = FINDINGS / "scalar-insert-fills-too-much"
    found = report("blame", case, "--backend", "passes", status=1)
    assert found["pass"] == json.loads((case / "case.json").read_text())["pass"]
    refinterp("reduce", case, "--backend", "passes", "--out", "small")
    [check] = report("check", "small", status=1)["checks"]
    assert (check["backend"], check["verdict"]) == ("passes", "mismatch")


def test_a_bug_in_code_generation_is_out_of_its_sight():
    assert (
        report("check", FINDINGS / "cpu-reverse-of-dynamic-column", "--backend", "passes")["verdict"]
        == "exact"
    )

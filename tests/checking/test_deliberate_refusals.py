"""What the compiler's source refuses on purpose is `unsupported`, and no bug in the ledger is."""

import re
from pathlib import Path

import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.verdict import Verdict

FINDINGS = Path(__file__).parents[2] / "corpus" / "findings"
HALF_ROWS = """func.func @main(%x: tensor<2x8xf4E2M1FN>) -> tensor<2x4xf32> {
  %half = tensor.extract_slice %x[0, 4][2, 4][1, 1] : tensor<2x8xf4E2M1FN> to tensor<2x4xf4E2M1FN>
  %wide = arith.extf %half : tensor<2x4xf4E2M1FN> to tensor<2x4xf32>
  return %wide : tensor<2x4xf32>
}"""


def doubling_at(index, rows):
    source, out = f"tensor<{rows}x32xi32>", "tensor<640x32xi32>"
    return f"""func.func @main(%x: {source}) -> {out} {{
      %empty = tensor.empty() : {out}
      %0 = linalg.generic {{indexing_maps = [affine_map<(i, j) -> ({index}, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}}
          ins(%x : {source}) outs(%empty : {out}) {{
      ^bb0(%in: i32, %out: i32):
        %twice = arith.addi %in, %in : i32
        linalg.yield %twice : i32
      }} -> {out}
      return %0 : {out}
    }}"""


@pytest.mark.parametrize(
    ("text", "diagnostic"),
    [
        (doubling_at("i mod 11", 11), "must divide or be divisible by the step"),
        (doubling_at("(i + 1) floordiv 4", 161), "only a single iteration dimension"),
        (HALF_ROWS, "non-full load"),
    ],
    ids=["mod", "floordiv", "f4"],
)
def test_a_deliberate_refusal_is_unsupported(text, diagnostic):
    (check,) = refinterp.check(text, backends="llvm-cpu:generic")
    assert (check.verdict, check.excuse.verdict) == (Verdict.UNSUPPORTED, Verdict.COMPILE_ERROR)
    assert diagnostic in check.outcome.message


def test_no_diagnostic_in_the_ledger_is_one_that_every_backend_excuses():
    shared = resolve("cuda").claims.diagnostics  # it has none of its own
    reports = {path.parent.name: path.read_text(encoding="utf-8") for path in FINDINGS.glob("*/report.md")}
    assert any("error:" in report for report in reports.values())
    assert [name for name, report in reports.items() if any(re.search(p, report) for p in shared)] == []

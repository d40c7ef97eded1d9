"""The case folders in corpus/findings, and the page that is made of them. Nothing is compiled."""

import json
import shutil
from pathlib import Path

import pytest

import refinterp
from corpus import ledger
from refinterp.cases.arrays import bind_inputs, read_arrays
from refinterp.cases.folder import find_cases
from refinterp.interpreter import Settings
from refinterp.ir import load
from refinterp.oracle import evaluate_reference

ROOT = Path(__file__).parents[1]
FINDINGS = ROOT / "corpus" / "findings"
CASES = {case.path.name: case for case in find_cases([FINDINGS])}


def test_the_ledger_is_current():
    assert (ROOT / "docs" / "findings.md").read_text(encoding="utf-8") == ledger.markdown(), "run `make docs`"


def test_a_row_shows_its_pass_and_a_shared_cause_counts_once(tmp_path):
    for name in ("vmvx-fptosi-rounds", "vmvx-cmpf-on-nan"):
        shutil.copytree(FINDINGS / name, tmp_path / name)
    meta = {**CASES[name].meta, "pass": "some-pass", "same_cause_as": "vmvx-fptosi-rounds"}
    (tmp_path / name / "case.json").write_text(json.dumps(meta))
    page = ledger.markdown(tmp_path)
    [row] = [line for line in page.splitlines() if line.startswith(f"| [{name}]")]
    assert "`some-pass`" in row
    assert "same cause as [vmvx-fptosi-rounds]" in row
    assert "found 1 distinct" in page


@pytest.mark.parametrize(
    ("meta", "heading"),
    [
        ({"backend": "vmvx", "pass": "iree-vm-conversion"}, "### Wrong results"),
        ({"backend": "llvm-cpu", "pass": "convert-torch-to-linalg"}, "### Wrong results of the importers"),
        ({"backend": "hip:gfx1100"}, "### Wrong results in the IR"),
        ({"backend": "opt", "pass": "canonicalize", "compiler": "IREE"}, "### Wrong results in the IR"),
        ({"backend": "vmvx", "pass": "canonicalize"}, "### Upstream MLIR: wrong results"),
        ({"backend": "mlir:vector", "bad": ["22.1.8"]}, "### Upstream MLIR: wrong results"),
        ({"backend": "tvm:llvm", "node": "Pad", "bad": ["0.27.0"]}, "### TVM: wrong results"),
        ({"backend": "xla", "verdict": "crash", "bad": ["0.10.2"]}, "### XLA: crashes"),
    ],
)
def test_a_row_stands_under_the_compiler_at_fault(tmp_path, meta, heading):
    folder = shutil.copytree(FINDINGS / "vmvx-fptosi-rounds", tmp_path / "row")
    common = {"summary": "It is wrong.", "verdict": "mismatch", "bad": ["3.14.0"], "good": []}
    (folder / "case.json").write_text(json.dumps(common | meta))
    above, _ = ledger.markdown(tmp_path).split("| [row]")
    assert [line for line in above.splitlines() if line.startswith("#")][-1] == heading


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.expected])
def test_the_reference_accepts_the_values_that_came_from_elsewhere(name):
    case = CASES[name]
    backend = case.meta.get("expected_from", case.backend)
    inputs, expected = read_arrays(case.inputs), read_arrays(case.expected)
    judgement = refinterp.compare(case.program, inputs, expected, expected=expected, backend=backend)
    assert judgement.verdict.passed, judgement.describe()


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.expected])
def test_a_program_that_no_backend_runs_is_valid_and_defined(name):
    case = CASES[name]
    assert case.meta["verdict"] in ("compile-error", "crash")
    entry = load(case.program).entry(case.function)
    inputs, _ = bind_inputs(entry, read_arrays(case.inputs), name)
    assert not evaluate_reference(entry, inputs, Settings()).undefined

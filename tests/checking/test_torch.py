"""A torch model: the backend gets it as written, and PyTorch's own answer checks its import."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import refinterp
from refinterp.errors import InputError
from refinterp.verdict import Verdict
from tests.cli.running import in_an_empty_folder, report  # noqa: F401

X = np.array([-120, -3, 0.5, 2], np.float32)


def model(body, arguments="%x: T", element="f32"):
    text = f"func.func @main({arguments}) -> T {{\n{body}\nreturn %r : T\n}}"
    return text.replace(" T", f" !torch.vtensor<[4],{element}>")


SQUARE = model("%r = torch.aten.mul.Tensor %x, %x : T, T -> T")
LOG_SIGMOID = model("%r = torch.aten.log_sigmoid %x : T -> T")
IN_PLACE = model(
    """%old = torch.copy.to_vtensor %x : T
    %new = torch.aten.mul.Tensor %old, %old : T, T -> T
    torch.overwrite.tensor.contents %new overwrites %x : T, !torch.tensor<[4],f32>
    %r = torch.aten.neg %new : T -> T""",
    "%x: !torch.tensor<[4],f32>",
)
NO_IMPORT = model("""%a = torch.aten.neg %x : T -> T
    %b = torch.operator "torch.aten.no_such_op"(%a) : ( T) -> T
    %r = torch.aten.abs %b : T -> T""")


@pytest.mark.parametrize(
    ("expected", "verdict", "said"),
    [
        (None, Verdict.INCONCLUSIVE, "the import is unchecked"),
        ([X * X], Verdict.EXACT, ""),
        ([X * X * np.float32(1 + 2**-21)], Verdict.EXACT, ""),
        ([X * X + 1], Verdict.MISMATCH, "importer changes what the model computes"),
    ],
    ids=["unchecked", "checked", "another rounding", "another answer"],
)
def test_only_a_checked_import_earns_a_pass(expected, verdict, said):
    (check,) = refinterp.check(SQUARE, [X], "vmvx", expected=expected)
    assert check.verdict is verdict
    assert said in check.summary


def test_outputs_are_not_blamed_for_a_fault_of_the_import():
    true = -np.logaddexp(0, -X.astype(np.float64)).astype(np.float32)
    (imported,) = refinterp.run(LOG_SIGMOID, [X])
    assert imported[0] == -np.inf
    assert refinterp.compare(LOG_SIGMOID, [X], [true], expected=[true]).verdict.passed
    assert refinterp.compare(LOG_SIGMOID, [X], [imported], expected=[true]).verdict is Verdict.MISMATCH
    assert refinterp.compare(SQUARE, [X], [X]).verdict is Verdict.SUSPECT


def test_a_kept_failure_holds_the_model_and_pytorchs_answer_and_locate_ends_at_the_importer():
    Path("p.mlir").write_text(SQUARE)
    np.savez("in.npz", X)
    np.savez("expected.npz", X)
    given = "p.mlir", "--inputs", "in.npz", "--expected", "expected.npz", "--backend", "vmvx"
    kept = Path(report("check", *given, status=1)["checks"][0]["case"])
    assert "torch.aten.mul" in (kept / "dispatch.mlir").read_text()
    assert np.load(kept / "expected.npz")["result0"].tolist() == X.tolist()
    assert report("locate", *given, "--out", "out", status=1)["ending"] == "importer"
    assert report("locate", kept, "--out", "again", status=1)["ending"] == "importer"


def test_an_argument_that_is_updated_in_place_is_read_back_and_judged():
    (check,) = refinterp.check(IN_PLACE, [X], "vmvx", expected=[-X * X, X * X])
    assert (check.verdict, check.actual[1].tolist()) == (Verdict.EXACT, (X * X).tolist())
    assert refinterp.compare(IN_PLACE, [X], [-X * X, X], expected=[-X * X, X * X]).verdict is Verdict.MISMATCH
    assert refinterp.check(IN_PLACE, [X], "vmvx", expected=[-X * X]).verdict is Verdict.INCONCLUSIVE


def test_a_type_that_numpy_lacks_is_passed_after_the_import():
    text = model("%r = torch.aten.neg %x : T -> T", element="bf16")
    assert refinterp.check(text, [X], expected=[-X]).verdict is Verdict.EXACT


def test_an_importer_that_fails_is_a_compile_error_which_shrinks_to_its_op():
    Path("p.mlir").write_text(NO_IMPORT)
    with pytest.raises(InputError, match=r"IREE cannot import p\.mlir"):
        refinterp.run("p.mlir", [X])
    assert report("reduce", "p.mlir", "--backend", "vmvx", "--out", "out")["verdict"] == "compile-error"
    reduced = Path("out/dispatch.mlir").read_text()
    assert "no_such_op" in reduced
    assert "aten.neg" not in reduced
    assert "aten.abs" not in reduced


def test_blame_names_the_pass_in_which_the_importer_fails():
    Path("p.mlir").write_text(NO_IMPORT)
    found = report("blame", "p.mlir", "--backend", "vmvx", status=1)
    assert (found["verdict"], found["confirmed"]) == ("compile-error", True)
    assert "torch" in found["pass"]


def test_blame_holds_the_passes_to_an_unchecked_import_and_gives_no_pass():
    found = refinterp.blame(SQUARE, [X], "vmvx")
    assert found.verdict is Verdict.INCONCLUSIVE
    assert found.last_checked is not None


def test_expected_results_need_their_inputs():
    with pytest.raises(InputError, match="without the inputs"):
        refinterp.check(SQUARE, expected=[X])


def test_a_pt2_file_is_never_taken_from_a_folder():
    Path("cases").mkdir()
    Path("cases/p.pt2").write_bytes(b"PK\x03\x04")
    Path("cases/p.mlir").write_text(SQUARE)
    checks = report("check", "cases", "--backend", "vmvx", status=3)["checks"]
    assert [check["path"] for check in checks] == ["cases/p.mlir"]


EXPORT = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4), torch.nn.GELU())

    def forward(self, x, count):
        return {"y": self.layers(x) + count.add_(1)}

torch.export.save(torch.export.export(Model().eval(), (torch.ones(3, 4), torch.ones(4))), "model.pt2")
"""


@pytest.mark.skipif(find_spec("torch") is None, reason="PyTorch is an extra of several gigabytes")
def test_pytorch_itself_checks_the_import_of_a_pt2_file():
    subprocess.run([sys.executable, "-c", EXPORT], check=True)
    (check,) = report("check", "model.pt2")["checks"]
    assert (check["verdict"], len(check["results"])) == ("rounding", 2), json.dumps(check)

"""ONNX models through `check`, `locate` and `reduce`, on the real IREE and ONNX Runtime."""

import json
import shlex
import sys

import numpy as np
import onnx
import pytest

import refinterp
from refinterp.backends.iree.toolchains import find_toolchain
from tests.interpreter.onnx.models import saved
from tests.locate.models import located, run

X = np.random.default_rng(0).standard_normal((1, 1, 4, 4)).astype(np.float32)
# IREE 3.14's importer divides a window that reaches past the input by the whole kernel's size.
POOL = """main (float[1,1,4,4] x) => (float[1,1,2,2] y) {
  [square] s = Mul(x, x)
  [pool] p = AveragePool<kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1, count_include_pad = 1>(s)
  [flip] y = Neg(p)
}"""
# Runs the worker on a model in which each Sub has become an Add.
DAMAGING = """
import onnx, runpy, sys
sys.argv.pop(0)
model = onnx.load(path := sys.argv[1] + "/model.onnx")
for node in model.graph.node:
    node.op_type = node.op_type.replace("Sub", "Add")
onnx.save(model, path)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def damaged_runtime(folder):
    python = folder / "runtime/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", DAMAGING])} "$@"\n')
    python.chmod(0o755)
    return f"onnxruntime@{folder / 'runtime'}"


def nodes_in(case):
    return [node.name for node in onnx.load(f"{case}/model.onnx").graph.node]


def test_locate_ends_at_the_importer_and_its_case_fails_there_and_not_on_another_compiler(tmp_path):
    report = located(tmp_path, saved(tmp_path, POOL), [X])
    assert (report["verdict"], report["ending"]) == ("mismatch", "importer")
    assert [report["first_wrong"]["dispatch"]] == nodes_in(case := report["first_wrong"]["case"]) == ["pool"]
    assert run("check", case).exit_code == 1
    assert run("check", case, "--backend", "onnxruntime").exit_code == 0


def test_blame_ends_at_the_importer(tmp_path):
    found = json.loads(run("blame", saved(tmp_path, POOL), "--json").stdout)
    assert found["finding"].startswith("the importer is at fault in node pool (AveragePool)")
    assert (found["importer"], found["node"]["name"], found["node"]["op_type"]) == (
        True,
        "pool",
        "AveragePool",
    )
    assert "convert-torch-onnx-to-torch" in found["suspects"]


def test_blame_names_the_node_on_a_backend_that_shows_no_passes(tmp_path):
    text = "main (float[4] x) => (float[4] y) { a = Abs(x)\n [less] b = Sub(a, x)\n y = Neg(b) }"
    model, inputs = saved(tmp_path, text), [np.float32([1, -2, 3, -4])]
    found = refinterp.blame(model, inputs, damaged_runtime(tmp_path))
    assert (found.verdict, found.pass_, found.importer) == ("mismatch", None, False)
    assert (found.node.name, found.node.op_type) == ("less", "Sub")
    right = refinterp.blame(model, inputs, "onnxruntime")
    assert (right.verdict, right.node) == ("exact", None)


def test_an_importer_that_fails_is_a_compile_error_which_reduce_shrinks_to_the_node(tmp_path):
    text = "main (float[1,1,4,4] x) => (float[1,1,4,4] y) { a = Neg(x)\n [new] b = Expm1(a)\n y = Abs(b) }"
    model = saved(tmp_path, text, opset=29)
    report = json.loads(run("reduce", model, "--out", tmp_path / "small", "--json").stdout)
    assert (report["verdict"], nodes_in(tmp_path / "small")) == ("compile-error", ["new"])
    assert "failed to legalize" in report["cause"]
    assert "Expm1" in (tmp_path / "small/report.md").read_text()


def test_a_node_whose_operand_cannot_be_captured_is_judged_with_the_node_before_it(tmp_path):
    text = """main (float[1,1,4,4] x) => (float[1,1,4,4] y) <float scale = {0.25}> {
      [small] q = QuantizeLinear<output_dtype = 22>(x, scale)
      [back] r = DequantizeLinear(q, scale)
      [error] e = Sub(r, x)
      [size] y = Abs(e)
    }"""
    report = located(tmp_path, saved(tmp_path, text), [X], "--backend", damaged_runtime(tmp_path))
    rows = [(row["dispatch"], row["verdict"]) for row in report["dispatches"]]
    assert rows == [("small + back", "exact"), ("error", "mismatch"), ("size", "exact")]
    assert report["ending"] == "miscompiled"


def test_what_onnxruntime_lacks_is_unsupported(tmp_path):
    model = saved(tmp_path, "main (double[2] x) => (double[2] y) { y = Expm1(x) }", opset=29)
    for program in (
        model,
        "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }",
    ):
        assert refinterp.check(program, backends=["onnxruntime"]).verdict is refinterp.Verdict.UNSUPPORTED


def test_a_node_that_got_more_precision_than_was_captured_is_not_blamed(tmp_path):
    """ONNX Runtime computes float16 in float32, and rounds only the copy that it hands out."""
    text = """main (float16[64] x) => (float16[64] y) {
      [square] s = Mul(x, x)
      [root] r = Sqrt(s)
      [grow] e = Exp(r)
      [rest] y = Sub(e, s)
    }"""
    x = np.linspace(1, 6, 64).astype(np.float16)
    report = located(tmp_path, saved(tmp_path, text), [x], "--backend", "onnxruntime")
    assert report["status"] == 0


def test_extract_writes_the_dispatches_of_a_model(tmp_path):
    model = saved(tmp_path, "main (float[4] x) => (float[4] y) { y = Neg(x) }")
    assert run("extract", model, "--out", tmp_path / "parts").exit_code == 0
    [case] = (tmp_path / "parts").glob("000-*")
    assert refinterp.run(case, [np.float32([1, 2, 3, 4])])[0].tolist() == [-1, -2, -3, -4]


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("(float[2,2] x) => (int64[0] y) { y = Shape<start = 2>(x) }", np.ones((2, 2), np.float32)),
        ("(float[2] x) => (float[2] y) { y = ThresholdedRelu(x) }", np.float32([-1, 2])),
        ("(float16[3] x) => (float16[3] y) { y = LogSoftmax(x) }", np.float16([0, -10, -10])),
        (
            """(float[2,1] x) => (float[2,1] y) <float[1] one = {1}> {
              y, mean, variance = BatchNormalization<training_mode = 1>(x, one, one, one, one) }""",
            np.float32([[3], [7]]),
        ),
    ],
    ids=["no sizes", "a negative zero", "a sum in 16 bits", "a batch's own statistics"],
)
def test_tvm_is_not_accused_of_what_onnx_allows(tmp_path, text, x):
    [check] = refinterp.check(saved(tmp_path, f"main {text}"), [x], ["tvm"]).checks
    assert check.verdict.passed, check.summary


def test_the_importer_of_the_release_under_test_runs(tmp_path):
    """The old one keeps a graph's outputs by name, and so gives only one of two that are the same."""
    if find_toolchain("20240828.999").onnx_importer is None:
        pytest.skip("the release's Python package was built for another Python")
    model = saved(tmp_path, "main (float[1,1,4,4] x) => (float[1,1,4,4] y, float[1,1,4,4] y) { y = Neg(x) }")
    report = refinterp.check(model, [X], backends=["llvm-cpu@20240828.999", "llvm-cpu"])
    assert [check.verdict.failed for check in report] == [True, False]


def test_a_layer_normalization_that_onnx_runtime_wrote_before_opset_17_is_read(tmp_path):
    text = """main (float[1,1,4,4] x, float[4] s) => (float[1,1,4,4] y) {
      y = LayerNormalization<axis = -1, epsilon = 0.5>(x, s, s)
    }"""
    report = refinterp.check(saved(tmp_path, text, 14), [X, X[0, 0, 0]], backends=["onnxruntime", "llvm-cpu"])
    assert (report[0].verdict.passed, report[1].verdict) == (True, "unsupported")


def test_a_warning_of_tvm_is_not_taken_for_the_cause(tmp_path):
    text = """main (float[1,1,2,2] x) => (float[1,1,4,4] y) <int64[4] sizes = {1, 1, 4, 4}> {
      y = Resize<coordinate_transformation_mode = "half_pixel_symmetric">(x, , , sizes)
    }"""
    [check] = refinterp.check(saved(tmp_path, text), backends=["tvm"]).checks
    assert check.outcome.message.startswith("TVM refuses the model: ValueError")
    assert "Warning" not in check.outcome.message

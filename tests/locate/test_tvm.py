"""ONNX models on the real TVM. The fault goes into its importer, from a wrapper round its Python."""

import shlex
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import refinterp
from refinterp.backends import resolve
from refinterp.backends.iree.runner import NO_DEVICE
from refinterp.backends.probe import Status, probe
from tests.locate.models import located, run, verdicts

X = np.random.default_rng(0).standard_normal((2, 8)).astype(np.float32)

LEAKY_RELU = """
import runpy, sys
from tvm import relax
relax.op.nn.relu = lambda x: relax.op.nn.leakyrelu(x, 0.01)
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def saved(folder, nodes, constants):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [2, 8]) for name in "xy")
    weights = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    graph = helper.make_graph(nodes, "main", [x], [y], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), folder / "model.onnx")
    return folder / "model.onnx"


def quantized_layer(folder):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["product"], name="dense"),
        helper.make_node("Relu", ["product"], ["positive"], name="activation"),
        helper.make_node("QuantizeLinear", ["positive", "scale", "zero"], ["bytes"], name="quantize"),
        helper.make_node("DequantizeLinear", ["bytes", "scale", "zero"], ["y"], name="dequantize"),
    ]
    weights = np.random.default_rng(1).standard_normal((8, 8)).astype(np.float32)
    return saved(
        folder, nodes, {"w": weights, "scale": np.array(0.03, np.float32), "zero": np.array(100, np.uint8)}
    )


def test_the_node_with_the_fault_is_named_and_no_other(tmp_path):
    python = tmp_path / "tvm/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", LEAKY_RELU])} "$@"\n')
    python.chmod(0o755)
    report = located(tmp_path, quantized_layer(tmp_path), [X], "--backend", f"tvm:llvm@{tmp_path / 'tvm'}")
    assert (report["status"], report["first_wrong"]["dispatch"]) == (1, "activation")
    assert [verdict in ("exact", "rounding") for verdict in verdicts(report)] == [True, False, True, True]
    assert run("compare", report["first_wrong"]["case"]).exit_code == 1


def test_an_onnx_model_on_iree_has_its_nodes_names_as_locations(tmp_path):
    report = located(tmp_path, quantized_layer(tmp_path), [X])
    assert report["status"] == 0
    assert report["dispatches"][0]["location"] in ("dense", "activation", "quantize", "dequantize")


def test_arrays_may_be_keyed_by_the_graphs_own_names(tmp_path):
    a, w, b, y = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [2, 8]) for name in ("z:0", "w", "b.1", "out")
    )
    nodes = [helper.make_node("Sub", ["z:0", "b.1"], ["d"]), helper.make_node("Mul", ["d", "w"], ["out"])]
    graph = helper.make_graph(nodes, "main", [a, w, b], [y], [numpy_helper.from_array(X, "w")])
    model, inputs, outputs = (tmp_path / name for name in ("model.onnx", "in.npz", "out.npz"))
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), model)
    np.savez(inputs, **{"b.1": np.ones_like(X), "z:0": np.full_like(X, 3)})
    np.savez(outputs, out=2 * X)
    assert run("compare", model, "--inputs", inputs, "--outputs", outputs).exit_code == 0
    assert run("locate", model, "--inputs", inputs, "--out", tmp_path / "found").exit_code == 0


def test_large_weights_and_nameless_nodes_reach_the_interpreter_and_an_older_release(tmp_path):
    rng = np.random.default_rng(1)
    up, down = (rng.integers(-3, 4, shape).astype(np.float32) for shape in ((8, 300), (300, 8)))
    nodes = [
        helper.make_node("MatMul", ["x", "up"], ["wide"]),
        helper.make_node("MatMul", ["wide", "down"], ["y"]),
    ]
    model = saved(tmp_path, nodes, {"up": up, "down": down})
    report = located(tmp_path, model, [X.round()], "--backend", "llvm-cpu@3.6.0", "--all")
    assert (report["verdict"], report["output_error"]) == ("exact", 0)
    assert {row["location"] for row in report["dispatches"]} == {"MatMul_0", "MatMul_1"}
    last = np.load(f"{report['dispatches'][-1]['case']}/actual.npz")["result0"]
    assert last.tolist() == (X.round() @ up @ down).tolist()


def test_a_model_that_tvm_refuses_is_a_compile_error_with_its_message(tmp_path):
    nodes = [
        helper.make_node("ReduceMax", ["x"], ["most"], keepdims=0),
        helper.make_node("Pad", ["x", "pads", "most"], ["y"]),
    ]
    model = saved(tmp_path, nodes, {"pads": np.zeros(4, np.int64)})
    report = located(tmp_path, model, [X], "--backend", "tvm:llvm")
    assert (report["status"], report["verdict"]) == (1, "compile-error")
    assert "Pad" in "\n".join(report["details"])


def test_an_op_that_tvm_says_it_lacks_is_unsupported(tmp_path):
    model = saved(tmp_path, [helper.make_node("Celu", ["x"], ["y"])], {})
    [check] = refinterp.check(model, [X], ["tvm"]).checks
    assert check.verdict == "unsupported"
    assert "Celu" in check.outcome.message


def test_backends_says_how_to_get_tvm_with_vulkan():
    found = probe("tvm:vulkan")
    assert found.status is Status.MISSING
    assert "USE_VULKAN=ON" in found.detail


def test_tvm_gets_the_vulkan_driver_that_iree_gets():
    """An old Mesa stops a loop after 65,535 rounds, which would pass for a fault of TVM's."""
    theirs = resolve("vulkan")
    if theirs.device == NO_DEVICE:
        pytest.skip("there is no Vulkan device")
    ours = resolve("tvm:vulkan")
    assert theirs.device.startswith(ours.device.removesuffix(", for ONNX models"))
    assert ours.environment == dict(theirs.runner.environment)

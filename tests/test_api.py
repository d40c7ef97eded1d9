"""The Python calls, as docs/python.md describes them."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

import refinterp
from refinterp import InputError, Verdict
from refinterp.testing import assert_correct
from tests.backends.programs import wrapped_build

SHIFT = """
func.func @main(%x: tensor<2xi8>, %n: tensor<2xi8>) -> tensor<2xi8> {
  %y = arith.shli %x, %n : tensor<2xi8>
  return %y : tensor<2xi8>
}"""
ONES, SMALL, PAST_THE_WIDTH = np.int8([1, 1]), np.int8([2, 3]), np.int8([9, 9])


def test_only_a_passing_verdict_is_true():
    assert [verdict for verdict in Verdict if verdict] == ["exact", "rounding"]


def test_only_a_passing_judgement_is_true():
    assert refinterp.compare(SHIFT, [ONES, SMALL], [[4, 8]])
    assert not refinterp.compare(SHIFT, [ONES, SMALL], [[4, 9]])
    assert not refinterp.compare(SHIFT, [ONES, PAST_THE_WIDTH], [[0, 0]])


def test_only_a_passing_report_or_check_is_true():
    right = refinterp.check(SHIFT, [ONES, SMALL], "vmvx")
    undefined = refinterp.check(SHIFT, [ONES, PAST_THE_WIDTH], "vmvx")
    assert [bool(one) for one in (right, right[0], undefined, undefined[0])] == [True, True, False, False]
    assert undefined[0].to_json()["results"], "a judgement that is false is still reported"


def case_folder(folder, **meta):
    (folder / "dispatch.mlir").write_text(SHIFT + SHIFT.replace("main", "right").replace("shli", "shrsi"))
    (folder / "case.json").write_text(json.dumps({"function": "right", **meta}))
    np.savez(folder / "in.npz", np.int8([16, 16]), SMALL)
    np.savez(folder / "actual.npz", np.int8([4, 3]))
    return folder


def test_a_case_folder_gives_its_function_arrays_backend_and_flags(tmp_path):
    case = case_folder(tmp_path, backend="vmvx", flags=["--iree-opt-level=O1"])
    assert refinterp.run(case)[0].tolist() == [4, 2]
    assert refinterp.run(str(case), [ONES, SMALL], function="main")[0].tolist() == [4, 8]
    assert refinterp.compare(case).verdict == "mismatch"
    (check,) = refinterp.check(case)
    assert (check.backend, check.actual[0].tolist()) == ("vmvx", [4, 2])
    assert "--iree-opt-level=O1" in check.outcome.commands[0]
    assert_correct(case, outputs=[[4, 2]])


@pytest.mark.parametrize(
    "meta", [{"flags": ["--iree-llvmcpu-embedded-linker-path=sh"]}, {"backend": "vmvx@./tools"}]
)
def test_a_case_folder_cannot_act_through_the_python_calls(tmp_path, meta):
    with pytest.raises(InputError, match="if you trust it"):
        refinterp.check(case_folder(tmp_path, **meta))


def test_arrays_may_be_files(tmp_path):
    save_file({"n": SMALL, "x": ONES}, tmp_path / "in.safetensors")
    np.savez(tmp_path / "out.npz", result0=np.int8([4, 8]))
    assert refinterp.compare(SHIFT, tmp_path / "in.safetensors", str(tmp_path / "out.npz"))
    with pytest.raises(InputError, match=r"cannot read absent\.npz"):
        refinterp.run(SHIFT, "absent.npz")


LOOP = """
func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %from = arith.constant 0 : index
  %to = arith.constant 50 : index
  %step = arith.constant 1 : index
  %y = scf.for %i = %from to %to step %step iter_args(%a = %x) -> tensor<4096xf32> {
    %b = math.sin %a : tensor<4096xf32>
    scf.yield %b : tensor<4096xf32>
  }
  return %y : tensor<4096xf32>
}"""


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"max_steps": 10}, "steps"),
        ({"max_memory": "4K"}, "memory"),
        ({"max_memory": 4096}, "memory"),
        ({"max_memory": "lots"}, "not a size"),
        ({"max_steps": 0}, "more than 0"),
    ],
)
def test_every_call_takes_the_limits(limit, message):
    x = [np.ones(4096, np.float32)]
    for call, arguments in ((refinterp.run, [x]), (refinterp.compare, [x, x]), (refinterp.check, [x])):
        with pytest.raises(InputError, match=message):
            call(LOOP, *arguments, **limit)


def test_check_takes_a_timeout_and_a_device(tmp_path):
    build = wrapped_build(tmp_path, compiler="sleep 600")
    assert refinterp.check(SHIFT, backends=f"vmvx@{build}", timeout=0.3).verdict == "timeout"
    with pytest.raises(InputError, match="no device '99'"):
        refinterp.check(SHIFT, backends="vulkan", device=99)


def test_results_come_back_from_a_pickle_in_another_process():
    text = LOOP.replace("f32", "bf16").replace("50", "1").replace("math.sin %a", "arith.mulf %a, %a")
    report = refinterp.check(text, backends=["llvm-cpu", "vulkan"])
    x = report[0].inputs
    results = [report, report[1], refinterp.compare(text, x, x)]
    script = "import pickle, sys; print([r.describe() for r in pickle.load(sys.stdin.buffer)])"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(results))
    assert printed.decode() == f"{[result.describe() for result in results]}\n"
    copy = pickle.loads(pickle.dumps(report))
    assert (copy.to_json(), bool(copy)) == (report.to_json(), bool(report))
    np.testing.assert_array_equal(copy[0].expected[0], report[0].expected[0])
    assert refinterp.run(pickle.loads(pickle.dumps(refinterp.load(text))), x)[0].shape == (4096,)

"""Exit 0 takes a verdict on all that was asked for, and outputs that are where legal executions land."""

from pathlib import Path

import numpy as np
import pytest

from refinterp import check
from refinterp.testing import assert_correct
from tests.cli.running import ADD, PAIR, in_an_empty_folder, refinterp, report  # noqa: F401
from tests.oracle.programs import elementwise, matmul

BANNER = "// -----// IR Dump After Something (something) //----- //\n"
LEFT_OUT = {
    "a piece that does not parse": BANNER + ADD + "\n" + BANNER + ADD.replace("arith.addi", "nowhere.addi"),
    "a piece that is lowered past tensors": f"{BANNER}{ADD}\n{BANNER}llvm.func @main() {{ llvm.return }}",
    "a function that no array fits": ADD + "\nfunc.func @other(%d: !hal.device) { return }",
}


@pytest.mark.parametrize("text", LEFT_OUT.values(), ids=LEFT_OUT)
def test_what_the_reader_skips_is_listed_and_earns_no_pass(text):
    answer = report("check", "p.mlir", text=text, status=3)
    assert [(one["function"], one["verdict"]) for one in answer["checks"]] == [
        ("main", "exact"),
        (None, "inconclusive"),
    ]
    assert "p.mlir:" in answer["checks"][1]["summary"]
    assert answer["checks"][0].keys() == answer["checks"][1].keys()
    assert check("p.mlir").verdict == answer["verdict"] == "inconclusive"


def test_whoever_names_a_function_asks_for_no_other():
    text = LEFT_OUT["a piece that does not parse"]
    assert len(report("check", "p.mlir", "--function", "main", *PAIR, text=text)["checks"]) == 1


def test_a_function_past_a_limit_is_listed_and_the_verdict_is_no_pass():
    large = elementwise("arith.addi", "tensor<4096x4096xi32>", 2).replace("main", "large")
    answer = report("check", "p.mlir", "--max-memory", "16M", text=f"{ADD}\n{large}", status=2)
    assert (answer["verdict"], [one["verdict"] for one in answer["checks"]]) == ("inconclusive", ["exact"])
    assert [(one["path"], one["function"]) for one in answer["refused"]] == [("p.mlir", "large")]


def test_a_suspect_result_fails_on_the_command_line_and_in_a_test():
    random, text = np.random.default_rng(0), matmul(4, 1024, 4, "f16")
    inputs = [random.standard_normal(shape).astype(np.float16) for shape in ((4, 1024), (1024, 4))]
    np.savez("in.npz", *inputs)
    np.savez("got.npz", np.zeros((4, 4), np.float16))
    words = ["compare", "p.mlir", "--inputs", "in.npz", "--outputs", "got.npz"]
    assert "SUSPECT" in refinterp(*words, "--plot", "map.svg", text=text, status=1).stdout
    assert Path("map.svg").stat().st_size
    assert report(*words, status=1)["verdict"] == "suspect"
    with pytest.raises(AssertionError, match=r"suspect.*legal executions"):
        assert_correct(text, inputs, "got.npz")


def test_compare_shows_an_excuse_with_the_verdict_that_it_sets_aside():
    np.savez("got.npz", [0])
    words = ["p.mlir", *["--input", f"1xi64={2**33}"] * 2, "--outputs", "got.npz", "--backend", "vmvx"]
    answer = report("compare", *words, text=elementwise("arith.addi", "tensor<1xindex>", 2), status=3)
    assert (answer["excuse"]["kind"], answer["excuse"]["verdict"]) == ("narrow-index", "mismatch")

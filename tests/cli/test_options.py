"""What the commands share: flagfiles, the forms of an array, the limits, and the standard streams."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from refinterp.backends import resolve
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.checking import bisect
from tests.cli.running import ADD, PAIR, in_an_empty_folder, refinterp, report  # noqa: F401
from tests.oracle.programs import function

TWO = ADD.replace("main", "add") + ADD.replace("main", "subtract").replace("addi", "subi")
LOOP = function(
    ["tensor<64xi32>"],
    "tensor<64xi32>",
    """%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %n = arith.constant 50 : index
    %column = tensor.expand_shape %a [[0, 1]] output_shape [64, 1] : tensor<64xi32> into tensor<64x1xi32>
    %row = tensor.expand_shape %a [[0, 1]] output_shape [1, 64] : tensor<64xi32> into tensor<1x64xi32>
    %zero = arith.constant dense<0> : tensor<64x64xi32>
    %square = linalg.matmul ins(%column, %row : tensor<64x1xi32>, tensor<1x64xi32>) outs(%zero : tensor<64x64xi32>) -> tensor<64x64xi32>
    %first = tensor.extract_slice %square[0, 0] [1, 64] [1, 1] : tensor<64x64xi32> to tensor<64xi32>
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %first) -> tensor<64xi32> {
      %y = arith.xori %x, %a : tensor<64xi32>
      scf.yield %y : tensor<64xi32>
    }""",
)


def values(*arguments, **options):
    return report("run", *arguments, **options)["results"][0]["values"]


def test_a_flagfile_means_what_it_means_to_iree_run_module():
    np.save("x.npy", np.int32([5, 9]))
    Path("inner").write_text("--input = 2xi32=1 2")
    Path("flags").write_bytes(
        b'# a comment\r\n--module=p.vmfb\r\n--function=add\r\n\r\n  // another\r\n --function="subtract"\r\n'
        b"--input=@x.npy\r\n--flagfile=inner\r\n--device=local-sync\r\n"
    )
    ours = values("p.mlir", "--flagfile=flags", text=TWO)
    tools = find_toolchain(None)
    subprocess.run([tools.compiler, "p.mlir", *resolve("vmvx").compiler.flags, "-o", "p.vmfb"], check=True)
    subprocess.run(
        [tools.runner, "--flagfile=flags", "--output=@theirs.npy"], check=True, capture_output=True
    )
    assert ours == np.load("theirs.npy").tolist() == [4, 7]


def test_a_flagfile_stands_for_its_flags_where_it_is_given():
    Path("report").mkdir()
    np.int32([5, 9]).tofile("report/x.bin")
    Path("report/flags").write_text("--function=add\n--input=2xi32=@x.bin\n", encoding="utf-16")
    words = ["--input", "2xi32=1", "--flagfile", "report/flags", "--function", "subtract"]
    assert values("p.mlir", *words, text=TWO) == [-4, -8]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["compare", "--outputs", "2xi32=3"], 0),
        (["check", "--backend", "vmvx"], 0),
        (["locate", "--backend", "vmvx", "--out", "out"], 0),
        (["reduce", "--backend", "vmvx", "--out", "out"], 2),
    ],
)
def test_the_rest_of_a_flagfile_is_named_and_does_nothing(command, status):
    Path("flags").write_text(
        "--function=add\n--input=2xi32=1\n--input=2xi32=2\n--output=@mark.npy\n--executable_plugin=x.so"
    )
    result = refinterp(*command, "p.mlir", "--flagfile", "flags", text=TWO, status=status)
    assert "not --output, --executable_plugin" in result.stderr
    assert not Path("mark.npy").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2xi32=1", "flags:1: a line of a flagfile is one flag"),
        ("--flagfile=flags", "includes itself"),
        ("--input=2xi32=@../secret", "move the flag to the command line: --input=2xi32=@../secret"),
        ("--input=2xi32=@link", "secret, which is hidden, or outside"),
        ("--flagfile=../secret", "secret, which is hidden, or outside"),
    ],
)
def test_a_bad_flagfile_is_named(line, message, monkeypatch):
    Path("secret").write_bytes(b"12345678")
    Path("report").mkdir()
    monkeypatch.chdir("report")
    Path("link").symlink_to("../secret")
    Path("flags").write_text(line)
    assert message in refinterp("run", "p.mlir", "--flagfile=flags", text=ADD, status=2).stderr


@pytest.mark.parametrize(
    "value", ["2xi32=@golden.bin", "@golden.npy", "golden.npy", "@golden.npz", "2xi32=11 12", "2xi32=a name"]
)
def test_outputs_take_every_form_of_an_input(value):
    golden = np.int32([11, 12])
    golden.tofile("golden.bin")
    np.save("golden.npy", golden)
    np.savez("golden.npz", result0=golden)
    Path("2xi32=a name").write_bytes(Path("golden.npy").read_bytes())
    assert report("compare", "p.mlir", *PAIR, "--outputs", value, text=ADD)["verdict"] == "exact"
    assert (
        report("compare", "p.mlir", *["--input", "2xi32=0"] * 2, "--outputs", value, status=1)["verdict"]
        == "mismatch"
    )


def test_the_forms_of_outputs_can_be_mixed():
    text = "func.func @main(%a: tensor<2xi32>, %b: i32) -> (tensor<2xi32>, i32) { return %a, %b : tensor<2xi32>, i32 }"
    np.save("first.npy", np.int32([1, 2]))
    words = [
        "compare",
        "p.mlir",
        "--input",
        "2xi32=1 2",
        "--input",
        "7",
        "--outputs",
        "first.npy",
        "--outputs",
    ]
    refinterp(*words, "7", text=text)
    assert "--outputs=2xi32=1 2 3 has 3 values" in refinterp(*words, "2xi32=1 2 3", status=2).stderr
    assert "cannot read absent.npy" in refinterp(*words, "absent.npy", status=2).stderr


@pytest.mark.parametrize(("limit", "value"), [("--max-steps", "10"), ("--max-memory", "4K")])
@pytest.mark.parametrize(
    "command",
    [["run"], ["compare", "--outputs", "64xi32=1"], ["check"], ["bisect"], ["reduce", "--out", "out"]],
    ids=lambda command: command[0],
)
def test_the_limits_reach_the_interpreter(command, limit, value, monkeypatch):
    monkeypatch.setattr(bisect, "RELEASES", bisect.RELEASES[-1:])  # should it go on, it downloads nothing
    said = refinterp(*command, "p.mlir", "--input", "64xi32=1", limit, value, text=LOOP, status=2).stderr
    assert "p.mlir:" in said
    assert limit in said


def test_the_limits_reach_the_generator_and_a_campaigns_workers():
    limited = ["--only", "matmul", "--cases", "2", "--max-memory", "1"]
    assert "--max-memory" in refinterp("generate", "--out", "out", *limited, status=2).stderr
    faults = report("fuzz", "night", "--workers", "1", *limited, status=3)["faults"]
    assert sum(fault["count"] for fault in faults if "LimitError" in fault["summary"]) == 2


def in_a_shell(arguments, redirection):
    line = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "refinterp", *arguments]
    return subprocess.run(line, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("arguments", "redirection", "status", "said"),
    [
        (["run", "-"], "<&-", 2, "standard input, which is closed"),
        (["compare", "p.mlir", *PAIR, "--outputs", "2xi32=0"], ">&-", 1, ""),
        (["check", "p.mlir", "--backend", "vmvx"], "<&- >&- 2>&-", 0, ""),
        (["run", "p.mlir", *PAIR, "--json"], ">/dev/full", 2, "No space left"),
        (["run", "absent.mlir"], "2>/dev/full", 2, ""),
    ],
)
def test_a_stream_that_is_closed_or_full_is_no_internal_error(arguments, redirection, status, said):
    Path("p.mlir").write_text(ADD)
    finished = in_a_shell(arguments, redirection)
    assert (finished.returncode, "Traceback" in finished.stderr) == (status, False)
    assert said in finished.stderr

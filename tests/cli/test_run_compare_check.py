import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from refinterp.cases.folder import write_case
from tests.cli.running import ADD, PAIR, in_an_empty_folder, refinterp, report  # noqa: F401
from tests.fuzz.toolchains import wrapped
from tests.oracle.programs import elementwise, function, matmul

LOST_WEIGHTS = function(
    ["tensor<2xf32>"],
    "tensor<2xf32>",
    "%w = arith.constant dense_resource<weights> : tensor<2xf32>\n%r = arith.mulf %a, %w : tensor<2xf32>",
)


def test_run_prints_and_saves():
    assert refinterp("run", "-", *PAIR, stdin=ADD).stdout == "result0: 2xi32\n[11 12]\n"
    np.savez("in.npz", [1, 2], [3, 4])
    refinterp("run", "p.mlir", "--inputs", "in.npz", "--output", "out.npz", text=ADD)
    assert np.load("out.npz")["result0"].tolist() == [4, 6]


def test_run_spells_what_json_cannot():
    results = report(
        "run", "p.mlir", "--input", "3xf32=1 0 -1", text=elementwise("math.log", "tensor<3xf32>")
    )["results"]
    assert results[0]["values"] == [0, "-inf", "nan"]


def test_run_shows_poison_with_its_cause():
    result = refinterp(
        "run",
        "p.mlir",
        "--input",
        "2xi8=1",
        "--input",
        "2xi8=2 9",
        text=elementwise("arith.shli", "tensor<2xi8>", 2),
    )
    assert "[4 poison]" in result.stdout
    assert "arith.shli" in result.stderr
    assert "p.mlir:2" in result.stderr


def test_run_exits_3_on_undefined_behaviour():
    answer = report(
        "run",
        "p.mlir",
        "--input",
        "i32=1",
        "--input",
        "i32=0",
        text=elementwise("arith.divsi", "i32", 2),
        status=3,
    )
    assert "p.mlir:2" in answer["error"]


def test_run_exits_1_on_a_failed_expectation():
    text = "func.func @main() {\n%x = arith.constant dense<1> : tensor<2xi32>\ncheck.expect_eq_const(%x, dense<[1, N]> : tensor<2xi32>) : tensor<2xi32>\nreturn }"
    refinterp("run", "p.mlir", text=text.replace("N", "1"))
    assert "p.mlir:3" in refinterp("run", "p.mlir", text=text.replace("N", "2"), status=1).stderr


def test_run_sequential_rounds_at_each_step():
    np.savez("in.npz", np.float16([[2048, 1, 1]]), np.ones((3, 1), np.float16))
    sums = [
        report("run", "p.mlir", "--inputs", "in.npz", *flags, text=matmul(1, 3, 1, "f16"))["results"][0][
            "values"
        ]
        for flags in ([], ["--sequential"])
    ]
    assert sums == [[[2050]], [[2048]]]


def test_run_traces_every_intermediate():
    text = function(
        ["tensor<2xi32>"] * 2,
        "tensor<2xi32>",
        "%s = arith.addi %a, %b : tensor<2xi32>\n%r = arith.muli %s, %s : tensor<2xi32>",
    )
    refinterp("run", "p.mlir", *PAIR, "--trace", "trace", text=text)
    assert [np.load(path).tolist() for path in sorted(Path("trace").glob("*.npy"))] == [[11, 12], [121, 144]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "absent.mlir"], "absent.mlir"),
        (["run", "p.mlir"], "arg0, arg1 are missing"),
        (["run", "p.mlir", *PAIR, "--inputs", "x.npz"], "not both"),
        (["run", "p.mlir", *PAIR, "--max-memory", "lots"], "512M"),
        (["run", "p.mlir", *PAIR, "--output", "p.mlir/out.npz"], "cannot write"),
        (["run", "p.mlir", *PAIR, "--output", "./p.mlir"], "would overwrite p.mlir"),
        (["check", "p.mlir", "--plot", "p.mlir/errors.svg"], "cannot write"),
        (["run", "p.mlir", "--nonsense"], "--nonsense"),
        (["compare", "p.mlir", *PAIR], "--outputs"),
        (["compare", "p.mlir", *PAIR, "--outputs", "got.npz", "--backend", "abacus"], "llvm-cpu"),
        (["check", "p.mlir", "--plot", "errors.gif"], ".png"),
        (["check", "p.mlir", "--function", "other"], "@other"),
        (["check", "p.mlir", "--backend", "abacus"], "llvm-cpu"),
        (["check", "absent"], "absent"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_bad_usage_is_one_message_one_object_and_exit_2(arguments, cause):
    np.savez("got.npz", [11, 12])
    result = refinterp(*arguments, "--json", text=ADD, status=2)
    assert cause in json.loads(result.stdout)["error"]
    assert result.stderr.startswith("error: ")
    assert result.stderr.count("\n") == 1


def test_a_lost_resource_stops_run_and_is_made_up_for_check():
    assert "weights" in refinterp("run", "p.mlir", "--input", "2xf32=1", text=LOST_WEIGHTS, status=2).stderr
    assert "made up values for weights" in refinterp("check", "p.mlir").stderr


def test_a_plot_that_cannot_be_written_leaves_compare_one_object():
    np.savez("right.npz", result0=[11, 12])
    arguments = ["p.mlir", *PAIR, "--outputs", "right.npz", "--plot", "p.mlir/errors.svg"]
    assert "cannot write" in report("compare", *arguments, text=ADD, status=2)["error"]


def test_compare_needs_no_compiler_for_the_backend_that_it_names():
    np.savez("right.npz", result0=[11, 12])
    arguments = ["p.mlir", *PAIR, "--outputs", "right.npz", "--backend", "cuda:sm_999@./absent"]
    assert report("compare", *arguments, text=ADD)["accuracy"] == "cuda"


def test_a_name_cannot_drive_the_terminal():
    Path("\x1b]0;x\x07.mlir").write_text(ADD)
    np.savez("right.npz", result0=[11, 12])
    for outputs, status in (("right.npz", 0), ("\x1b]0;x\x07.npz", 2)):
        result = refinterp("compare", "\x1b]0;x\x07.mlir", *PAIR, "--outputs", outputs, status=status)
        assert r"\x1b]0;x\x07" in result.output


def test_compare_takes_an_npz_or_an_npy_and_draws_the_errors():
    np.savez("right.npz", result0=[11, 12])
    np.save("wrong.npy", [11, 13])
    assert report("compare", "p.mlir", *PAIR, "--outputs", "right.npz", text=ADD)["verdict"] == "exact"
    Path("$a$ <b>.mlir").write_text(ADD)
    result = refinterp(
        "compare", "$a$ <b>.mlir", *PAIR, "--outputs", "wrong.npy", "--plot", "errors.svg", status=1
    )
    assert "MISMATCH  1 of 2 elements\n  result0[1]  got 13, must be 12" in result.stdout
    assert "$a$ &lt;b&gt;.mlir" in Path("errors.svg").read_text()


def test_check_goes_through_a_tree_past_what_it_cannot_read():
    pair = [np.int32([1, 2]), np.int32([3, 4])]
    write_case("tree/a-damaged", ADD, pair)
    Path("tree/a-damaged/case.json").write_text("{")
    Path("tree/b-broken.mlir").write_text("func.func @main( {")
    write_case("tree/case", ADD, pair, expected=[np.int32([4, 7])], meta={"backend": "vmvx"})
    Path("tree/two.mlir").write_text(ADD.replace("main", "first") + ADD.replace("main", "second"))
    answer = report("check", "tree", status=2)
    assert [(c["path"], c["function"], c["backend"], c["verdict"]) for c in answer["checks"]] == [
        ("tree/case", "main", "vmvx", "exact"),
        ("tree/two.mlir", "first", "llvm-cpu", "exact"),
        ("tree/two.mlir", "second", "llvm-cpu", "exact"),
    ]
    assert "case.json" in answer["error"]
    assert "b-broken.mlir" in answer["error"]
    assert "expected.npz is outside the reference's bounds" in " ".join(answer["checks"][0]["notes"])


def test_check_says_if_a_result_is_wrong_only_in_a_batch(tmp_path):
    fault = 'sed -e s/arith.xori/arith.ori/ -e "$(grep -q _job "$1" && echo s/arith.addi/arith.subi/)" "$1" > "$1.new"; mv "$1.new" "$1"'
    spec = wrapped(tmp_path / "tools", before_compile=fault)
    Path("xor.mlir").write_text(ADD.replace("addi", "xori"))
    checks = report("check", "p.mlir", "xor.mlir", *PAIR, "--backend", spec, text=ADD, status=1)["checks"]
    assert [(check["verdict"], "alone" in str(check["notes"])) for check in checks] == [
        ("mismatch", True),
        ("mismatch", False),
    ]


def test_a_cases_flags_reach_the_compiler_unless_others_are_given():
    write_case("case", ADD, [np.int32([1, 2])] * 2, meta={"flags": ["--no-such-flag"]})
    assert "--no-such-flag" in refinterp("check", "case", status=2).stderr
    refinterp("check", "case", "--compile-flag=--iree-opt-level=O1")


def test_check_is_inconclusive_where_no_input_is_valid():
    text = function(["i32"], "i32", "%zero = arith.constant 0 : i32\n%r = arith.divsi %a, %zero : i32")
    assert report("check", "-", stdin=text, status=3)["verdict"] == "inconclusive"


def test_the_commands_of_a_failure_reproduce_it():
    text = elementwise("math.asinh", "tensor<2xf32>")
    (check,) = report(
        "check", "p.mlir", "--input", "2xf32=-2.17e7 0", "--plot", "errors.png", text=text, status=1
    )["checks"]
    ran = subprocess.run(["sh", "-ec", "\n".join(check["commands"])], capture_output=True, text=True)
    assert (ran.returncode, "2xf32=-INF 0" in ran.stdout) == (1, True)
    assert report("compare", check["case"], status=1)["verdict"] == "inaccurate"
    assert Path("errors.png").read_bytes().startswith(b"\x89PNG")


def test_an_export_runs_with_iree_run_module_alone_and_compare_judges_it():
    refinterp("check", "p.mlir", "--export", "away", text=elementwise("arith.mulf", "tensor<?x3xbf16>", 2))
    assert "run.sh" in refinterp("compare", "away", status=2).stderr
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["away/run.sh"], check=True, capture_output=True, env={**os.environ, "PATH": path})
    assert report("compare", "away")["verdict"] == "exact"


def test_an_export_does_not_overwrite_a_case():
    write_case("case", ADD, [np.int32([1, 2])] * 2, actual=[np.int32([0, 0])])
    assert "overwrite" in refinterp("check", "case", "--export", "case", status=2).stderr
    assert Path("case/actual.npz").exists()


@pytest.mark.parametrize("name", ["module.mlir", "run.sh", "in.npz", "arg0.npy", "result0.npy"])
def test_an_export_overwrites_no_file_of_the_users(name):
    Path(name).write_text("mine")
    result = refinterp("check", "p.mlir", "--backend", "metal", "--export", ".", text=elementwise("arith.negf", "f64"), status=2)  # fmt: skip
    assert f"would overwrite {name}" in result.stderr
    assert Path(name).read_text() == "mine"


def test_an_export_keeps_the_cases_keys_and_replaces_an_earlier_export():
    for ticket in (1, 2):
        write_case("case", ADD, [np.int32([1, 2])] * 2, meta={"backend": "vmvx", "ticket": ticket})
        refinterp("check", "case", "--export", "away")
        assert json.loads(Path("away/case.json").read_text())["ticket"] == ticket


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_one_object_and_no_temporary_file(tmp_path, number):
    Path("p.mlir").write_text(ADD)
    Path("tmp").mkdir()
    spec = wrapped(tmp_path / "tools", before_compile="touch started; sleep 600")
    with subprocess.Popen(
        [sys.executable, "-m", "refinterp", "check", "p.mlir", "--backend", spec, "--json"],
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path / "tmp")},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job inherits SIG_IGN
    ) as process:
        while process.poll() is None and not Path("started").exists():
            time.sleep(0.05)
        process.send_signal(number)
        assert json.loads(process.stdout.read())["error"] == f"stopped by {number.name}"
    assert process.returncode == 128 + number
    assert not list(Path("tmp").iterdir())


def test_the_testing_module_needs_no_import_of_its_own():
    code = "import refinterp; print(refinterp.testing.assert_correct.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "assert_correct\n"


def test_run_imports_no_backend_and_a_closed_pipe_is_quiet():
    Path("p.mlir").write_text(ADD)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-X", "importtime", "-m", "refinterp", "run", "p.mlir", *PAIR]
    finished = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert finished.returncode == 141
    assert all(line.startswith("import time:") for line in finished.stderr.splitlines())
    assert not [name for name in ("refinterp.backends", "jinja2", "rich") if f" {name}" in finished.stderr]

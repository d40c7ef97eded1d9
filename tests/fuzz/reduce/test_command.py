"""`refinterp reduce`, on the real compiler with a bug put into it."""

import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from refinterp_fuzz.reduce import search

from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.cases.folder import write_case
from refinterp.cli import main
from refinterp.errors import MachineError
from tests.fuzz.toolchains import miscompiling, wrapped
from tests.oracle.programs import elementwise

PROGRAM = """
#id = affine_map<(i, j) -> (i, j)>
module {
  func.func @layer(%a: tensor<12x20xi8>, %b: tensor<20x9xi8>, %bias: tensor<12x9xi32>) -> (tensor<12x9xf32>, tensor<12x9xi32>) {
    %three = arith.constant 3 : i32
    %product = linalg.matmul ins(%a, %b : tensor<12x20xi8>, tensor<20x9xi8>) outs(%bias : tensor<12x9xi32>) -> tensor<12x9xi32>
    %empty = tensor.empty() : tensor<12x9xf32>
    %scaled = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
        ins(%product, %bias : tensor<12x9xi32>, tensor<12x9xi32>) outs(%empty : tensor<12x9xf32>) {
    ^bb0(%p: i32, %q: i32, %out: f32):
      %0 = arith.muli %p, %three : i32
      %1 = arith.xori %0, %q : i32
      %2 = arith.divsi %1, %three : i32
      %3 = arith.sitofp %2 : i32 to f32
      linalg.yield %3 : f32
    } -> tensor<12x9xf32>
    return %scaled, %product : tensor<12x9xf32>, tensor<12x9xi32>
  }
}"""


def reduce(folder, spec, *arguments):
    (folder / "layer.mlir").write_text(PROGRAM)
    words = [
        "reduce",
        folder / "layer.mlir",
        "--backend",
        spec,
        "--out",
        folder / "out",
        "--json",
        *arguments,
    ]
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture(scope="module")
def wrong_xor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xor")
    spec = miscompiling(folder / "tools", {"arith.xori": "arith.ori"})
    result = reduce(folder, spec, "--compile-flag=--iree-opt-const-eval=false")
    assert result.exit_code == 0, result.output
    return folder, json.loads(result.stdout)


def test_a_wrong_result_is_reduced_to_the_one_op_that_is_miscompiled(wrong_xor):
    folder, report = wrong_xor
    text = (folder / "out/dispatch.mlir").read_text()
    assert re.findall(r"arith\.(?!constant)\w+|linalg\.matmul", text) == ["arith.xori"]
    assert text.startswith("func.func @main(")
    assert (report["verdict"], report["cause"], report["flags"]) == ("mismatch", "arith.xori", [])
    assert report["lines"] == len(text.splitlines()) <= 9
    a, b = np.load(folder / "out/in.npz").values()
    assert a.shape == (1, 1)
    assert np.load(folder / "out/expected.npz")["result0"] == a ^ b
    assert np.load(folder / "out/actual.npz")["result0"] == a | b


def test_the_reduced_case_still_fails_under_check(wrong_xor):
    folder, report = wrong_xor
    assert (
        CliRunner().invoke(main, ["check", str(folder / "out"), "--backend", report["backend"]]).exit_code
        == 1
    )


def test_the_pasted_report_reproduces_the_bug_with_nothing_else(wrong_xor, tmp_path):
    folder, _ = wrong_xor
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (folder / "out/report.md").read_text(), re.DOTALL))
    (tmp_path / "module.mlir").write_text(blocks["mlir"])
    path = f"{folder / 'tools'}:{os.environ['PATH']}"
    pasted = partial(
        subprocess.run, ["sh", "-ec", blocks["sh"]], cwd=tmp_path, capture_output=True, text=True
    )
    assert pasted(env={"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}).returncode == 0
    faulty = pasted(env={"PATH": path})
    assert faulty.returncode == 1
    assert f"1x1xi32=[{np.load(folder / 'out/actual.npz')['result0'].item()}]" in faulty.stdout
    assert str(find_toolchain(None).compiler) not in blocks["sh"]


def test_the_report_of_a_local_build_says_so_and_not_where_it_is(wrong_xor):
    folder, _ = wrong_xor
    report = (folder / "out/report.md").read_text()
    assert report.startswith("# Mismatch on `llvm-cpu`:")
    assert "A local build" in report
    assert str(folder) not in report


def test_the_report_names_the_linker_without_its_folder(tmp_path):
    (tmp_path / "sincos.mlir").write_text("""
    func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
      %sin, %cos = math.sincos %x : tensor<1xf32>
      return %sin : tensor<1xf32>
    }""")
    CliRunner().invoke(main, ["reduce", str(tmp_path / "sincos.mlir"), "--out", str(tmp_path / "out")])
    assert "=IREE iree-lld -flavor gnu" in (tmp_path / "out/report.md").read_text()


def test_the_report_keeps_a_stacks_libraries_and_links_but_no_folders(tmp_path):
    crash = """
        echo "#0 0x1f fold() (/home/ada/lib/libfold.so+0x1f)"
        echo "#1 0x2e _start ($0+0x2e)"
        echo "see https://iree.dev/developers/ for a / b // c/d/e"
        kill -SEGV $$"""
    reduce(tmp_path, wrapped(tmp_path / "my tools", before_compile=crash))
    assert (
        "#0 0x1f fold() (libfold.so+0x1f)\n"
        "#1 0x2e _start (iree-compile+0x2e)\n"
        "see https://iree.dev/developers/ for a / b // c/d/e\n"
    ) in (tmp_path / "out/report.md").read_text()


def test_reducing_never_slips_from_one_failure_into_another(tmp_path):
    refuse = """
        if grep -q divsi "$1" && grep -q muli "$1"; then echo "error: cannot schedule" >&2; exit 1; fi
        echo "error: out of registers" >&2; exit 1"""
    report = json.loads(reduce(tmp_path, wrapped(tmp_path / "tools", before_compile=refuse)).stdout)
    text = (tmp_path / "out/dispatch.mlir").read_text()
    assert (report["verdict"], report["cause"]) == ("compile-error", "cannot schedule")
    assert set(re.findall(r"arith\.(?!constant)\w+|linalg\.matmul", text)) == {"arith.divsi", "arith.muli"}
    inputs, expected = (tmp_path / "out" / name for name in ("in.npz", "expected.npz"))
    judged = ["compare", tmp_path / "out/dispatch.mlir", "--inputs", inputs, "--outputs", expected]
    assert CliRunner().invoke(main, list(map(str, judged))).exit_code == 0


def test_a_program_that_passes_is_refused_and_nothing_is_written(tmp_path):
    result = reduce(tmp_path, "llvm-cpu")
    assert result.exit_code == 2
    assert "@layer does not fail on llvm-cpu" in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_original_is_never_overwritten(wrong_xor):
    case = str(wrong_xor[0] / "out")
    result = CliRunner().invoke(main, ["reduce", case, "--out", case])
    assert result.exit_code == 2
    assert "would overwrite" in result.stderr


@pytest.mark.parametrize("name", ["dispatch.mlir", "in.npz", "module.mlir", "report.md", "arg0.npy"])
def test_no_file_of_the_users_is_overwritten(tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")
    assert f"would overwrite {tmp_path / 'out' / name}" in reduce(tmp_path, "llvm-cpu").stderr
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_the_cases_other_keys_are_kept_and_an_earlier_reduction_is_replaced(tmp_path):
    spec = wrapped(tmp_path / "tools", before_compile='echo "error: no luck" >&2; exit 1')
    for ticket in (1, 2):
        meta = {"backend": "vmvx", "ticket": ticket}
        write_case(
            tmp_path / "case", elementwise("arith.negf", "tensor<1xf32>"), [np.float32([1])], meta=meta
        )
        words = ["reduce", tmp_path / "case", "--backend", spec, "--out", tmp_path / "out"]
        assert CliRunner().invoke(main, list(map(str, words))).exit_code == 0
        written = json.loads((tmp_path / "out/case.json").read_text())
        assert (written["ticket"], written["backend"]) == (ticket, spec)


def test_sigterm_keeps_the_smallest_program_so_far(tmp_path):
    (tmp_path / "layer.mlir").write_text(PROGRAM)
    # Once a smaller program has failed, the next compilation stops the reducer.
    stop = f"""
        if grep -q "still fails" {tmp_path}/log; then echo stop >> {tmp_path}/stops; kill -TERM $PPID; exec sleep 600; fi
        echo "error: no luck" >&2; exit 1"""
    words = [
        "reduce",
        "layer.mlir",
        "--out",
        "out",
        "--json",
        "--backend",
        wrapped(tmp_path / "tools", before_compile=stop),
    ]
    with (tmp_path / "log").open("w") as log:
        finished = subprocess.run(
            [sys.executable, "-m", "refinterp", *words],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=log,
            check=False,
        )
    report = json.loads(finished.stdout)
    assert (finished.returncode, report["error"], report["finished"]) == (143, "stopped by SIGTERM", False)
    assert (tmp_path / "stops").read_text() == "stop\n"  # nothing is compiled after the signal
    assert len((tmp_path / "out/dispatch.mlir").read_text().splitlines()) < len(PROGRAM.splitlines())


def test_a_failure_of_the_machine_is_reported_once_the_smallest_program_is_saved(tmp_path, monkeypatch):
    check_all, turns = search.check_all, iter(range(3))

    def until_the_disk_is_full(*arguments, **options):
        if next(turns, None) is None:
            raise MachineError("the disk is full")
        return check_all(*arguments, **options)

    monkeypatch.setattr(search, "check_all", until_the_disk_is_full)
    result = reduce(tmp_path, wrapped(tmp_path / "tools", before_compile='echo "error: no luck" >&2; exit 1'))
    assert (result.exit_code, "the disk is full" in result.stderr) == (2, True)
    assert len((tmp_path / "out/dispatch.mlir").read_text().splitlines()) < len(PROGRAM.splitlines())


@pytest.mark.parametrize("taken", ["out/b/report.md", "out/b", "out"])
def test_a_place_that_is_taken_is_found_out_before_any_work(tmp_path, taken):
    for name in "ab":
        write_case(tmp_path / "tree" / name, elementwise("arith.negf", "tensor<1xf32>"), [np.float32([1])])
    (tmp_path / taken).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / taken).write_text("mine")
    spec = wrapped(tmp_path / "tools", before_compile=f"touch {tmp_path}/worked; exit 1")
    result = CliRunner().invoke(
        main, ["reduce", str(tmp_path / "tree"), "--backend", spec, "--out", str(tmp_path / "out")]
    )
    assert (result.exit_code, str(tmp_path / taken) in result.stderr) == (2, True)
    assert not (tmp_path / "worked").exists()

"""`--backend @TOOLCHAIN`, `--baseline` and `--junit`, on the real compiler with faults put into its input."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from refinterp.backends import resolve
from refinterp.checking.baseline import baseline_spec
from tests.backends.programs import wrapped_build
from tests.cli.running import ADD, in_an_empty_folder, refinterp, report, strangers_case  # noqa: F401


def build(name, *edits):
    return wrapped_build(Path(name).absolute(), compiler="; ".join(f'sed -i "s/{e}/" "$1"' for e in edits))


@pytest.fixture
def tree():
    for op in ("addi", "muli", "xori"):
        strangers_case(f"tree/{op}", ADD.replace("addi", op), backend="vmvx:ukernels@./theirs")


OLD_BUG, NEW_BUG = "arith.addi/arith.subi", "arith.muli/arith.maxsi"


def test_an_old_bug_does_not_fail_the_run_and_each_case_keeps_its_preset(tree):
    old = build("old", OLD_BUG)
    checks = report("check", "tree", "--backend", f"@{old}", "--baseline", old)["checks"]
    assert {check["backend"] for check in checks} == {f"vmvx:ukernels@{old}"}
    assert [(c["verdict"], c["known"]) for c in checks] == [("mismatch", True), *[("exact", False)] * 2]


def test_a_new_bug_alone_fails_the_run_and_the_junit_file(tree):
    old, new = build("old", OLD_BUG), build("new", OLD_BUG, NEW_BUG)
    refinterp("check", "tree", "--backend", f"@{new}", "--baseline", old, "--junit", "out.xml", status=1)
    suite = ElementTree.parse("out.xml").getroot()
    marks = {case.get("classname"): [mark.tag for mark in case] for case in suite}
    assert marks == {"tree/addi": ["skipped"], "tree/muli": ["failure"], "tree/xori": []}
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")


def test_a_wrong_result_is_new_where_the_baseline_did_not_compile(tree):
    old, new = build("old", "arith.addi/arith.nonsense"), build("new", OLD_BUG)
    [check] = report("check", "tree/addi", "--backend", f"@{new}", "--baseline", old, status=1)["checks"]
    assert (check["known"], check["baseline"]) == (False, "compile-error")


@pytest.mark.parametrize("words", [("--baseline", "./nowhere"), ("--backend", "@./nowhere")])
def test_a_toolchain_that_is_missing_is_refused_once_and_before_any_work(words):
    for name in "ab":
        strangers_case(f"tree/{name}", backend="vmvx")
    result = refinterp("check", "tree", *words, status=2)
    assert (result.stdout, result.stderr.count(f"{words[0]}: unknown toolchain './nowhere'")) == ("", 1)


@pytest.mark.parametrize("command", ["check", "fuzz"])
@pytest.mark.parametrize("empty", ["", "@"])
def test_an_empty_baseline_is_refused(tree, command, empty):
    assert "needs a toolchain" in refinterp(command, "tree", "--baseline", empty, status=2).stderr


def test_a_baseline_that_holds_no_tools_is_an_error(tree):
    new = build("new", OLD_BUG)
    result = refinterp("check", "tree/addi", "--backend", f"@{new}", "--baseline", "./tree", status=2)
    assert "--baseline: " in result.stderr


def test_the_export_of_a_new_bug_is_right_on_the_baseline(tree):
    old, new = build("old"), build("new", NEW_BUG)
    refinterp("check", "tree/muli", "--backend", f"@{new}", "--export", "away", status=1)
    for tools, status in ((new, 1), (old, 0)):
        run = subprocess.run("away/run.sh", env={"PATH": f"{tools}:{os.defpath}"}, check=False)
        assert run.returncode == status


def test_junit_replaces_no_file_of_the_users(tree):
    Path("out.xml").write_text("<mine/>")
    refinterp("check", "tree", "--backend", "vmvx", "--junit", "out.xml", status=2)
    assert Path("out.xml").read_text() == "<mine/>"


def test_a_release_as_the_baseline_of_a_build_compiles_for_the_same_cpu():
    assert baseline_spec(resolve(f"llvm-cpu@{build('new')}"), "3.6.0") == "llvm-cpu:host@3.6.0"
    assert baseline_spec(resolve("llvm-cpu:O3"), "3.6.0") == "llvm-cpu:O3@3.6.0"


def test_a_case_that_is_refused_or_of_another_compiler_stops_no_other(tree):
    strangers_case("tree/board", backend="their-plugin")
    strangers_case("tree/jax", backend="xla")
    found = report("check", "tree", "--backend", f"@{build('new')}", status=2)
    assert [one["path"] for one in found["refused"]] == ["tree/board"]
    assert sorted(check["verdict"] for check in found["checks"]) == [*["exact"] * 3, "unsupported"]


def test_workers_give_the_same_report_as_one_process(tree):
    Path("tree/broken.mlir").write_text("func.func")
    words = ["check", "tree", "--backend", f"vmvx@{build('new', NEW_BUG)}", "--junit", "out.xml"]
    assert report(*words, "--workers", 2, status=2) == report(*words, "--workers", 1, status=2)


def test_cases_that_the_time_left_out_earn_no_pass():
    for number in range(6):
        strangers_case(f"tree/{number}", backend="vmvx")
    found = report("check", "tree", "--time", "0.001s", "--junit", "out.xml", status=3)
    assert [check["verdict"] for check in found["checks"]] == ["exact"] * 4
    assert (found["verdict"], found["unfinished"]) == ("inconclusive", ["tree/4", "tree/5"])
    assert ElementTree.parse("out.xml").getroot().get("errors") == "2"


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_reports_what_there_is(workers):
    for number in range(9):
        strangers_case(f"tree/{number}", ADD.replace("addi", "xori" if number == 8 else "addi"))
    stop = f'grep -q xori "$1" && kill $(cat {Path.cwd()}/pid) && sleep 60'
    spec = f"vmvx@{wrapped_build(Path('new').absolute(), compiler=stop)}"
    words = [sys.executable, "-m", "refinterp", "check", "tree", "--backend", spec, "--json"]
    with subprocess.Popen([*words, f"--workers={workers}"], stdout=subprocess.PIPE) as process:
        Path("pid").write_text(str(process.pid))
        found = json.load(process.stdout)
    assert (process.returncode, found["error"]) == (143, "stopped by SIGTERM")
    assert len(found["checks"]) >= 4
    assert sorted([*(c["path"] for c in found["checks"]), *found["unfinished"]]) == [
        f"tree/{n}" for n in range(9)
    ]

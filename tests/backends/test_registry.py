import json
import re
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import refinterp
from refinterp.backends import Choice, Limits, resolve
from refinterp.backends.probe import Status, probe
from refinterp.checking import Request, check_all
from refinterp.cli import main
from refinterp.errors import InputError
from tests.oracle.programs import elementwise

PLUGIN = '''
import os, time, refinterp
from dataclasses import dataclass
from refinterp.backends import Outcome

@dataclass
class Numpy:
    spec: str
    error: float
    accuracy = "cpu"
    device = "numpy itself"

    def execute(self, jobs):
        return [[self.run(*call.inputs) for call in job.calls] for job in jobs]

    def run(self, a, b, c):
        return Outcome(outputs=(a @ b + c + self.error,))

@dataclass
class Fragile:
    """It interprets, but dies or hangs on a program with some ops."""
    spec: str
    accuracy = "cpu"

    def execute(self, jobs):
        return [[self.run(job.entry.text, call) for call in job.calls] for job in jobs]

    def run(self, text, call):
        if "arith.xori" in text:
            print("no xor unit", flush=True)
            os.abort()
        if "arith.ori" in text:
            time.sleep(600)
        if "arith.andi" in text:
            raise KeyError("a slip")
        return Outcome(outputs=refinterp.run(text, call.inputs))

def create(choice):
    if choice.preset == "fragile":
        return Fragile(choice.spec)
    choice.require_preset(["off-by-one"])
    return Numpy(choice.spec, 1 if choice.preset else 0)
'''


# The example in the manual of 0.1.0, which must keep working. Here the compiler gets subtraction wrong.
FIRST_MANUAL = """
from dataclasses import dataclass
from refinterp.backends import Choice, Outcome
from refinterp.verdict import Verdict
import refinterp

class my_compiler:
    def run(text, name, inputs):
        return refinterp.run(text.replace("arith.subi", "arith.addi"), inputs, function=name)

@dataclass
class Mine:
    spec: str
    accuracy = "cpu"

    def execute(self, jobs):
        return [[self.run(job.entry, call) for call in job.calls] for job in jobs]

    def run(self, entry, call):
        if entry.name != "main":
            return Outcome(verdict=Verdict.UNSUPPORTED, message="only @main")
        return Outcome(outputs=my_compiler.run(entry.text, entry.name, call.inputs))

def create(choice: Choice):
    choice.require_preset([])
    return Mine(choice.spec)
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "toy_backend.py").write_text(PLUGIN)
    (tmp_path / "my_package.py").write_text(FIRST_MANUAL)
    info = tmp_path / "toy-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[refinterp.backends]\ntoy = toy_backend:create\nmine = my_package:create\ngone = no_such_module:create\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("toy_backend", "my_package"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("spec", "parts"),
    [
        ("vmvx", ("vmvx", None, None)),
        ("llvm-cpu:O3@3.4.0", ("llvm-cpu", "O3", "3.4.0")),
        ("cuda@./me@work/b:2", ("cuda", None, "./me@work/b:2")),
    ],
)
def test_a_spec_has_three_parts(spec, parts):
    choice = Choice.parse(spec)
    assert (choice.name, choice.preset, choice.toolchain, choice.spec) == (*parts, spec)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("", r"NAME\[:PRESET\]"),
        ("llvm-cpu@", r"NAME\[:PRESET\]"),
        ("llvm", "unknown backend 'llvm'; choose from: llvm-cpu, vmvx, vulkan"),
        ("llvm-cpu:fast", "no preset 'fast'; choose from: .*data-tiling"),
        ("metal:fast", "it has none"),
        ("cuda:gfx942", "choose from: .*sm_80"),
        ("cuda:sm_1", "choose from: .*sm_80"),
        ("hip:gfx1", "choose from: .*gfx942"),
        ("llvm-cpu@latest", r"known releases: .*3\.6\.0"),
        ("llvm-cpu@./no/such/build", "neither a folder nor a release"),
    ],
)
def test_a_bad_spec_is_refused_with_the_choices(spec, message):
    with pytest.raises(InputError, match=message):
        resolve(spec)


def test_another_package_adds_a_backend(plugin):
    found = probe("toy")
    assert (found.status, found.detail) == (Status.EXECUTES, "numpy itself")
    with pytest.raises(InputError, match=r"choose from: .*toy"):
        resolve("tyo")


def test_a_plugin_that_raises_is_listed_as_broken_and_the_list_goes_on(plugin, tmp_path):
    (tmp_path / "toy_backend.py").write_text(PLUGIN.replace("a @ b + c + self.error", "{}['a slip']"))
    result = CliRunner().invoke(main, ["backends", "toy", "mine", "--json"])
    toy, mine = json.loads(result.stdout)["backends"]
    assert (toy["status"], toy["detail"]) == ("broken", "its code raised KeyError('a slip')")
    assert (mine["status"], result.exit_code) == ("executes", 0)


def test_the_plugin_of_the_first_manual_works_and_its_failure_can_be_reproduced(
    plugin, tmp_path, monkeypatch
):
    monkeypatch.setenv("REFINTERP_CACHE", str(tmp_path / "cache"))
    right, wrong = (elementwise(f"arith.{op}", "tensor<2xi32>", 2) for op in ("addi", "subi"))
    mine = [resolve("mine")]
    assert refinterp.check(right, backends=mine).verdict == "exact"
    assert refinterp.check(right.replace("@main", "@other"), backends=mine).verdict == "unsupported"
    (tmp_path / "p.mlir").write_text(wrong)
    first = CliRunner().invoke(main, ["check", f"{tmp_path}/p.mlir", "--backend", "mine"])
    folder, words = re.search(r"cd (.*)\n *refinterp (.*)", first.output).groups()
    monkeypatch.chdir(folder)
    again = CliRunner().invoke(main, words.split())
    assert (first.exit_code, again.exit_code) == (1, 1)
    assert "MISMATCH" in again.output


def test_a_plugins_crash_and_hang_are_verdicts_of_their_own_programs(plugin):
    programs = [elementwise(f"arith.{op}", "tensor<2xi32>", 2) for op in ("xori", "addi", "ori")]
    requests = [Request(refinterp.load(text).entry(), ((np.int32([1, 2]),) * 2,)) for text in programs]
    checks = check_all(requests, resolve("toy:fragile", limits=Limits(seconds=1)))
    assert [check.verdict for check in checks] == ["crash", "exact", "timeout"]
    assert "SIGABRT\n  no xor unit" in checks[0].describe()


def test_a_plugins_exception_is_no_finding(plugin):
    with pytest.raises(KeyError, match="a slip"):
        refinterp.check(elementwise("arith.andi", "tensor<2xi32>", 2), backends=[resolve("toy:fragile")])


def test_a_plugins_crash_is_reduced_and_its_report_reproduces_it(plugin, tmp_path):
    (
        tmp_path / "p.mlir"
    ).write_text("""func.func @main(%a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
      %0 = arith.addi %a, %b : tensor<2xi32>
      %1 = arith.xori %0, %b : tensor<2xi32>
      return %1 : tensor<2xi32>
    }""")
    out = tmp_path / "out"
    CliRunner().invoke(main, ["reduce", f"{tmp_path}/p.mlir", "--backend", "toy:fragile", "--out", str(out)])
    assert re.findall(r"arith\.\w+i\b", (out / "dispatch.mlir").read_text()) == ["arith.xori"]
    assert "refinterp check . --backend toy:fragile" in (out / "report.md").read_text()


def test_the_probe_notices_a_wrong_answer(plugin):
    assert probe("toy:off-by-one").status is Status.BROKEN


def test_a_plugin_that_names_no_accuracy_table_is_told_the_choices(plugin, monkeypatch):
    monkeypatch.setattr("toy_backend.Numpy.accuracy", "npu")
    with pytest.raises(InputError, match="'npu'; choose from: cpu, vulkan, cuda"):
        refinterp.check(elementwise("arith.negf", "tensor<1xf32>"), backends="toy")


def test_a_plugin_that_does_not_load_is_missing(plugin):
    found = probe("gone")
    assert found.status is Status.MISSING
    assert "no_such_module" in found.detail


def test_the_command_says_what_runs():
    result = CliRunner().invoke(main, ["backends", "vmvx", "llvm-cpu:riscv64", "--json"])
    report = json.loads(result.stdout)
    assert [row["status"] for row in report["backends"]] == ["executes", "compiles only"]
    assert report["releases"]["known"][-1] in report["releases"]["installed"]
    assert CliRunner().invoke(main, ["backends", "vmxv"]).exit_code == 2

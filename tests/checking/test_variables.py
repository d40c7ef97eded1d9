"""What a function leaves in globals and variables is among its results."""

import json
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

import refinterp
from refinterp.backends import Call, Job, Outcome, resolve
from refinterp.backends.expectation import Expectation
from refinterp.backends.iree.export import MANIFEST, export
from refinterp.backends.iree.reproducer import SCRIPT
from refinterp.checking import Request, check_all
from refinterp.errors import InputError
from refinterp.verdict import Verdict
from tests.backends.programs import wrapped_build

T = "tensor<3xi32>"
# Each returns the old total, and keeps the total plus the argument.
UTIL = f"""util.global private mutable @calls = 6 : i32
util.global private mutable @only_read = dense<0> : {T}
util.global private mutable @total = dense<10> : {T}
func.func private @count() {{
  %calls = util.global.load @calls : i32
  %one = arith.constant 1 : i32
  %more = arith.addi %calls, %one : i32
  util.global.store %more, @calls : i32
  return
}}
func.func @main(%x: {T}) -> {T} {{
  %total = util.global.load @total : {T}
  %zeros = util.global.load @only_read : {T}
  %sum = arith.addi %total, %x : {T}
  %place = util.global.address @total : !util.ptr<{T}>
  util.global.store.indirect %sum, %place : {T} -> !util.ptr<{T}>
  func.call @count() : () -> ()
  %old = arith.addi %total, %zeros : {T}
  return %old : {T}
}}"""
ML_PROGRAM = f"""ml_program.global private mutable @total(dense<10> : {T}) : {T}
func.func @main(%x: {T}) -> {T} {{
  %old = ml_program.global_load @total : {T}
  %sum = arith.addi %old, %x : {T}
  ml_program.global_store @total = %sum : {T}
  return %old : {T}
}}"""
TOSA = f"""tosa.variable @total = dense<10> : {T}
func.func @main(%x: {T}) -> {T} {{
  %old = tosa.variable_read @total : {T}
  %sum = tosa.add %old, %x : ({T}, {T}) -> {T}
  tosa.variable_write @total, %sum : {T}
  return %old : {T}
}}"""
SOMETIMES = """util.global private mutable @last : tensor<?xi32>
func.func @main(%x: tensor<?xi32>, %keep: i1) -> tensor<?xi32> {
  scf.if %keep {
    util.global.store %x, @last : tensor<?xi32>
  }
  return %x : tensor<?xi32>
}"""
X, OLD, NEW = np.int32([1, 2, 3]), np.int32([10, 10, 10]), np.int32([11, 12, 13])
RESULTS = {UTIL: [OLD, np.int32(7), NEW], ML_PROGRAM: [OLD, NEW], TOSA: [OLD, NEW]}


def listed(arrays):
    return [array.tolist() for array in arrays]


@pytest.mark.parametrize("text", RESULTS, ids=["util", "ml_program", "tosa"])
def test_written_globals_follow_the_returned_values_in_the_order_of_their_definitions(text):
    assert listed(refinterp.run(text, [X])) == listed(RESULTS[text])


@pytest.mark.parametrize("spec", ["vmvx", "llvm-cpu@20240828.999"])
def test_each_call_on_a_backend_starts_from_the_initial_values(spec):
    calls = {text: Call((X,), tuple(array.shape for array in arrays)) for text, arrays in RESULTS.items()}
    jobs = [Job(refinterp.load(text).entry(), (call, call)) for text, call in calls.items()]
    for outcomes, arrays in zip(resolve(spec).execute(jobs), RESULTS.values(), strict=True):
        assert [listed(outcome.outputs) for outcome in outcomes] == [listed(arrays)] * 2


def test_a_compiler_that_loses_the_store_is_caught(tmp_path):
    build = wrapped_build(tmp_path, compiler='sed -i /global_store/d "$1"')
    (check,) = refinterp.check(ML_PROGRAM, [X], f"vmvx@{build}")
    assert check.verdict is Verdict.MISMATCH
    assert listed(check.actual) == listed([OLD, OLD])


@pytest.mark.parametrize(("keep", "left"), [(True, [1, 2, 3]), (False, [])])
def test_a_global_that_never_gets_a_shape_is_empty(keep, left):
    (check,) = refinterp.check(SOMETIMES, [X, np.bool_(keep)], "vmvx")
    assert check.verdict is Verdict.EXACT
    assert listed(check.actual) == [[1, 2, 3], left]


def test_a_global_whose_initial_value_is_made_up_is_judged():
    (check,) = refinterp.check(ML_PROGRAM.replace("dense<10>", "dense_resource<lost>"), [X], "vmvx")
    old, new = check.expected
    assert check.verdict is Verdict.EXACT
    assert new.tolist() == (old + X).tolist()


def test_compare_judges_the_globals_or_says_that_it_did_not():
    assert refinterp.compare(TOSA, [X], {"old": OLD, "total": NEW}).verdict is Verdict.EXACT
    assert refinterp.compare(TOSA, [X], [OLD, OLD]).verdict is Verdict.MISMATCH
    returned = refinterp.compare(TOSA, [X], [OLD])
    assert returned.verdict is Verdict.EXACT
    assert returned.notes == ("what is left in @total is not among the outputs, and was not judged",)
    with pytest.raises(InputError, match="result2 is missing"):
        refinterp.compare(UTIL, [X], RESULTS[UTIL][:2])


@pytest.mark.parametrize(("expected", "complaints"), [(OLD, 0), (NEW, 1)])
def test_a_case_that_expects_only_the_returned_values_is_still_weighed(tmp_path, expected, complaints):
    (tmp_path / "dispatch.mlir").write_text(TOSA)
    np.savez(tmp_path / "in.npz", arg0=X)
    np.savez(tmp_path / "expected.npz", result0=expected)
    (check,) = refinterp.check(tmp_path, backends="vmvx")
    assert check.verdict is Verdict.EXACT
    assert "holds only the returned values" in check.notes[0]
    assert sum("outside the reference's bounds" in note for note in check.notes) == complaints


def test_an_export_of_only_the_returned_values_is_still_judged(tmp_path):
    backend = resolve("vmvx")
    export(
        backend,
        refinterp.load(TOSA).entry().without_variables(),
        Call((X,), ((3,),)),
        tmp_path,
        Expectation(),
    )
    assert len(json.loads((tmp_path / MANIFEST).read_text())["results"]) == 1
    path = {"PATH": f"{backend.compiler.toolchain.runner.parent}:/usr/bin:/bin"}
    subprocess.run(tmp_path / SCRIPT, env=path, check=True)
    assert refinterp.compare(TOSA, [X], tmp_path).verdict is Verdict.EXACT


@dataclass
class Returning:
    """Another package's backend, which knows nothing of globals."""

    array: np.ndarray
    spec = "returning"
    accuracy = "cpu"

    def execute(self, jobs):
        return [[Outcome((self.array,)) for _ in job.calls] for job in jobs]


@pytest.mark.parametrize(("array", "verdict"), [(OLD, Verdict.INCONCLUSIVE), (NEW, Verdict.MISMATCH)])
def test_a_backend_that_leaves_the_globals_out_earns_no_pass(array, verdict):
    (check,) = check_all([Request(refinterp.load(TOSA).entry(), ((X,),))], Returning(array))
    assert check.verdict is verdict
    assert "@total is not among the outputs" in check.summary

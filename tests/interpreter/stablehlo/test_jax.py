"""Programs as JAX writes them, held to JAX's own results, and run on XLA and on IREE."""

import math
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.isolated import Isolated
from refinterp.errors import InputError, UndefinedBehaviorError
from refinterp.verdict import Verdict
from tests.locate.models import located


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jax")
    subprocess.run([sys.executable, Path(__file__).with_name("jax_programs.py"), folder], check=True)
    return folder


@pytest.fixture(scope="module")
def xla():
    return resolve("xla")


def test_the_reference_is_what_jax_gives(cases):
    folders = sorted(cases.glob("*-*"))
    assert len(folders) > 10
    for folder in folders:
        for got, wanted in zip(refinterp.run(folder), np.load(folder / "expected.npz").values(), strict=True):
            np.testing.assert_array_equal(got, wanted, folder.name)


def test_a_transformer_block_passes_and_a_damaged_one_does_not(cases, xla):
    block = cases / "transformer"
    assert [check.verdict for check in refinterp.check(block, backends=[xla, "llvm-cpu"]).checks] == [
        Verdict.ROUNDING
    ] * 2
    damaged = (block / "dispatch.mlir").read_text().replace("stablehlo.tanh", "stablehlo.sine")
    assert refinterp.compare(block, outputs=refinterp.run(damaged, block / "in.npz")).verdict.failed


def test_locate_on_xla_names_the_damaged_op_and_no_other(cases, tmp_path, monkeypatch):
    execute, block = Isolated.execute, cases / "transformer"

    def damaging(backend, jobs):
        (job,) = jobs
        text = job.entry.text.replace("stablehlo.tanh", "stablehlo.sine")
        return execute(backend, [replace(job, entry=refinterp.load(text).entry())])

    monkeypatch.setattr(Isolated, "execute", damaging)
    report = located(
        tmp_path, block / "dispatch.mlir", np.load(block / "in.npz").values(), "--backend", "xla"
    )
    (wrong,) = (row for row in report["dispatches"] if row["verdict"] not in ("exact", "rounding"))
    assert (report["ending"], wrong["dispatch"]) == ("miscompiled", "stablehlo.tanh")
    assert refinterp.compare(wrong["case"]).verdict.failed
    text = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = stablehlo.negate %x : tensor<2xf32>
      %z = stablehlo.tanh %y : tensor<2xf32>
      return %z : tensor<2xf32>
    }"""
    assert refinterp.blame(text, [np.float32([1, 2])], "xla").node.op_type == "stablehlo.tanh"


def test_locate_on_iree_ends_at_the_importer_and_names_the_op(tmp_path):
    """IREE 3.14 ranks unsigned integers as if they had a sign."""
    text = """func.func @main(%x: tensor<4xui8>) -> (tensor<1xui8>, tensor<1xi32>) {
      %y = stablehlo.not %x : tensor<4xui8>
      %top, %at = chlo.top_k(%y, k = 1) : tensor<4xui8> -> (tensor<1xui8>, tensor<1xi32>)
      return %top, %at : tensor<1xui8>, tensor<1xi32>
    }"""
    report = located(tmp_path, text, [np.uint8([1, 200, 3, 250])])
    assert (report["ending"], report["first_wrong"]["dispatch"]) == ("importer", "chlo.top_k")
    assert refinterp.check(report["first_wrong"]["case"]).verdict is Verdict.MISMATCH
    found = refinterp.blame(text, [np.uint8([1, 200, 3, 250])])
    assert (found.importer, found.node.op_type) == (True, "chlo.top_k")
    assert found.pass_ in found.finding


def test_locate_on_xla_takes_along_what_a_region_uses_and_calls(tmp_path):
    text = """func.func @main(%x: tensor<2xi32>, %which: tensor<i1>) -> (tensor<2xi32>, tensor<2xi32>) {
      %ten = stablehlo.constant dense<10> : tensor<2xi32>
      %y = call @twice(%x) : (tensor<2xi32>) -> tensor<2xi32>
      %r = "stablehlo.if"(%which) ({
        %sum = stablehlo.add %y, %ten : tensor<2xi32>
        %z = func.call @twice(%sum) : (tensor<2xi32>) -> tensor<2xi32>
        stablehlo.return %z : tensor<2xi32>
      }, {
        stablehlo.return %x : tensor<2xi32>
      }) : (tensor<i1>) -> tensor<2xi32>
      return %r, %ten : tensor<2xi32>, tensor<2xi32>
    }
    func.func private @twice(%a: tensor<2xi32>) -> tensor<2xi32> {
      %r = stablehlo.add %a, %a : tensor<2xi32>
      return %r : tensor<2xi32>
    }"""
    report = located(tmp_path, text, [np.int32([1, 2]), np.True_], "--backend", "xla")
    assert (report["ending"], report["output_error"]) == ("no-fault", 0)
    assert [row["dispatch"] for row in report["dispatches"]] == [
        "stablehlo.constant",
        "@twice",
        "stablehlo.if",
    ]


@pytest.mark.parametrize("name", ["export.mlir", "export.mlirbc", "export.bin"])
def test_each_form_of_an_export_is_read(cases, name):
    x = np.linspace(-1, 2, 12, dtype=np.float32).reshape(4, 3)
    program = refinterp.load(cases / name)
    wanted = np.vectorize(math.erf)(x).reshape(2, 6).sum(1)
    np.testing.assert_allclose(refinterp.run(program, [x])[0], wanted, 1e-5)
    with pytest.raises(UndefinedBehaviorError, match="Division had remainder 1"):
        refinterp.run(program, [x[:3]])


def test_a_damaged_export_is_refused(cases):
    with pytest.raises(InputError, match="serialized StableHLO is cut short"):
        refinterp.load((cases / "export.mlirbc").read_bytes()[:200])


def test_made_up_sizes_meet_an_exports_assertions(cases, xla):
    (check,) = refinterp.check(cases / "export.mlir", backends=[xla]).checks
    assert check.verdict.passed
    assert len(check.inputs[0]) > 2


def test_xla_runs_a_function_of_any_name_on_narrow_integers(xla):
    text = """func.func @twice(%a: tensor<3xi4>) -> tensor<3xi4> {
      %r = call @main(%a) : (tensor<3xi4>) -> tensor<3xi4>
      return %r : tensor<3xi4>
    }
    func.func private @main(%a: tensor<3xi4>) -> tensor<3xi4> {
      %r = stablehlo.add %a, %a : tensor<3xi4>
      return %r : tensor<3xi4>
    }"""
    (check,) = refinterp.check(text, [[-3, 1, 5]], [xla]).checks
    assert (check.verdict, check.actual[0].tolist()) == (Verdict.EXACT, [-6, 2, -6])


@pytest.mark.parametrize(
    ("op", "type_", "verdict"),
    [
        ("math.cbrt", "tensor<2xf32>", Verdict.UNSUPPORTED),
        ("stablehlo.cbrt", "tensor<2xcomplex<f32>>", Verdict.COMPILE_ERROR),
    ],
)
def test_what_xla_does_not_take(xla, op, type_, verdict):
    text = f"func.func @main(%a: {type_}) -> {type_} {{\n%r = {op} %a : {type_}\nreturn %r : {type_}\n}}"
    assert refinterp.check(text, backends=[xla]).verdict is verdict


SHARDED = """module {
  sdy.mesh @mesh = <["x"=2]> {stablehlo.mesh = {axes = [{name = "x", size = 2 : i64}]}}
  func.func @main(%a: tensor<4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"x", ?}]>, user.name = "a"})
      -> (tensor<4xi32> {jax.result_info = "", sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
    %b = stablehlo.add %a, %a {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}]>]>} : tensor<4xi32>
    %c = sdy.sharding_constraint %b <@mesh, [{"x"}]> : tensor<4xi32>
    %d = stablehlo.multiply %c, %a : tensor<4xi32>
    return %d : tensor<4xi32>
  }
}"""


def test_shardings_change_no_value_and_iree_earns_no_pass_without_them(xla):
    program = refinterp.load(SHARDED)
    assert "shardings" in program.notes[0]
    on_xla, on_iree = refinterp.check(program, [[1, 2, 3, -4]], [xla, "vmvx"])
    assert (on_xla.verdict, on_xla.expected[0].tolist()) == (Verdict.EXACT, [2, 8, 18, 32])
    assert on_iree.verdict is Verdict.UNSUPPORTED


def test_an_sdy_op_that_changes_values_is_refused():
    with pytest.raises(InputError, match=r":6: .*sdy\.all_reduce"):
        refinterp.load(SHARDED.replace("sdy.sharding_constraint", 'sdy.all_reduce {"x"}'))


def test_a_flag_reaches_xla(cases):
    with pytest.raises(InputError, match="xla_no_such_flag"):
        refinterp.check(cases / "pad-0", backends="xla", flags="--xla_no_such_flag=1")


@pytest.mark.parametrize(("shape", "dimensions"), [((2,), []), ((2, 1), [1])])
def test_a_reduction_of_one_element_need_not_use_its_start(xla, shape, dimensions):
    type_ = f"tensor<{'x'.join(map(str, shape))}xi32>"
    text = f"""func.func @main(%x: {type_}) -> tensor<2xi32> {{
      %five = stablehlo.constant dense<5> : tensor<i32>
      %r = stablehlo.reduce(%x init: %five) applies stablehlo.maximum across dimensions = {dimensions}
        : ({type_}, tensor<i32>) -> tensor<2xi32>
      return %r : tensor<2xi32>
    }}"""
    x = np.int32([1, 9]).reshape(shape)
    assert refinterp.run(text, [x])[0].tolist() == [5, 9]
    assert not refinterp.check(text, [x], [xla]).verdict.failed
    assert refinterp.compare(text, [x], [np.int32([5, 5])]).verdict is Verdict.MISMATCH

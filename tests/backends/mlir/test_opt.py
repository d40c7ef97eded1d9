from pathlib import Path

import pytest

from tests.backends.mlir.passes import IN_PLACE, faulty_build, script, twice
from tests.cli.running import in_an_empty_folder, refinterp, report, strangers_case  # noqa: F401

FUSION = ["--backend", "opt", "--compile-flag=--affine-loop-fusion"]
PIPELINE = "--compile-flag=--pass-pipeline=builtin.module(canonicalize,func.func(affine-loop-fusion,affine-scalrep),lower-affine)"


def test_a_real_miscompile_is_caught_and_its_case_replays():
    [check] = report("check", "p.mlir", *FUSION, text=IN_PLACE, status=1)["checks"]
    assert check["verdict"] == "mismatch"
    assert report("check", check["case"], status=1)["checks"][0]["backend"] == "opt"
    assert (
        report("check", "p.mlir", "--backend", "opt", "--compile-flag=--lower-affine")["verdict"] == "exact"
    )


@pytest.mark.parametrize("spec", ["opt", "opt@/usr/lib/llvm-22"])
def test_blame_finds_the_pass_inside_a_pipeline(spec):
    found = report("blame", "p.mlir", "--backend", spec, PIPELINE, text=IN_PLACE, status=1)
    assert found["pass"] == "affine-loop-fusion"


def test_reduce_cuts_a_pipeline_down_to_the_guilty_pass():
    refinterp("reduce", "p.mlir", "--backend", "opt", PIPELINE, "--out", "small", text=IN_PLACE)
    assert (
        '"--pass-pipeline=builtin.module(func.func(affine-loop-fusion))"'
        in Path("small/case.json").read_text()
    )


def test_reduce_drops_the_passes_that_do_not_matter():
    refinterp("reduce", "p.mlir", *FUSION, "--compile-flag=--cse", "--out", "small", text=IN_PLACE)
    assert "--cse" not in Path("small/case.json").read_text()
    assert report("check", "small", status=1)["verdict"] == "mismatch"


def test_a_campaign_runs_on_it():
    refinterp("fuzz", "c", "--backend", "opt", "--compile-flag=--cse", "--cases", 3, "--workers", 1)
    assert report("status", "c")["cases"] == 3


def test_a_build_of_ones_own_is_used():
    assert report("check", "p.mlir", "--backend", faulty_build(), "--compile-flag=--cse", text=twice(), status=1)["verdict"] == "mismatch"  # fmt: skip


def test_a_tool_that_dies_is_a_crash():
    script("my-opt", "#!/bin/sh\nkill -SEGV $$\n")
    found = report(
        "check", "p.mlir", "--backend", "opt@./my-opt", "--compile-flag=--cse", text=twice(), status=1
    )
    assert found["verdict"] == "crash"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--compile-flag=--no-such-pass"], "no-such-pass"),
        (["--compile-flag=--pass-pipeline=builtin.module(no-such-pass)"], "no-such-pass"),
        (["--compile-flag=--cse=depth=2"], "depth"),
        (["--compile-flag=-o=x"], "cannot be a compile flag"),
        ([], "opt needs passes"),
    ],
)
def test_a_slip_in_the_passes_is_bad_usage(flags, words):
    assert words in report("check", "p.mlir", "--backend", "opt", *flags, text=twice(), status=2)["error"]


def test_ir_that_cannot_be_interpreted_earns_no_pass():
    arguments = ["--backend", "opt@/usr/lib/llvm-22", "--compile-flag=--convert-to-llvm"]
    assert (
        report("check", "p.mlir", *arguments, text=twice(type_="i32"), status=3)["verdict"] == "inconclusive"
    )


@pytest.mark.parametrize(
    "meta",
    [
        {"backend": "opt@./build", "flags": ["--cse"]},
        {"backend": "mlir@./build"},
        {"backend": "cmd@./build/bin/mlir-opt"},
        {"backend": "opt", "flags": ["--snapshot-op-locations=filename=ran"]},
        {"backend": "opt", "flags": ["--pass-pipeline=builtin.module(snapshot-op-locations{filename=ran})"]},
    ],
)
def test_a_stored_case_names_no_tool_and_no_file(meta):
    script("build/bin/mlir-opt", f"#!/bin/sh\ntouch {Path('ran').absolute()}\n")
    assert "if you trust it" in report("check", strangers_case(**meta), status=2)["error"]
    assert not Path("ran").exists()


def test_threads_that_scatter_into_one_slice_do_not_race():
    text = """func.func @f(%new: tensor<2x4xi32>, %at: tensor<2x1xi32>, %table: tensor<3x4xi32>) -> tensor<3x4xi32> {
      %r = iree_linalg_ext.scatter {lowering_config = #iree_gpu.lowering_config<{thread = [1, 2]}>}
          dimension_map = [0] unique_indices(true) ins(%new, %at : tensor<2x4xi32>, tensor<2x1xi32>) outs(%table : tensor<3x4xi32>) {
      ^bb0(%x: i32, %old: i32): iree_linalg_ext.yield %x : i32 } -> tensor<3x4xi32>
      return %r : tensor<3x4xi32>
    }"""
    tiling = "--compile-flag=--pass-pipeline=builtin.module(func.func(iree-codegen-gpu-apply-tiling-level{tiling-level=thread}))"
    assert report("check", "p.mlir", "--backend", "opt", tiling, text=text)["verdict"] == "exact"


@pytest.mark.parametrize(
    "op", ["affine.apply affine_map<(i)[n] -> (i * 4096 * n + n)>(%a)[%b]", "affine.linearize_index [%a, %b, %a] by (%b, %b) : index"]
)  # fmt: skip
def test_an_affine_op_may_be_lowered_to_arithmetic_that_must_not_overflow(op):
    text = f"func.func @f(%a: index, %b: index) -> index {{\n%r = {op}\nreturn %r : index\n}}"
    flags = ["--compile-flag=--affine-expand-index-ops", "--compile-flag=--lower-affine"]
    assert report("check", "p.mlir", "--backend", "opt", *flags, text=text)["verdict"] == "exact"


def test_a_constant_that_upstream_has_bufferized_is_read():
    text = """func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
      %c = arith.constant dense<[5, 7]> : tensor<2xi32>
      %r = linalg.add ins(%x, %c : tensor<2xi32>, tensor<2xi32>) outs(%x : tensor<2xi32>) -> tensor<2xi32>
      return %r : tensor<2xi32>
    }"""
    options = ["--backend", "opt@/usr/lib/llvm-22", "--compile-flag=--one-shot-bufferize"]
    assert report("check", "p.mlir", *options, text=text)["verdict"] == "exact"

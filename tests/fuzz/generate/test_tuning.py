"""Drawn flags and lowering configurations, held against the real compiler."""

import json

from click.testing import CliRunner
from refinterp_fuzz.generate import Options, generate_case
from refinterp_fuzz.generate.tuning import Tuner
from refinterp_fuzz.generate.tuning.flags import KNOBS

from refinterp.backends import resolve
from refinterp.checking import Request, check_all
from refinterp.cli import main
from refinterp.trust.flags import flags_objection

TUNED = Options(only=("tuned", "dispatch", "matmul", "conv", "pool", "reduce", "f32"))


def test_every_flag_is_harmless_and_the_compiler_takes_it():
    compiler = resolve("llvm-cpu").compiler
    for place in range(4):
        flags = [f"--iree-{knob.name}={(knob.values.split() * 4)[place]}" for knob in KNOBS]
        assert flags_objection(flags) is None
        finished, _ = compiler.trial(*flags, "--compile-to=input")
        assert finished.ok, finished.output


def test_flags_yield_to_the_preset_the_user_and_what_the_compiler_lacks():
    backend = resolve("llvm-cpu:O3", flags=["--iree-dispatch-creation-data-tiling=false"])
    refused = ["--iree-no-such-flag=true", "--iree-llvmcpu-vector-pproc-strategy=none-such"]
    drawn = ["--iree-opt-level=O2", "--iree-opt-data-tiling=true", *refused, "--iree-opt-const-eval=false"]
    assert backend.open_flags(drawn) == ("--iree-opt-const-eval=false",)


def test_one_block_of_cases_in_four_shares_a_combination_of_flags():
    tuner = Tuner(0, Options(), resolve("vmvx"))
    flags = [tuner.flags(index) for index in range(512)]
    assert [index for index in range(0, 512, 64) if flags[index]] == [192, 448]
    assert len(set(flags)) == 3 and len(flags[192]) >= 3
    assert not any("llvmcpu" in flag for flag in flags[192] + flags[448])
    assert Tuner(0, Options(only=("untuned",)), resolve("vmvx")).flags(192) == ()
    assert Tuner(0, TUNED, resolve("opt")).flags(0) == ()


def test_the_compiler_follows_the_drawn_tiles_and_the_results_stay_right():
    backend = resolve("llvm-cpu")
    cases = [Tuner(0, TUNED, backend).tiled(index, generate_case(0, index, TUNED)) for index in range(20)]
    tiled = [case for case in cases if "compilation_info" in case.text]
    checks = check_all([Request(case.entry, case.input_sets) for case in tiled], backend)
    assert all(check.verdict.passed and not check.notes for check in checks)
    for case, check in zip(tiled, checks, strict=True):
        assert f"pipeline<{check.outcome.pipelines[0]}>" in case.text
    assert len({check.outcome.pipelines[0] for check in checks}) == 2


def test_another_code_generator_gets_no_tiles():
    tuner = Tuner(0, TUNED, resolve("vmvx"))
    cases = [generate_case(0, index, TUNED) for index in range(6)]
    assert [tuner.tiled(index, case) for index, case in enumerate(cases)] == cases


def test_generate_writes_tuned_cases_that_replay(tmp_path):
    command = ["generate", "--only", "tuned,dispatch,matmul,f32", "--cases", "2", "--out", str(tmp_path)]
    assert CliRunner().invoke(main, command).exit_code == 0
    meta = json.loads((tmp_path / "0-000001/case.json").read_text())
    assert meta["backend"] == "llvm-cpu" and len(meta["flags"]) >= 3
    assert any("lowering_config" in path.read_text() for path in tmp_path.glob("*/dispatch.mlir"))
    result = CliRunner().invoke(main, ["check", str(tmp_path)])
    assert result.exit_code == 0, result.output

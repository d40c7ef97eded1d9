"""Each way for a compiler or its code to fail has its verdict, and is held against no other job."""

import subprocess
import tempfile
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

from refinterp.backends import Limits, resolve
from refinterp.backends.choice import FlagError
from refinterp.backends.expectation import Expectation
from refinterp.verdict import Verdict
from tests.backends.programs import checked, doubled, doubling, only, unary, wrapped_build


@pytest.mark.parametrize(
    ("tool", "fault", "verdict", "message"),
    [
        ("compiler", "kill -ABRT $$", Verdict.CRASH, "iree-compile died of SIGABRT"),
        ("compiler", "echo 'LLVM ERROR: Cannot select'; exit 1", Verdict.CRASH, "Cannot select"),
        (
            "compiler",
            'echo "$1:2:8: error: no luck"; exit 1',
            Verdict.COMPILE_ERROR,
            "module.mlir:2:8: error: no luck",
        ),
        ("compiler", "exit 0", Verdict.COMPILE_ERROR, "wrote no module"),
        ("compiler", "sleep 600", Verdict.TIMEOUT, "iree-compile did not finish in 1.5 s"),
        ("compiler", "tail /dev/zero", Verdict.CRASH, "more than 400 MiB"),
        ("runner", "kill -SEGV $$", Verdict.CRASH, "iree-run-module died of SIGSEGV"),
        ("runner", "echo INTERNAL; exit 1", Verdict.CRASH, "INTERNAL"),
        ("runner", "exit 0", Verdict.CRASH, "cannot read result0.npy"),
        ("runner", "sleep 600", Verdict.TIMEOUT, "iree-run-module did not finish"),
    ],
)
def test_a_fault_gets_its_verdict_and_its_commands(tmp_path, tool, fault, verdict, message):
    build = wrapped_build(tmp_path, **{tool: fault})
    limits = Limits(seconds=1.5 if verdict is Verdict.TIMEOUT else 60, memory=400 << 20)
    outcome = only(resolve(f"vmvx@{build}", limits=limits), doubling())
    assert outcome.verdict is verdict
    assert message in outcome.message
    assert outcome.commands[0].startswith(f"{build}/iree-compile module.mlir")


@pytest.mark.parametrize("release", [None, "20240828.999"])
def test_a_build_whose_parser_has_lost_an_op_fails(tmp_path, release):
    refusal = "echo \"$1:2:8: error: custom op 'arith.addf' is unknown\"; exit 1"
    build = wrapped_build(tmp_path, compiler=refusal, release=release)
    outcome = only(resolve(f"vmvx@{build}"), doubling())
    assert outcome.verdict is Verdict.COMPILE_ERROR
    assert "custom op 'arith.addf' is unknown" in outcome.message


def test_a_build_of_an_old_release_is_excused_what_that_release_lacks(tmp_path):
    build = wrapped_build(tmp_path, release="20240828.999")
    outcome = only(resolve(f"vmvx@{build}"), unary("math.erfc %x", "f32", np.ones(4, np.float32)))
    assert outcome.verdict is Verdict.UNSUPPORTED


def test_a_crash_with_no_location_is_found_by_halving(tmp_path):
    build = wrapped_build(tmp_path, compiler='grep -q "<7xf32" "$1" && kill -SEGV $$')
    outcomes = [
        outcome for (outcome,) in resolve(f"vmvx@{build}").execute([doubling(n) for n in range(2, 9)])
    ]
    assert outcomes.pop(5).verdict is Verdict.CRASH
    assert all(map(doubled, outcomes))


def test_a_module_that_one_job_spoils_is_not_held_against_the_others(tmp_path):
    build = wrapped_build(
        tmp_path, runner='grep -q "<3xf32" "$(dirname "${2#--module=}")/module.mlir" && exit 1'
    )
    (spared,), (spoiler,) = resolve(f"vmvx@{build}").execute([doubling(2), doubling(3)])
    assert doubled(spared)
    assert spoiler.verdict is Verdict.CRASH


def test_each_call_and_each_job_gets_its_own_outcome_and_no_file_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    job = doubling()
    second = replace(job.calls[0], inputs=(np.full(4, 5, np.float32),))
    (one, two), (other,) = resolve("llvm-cpu").execute(
        [replace(job, calls=(*job.calls, second)), doubling(9)]
    )
    assert doubled(one) and doubled(other)
    assert two.outputs[0].tolist() == [10] * 4
    assert one.pipelines and other.pipelines
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--iree-opt-levle=O3", "the nearest is --iree-opt-level"),
        ("--iree-opt-level=O9", "O9"),
        ("--iree-llvmcpu-target-cpu=pentium9", "pentium9"),
        ("--iree-hal-target-backends=abacus", "abacus"),
        ("--compile-to=flow", "finished module"),
        ("-o=elsewhere", "finished module"),
        ("O3", "not a compiler flag"),
    ],
)
def test_a_bad_flag_is_the_users_mistake_and_no_finding(flag, message):
    with pytest.raises(FlagError, match=message):
        only(resolve("llvm-cpu", flags=[flag]), doubling())


def test_the_users_flags_replace_ours():
    backend = resolve(
        "llvm-cpu:O3", flags=["--iree-opt-level", "O1", "--iree-llvmcpu-target-cpu-features=host"]
    )
    assert [flag for flag in backend.compiler.flags if "level" in flag or "target-cpu" in flag] == [
        "--iree-opt-level=O1",
        "--iree-llvmcpu-target-cpu-features=host",
    ]
    assert doubled(only(backend, doubling()))


@pytest.mark.parametrize(
    ("spec", "op", "element", "array", "reason"),
    [
        ("vmvx", "arith.addf %x, %x", "f16", np.ones(4, np.float16), "f16 is not supported"),
        ("vmvx", "math.tan %x", "f32", np.ones(4, np.float32), "no instruction"),
        ("llvm-cpu", "math.sin %x", "f64", np.ones(4), "no C library"),
        ("metal", "arith.addf %x, %x", "f64", np.ones(4), "no 64-bit floats"),
        ("hip:gfx942", "arith.addf %x, %x", "f8E5M2", np.ones(4, ml_dtypes.float8_e5m2), "8-bit"),
        ("hip:gfx950", "arith.addf %x, %x", "f8E5M2FNUZ", np.ones(4, ml_dtypes.float8_e5m2fnuz), "8-bit"),
    ],
)
def test_a_known_limit_is_unsupported(spec, op, element, array, reason):
    outcome = checked(resolve(spec), unary(op, element, array)).outcome
    assert outcome.verdict is Verdict.UNSUPPORTED
    assert reason in outcome.message


def test_a_flag_that_changes_a_type_is_no_finding():
    backend = resolve("llvm-cpu", flags=["--iree-input-demote-f64-to-f32"])
    outcome = checked(backend, unary("arith.addf %x, %x", "f64", np.ones(4))).outcome
    assert outcome.verdict is Verdict.UNSUPPORTED
    assert "--iree-input-demote-f64-to-f32 turns it into f32" in outcome.message
    assert doubled(only(backend, doubling()))


def test_the_printed_commands_really_run(tmp_path):
    backend, job = resolve("llvm-cpu"), doubling()
    files = backend.reproducer(job.entry, job.calls[0], Expectation())
    files.write(tmp_path)
    assert only(backend, job).commands == files.commands
    subprocess.run(" && ".join(files.commands), shell=True, cwd=tmp_path, check=True)
    assert np.load(tmp_path / "result0.npy").tolist() == [0, 2, 4, 6]

"""Reproducers fail while the bug is there and pass once it is gone, with IREE's tools and a shell alone."""

import os
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.checking.expectations import expecting_better
from refinterp.checking.reproducers import reproducer_of
from refinterp.checking.result import Check
from refinterp.oracle.acceptance import admitted
from tests.backends.programs import wrapped_build
from tests.cli.running import ADD, in_an_empty_folder  # noqa: F401
from tests.cli.running import refinterp as command

REAL = find_toolchain(None)


def program(op, element, size=4):
    t = f"tensor<{size}x{element}>"
    return f"func.func @main(%a: {t}, %b: {t}) -> ({t}, {t}) {{\n%0 = {op} %a, %b : {t}\nreturn %b, %0 : {t}, {t}\n}}"


def status(words, *tools):
    path = os.pathsep.join([*map(str, tools), os.defpath])
    return subprocess.run(words, cwd="case", env={"PATH": path}, capture_output=True).returncode


def written(text, inputs, build, **options):
    backend = resolve(f"llvm-cpu:generic@{build}", **options)
    [check] = refinterp.check(text, inputs, backends=[backend])
    tools = reproducer_of(check, backend)
    Path("case").mkdir()
    tools.write(Path("case"))
    return check, tools


FIXED = REAL.compiler.parent, REAL.runner.parent


@pytest.mark.parametrize(
    ("op", "fault", "element", "a", "b", "judge"),
    [
        ("arith.addf", "arith.subf", "f32", np.float32([1, 2, 3, 0.1]), np.float32([1e-5] * 4), "threshold"),
        ("arith.addi", "arith.subi", "i32", np.arange(700, dtype="i4"), np.ones(700, "i4"), "od -An"),
        ("arith.maximumf", "arith.maxnumf", "f32", np.float32([1, np.nan]), np.float32([0, 2]), "od -An"),
        ("arith.divf", "arith.mulf", "bf16", *np.array([[1, -5], [3, 7]], ml_dtypes.bfloat16), "od -An"),
        (
            "arith.shli",
            "arith.shrsi",
            "i64",
            np.int64([1, -1]),
            np.int64([99, 63]),
            "od -An",
        ),  # one is poison
        ("arith.xori", "arith.ori", "i1", np.array([False, True]), np.array([True, True]), "od -An"),
    ],
)
def test_a_wrong_result_fails_until_it_is_fixed(op, fault, element, a, b, judge):
    build = wrapped_build(Path("build").absolute(), compiler=f'sed -i s/{op}/{fault}/ "$1"')
    check, tools = written(program(op, element, a.size), [a, b], build)
    assert check.verdict == "mismatch"
    assert judge in "\n".join(tools.pasteable)
    assert (status(["./run.sh"], build), status(["./run.sh"], *FIXED)) == (1, 0)
    assert status(["sh", "-ec", "\n".join(tools.pasteable)], build) == 1


@pytest.mark.parametrize(
    ("where", "fault"),
    [
        ("compiler", 'echo "error: cannot tile 7 rows" >&2; exit 1'),
        ("compiler", "kill -SEGV $$"),
        ("runner", "kill -SEGV $$"),
    ],
)
def test_a_tool_that_fails_gives_1_and_one_that_fails_otherwise_is_skipped(where, fault):
    build = wrapped_build(Path("build").absolute(), **{where: fault})
    other = wrapped_build(Path("other").absolute(), **{where: 'echo "error: no such flag" >&2; exit 1'})
    _, tools = written(ADD, None, build)
    assert [status(["./run.sh"], *path) for path in ([build], FIXED, [other], [])] == [1, 0, 125, 125]
    assert status(["sh", "-ec", "\n".join(tools.pasteable)], build) == 1


def test_an_export_fails_with_a_runtime_alone_and_tests_the_compiler_that_it_finds():
    Path("p.mlir").write_text(ADD)
    build = wrapped_build(Path("build").absolute(), compiler='sed -i s/addi/subi/ "$1"')
    command("check", "p.mlir", "--backend", f"vmvx@{build}", "--export", "case", status=1)
    Path("case/module.mlir").write_text(Path("case/module.mlir").read_text().replace("subi", "addi"))
    assert (status(["./run.sh"], REAL.runner.parent), status(["./run.sh"], *FIXED)) == (1, 0)
    command("compare", "case", status=1)


@pytest.mark.parametrize("element", ["f8E4M3FN", "f8E5M2FNUZ", "f8E5M2", "f16", "bf16"])
@pytest.mark.parametrize("a", [0.0, -0.0, 5.0, -7.0, np.nan])
def test_a_witness_allows_just_the_bits_that_compare_does(element, a):
    text = program("arith.divf", element, 1)
    dtype = refinterp.load(text).entry().inputs[0].type.element.dtype
    inputs = [np.array([x], dtype) for x in (a, 3)]
    judgement = refinterp.compare(text, inputs, [inputs[1], np.array([96], dtype)])
    check = Check("", judgement.verdict, "", None, None, judgement)
    witness, reference = expecting_better(check).witness, judgement.results[1].reference
    every = np.arange(1 << 8 * dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    allowed = np.flatnonzero(admitted(reference.broadcast_to(every.shape), every))
    assert [bits for run in witness.allowed for bits in run] == allowed.tolist()

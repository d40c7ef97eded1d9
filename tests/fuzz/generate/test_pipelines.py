from collections import Counter
from types import SimpleNamespace

import pytest
from refinterp_fuzz.generate import Draw, generate_case, pipelines
from refinterp_fuzz.generate.pipelines import draw_pipeline

from refinterp.backends import resolve
from refinterp.backends.base import Ground
from refinterp.checking import Request, check_all
from refinterp.ir.program import Form
from refinterp.trust.flags import flag_objection
from refinterp.trust.passes import passes_in
from refinterp.verdict import Verdict
from tests.backends.mlir.passes import script
from tests.backends.programs import doubling, only

TOOLS = ["opt", "opt@/usr/lib/llvm-22"]


def every_pass():
    levels = [
        pipelines._TOSA,
        pipelines._NAMED,
        pipelines._TENSORS,
        pipelines._VECTORS,
        pipelines._BUFFERS,
        *pipelines._LOOPS.values(),
    ]
    steps = [pipelines._FROM_TOSA, pipelines._DISPATCHES, pipelines._TO_TILES, pipelines._TO_VECTORS]
    texts = [
        *steps,
        pipelines._TO_BUFFERS,
        *pipelines._LOOPS,
        *(text for one in levels for text in one.values()),
    ]
    return pipelines._PASS.findall(" ".join(texts))


@pytest.mark.parametrize("spec", TOOLS)
def test_the_tool_takes_every_pass_where_it_is_put_and_a_finding_may_store_it(spec):
    backend = resolve(spec)
    drawing = pipelines._Drawing(Draw.seeded(0, 0), backend.passes)
    spelled = [drawing._spelled(*one) for one in every_pass() if one[0] in backend.passes]
    flag = pipelines._as_flag(spelled, in_a_dispatch=False)
    assert len(spelled) > 50
    assert flag_objection(flag) is None
    backend.tool.require_known((flag,))


def test_some_tool_has_each_pass_and_option():
    tools = [resolve(spec).passes for spec in TOOLS]
    for name, options in every_pass():
        wanted = {option.partition("=")[0] for option in options.split()}
        assert any(name in passes and wanted <= passes[name] for passes in tools), name


def test_pipelines_follow_the_seed_vary_and_mostly_reach_a_verdict():
    backend, verdicts, names = resolve("opt"), Counter(), set()
    for index in range(16):
        case = generate_case(3, index)
        flag = draw_pipeline(Draw.seeded(3, index), case, backend.passes)
        assert flag == draw_pipeline(Draw.seeded(3, index), case, backend.passes)
        names.update(one.name for one in passes_in(flag.partition("=")[2]))
        [check] = check_all([Request(case.entry, case.input_sets[:1])], backend.trying(flag))
        verdicts[check.verdict.passed] += 1
    assert verdicts[True] >= 12
    assert len(names) > 25


def test_a_pass_that_declines_is_excused_only_in_a_drawn_pipeline():
    job, flag = doubling(), "--pass-pipeline=builtin.module(one-shot-bufferize)"  # it cannot add tensors
    assert only(resolve("opt").trying(flag), job).is_excused_by(Ground.DECLINED)
    assert only(resolve("opt", flags=[flag]), job).verdict is Verdict.COMPILE_ERROR


def test_ir_that_does_not_verify_is_not_excused(tmp_path):
    real = resolve("opt").tool.path
    fault = 'case "$*" in *verify-each=false*) ;; *cse*) echo "error: broken"; exit 1 ;; esac'
    tool = script(tmp_path / "mlir-opt", f'#!/bin/sh\n{fault}\nexec "{real}" "$@"\n')
    job = doubling()
    assert only(resolve(f"opt@{tool}").trying("--cse"), job).verdict is Verdict.COMPILE_ERROR


@pytest.mark.parametrize(("steps", "is_vectorized"), [(500, True), (20_000, False)])
def test_only_a_small_im2col_is_vectorized_since_that_unrolls_it(monkeypatch, steps, is_vectorized):
    monkeypatch.setattr(pipelines, "_steps", lambda case: steps)
    case = SimpleNamespace(text="linalg.conv_2d_nhwc_hwcf", form=Form.FUNCTION)
    offered = resolve("opt").passes
    flags = [draw_pipeline(Draw.seeded(0, index), case, offered) for index in range(200)]
    vectorized = [flag for flag in flags if "generic-vectorization" in flag]
    assert vectorized
    assert any("conv-to-im2col-op" in flag for flag in flags)
    assert any("conv-to-im2col-op" in flag for flag in vectorized) == is_vectorized

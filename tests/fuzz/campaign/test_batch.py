import pytest
from refinterp_fuzz.campaign import batch, hits
from refinterp_fuzz.campaign.faults import FatalError
from refinterp_fuzz.campaign.records import Machine, Series
from refinterp_fuzz.generate import Options
from refinterp_fuzz.generate.tuning import Tuner

from refinterp.backends import resolve
from refinterp.checking import check_all
from tests.backends.mlir.passes import faulty_build
from tests.fuzz.toolchains import corrupting, wrapped

SMALL = Options(only=("slice", "i32", "function"))


def test_an_error_of_our_own_costs_one_case_and_is_no_hit(monkeypatch):
    def generate(seed, index, options):
        return real(seed, index, options) if index != 1 else 1 / 0

    real = batch.generate_case
    monkeypatch.setattr(batch, "generate_case", generate)
    tally = batch.Batch(Series(0, ("llvm-cpu",), options=SMALL), Machine(), range(3)).run()
    assert tally.verdicts == {("llvm-cpu", "exact"): 2}
    assert [fault.summary for fault in tally.faults] == ["ZeroDivisionError: division by zero"]
    assert "case 1" in tally.faults[0].details
    assert not tally.hits


def test_an_error_in_blame_loses_no_hit(tmp_path, monkeypatch):
    monkeypatch.setattr(hits, "blame_for_signature", lambda *_: 1 / 0)
    [hit] = batch.Batch(Series(0, (corrupting(tmp_path),), options=SMALL), Machine(), range(1)).run().hits
    assert (hit.signature.verdict, hit.signature.blamed) == ("mismatch", False)


def test_a_block_is_compiled_with_drawn_flags_which_its_hits_keep(tmp_path):
    refusal = 'case "$*" in *compile-to=input*) ;; *%s*) grep -q slice "$1" && echo "error: no" >&2 && exit 1;; esac'
    drawn = Tuner(0, SMALL, resolve("llvm-cpu")).flags(192)
    spec = wrapped(tmp_path, before_compile=refusal % drawn[0])
    own = "--iree-opt-strip-assertions=true"
    tally = batch.Batch(Series(0, (spec,), (own,), SMALL), Machine(), range(191, 193)).run()
    assert tally.verdicts == {(spec, "exact"): 1, (spec, "compile-error"): 1}
    assert [(hit.index, hit.case.flags) for hit in tally.hits] == [(192, (own, *drawn))]


def test_a_compiler_that_runs_out_of_disk_stops_the_campaign_and_is_no_hit(tmp_path):
    spec = wrapped(tmp_path, before_compile='echo "error: No space left on device" >&2; exit 1')
    with pytest.raises(FatalError, match="No space left"):
        batch.Batch(Series(0, (spec,), options=SMALL), Machine(), range(1)).run()


def test_opt_with_no_passes_gets_a_pipeline_for_each_case_which_its_hit_replays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec, options = faulty_build(), Options(only=("matmul", "i32", "function"))
    tally = batch.Batch(Series(0, (spec,), options=options), Machine(), range(6)).run()
    assert tally.hits and not tally.faults
    for hit in tally.hits:
        [flag] = hit.case.flags
        assert flag.startswith("--pass-pipeline=builtin.module(")
        [check] = check_all([hit.case.open(Machine().settings)], resolve(spec, flags=[flag]))
        assert check.verdict == hit.signature.verdict

import pytest
from refinterp_fuzz.campaign import batch
from refinterp_fuzz.campaign.faults import FatalError
from refinterp_fuzz.campaign.records import Machine, Series
from refinterp_fuzz.generate import Options

from tests.fuzz.toolchains import wrapped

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


def test_a_compiler_that_runs_out_of_disk_stops_the_campaign_and_is_no_hit(tmp_path):
    spec = wrapped(tmp_path, before_compile='echo "error: No space left on device" >&2; exit 1')
    with pytest.raises(FatalError, match="No space left"):
        batch.Batch(Series(0, (spec,), options=SMALL), Machine(), range(1)).run()

import json

from click.testing import CliRunner
from refinterp_fuzz.campaign.batch import Batch
from refinterp_fuzz.campaign.records import Machine, Series
from refinterp_fuzz.campaign.store import open_store
from refinterp_fuzz.generate import Options

from refinterp.cli import main
from tests.fuzz.toolchains import wrapped


def shown(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).stdout


def test_excuses_are_counted_by_kind_and_by_the_verdict_that_they_set_aside(tmp_path):
    refusal = 'if grep -q f16 "$1"; then echo "error: unable to pack to bytes" >&2; exit 1; fi'
    spec, night = wrapped(tmp_path / "tools", before_compile=refusal), tmp_path / "night"
    series = Series(0, (spec, "vmvx"), options=Options(only=("slice", "f16", "function")))
    with open_store(night) as store:
        store.record_batch(store.enrol(series), range(2), Batch(series, Machine(), range(2)).run(), 1.0)
    assert json.loads(shown("status", night, "--json"))["excuses"] == [
        {"backend": spec, "kind": "known-limit", "verdict": "compile-error", "count": 2},
        {"backend": "vmvx", "kind": "type", "verdict": None, "count": 2},
    ]
    assert "excused: 2 compile-error (known-limit)" in shown("status", night)
    shown("report", night)
    assert "<td>known-limit</td>" in (night / "report.html").read_text()

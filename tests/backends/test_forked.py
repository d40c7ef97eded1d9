"""A script in a fork of a warm worker ends as it would in a process of its own."""

import pytest

from refinterp.backends.forked import run_forked
from refinterp.backends.process import Exceeded, Limits

LIMITS = Limits(seconds=2)


def ran(tmp_path, code, *words):
    (script := tmp_path / "script.py").write_text(f"import json, os, sys\n{code}\n")
    return run_forked([script, *words], ("json", "no_such_module"), LIMITS)


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("print(__name__, sys.argv[1])", 0, "__main__ word"),
        ("print('why', file=sys.stderr); sys.exit(71)", 71, "why"),
        ("1 / 0", 1, "ZeroDivisionError"),
        ("os.write(2, b'last words'); os.kill(os.getpid(), 9)", -9, "last words"),
    ],
)
def test_its_status_and_its_words_come_back(tmp_path, code, status, said):
    finished = ran(tmp_path, code, "word")
    assert finished.status == status
    assert said in finished.output


def test_what_one_script_breaks_does_not_reach_the_next(tmp_path):
    assert ran(tmp_path, "json.dumps = None").ok
    assert ran(tmp_path, "print(json.dumps([1]))").output == "[1]\n"


def test_a_script_that_hangs_is_stopped_and_the_next_runs(tmp_path):
    assert ran(tmp_path, "import time; time.sleep(60)").exceeded is Exceeded.TIME
    assert ran(tmp_path, "pass").ok

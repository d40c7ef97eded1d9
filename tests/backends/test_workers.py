import gc
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from refinterp.backends.process import Exceeded, Limits
from refinterp.backends.workers import LostError, Workers
from tests.backends.test_process import ends_soon


def evaluator():
    return eval


PID = "__import__('os').getpid()"


def test_a_worker_is_kept_through_an_error_and_replaced_after_its_lifetime():
    workers = Workers(evaluator, lifetime=3)
    first = workers.call(PID)
    with pytest.raises(ZeroDivisionError, match="in the worker process"):
        workers.call("1 / 0")
    assert first == workers.call(PID) != os.getpid()
    assert workers.call(PID) != first
    assert not psutil.pid_exists(first)


def test_a_death_tells_its_signal_and_its_last_words_and_a_hang_its_limit():
    workers = Workers(evaluator, Limits(seconds=0.5))
    workers.call("print('of an earlier call', flush=True)")
    with pytest.raises(LostError) as lost:
        workers.call("print('last words', flush=True) or __import__('os').abort()")
    assert (lost.value.finished.signal, lost.value.finished.output) == ("SIGABRT", "last words\n")
    with pytest.raises(LostError) as lost:
        workers.call("__import__('time').sleep(600)")
    assert lost.value.finished.exceeded is Exceeded.TIME


def test_workers_end_with_their_owner_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    workers = Workers(evaluator)
    pid, file = workers.call(f"{PID}, __import__('tempfile').mkstemp()[1]")
    assert Path(file).is_relative_to(tmp_path)
    del workers
    gc.collect()
    assert ends_soon(pid)
    assert not list(tmp_path.iterdir())


def test_closing_ends_a_call_of_another_thread(tmp_path):
    workers, started = Workers(evaluator), tmp_path / "started"
    with ThreadPoolExecutor() as threads:
        call = threads.submit(workers.call, f"open({str(started)!r}, 'w'), __import__('time').sleep(600)")
        while not (started.exists() or call.done()):
            time.sleep(0.05)
        workers.close()
    assert isinstance(call.exception(), LostError)
    with pytest.raises(LostError):
        workers.call("1")

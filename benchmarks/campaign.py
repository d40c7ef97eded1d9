"""Cases per CPU second, against a shell loop: `python benchmarks/campaign.py [--cases N] [--backend SPEC]`.

Both sides get the same generated programs. The loop calls `iree-compile` and `iree-run-module` once a case,
on one set of inputs, and is charged for nothing else: its files are ready, and it judges nothing. The
campaign is charged for generating, interpreting, running every input set, judging, storing, and compiling a
batch again when one of its cases fails. Neither side reduces.
"""

import argparse
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from refinterp_fuzz.campaign.batch import Batch
from refinterp_fuzz.campaign.loop import FULL_BATCH
from refinterp_fuzz.campaign.records import Machine, Series
from refinterp_fuzz.campaign.store import open_store
from refinterp_fuzz.campaign.units import ProbeUnit
from refinterp_fuzz.generate import Options, generate_case, read_corpus
from threadpoolctl import threadpool_limits

from refinterp.backends import Call, resolve
from refinterp.backends.expectation import Expectation


def cpu(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def campaign(series: Series, cases: int) -> tuple[float, float, int]:
    """CPU seconds in refinterp and in the tools, and the cases on which the backend failed."""
    ProbeUnit(series, Machine()).run()
    own, tools, hits = cpu(resource.RUSAGE_SELF), cpu(resource.RUSAGE_CHILDREN), 0
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder)) as store:
        for start in range(0, cases, FULL_BATCH):
            indices = range(start, min(start + FULL_BATCH, cases))
            tally = Batch(series, Machine(), indices).run()
            store.record_batch(store.enrol(series), indices, tally, 0.0)
            hits += len(tally.hits)
    return cpu(resource.RUSAGE_SELF) - own, cpu(resource.RUSAGE_CHILDREN) - tools, hits


def loop(series: Series, cases: int, *, console_scripts: bool) -> float:
    backend, started = resolve(series.specs[0]), cpu(resource.RUSAGE_CHILDREN)
    for index in range(cases):
        case = generate_case(series.seed, index, series.options)
        call = Call(case.input_sets[0], tuple(array.shape for array in case.expected))
        if tools := backend.reproducer(case.entry, call, Expectation()):
            with tempfile.TemporaryDirectory() as folder:
                tools.write(Path(folder))
                for tool, *words in map(shlex.split, tools.commands):
                    program = Path(sys.executable).with_name(Path(tool).name) if console_scripts else tool
                    if subprocess.run([program, *words], cwd=folder, capture_output=True).returncode:
                        break
    return cpu(resource.RUSAGE_CHILDREN) - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--backend", default="llvm-cpu")
    arguments = parser.parse_args()
    series = Series(arguments.seed, (arguments.backend,), options=Options(corpus=read_corpus([], print)))
    cases = arguments.cases
    with threadpool_limits(1):
        own, tools, hits = campaign(series, cases)
    print(f"{cases} cases on {arguments.backend}, of which {hits} failed")
    print(f"campaign: {(own + tools) / cases:.2f} CPU s a case, {own / (own + tools):.0%} outside the tools")
    # Only the bundled release has its console scripts in this environment.
    for scripts in (True, False) if "@" not in arguments.backend else (False,):
        seconds = loop(series, cases, console_scripts=scripts)
        name = "the commands that pip installs" if scripts else "the native binaries behind them"
        print(f"loop over {name}: {seconds / cases:.2f} CPU s a case, {seconds / (own + tools):.1f}x as much")


if __name__ == "__main__":
    main()

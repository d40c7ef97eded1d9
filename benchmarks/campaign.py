"""Cases in a CPU second, against a shell loop: `python benchmarks/campaign.py [--cases N] [SPEC]...`.

Each campaign is the real command with the ledger known. It is charged for all of its processes: starting,
generating, interpreting, compiling, running every set of inputs, judging, blaming, reducing what is new, and
writing the report. The loop calls pip's `iree-compile` and `iree-run-module` for llvm-cpu once a case, on
one set of inputs, and is charged for nothing else.

A shared machine drifts, so the loop runs beside the campaign, on a random sample of the same cases.
"""

import argparse
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

from refinterp_fuzz.generate import generate_case

from refinterp.backends import Call, resolve
from refinterp.backends.expectation import Expectation

LEDGER = Path(__file__).parents[1] / "corpus/findings"
TOOLS = Path(sys.executable).parent
GOALS = {"llvm-cpu": 3.3, "passes": 10.0, "opt": 10.0}


def charged(command: list, folder: Path) -> tuple[float, int]:
    """The CPU seconds of a command with its children, and its status. Its output goes into `folder`."""
    with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
        child = subprocess.Popen(command, cwd=folder, stdout=stdout, stderr=stderr)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, child.returncode


def campaign(spec: str, seed: int, cases: int) -> tuple[float, dict]:
    options = [f"--backend={spec}", f"--seed={seed}", f"--cases={cases}", f"--known={LEDGER}", "--workers=1"]
    with tempfile.TemporaryDirectory() as name:
        seconds, status = charged([TOOLS / "refinterp", "fuzz", "night", *options, "--json"], Path(name))
        if status not in (0, 1):
            sys.exit(Path(name, "stderr").read_text())
        return seconds, json.loads(Path(name, "stdout").read_text())


def loop(seed: int, cases: int) -> Iterator[float]:
    """The CPU seconds of one case after another."""
    backend = resolve("llvm-cpu")
    for index in cycle(random.Random(seed).sample(range(cases), cases)):
        case = generate_case(seed, index)
        call = Call(case.input_sets[0], tuple(array.shape for array in case.expected))
        if (tools := backend.reproducer(case.entry, call, Expectation())) is None:
            continue
        with tempfile.TemporaryDirectory() as name:
            tools.write(Path(name))
            total = 0.0
            for tool, *words in map(shlex.split, tools.commands):
                seconds, status = charged([TOOLS / Path(tool).name, *words], Path(name))
                total += seconds
                if status:
                    break
        yield total


def compare(spec: str, seed: int, cases: int) -> bool:
    sample = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(campaign, spec, seed, cases)
        for seconds in loop(seed, cases):
            sample.append(seconds)
            if running.done():
                break
    seconds, report = running.result()
    ours, theirs = seconds / report["cases"], sum(sample) / len(sample)
    known = [bool(finding["known"]) for finding in report["findings"]]
    is_met = theirs / ours >= GOALS.get(spec, 0)
    goal = f"  (goal {GOALS[spec]:g}x) {'ok' if is_met else 'MISSED'}" if spec in GOALS else ""
    print(f"{spec}: {theirs / ours:.1f}x the cases of the loop in a CPU second{goal}")
    unreduced = (seconds - report["seconds"]["reducing"]) / report["cases"]
    print(f"  {theirs / unreduced:.1f}x without the time that went to reducing")
    bugs = f"{sum(known)} known bugs, {known.count(False)} new"
    print(f"  campaign: {ours:.3f} s a case, on {report['cases']}; {bugs}")
    for finding in report["findings"]:
        print(f"    {finding['count']:>3} {finding['known'] or 'new'}: {finding['cause'][:80]}")
    print(f"  loop:     {theirs:.3f} s a case, on {len(sample)}", flush=True)
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", nargs="*", default=list(GOALS), metavar="SPEC")
    parser.add_argument("--cases", type=int, default=512)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    met = [compare(spec, arguments.seed, arguments.cases) for spec in arguments.specs]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

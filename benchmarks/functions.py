"""How the cost of a file grows with its functions: ten times as many should take at most 12 times as long.

    python benchmarks/functions.py [COUNT]

The figures are CPU time. `check` counts refinterp's own, since the compiler's is the same for each function.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from timing import report

import refinterp
from refinterp.cli import main

LIMIT = 12
TENSOR = "tensor<4xi32>"
X = [np.int32([1, 2, 3, 4])]


def function(name, body, visibility=""):
    return f"func.func {visibility}@{name}(%x: {TENSOR}) -> {TENSOR} {{\n{body}\n  return %y : {TENSOR}\n}}\n"


def adding(number):
    return f"  %c = arith.constant dense<{number}> : {TENSOR}\n  %y = arith.addi %x, %c : {TENSOR}"


def tests(count):
    """Each function is an entry, as in a file of tests."""
    return "".join(function(f"f{n}", adding(n)) for n in range(count))


def layers(count):
    """One entry calls all the others, as in a model."""
    names = ["%x", *(f"%x{n}" for n in range(1, count)), "%y"]
    calls = (f"  {names[n + 1]} = call @f{n}({names[n]}) : ({TENSOR}) -> {TENSOR}" for n in range(count))
    helpers = (function(f"f{n}", adding(n), "private ") for n in range(count))
    return "".join(helpers) + function("main", "\n".join(calls))


def check(path):
    result = CliRunner().invoke(main, ["check", str(path), "--backend", "vmvx"], catch_exceptions=False)
    if result.exit_code:
        sys.exit(result.output)


def cpu_time(work, path):
    started = time.process_time()
    work(path)
    return time.process_time() - started


JOBS = [
    ("load, many entries", tests, refinterp.load, 10),
    ("run one of many entries", tests, lambda path: refinterp.run(path, X, function="f1"), 10),
    ("run an entry that calls them all", layers, lambda path: refinterp.run(path, X), 10),
    ("check an entry that calls them all", layers, check, 5),
    ("check every entry", tests, check, 1),
]


def measure(count):
    kept = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "many.mlir")
        for name, program, work, scale in JOBS:
            times = []
            for size in (2, scale * count, 10 * scale * count):  # the first warms up
                path.write_text(program(size))
                times.append(cpu_time(work, path))
            kept.append(report(f"{name}: {size} / {size // 10}", times[2], times[1], LIMIT))
    return all(kept)


if __name__ == "__main__":
    sys.exit(not measure(int(sys.argv[1]) if len(sys.argv) > 1 else 50))

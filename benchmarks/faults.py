"""What the oracle catches in real kernels, against fixed tolerances.

python benchmarks/faults.py [--seed N] [PATTERN]...

Each kernel's numpy stands in for compiled code, so that `check` can run it on deciding inputs as it would any
backend's. A fault counts wherever it changes an output. The right kernels are that numpy, and llvm-cpu.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from kernels import KERNELS, Fault, Unit, Writer

import refinterp
from refinterp.backends import Outcome, resolve
from refinterp.checking import Request, execute, prepare
from refinterp.oracle import judge_against

# iree-run-module 3.14.0's defaults: --expected_f32_threshold and its kin, and --expected_rtol.
IREE_ATOL, IREE_RTOL = {"float16": 1e-3, "bfloat16": 1e-2, "float32": 1e-4}, 1e-5
JUDGES = ("check", "compare", "iree-run-module", "allclose")
FAILS, PASSES, NEITHER = "fails", "passes", "inconclusive"


@dataclass(frozen=True)
class NumpyBackend:
    run: Callable
    spec: str = "numpy"
    accuracy: str = "cpu"

    def output(self, inputs):
        with np.errstate(all="ignore"):
            return self.run(*inputs)

    def execute(self, jobs):
        return [[Outcome((self.output(call.inputs),)) for call in job.calls] for job in jobs]


def opinions(plan, backend, output=None):
    """Each judge's. The fixed tolerances are given the reference as the expected value."""
    reference, [check] = plan.given[0], execute([plan], backend)
    if output is None:
        [alone] = execute([prepare(Request(plan.entry, (reference.inputs,)), "cpu", deciding=False)], backend)
        [output] = alone.actual
    got, expected = output.astype(np.float64), reference.results[0].data.astype(np.float64)
    atol = IREE_ATOL.get(output.dtype.name, 0)
    ours = (check.verdict, judge_against(reference, [output]).verdict)
    theirs = (
        np.allclose(got, expected, rtol=IREE_RTOL if atol else 0, atol=atol, equal_nan=True),
        np.allclose(got, expected, rtol=1e-2, atol=1e-3, equal_nan=True),
    )
    error = np.linalg.norm(got - expected) / np.linalg.norm(expected)
    return [
        *(FAILS if verdict.failed else PASSES if verdict.passed else NEITHER for verdict in ours),
        *(PASSES if close else FAILS for close in theirs),
    ], f"{error:.2%} off in all; {check.summary}"


def trials(kernel, seed):
    """The row that each belongs in, the judges' opinions, and what `check` said."""
    writer = Writer(kernel.stored, kernel.inside, seed)
    result, numpy = kernel.build(writer)
    plan = prepare(Request(refinterp.load(writer.text(result)).entry(), (tuple(writer.inputs),)), "cpu")
    yield "llvm-cpu", *opinions(plan, resolve("llvm-cpu"))
    for fault in (Fault.NONE, *kernel.faults):
        backend = NumpyBackend(partial(numpy, Unit(kernel.stored, kernel.inside, fault)))
        output = backend.output(writer.inputs)
        if fault is Fault.NONE:
            right = output
            yield "numpy", *opinions(plan, backend, output)
        elif output.tobytes() != right.tobytes():
            yield fault.value, *opinions(plan, backend, output)


def share(rows, judge, opinion):
    return sum(row[JUDGES.index(judge)] == opinion for row in rows) / max(len(rows), 1)


def print_row(name, rows):
    cells = (f"{share(rows, judge, FAILS):.0%} / {share(rows, judge, PASSES):.0%}" for judge in JUDGES)
    print(f"{name:24}{len(rows):>7}" + "".join(f"{cell:>17}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="only the kernels whose title holds one of these")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    faulty, right, by_type = defaultdict(list), defaultdict(list), defaultdict(list)
    for kernel in KERNELS:
        if re.search("|".join(arguments.patterns), kernel.title):
            for name, row, summary in trials(kernel, arguments.seed):
                table, wanted = (right, PASSES) if name in ("llvm-cpu", "numpy") else (faulty, FAILS)
                table[name].append(row)
                if table is faulty:
                    by_type[f"computed in {kernel.inside}"].append(row)
                if row[:2] != [wanted] * 2:
                    print(f"{kernel.title}, {name}: check {row[0]}, compare {row[1]}: {summary}", flush=True)

    print(f"{'fail / pass':24}{'trials':>7}" + "".join(f"{judge:>17}" for judge in JUDGES))
    wrong, sound = ([row for rows in table.values() for row in rows] for table in (faulty, right))
    for name, rows in {**faulty, **by_type, "all faults": wrong, **right, "all right kernels": sound}.items():
        print_row(name, rows)
    return (
        share(wrong, "check", FAILS) >= 0.95
        and share(wrong, "compare", FAILS) >= 0.7
        and share(sound, "check", PASSES) >= 0.9
        and not any(share(wrong, judge, PASSES) or share(sound, judge, FAILS) for judge in JUDGES[:2])
    )


if __name__ == "__main__":
    sys.exit(not main())

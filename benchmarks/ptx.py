"""The PTX emulator on generated cases: how much it executes, where it disagrees, and what it costs.

python benchmarks/ptx.py [--cases 2000] [--batch 1] [--also CASES] [--out DIR]
"""

import argparse
import os
import statistics
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import psutil
from refinterp_fuzz.generate import Options, generate_case

from refinterp import load
from refinterp.backends import resolve
from refinterp.backends.iree.ptx import EmulatingRunner
from refinterp.cases.arrays import bind_inputs, read_arrays
from refinterp.cases.folder import write_case
from refinterp.checking import Request, check_all
from refinterp.verdict import Verdict


def emulator_seconds():
    """CPU time of the worker, which stays alive, and of each `iree-run-module` that it has run."""
    total = 0.0
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            total += sum(child.cpu_times()[:4])
    return total


def compiler_seconds():
    return sum(os.times()[2:4])


@dataclass(frozen=True)
class TimedRunner(EmulatingRunner):
    seconds: dict  # of each call, by module and function

    def call(self, invocation, module):
        before = emulator_seconds()
        outcome = super().call(invocation, module)
        self.seconds[module, invocation.function].append(max(emulator_seconds() - before, 0))
        return outcome


def requests(arguments):
    for path in sorted(arguments.also.glob("*/dispatch.mlir")) if arguments.also else ():
        entry = load(path).entry()
        inputs, _ = bind_inputs(entry, read_arrays(path.with_name("in.npz")), "in.npz")
        yield path.parent.name, Request(entry, (inputs,))
    for index in range(arguments.first, arguments.first + arguments.cases):
        case = generate_case(arguments.seed, index, Options(only=tuple(arguments.only)))
        yield f"{arguments.seed}-{index}", Request(case.entry, case.input_sets)


def reached_the_emulator(check):
    """Whether the compiler gave a module. Such an outcome has a second command, which runs it."""
    outcome = check.outcome
    return outcome is not None and (outcome.verdict is None or len(outcome.commands) > 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--backend", default="ptx")
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the index of the first case")
    parser.add_argument("--only", action="append", default=[], help="as for `refinterp fuzz`")
    parser.add_argument("--batch", type=int, default=1, help="cases a compile, which share its cost evenly")
    parser.add_argument("--also", type=Path, help="a folder of case folders to check first")
    parser.add_argument("--out", type=Path, help="where to save each case that compiles and does not pass")
    arguments = parser.parse_args()

    backend = resolve(arguments.backend)
    timed = TimedRunner(**vars(backend.runner), seconds=defaultdict(list))
    backend = replace(backend, runner=timed)
    verdicts, compiling, stream = Counter(), [], requests(arguments)
    while batch := dict(islice(stream, arguments.batch)):
        before = compiler_seconds()
        checks = check_all(list(batch.values()), backend)
        compiling += [(compiler_seconds() - before) / len(batch)] * len(batch)
        for name, check in zip(batch, checks, strict=True):
            compiled = reached_the_emulator(check)
            verdicts[compiled, check.verdict] += 1
            if compiled and (check.verdict.failed or check.verdict is Verdict.UNSUPPORTED):
                print(f"{name}: {check.describe()}", flush=True)
                if arguments.out:
                    meta = {"summary": check.summary, "backend": backend.spec}
                    write_case(arguments.out / name, check.entry.text, check.inputs, meta=meta)
    summarise(verdicts, compiling, list(timed.seconds.values()))


def summarise(verdicts, compiling, emulating):
    for wanted, title in ((False, "not compiled"), (True, "compiled")):
        counts = {verdict: count for (compiled, verdict), count in verdicts.items() if compiled is wanted}
        listed = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        print(f"{title}: {sum(counts.values())} ({listed})")
    compiled = sum(count for (compiled, _), count in verdicts.items() if compiled)
    lost = sum(
        verdicts[True, verdict] for verdict in (Verdict.UNSUPPORTED, Verdict.TIMEOUT, Verdict.COMPILED)
    )
    print(f"executed: {compiled - lost} of {compiled} ({1 - lost / compiled:.1%})")
    compile_cost = statistics.median(compiling)
    print(f"median CPU seconds a case\n  {compile_cost:.3f} compiling")
    for title, total in (("one set of inputs", statistics.mean), ("all its sets, deciding inputs too", sum)):
        cost = statistics.median(map(total, emulating))
        print(f"  {cost:.3f} emulating {title}: {cost / compile_cost:.2f} of compiling")


if __name__ == "__main__":
    main()

"""The PTX emulator against a real GPU, on generated cases. Exits 1 if only one of them finds a case wrong.

python benchmarks/ptx_gpu.py [--cases 200] [--architecture sm_80]
"""

import argparse
import sys
from collections import Counter

import numpy as np
from refinterp_fuzz.generate import generate_case

from refinterp.backends import resolve
from refinterp.backends.iree.runner import NoDevice
from refinterp.checking import Request, execute, prepare
from refinterp.verdict import Verdict

BATCH = 16


def identical(emulated, real):
    """Whether two checks of the same inputs gave the same values. NaNs count as equal."""
    if emulated.reference is not real.reference or emulated.actual is None or real.actual is None:
        return False
    pairs = zip(emulated.actual, real.actual, strict=True)
    return all(np.all((a == b) | ((a != a) & (b != b))) for a, b in pairs)


def relation(emulated, real):
    if emulated.verdict in (Verdict.UNSUPPORTED, Verdict.TIMEOUT):
        return "not emulated"
    if emulated.verdict.failed and real.verdict.failed:
        return "both fail"
    if emulated.verdict is Verdict.MISMATCH and emulated.outcome.message:
        return "a fault that the GPU hides"
    if emulated.verdict.failed or real.verdict.failed:
        return "DISAGREE"
    return "identical values" if identical(emulated, real) else "both within bounds"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--architecture", default="sm_80")
    arguments = parser.parse_args()

    emulator, gpu = (resolve(f"{name}:{arguments.architecture}") for name in ("ptx", "cuda"))
    if isinstance(gpu.runner, NoDevice):
        sys.exit(f"nothing compared: {gpu.runner.reason}")
    counts = Counter()
    for start in range(0, arguments.cases, BATCH):
        indices = range(start, min(start + BATCH, arguments.cases))
        cases = [generate_case(arguments.seed, index) for index in indices]
        plans = [prepare(Request(case.entry, case.input_sets), gpu.accuracy) for case in cases]
        for index, emulated, real in zip(indices, execute(plans, emulator), execute(plans, gpu), strict=True):
            counts[found := relation(emulated, real)] += 1
            if found == "DISAGREE":
                print(f"case {index}\n{emulated.describe()}\n{real.describe()}", flush=True)
    print(f"{arguments.cases} cases on {gpu.device}")
    for found, count in counts.most_common():
        print(f"{count:6}  {found}")
    sys.exit("DISAGREE" in counts)


if __name__ == "__main__":
    main()

"""StableHLO's own `testdata` against the interpreter, with no importer, or through `check` on a backend.

python benchmarks/stablehlo_suite.py FOLDER [--match PATTERN] [--sample N] [--backend SPEC]

FOLDER is `stablehlo/testdata` of https://github.com/openxla/stablehlo, or its `quantized`. Each file holds
its inputs, and the results that XLA gave. A file *agrees* if its integers equal the reference and its floats
are within 4 ulps of it. It agrees *within the bounds* if they are further off, and `compare` passes them.
"""

import argparse
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import refinterp
from refinterp.backends import resolve
from refinterp.checking import Request, check_all
from refinterp.errors import InputError, UndefinedBehaviorError
from refinterp.interpreter import evaluate
from refinterp.ir.types import IntType

CHECK = re.compile(
    r"^.*custom_call @check\.(\w+)\((\S+), (\S+)\).* : \((tensor<.*?>), (tensor<.*>)\) ->.*$", re.M
)
INPUTS = re.compile(r"^ *(%\w+)(?::\d+)? = call @inputs\(\) : \(\) -> \(?(.*?)\)?$", re.M)
MAIN = re.compile(r"@main\(\) -> .*\{$", re.M)
ULPS = 4
TOGETHER = 12


def returning(text, side):
    """The program with its checks taken out. It returns what they test (side 0), or what they expect."""
    checks = CHECK.findall(text)
    sides = [side ^ (kind == "eq") for kind, *_ in checks]  # `check.eq` has what it expects first
    names, types = (
        ", ".join(check[first + n] for check, n in zip(checks, sides, strict=True)) for first in (1, 3)
    )
    text = MAIN.sub(lambda _: f"@main() -> ({types}) {{", CHECK.sub("", text), 1)
    return re.sub(
        r"(?s)(@main\(.*?\n *)return [^\n]*", lambda m: f"{m[1]}return {names} : {types}", text, count=1
    )


def with_arguments(text):
    """The inputs as arguments, so that a compiler cannot fold the program away; and their values."""
    if not (call := INPUTS.search(text)):
        return text, []
    inputs = [x.data for x in evaluate(refinterp.load(text).entry("inputs"), []).results]
    types = re.findall(r"tensor<[^ ]*>", call[2])
    head, _, rest = text.partition(call[0])
    body, end, others = rest.partition("\n  }")
    body = re.sub(rf"{call[1]}(?:#(\d+))?\b", lambda m: f"%in{m[1] or 0}", body)
    arguments = ", ".join(f"%in{n}: {type_}" for n, type_ in enumerate(types))
    return head.replace("@main()", f"@main({arguments})") + body + end + others, inputs


def is_close(result, expected):
    if isinstance(result.type, IntType):
        return np.array_equal(result.data, expected)
    unit = getattr(result.type, "part", result.type)
    got, wanted = result.data.astype(np.complex128), expected.astype(np.complex128)
    with np.errstate(all="ignore"):
        return np.allclose(got, wanted, 2 * ULPS * unit.unit_roundoff, unit.min_normal, equal_nan=True)


def against_the_interpreter(text):
    expected = [x.data for x in evaluate(refinterp.load(returning(text, 1)).entry(), []).results]
    program = refinterp.load(returning(text, 0))
    results = evaluate(program.entry(), []).results
    if any(x.poison is not None for x in results):
        return "left to the implementation", ""
    close = all(map(is_close, results, expected))
    judgement = refinterp.compare(program, [], expected, backend="xla")
    if judgement.verdict.failed:
        return f"outside the bounds: {judgement.verdict}", judgement.summary
    if close or judgement.verdict.passed:
        return "agrees" if close else "agrees, within the bounds", ""
    return "inside bounds that are too wide to tell", judgement.summary


def request_for(text):
    text, inputs = with_arguments(returning(text, 0))
    return Request(refinterp.load(text).entry(), (tuple(inputs),))


def attempted(function, path):
    try:
        return function(path.read_text())
    except UndefinedBehaviorError as error:
        return "undefined", str(error)
    except InputError as error:
        return "refused by name", str(error)


def against_a_backend(files, backend):
    """A group and a detail for each file. A compiler is slow to start, so they go in batches."""
    for first in range(0, len(files), TOGETHER):
        made = [attempted(request_for, path) for path in files[first : first + TOGETHER]]
        checks = iter(check_all([one for one in made if isinstance(one, Request)], backend, deciding=False))
        for one in made:
            check = next(checks) if isinstance(one, Request) else None
            yield one if check is None else (str(check.verdict), check.summary)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="", help="only the files whose name holds this pattern")
    parser.add_argument("--sample", type=int, help="only this many, drawn with a fixed seed")
    parser.add_argument("--backend", type=resolve, help="check this backend on the suite's inputs")
    arguments = parser.parse_args()
    files = [
        path for path in sorted(arguments.folder.glob("*.mlir")) if re.search(arguments.match, path.name)
    ]
    files = sorted(random.Random(0).sample(files, arguments.sample)) if arguments.sample else files
    groups = defaultdict(int)
    outcomes = (
        against_a_backend(files, arguments.backend)
        if arguments.backend
        else (attempted(against_the_interpreter, path) for path in files)
    )
    for path, (group, detail) in zip(files, outcomes, strict=True):
        groups[group] += 1
        if not group.startswith(("agrees", "exact", "rounding")):
            print(f"{path.name}: {group}: {detail[:200]}", flush=True)
    for group, count in sorted(groups.items(), key=lambda pair: -pair[1]):
        print(f"{count:5} {count / len(files):6.1%}  {group}")
    return any(group.startswith("outside") for group in groups)


if __name__ == "__main__":
    sys.exit(main())

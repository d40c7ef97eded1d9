"""Holds the interpreter to the TOSA reference model, on seeded random programs of one op.

    python -m tests.tosa_reference.compare [--cases N] [OP...]

The model is installed in an environment of its own, because it needs an older numpy. Its integer results
must equal ours, and its float results lie inside our bounds. Where it finds a broken REQUIRE, so must we.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from platformdirs import user_cache_path
from uv import find_uv_bin

from refinterp.interpreter import Settings, evaluate
from refinterp.interpreter.targets import accuracy_of
from refinterp.ir import load
from refinterp.ir.types import element_type
from refinterp.oracle.acceptance import admitted, defined, differing
from tests.tosa_reference.operators import BUILDERS, random_program
from tests.tosa_reference.programs import is_float

VERSION = "2026.11.0"
UNPREDICTABLE = 1  # the model's exit status when a REQUIRE fails


class Outcome(Enum):
    EQUAL = "bit for bit"
    IN_BOUNDS = "inside bounds"
    POISON = "poison in both"
    DISAGREES = "DISAGREE"


def install():
    """The folder of the model's native tools."""
    home = user_cache_path("refinterp") / f"tosa-tools-{VERSION}"
    if not (home / "installed").exists():
        uv = find_uv_bin()
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True)
        subprocess.run(
            [uv, "pip", "install", "--quiet", "--python", home, f"tosa-tools=={VERSION}"], check=True
        )
        (home / "installed").touch()
    return next(home.glob("lib/*/site-packages/tosa_tools/bin"))


def run_model(tools, program):
    """The model's results, or None if it calls them unpredictable."""
    with TemporaryDirectory() as name:
        folder = Path(name)

        def call(tool, *arguments, allowed=(0,)):
            # With no PATH the model finds no debugger to attach when it aborts.
            done = subprocess.run(
                [tools / tool, *arguments], cwd=folder, env={"PATH": ""}, capture_output=True, text=True
            )
            if done.returncode not in allowed:
                raise RuntimeError(f"{tool} exited with {done.returncode}: {done.stderr[:600]}")
            return done.returncode

        (folder / "graph.mlir").write_text(program.text())
        call("tosa-translate", "--serialize", "graph.mlir", "-o", "graph.tosa")
        inputs = [f"TosaInput_{n}" for n in range(len(program.inputs))]
        outputs = [f"TosaOutput_{n}" for n in range(len(program.results))]
        for key, array in zip(inputs, program.inputs, strict=True):
            np.save(folder / key, array.view(np.uint8) if array.dtype.name == "float8_e5m2" else array)
        description = {"tosa_file": "graph.tosa", "ifm_name": inputs, "ofm_name": outputs}
        description |= {
            f"{side}_file": [f"{key}.npy" for key in description[f"{side}_name"]] for side in ("ifm", "ofm")
        }
        (folder / "desc.json").write_text(json.dumps(description))
        if call("tosa_reference_model", "--test_desc", "desc.json", allowed=(0, UNPREDICTABLE)):
            return None
        return [
            np.load(folder / f"{key}.npy").view(element_type(element).dtype).reshape(shape)
            for key, (shape, element) in zip(outputs, program.results, strict=True)
        ]


def has_one_answer(program):
    """Even a float that only decides an integer may be flushed to zero."""
    elements = [x.element for x in program.operands] + [element for _, element in program.results]
    return not any(map(is_float, elements)) and program.attributes.get("rounding_mode") != "INEXACT_ROUND"


def compare(tools, program):
    """The outcome, and what is wrong if anything is."""
    ours = evaluate(load(program.text()).entry(), program.inputs, Settings(accuracy_of("cpu"))).results
    theirs = run_model(tools, program)
    has_poison = not all(defined(result).all() for result in ours)
    if theirs is None:
        return (
            (Outcome.POISON, "")
            if has_poison
            else (Outcome.DISAGREES, "only the model finds a broken REQUIRE")
        )
    exact = has_one_answer(program)
    for result, array in zip(ours, theirs, strict=True):
        right = ~differing(result, array) if exact else admitted(result, array)
        if not right.all():
            at = tuple(np.argwhere(~right)[0].tolist())
            bounds = "" if result.bounds is None else f" in [{result.bounds.lo[at]}, {result.bounds.hi[at]}]"
            return (
                Outcome.DISAGREES,
                f"{list(at)} is {result.data[at]}{bounds}, but the model has {array[at]}",
            )
    return Outcome.EQUAL if exact else Outcome.IN_BOUNDS, ""


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("ops", nargs="*", metavar="OP")
    parser.add_argument("--cases", type=int, default=100, help="for each op")
    options = parser.parse_args()
    if unknown := set(options.ops) - BUILDERS.keys():
        parser.error(f"no programs are made for {', '.join(sorted(unknown))}")
    tools, totals = install(), Counter()

    def print_row(label, cell):
        print(f"{label:24}" + "".join(f"{cell(outcome):>18}" for outcome in Outcome), flush=True)

    print_row("op", lambda outcome: outcome.value)
    for op in options.ops or sorted(BUILDERS):
        counts = Counter()
        for seed in range(options.cases):
            program = random_program(op, seed)
            try:
                outcome, problem = compare(tools, program)
            except RuntimeError as error:
                outcome, problem = Outcome.DISAGREES, str(error)
            counts[outcome] += 1
            if problem:
                print(f"{op}, seed {seed}: {problem}\n  {program.statement()}", file=sys.stderr)
        print_row(op, counts.__getitem__)
        totals += counts
    print_row("total", totals.__getitem__)
    return int(totals[Outcome.DISAGREES] > 0)


if __name__ == "__main__":
    sys.exit(main())

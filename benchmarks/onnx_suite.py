"""ONNX's own node tests, which come with the `onnx` package, through the interpreter or through `check`.

python benchmarks/onnx_suite.py [PATTERN]
python benchmarks/onnx_suite.py [PATTERN] --backend llvm-cpu --sample 150

Only the tests whose inputs and outputs are all tensors of numbers count.
"""

import argparse
import copy
import random
import re
import sys
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np
import onnx
from onnx import compose, numpy_helper
from onnx.backend.test.loader import load_model_tests

import refinterp
from refinterp.backends import resolve
from refinterp.backends.folders import scratch
from refinterp.backends.iree.backend import IreeBackend
from refinterp.checking import Request, check_all
from refinterp.interpreter import evaluate
from refinterp.ir.nodes import Location
from refinterp.ir.onnx.cutting import unpassable
from refinterp.ir.onnx.entries import entry_of
from refinterp.ir.onnx.torch_dialect import write_torch_dialect
from refinterp.ir.program import Program

AGREES, IN_BOUNDS, WRONG = "agrees", "agrees within the bounds", "WRONG"
UNDEFINED = "agrees, but for elements that the specification leaves undefined"
PASSES = "exact or rounding"
LEAST_SHARE = 0.9
TOGETHER = 12


def is_plain(test):
    ports = [*test.model.graph.input, *test.model.graph.output]
    return all(port.type.tensor_type.elem_type not in (0, onnx.TensorProto.STRING) for port in ports)


def array_of(x):
    return np.asarray(numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x)


def native(values, ports):
    return [array_of(x).astype(port.type.element.dtype) for x, port in zip(values, ports, strict=True)]


def interpreted(test):
    """By the test's own tolerances, which ONNX's runner widens for bfloat16. Integers must be equal."""
    entry = entry_of(test.model, Location("model"))
    inputs, expected = map(native, test.data_sets[0], (entry.inputs, entry.results))
    results, close = evaluate(entry, inputs).results, True
    for ours, theirs in zip(results, expected, strict=True):
        if ours.shape != theirs.shape:
            return WRONG
        rtol, same = max(test.rtol, 2**-6 * (theirs.dtype.name == "bfloat16")), ours.data == theirs
        if theirs.dtype.kind not in "iub":
            same = np.isclose(ours.data.astype(complex), theirs.astype(complex), rtol, test.atol, True)
        close &= bool((same if ours.poison is None else same | (ours.poison != 0)).all())
    if close:
        return UNDEFINED if any(result.poison is not None for result in results) else AGREES
    judgement = refinterp.compare(Program("model", (entry,)), inputs, expected)
    return WRONG if judgement.verdict.failed else IN_BOUNDS


def with_constants(test, prefix):
    """Axes, shapes and scales become constants, as they are in models, and as importers need them."""
    model, inputs = compose.add_prefix(test.model, prefix), []
    given = zip(list(model.graph.input), map(array_of, test.data_sets[0][0]), strict=True)
    for n, (value, x) in enumerate(given):
        if n and x.size <= 8 and x.ndim <= 1:
            model.graph.initializer.append(numpy_helper.from_array(x, value.name))
        else:
            inputs.append(x)
    for n, node in enumerate(model.graph.node):
        node.name = f"{prefix}{n}"
    return model, inputs


def checked(tests, backend):
    """One check of a model that has the tests side by side."""
    model, inputs = with_constants(tests[0], "test0_")
    for n, test in enumerate(tests[1:], 1):
        other, its_inputs = with_constants(test, f"test{n}_")
        model.graph.MergeFrom(other.graph)
        inputs += its_inputs
    entry = entry_of(model, Location("model"))
    entry = imported(entry) if isinstance(backend, IreeBackend) else entry
    return check_all([Request(entry, (tuple(native(inputs, entry.inputs)),))], backend, deciding=False)[0]


def imported(entry):
    """IREE's importer takes far longer to start than to read a test, so it stays in this process."""
    if unpassable(entry):
        return entry
    with scratch() as folder, suppress(Exception):  # the backend then meets the failure, and reports it
        write_torch_dialect(copy.deepcopy(entry.onnx), folder / "model.mlir", folder)
        return replace(entry, text=(folder / "model.mlir").read_text(encoding="utf-8"))
    return entry


def ops_of(test):
    return frozenset(node.op_type for node in test.model.graph.node)


def settled(tests, backend):
    """Each test with its outcome. Tests pass together, but a test fails only alone."""
    try:
        check = checked(tests, backend)
        outcome, detail = PASSES if check.verdict.passed else str(check.verdict), check.summary
        said = check.outcome.message if check.outcome else ""
    except refinterp.InputError as error:
        outcome, detail, said = refusal(error), "", str(error)
    if outcome == PASSES or len(tests) == 1:
        yield from ((test, outcome, detail) for test in tests)
        return
    # Tests of one op tend to fail together.
    ops = {ops_of(tests[int(n)]) for n in re.findall(r"test(\d+)_", said)}
    named = [n for n, test in enumerate(tests) if not ops or ops_of(test) in ops]
    others = [test for n, test in enumerate(tests) if n not in named]
    for group in filter(None, [*([tests[n]] for n in named), others]):
        yield from settled(group, backend)


def through(backend, tests):
    """A compiler takes longer to start than to compile a test, so those of one opset share a model."""
    by_opset = defaultdict(list)
    for test in tests:
        by_opset[str(test.model.opset_import), test.name if test.model.functions else ""].append(test)
    for listed in by_opset.values():
        for first in range(0, len(listed), TOGETHER):
            for test, outcome, detail in settled(listed[first : first + TOGETHER], backend):
                print(outcome, test.name, detail[:200], file=sys.stderr, flush=True)
                yield test, outcome


def without_a_backend(tests):
    for test in tests:
        try:
            yield test, interpreted(test)
        except refinterp.InputError as error:
            yield test, refusal(error)


def refusal(error):
    return "refused: " + re.sub(r"^model(, node '.*?')*: ", "", str(error))


def sampled(tests, count):
    """The ops take turns, and each gives first the tests that have the most attributes."""
    by_op = defaultdict(list)
    random.Random(0).shuffle(tests)
    for test in sorted(tests, key=lambda test: -len(test.model.graph.node[0].attribute)):
        if len(test.model.graph.node) == 1 and "expanded" not in test.name:
            by_op[test.model.graph.node[0].op_type].append(test)
    turns = [(turn, test) for listed in by_op.values() for turn, test in enumerate(listed)]
    return [test for _, test in sorted(turns, key=lambda pair: pair[0])[:count]]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--backend")
    parser.add_argument("--sample", type=int)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tests = [t for t in load_model_tests(kind="node") if is_plain(t) and re.search(options.pattern, t.name)]
    tests = sampled(tests, options.sample) if options.sample else tests
    backend, found = options.backend and resolve(options.backend), defaultdict(list)
    for test, outcome in through(backend, tests) if backend else without_a_backend(tests):
        found[outcome].append(test.name.removeprefix("test_"))
    for outcome, names in sorted(found.items(), key=lambda pair: -len(pair[1])):
        shown = names if outcome in (WRONG, "mismatch", "suspect", "inaccurate", "crash") else names[:2]
        print(f"{len(names):5}  {outcome}: {', '.join(shown)}")
    agreeing = sum(len(found[outcome]) for outcome in (AGREES, UNDEFINED, IN_BOUNDS))
    print(f"{len(tests)} tests" + ("" if backend else f", of which {agreeing / len(tests):.1%} agree"))
    return not backend and (bool(found[WRONG]) or agreeing < LEAST_SHARE * len(tests))


if __name__ == "__main__":
    sys.exit(main())

"""Every execution that the spread samples lies inside the bounds: for every op, under every table."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from refinterp_fuzz.generate import Options, generate_case

from refinterp.errors import UndefinedBehaviorError
from refinterp.interpreter import evaluate
from refinterp.interpreter.executions import SEQUENTIAL
from refinterp.interpreter.targets import MATH
from refinterp.ir import load
from refinterp.ir.types import FloatType, element_of
from refinterp.oracle import evaluate_reference
from refinterp.oracle.acceptance import admitted, defined
from refinterp.oracle.reference import DEFAULT_SETTINGS, with_table
from refinterp.oracle.spread import executions

ROUNDS = int(os.environ.get("SOUNDNESS_ROUNDS", "1"))
TABLES = [*MATH, "cuda+rdna"]


def assert_inside(entry, inputs, table, most=10):
    reference = evaluate_reference(entry, inputs, with_table(DEFAULT_SETTINGS, table))
    if reference.evaluation is None:
        return
    legal = [
        settings for settings in executions(reference) if settings.execution and settings.execution.gain == 1
    ][:most]
    for settings in [replace(DEFAULT_SETTINGS, execution=SEQUENTIAL), *legal]:
        try:
            results = evaluate(entry, inputs, settings).results
        except UndefinedBehaviorError:
            continue
        for bounds, result in zip(reference.results, results, strict=True):
            outside = ~admitted(bounds, result.data) & defined(result)
            assert not outside.any(), (
                f"{entry.text[:3000]}\n@{entry.name}: {settings.execution} under {table} gives {result.data[outside][:3]}, "
                f"where the reference is {bounds.data[outside][:3]}"
            )


@pytest.mark.parametrize("table", TABLES)
def test_on_generated_programs(table):
    kinds = (Options(only=("f32", "f16", "bf16", "f64")), Options(extreme=True))
    for index in range(20 * ROUNDS):
        case = generate_case(TABLES.index(table), index, kinds[index % 2])
        assert_inside(case.entry, case.input_sets[0], table)


@pytest.mark.parametrize("table", TABLES)
def test_on_the_programs_that_exercise_every_op(table):
    for path in sorted(Path(__file__).parents[1].glob("interpreter/*/*.mlir")):
        for entry in load(path).entries:
            if any(
                isinstance(getattr(x.type, "element", x.type), FloatType)
                for op in entry.function.walk()
                for x in op.results
            ):
                assert_inside(entry, [], table, most=4)


_MAPS = ", ".join(f"affine_map<(m, d, k, n) -> ({to})>" for to in ("m, d", "k, d", "k, n", "", "m, n"))
_SUM = "{ ^bb0(%a: T, %b: T): %s = arith.addf %a, %b : T  iree_linalg_ext.yield %s : T }"
# Each defines %r from %x, %y and %z, which are all of the type X.
LONG = {
    "attention": f"""%scale = arith.constant 0.25 : T
      %r = iree_linalg_ext.attention <indexing_maps = [{_MAPS}]> ins(%x, %y, %z, %scale : X, X, X, T) outs(%x : X)
          {{ ^bb0(%s: f32): iree_linalg_ext.yield %s : f32 }} -> X""",
    "scatter": f"""%at = arith.constant dense<{[n % 2 for n in range(40)]}> : tensor<40xi32>
      %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%x, %at : X, tensor<40xi32>) outs(%y : X) {_SUM} -> X""",
    "scan": f"""%zero = arith.constant dense<0.0> : tensor<40xT>
      %r, %last = iree_linalg_ext.scan dimension(1) inclusive(true) ins(%x : X) outs(%y, %zero : X, tensor<40xT>) {_SUM} -> X, tensor<40xT>""",
    "powers": """%base = math.absf %x : X  %p = math.powf %base, %y : X
      %r = linalg.matmul ins(%p, %z : X, X) outs(%y : X) -> X""",
    "softmax": """%s = linalg.softmax dimension(1) ins(%x : X) outs(%x : X) -> X
      %r = linalg.matmul ins(%s, %z : X, X) outs(%y : X) -> X""",
    "a zero point": """%zero = arith.constant dense<0.0> : X  %point = arith.constant dense<8.0> : X
      %shifted = arith.addf %y, %point : X  %w = arith.subf %shifted, %point : X
      %r = linalg.matmul ins(%x, %w : X, X) outs(%zero : X) -> X""",
}


@pytest.mark.parametrize("table", MATH)
@pytest.mark.parametrize("name", LONG)
def test_on_long_sums_of_every_kind(name, table):
    for seed, type_ in enumerate(["f16", "bf16", "f32"] * ROUNDS):
        text = f"func.func @main(%x: X, %y: X, %z: X) -> X {{\n{LONG[name]}\nreturn %r : X }}"
        entry = load(text.replace("X", "tensor<40x40xT>").replace("T", type_)).entry()
        values = np.random.default_rng(seed).standard_normal((3, 40, 40)) + seed % 2
        assert_inside(entry, list(values.astype(element_of(entry.inputs[0].type).dtype)), table)

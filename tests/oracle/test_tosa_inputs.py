"""Made-up inputs fit each TOSA op, although none of their sizes is given."""

import re

import pytest

import refinterp
from refinterp.interpreter import evaluate
from refinterp.ir.shapes.reading import RULES
from refinterp.oracle.inputs import make_inputs
from tests.oracle.programs import function
from tests.oracle.test_inputs import made
from tests.tosa_reference.operators import BUILDERS, random_program


def without_sizes(type_):
    return re.sub(r"(?<=[<x])\d+(?=x)", "?", type_)


@pytest.mark.parametrize(
    "op", sorted(BUILDERS.keys() - {"const", "const_shape", "cond_if", "while_loop", "table"})
)
def test_dynamic_operands_give_the_static_result(op):
    for seed in range(3):
        program = random_program(op, seed)
        types = [x.type if x.constant else without_sizes(x.type) for x in program.operands]
        arguments = [f"%x{n}: {types[n]}" for n, x in enumerate(program.operands) if not x.constant]
        head, _, body = program.text().partition("\n")
        text = f"func.func @main({', '.join(arguments)}) ->{head.rpartition('->')[2]}\n" + body.replace(
            f"({', '.join(x.type for x in program.operands)}) ->", f"({', '.join(types)}) ->"
        )
        entry = refinterp.load(text).entry()
        results = evaluate(entry, make_inputs(entry)).results
        assert [result.shape for result in results] == [tuple(shape) for shape, _ in program.results]


ANY = "tensor<?x?x?xf32>"
CONSTANTS = """%z = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>
    %three = tosa.const values(dense<3> : tensor<1xi32>) : () -> tensor<1xi32>
    %pair = tosa.const_shape values(dense<[3, 2]> : tensor<2xindex>) : () -> !tosa.shape<2>
    %none = tosa.const_shape values(dense<0> : tensor<4xindex>) : () -> !tosa.shape<4>"""
POINTS, GEOMETRY = "tensor<1xf32>, tensor<1xf32>", "!tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>"
IMAGE = "tensor<?x?x?x?xf32>"
# The op, its arguments, its other operands, and its result.
OTHERS = [
    ("matmul_t %a, %b, %z, %z", [ANY, ANY], POINTS, "tensor<1x4x8xf32>"),
    ("matmul_t %a, %b, %c, %c", [ANY, ANY, "tensor<1xf32>"], "tensor<1xf32>", ANY),
    ("matmul %a, %b, %z, %z", [IMAGE, "tensor<?x?xf32>"], POINTS, "tensor<2x3x4x5xf32>"),
    ("table %a, %b", ["tensor<?xi16>", "tensor<?xi16>"], "", "tensor<?xi32>"),
    ("argmin %a axis(1)", [ANY], "", "tensor<3x5xi32>"),
    ("row_gather %a, %b, %three", [ANY, "tensor<?x?xi32>"], "tensor<1xi32>", "tensor<2x60x5xf32>"),
    ("max_pool2d_adaptive %a, %pair, %pair, %none", [IMAGE], GEOMETRY, "tensor<2x3x4x5xf32>"),
]


@pytest.mark.parametrize(("op", "arguments", "others", "result"), OTHERS)
def test_the_table_and_the_ops_from_after_1_0(op, arguments, others, result):
    types = ", ".join(filter(None, [*arguments, others]))
    assert made(function(arguments, result, f"{CONSTANTS}\n%r = tosa.{op} : ({types}) -> {result}"))


def test_an_op_with_no_rule_ties_no_sizes(monkeypatch):
    monkeypatch.delitem(RULES, "tosa.matmul_t")
    types = ["tensor<1x4x7xf32>", "tensor<1x?x7xf32>"]
    body = f"{CONSTANTS}\n%r = tosa.matmul_t %a, %b, %z, %z : ({', '.join(types)}, {POINTS}) -> {ANY}"
    assert made(function(types, ANY, body))[1].shape[1] != 4

"""Mutating real dispatches."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from refinterp_fuzz.generate import Options, generate_case, read_corpus
from refinterp_fuzz.generate.mutations import change_size, make_dynamic, mutated

from refinterp.errors import InputError
from refinterp.ir import load
from refinterp.ir.edit.tensors import retype
from refinterp.ir.types import BF16, F16
from tests.fuzz.generate.test_cases import assert_defined

DISPATCHES = Path(__file__).parents[3] / "corpus" / "dispatches"

SCALE = """
func.func @scale(%x: tensor<5x3xf32>) -> tensor<5x3xf32> {
  %weights = arith.constant dense_resource<gone> : tensor<5x3xf32>
  %y = arith.mulf %x, %weights : tensor<5x3xf32>
  return %y : tensor<5x3xf32>
}
"""


def input_types(text):
    return [str(port.type) for port in load(text).entry().inputs]


def mutant(name, *mutation):
    return mutated(load(read_corpus([DISPATCHES / name])[0]).entry(), *mutation).text


def test_a_size_changes_wherever_it_stands():
    assert input_types(mutant("int8-dense", change_size, 36, 17)) == [
        "tensor<10x17xi8>",
        "tensor<17x20xi8>",
        "tensor<20xf32>",
    ]


def test_a_size_becomes_a_workload_ordinal():
    text = mutant("dense-gelu", make_dynamic, 40)
    assert input_types(text) == ["tensor<?x24xf32>", "tensor<?x24xf32>", "tensor<?xf32>", "index", "index"]
    assert re.search(r"ordinal %arg5, 1", text)


def test_a_new_type_keeps_the_value_of_a_constant_written_in_bits():
    text = mutant("max-pool", retype, {F16: BF16})
    assert "0xFF80 : bf16" in text
    assert input_types(text) == ["tensor<17x17x6xbf16>"]


def test_mutants_are_defined_and_differ():
    options = Options(only=("corpus",), corpus=read_corpus([DISPATCHES]))
    cases = [generate_case(0, index, options) for index in range(24)]
    for case in cases:
        assert case.families == ("corpus",)
        assert_defined(case)
    assert len({case.text for case in cases} - set(options.corpus)) > 15


def test_a_bad_file_is_left_out_and_lost_weights_are_made_up(tmp_path):
    (tmp_path / "good.mlir").write_text(SCALE)
    (tmp_path / "bad.mlir").write_text("not MLIR")
    skipped = []
    corpus = read_corpus([tmp_path], skipped.append)
    assert len(corpus) == len(skipped) == 1 and "bad.mlir" in skipped[0]
    assert_defined(generate_case(0, 0, Options(only=("corpus",), corpus=corpus)))


def test_each_function_of_a_lit_test_is_a_seed_whatever_its_other_parts_hold(tmp_path):
    two = SCALE.replace("@scale", "@main") + SCALE.replace("mulf", "addf")
    parts = ["// RUN: iree-opt --split-input-file --cse %s | FileCheck %s" + two, '"no.such"() : () -> ()']
    parts += ["// expected-error @+1 {{no}}" + SCALE.replace("mulf", "divf"), SCALE.replace("mulf", "subf")]
    (tmp_path / "test.mlir").write_text("\n// -----\n".join(parts))
    skipped = []
    corpus = read_corpus([tmp_path], skipped.append)
    assert [re.findall(r"arith.(\w+f) ", seed) for seed in corpus] == [["mulf"], ["addf"], ["subf"]]
    assert all(load(seed).entry().name == "main" for seed in corpus)
    assert len(skipped) == 1 and "1 of the 4 programs" in skipped[0]


def test_a_model_is_cut_into_dispatches_which_are_shrunk(tmp_path):
    rng = np.random.default_rng(0)
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        layers (float[197, 384] x) => (float[197, 130] y) {
          hidden = MatMul(x, first)  active = Relu(hidden)  y = MatMul(active, second)
        }""")
    for name, shape in {"first": (384, 515), "second": (515, 130)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(rng.random(shape, np.float32), name))
    onnx.save(model, tmp_path / "layers.onnx")
    corpus = read_corpus([tmp_path / "layers.onnx"])
    products = [seed for seed in corpus if "flow.executable" in seed and "linalg.matmul" in seed]
    assert len(products) == 2
    sizes = {size for port in load(products[0]).entry().inputs for size in port.type.shape}
    assert max(sizes) < 100 and {size % 32 for size in sizes} == {197 % 32, 384 % 32, 515 % 32}
    assert_defined(generate_case(0, 0, Options(only=("corpus",), corpus=corpus)))


def test_a_corpus_with_nothing_usable_is_refused(tmp_path):
    (tmp_path / "bad.mlir").write_text("not MLIR")
    with pytest.raises(InputError, match="holds no dispatch"):
        read_corpus([tmp_path])

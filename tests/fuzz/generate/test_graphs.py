"""Graphs in StableHLO and ONNX: they are valid, defined and varied, and each backend gets those it reads."""

import json
import re

import onnx
import pytest
from click.testing import CliRunner
from refinterp_fuzz.campaign.batch import Batch
from refinterp_fuzz.campaign.records import Machine, Series
from refinterp_fuzz.generate import Options, generate_case
from refinterp_fuzz.generate.graphs import DIALECTS, dialect_named

from refinterp.cli import main
from refinterp.errors import InputError
from tests.fuzz.generate.test_cases import assert_defined, fingerprint


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_family_is_valid_and_defined(dialect):
    names = [family.name for family in dialect_named(dialect).families]
    for index, name in enumerate(names):
        case = generate_case(1, index, Options(only=(dialect, name)))
        assert case.families == (name,)
        assert_defined(case)
        if dialect == "onnx":
            # ONNX's own inference must find the shapes that the generator declares.
            onnx.checker.check_model(case.entry.onnx, full_check=True)
        else:
            assert set(re.findall(r'= "?([a-z]+)\.', case.text)) <= {"stablehlo", "chlo"}


def test_windows_get_the_attributes_that_importers_get_wrong():
    models = [generate_case(0, n, Options(only=("onnx", "conv", "pool"))).entry.onnx for n in range(30)]
    names = {one.name for model in models for node in model.graph.node for one in node.attribute}
    assert names >= {"auto_pad", "ceil_mode", "count_include_pad", "dilations", "group", "pads", "strides"}
    assert len({model.opset_import[0].version for model in models}) > 5
    assert any(dim.dim_param for m in models for x in m.graph.input for dim in x.type.tensor_type.shape.dim)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_graph_depends_only_on_its_seed_and_index(dialect):
    prints = [fingerprint(generate_case(2, index, Options(only=(dialect,)))) for index in (0, 1, 0)]
    assert prints[0] == prints[2] != prints[1]


def test_a_type_narrows_a_graph():
    assert generate_case(0, 0, Options(only=("stablehlo", "slice", "ui8"))).types == ("ui8",)


def test_a_family_that_only_one_dialect_has_brings_that_dialect():
    assert generate_case(0, 0, Options(only=("resize",))).entry.onnx


@pytest.mark.parametrize(
    ("spec", "only", "complaint"),
    [
        ("xla", ("onnx",), "xla takes only the form stablehlo"),
        ("tvm:llvm", ("dispatch",), "tvm:llvm takes only the form onnx"),
        ("onnxruntime", ("pack",), "leaves nothing"),
    ],
)
def test_a_backend_that_would_get_no_program_is_refused(spec, only, complaint):
    with pytest.raises(InputError, match=complaint):
        Series(0, ("llvm-cpu", spec), options=Options(only=only))


def test_each_backend_of_a_campaign_gets_programs_that_it_reads():
    specs = ("vmvx", "xla", "onnxruntime", "tvm")
    tally = Batch(Series(0, specs, options=Options(only=("transpose", "f32"))), Machine(), range(2)).run()
    assert tally.verdicts == {(spec, "exact"): 2 for spec in specs}
    assert not tally.faults


def test_generated_models_replay(tmp_path):
    runner = CliRunner()
    runner.invoke(main, ["generate", "--cases", "4", "--only", "onnx,matmul,f32", "--out", str(tmp_path)])
    assert len(list(tmp_path.glob("*/model.onnx"))) == 4
    result = runner.invoke(main, ["check", str(tmp_path), "--backend", "onnxruntime:disabled", "--json"])
    assert {check["verdict"] for check in json.loads(result.stdout)["checks"]} <= {"exact", "rounding"}

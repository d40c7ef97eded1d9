"""Whole cases: they are valid, defined, varied and reproducible, and keep to the options."""

import hashlib
import os
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
import refinterp_fuzz
from hypothesis import HealthCheck, find, given, settings
from refinterp_fuzz.generate import Draw, Options, compose, draw_case, draw_focus, generate_case
from refinterp_fuzz.generate.elements import WEIGHTS
from refinterp_fuzz.generate.families import FAMILIES
from refinterp_fuzz.generate.features import Feature
from refinterp_fuzz.generate.focus import BROAD, Focus

from refinterp.errors import InputError
from refinterp.interpreter import evaluate
from refinterp.ir.program import Form
from refinterp.ir.types import FloatType, element_of

QUICK = settings(
    max_examples=25, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def assert_defined(case):
    for inputs in case.input_sets:
        for port, array in zip(case.entry.inputs, inputs, strict=True):
            assert array.dtype == element_of(port.type).dtype, case.text
        for result in evaluate(case.entry, inputs).results:
            assert result.poison is None or not result.poison.any(), case.text


def fingerprint(case):
    arrays = b"".join(array.tobytes() for inputs in case.input_sets for array in inputs)
    return hashlib.sha256(case.text.encode() + arrays).hexdigest()


@pytest.fixture(scope="module")
def cases():
    return [generate_case(0, index) for index in range(250)]


def test_cases_are_defined_on_every_input_set(cases):
    for case in cases:
        assert_defined(case)


def test_most_results_vary(cases):
    varied = [any(len(np.unique(result)) > 1 for result in case.expected) for case in cases]
    assert np.mean(varied) > 0.85


def test_dynamic_sizes_differ_between_input_sets(cases):
    shapes = [{tuple(array.shape for array in inputs) for inputs in case.input_sets} for case in cases]
    assert sum(len(seen) > 1 for seen in shapes) > 20


@pytest.mark.parametrize(
    "pattern",
    [
        r"tensor\.cast \S+ : tensor<\?\S* to tensor<\d",
        r"tensor\.extract_slice \S+\[0[, 0]*\].* : tensor<\?\S* to tensor<\d",
        r"flow\.executable",
        r"linalg\.index",
        r"tensor\.extract %",
        r"tensor\.pad",
        r"%t\d+, %t\d+ = linalg\.generic",
        r"arith\.constant dense<\[",
        r"math\.",
    ],
)
def test_each_kind_of_program_turns_up(cases, pattern):
    assert any(re.search(pattern, case.text) for case in cases)


def test_a_focus_makes_its_feature_meet_the_op():
    def product_of_a_slice(focus, index):
        text = draw_case(Draw.seeded(8, index), Options(only=("matmul", "f32", "function")), focus).text
        return any(f"ins({name}," in text for name in re.findall(r"(%\w+) = tensor.extract_slice", text))

    assert sum(product_of_a_slice(Focus(Feature.SLICES), index) for index in range(30)) > 20
    assert sum(product_of_a_slice(BROAD, index) for index in range(30)) < 15


def test_a_focus_is_followed_by_the_op_that_it_names():
    masked = Focus(Feature.INDEX, ("matmul",), ("generic",))
    cases = [draw_case(Draw.seeded(9, index), Options(), masked) for index in range(30)]
    assert sum(case.families == ("matmul", "generic") and "linalg.index" in case.text for case in cases) > 5


def test_every_focus_names_families_that_exist():
    drawn = {draw_focus(Draw.seeded(0, index)) for index in range(2000)}
    assert len(drawn) > 15
    assert {name for focus in drawn for name in (*focus.first, *focus.second)} <= FAMILIES.keys()


def test_a_case_depends_only_on_its_seed_and_index(cases, tmp_path):
    script = (
        "from refinterp_fuzz.generate import generate_case\n"
        "from tests.fuzz.generate.test_cases import fingerprint\n"
        "print(*(fingerprint(generate_case(0, index)) for index in range(39, -1, -1)))"
    )
    environment = os.environ | {
        "PYTHONHASHSEED": "77",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    elsewhere = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert elsewhere.stdout.split()[::-1] == [fingerprint(case) for case in cases[:40]]
    assert fingerprint(generate_case(1, 0)) != fingerprint(cases[0])


@pytest.mark.parametrize("family", FAMILIES)
def test_only_a_family(family):
    for index in range(8):
        case = generate_case(1, index, Options(only=(family,)))
        assert case.families == (family,)
        assert_defined(case)


@pytest.mark.parametrize("name", list(map(str, WEIGHTS)))
def test_only_a_type(name):
    for index in range(4):
        case = generate_case(2, index, Options(only=(name,)))
        assert f"{name}>" in case.text
        assert_defined(case)


@pytest.mark.parametrize(("name", "form"), [("function", Form.FUNCTION), ("dispatch", Form.FLOW)])
def test_only_a_form(name, form):
    assert {generate_case(3, index, Options(only=(name,))).form for index in range(10)} == {form}


@pytest.mark.parametrize("family", ["tosa", "generic", "sort", "argmax"])
def test_special_values_are_neither_ordered_nor_made_integers(family, monkeypatch):
    monkeypatch.setattr(compose, "draw_features", lambda *_: Feature.SPECIAL_VALUES | Feature.MIXED_TYPES)
    for index in range(25):
        case = generate_case(6, index, Options(only=(family, "f32", "i32")))
        assert_defined(case)
        if FAMILIES[family].exact:
            assert all(np.isfinite(array).all() for inputs in case.input_sets for array in inputs)


def test_extreme_cases_compute_in_floats_on_special_values():
    magnitudes = []
    for index in range(30):
        case = generate_case(4, index, Options(extreme=True))
        assert_defined(case)
        assert all(isinstance(element_of(port.type), FloatType) for port in case.entry.results), case.text
        magnitudes += [np.abs(array.astype(np.float64)).ravel() for array in case.input_sets[0]]
    values = np.concatenate(magnitudes)
    assert np.isnan(values).any() and np.isinf(values).any()
    assert (values[np.isfinite(values)] > 1e30).any() and ((values > 0) & (values < 1e-38)).any()


@pytest.mark.parametrize(
    ("only", "complaint"),
    [
        (("cnov",), "'cnov' is not a family"),
        (("softmax", "i8"), "leaves nothing"),
        (("sort", "dispatch"), "leaves nothing"),
        (("corpus",), "give --corpus"),
    ],
)
def test_impossible_options_are_refused(only, complaint):
    with pytest.raises(InputError, match=complaint):
        Options(only=only)


def test_options_travel_to_workers():
    options = Options(only=("conv", "f16"))
    assert fingerprint(generate_case(5, 0, pickle.loads(pickle.dumps(options)))) == fingerprint(
        generate_case(5, 0, options)
    )


@QUICK
@given(refinterp_fuzz.cases())
def test_hypothesis_drives_the_same_generator(case):
    assert_defined(case)


def test_hypothesis_shrinks_to_a_small_case():
    case = find(refinterp_fuzz.cases("matmul"), lambda case: "linalg.matmul" in case.text, settings=QUICK)
    assert len(case.text.splitlines()) <= 8
    assert case.types == ("f32",)


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, refinterp_fuzz; assert not {'hypothesis', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_attention_is_drawn_over_values_whose_mean_overflows():
    assert "iree_linalg_ext.attention" in draw_case(Draw.seeded(20270103, 353), Options(extreme=True)).text

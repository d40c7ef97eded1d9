"""Made-up inputs exercise a program: each of these faults changes its results on some set."""

import numpy as np
import pytest

import refinterp
from refinterp.interpreter import Settings, evaluate
from refinterp.oracle.inputs import make_input_sets, make_inputs
from refinterp.verdict import Verdict
from tests.oracle.programs import function, identity, matmul


def made(text, seed=0):
    return make_input_sets(refinterp.load(text).entry(), seed, Settings())


def values_of(text, position=0):
    return np.concatenate([inputs[position].ravel() for inputs in made(text).sets])


def shapes_of(text, position=0):
    return [inputs[position].shape for inputs in made(text).sets]


def tells_apart(right, wrong):
    entries = [refinterp.load(text).entry() for text in (right, wrong)]
    for inputs in made(right).sets:
        want, got = (evaluate(entry, inputs).results[0] for entry in entries)
        defined = True if want.poison is None else want.poison == 0
        if ((want.data != got.data) & (want.data == want.data) & defined).any():
            return True
    return False


def mapped(source, target, body, size=12):
    """`body` takes %x and defines %y."""
    a, r = f"tensor<{size}x{source}>", f"tensor<{size}x{target}>"
    return function(
        [a],
        r,
        f"""%e = tensor.empty() : {r}
        %r = linalg.map ins(%a : {a}) outs(%e : {r}) (%x: {source}, %o: {target}) {{
          {body}
          linalg.yield %y : {target}
        }}""",
    )


def test_the_first_set_is_the_ordinary_one_and_the_seed_decides_them_all():
    text = identity("tensor<?xi32>")
    assert np.array_equal(made(text, 3).sets[0][0], make_inputs(refinterp.load(text).entry(), 3)[0])
    once, again, other = (b"".join(a.tobytes() for (a,) in made(text, seed).sets) for seed in (3, 3, 4))
    assert once == again != other


def test_each_dim_gets_sizes_between_all_the_tile_widths_and_the_dims_differ():
    t = "tensor<?x?xf32>"
    sets = made(function([t] * 3, t, f"%r = linalg.matmul ins(%a, %b : {t}, {t}) outs(%c : {t}) -> {t}")).sets
    loops = [(*a.shape, b.shape[1]) for a, b, _ in sets]
    for sizes in zip(*loops, strict=True):
        assert 1 in sizes
        assert any(size % 16 == 0 for size in sizes)
        assert set(np.searchsorted([4, 8, 16, 32, 64, 128, 256], sizes)) == set(range(8))
    assert all(len(set(sizes)) == 3 for sizes in loops if max(sizes) > 1)


def assuming(assumptions):
    body = f"""%c0 = arith.constant 0 : index
      %n = tensor.dim %a, %c0 : tensor<?xf32>
      %m = util.assume.int %n[{assumptions}] : index
      %r = arith.negf %a : tensor<?xf32>"""
    return {size for (size,) in shapes_of(function(["tensor<?xf32>"], "tensor<?xf32>", body))}


def test_sizes_keep_to_the_assumptions_and_reach_their_ends():
    sizes = assuming("<umin = 24, umax = 300, udiv = 12>")
    assert {24, 300} <= sizes <= set(range(24, 301, 12))
    assert assuming("<umin = 5, umax = 5>, <umin = 700, umax = 700>") == {5, 700}


def test_a_size_that_the_program_asks_about_is_met_and_passed():
    body = """%c0 = arith.constant 0 : index
      %limit = arith.constant 2000 : index
      %n = tensor.dim %a, %c0 : tensor<?xf32>
      %long = arith.cmpi ugt, %n, %limit : index
      %minus = arith.negf %a : tensor<?xf32>
      %r = arith.select %long, %a, %minus : tensor<?xf32>"""
    assert {(2000,), (2001,)} <= set(shapes_of(function(["tensor<?xf32>"], "tensor<?xf32>", body)))


PICK = "%z = arith.constant 7.0 : f32\n%y = arith.select %p, %x, %z : f32"
# The types, a body, and what a fault changes in it.
FAULTS = {
    "a comparison": (
        "f32",
        "f32",
        f"%t = arith.constant 88.5 : f32\n%p = arith.cmpf oge, %x, %t : f32\n{PICK}",
        "oge",
        "ogt",
    ),
    "behind a scale and a shift": (
        "f32",
        "f32",
        f"""%k = arith.constant 0.001953125 : f32
        %t = arith.constant 40.0 : f32
        %u = arith.mulf %x, %k : f32
        %v = arith.subf %t, %u : f32
        %p = arith.cmpf ole, %v, %k : f32\n{PICK}""",
        "ole",
        "olt",
    ),
    "behind a cast": (
        "i32",
        "f32",
        "%t = arith.constant 70001.0 : f32\n%f = arith.sitofp %x : i32 to f32\n%y = arith.minimumf %f, %t : f32",
        "70001",
        "70002",
    ),
    "the negative side of an absolute value": (
        "f32",
        "f32",
        f"%t = arith.constant 500.0 : f32\n%m = math.absf %x : f32\n%p = arith.cmpf olt, %m, %t : f32\n{PICK}",
        "olt, %m",
        "olt, %x",
    ),
    "one integer": (
        "i64",
        "i1",
        "%t = arith.constant 1234567890123456789 : i64\n%y = arith.cmpi sgt, %x, %t : i64",
        "sgt",
        "sge",
    ),
    "a case of a switch": (
        "index",
        "index",
        """%y = scf.index_switch %x -> index
        case 4242 { %k = arith.constant 9 : index  scf.yield %k : index }
        default { scf.yield %x : index }""",
        "4242",
        "4243",
    ),
    "a tie": ("f32", "f32", "%y = math.roundeven %x : f32", "roundeven", "round"),
    "an infinity": ("f16", "i1", "%y = math.isfinite %x : f16", "math.isfinite %x", "arith.cmpf ord, %x, %x"),
    "the high bits": (
        "i64",
        "i64",
        "%k = arith.constant 0x0000FF0000000000 : i64\n%y = arith.ori %x, %k : i64\n",
        "0x0000FF",
        "0x0000FE",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_at_a_threshold_shows(name):
    source, target, body, old, new = FAULTS[name]
    assert tells_apart(mapped(source, target, body), mapped(source, target, body.replace(old, new)))


def test_a_clamp_to_the_finite_range_gets_both_infinities_however_small_its_input():
    t = "tensor<2xf32>"
    clamp = f"%r = tosa.clamp %a {{min_val = 0xFF7FFFFF : f32, max_val = 0x7F7FFFFF : f32}} : ({t}) -> {t}"
    assert {np.inf, -np.inf, np.finfo(np.float32).max} <= set(values_of(function([t], t, clamp)))


def test_a_threshold_is_found_through_a_dispatch_and_a_scale_that_is_an_input():
    t = "tensor<40xf32>"
    read, written = (f"!iree_tensor_ext.dispatch.tensor<{way}only:{t}>" for way in ("read", "write"))
    whole = "offsets = [0], sizes = [40], strides = [1]"
    body = f"""%r = flow.dispatch.workgroups(%a, %b) : ({t}, f32) -> {t} = (%in: {read}, %k: f32, %out: {written}) {{
      %x = iree_tensor_ext.dispatch.tensor.load %in, {whole} : {read} -> {t}
      %scale = tensor.splat %k : {t}
      %top = arith.constant dense<900.0> : {t}
      %q = arith.divf %x, %scale : {t}
      %y = arith.minimumf %q, %top : {t}
      iree_tensor_ext.dispatch.tensor.store %y, %out, {whole} : {t} -> {written}
      flow.return
    }}"""
    assert any(np.isclose(x / k, 900).any() for x, k in made(function([t, "f32"], t, body)).sets)


def test_a_sum_gets_few_enough_infinities_to_leave_most_results_finite():
    entry = refinterp.load(matmul(32, 24, 32, "f32")).entry()
    results = [evaluate(entry, inputs).results[0].data for inputs in made(entry.text).sets]
    assert any(np.isinf(result).any() and np.isfinite(result).mean() > 0.5 for result in results)


def test_integers_get_all_of_their_type_and_divisors_all_but_zero():
    t = "tensor<300xi32>"
    text = function([t, t], t, f"%r = arith.divui %a, %b : {t}")
    assert {-(2**31), 2**31 - 1, -1, 0} <= set(values_of(text, 0))
    assert len(set(values_of(text, 0) >> 28)) == len(set(values_of(text, 1) >> 28)) == 16
    assert 0 not in values_of(text, 1)


def test_a_product_that_may_not_overflow_still_gets_large_factors():
    t = "tensor<300xi32>"
    sets = made(function([t, t], t, f"%r = arith.muli %a, %b overflow<nsw> : {t}")).sets
    products = [np.abs(a.astype(np.int64) * b) for a, b in sets]
    assert any(((product > 2**24) & (product < 2**31)).mean() > 0.5 for product in products)


def test_a_trip_count_does_not_get_all_of_its_type():
    body = """%c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %n = arith.andi %a, %a : i32
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c1) -> i32 : i32 {
        %next = arith.addi %sum, %i : i32
        scf.yield %next : i32
      }"""
    assert values_of(function(["i32"], "i32", body)).max() < 10_000


DECODINGS = {
    "a bitcast": "%f = arith.bitcast %x : i8 to f8E8M0FNU\n%s = arith.extf %f : f8E8M0FNU to f32",
    "a shift": """%wide = arith.extui %x : i8 to i32
      %c23 = arith.constant 23 : i32
      %bits = arith.shli %wide, %c23 : i32
      %s = arith.bitcast %bits : i32 to f32""",
}


@pytest.mark.parametrize("how", DECODINGS)
def test_bytes_that_are_exponents_give_moderate_scales_first_and_then_their_edges(how):
    text = mapped("i8", "f32", f"{DECODINGS[how]}\n%y = arith.mulf %s, %s : f32", size=200)
    first, *others = (bytes_.view(np.uint8) for (bytes_,) in made(text).sets)
    assert 110 < first.min() < first.max() < 140
    assert {0, 255} <= set(np.concatenate(others))


def test_a_result_that_would_be_saturated_gets_inputs_that_leave_it_room():
    body = """%k = arith.constant 3.0e7 : f32
      %square = arith.mulf %x, %x : f32
      %cube = arith.mulf %square, %x : f32
      %large = arith.mulf %cube, %k : f32
      %y = math.tanh %large : f32"""
    entry = refinterp.load(mapped("f32", "f32", body, size=200)).entry()
    assert (np.abs(evaluate(entry, make_inputs(entry)).results[0].data) < 0.99).mean() > 0.1


NEEDLE = """%k = arith.constant 1592594996 : i32
  %square = arith.muli %x, %x : i32
  %mixed = arith.xori %square, %x : i32
  %y = arith.cmpi eq, %mixed, %k : i32"""


def test_inputs_that_leave_a_result_all_zero_earn_no_pass():
    [check] = refinterp.check(mapped("i32", "i1", NEEDLE))
    assert check.verdict is Verdict.INCONCLUSIVE
    assert "result0 is always 0 on made-up inputs" in check.summary


@pytest.mark.parametrize(
    ("source", "target", "body"),
    [
        ("f32", "f32", "%y = arith.constant 0.0 : f32"),
        ("i32", "i32", "%y = arith.xori %x, %x : i32"),
        ("i32", "i32", "%k = arith.constant 0 : i32\n%y = arith.muli %x, %k : i32"),
        ("f32", "i1", "%y = math.isnan %x : f32"),
        ("f32", "f32", "%k = arith.constant 1.0 : f32\n%y = math.copysign %k, %x : f32"),
        (
            "i8",
            "i8",
            """%lo = arith.constant 0 : i8
            %hi = arith.constant 1 : i8
            %above = arith.maxsi %x, %lo : i8
            %y = arith.minsi %above, %hi : i8""",
        ),
    ],
)
@pytest.mark.parametrize("size", [1, 12])
def test_a_result_that_is_constant_or_has_just_two_values_is_no_blind_spot(source, target, body, size):
    assert made(mapped(source, target, body, size)).blind is None


def test_the_maximum_of_many_elements_is_not_taken_for_saturated():
    body = """%least = arith.constant dense<0xFF800000> : tensor<f32>
      %r = linalg.reduce { arith.maximumf } ins(%a : tensor<900xf32>) outs(%least : tensor<f32>) dimensions = [0]"""
    assert made(function(["tensor<900xf32>"], "tensor<f32>", body)).blind is None


def test_a_large_program_gets_few_sets():
    assert len(made(matmul(1024, 256, 1024, "f32")).sets) <= 3

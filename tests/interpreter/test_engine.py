"""Every fast path of the structured-op engine against the literal loop nest, on random generics."""

import random

import numpy as np
import pytest

from refinterp.interpreter import Settings, bilinear, iteration
from refinterp.interpreter.executions import SEQUENTIAL
from refinterp.interpreter.structured import engine
from refinterp.interpreter.structured.sweep import sweep
from tests.interpreter.running import BOUNDED, admits, poisoned, run

# Each defines %r from %a, %b and the accumulator %acc. T is the type; the second spelling is for floats.
BODIES = [
    (
        "%t = arith.muli %a, %b : T  %r = arith.addi %acc, %t : T",
        "%t = arith.mulf %a, %b : T  %r = arith.addf %t, %acc : T",
    ),
    (
        "%d = arith.subi %a, %one : T  %t = arith.muli %d, %b : T  %r = arith.addi %t, %acc : T",
        "%r = math.fma %a, %b, %acc : T",
    ),
    (
        "%d = arith.addi %a, %i : T  %t = arith.muli %d, %b : T  %r = arith.addi %t, %acc : T",
        "%d = arith.addf %a, %i : T  %t = arith.mulf %d, %b : T  %r = arith.addf %t, %acc : T",
    ),
    (
        "%d = arith.xori %a, %b : T  %t = arith.muli %d, %d : T  %r = arith.addi %t, %acc : T",
        "%d = arith.subf %a, %b : T  %t = arith.mulf %d, %d : T  %r = arith.addf %t, %acc : T",
    ),
    (
        "%t = arith.addi %a, %b : T  %r = arith.maxsi %acc, %t : T",
        "%t = arith.addf %a, %b : T  %r = arith.maximumf %acc, %t : T",
    ),
    (
        "%t = arith.addi %acc, %a : T  %r = arith.addi %b, %t : T",
        "%t = arith.subf %acc, %a : T  %r = arith.addf %b, %t : T",
    ),
    ("%r = arith.muli %acc, %a : T", "%t = math.copysign %one, %a : T  %r = arith.mulf %acc, %t : T"),
    (
        "%t = arith.subi %a, %acc : T  %r = arith.xori %t, %b : T",
        "%t = arith.subf %a, %acc : T  %r = arith.minnumf %t, %b : T",
    ),
    ("%r = arith.addi %a, %i : T", "%r = arith.addf %a, %i : T"),
    (
        "%t = arith.shli %a, %b : T  %u = arith.muli %t, %a : T  %r = arith.addi %acc, %u : T",
        "%t = arith.addf %acc, %acc : T  %r = arith.minimumf %t, %a : T",
    ),
    (
        "%t = arith.shli %one, %a : T  %u = arith.muli %t, %b : T  %r = arith.addi %acc, %u : T",
        "%r = arith.addf %acc, %a : T",
    ),
]


def random_generic(rng, floating):
    """A program whose values are small integers, so that every order of a float sum is exact."""
    type_ = rng.choice(["f32", "f64"] if floating else ["i4", "i8", "i32", "i64"])
    sizes = [rng.choice([0, *[1, 2, 3, 5] * 8]) for _ in range(rng.randint(1, 4))]
    loops = range(len(sizes))

    def expression():
        p, q = rng.choice(loops), rng.choice(loops)
        last, other = max(sizes[p] - 1, 0), max(sizes[q] - 1, 0)
        return rng.choice(
            [(f"d{p}", sizes[p])] * 5
            + [(f"d{p} * 2 + d{q}", 2 * last + other + 1), (f"{last + 1} - d{p}", last + 2), ("0", 1)]
            + [(f"(d{p} + d{q}) mod 3", 3), (f"d{p} floordiv 2", last // 2 + 1)]
        )

    def picking():
        return [(f"d{d}", sizes[d]) for d in rng.sample(loops, rng.randint(0, len(sizes)))]

    output = picking() if rng.random() < 0.85 else [expression() for _ in range(rng.randint(1, 2))]
    # The third input is never read: it gives every loop a size.
    maps = [[expression() for _ in range(rng.randint(0, 3))] for _ in "ab"] + [
        [(f"d{d}", sizes[d]) for d in loops],
        output,
        picking(),
    ]
    dims = ", ".join(f"d{d}" for d in loops)
    types = [f"tensor<{'?x' * len(map_)}{type_}>" for map_ in maps]
    body = rng.choice(BODIES)[floating].replace("T", type_)
    second = "%a" if rng.random() < 0.7 else "%r"
    combined = rng.choice(["%other", "%other", "%b"])
    text = f"""
    func.func @main({", ".join(f"%x{n}: {t}" for n, t in enumerate(types))}) -> ({", ".join(types[3:])}) {{
      %one = arith.constant {"1.0" if floating else 1} : {type_}
      %out:2 = linalg.generic {{
          indexing_maps = [{", ".join(f"affine_map<({dims}) -> ({', '.join(e for e, _ in map_)})>" for map_ in maps)}],
          iterator_types = [{", ".join(['"reduction"'] * len(sizes))}]}}
          ins(%x0, %x1, %x2 : {", ".join(types[:3])}) outs(%x3, %x4 : {", ".join(types[3:])}) {{
      ^bb0(%a: {type_}, %b: {type_}, %unread: {type_}, %acc: {type_}, %other: {type_}):
        %index = linalg.index {rng.choice(loops)} : index
        %wide = arith.index_cast %index : index to i32
        %i = {f"arith.sitofp %wide : i32 to {type_}" if floating else f"arith.index_cast %index : index to {type_}"}
        {body}
        %s = {"arith.maxnumf" if floating else "arith.minui"} {combined}, {second} : {type_}
        linalg.yield %r, %s : {type_}, {type_}
      }} -> ({", ".join(types[3:])})
      return %out#0, %out#1 : {", ".join(types[3:])}
    }}"""
    values = np.random.default_rng(rng.getrandbits(32))
    return text, [values.integers(rng.choice([-7, 0]), 8, [size for _, size in map_]) for map_ in maps]


@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize("block", [4, 2**16])
def test_fast_paths_agree_with_the_loop_nest(monkeypatch, floating, block):
    monkeypatch.setattr(iteration, "BLOCK", block)
    monkeypatch.setattr(bilinear, "TILE", block)
    rng = random.Random(block + floating)
    for _ in range(100):
        text, inputs = random_generic(rng, floating)
        with monkeypatch.context() as literal:
            literal.setattr(engine, "evaluate", lambda nest: sweep(nest, literal=True))
            expected = run(text, *inputs)
        for settings in (None, BOUNDED, Settings(execution=SEQUENTIAL)):
            for result, answer in zip(run(text, *inputs, settings=settings), expected, strict=True):
                defined = ~poisoned(answer)
                np.testing.assert_array_equal(poisoned(result), ~defined, text)
                np.testing.assert_array_equal(result.data[defined], answer.data[defined], text)
                assert admits(result, answer.data)[defined].all(), text


DOT = """
func.func @main(%a: tensor<?xT>, %b: tensor<?xT>, %c: tensor<T>) -> tensor<T> {
  %r = linalg.dot ins(%a, %b : tensor<?xT>, tensor<?xT>) outs(%c : tensor<T>) -> tensor<T>
  return %r : tensor<T>
}"""


@pytest.mark.parametrize(("type_", "precision"), [("f16", 11), ("bf16", 8), ("f32", 24), ("f64", 53)])
def test_a_sum_is_accumulated_wide_unless_it_is_sequential(type_, precision):
    terms = [2.0**precision, 1, 1, 1, 1]
    text = DOT.replace("T", type_)
    assert run(text, terms, [1] * 5, 0)[0].data == 2.0**precision + 4
    assert run(text, terms, [1] * 5, 0, settings=Settings(execution=SEQUENTIAL))[0].data == 2.0**precision


def test_integer_products_too_large_for_blas_wrap_exactly():
    a, b = [2**62 + 1, 2**53 + 1, -3], [3, 2**9 + 1, 2**61]
    exact = sum(x * y for x, y in zip(a, b, strict=True))
    assert int(run(DOT.replace("T", "i64"), a, b, 0)[0].data) % 2**64 == exact % 2**64


def test_infinities_in_a_contraction_are_bounded_term_by_term():
    text = DOT.replace("T", "f32")
    (infinite,) = run(text, [np.inf, 1], [-2, 3], 0, settings=BOUNDED)
    assert admits(infinite, [-np.inf, np.inf, np.nan, 0]).tolist() == [True, False, False, False]
    (cancelling,) = run(text, [3e38, 3e38, -3e38], [1, 1, 1], 0, settings=BOUNDED)
    assert admits(cancelling, [np.float32(3e38), np.inf, np.nan]).tolist() == [True, True, False]


@pytest.mark.parametrize(("yielded", "open_"), [("%x", True), ("%seven", False)])
def test_a_reduction_that_only_overwrites_may_end_on_any_element(yielded, open_):
    text = f"""func.func @main(%a: tensor<3xi32>, %c: tensor<i32>) -> tensor<i32> {{
      %seven = arith.constant 7 : i32
      %r = linalg.reduce ins(%a : tensor<3xi32>) outs(%c : tensor<i32>) dimensions = [0]
          (%x: i32, %acc: i32) {{ linalg.yield {yielded} : i32 }}
      return %r : tensor<i32>
    }}"""
    (result,) = run(text, [5, 6, 7], 0, settings=BOUNDED)
    assert result.data == 7
    assert admits(result, np.int32([0, 5, 7])).tolist() == [False, open_, True]

"""Poison, undefined behaviour, and the limits."""

import re

import numpy as np
import pytest

from refinterp.errors import InputError, LimitError, UndefinedBehaviorError, UnsupportedOpError
from refinterp.interpreter import Settings, evaluate
from refinterp.ir import load
from tests.interpreter.running import elementwise, poisoned, run


def function(arguments, body, result="tensor<?xf32>"):
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def test_select_drops_the_poison_that_it_does_not_pick():
    body = "%shifted = arith.shli %a, %b : i8  %r = arith.select %c, %shifted, %a : i8"
    (result,) = run(elementwise(body, ["i8", "i8", "i1"], ["i8"]), [1, 1, 1], [2, 8, 8], [True, True, False])
    assert poisoned(result).tolist() == [False, True, False]
    assert result.data[[0, 2]].tolist() == [4, 1]


def test_poison_reaches_only_the_sums_that_it_is_a_term_of_and_keeps_its_cause():
    body = """%empty = tensor.empty() : tensor<2x3xf32>
    %half = tensor.insert_slice %row into %empty[1, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<2x3xf32>
    %zero = arith.constant dense<0.0> : tensor<2xf32>
    %r = linalg.matvec ins(%half, %row : tensor<2x3xf32>, tensor<3xf32>) outs(%zero : tensor<2xf32>) -> tensor<2xf32>"""
    evaluation = evaluate(
        load(function("%row: tensor<3xf32>", body, "tensor<2xf32>")).entry(), [np.float32([1, 2, 3])]
    )
    (result,) = evaluation.results
    assert (poisoned(result).tolist(), result.data[1]) == ([True, False], 14)
    cause = evaluation.causes[result.poison[0]]
    assert (cause.op, cause.location.line) == ("tensor.empty", 2)


VECTORS = "%a: tensor<?xf32>, %b: tensor<?xf32>, %n: index"
UNDEFINED = {
    "index 3 is out of bounds for dimension 0, of size 3": "%x = tensor.extract %a[%n] : tensor<?xf32>  %r = tensor.splat %x[%n] : tensor<?xf32>",
    "has shape [3], but its type is tensor<4xf32>": "%x = tensor.cast %a : tensor<?xf32> to tensor<4xf32>  %r = tensor.cast %x : tensor<4xf32> to tensor<?xf32>",
    "shapes differ: [3], [1]": "%r = arith.addf %a, %b : tensor<?xf32>",
    "gives loop d0 the size 3, but operand 1 gives it 1": "%r = linalg.copy ins(%a : tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>",
    "offset 1, size 3 and stride 1 do not fit": "%r = tensor.extract_slice %a[1] [%n] [1] : tensor<?xf32> to tensor<?xf32>",
    "a map reaches index 4": "%r = linalg.conv_1d ins(%a, %a : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>",
    "break what it assumes": "%m = util.assume.int %n<udiv = 2> : index  %r = tensor.empty(%m) : tensor<?xf32>",
    "a size is negative": "%m = affine.apply affine_map<(n) -> (-n)>(%n)  %r = tensor.empty(%m) : tensor<?xf32>",
    "cannot be expanded to [2, 3]": "%x = tensor.expand_shape %a [[0, 1]] output_shape [2, %n] : tensor<?xf32> into tensor<2x?xf32>  %r = tensor.collapse_shape %x [[0, 1]] : tensor<2x?xf32> into tensor<?xf32>",
}


@pytest.mark.parametrize("message", UNDEFINED)
def test_undefined_behaviour_is_reported_with_its_line(message):
    with pytest.raises(UndefinedBehaviorError, match=":2: .*" + re.escape(message)):
        run(function(VECTORS, UNDEFINED[message]), [1, 2, 3], [1], 3)


def test_an_unknown_op_or_type_is_named():
    with pytest.raises(UnsupportedOpError, match=r":2: vector\.vscale is not implemented"):
        run(function("%x: f32", "%r = vector.vscale", "index"), 1)
    with pytest.raises(UnsupportedOpError, match="i128"):
        run(
            function("%x: i8", "%y = arith.extsi %x : i8 to i128  %r = arith.trunci %y : i128 to i8", "i8"), 1
        )


def folded(body, outs=True):
    """A generic that folds the elements %x of %a into a scalar %acc, or has no output at all."""
    maps = "affine_map<(i) -> (i)>" + ", affine_map<(i) -> ()>" * outs
    return function(
        "%a: tensor<?xi32>, %init: tensor<i32>",
        f"""%zero = arith.constant 0 : i32
        {"%r = " * outs}linalg.generic {{indexing_maps = [{maps}], iterator_types = ["reduction"]}}
            ins(%a : tensor<?xi32>) {"outs(%init : tensor<i32>)" * outs} {{
        ^bb0(%x: i32{", %acc: i32" * outs}):
          {body}
          linalg.yield {"%y : i32" * outs}
        }} {"-> tensor<i32>" if outs else "%r = tensor.cast %init : tensor<i32> to tensor<i32>"}""",
        "tensor<i32>",
    )


POSITIVE = '%ok = arith.cmpi sgt, %y, %zero : i32  cf.assert %ok, "positive"'


@pytest.mark.parametrize(
    ("text", "harmless", "harmful", "message"),
    [
        (
            folded(f"%y = arith.addi %x, %zero : i32  {POSITIVE}", outs=False),
            [1, 2],
            [1, 0],
            "assertion fails",
        ),
        (folded(f"%y = arith.addi %x, %acc : i32  {POSITIVE}"), [2, -1, 5], [2, -2, 5], "assertion fails"),
        (folded("%y = arith.divsi %x, %x : i32"), [2, 1], [0, 1], "division by zero"),
    ],
    ids=["no output", "on the accumulator", "at a point that is overwritten"],
)
def test_no_fast_path_skips_undefined_behaviour(text, harmless, harmful, message):
    run(text, harmless, 0)
    with pytest.raises(UndefinedBehaviorError, match=message):
        run(text, harmful, 0)


@pytest.mark.parametrize(
    "body",
    [
        "%r = ub.poison : tensor<2xf32>",
        "%r = bufferization.alloc_tensor() : tensor<2xf32>",
        "%r = util.global.load @g : tensor<2xf32>",
    ],
)
def test_what_was_never_given_a_value_is_poison(body):
    declared = "util.global private mutable @g = #util.uninitialized : tensor<2xf32>\n"
    assert poisoned(run(declared + function("", body, "tensor<2xf32>"))[0]).tolist() == [True, True]


CALLEES = """func.func private @wide(%x: tensor<2xi8>) { %y = arith.extsi %x : tensor<2xi8> to tensor<2xi128>  return }
flow.executable private @hollow { flow.executable.export public @external }
flow.executable private @idle { flow.executable.export public @nothing  builtin.module { func.func @nothing() { return } } }
"""
REFUSED = {
    "the type tensor<2xi128>": "func.call @wide(%n) : (tensor<2xi8>) -> ()",
    "the type tensor<1x1x1x": f"%x = tensor.empty() : tensor<{'1x' * 70}f32>",
    "i8, which is no float type": "%x = tosa.pow %n, %n : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>",
    "f32, which is no integer type": "%x = tosa.clz %f : (tensor<2xf32>) -> tensor<2xf32>",
    "a result of i32 from operands of f32": """%m = tensor.expand_shape %f [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>  %x = "tosa.matmul"(%m, %m) : (tensor<2x1x1xf32>, tensor<2x1x1xf32>) -> tensor<2x1x1xi32>""",
    "@external, whose code is not in the file": "%x = flow.dispatch @hollow::@external(%f) : (tensor<2xf32>) -> tensor<2xf32>",
    "takes 0 arguments, but is given 2": "%x = flow.dispatch @idle::@nothing(%f) : (tensor<2xf32>) -> tensor<2xf32>",
    "the buffer view is null": "%v = util.null : !hal.buffer_view  %x = hal.tensor.import %v : !hal.buffer_view -> tensor<2xf32>",
    "a vector operand": """%v = arith.constant dense<1.0> : vector<2xf32>  %x = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%v : vector<2xf32>) outs(%f : tensor<2xf32>) { ^bb0(%a: vector<2xf32>, %b: f32): linalg.yield %b : f32 } -> tensor<2xf32>""",
    "an unranked operand has a rank": "%u = tensor.cast %f : tensor<2xf32> to tensor<*xf32>  %x = tosa.reverse %u axis(3) : (tensor<*xf32>) -> tensor<*xf32>",
    "more than the signedness": "%x = builtin.unrealized_conversion_cast %n : tensor<2xi8> to tensor<2xi16>",
    "--max-memory": f"%e = tensor.empty() : tensor<0xf32>  %s = arith.constant dense<[0, {2**62}, 4]> : tensor<3xi64>  %x = tensor.reshape %e(%s) : (tensor<0xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_the_verifier_lets_through_and_has_no_meaning_here_is_refused_by_name(message):
    main = f"func.func @main(%n: tensor<2xi8>, %f: tensor<2xf32>) {{ {REFUSED[message]}\n return }}"
    with pytest.raises(InputError, match=r":\d: .*" + re.escape(message)):
        evaluate(load(CALLEES + main).entry("main"), [np.int8([1, 2]), np.float32([1, 2])])


def test_a_missing_resource_is_named():
    with pytest.raises(InputError, match=r"weights has no blob.*--resources"):
        run(function("", "%r = arith.constant dense_resource<weights> : tensor<2xf32>", "tensor<2xf32>"))


FOREVER = """%true = arith.constant true
%r = scf.while (%i = %n) : (index) -> index { scf.condition(%true) %i : index } do { ^bb0(%i: index): scf.yield %i : index }"""


@pytest.mark.parametrize(
    ("body", "result", "option"),
    [
        ("%r = tensor.empty() : tensor<1000000x1000000xf32>", "tensor<1000000x1000000xf32>", "--max-memory"),
        ("%r = tensor.empty(%n) : tensor<?xf32>", "tensor<?xf32>", "--max-memory"),
        (
            "%one = arith.constant 1 : index  %r = scf.for %i = %one to %n step %one iter_args(%x = %n) -> index { scf.yield %i : index }",
            "index",
            "--max-steps",
        ),
        (FOREVER, "index", "--max-steps"),
        ("%r = func.call @main(%n) : (index) -> index", "index", "nested more than 64 deep"),
    ],
)
def test_limits_refuse_and_say_how_to_raise_them(body, result, option):
    with pytest.raises(LimitError, match=option):
        run(function("%n: index", body, result), 10**15, settings=Settings(max_steps=1000))


def test_the_memory_limit_counts_what_is_live_at_once():
    chain = "%x = arith.negf %a : tensor<?xf32>  %y = arith.negf %x : tensor<?xf32>  %z = arith.negf %y : tensor<?xf32>"
    megabyte, settings = np.ones(2**18), Settings(max_memory=int(3.5 * 2**20))
    (result,) = run(
        function("%a: tensor<?xf32>", chain + "  %r = arith.negf %z : tensor<?xf32>"),
        megabyte,
        settings=settings,
    )
    assert (result.data == 1).all()
    with pytest.raises(LimitError, match=r"4\.0 MiB"):
        run(
            function("%a: tensor<?xf32>", chain + "  %r = arith.addf %z, %x : tensor<?xf32>"),
            megabyte,
            settings=settings,
        )


def test_a_dispatch_region_must_give_the_sizes_that_it_states():
    body = "%r = flow.dispatch.region -> (tensor<?xf32>{%n}) { flow.return %a : tensor<?xf32> }"
    text = function("%a: tensor<?xf32>, %n: index", body)
    assert run(text, [1, 2], 2)[0].data.tolist() == [1, 2]
    with pytest.raises(UndefinedBehaviorError, match=r"said to have \[3\]"):
        run(text, [1, 2], 3)


def test_an_attention_mask_cannot_vary_along_the_depth_of_its_keys():
    maps = ", ".join(
        f"affine_map<(m, n, k, d) -> ({x})>" for x in ("m, d", "k, d", "k, n", "", "m, d", "m, n")
    )
    t = "tensor<2x2xf32>"
    body = f"""%one = arith.constant 1.0 : f32
    %r = iree_linalg_ext.attention {{indexing_maps = [{maps}]}}
      ins(%a, %a, %a, %one, %a : {t}, {t}, {t}, f32, {t}) outs(%a : {t}) {{
    ^bb0(%s: f32): iree_linalg_ext.yield %s : f32 }} -> {t}"""
    with pytest.raises(UndefinedBehaviorError, match="the mask varies along loop d3"):
        run(function(f"%a: {t}", body, t), np.ones((2, 2)))


def test_a_running_maximum_needs_each_loop_of_its_scores():
    uses = ("m, n", "k, n", "k, n", "", "m, n", "m", "m")
    maps = ", ".join(f"affine_map<(m, n, k) -> ({x})>" for x in uses)
    t, v = "tensor<2x2xf32>", "tensor<2xf32>"
    body = f"""%one = arith.constant 1.0 : f32
    %r, %peak, %sum = iree_linalg_ext.online_attention {{indexing_maps = [{maps}]}}
      ins(%a, %a, %a, %one : {t}, {t}, {t}, f32) outs(%a, %v, %v : {t}, {v}, {v}) {{
    ^bb0(%s: f32): iree_linalg_ext.yield %s : f32 }} -> {t}, {v}, {v}"""
    with pytest.raises(UndefinedBehaviorError, match="the scores vary along loop d1"):
        run(function(f"%a: {t}, %v: {v}", body, t), np.ones((2, 2)), np.ones(2))


def test_a_cast_cannot_make_a_view_contiguous():
    body = """%view = memref.subview %m[0, 0] [2, %n] [1, 1] : memref<2x?xf32> to memref<2x?xf32, strided<[?, 1]>>
    %r = memref.cast %view : memref<2x?xf32, strided<[?, 1]>> to memref<2x?xf32>"""
    entry = load(function("%m: memref<2x?xf32>, %n: index", body, "memref<2x?xf32>")).entry()
    array = np.float32([[1, 2, 3], [4, 5, 6]])
    assert evaluate(entry, [array, np.int64(3)]).results[0].data.tolist() == array.tolist()
    with pytest.raises(UndefinedBehaviorError, match=r"strides \[3, 1\] is cast to a contiguous one"):
        evaluate(entry, [array, np.int64(2)])

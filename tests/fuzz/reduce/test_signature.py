from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from refinterp_fuzz.reduce import Signature, signature_of
from refinterp_fuzz.reduce.diagnostics import reason
from refinterp_fuzz.reduce.ops import needed, ops_of
from refinterp_fuzz.reduce.signature import likeliest

from refinterp.backends import Limits, resolve
from refinterp.blame.result import Blame
from refinterp.cases.folder import read_case
from refinterp.checking import Request, check_all
from refinterp.ir import load
from refinterp.oracle.inputs import make_inputs
from refinterp.verdict import Verdict
from tests.backends.mlir.passes import script
from tests.checking.faults import Faulty
from tests.oracle.programs import elementwise

SYMBOLIZED = """iree-compile died of SIGSEGV
 #0 0x00007f{base}3d8 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/opt/{base}/libIREECompiler.so+0x62ea3d8)
 #1 0x00007f{base}266 SignalHandler(int, siginfo_t*, void*) Signals.cpp:0:0
 #2 0x00007f{base}050 (/lib/x86_64-linux-gnu/libc.so.6+0x3c050)
 #3 0x00007f{base}010 __memcpy_avx_unaligned_erms ./string/../sysdeps/x86_64/multiarch/memmove.S:837:0
 #4 0x00007f{base}176 mlir::memref::{place}() (/opt/{base}/libIREECompiler.so+0xbe44176)
 #5 0x00007f{base}b75 (anonymous namespace)::Folder<mlir::vector::LoadOp>::fold(mlir::vector::LoadOp) const Fold.cpp:0:0"""
STRIPPED = """iree-compile died of SIGSEGV
0  libIREECompiler.so 0x00007f{base}3d8
1  libIREECompiler.so 0x00007f{base}266
2  libc.so.6          0x00007f{base}050
3  libIREECompiler.so 0x00007f{base}{place}
4  libIREECompiler.so 0x00007f{base}b75"""


@pytest.mark.parametrize(
    ("template", "same", "other"),
    [
        ("module.mlir:{0}:8: error: {1} to 'vector<{0}x{2}>' in @f{0}", [(3, "bad cast", "f32"), (17, "bad cast", "i8")], (3, "bad fold", "f32")),
        ("m.mlir:1:1: error: 'a.b' op {1} operand #{0} of type '{2}'", [(0, "has", "i64"), (2, "has", "bf16")], (0, "lacks", "i64")),
        ("m.mlir:1:1: error: {1} memref<{0}x?xf32, strided<[{2}], offset: ?>>", [(4, "no", "1"), (9, "no", "?, 1")], (4, "odd", "1")),
        ("m.mlir:1:1: error: failed to legalize operation '{1}' at {0}, {2}", [(1, "math.erf", 2), (3, "math.erf", 4)], (1, "tensor.pad", 2)),
        ("m.mlir:1:1: error: failed to legalize operation '{1}': %9 = \"{1}\"({0}) : {2}", [("%1", "a.b", "(i32)"), ("%1, %2", "a.b", "(f32, index)")], ("%1", "a.c", "(i32)")),
        ("m.mlir:1:1: error: failed to legalize operation '{1}': \"{1}\"({0}) : {2}", [("%1", "a.store", "(i4)"), ("%1, %2", "a.store", "(i4, index)")], ("%1", "a.copy", "(i4)")),
        ("m.mlir:1:1: error: {1} uses %3 = \"a.b\"({0}) : {2}", [("%1", "a cycle", "(i4)"), ("%1, %2", "a cycle", "(i4, i4)")], ("%1", "a region", "(i4)")),
        ("m.mlir:1:1: error: tile size {0} for dimension {2} must {1}", [(8, "divide", "d0"), (64, "divide", "d12")], (8, "be static", "d0")),
        ("m.mlir:1:1: error: function 'main_{2}' uses {0} bytes of {1} memory", [(7, "shared", "conv_3x3_f32"), (9, "shared", "sum_2xD_i8")], (7, "stack", "conv_3x3_f32")),
        ("died\nLLVM ERROR: Cannot select: t{0}: {2} = {1} t4, t5", [(7, "fp_round", "f16"), (91, "fp_round", "v4f16")], (7, "bitcast", "f16")),
        ("died\nx: /src/{2}/A.cpp:{0}: f(): Assertion `{1}' failed.", [(5, "rank > 0", "a"), (6, "rank > 0", "b")], (5, "size > 0", "a")),
    ],
)  # fmt: skip
def test_a_diagnostic_names_one_cause_whatever_its_shapes_types_and_places(template, same, other):
    first, second = (reason(template.format(*values)) for values in same)
    assert first == second != reason(template.format(*other))


@pytest.mark.parametrize(
    ("stack", "places"), [(SYMBOLIZED, ("getDims", "getSizes")), (STRIPPED, ("176", "9a0"))]
)
def test_a_stack_names_one_cause_wherever_the_library_was_loaded(stack, places):
    first, moved = (reason(stack.format(base=base, place=places[0])) for base in ("d58bee", "0123ab"))
    assert first == moved != reason(stack.format(base="d58bee", place=places[1]))


def test_a_stack_is_named_after_the_compilers_own_frames():
    assert reason(SYMBOLIZED.format(base="0", place="getDims")) == "mlir::memref::getDims < Folder"


def test_a_crash_in_a_rewrite_pattern_is_named_after_that_whatever_it_called():
    stack = SYMBOLIZED.replace("::fold(", "::matchAndRewrite(")
    assert {reason(stack.format(base="0", place=place)) for place in ("getDims", "getSizes")} == {"in Folder"}
    assert "getDims" in reason(stack.replace("Folder", "PatternApplicator").format(base="0", place="getDims"))


@pytest.mark.parametrize(
    ("stack", "frame"), [(SYMBOLIZED, " #3 0x000000000757e7c0"), (STRIPPED, "3  (error) 0x0000000037d31ac0")]
)
def test_a_jump_to_no_library_names_no_cause(stack, frame):
    handler = stack.format(base="0", place="176").splitlines()[:4]
    assert not reason("\n".join([*handler, frame]))


def test_a_hang_on_opt_is_told_by_its_passes(tmp_path):
    real = resolve("opt").tool.path
    fault = 'case "$*" in *dispatch.mlir*cse*|*dispatch.mlir*sccp*) exec sleep 60 ;; esac'
    tool = script(tmp_path / "mlir-opt", f'#!/bin/sh\n{fault}\nexec "{real}" "$@"\n')
    entry = load(elementwise("arith.addi", "tensor<4xi32>", 2)).entry()

    def signature(flag):
        backend = resolve(f"opt@{tool}", flags=[flag], limits=Limits(seconds=1))
        [check] = check_all([Request(entry, (make_inputs(entry, 0),))], backend)
        assert check.verdict is Verdict.TIMEOUT
        return signature_of(check)

    known = signature("--cse")
    among_others = signature("--pass-pipeline=builtin.module(func.func(canonicalize{top-down=0},cse))")
    assert among_others.ops == {"canonicalize", "cse"}
    assert known.explains(among_others)
    assert not known.explains(signature("--sccp"))


def test_an_op_that_could_not_be_built_is_named_after_the_pattern_that_tried():
    stack = SYMBOLIZED.replace("::fold(", "::matchAndRewrite(").format(base="0", place="create")
    assert reason(f"LLVM ERROR: Failed to infer result type(s):\n{stack}") == "in Folder"


def test_digits_that_two_passes_lose_are_two_causes():
    entry = load(elementwise("math.exp", "tensor<4xf32>", 1)).entry()
    fault = Faulty(after=lambda outcome: replace(outcome, outputs=(outcome.outputs[0] * 1.0001,)))
    [check] = check_all([Request(entry, ((np.float32([0.5, 1, 2, 3]),),))], fault)
    assert check.verdict is Verdict.INACCURATE
    for backend, same in (("opt", False), ("passes", False), ("llvm-cpu", True)):
        blames = (Blame(check.verdict, "", "", pass_=name) for name in "pq")
        one, other = (signature_of(replace(check, backend=backend), blame) for blame in blames)
        assert one.explains(other) == same


def test_a_pattern_that_crashes_is_one_cause_in_the_compiler_and_in_opt():
    case = read_case(Path(__file__).parents[3] / "corpus/findings/concat-of-transposed-results")
    passes = (
        "iree-global-opt-decompose-concat{enable-concat-transposition=true},"
        "iree-global-opt-propagate-linalg-transpose{enable-aggressive-propagation=true}"
    )
    opt = resolve("opt", flags=[f"--pass-pipeline=builtin.module(func.func({passes}))"])
    entry = load(case.program.read_text()).entry()
    [check] = check_all([Request(entry, (make_inputs(entry, 0),))], opt)
    known = Signature.decode(case.meta["signature"])
    assert known.explains(signature_of(check))
    assert not replace(known, diagnostic="iree-compile: in Another").explains(signature_of(check))


def reduction(shape, op, element="f32"):
    return ops_of(
        load(f"""
func.func @main(%x: tensor<{shape}x{element}>, %acc: tensor<{element}>) -> tensor<{element}> {{
  %y = linalg.reduce {{ {op} }} ins(%x : tensor<{shape}x{element}>) outs(%acc : tensor<{element}>) dimensions = {list(range(shape.count("x") + 1))}
  return %y : tensor<{element}>
}}""").entry()
    )


def test_the_ops_of_a_program_leave_out_its_sizes_and_how_its_loops_are_spelled():
    assert reduction("5", "arith.mulf") == reduction("3x?", "arith.mulf") == {"reduction", "arith.mulf"}
    assert needed(reduction("?", "arith.addf", "f16")) == {"reduction", "narrow float"}
    assert needed(ops_of(load(elementwise("arith.addi", "tensor<4xi32>", 2)).entry())) == {"arith.addi"}


@pytest.mark.parametrize(("zero", "ops"), [("0.0", set()), ("-0.0", {"constant -0.0"})])
def test_a_negative_zero_is_the_one_constant_that_counts(zero, ops):
    text = f"func.func @main() -> f32 {{ %0 = arith.constant {zero} : f32 return %0 : f32 }}"
    assert ops_of(load(text).entry()) == ops


def cause(*ops, backend="vmvx", **keys):
    return Signature(Verdict.MISMATCH, backend, ops=frozenset(ops), **{"pass_": "p", "minimal": True} | keys)


@pytest.mark.parametrize(
    ("known", "hit", "same"),
    [
        (cause("a"), cause("a", "b", minimal=False, backend="llvm-cpu:O3@3.6.0"), True),
        (cause("a"), replace(cause("a"), verdict=Verdict.SUSPECT), True),
        (cause("a", "b"), cause("a", "c", minimal=False), False),
        (cause("a", "b"), cause("a", "c"), True),
        (cause("a", "reduction"), cause("c", "reduction"), False),
        (cause(), cause("a"), False),
        (cause("a", "b"), cause("a", "c", "d"), False),
        (cause("a"), cause("a", "c", "d"), True),
        (cause("a", pass_=""), cause("a", "b", pass_=""), False),
        (cause("a", pass_=""), cause("a", "narrow float", pass_=""), True),
        (cause("onnx.Add", pass_=""), cause("onnx.Add", pass_="", backend="llvm-cpu"), True),
        (cause("onnx.Add", pass_=""), cause("onnx.Add", pass_="", backend="tvm:llvm"), False),
        (cause("onnx.Add", pass_=""), cause("onnx.Add", "onnx.Mul", pass_="", minimal=False), False),
        (cause("a"), cause("a", pass_="q"), False),
        (cause("a"), cause("a", diagnostic="undefined behaviour"), False),
        (cause("a"), cause("a", pattern="P"), False),
        (cause(pattern="P"), cause("a", pattern="P", pass_="q"), True),
        (cause("a", pattern="P"), cause("b", pattern="P"), False),
        (cause("a", pass_="", local=True), cause("a", pass_="", local=True, backend="vmvx:ukernels"), True),
        (cause("a", pass_="", local=True), cause("a", pass_="", local=True, backend="llvm-cpu"), False),
        (cause("a", "b", pass_=""), cause("a", "c", pass_=""), False),
        (cause("a", pass_="canonicalize"), cause("a", pass_="iree-flow-canonicalize"), True),
        (cause("a", pass_="linalg-categorize-ops"), cause("a", pass_="linalg-specialize-generic-ops"), True),
        (cause("a", pass_="linalg-categorize-ops"), cause("a", pass_="canonicalize"), False),
        (cause("a", pass_="affine-super-vectorize"), cause("b", pass_="affine-super-vectorize"), True),
        (cause("reduction", pass_="affine-loop-fusion"), cause("a", pass_="affine-loop-fusion"), False),
        (cause("a", blamed=False), cause("a", blamed=False), False),
    ],
)
def test_which_failures_are_one_bug(known, hit, same):
    assert known.explains(hit) == same
    assert Signature.decode(hit.encode()) == hit


def test_of_two_rows_that_fit_alike_a_hit_is_that_of_its_own_backend():
    rows = [(backend, cause("a", backend=backend)) for backend in ("mlir", "opt")]
    assert likeliest(rows, cause("a", backend="opt")) == "opt"
    assert likeliest(rows, cause("a", backend="mlir")) == "mlir"


def test_a_race_is_another_cause_than_a_plain_wrong_result():
    def signature(message):
        fault = Faulty(
            after=lambda outcome: replace(outcome, outputs=(outcome.outputs[0] + 1,), message=message)
        )
        entry = load(elementwise("arith.addi", "tensor<4xi32>", 2)).entry()
        return signature_of(check_all([Request(entry, (make_inputs(entry, 0),))], fault)[0])

    race = signature("shared-memory race: threads 0 and 1")
    assert race.cause.startswith("shared-memory race: ")
    assert not signature("").explains(race)


def test_two_onnx_ops_that_an_importer_lacks_are_two_causes():
    said = (
        "<unknown>:0: error: loc(\"n{0}\"): failed to legalize operation 'torch.operator' that was explicitly "
        'marked illegal: %{0} = "torch.operator"(%arg0) <{{name = "onnx.{1}"}}> : (!torch.vtensor<[{0}],f32>)'
    )
    first, second, third = (reason(said.format(*pair)) for pair in ((1, "Det"), (7, "Det"), (1, "Unique")))
    assert first == second != third

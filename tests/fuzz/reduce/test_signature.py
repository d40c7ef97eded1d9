from dataclasses import replace

import pytest
from refinterp_fuzz.reduce import Signature, signature_of
from refinterp_fuzz.reduce.diagnostics import reason
from refinterp_fuzz.reduce.traits import traits_of

from refinterp.checking import Request, check_all
from refinterp.ir import load
from refinterp.oracle.inputs import make_inputs
from refinterp.verdict import Verdict
from tests.checking.faults import Faulty
from tests.oracle.programs import elementwise

SYMBOLIZED = """iree-compile died of SIGSEGV
 #0 0x00007f{base}3d8 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/opt/{base}/libIREECompiler.so+0x62ea3d8)
 #1 0x00007f{base}266 SignalHandler(int, siginfo_t*, void*) Signals.cpp:0:0
 #2 0x00007f{base}050 (/lib/x86_64-linux-gnu/libc.so.6+0x3c050)
 #3 0x00007f{base}010 __memcpy_avx_unaligned_erms ./string/../sysdeps/x86_64/multiarch/memmove.S:837:0
 #4 0x00007f{base}176 mlir::memref::{place}() (/opt/{base}/libIREECompiler.so+0xbe44176)
 #5 0x00007f{base}b75 (anonymous namespace)::Folder<mlir::vector::LoadOp>::matchAndRewrite(mlir::vector::LoadOp) const Fold.cpp:0:0"""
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


def reduction(shape, op, element="f32"):
    return traits_of(
        load(f"""
func.func @main(%x: tensor<{shape}x{element}>, %acc: tensor<{element}>) -> tensor<{element}> {{
  %y = linalg.reduce {{ {op} }} ins(%x : tensor<{shape}x{element}>) outs(%acc : tensor<{element}>) dimensions = {list(range(shape.count("x") + 1))}
  return %y : tensor<{element}>
}}""").entry()
    )


def test_traits_keep_what_a_program_does_and_drop_its_sizes():
    assert (
        reduction("5", "arith.maximumf") == reduction("3x17", "arith.maxnumf") == {"reduction", "float max"}
    )
    assert reduction("5", "arith.mulf") == {"reduction", "arith.mulf"}
    assert reduction("?", "arith.addf", "f16") == {"reduction", "dynamic", "16-bit float"}


def test_a_product_is_the_same_whether_named_or_generic_but_mmt4d_is_not():
    def product(op, lhs, rhs, out):
        operands = f"ins(%a, %b : {lhs}, {rhs}) outs(%c : {out})"
        text = f"func.func @main(%a: {lhs}, %b: {rhs}, %c: {out}) -> {out} {{ %0 = {op.replace('OPERANDS', operands)} -> {out} return %0 : {out} }}"
        return traits_of(load(text).entry())

    generic = """linalg.generic {iterator_types = ["reduction"],
        indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]} OPERANDS {
      ^bb0(%x: f32, %y: f32, %sum: f32):
        %1 = arith.mulf %x, %y : f32
        %2 = arith.addf %sum, %1 : f32
        linalg.yield %2 : f32
      }"""
    vectors = ("tensor<4xf32>", "tensor<4xf32>", "tensor<f32>")
    assert product(generic, *vectors) == product("linalg.dot OPERANDS", *vectors) == {"contraction"}
    assert product("linalg.mmt4d OPERANDS", *["tensor<1x1x2x2xf32>"] * 3) == {"mmt4d"}


def test_layout_and_width_name_a_cause_only_when_nothing_else_does():
    def cause(*traits):
        return Signature(Verdict.MISMATCH, "vmvx", traits=frozenset(traits)).essential().cause

    assert cause("elementwise", "transpose", "math.exp") == "math.exp"
    assert cause("elementwise", "transpose") == "elementwise + transpose"
    assert cause("reduction", "float max", "f64") == cause("reduction", "float max")
    assert cause("contraction", "narrow integer") != cause("contraction", "16-bit float")


def test_a_cause_explains_only_hits_that_have_all_its_traits_on_its_backend():
    cause = Signature(Verdict.MISMATCH, "vmvx", traits=frozenset({"gather", "view"}))
    assert cause.explains(
        Signature(Verdict.MISMATCH, "vmvx", traits=frozenset({"gather", "view", "dynamic"}))
    )
    assert not cause.explains(Signature(Verdict.MISMATCH, "vmvx", traits=frozenset({"gather", "dynamic"})))
    assert not cause.explains(Signature(Verdict.MISMATCH, "vulkan", traits=cause.traits))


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

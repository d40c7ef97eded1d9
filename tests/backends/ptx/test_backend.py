"""Whole programs, from real compilers, through IREE's real runtime and the stand-in driver."""

import sys
from dataclasses import replace

import numpy as np
import psutil
import pytest

from refinterp import load
from refinterp.backends import Call, Job, Limits, resolve
from refinterp.backends.iree.ptx import EmulatingRunner
from refinterp.checking import Request, check_all
from refinterp.errors import InputError
from refinterp.verdict import Verdict

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the driver is for Linux")

DOUBLE = """func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %0 = arith.addf %x, %x : tensor<64xf32>
  return %0 : tensor<64xf32>
}"""

# A constant, a fill, copies, a transient buffer, push constants and two dispatches.
PIPELINE = """func.func @main(%x: tensor<?x4xi32>) -> (tensor<?x4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %weights = arith.constant dense<[[1, 2, 3, 4], [0, 1, 0, 1], [-1, 0, 0, 2], [5, 0, 1, 0]]> : tensor<4x4xi32>
  %n = tensor.dim %x, %c0 : tensor<?x4xi32>
  %padded = tensor.pad %x low[1, 0] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %seven : i32
  } : tensor<?x4xi32> to tensor<?x4xi32>
  %m = tensor.dim %padded, %c0 : tensor<?x4xi32>
  %empty = tensor.empty(%m) : tensor<?x4xi32>
  %sevens = linalg.fill ins(%seven : i32) outs(%empty : tensor<?x4xi32>) -> tensor<?x4xi32>
  %product = linalg.matmul ins(%padded, %weights : tensor<?x4xi32>, tensor<4x4xi32>) outs(%sevens : tensor<?x4xi32>) -> tensor<?x4xi32>
  %start = arith.constant dense<0> : tensor<4xi32>
  %sums = linalg.reduce { arith.addi } ins(%product : tensor<?x4xi32>) outs(%start : tensor<4xi32>) dimensions = [0]
  return %product, %sums : tensor<?x4xi32>, tensor<4xi32>
}"""

MATMUL = """func.func @main(%a: tensor<32x256xf16>, %b: tensor<256x32xf16>, %c: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<32x256xf16>, tensor<256x32xf16>) outs(%c : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %0 : tensor<32x32xf32>
}"""

SINE = """func.func @main(%x: tensor<6xf64>) -> tensor<6xf64> {
  %0 = math.sin %x : tensor<6xf64>
  return %0 : tensor<6xf64>
}"""


def convolution(size):
    image, padded = f"tensor<1x1x{size}x{size}xf32>", f"tensor<1x1x{size + 2}x{size + 2}xf32>"
    return f"""func.func @main(%x: {image}, %k: tensor<1x1x3x3xf32>, %b: tensor<1xf32>) -> {image} {{
      %c = arith.constant 0.0 : f32
      %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {{
      ^bb0(%i: index, %j: index, %l: index, %m: index):
        tensor.yield %c : f32
      }} : {image} to {padded}
      %e = tensor.empty() : {image}
      %start = linalg.broadcast ins(%b : tensor<1xf32>) outs(%e : {image}) dimensions = [0, 2, 3]
      %y = linalg.conv_2d_nchw_fchw ins(%p, %k : {padded}, tensor<1x1x3x3xf32>) outs(%start : {image}) -> {image}
      return %y : {image}
    }}"""


def small_integers(dtype, *shapes):
    generator = np.random.default_rng(0)
    return tuple(generator.integers(-9, 9, shape).astype(dtype) for shape in shapes)


def execute(backend, text, inputs, *result_shapes):
    ((outcome,),) = backend.execute([Job(load(text).entry(), (Call(inputs, result_shapes),))])
    return outcome


@pytest.mark.parametrize("spec", ["ptx", "ptx:sm_70@20240226.813"])
def test_a_whole_program_with_dynamic_sizes(spec):
    (x,) = small_integers(np.int32, (37, 4))
    outcome = execute(resolve(spec), PIPELINE, (x,), (40, 4), (4,))
    padded = np.pad(x, ((1, 2), (0, 0)), constant_values=7)
    product = 7 + padded @ np.array([[1, 2, 3, 4], [0, 1, 0, 1], [-1, 0, 0, 2], [5, 0, 1, 0]])
    assert (outcome.message, outcome.hazards) == ("", ())
    assert [output.tolist() for output in outcome.outputs] == [product.tolist(), product.sum(axis=0).tolist()]
    assert outcome.notes[0].startswith("emulated")


@pytest.mark.parametrize("spec", ["ptx:sm_80", "ptx:sm_80@20240226.813", "ptx:sm_70@20240226.813"])
def test_a_matmul_in_half_precision(spec):
    a, b, c = small_integers(np.float32, (32, 256), (256, 32), (32, 32))
    outcome = execute(resolve(spec), MATMUL, (a.astype(np.float16), b.astype(np.float16), c), (32, 32))
    assert (outcome.message, outcome.hazards) == ("", ())
    np.testing.assert_array_equal(outcome.outputs[0], a @ b + c)


def test_a_function_from_libdevice_on_its_slow_path():
    x = np.array([0.5, -3.0, 1e6, 1e22, -1e300, 2.0**40])
    np.testing.assert_allclose(execute(resolve("ptx"), SINE, (x,), (6,)).outputs[0], np.sin(x), rtol=1e-15)


def test_the_race_of_a_past_release_is_found_and_named():
    requests = [
        Request(load(convolution(n)).entry(), (small_integers(np.float32, (1, 1, n, n), (1, 1, 3, 3), 1),))
        for n in (16, 15)
    ]
    racy, clean = check_all(requests, resolve("ptx:sm_70@20240226.813"))
    assert (racy.verdict, clean.verdict) == (Verdict.MISMATCH, Verdict.EXACT)
    assert set(np.nonzero(racy.actual[0] != racy.expected[0])[2]) == set(range(1, 16, 2))
    assert "shared-memory race: in kernel" in racy.describe()
    assert "st.shared" in racy.describe()


class Tampering(EmulatingRunner):
    """Puts `instruction` where the compiled kernel stores its result."""

    instruction = ""

    def call(self, invocation, module):
        content = module.read_bytes()
        if (start := content.find(b"\tst.global")) >= 0:
            length = content.index(b"\n", start) - start
            assert len(self.instruction) <= length
            module.write_bytes(
                content[:start] + self.instruction.encode().ljust(length) + content[start + length :]
            )
        return super().call(invocation, module)


def check_tampered(instruction, seconds=60):
    backend = resolve("ptx", limits=Limits(seconds))
    runner = type("Runner", (Tampering,), {"instruction": instruction})(**vars(backend.runner))
    request = Request(load(DOUBLE).entry(), ((np.zeros(64, np.float32),),))
    return check_all([request], replace(backend, runner=runner), deciding=False)[0]


def test_a_result_that_nothing_wrote_is_wrong_even_where_zero_is_right():
    check = check_tampered("")
    assert check.verdict is Verdict.MISMATCH
    assert "nothing wrote" in check.describe()


def test_a_result_that_the_program_leaves_undefined_is_not():
    text = """func.func @main(%x: tensor<4xf32>) -> tensor<9xf32> {
      %e = tensor.empty() : tensor<9xf32>
      %0 = tensor.insert_slice %x into %e[2] [4] [1] : tensor<4xf32> into tensor<9xf32>
      return %0 : tensor<9xf32>
    }"""
    (check,) = check_all([Request(load(text).entry(), (small_integers(np.float32, 4),))], resolve("ptx"))
    assert check.outcome.hazards
    assert check.verdict is Verdict.EXACT


@pytest.mark.parametrize(
    ("instruction", "verdict", "message"),
    [
        ("brkpt;", Verdict.UNSUPPORTED, "lacks brkpt"),
        ("st.u8 [0], 0;", Verdict.MISMATCH, "stray access"),
        ("L: bra L;", Verdict.TIMEOUT, "bra L"),
    ],
)
def test_each_stop_has_its_verdict(instruction, verdict, message):
    check = check_tampered(instruction, seconds=3)
    assert check.verdict is verdict
    assert message in check.describe()
    assert "emulated" in check.describe()


def test_a_worker_that_died_is_replaced():
    backend, inputs = resolve("ptx"), small_integers(np.float32, 64)
    others = psutil.Process().children()
    execute(backend, DOUBLE, inputs, (64,))
    (worker,) = (c for c in psutil.Process().children() if c not in others and sys.executable in c.cmdline())
    worker.kill()
    while worker.status() != psutil.STATUS_ZOMBIE:
        pass
    np.testing.assert_array_equal(execute(backend, DOUBLE, inputs, (64,)).outputs[0], 2 * inputs[0])


def test_an_architecture_that_is_not_emulated_is_refused():
    with pytest.raises(InputError, match="sm_70, sm_75, sm_80"):
        resolve("ptx:sm_90")


def test_the_polynomial_that_passes_on_a_cpu_passes_here():
    text = """func.func @main(%x: tensor<4096xf32>) -> tensor<4096xf32> {
      %y = math.erf %x : tensor<4096xf32>
      return %y : tensor<4096xf32>
    }"""
    request = Request(load(text).entry(), ((np.linspace(0, 4, 4096, dtype=np.float32),),))
    (emulated,), (native,) = (check_all([request], resolve(spec)) for spec in ("ptx", "llvm-cpu"))
    assert (emulated.verdict, native.verdict) == (Verdict.ROUNDING, Verdict.ROUNDING)

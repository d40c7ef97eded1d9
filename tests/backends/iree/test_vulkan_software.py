"""Mesa's software driver, and shaders that it is slow to build or gets wrong."""

from dataclasses import replace

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.iree.vulkan.atomics import relax_atomics
from refinterp.backends.iree.vulkan.tables import share_tables
from refinterp.backends.process import Limits
from refinterp.verdict import Verdict
from tests.backends.programs import doubling, only, wrapped_build

WEIGHTS = np.random.default_rng(0).integers(-128, 128, (16, 8)).astype(np.int8)

CONVOLUTION = f"""func.func @main(%x: tensor<8x4x4xi8>) -> tensor<16x4x4xi32> {{
  %w = arith.constant dense<{WEIGHTS.tolist()}> : tensor<16x8xi8>
  %zeros = arith.constant dense<0> : tensor<16x4x4xi32>
  %r = linalg.generic {{
      indexing_maps = [affine_map<(f, h, w, c) -> (c, h, w)>, affine_map<(f, h, w, c) -> (f, c)>, affine_map<(f, h, w, c) -> (f, h, w)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}}
      ins(%x, %w : tensor<8x4x4xi8>, tensor<16x8xi8>) outs(%zeros : tensor<16x4x4xi32>) {{
  ^bb0(%a: i8, %b: i8, %sum: i32):
    %p = arith.extsi %a : i8 to i32
    %q = arith.extsi %b : i8 to i32
    %product = arith.muli %p, %q : i32
    %next = arith.addi %sum, %product : i32
    linalg.yield %next : i32
  }} -> tensor<16x4x4xi32>
  return %r : tensor<16x4x4xi32>
}}"""


def test_a_shader_with_many_copies_of_its_weights_is_built_and_right():
    x = np.random.default_rng(1).integers(0, 128, (8, 4, 4)).astype(np.int8)
    [check] = refinterp.check(CONVOLUTION, [x], "vulkan")
    assert check.actual[0].tolist() == np.einsum("chw,fc->fhw", x.astype(int), WEIGHTS).tolist()
    assert any("constant table" in note for note in check.notes)


@pytest.mark.parametrize(("element", "dtype"), [("i8", np.int8), ("i16", np.int16)])
def test_narrow_stores_in_a_loop_that_few_threads_run_are_kept(element, dtype):
    table, rows = f"tensor<3x2x2x2x{element}>", f"tensor<32x2x2x2x{element}>"
    program = f"""func.func @main(%x: {table}, %at: tensor<32x1xi32>) -> {rows} {{
      %empty = tensor.empty() : {rows}
      %r = iree_linalg_ext.gather dimension_map = [0]
          ins(%x, %at : {table}, tensor<32x1xi32>) outs(%empty : {rows}) -> {rows}
      return %r : {rows}
    }}"""
    x, at = np.arange(1, 25, dtype=dtype).reshape(3, 2, 2, 2), np.arange(32, dtype=np.int32) % 3
    [check] = refinterp.check(program, [x, at[:, None]], "vulkan:baseline")
    assert check.actual[0].tolist() == x[at].tolist()
    assert any("relaxed order" in note for note in check.notes)


def shader(*body):
    """Tables 1 and 2, and a function. The opcodes are the SPIR-V specification's."""
    instructions = [(44, 90, 1, *[91] * 2000), (44, 90, 2, *[92] * 2000), (54, 93, 94, 0, 95), *body, (56,)]
    words = [word for opcode, *rest in instructions for word in ((len(rest) + 1) << 16 | opcode, *rest)]
    return bytearray(b"odd" + np.uint32([0x07230203, 0x10000, 0, 100, 0, *words]).tobytes() + b"after")


def lookup(variable, table, *, through=None):
    """OpVariable, OpStore, OpAccessChain and OpLoad."""
    used = through or variable
    return (
        (59, 96, variable, 7),
        (62, used, table),
        (65, 97, variable + 1, used, 98),
        (61, 99, variable + 2, variable + 1),
    )


def test_only_copies_of_the_same_table_share_a_variable():
    module = shader(*lookup(10, 1), *lookup(20, 2), *lookup(30, 1))
    assert share_tables(module)
    assert module == shader(*lookup(10, 1), *lookup(20, 2), *lookup(30, 1, through=10))


@pytest.mark.parametrize(
    "use", [(62, 31, 91), (62, 30, 2), (57, 93, 40, 41, 30)], ids=["an element", "another table", "a call"]
)
def test_a_variable_that_may_be_written_again_is_left_alone(use):
    module = shader(*lookup(10, 1), *lookup(30, 1), use)
    assert not share_tables(module)
    assert module == shader(*lookup(10, 1), *lookup(30, 1), use)


def test_only_the_order_of_an_atomic_and_or_or_is_relaxed():
    def atomics(order):
        """A 16-bit and a 32-bit zero, an order, then OpAtomicAnd, OpAtomicOr and OpAtomicExchange."""
        constants = (21, 3, 16, 0), (21, 4, 32, 0), (43, 3, 5, 0), (43, 4, 6, 0x48), (43, 4, 7, 0)
        uses = (240, 4, 10, 20, 21, order, 22), (241, 4, 11, 20, 21, order, 22), (229, 4, 12, 20, 21, 6, 22)
        return shader(*constants, *uses)

    module = atomics(6)
    assert relax_atomics(module)
    assert module == atomics(7)
    assert not relax_atomics(module)


@pytest.mark.parametrize(("when", "verdict"), [("*", Verdict.UNSUPPORTED), ("*--output=*", Verdict.TIMEOUT)])
def test_a_stall_in_loading_is_the_drivers_and_a_hang_in_running_is_not(tmp_path, when, verdict):
    build = wrapped_build(tmp_path, runner=f'case "$*" in {when}) sleep 600 ;; esac')
    backend = resolve(f"vulkan@{build}", device="llvmpipe")
    backend = replace(backend, runner=replace(backend.runner, limits=Limits(seconds=1.5)))
    assert only(backend, doubling()).verdict is verdict


def test_a_module_that_stalls_is_waited_for_once_and_not_for_each_call(tmp_path):
    starts = tmp_path / "starts"
    build = wrapped_build(tmp_path, runner=f'case "$*" in *--module=*) echo >> {starts}; sleep 600 ;; esac')
    backend = resolve(f"vulkan@{build}", device="llvmpipe")
    backend = replace(backend, runner=replace(backend.runner, limits=Limits(seconds=0.5)))
    job = doubling()
    [outcomes] = backend.execute([replace(job, calls=job.calls * 3)])
    assert [outcome.verdict for outcome in outcomes] == [Verdict.UNSUPPORTED] * 3
    assert starts.read_text().count("\n") == 2  # the first call, and the load that explains its timeout

"""What an old release printed, or what a preset stands for, still reaches that release."""

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from tests.backends.programs import matmul, only

LAYOUT = "layout(<bindings = [#hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>)"
BUFFERIZED = f"""func.func @twice() {{
  %c0 = arith.constant 0 : index
  %x = hal.interface.binding.subspan {LAYOUT} binding(0) alignment(64) offset(%c0) flags(ReadOnly) : memref<4xf32>
  memref.assume_alignment %x, 64 : memref<4xf32>
  %y = hal.interface.binding.subspan {LAYOUT} binding(1) alignment(64) offset(%c0) : memref<4xf32>
  memref.assume_alignment %y, 64 : memref<4xf32>
  %sums = memref.alloca() {{alignment = 64 : i64}} : memref<4xf32>
  linalg.add ins(%x, %x : memref<4xf32>, memref<4xf32>) outs(%sums : memref<4xf32>)
  linalg.copy ins(%sums : memref<4xf32>) outs(%y : memref<4xf32>)
  return
}}"""


@pytest.mark.parametrize("spec", ["vmvx", "vmvx@20240828.999"])
def test_a_bufferized_dispatch_runs_on_the_releases_that_printed_it_so(spec):
    (check,) = refinterp.check(BUFFERIZED, [np.float32([1, 2, 3, 4])], spec)
    assert check, check.describe()
    assert check.actual[0].tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize("preset", ["data-tiling", "ukernels", "O0"])
def test_a_preset_takes_the_flags_of_2023(preset):
    job, product = matmul()
    outcome = only(resolve(f"llvm-cpu:{preset}@20230524.529"), job)
    np.testing.assert_array_equal(outcome.outputs[0], product)
    assert ("--iree-llvmcpu-enable-microkernels=true" in outcome.commands[0]) == (preset == "ukernels")


def test_inputs_are_made_up_for_a_forall_with_no_results():
    copy = "linalg.copy ins(%sums : memref<4xf32>) outs(%y : memref<4xf32>)"
    loop = """scf.forall (%i) in (4) {
      %sum = memref.load %sums[%i] : memref<4xf32>
      %always = arith.constant true
      scf.if %always {
        memref.store %sum, %y[%i] : memref<4xf32>
      }
    }"""
    (check,) = refinterp.check(BUFFERIZED.replace(copy, loop), backends="vmvx")
    np.testing.assert_array_equal(check.actual[0], 2 * check.inputs[0])

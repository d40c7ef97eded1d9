"""A batch costs little more for a job that fails, and gives the other jobs the code that they would get."""

import numpy as np
import pytest

from refinterp.backends import resolve
from refinterp.backends.iree.economy import batch_flags
from refinterp.backends.iree.harness import build
from refinterp.verdict import Verdict
from tests.backends.programs import doubled, doubling, job_of, unary, wrapped_build

# Valid, but IREE's code generator takes no indexing map with `mod`.
ROTATION = """func.func @main(%x: tensor<6x5xf32>) -> tensor<6x5xf32> {
  %empty = tensor.empty() : tensor<6x5xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> ((i + 2) mod 6, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<6x5xf32>) outs(%empty : tensor<6x5xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<6x5xf32>
  return %0 : tensor<6x5xf32>
}"""


ABSOLUTE = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = DIALECT.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}"""


def rotation():
    return job_of(ROTATION, [np.ones((6, 5), np.float32)], (6, 5))


def compiled_around(odd_one, folder, backend="llvm-cpu", flags=(), release=None):
    """Its outcome among good jobs, and for each compile of a module whether that went on from an earlier one."""
    build = wrapped_build(folder, compiler=f'grep -q _job "$1" && echo "$*" >> {folder}/log', release=release)
    jobs = [doubling(2), odd_one, doubling(3), doubling(4)]
    outcomes = [outcome for (outcome,) in resolve(f"{backend}@{build}", flags=flags).execute(jobs)]
    odd = outcomes.pop(1)
    assert all(map(doubled, outcomes))
    return odd, ["--compile-from" in line for line in (folder / "log").read_text().splitlines()]


@pytest.mark.parametrize("release", [None, "3.6.0"])
def test_the_rest_go_on_after_an_executable_fails_and_it_is_compiled_alone(tmp_path, release):
    stack = job_of(
        """func.func @main(%x: tensor<9000xf32>) -> tensor<9000xf32> {
          %0 = flow.dispatch.workgroups(%x) : (tensor<9000xf32>) -> tensor<9000xf32> =
              (%a: !iree_tensor_ext.dispatch.tensor<readonly:tensor<9000xf32>>,
               %b: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<9000xf32>>) {
            %t = iree_tensor_ext.dispatch.tensor.load %a, offsets = [0], sizes = [9000], strides = [1]
                : !iree_tensor_ext.dispatch.tensor<readonly:tensor<9000xf32>> -> tensor<9000xf32>
            %c = bufferization.alloc_tensor() copy(%t) : tensor<9000xf32>
            %u = util.optimization_barrier %c : tensor<9000xf32>
            iree_tensor_ext.dispatch.tensor.store %u, %b, offsets = [0], sizes = [9000], strides = [1]
                : tensor<9000xf32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<9000xf32>>
            flow.return
          }
          return %0 : tensor<9000xf32>
        }""",
        [np.ones(9000, np.float32)],
        (9000,),
    )
    failure, resumed = compiled_around(stack, tmp_path, release=release)
    assert failure.verdict is Verdict.COMPILE_ERROR
    assert "_job" not in failure.message
    assert "--iree-input-type" not in failure.commands[0]
    assert resumed == [False, True]


def test_a_known_limit_is_read_off_the_batch(tmp_path):
    failure, resumed = compiled_around(rotation(), tmp_path)
    assert failure.message.startswith("error: 'linalg.generic' op tiling is not supported")
    assert resumed == [False, True]


def test_the_rest_go_on_after_the_linker_fails(tmp_path):
    failure, resumed = compiled_around(unary("math.sin %x", "f64", np.ones(4)), tmp_path)
    assert "undefined symbol: sin" in failure.message
    assert resumed == [False, True]


def test_the_rest_go_on_after_a_cast_is_left_for_llvm(tmp_path):
    backwards = """func.func @main(%x: tensor<3xi32>) -> tensor<2xi32> {
      %even = tensor.extract_slice %x[0] [2] [2] : tensor<3xi32> to tensor<2xi32>
      %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%even : tensor<2xi32>) {
      ^bb0(%out: i32):
        %i = linalg.index 0 : index
        %j = affine.apply affine_map<(i) -> (1 - i)>(%i)
        %v = tensor.extract %even[%j] : tensor<2xi32>
        linalg.yield %v : i32
      } -> tensor<2xi32>
      return %0 : tensor<2xi32>
    }"""
    failure, resumed = compiled_around(job_of(backwards, [np.int32([1, 2, 3])], (2,)), tmp_path)
    assert "unrealized_conversion_cast" in failure.message
    assert resumed == [False, True]


def test_each_frontend_has_a_module_of_its_own(tmp_path):
    build = wrapped_build(tmp_path, compiler=f'echo "$*" >> {tmp_path}/log')
    x = np.array([-1, 2], np.float32)
    jobs = [job_of(ABSOLUTE.replace("DIALECT", name), [x], (2,)) for name in ("tosa", "stablehlo") * 2]
    outcomes = resolve(f"vmvx@{build}").execute(jobs)
    assert [outcome.outputs[0].tolist() for (outcome,) in outcomes] == [[1, 2]] * 4
    lines = (tmp_path / "log").read_text().splitlines()
    assert ["--iree-input-type=tosa" in line for line in lines] == [True, False]


def test_the_users_input_type_wins(tmp_path):
    build = wrapped_build(tmp_path, compiler=f'echo "$*" >> {tmp_path}/log')
    resolve(f"vmvx@{build}", flags=["--iree-input-type=auto"]).execute([doubling(2), doubling(3)])
    [line] = (tmp_path / "log").read_text().splitlines()
    assert [word for word in line.split() if "input-type" in word] == ["--iree-input-type=auto"]


@pytest.mark.parametrize("spec", ["llvm-cpu", "cuda:sm_80"])
def test_the_flags_of_a_batch_change_no_byte_of_its_module(tmp_path, spec):
    backend, source = resolve(spec), tmp_path / "module.mlir"
    source.write_text(build([doubling(5), doubling(70)], backend.target).text)
    flags = batch_flags(frozenset(), backend.compiler, backend.target)
    assert {"--iree-input-type=none", "--iree-plugin=-hal_target_rocm"} <= set(flags)
    assert backend.compiler.compile(source, tmp_path / "plain") is None
    assert backend.compiler.compile(source, tmp_path / "thrifty", *flags) is None
    assert (tmp_path / "plain").read_bytes() == (tmp_path / "thrifty").read_bytes()


def test_batches_shrink_for_a_compiler_that_often_fails(tmp_path):
    build = wrapped_build(tmp_path, compiler=f'grep -c "^func" "$1" >> {tmp_path}/sizes; exit 1')
    resolve(f"vmvx@{build}").execute([doubling()] * 64)
    sizes = [int(size) for size in (tmp_path / "sizes").read_text().split()]
    assert sizes[0] == 32
    assert max(sizes[len(sizes) * 2 // 3 :]) <= 8

"""Each preset takes the path that it names, as the compiler's own output shows, and still computes the answer."""

import platform
import re
from pathlib import Path

import numpy as np
import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.iree import cpu
from refinterp.backends.iree.harness import build
from refinterp.verdict import Verdict
from tests.backends.programs import job_of, matmul, only, small_integers, sums, unary

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 assembly")

# A reduction whose elementwise producer is also a result: only aggressive fusion makes one dispatch of the two.
SHARED_PRODUCER = """func.func @main(%x: tensor<8x32xf32>) -> (tensor<8x32xf32>, tensor<8xf32>) {
  %squares = arith.mulf %x, %x : tensor<8x32xf32>
  %zero = arith.constant dense<0.0> : tensor<8xf32>
  %sums = linalg.reduce { arith.addf } ins(%squares : tensor<8x32xf32>) outs(%zero : tensor<8xf32>) dimensions = [1]
  return %squares, %sums : tensor<8x32xf32>, tensor<8xf32>
}"""
CONSTANT_WORK = """func.func @main() -> tensor<4xf32> {
  %c = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]> : tensor<4x2xf32>
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %sums = linalg.reduce { arith.addf } ins(%c : tensor<4x2xf32>) outs(%zero : tensor<4xf32>) dimensions = [1]
  return %sums : tensor<4xf32>
}"""


def bare_dispatch(op, *arrays):
    """`op` of the first two arrays, into the third."""
    types = [f"tensor<{'x'.join(map(str, array.shape))}xf32>" for array in arrays]
    bindings = [
        f"!iree_tensor_ext.dispatch.tensor<{access}:{type_}>"
        for access, type_ in zip(("readonly", "readonly", "readwrite"), types, strict=True)
    ]
    windows = [
        f"%b{n}, offsets = {[0] * x.ndim}, sizes = {list(x.shape)}, strides = {[1] * x.ndim}"
        for n, x in enumerate(arrays)
    ]
    loads = "\n".join(
        f"%x{n} = iree_tensor_ext.dispatch.tensor.load {windows[n]} : {bindings[n]} -> {types[n]}"
        for n in range(3)
    )
    return f"""func.func @main(%b0: {bindings[0]}, %b1: {bindings[1]}, %b2: {bindings[2]}) {{
      {loads}
      %r = {op} ins(%x0, %x1 : {types[0]}, {types[1]}) outs(%x2 : {types[2]}) -> {types[2]}
      iree_tensor_ext.dispatch.tensor.store %r, {windows[2]} : {types[2]} -> {bindings[2]}
      return
    }}"""


def dumped(preset, job, folder):
    """The outcome, and a reader of the files that the compiler dumped on the way to it."""
    folder = folder / preset
    outcome = only(
        resolve(f"llvm-cpu:{preset}", flags=[f"--iree-hal-dump-executable-files-to={folder}"]), job
    )
    return outcome, lambda pattern: [path.read_text() for path in folder.glob(pattern)]


def host_has(feature):
    return feature in Path("/proc/cpuinfo").read_text().split()


@pytest.mark.parametrize(
    ("preset", "files", "present", "absent", "runs"),
    [
        ("generic", "*.s", r"mulps.*%xmm", r"%ymm|vfmadd", True),
        ("host", "configured*", r'cpu = "(?!generic)\w', "mmt4d", True),
        ("avx2", "*.s", r"vfmadd.*%ymm", "%zmm", host_has("avx2")),
        ("avx512", "*.s", r"vfmadd.*%zmm", "mmt4d", host_has("avx512_vnni")),
        ("data-tiling", "*.codegen.ll", "mmt4d|_encoding_", "iree_uk_", host_has("avx2")),
        ("ukernels", "*.codegen.ll", "call .*@iree_uk_mmt4d", "iree_uk_conv", host_has("avx2")),
        ("aarch64", "*.s", r"fmla\s+v\d+\.4s", r"\bz\d+\.s", True),
        ("aarch64-sve", "*.s", r"(fmla|fmad)\s+z\d+\.s", "%xmm", True),
        ("riscv64", "*.s", r"vseti?vli", "%xmm", False),
    ],
)
def test_the_generated_code_is_the_presets(tmp_path, preset, files, present, absent, runs):
    job, expected = matmul()
    outcome, read = dumped(preset, job, tmp_path)
    code = "".join(read(files))
    assert re.search(present, code)
    assert not re.search(absent, code)
    assert ("Mmt4dTilingExpert" in outcome.pipelines) == (preset in ("data-tiling", "ukernels"))
    assert ("mmt4d microkernel" in outcome.pipelines) == (preset == "ukernels")
    assert ("scalable vectors" in outcome.pipelines) == (preset == "aarch64-sve")
    if runs:
        assert outcome.verdict is None, outcome.message
        np.testing.assert_array_equal(outcome.outputs[0], expected)
    else:
        assert outcome.verdict is Verdict.COMPILED


@pytest.mark.parametrize("preset", ["aggressive-fusion", "O3"])
def test_fusing_presets_make_fewer_dispatches(tmp_path, preset):
    x = small_integers(8, 32)
    job = job_of(SHARED_PRODUCER, [x], (8, 32), (8,))
    _, plain = dumped("generic", job, tmp_path)
    outcome, fused = dumped(preset, job, tmp_path)
    assert len(fused("configured*")) < len(plain("configured*"))
    np.testing.assert_array_equal(outcome.outputs[1], (x * x).sum(axis=1))


@pytest.mark.parametrize(
    ("preset", "op", "shapes", "product"),
    [
        ("data-tiling", "linalg.matmul", [(1, 4), (4, 4), (1, 4)], np.matmul),
        ("split-reduction", "linalg.conv_2d_nchw_fchw", [(1, 3, 5, 5), (1, 3, 5, 5), (1, 1, 1, 1)], np.vdot),
    ],
)
def test_a_preset_is_not_blamed_for_our_spelling_of_a_dispatch(preset, op, shapes, product):
    a, b, c = (small_integers(*shape) for shape in shapes)
    [check] = refinterp.check(bare_dispatch(op, a, b, c), [a, b, c], backends=f"llvm-cpu:{preset}")
    assert check.verdict is Verdict.EXACT, check.describe()
    assert "so it got an executable" in check.describe()
    np.testing.assert_array_equal(check.actual[0], product(a, b) + c)


def test_o0_leaves_constants_for_run_time(tmp_path):
    job = job_of(CONSTANT_WORK, [], (4,))
    _, evaluated = dumped("generic", job, tmp_path)
    outcome, kept = dumped("O0", job, tmp_path)
    assert kept("*main_dispatch*.s") and not evaluated("*main_dispatch*.s")
    assert outcome.outputs[0].tolist() == [3, 7, 11, 15]


def test_split_reduction_sums_partial_sums(tmp_path):
    job, expected = sums((65536, 4), axis=0)
    _, plain = dumped("generic", job, tmp_path)
    outcome, split = dumped("split-reduction", job, tmp_path)
    assert (len(plain("configured*")), len(split("configured*"))) == (1, 2)
    np.testing.assert_array_equal(outcome.outputs[0], expected)


def test_threads_run_on_the_task_system():
    job, expected = matmul(200, 20, 160)
    outcome = only(resolve("llvm-cpu:threads"), job)
    assert "--device=local-task --task_topology_group_count=4" in outcome.commands[1]
    np.testing.assert_array_equal(outcome.outputs[0], expected)


def test_two_devices_share_the_work(tmp_path):
    backend = resolve("llvm-cpu:two-devices")
    job, expected = matmul()
    (tmp_path / "in.mlir").write_text(build([job], backend.target).text)
    assert (
        backend.compiler.compile(tmp_path / "in.mlir", tmp_path / "out.mlir", "--compile-to=stream") is None
    )
    stream = (tmp_path / "out.mlir").read_text()
    assert "@first" in stream
    assert re.search(
        r"(?s)stream.cmd.execute on\(#hal.device.affinity<@second>\).*stream.cmd.dispatch", stream
    )
    assert "stream.cmd.copy" in stream
    np.testing.assert_array_equal(only(backend, job).outputs[0], expected)


def test_vmvx_ukernels_are_called(tmp_path):
    job = unary("arith.addf %x, %x", "f32", np.arange(64, dtype=np.float32))
    (tmp_path / "in.mlir").write_text(job.entry.text)
    for spec, called in (("vmvx", False), ("vmvx:ukernels", True)):
        resolve(spec).compiler.compile(
            tmp_path / "in.mlir", tmp_path / "out.mlir", "--compile-to=executable-targets"
        )
        assert ("vmvx.add.2d.f32" in (tmp_path / "out.mlir").read_text()) == called


def test_code_for_features_that_this_cpu_lacks_is_not_run():
    # No CPU has both: AMD dropped XOP before it had AVX-512.
    backend = resolve("llvm-cpu", flags=["--iree-llvmcpu-target-cpu-features=+xop,+avx512f"])
    outcome = only(backend, matmul(2, 2, 2)[0])
    assert outcome.verdict is Verdict.COMPILED
    assert "this CPU lacks" in outcome.message


def test_without_qemu_aarch64_only_compiles_and_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(cpu, "_ARM_LIBRARIES", tmp_path)
    outcome = only(resolve("llvm-cpu:aarch64"), matmul(2, 2, 2)[0])
    assert outcome.verdict is Verdict.COMPILED
    assert "apt-get install qemu-user" in outcome.message

"""Data-tiled dispatches, as old releases really dump them."""

import numpy as np
import pytest

from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.backends.process import Limits, run
from refinterp.interpreter import evaluate
from refinterp.ir import load
from refinterp.ir.spellings import downgrade
from tests.interpreter import running

PRODUCT = """
func.func @main(%a: tensor<?x6xf32>, %b: tensor<6x9xf32>, %c: tensor<?x9xf32>) -> tensor<?x9xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x6xf32>, tensor<6x9xf32>) outs(%c : tensor<?x9xf32>) -> tensor<?x9xf32>
  return %r : tensor<?x9xf32>
}"""
A, B, C = (np.arange(m * n, dtype=np.float32).reshape(m, n) % 7 for m, n in ((5, 6), (6, 9), (5, 9)))


def test_a_dump_with_dynamic_sizes_from_before_encoding_dims(tmp_path):
    (tmp_path / "in.mlir").write_text(PRODUCT)
    flags = ["--iree-hal-target-backends=vmvx", "--iree-dispatch-creation-experimental-data-tiling"]
    flags += ["--iree-opt-data-tiling=false", "--compile-to=dispatch-creation"]
    command = [str(find_toolchain("3.6.0").compiler), "in.mlir", *flags, "-o", "out.mlir"]
    assert run(command, Limits(), cwd=tmp_path).ok
    entry = load(tmp_path / "out.mlir").entry()
    assert "encoding_dims" in entry.text
    assert "encoding_dims" not in downgrade(entry.text, "3.10.0")
    np.testing.assert_array_equal(evaluate(entry, [A, B, C]).results[0].data, A @ B + C)


TILES = "configuration = {encoding_info = {innerDimsPos = [0, 1], innerTileSizes = [8, 1], outerDimsPerm = [0, 1]}}"


@pytest.mark.parametrize(
    "encoding",
    [
        *(
            f"#iree_encoding.layout<[#iree_{name}_encoding_layout<{TILES}>]>"
            for name in ("cpu.cpu", "cpu.vmvx", "gpu.gpu")
        ),
        "#iree_encoding.layout<[#iree_encoding.pad_encoding_layout<[0, 64]>]>",
        "#iree_encoding.matmul_k<k_dims = [1]>",
    ],
)
def test_layouts_under_their_old_names(encoding):
    plain, encoded = "tensor<5x6xf32>", f"tensor<5x6xf32, {encoding}>"
    text = f"""func.func @main(%a: {plain}) -> {plain} {{
      %stored = iree_encoding.set_encoding %a : {plain} -> {encoded}
      %r = iree_encoding.unset_encoding %stored : {encoded} -> {plain}
      return %r : {plain}
    }}"""
    np.testing.assert_array_equal(running.run(text, A)[0].data, A)
    if "layout" in encoding:
        assert downgrade(load(text).entry().text, "3.5.0") == text

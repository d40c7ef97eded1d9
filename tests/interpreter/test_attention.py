"""What an attention's region does to the scores, against numpy."""

import numpy as np
import pytest

from refinterp.errors import UndefinedBehaviorError
from tests.interpreter.running import BOUNDED, admits, run

SHAPES = {"q": (2, 5, 3), "k": (2, 6, 3), "v": (2, 6, 4)}
Q, K, V = (np.random.default_rng(0).standard_normal(shape).astype(np.float32) for shape in SHAPES.values())
# Each score is raised by its batch times its key, and hidden if its key comes after its query.
CAUSAL = """%b = iree_linalg_ext.index {b} : index
    %m = iree_linalg_ext.index {m} : index
    %j = iree_linalg_ext.index {j} : index
    %product = arith.muli %b, %j : index
    %whole = arith.index_cast %product : index to i32
    %bias = arith.sitofp %whole : i32 to f32
    %biased = arith.addf %score, %bias : f32
    %visible = arith.cmpi ule, %j, %m : index
    %hidden = arith.constant 0xFF800000 : f32
    %new = arith.select %visible, %biased, %hidden : f32"""
THROUGH_A_TENSOR = """
    %boxed = tensor.from_elements %new : tensor<f32>
    %r = tensor.extract %boxed[] : tensor<f32>"""


def program(loops, region, *, online=False, yielded="%new"):
    maps = ["b, m, c", "b, j, c", "b, j, n", "", "b, m, n"] + ["b, m"] * 2 * online
    outs = ["tensor<2x5x4xf32>"] + ["tensor<2x5xf32>"] * 2 * online
    starts = [0.0, -1e30, 0.0][: len(outs)]
    return f"""
    func.func @main(%q: tensor<2x5x3xf32>, %k: tensor<2x6x3xf32>, %v: tensor<2x6x4xf32>) -> ({", ".join(outs)}) {{
      %scale = arith.constant 0.5 : f32
      {" ".join(f"%o{n} = arith.constant dense<{x:.1e}> : {outs[n]}" for n, x in enumerate(starts))}
      %all:{len(outs)} = iree_linalg_ext.{"online_" * online}attention
          {{indexing_maps = [{", ".join(f"affine_map<({', '.join(loops)}) -> ({map_})>" for map_ in maps)}]}}
          ins(%q, %k, %v, %scale : tensor<2x5x3xf32>, tensor<2x6x3xf32>, tensor<2x6x4xf32>, f32)
          outs({", ".join(f"%o{n}" for n in range(len(outs)))} : {", ".join(outs)}) {{
      ^bb0(%score: f32):
        {region.format(**{letter: loops.index(letter) for letter in loops})}
        iree_linalg_ext.yield {yielded} : f32
      }} -> {", ".join(outs)}
      return {", ".join(f"%all#{n}" for n in range(len(outs)))} : {", ".join(outs)}
    }}"""


def scores():
    return np.einsum("bmc,bjc->bmj", Q.astype(float), K) * 0.5


def attended(scores):
    weights = np.exp(scores)
    return weights / weights.sum(-1, keepdims=True) @ V


@pytest.mark.parametrize("online", [False, True])
@pytest.mark.parametrize(
    ("loops", "boxed"), [("bmjcn", False), ("bmcjn", False), ("njcmb", False), ("bmcjn", True)]
)
def test_index_is_the_position_of_the_score(loops, boxed, online):
    b, m, j = np.indices((2, 5, 6))
    expected = attended(np.where(j <= m, scores() + b * j, -np.inf))
    text = program(loops, CAUSAL + THROUGH_A_TENSOR * boxed, online=online, yielded="%r" if boxed else "%new")
    output, *running = run(text, Q, K, V, settings=BOUNDED)
    total = running[1].data[..., None] if online else 1
    np.testing.assert_allclose(output.data / total, expected, atol=1e-5)
    assert online or admits(output, expected.astype(np.float32)).all()


def test_the_region_sees_the_scaled_score_and_nothing_of_base_2():
    (output,) = run(program("bmjcn", "%new = math.tanh %score : f32"), Q, K, V)
    np.testing.assert_allclose(output.data, attended(np.tanh(scores())), atol=1e-5)


@pytest.mark.parametrize("loop", "cn")
def test_a_score_has_no_position_along_a_head(loop):
    with pytest.raises(UndefinedBehaviorError, match="along which there are no scores"):
        run(program("bmjcn", CAUSAL.replace("{b}", f"{{{loop}}}")), Q, K, V)

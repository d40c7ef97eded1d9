"""The three Winograd transforms: together against a plain convolution, and each against IREE's own."""

import numpy as np
import pytest

import refinterp
from refinterp.errors import UnsupportedOpError
from refinterp.oracle.inputs import make_inputs
from tests.interpreter.running import BOUNDED, admits, run
from tests.oracle.programs import function


def transform(kind, source, result, dims, element="f32", sizes="output_tile_size(6) kernel_size(3)"):
    a, b = (f"tensor<{''.join(f'{size}x' for size in shape)}{element}>" for shape in (source, result))
    where = f"{'kernel' if kind == 'filter' else 'image'}_dimensions({dims})"
    op = f"iree_linalg_ext.winograd.{kind}_transform {sizes} {where}"
    return function([a, b], b, f"%r = {op} ins(%a : {a}) outs(%b : {b}) -> {b}")


def applied(kind, x, shape, dims):
    (result,) = run(transform(kind, x.shape, shape, dims), x, np.zeros(shape), settings=BOUNDED)
    assert admits(result, result.data).all()
    return result.data


@pytest.mark.parametrize("channels_first", [False, True])
def test_together_they_are_a_convolution(channels_first):
    rng = np.random.default_rng(0)
    image, filter_ = rng.integers(-4, 5, (2, 11, 16, 3)), rng.integers(-4, 5, (3, 3, 3, 5))
    expected = sum(image[:, i : i + 9, j : j + 14] @ filter_[i, j] for i, j in np.ndindex(3, 3))
    dims = [2, 3] if channels_first else [1, 2]
    if channels_first:
        image, filter_ = image.transpose(0, 3, 1, 2), filter_.transpose(3, 2, 0, 1)
    tiles = applied("input", image, (8, 8, 2, 2, 3, 3), dims)
    weights = applied("filter", filter_, (8, 8, 3, 5), [2, 3] if channels_first else [0, 1])
    products = np.einsum("ijnhwc,ijcf->ijnhwf", tiles, weights)
    result = applied("output", products, (2, 5, 12, 18) if channels_first else (2, 12, 18, 5), dims)
    result = result.transpose(0, 2, 3, 1) if channels_first else result
    np.testing.assert_allclose(result[:, :9, :14], expected, atol=0.01)


CASES = [
    ("input", (1, 9, 14, 2), (8, 8, 1, 2, 2, 2), [1, 2]),
    ("filter", (3, 3, 2, 4), (8, 8, 2, 4), [0, 1]),
    ("output", (8, 8, 1, 2, 1, 3), (1, 3, 12, 6), [2, 3]),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_iree_uses_the_same_matrices(case):
    assert refinterp.check(transform(*case), backends=["llvm-cpu"]).verdict.passed


@pytest.mark.parametrize(
    ("kind", "source", "result"),
    [("input", (5, 8), (8, 8)), ("filter", (3, 3), (8, 8)), ("output", (8, 8), (6, 6))],
)
def test_an_operand_of_rank_2_is_one_tile(kind, source, result):
    x = np.random.default_rng(0).standard_normal(source)
    whole = {"input": (x[None, ..., None], (8, 8, 1, 1, 1, 1)), "filter": (x[..., None, None], (8, 8, 1, 1))}
    operand, shape = whole.get(kind, (x[..., None, None, None, None], (1, 6, 6, 1)))
    dims = [0, 1] if kind == "filter" else [1, 2]
    np.testing.assert_array_equal(
        applied(kind, x, result, dims), applied(kind, operand, shape, dims).squeeze()
    )


@pytest.mark.parametrize(
    "case",
    [
        ("input", "????", (8, 8, *"????"), [2, 3]),
        ("filter", ("?", "?", 3, 3), (8, 8, "?", "?"), [2, 3]),
        ("output", (8, 8, *"????"), "????", [1, 2]),
    ],
    ids=lambda case: case[0],
)
def test_made_up_sizes_fit(case):
    text = transform(*case)
    inputs = make_inputs(refinterp.load(text).entry())
    assert run(text, *inputs)[0].shape == inputs[1].shape


def test_another_tile_size_is_refused():
    text = transform("filter", (3, 3), (6, 6), [0, 1], sizes="output_tile_size(4) kernel_size(3)")
    with pytest.raises(UnsupportedOpError, match="a tile of 4 with a kernel of 3"):
        run(text, np.ones((3, 3)), np.ones((6, 6)))

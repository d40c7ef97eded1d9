"""Matrix products."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from refinterp.interpreter.contraction import Loops, contract
from refinterp.interpreter.dialects.onnx.arithmetic import add, converted, each, multiply
from refinterp.interpreter.dialects.onnx.operators import moved, operator, require
from refinterp.interpreter.dialects.onnx.reduction import reduced
from refinterp.interpreter.numbers import is_float, number
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.types import F64

Labels = Sequence[Hashable]


def _product(a: Tensor, a_labels: Labels, b: Tensor, b_labels: Labels, kept: Labels, start: Tensor) -> Tensor:
    """A dimension of size 1 broadcasts."""
    sizes = dict.fromkeys([*kept, *a_labels, *b_labels], 1)
    for label, size in zip([*a_labels, *b_labels], a.shape + b.shape, strict=True):
        (sizes[label],) = np.broadcast_shapes(sizes[label], size)
    a_read, b_read = (
        [label for label, size in zip(labels, x.shape, strict=True) if size == sizes[label]]
        for x, labels in ((a, a_labels), (b, b_labels))
    )
    a, b = (x.reshape([sizes[label] for label in read]) for x, read in ((a, a_read), (b, b_read)))
    return contract(a, b, start, *Loops.labelled(a, b, a_read, b_read, kept))


@operator("MatMul")
def matmul(a: Tensor, b: Tensor, start: Tensor | None = None) -> Tensor:
    """As numpy's. `start` is for the ops that add a bias."""
    depth = a.shape[-1], b.shape[-2 if len(b.shape) > 1 else 0]
    require(depth[0] == depth[1], f"shapes {list(a.shape)} and {list(b.shape)} cannot be multiplied")
    rows, columns = ["m"] * (len(a.shape) > 1), ["n"] * (len(b.shape) > 1)
    a_batch, b_batch = (list(range(2 - len(x.shape), 0)) for x in (a, b))
    kept = [*max(a_batch, b_batch, key=len), *rows, *columns]
    return _product(a, [*a_batch, *rows, "k"], b, [*b_batch, "k", *columns], kept, start or number(a.type, 0))


def scaled(x: Tensor, factor: float) -> Tensor:
    if factor == 1:
        return x
    if is_float(x) or factor % 1 == 0:
        return each(multiply, x, number(x.type, factor))
    return converted(multiply(converted(x, F64), number(F64, factor)), x.type)


def flipped(x: Tensor, flag: int) -> Tensor:
    return moved(x, -1, -2) if flag and len(x.shape) > 1 else x


@operator("Gemm")
def gemm(
    a: Tensor, b: Tensor, c: Tensor | None = None, *, alpha: float, beta: float, transA: int, transB: int
) -> Tensor:
    """Its definition adds `c` last. Here it is one more term of the sum, as it is in BLAS."""
    a, b = flipped(a, transA), flipped(b, transB)
    bias = None if c is None or not beta else scaled(c, beta).broadcast_to((*a.shape[:-1], b.shape[1]))
    if alpha == 1:
        return matmul(a, b, bias)
    product = scaled(matmul(a, b), alpha)
    return product if bias is None else each(add, product, bias)


def _labels(term: str, rank: int) -> list[Hashable]:
    """The dimensions under an ellipsis are numbered from the right."""
    before, dots, after = term.partition("...")
    hidden = rank - len(before) - len(after)
    fits = hidden >= 0 if dots else hidden == 0
    require(
        fits and all(map(str.isalpha, before + after)), f"the term {term!r} does not fit a rank of {rank}"
    )
    return [*before, *range(-hidden, 0), *after]


def _simplified(x: Tensor, labels: list[Hashable], needed: Labels) -> tuple[Tensor, list[Hashable]]:
    """With the diagonal of each label that is repeated, and summed over those that nothing else has."""
    sizes = dict(zip(labels, x.shape, strict=True))
    if len(sizes) < len(labels):
        require(tuple(sizes[label] for label in labels) == x.shape, "a repeated label has two sizes")
        grid = dict(zip(sizes, np.indices(list(sizes.values()), sparse=True), strict=True))
        x = x[tuple(grid[label] for label in labels)]
    x = reduced("add", x, [axis for axis, label in enumerate(sizes) if label not in needed])
    kept = [label for label in sizes if label in needed]
    return x.reshape([sizes[label] for label in kept]), kept


@operator("Einsum")
def einsum(*operands: Tensor, equation: str) -> Tensor:
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = [_labels(term, len(x.shape)) for term, x in zip(left.split(","), operands, strict=True)]
    counts = Counter(label for term in terms for label in term)
    hidden = sum(isinstance(label, int) for label in counts)
    if not arrow:
        right = "..." + "".join(sorted(x for x, count in counts.items() if isinstance(x, str) and count == 1))
    output = _labels(right, len(right.replace("...", "")) + hidden * ("..." in right))

    def needed_after(position: int) -> list[Hashable]:
        return [*output, *(label for term in terms[position + 1 :] for label in term)]

    x, labels = _simplified(operands[0], terms[0], needed_after(0))
    for position in range(1, len(operands)):
        y, own = _simplified(operands[position], terms[position], [*labels, *needed_after(position)])
        kept = [label for label in dict.fromkeys(needed_after(position)) if label in labels + own]
        x, labels = _product(x, labels, y, own, kept, number(x.type, 0)), kept
    return x.transpose([labels.index(label) for label in output])

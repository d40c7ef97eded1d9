"""Sums of products of plain arrays, by BLAS, and the tiles in which a large one is worked."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from refinterp.interpreter import iteration
from refinterp.interpreter.iteration import Window
from refinterp.ir.affine import AffineMap
from refinterp.ir.types import Array

TILE = 2**21  # elements of a factor, with a convolution's windows unfolded


def tile(sizes: Sequence[int], a: Collection[int], b: Collection[int], kept: Collection[int]) -> list[int]:
    """The extent of each loop in a tile. `a` and `b` are the loops that each factor reads."""
    block = list(sizes)

    def extent(dims: Sequence[int]) -> int:
        return math.prod(block[dim] for dim in dims)

    loops = range(len(sizes))
    batch = [dim for dim in loops if dim in kept and dim in a and dim in b]
    rows = [dim for dim in loops if dim in kept and dim not in b]
    columns = [dim for dim in loops if dim in kept and dim in b and dim not in a]
    summed = [dim for dim in loops if dim not in kept]
    # With little to reuse, the work is in converting the factors, which is quickest inside the cache.
    limit = TILE if min(map(extent, (rows, columns, summed))) >= 16 else max(TILE // 8, 1)
    # Each part, how many elements of a factor one of its own weighs as, and the groups of loops that span it.
    parts = [(1, [batch, rows, summed]), (1, [batch, columns, summed]), (4, [batch, rows, columns])]
    while True:
        weight, groups = max(parts, key=lambda part: part[0] * math.prod(map(extent, part[1])))
        groups = [group for group in groups if extent(group) > 1]
        if not groups or weight * math.prod(map(extent, groups)) <= limit:
            return block
        # A thin tile repeats work: that of converting a factor or, if the sum is short, of adding it up.
        group = max(groups, key=lambda g: extent(g) * (64 if g is batch else 1 if g is summed else 8))
        dim = next(dim for dim in group if block[dim] > 1)
        block[dim] = -(-block[dim] // 2)


class Layout(NamedTuple):
    shape: Sequence[int]
    axes: Sequence[int]

    def __call__(self, products: Array) -> Array:
        return products.reshape(self.shape).transpose(self.axes)

    def undone(self, output: Array) -> Array:
        return output.transpose(np.argsort(self.axes))


class Bilinear:
    """Sums the products of two plain arrays over the loops that the output lacks."""

    def __init__(self, a: AffineMap, b: AffineMap, kept: Sequence[int], sizes: Sequence[int]) -> None:
        self.a, self.b, self.kept, self.sizes = Window(a), Window(b), kept, sizes
        self.summed = [dim for dim in range(len(sizes)) if dim not in kept]
        self.terms = math.prod(sizes[dim] for dim in self.summed)

    def __call__(self, a: Array, b: Array) -> Array:
        left, right, laid_out = self.matrices(a, b)
        return laid_out(left @ right)

    def matrices(self, a: Array, b: Array, *, as_written: bool = False) -> tuple[Array, Array, Layout]:
        """Two stacks of matrices, and how their products become the output. Their inner axis runs through the
        summed loops in the order of memory, or `as_written`."""
        box = iteration.whole(self.sizes)
        a, b = self.a.view(a, box), self.b.view(b, box)
        a_dims, b_dims = self.a.dims, self.b.dims
        if self.kept and self.kept[-1] not in b_dims:  # so that the result comes out in the output's order
            a, b, a_dims, b_dims = b, a, b_dims, a_dims
        batch = [dim for dim in self.kept if dim in a_dims and dim in b_dims]
        columns = [dim for dim in self.kept if dim in b_dims and dim not in a_dims]
        rows = [dim for dim in self.kept if dim not in b_dims]
        larger = a if a.size > b.size else b
        summed = self.summed if as_written else sorted(self.summed, key=lambda dim: -abs(larger.strides[dim]))

        def matrices(view: Array, free: list[int]) -> Array:
            """Batch by free by summed, copied in whichever order reads memory in runs."""
            wanted = {*batch, *free, *summed}
            view = np.broadcast_to(view, [len(span) if dim in wanted else 1 for dim, span in enumerate(box)])
            step = [
                min((abs(view.strides[d]) for d in dims if len(box[d]) > 1), default=0)
                for dims in (free, summed)
            ]
            longest = [max((len(box[d]) for d in dims[-1:]), default=0) for dims in (free, summed)]
            flipped = step[0] < step[1] or longest[1] < 8 <= longest[0]
            groups = [batch, summed, free] if flipped else [batch, free, summed]
            order = [dim for group in groups for dim in group]
            order += [dim for dim in range(len(box)) if dim not in wanted]
            stacked = view.transpose(order).reshape(
                [math.prod(len(box[dim]) for dim in group) for group in groups]
            )
            if stacked.itemsize not in stacked.strides[1:] or min(stacked.strides[1:]) <= 0:
                stacked = np.ascontiguousarray(stacked)
            return stacked.swapaxes(1, 2) if flipped else stacked

        order = batch + rows + columns
        layout = Layout([len(box[dim]) for dim in order], [order.index(dim) for dim in self.kept])
        return matrices(a, rows), matrices(b, columns).swapaxes(1, 2), layout

"""Iteration spaces: their sizes, their blocks, and how an operand looks from inside one."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import as_strided

from refinterp.errors import UndefinedBehaviorError
from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.context import current
from refinterp.interpreter.tensor import Tensor, any_of, anywhere, differs
from refinterp.ir import affine
from refinterp.ir.affine import AffineMap
from refinterp.ir.types import Array

Box: TypeAlias = tuple[range, ...]  # a range for each loop

BLOCK = 2**16  # points: the temporaries of a body stay in the cache, and Python's overhead stays small


def block_size() -> int:
    """Values alone take a quarter of the room."""
    run = current(None)
    return BLOCK if run is None or run.settings.accuracy is not None else 4 * BLOCK


def loop_sizes(maps: Sequence[AffineMap], shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    """Each loop's size, read off the operands that it indexes directly. They must agree."""
    run = current()
    found: dict[int, tuple[int, int]] = {}
    for operand, (map_, shape) in enumerate(zip(maps, shapes, strict=True)):
        if map_.symbols:
            run.unsupported("an indexing map with symbols")
        for expr, size in zip(map_.results, shape, strict=True):
            if isinstance(expr, affine.Dim):
                first, known = found.setdefault(expr.position, (operand, size))
                if known != size:
                    run.undefined(
                        f"operand {first} gives loop d{expr.position} the size {known}, but operand "
                        f"{operand} gives it {size}: their shapes are {list(shapes[first])} and {list(shape)}"
                    )
    if len(found) != maps[0].dims:
        run.unsupported("a loop whose size no operand gives")
    return tuple(found[dim][1] for dim in range(len(found)))


def whole(sizes: Sequence[int]) -> Box:
    return tuple(map(range, sizes))


def extents(sizes: Sequence[int], order: Sequence[int], points: int = 0) -> list[int]:
    """A block of about `points`, or a usual one, that fills the loops in `order` in turn. The rest get 1."""
    block, points = [1] * len(sizes), points or block_size()
    for dim in order:
        pieces = max(1, round(sizes[dim] / points))
        block[dim] = max(1, -(-sizes[dim] // pieces))
        points = max(1, points // block[dim])
    return block


def boxes(box: Box, block: Sequence[int], dims: Sequence[int]) -> Iterator[Box]:
    """`box` cut into blocks along `dims`, in the loops' own order."""
    cuts = [
        [span[start : start + block[dim]] for start in range(0, len(span), block[dim])]
        if dim in dims
        else [span]
        for dim, span in enumerate(box)
    ]
    return product(*cuts)


def count_boxes(sizes: Sequence[int], block: Sequence[int]) -> int:
    return math.prod(-(-size // extent) for size, extent in zip(sizes, block, strict=True))


def cuts(shape: Sequence[int], keeping: Sequence[int] = ()) -> Iterator[tuple[slice, ...]]:
    """An array of `shape` in blocks, as numpy indices. The axes in `keeping` are not cut."""
    axes = [axis for axis in range(len(shape)) if axis not in keeping]
    block = extents(shape, [*keeping, *axes[::-1]])
    return map(slices, boxes(whole(shape), block, axes))


def slices(box: Box) -> tuple[slice, ...]:
    return tuple(slice(span.start, span.stop) for span in box)


def part_of(x: Tensor, where: Sequence[slice]) -> Tensor:
    """What a block sees of a tensor that is broadcast against others."""
    own = where[len(where) - len(x.shape) :]
    return x[tuple(slice(None) if size == 1 else cut for size, cut in zip(x.shape, own, strict=True))]


def blockwise(
    function: Callable[..., Sequence[Tensor]], *operands: Tensor, keeping: Sequence[int] = ()
) -> Sequence[Tensor]:
    """`function` of operands that broadcast together, a block at a time, so that its temporaries stay small.

    It must treat all elements apart, but along the axes in `keeping`, whose sizes are its own affair.
    """
    shapes = {x.shape for x in operands}
    if keeping:
        shapes = {
            tuple(operands[0].shape[n] if n in keeping else size for n, size in enumerate(x)) for x in shapes
        }
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    if math.prod(shape) <= max(block_size() * 3 // 2, math.prod(shape[axis] for axis in keeping)):
        return function(*operands)
    current().step(math.prod(shape) // block_size())
    canvases: list[Canvas] = []
    for where in cuts(shape, keeping):
        place = tuple(slice(None) if axis in keeping else cut for axis, cut in enumerate(where))
        parts = function(*(part_of(x, place) for x in operands))
        canvases = canvases or [
            Canvas.blank(x.type, [x.shape[n] if n in keeping else size for n, size in enumerate(shape)])
            for x in parts
        ]
        for canvas, part in zip(canvases, parts, strict=True):
            canvas.write(place, part)
    return [canvas.snapshot() for canvas in canvases]


def each(function: Callable[..., Tensor], *operands: Tensor) -> Tensor:
    """`blockwise`, for an elementwise function with one result."""
    return blockwise(lambda *parts: [function(*parts)], *operands)[0]


def skipping(
    step: Callable[[range, Sequence[Tensor]], Sequence[Tensor]],
    held: Sequence[Tensor],
    span: range,
    shape: Sequence[int],
    axis: int,
) -> Sequence[Tensor]:
    """The accumulators `held` after a `step` for each point of `span`, which lies along `axis` of `shape`.

    Many steps, such as those of a search, mostly leave the accumulators as they are. So a stretch of points
    is taken at once, as if none changed anything. That is right up to the first which does.
    """
    run, longest = current(), BLOCK * shape[axis] // max(math.prod(shape), 1)
    since, done, reach = run.steps, 0, 1
    while done < len(span):
        run.step()
        run.foresee(since, done, len(span))
        stretch, op = span[done : done + reach], run.op
        try:
            new = step(stretch, held)
        except UndefinedBehaviorError:
            if reach == 1:
                raise
            run.op, reach = op, 1  # it may have come of accumulators that were out of date
            continue
        if reach == 1 and (done % 8 != 1 or longest < 8):
            held, done = new, done + 1
        elif anywhere(changed := any_of(*map(differs, new, held))):
            full = [len(stretch) if n == axis else size for n, size in enumerate(shape)]
            changed = np.moveaxis(np.broadcast_to(changed, full), axis, 0).reshape(len(stretch), -1)
            first = int(changed.any(1).argmax())
            held = [x.broadcast_to(full)[(slice(None),) * axis + (slice(first, first + 1),)] for x in new]
            done, reach = done + first + 1, min(2 * first + 1, longest)
        else:
            done, reach = done + len(stretch), min(4 * reach, longest)
    return held


def lanes(box: Box, dim: int) -> Array:
    """The values of one loop, along its own axis."""
    shape = [len(box[dim]) if axis == dim else 1 for axis in range(len(box))]
    return np.arange(box[dim].start, box[dim].stop, dtype=np.int64).reshape(shape)


def positions(map_: AffineMap, box: Box, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """The indices that `map_` gives over a non-empty box, as a numpy index."""
    dims = [lanes(box, dim) for dim in range(len(box))]
    indices = [affine.evaluate(expr, dims) + np.zeros((1,) * len(box), np.int64) for expr in map_.results]
    for axis, index in enumerate(indices):
        _check_range(int(index.min()), int(index.max()), axis, shape)
    return tuple(indices)


def _check_range(least: int, greatest: int, axis: int, shape: tuple[int, ...]) -> None:
    if least < 0 or greatest >= shape[axis]:
        reached = least if least < 0 else greatest
        current().undefined(
            f"a map reaches index {reached} in dimension {axis} of an operand of shape {list(shape)}"
        )


def _reach(coefficients: dict[int, int], offset: int, box: Box) -> tuple[int, int]:
    ends = [sorted((c * box[dim][0], c * box[dim][-1])) for dim, c in coefficients.items()]
    return offset + sum(end[0] for end in ends), offset + sum(end[1] for end in ends)


class Window:
    """An operand's elements over a box: an axis for each loop, of size 1 where the map ignores the loop."""

    def __init__(self, map_: AffineMap) -> None:
        self.map = map_
        self.dims = map_.used_dims
        self._picked = map_.positions
        self._linear = map_.linear_forms

    def of(self, tensor: Tensor, box: Box) -> Tensor:
        return tensor.map(lambda plane: self.view(plane, box))

    def view(self, array: Array, box: Box) -> Array:
        """A view that takes no memory, unless the map divides."""
        if self._picked is not None:
            part = np.asarray(array[tuple(slice(box[dim].start, box[dim].stop) for dim in self._picked)])
            shape = [len(span) if dim in self.dims else 1 for dim, span in enumerate(box)]
            order = sorted(range(len(self._picked)), key=self._picked.__getitem__)
            return part.transpose(order).reshape(shape)
        if self._linear is None:
            return np.asarray(array[positions(self.map, box, array.shape)])

        strides, corner = [0] * len(box), []
        for axis, (coefficients, offset) in enumerate(self._linear):
            _check_range(*_reach(coefficients, offset, box), axis, array.shape)
            corner.append(offset + sum(c * box[dim].start for dim, c in coefficients.items()))
            for dim, c in coefficients.items():
                strides[dim] += c * array.strides[axis]
        shape = [len(span) if dim in self.dims else 1 for dim, span in enumerate(box)]
        # as_strided cannot describe every ml_dtypes type, so it is given raw bytes.
        raw = array[tuple(slice(start, None) for start in corner)].view(f"V{array.itemsize}")
        return as_strided(raw, shape, strides, writeable=False).view(array.dtype)

    def cropped(self, tensor: Tensor, box: Box) -> tuple[Tensor, AffineMap]:
        """The part of `tensor` that a box reads, and the map that reads it from loops that start at 0."""
        if self._linear is None:
            picking = Window(AffineMap.selecting(len(box), sorted(self.dims)))
            return picking.placed(self.of(tensor, box), box)[1], picking.map
        where, results = [], []
        for axis, (expr, (coefficients, offset)) in enumerate(
            zip(self.map.results, self._linear, strict=True)
        ):
            least, greatest = _reach(coefficients, offset, box)
            _check_range(least, greatest, axis, tensor.shape)
            where.append(slice(least, greatest + 1))
            shift = sum(c * box[dim].start for dim, c in coefficients.items()) - least
            results.append(affine.Binary("+", expr, shift) if shift else expr)
        shifted = AffineMap(len(box), 0, tuple(results))
        return tensor[tuple(where)], self.map if shifted == self.map else shifted  # which knows its forms

    def placed(self, values: Tensor, box: Box) -> tuple[tuple[slice, ...], Tensor]:
        """The inverse of `of`, for a map that only picks loops: where the values go, and in what order."""
        picked = self._picked
        assert picked is not None
        shape = [len(span) if dim in self.dims else 1 for dim, span in enumerate(box)]
        order = [*picked, *(dim for dim in range(len(box)) if dim not in self.dims)]
        sizes = [len(box[dim]) for dim in picked]
        where = tuple(slice(box[dim].start, box[dim].stop) for dim in picked)
        return where, values.broadcast_to(shape).map(lambda plane: plane.transpose(order).reshape(sizes))

"""StableHLO's ops that take indices or give them."""

from dataclasses import dataclass, replace

import numpy as np

from refinterp.ir.types import I8, I32, I64, ElementType

from ...elements import Category, limits
from ...sizes import ONE, Shape, Size, static_shape
from ...statements import TensorRef
from ..geometry import draw_axes, draw_paddings, reduced, resized, room
from ..layout import pad_value
from ..net import RANKED, REAL, U8, U32, family
from .net import HloNet, dimension_numbers, neutral

_INDEX_TYPES = (I32, I32, I32, I64, I8, U32, U8)


def _starts(
    net: HloNet, shape: Shape, last: "int | np.ndarray", strays: bool, element: ElementType
) -> TensorRef:
    """Indices up to `last`. With `strays`, some lie before 0 or past that, and a few very far."""
    low, high = limits(element)

    def fill(sizes: tuple[int, ...]) -> np.ndarray:
        values = net.rng.integers(-2 * strays, np.asarray(last) + 2 * strays, sizes, endpoint=True)
        far = net.rng.choice([int(low), int(high)], sizes)
        return np.asarray(
            np.where(net.rng.random(sizes) < 0.1 * strays, far, np.clip(values, int(low), int(high)))
        )

    return net.filled(shape, element, fill, known=0.35)


@dataclass(frozen=True)
class _Windows:
    """Windows of a tensor at places that are data: what a gather reads, and a scatter writes."""

    indices: TensorRef
    sizes: list[int]  # of one window
    shape: Shape  # of all windows together
    numbers: tuple[list[int] | int, ...]  # the dimension numbers, in the order that both ops list them


def _draw_windows(net: HloNet, x: TensorRef, strays: bool) -> _Windows:
    draw, axes = net.draw, range(x.rank)
    indexed = draw_axes(draw, x.rank)
    batching = draw.subset((axis for axis in axes if axis not in indexed), 0.2)
    sizes = [
        1
        if axis in batching
        else draw.choice((1 if axis in indexed else size.most, draw.integer(1, size.most)))
        for axis, size in enumerate(x.shape)
    ]
    collapsed = draw.subset((axis for axis in axes if sizes[axis] == 1 and axis not in batching), 0.7)
    window = static_shape(sizes[axis] for axis in axes if axis not in collapsed + batching)
    batch: list[tuple[int | None, Size]] = [(axis, x.shape[axis]) for axis in batching]
    for _ in range(draw.choice((1, 1, 2, 0))):
        batch.append((None, room(net, (*window, *(size for _, size in batch)), 9)))
    batch = draw.shuffled(batch)
    vector = draw.choice((len(batch), draw.integer(0, len(batch))))
    places = [size for _, size in batch]
    last = np.array([x.shape[axis].most - sizes[axis] for axis in indexed])
    if len(indexed) > 1 or vector < len(batch) or draw.chance(0.6):
        places.insert(vector, Size.of(len(indexed)))
        last = last.reshape(-1, *[1] * (len(batch) - vector))
    indices = _starts(net, tuple(places), last if places else int(last[0]), strays, draw.choice(_INDEX_TYPES))
    rank = len(batch) + len(window)
    offsets = draw.choice((list(range(len(batch), rank)), sorted(draw.shuffled(range(rank))[: len(window)])))
    inner, outer = iter(window), (size for _, size in batch)
    shape = tuple(next(inner if axis in offsets else outer) for axis in range(rank))
    paired = [n + (n >= vector) for n in map([axis for axis, _ in batch].index, batching)]
    return _Windows(indices, sizes, shape, (offsets, collapsed, batching, paired, indexed, vector))


_GATHER = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map"
_SCATTER = (
    "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
    "scatter_dims_to_operand_dims"
)


def _numbers(kind: str, names: str, windows: _Windows) -> str:
    return dimension_numbers(
        kind, **dict(zip([*names.split(), "index_vector_dim"], windows.numbers, strict=True))
    )


def _gather(net: HloNet, x: TensorRef) -> TensorRef:
    windows = _draw_windows(net, x, strays=net.draw.chance(0.4))
    numbers = _numbers("gather", _GATHER, windows)
    return net.op(
        "gather", [x, windows.indices], windows.shape, dimension_numbers=numbers, slice_sizes=windows.sizes
    )


def _scatter(net: HloNet, x: TensorRef) -> TensorRef:
    windows = _draw_windows(net, x, strays=net.draw.chance(0.15))
    if (op := net.draw.choice(("Add", "Add", "Max", "Min", "Mul", None, None))) is None:
        body = net.region([((), x.element)] * 2, lambda _, update: [update])
    else:
        body = net.combiner(op, x.element)
    operands = [x, windows.indices, net.operand(windows.shape, x.element)]
    return net.op(
        "scatter", operands, regions=[body], scatter_dimension_numbers=_numbers("scatter", _SCATTER, windows)
    )


def _corner(net: HloNet, whole: Shape, part: Shape) -> list[TensorRef]:
    element, strays = net.draw.choice(_INDEX_TYPES), net.draw.chance(0.5)
    return [_starts(net, (), a.most - b.most, strays, element) for a, b in zip(whole, part, strict=True)]


def _part(net: HloNet, shape: Shape) -> Shape:
    return tuple(net.draw.choice((size, ONE, Size.of(net.draw.integer(1, size.most)))) for size in shape)


def _dynamic_slice(net: HloNet, x: TensorRef) -> TensorRef:
    for _ in range(net.draw.choice((1, 1, 2))):
        part = _part(net, x.shape)
        x = net.op(
            "dynamic_slice", [x, *_corner(net, x.shape, part)], part, slice_sizes=[s.most for s in part]
        )
    return x


def _dynamic_update(net: HloNet, x: TensorRef) -> TensorRef:
    if net.draw.chance(0.5):
        whole, update = x, net.operand(_part(net, x.shape), x.element)
    else:
        shape = tuple(size + net.draw.choice((0, 1, 3)) for size in x.shape)
        fresh = net.draw.chance(0.5)
        whole, update = net.expand(pad_value(net, x), shape) if fresh else net.operand(shape, x.element), x
    return net.op("dynamic_update_slice", [whole, update, *_corner(net, whole.shape, update.shape)])


def _edit_a_window(net: HloNet, x: TensorRef) -> TensorRef:
    """A part is taken out, changed, and put back, mostly where it was."""
    part = _part(net, x.shape)
    corner = _corner(net, x.shape, part)
    window = net.op("dynamic_slice", [x, *corner], part, slice_sizes=[size.most for size in part])
    patch = net.operand(_part(net, part), x.element)
    edited = net.op("dynamic_update_slice", [window, patch, *_corner(net, part, patch.shape)])
    return net.op(
        "dynamic_update_slice", [x, edited, *net.draw.choice((corner, corner, _corner(net, x.shape, part)))]
    )


def _interior_pad(net: HloNet, x: TensorRef) -> TensorRef:
    axes = draw_axes(net.draw, x.rank)[:2]
    paddings = draw_paddings(net.draw, x.shape, axes, crops=True)
    spaced = [replace(one, interior=net.draw.below(3) * (axis in axes)) for axis, one in enumerate(paddings)]
    return net.pad(x, spaced, pad_value(net, x))


def _broadcast_in_any_order(net: HloNet, x: TensorRef) -> TensorRef:
    sizes = [*x.shape, room(net, x.shape, 5)]
    order = net.draw.shuffled(range(len(sizes)))
    return net.spread(x, tuple(sizes[axis] for axis in order), [order.index(axis) for axis in range(x.rank)])


def _reverse(net: HloNet, x: TensorRef) -> TensorRef:
    return net.op("reverse", [x], dimensions=draw_axes(net.draw, x.rank))


def _sort(net: HloNet, x: TensorRef) -> list[TensorRef]:
    draw = net.draw
    axis, direction = draw.below(x.rank), draw.choice(("LT", "GT"))
    others = draw.choice(([], [net.counting(x.shape, axis, I32)], [net.operand(x.shape, x.element)]))
    types = [(tensor.shape, tensor.element) for tensor in (x, *others)]
    scalars = [((), element) for _, element in types for _ in range(2)]
    body = net.region(scalars, lambda a, b, *_: [net.compare(direction, a, b)])
    spelled = draw.choice((axis, axis - x.rank))
    return net.ops("sort", [x, *others], types, [body], dimension=spelled, is_stable=True)


def _top_k(net: HloNet, x: TensorRef) -> list[TensorRef]:
    count = net.draw.integer(1, x.shape[-1].least)
    shape = resized(x.shape, x.rank - 1, count)
    return net.ops("chlo.top_k", [x], [(shape, x.element), (shape, I32)], k=count)


def _argmax(net: HloNet, x: TensorRef) -> list[TensorRef]:
    """As JAX writes it: of equal values, the first wins."""
    axis, (op, direction) = net.draw.below(x.rank), net.draw.choice((("Max", "GT"), ("Min", "LT")))

    def better(a: TensorRef, i: TensorRef, b: TensorRef, j: TensorRef) -> list[TensorRef]:
        wins = net.apply("Or", net.compare(direction, a, b), net.compare("NE", a, a))
        tie = net.apply("And", net.compare("EQ", a, b), net.compare("LT", i, j))
        return [net.apply("Where", wins, a, b), net.apply("Where", net.apply("Or", wins, tie), i, j)]

    shape, elements = reduced(x.shape, [axis], keep=False), (x.element, I32)
    starts = [net.known(neutral(op, x.element), x.element), net.known(0, I32)]
    operands = [x, net.counting(x.shape, axis, I32), *starts]
    body = net.region([((), element) for element in elements * 2], better)
    results = net.ops(
        "reduce", operands, [(shape, element) for element in elements], [body], dimensions=[axis]
    )
    return results[net.draw.below(2) :]


FAMILIES = (
    family("gather", _gather, 6, Category.ANY, RANKED, static=True),
    family("scatter", _scatter, 4, REAL, RANKED, static=True),
    family("window", _dynamic_slice, 4, Category.ANY, RANKED, static=True),
    family("insert", _dynamic_update, 4, Category.ANY, RANKED, static=True),
    family("insert", _edit_a_window, 1, Category.ANY, RANKED, static=True),
    family("pad", _interior_pad, 2, Category.ANY, RANKED),
    family("broadcast", _broadcast_in_any_order, 2, Category.ANY, (1, 2, 3, 4)),
    family("slice", _reverse, 2, Category.ANY, RANKED),
    family("sort", _sort, 1.5, REAL, RANKED, exact=True),
    family("topk", _top_k, 0.7, REAL, RANKED, static=True, exact=True),
    family("argmax", _argmax, 1.2, REAL, RANKED, exact=True),
)

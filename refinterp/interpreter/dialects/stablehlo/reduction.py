"""The ops that combine or order elements by a region."""

import math
from collections.abc import Sequence

import numpy as np

from refinterp.interpreter import floats, intervals, ints, iteration, windows
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.stablehlo.elements import same_sizes, to_destination_type
from refinterp.interpreter.dialects.stablehlo.quantization import hlo
from refinterp.interpreter.dialects.stablehlo.regions import as_body
from refinterp.interpreter.evaluator import Frame, on_lanes
from refinterp.interpreter.iteration import Window
from refinterp.interpreter.numbers import number, unspecified
from refinterp.interpreter.operands import result_element, same_shape
from refinterp.interpreter.selection import either, select, where
from refinterp.interpreter.structured import engine
from refinterp.interpreter.structured.body import body_of
from refinterp.interpreter.structured.choice import BestOf
from refinterp.interpreter.structured.combining import running_totals, scattered
from refinterp.interpreter.structured.sorting import Rows, Sorter, by_rows, moved_back, moved_last
from refinterp.interpreter.tensor import Tensor, anywhere, bounds_of, concatenate, constant, index
from refinterp.interpreter.windows import Slide
from refinterp.ir.affine import AffineMap
from refinterp.ir.nodes import Operation, Region
from refinterp.ir.stablehlo import edge_padding, listed
from refinterp.ir.types import I1, Array, ComplexType, FloatType, IntType


def is_associative(frame: Frame, region: Region) -> bool:
    """Whether a view is known to be so, but for rounding: it adds, multiplies or picks, and no more."""
    body = body_of(region.blocks[0])
    elements, held = body.arguments[: len(body.yielded)], body.arguments[len(body.yielded) :]
    if not body.takes_lanes:
        return False

    def only_combines(n: int) -> bool:
        steps = found.steps if (found := body.reduction(n, held)) else ()
        return [(s.others, s.guards, ".sub" in s.op.name) for s in steps] == [((elements[n],), (), False)]

    if all(map(only_combines, range(len(held)))):
        return True
    choice = BestOf.of(frame, body, dict(enumerate(held)))
    return choice is not None and set(choice.terms) == set(elements)


def _is_idempotent(frame: Frame, region: Region, starts: Sequence[Tensor]) -> bool:
    """The start may be folded in any number of times, so the result is open unless that changes nothing."""
    with current().untracked():
        twice = on_lanes(frame, region, [*starts, *starts])
    return all(x.data == y.data or x.data != x.data for x, y in zip(starts, twice, strict=True))


def _is_neutral(frame: Frame, region: Region, start: Tensor) -> bool:
    """Whether it leaves the least and the greatest value as they are, as only a neutral element does."""
    if isinstance(type_ := start.type, ComplexType):
        return True
    ends = (
        type_.limits(signed=not type_.unsigned and type_ != I1)
        if isinstance(type_, IntType)
        else (-type_.max, type_.max)
    )
    with current().untracked():
        probes = [number(type_, end) for end in ends]
        return all(on_lanes(frame, region, [start, probe])[0].data == probe.data for probe in probes)


def _paired_off(frame: Frame, region: Region, rows: Sequence[Tensor]) -> Sequence[Tensor]:
    """Another order that the specification allows: neighbours first, in a balanced tree."""
    while (size := rows[0].shape[-1]) > 1:
        pairs = on_lanes(frame, region, [x[..., n : size - 1 + n : 2] for n in (1, 0) for x in rows])
        rows = [concatenate([y, x[..., size - size % 2 :]], -1) for x, y in zip(rows, pairs, strict=True)]
    return [x[..., 0] for x in rows]


def _apart(a: Tensor, b: Tensor) -> Array:
    """Where no value lies inside the bounds of both."""
    x, y = bounds_of(a), bounds_of(b)
    sides = [(part(p.lo), part(q.hi)) for p, q in ((x, y), (y, x)) for part in (np.real, np.imag)]
    return np.asarray(np.any([lo > hi for lo, hi in sides], axis=0))


def _reduced(
    frame: Frame, region: Region, inputs: Sequence[Tensor], starts: Sequence[Tensor], axes: Sequence[int]
) -> list[Tensor]:
    """The reference takes the start once, and then the elements in their order."""
    shape = inputs[0].shape
    kept = [axis for axis in range(len(shape)) if axis not in axes]
    outputs = [start.broadcast_to([shape[axis] for axis in kept]) for start in starts]
    maps = [AffineMap.selecting(len(shape), dims) for dims in (range(len(shape)), kept) for _ in inputs]
    results = engine.evaluate(engine.build_nest(frame, region, maps, inputs, outputs))
    if not floats.tracking() or not inputs[0].size:
        return results
    if not _is_idempotent(frame, region, starts):
        return [unspecified(True, x) for x in results]
    is_grouped_freely, is_single = is_associative(frame, region), inputs[0].size == outputs[0].size
    if is_grouped_freely and not is_single and (len(starts) > 1 or _is_neutral(frame, region, starts[0])):
        return results
    rows = [x.transpose([*kept, *sorted(axes)]).reshape((*outputs[0].shape, -1)) for x in inputs]
    if is_grouped_freely or is_single:  # the start need not be used, and XLA makes a reshape of one element
        results = list(map(either, results, _paired_off(frame, region, rows)))
    if is_grouped_freely:
        return results
    rows = [concatenate([row, start[..., None]], -1) for row, start in zip(rows, outputs, strict=True)]
    others = _paired_off(frame, region, rows)
    disagree = np.any(list(map(_apart, results, others)), axis=0)
    return [unspecified(disagree, either(x, y)) for x, y in zip(results, others, strict=True)]


def _halves(op: Operation, operands: Sequence[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    """The inputs and their starts, in the types of the results, which may be wider."""
    count = len(op.results)
    wide = [to_destination_type(x, result_element(op, n % count)) for n, x in enumerate(operands)]
    same_shape(*wide[:count])
    return wide[:count], wide[count:]


@hlo("reduce", frame=True, reads="dimensions")
def reduce(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    body = as_body(frame, op.regions[0], accumulates=True)
    return _reduced(*body, *_halves(op, operands), op.attributes["dimensions"])


def _windows(x: Tensor, slides: Sequence[Slide], padding: Tensor) -> Tensor:
    """A view with the result's axes, and then one for each dimension along which a window is over 1 long."""
    x, (maps, sizes) = windows.with_padding(x, slides, padding), windows.pooling(slides)
    if 0 in sizes:
        return number(x.type, 0).broadcast_to(sizes)
    return Window(maps[0]).of(x, iteration.whole(sizes))


@hlo(
    "reduce_window",
    frame=True,
    reads="window_dimensions window_strides base_dilations window_dilations padding",
)
def reduce_window(frame: Frame, op: Operation, *operands: Tensor) -> list[Tensor]:
    (inputs, starts), body = _halves(op, operands), as_body(frame, op.regions[0], accumulates=True)
    rank = len(shape := inputs[0].shape)
    names = ("window_dimensions", "window_strides", "window_dilations", "base_dilations")
    taps, strides, dilations, spread = (listed(op, name, rank) for name in names)
    low, high = edge_padding(op, rank)

    # JAX writes a cumulative sum as a window as long as the axis, which would take its square in work.
    axis = int(np.argmax(taps)) if rank else 0
    if len(inputs) == 1 and inputs[0].size and {*strides, *dilations, *spread} == {1}:
        before = [(size - 1) * (dim == axis) for dim, size in enumerate(shape)]
        scans = [size - 1 for size in taps] == before and sorted([low, high]) == [[0] * rank, before]
        if scans and is_associative(*body) and _is_idempotent(*body, starts):
            way = slice(None, None, 1 if low == before else -1)
            rows = moved_last(inputs[0], axis)[..., way]
            totals = running_totals(*body, 1, starts[0].broadcast_to((*rows.shape[:-1], 1)), rows)
            return [moved_back(totals[..., 1:][..., way], axis)]

    slides = list(map(Slide, shape, taps, strides, dilations, low, high, spread))
    views = [_windows(x, slides, start) for x, start in zip(inputs, starts, strict=True)]
    return _reduced(*body, views, starts, range(rank, len(views[0].shape)))


@hlo("select_and_scatter", frame=True, reads="window_dimensions window_strides padding")
def select_and_scatter(frame: Frame, op: Operation, x: Tensor, source: Tensor, start: Tensor) -> Tensor:
    """Padding is never selected. Where rounding or a NaN may sway the choice, the whole window is open."""
    rank, selects = len(x.shape), as_body(frame, op.regions[0])
    taps, strides = listed(op, "window_dimensions", rank), listed(op, "window_strides", rank)
    slides = list(map(Slide, x.shape, taps, strides, [1] * rank, *edge_padding(op, rank)))
    values = _windows(x, slides, number(x.type, 0))
    places = _windows(index(np.arange(x.size).reshape(x.shape)), slides, index(-1))
    same_sizes("the shapes of the source and of the windows", source.shape, values.shape[:rank])
    best, chosen = number(x.type, 0), index(-1).broadcast_to(source.shape)
    swayed = np.zeros(source.shape, np.bool_)
    current().step(math.prod(taps))
    for tap in np.ndindex(values.shape[rank:]):
        value, place = values[(..., *tap)], places[(..., *tap)]
        (stays,) = on_lanes(*selects, [best, value])
        stays = where((place.data < 0) | (chosen.data < 0), constant(I1, place.data < 0), stays)
        best, chosen = select(stays, best, value), select(stays, chosen, place)
        swayed |= ints.uncertain(stays) | floats.may_be_nan(value)

    source, start = (to_destination_type(y, result_element(op)) for y in (source, start))
    result, scatters = start.broadcast_to((x.size,)), as_body(frame, op.regions[1], accumulates=True)
    if (valid := np.asarray(chosen.data >= 0)).any():
        updates = source.tainted_by([chosen.poison])[valid]
        result = scattered(*scatters, result, (chosen.data[valid],), updates, unique=False)
    if floats.tracking():
        open_ = np.full(x.size + 1, not (is_associative(*scatters) and _is_idempotent(*scatters, [start])))
        open_[places.data[swayed]] = True
        result = unspecified(open_[:-1], result)
    return result.reshape(x.shape)


@hlo("map", frame=True, ignores="dimensions")  # they must be all of them
def map_(frame: Frame, op: Operation, *inputs: Tensor) -> Sequence[Tensor]:
    same_shape(*inputs)
    return on_lanes(*as_body(frame, op.regions[0]), inputs)


def needs_total_order(key: Tensor) -> bool:
    """Whether `totalOrder` may differ from the order of numbers, with every NaN last."""
    if not isinstance(key.type, FloatType):
        return False
    values, bits = floats.wide(key), key.data.view(f"u{key.data.itemsize}")
    nan = np.isnan(values)
    if (np.signbit(values) & (nan | (values == 0))).any() or np.unique(bits[nan]).size > 1:
        return True
    return key.bounds is not None and anywhere((x := intervals.float_bounds(key)).loose & (x.lo == x.hi))


class _Sorter(Sorter):
    """The examples that a comparator is known by hold no -0, and only one NaN."""

    def __init__(self, frame: Frame, region: Region) -> None:
        super().__init__(frame, region)
        kinds = (op.attributes.get("compare_type") for op in region.blocks[0].operations)
        self._totally = any(kind and "TOTALORDER" in kind.text for kind in kinds)

    def keys(self, rows: Rows) -> list[Tensor] | None:
        keys = super().keys(rows)
        return None if keys and self._totally and any(map(needs_total_order, keys)) else keys


@hlo("sort", frame=True, reads="dimension is_stable")
def sort(frame: Frame, op: Operation, *inputs: Tensor) -> list[Tensor]:
    same_shape(*inputs)
    axis, stable = op.attributes.get("dimension", -1), bool(op.attributes.get("is_stable"))
    sorter, rows = _Sorter(*as_body(frame, op.regions[0])), [moved_last(x, axis) for x in inputs]
    return [moved_back(x, axis) for x in by_rows(lambda *part: sorter.sorted(part, stable=stable), *rows)]

"""Structured control flow. Inside a scalar body each lane may go its own way, under a mask."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from refinterp.interpreter import ints
from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.operands import mixed
from refinterp.interpreter.registry import Kind, defines, forwards
from refinterp.interpreter.selection import select, where
from refinterp.interpreter.tensor import Tensor, differs
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation, Region, Value
from refinterp.ir.types import INDEX, Array, IntType, ShapedType

forwards("scf.yield", "scf.condition", "scf.reduce", "scf.reduce.return")


def branch(
    frame: Frame, op: Operation, condition: Tensor, then: Region, otherwise: Region, *arguments: Any
) -> Sequence[Any]:
    """The results of one region or the other. If rounding may decide which, they are bounded by both."""
    run = current()
    if condition.poison is not None:
        run.undefined_where(condition.poison != 0, "the condition is poison")
    unsure = ints.uncertain(condition)
    takes = [condition.data | unsure, ~condition.data | unsure]
    if not takes[0].any() or not takes[1].any():
        region = then if takes[0].any() else otherwise
        return frame.run(region, arguments) if region.blocks else ()
    if not op.results and not frame.in_body:
        condition.known("the condition")
    sides = []
    for region, lanes in zip((then, otherwise), takes, strict=True):
        with run.only(lanes):
            sides.append(frame.run(region, arguments) if region.blocks else ())
    for result, a, b in zip(op.results, *sides, strict=True):
        if not isinstance(a, Tensor) or (isinstance(result.type, ShapedType) and a.shape != b.shape):
            condition.known("the condition")
    return [select(condition, a, b) for a, b in zip(*sides, strict=True)]


@defines("scf.if", kind=Kind.LANES, frame=True)
def if_(frame: Frame, op: Operation, condition: Tensor) -> Sequence[Any]:
    return branch(frame, op, condition, *op.regions)


def _step_lanes(
    frame: Frame, region: Region, lanes: Array, arguments: Sequence[Any], old: Sequence[Any]
) -> Sequence[Any]:
    """What `region` gives in `lanes`, and `old` in the others."""
    if lanes.all():
        return frame.run(region, arguments)
    with current().only(lanes):
        return [where(lanes, a, b) for a, b in zip(frame.run(region, arguments), old, strict=True)]


def _live(lanes: Array) -> Array:
    active = current().active
    return np.asarray(lanes if active is None else lanes & active)


@defines("scf.index_switch", kind=Kind.LANES, frame=True, reads="cases")
def index_switch(frame: Frame, op: Operation, selector: Tensor) -> Sequence[Any]:
    value, cases = selector.known("the selector"), op.attributes["cases"]
    results: Sequence[Any] | None = None
    for region, lanes in zip(
        op.regions, [~np.isin(value, cases), *(value == case for case in cases)], strict=True
    ):
        if lanes.any():
            with current().only(np.asarray(lanes)):
                new = frame.run(region)
            results = (
                new if results is None else [where(lanes, a, b) for a, b in zip(new, results, strict=True)]
            )
    return results or ()


@defines("scf.for", kind=Kind.LANES, frame=True, reads="unsignedCmp")
def for_(
    frame: Frame, op: Operation, lower: Tensor, upper: Tensor, step: Tensor, *carried: Any
) -> Sequence[Any]:
    run, type_ = current(), ints.type_of(lower)
    reading = Reading.UNSIGNED if op.attributes.get("unsignedCmp") else Reading.SIGNED
    bounds = [ints.read(x.known("a bound of the loop"), type_, reading) for x in (lower, upper, step)]
    values: Sequence[Any] = carried
    if run.active is None and not any(bound.ndim for bound in bounds):
        for (counter,) in _points(*([int(bound)] for bound in bounds), type_=type_):
            values = frame.run(op.regions[0], [counter, *values])
        return values
    start, stop, stride = ints.exactly(*bounds)
    run.undefined_where(np.asarray(stride <= 0), "the step is not positive")
    trips = np.where(_live(np.asarray(stride > 0)), -((start - stop) // np.maximum(stride, 1)), 0)
    for trip in run.trips(max(int(trips.max()), 0)):
        counter = Tensor(type_, ints.wrap(start + trip * stride, type_))
        values = _step_lanes(frame, op.regions[0], np.asarray(trip < trips), [counter, *values], values)
    return values


@defines("scf.while", kind=Kind.LANES, frame=True)
def while_(frame: Frame, op: Operation, *carried: Any) -> Sequence[Any]:
    before, after = op.regions
    state, laps = frame.run(before, carried), current().laps()
    while (going := _live(state[0].known("the condition"))).any():
        next(laps)
        if going.all():
            state = frame.run(before, frame.run(after, state[1:]))
        else:
            with current().only(going):
                arguments = frame.run(after, state[1:])
            state = _step_lanes(frame, before, going, arguments, state)
    return state[1:]


@defines("scf.execute_region", frame=True, ignores="no_inline")
def execute_region(frame: Frame, op: Operation) -> Sequence[Any]:
    return frame.run(op.regions[0])


def _points(
    lower: Sequence[int], upper: Sequence[int], steps: Sequence[int], *, type_: IntType = INDEX
) -> Iterator[list[Tensor]]:
    run = current()
    if min(steps, default=1) <= 0:
        run.undefined("a step is not positive")
    counts = [
        max(0, -((start - stop) // step)) for start, stop, step in zip(lower, upper, steps, strict=True)
    ]
    for trip in run.trips(math.prod(counts)):
        if len(counts) == 1:
            yield [ints.number(type_, lower[0] + trip * steps[0])]
            continue
        point = []
        for start, step, count in zip(lower[::-1], steps[::-1], counts[::-1], strict=True):
            trip, position = divmod(trip, count)
            point.append(ints.number(type_, start + position * step))
        yield point[::-1]


@defines("scf.forall", frame=True, reads="staticLowerBound staticUpperBound staticStep", ignores="mapping")
def forall(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    *dynamic, outputs = groups(op, operands)
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    shared = op.regions[0].blocks[0].arguments[len(op.attributes["staticStep"]) :]
    results = {argument: _Shared(output) for argument, output in zip(shared, outputs, strict=True)}
    for point in _points(
        *(mixed(op.attributes[name], given) for name, given in zip(names, dynamic, strict=True))
    ):
        for argument, place, piece in frame.run(op.regions[0], [*point, *outputs]):
            results[argument].write(place, piece)
    return [result.canvas.snapshot() for result in results.values()]


class _Shared:
    """An output of `scf.forall`. Every iteration reads it as it began, and they may write in any order."""

    def __init__(self, start: Tensor) -> None:
        self.canvas, self._written = Canvas(start), np.zeros(start.shape, np.bool_)

    def write(self, where: tuple[slice, ...], piece: Tensor) -> None:
        if (again := np.asarray(self._written[where])).any():
            earlier = self.canvas.read(where)
            clash = again & differs(piece, earlier)
            piece = piece.poison_where(clash, "two iterations write different values to one element")
        self.canvas.write(where, piece)
        self._written[where] = True


@defines("scf.forall.in_parallel", frame=True)
def in_parallel(frame: Frame, op: Operation) -> list[tuple[Value, tuple[slice, ...], Tensor]]:
    """For each op inside: the shared output that it names, and what it writes where."""
    updates = op.regions[0].blocks[0].operations
    return [(x.operands[1], *frame.apply(x, [frame.values[v] for v in x.operands])) for x in updates]  # type: ignore[misc]


@defines("scf.parallel", frame=True, reads="unsignedCmp")
def parallel(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    *bounds, totals = groups(op, operands)
    reducers = op.regions[0].blocks[0].operations[-1].regions
    numbers = [[value.item() for value in group] for group in bounds]
    if op.attributes.get("unsignedCmp"):
        numbers = [[number % 2**64 for number in group] for group in numbers]
    for point in _points(*numbers):
        terms = frame.run(op.regions[0], point)
        totals = tuple(
            frame.run(r, [total, term])[0] for r, total, term in zip(reducers, totals, terms, strict=True)
        )
    return list(totals)

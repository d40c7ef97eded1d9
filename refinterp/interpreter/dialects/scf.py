"""Structured control flow.

Inside a scalar body each lane may go its own way, under a mask. Threads that go different ways are taken a
group at a time: see `lockstep`.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from refinterp.interpreter import grid, ints, loops
from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.ints import Reading
from refinterp.interpreter.lockstep import (
    DivergenceError,
    Operand,
    Varying,
    alike,
    lifted,
    lowered,
    merged,
    pick,
    varies,
)
from refinterp.interpreter.operands import mixed
from refinterp.interpreter.registry import Differing, Kind, defines, forwards
from refinterp.interpreter.selection import select, where
from refinterp.interpreter.slicing import sink_of
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.dataflow import groups
from refinterp.ir.nodes import Operation, Region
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


@defines("scf.if", kind=Kind.LANES, frame=True, differing=Differing.PASSES)
def if_(frame: Frame, op: Operation, condition: Tensor) -> Sequence[Any]:
    return branch(frame, op, alike(condition), *op.regions)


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


@defines("scf.index_switch", kind=Kind.LANES, frame=True, differing=Differing.PASSES, reads="cases")
def index_switch(frame: Frame, op: Operation, selector: Tensor) -> Sequence[Any]:
    value, cases = alike(selector).known("the selector"), op.attributes["cases"]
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


@defines("scf.for", kind=Kind.LANES, frame=True, differing=Differing.PASSES, reads="unsignedCmp")
def for_(
    frame: Frame, op: Operation, lower: Operand, upper: Operand, step: Operand, *carried: Any
) -> Sequence[Any]:
    threaded = any(map(varies, (lower, upper, step)))
    limits = [lifted(x) if isinstance(x, Varying) else x for x in (lower, upper, step)]
    run, type_ = current(), ints.type_of(limits[0])
    reading = Reading.UNSIGNED if op.attributes.get("unsignedCmp") else Reading.SIGNED
    bounds = [ints.read(x.known("a bound of the loop"), type_, reading) for x in limits]
    values: Sequence[Any] = carried
    side_by_side = loops.may_be_tried(frame)
    if run.active is None and not side_by_side and not any(bound.ndim for bound in bounds):
        for (counter,) in points(*([int(bound)] for bound in bounds), type_=type_):
            values = frame.run(op.regions[0], [counter, *values])
        return values
    start, stop, stride = ints.exactly(*bounds)
    run.undefined_where(np.asarray(stride <= 0), "the step is not positive")
    trips = np.where(_live(np.asarray(stride > 0)), -((start - stop) // np.maximum(stride, 1)), 0)
    if threaded and (trips := np.maximum(trips, 0)).min() < trips.max():
        raise DivergenceError(trips)
    if side_by_side:
        counting = partial(_counter, type_, start, stride)
        return loops.counted(frame, op, max(int(trips.max()), 0), counting, carried)
    for trip in run.trips(max(int(trips.max()), 0)):
        counter = Tensor(type_, ints.wrap(start + trip * stride, type_))
        arguments = [lowered(counter) if threaded and counter.shape else counter, *values]
        values = _step_lanes(frame, op.regions[0], np.asarray(trip < trips), arguments, values)
    return values


def _counter(
    type_: IntType, start: Array, stride: Array, trip: Array | int, lanes: Array | None
) -> list[Operand]:
    if lanes is not None:
        start, stride = (x[lanes] if x.ndim else x for x in (start, stride))
    counter = Tensor(type_, ints.wrap(start + trip * stride, type_))
    return [lowered(counter) if counter.shape else counter]


@defines("scf.while", kind=Kind.LANES, frame=True, differing=Differing.PASSES)
def while_(frame: Frame, op: Operation, *carried: Any) -> Sequence[Any]:
    before, after = op.regions
    state, laps = frame.run(before, carried), current().laps()
    if not frame.in_body and current().threads.count > 1:
        return _while_any_thread(frame, op, state)
    while (going := _live(state[0].known("the condition"))).any():
        next(laps)
        if going.all():
            state = frame.run(before, frame.run(after, state[1:]))
        else:
            with current().only(going):
                arguments = frame.run(after, state[1:])
            state = _step_lanes(frame, before, going, arguments, state)
    return state[1:]


def _while_any_thread(frame: Frame, op: Operation, state: Sequence[Any]) -> Sequence[Any]:
    (before, after), finished = op.regions, []
    lanes = np.arange(current().threads.count)
    for _ in current().laps():
        going = np.broadcast_to(lifted(state[0]).known("the condition"), lanes.shape)
        if (ending := np.flatnonzero(~going)).size:
            finished.append([(lanes[ending], pick(x, ending)) for x in state[1:]])
        if not (staying := np.flatnonzero(going)).size:
            break
        with frame.among(lanes := lanes[staying]) as inner:
            state = inner.run(before, inner.run(after, [pick(x, staying) for x in state[1:]]))
    return [merged(column) for column in zip(*finished, strict=True)]


@defines("scf.execute_region", frame=True, differing=Differing.PASSES, ignores="no_inline")
def execute_region(frame: Frame, op: Operation) -> Sequence[Any]:
    return frame.run(op.regions[0])


def _counts(lower: Sequence[int], upper: Sequence[int], steps: Sequence[int]) -> list[int]:
    if min(steps, default=1) <= 0:
        current().undefined("a step is not positive")
    return [max(0, -((start - stop) // step)) for start, stop, step in zip(lower, upper, steps, strict=True)]


def points(
    lower: Sequence[int], upper: Sequence[int], steps: Sequence[int], *, type_: IntType = INDEX
) -> Iterator[list[Tensor]]:
    counts = _counts(lower, upper, steps)
    for trip in current().trips(math.prod(counts)):
        if len(counts) == 1:
            yield [ints.number(type_, lower[0] + trip * steps[0])]
            continue
        point = []
        for start, step, count in zip(lower[::-1], steps[::-1], counts[::-1], strict=True):
            trip, position = divmod(trip, count)
            point.append(ints.number(type_, start + position * step))
        yield point[::-1]


def over_points(
    frame: Frame, op: Operation, lower: Sequence[int], upper: Sequence[int], steps: Sequence[int]
) -> Iterator[Sequence[Any]]:
    """Runs the body of a parallel loop as if in order. If it reduces, this gives each iteration's terms."""
    counts = _counts(lower, upper, steps)
    if op.results or not 1 < math.prod(counts) < 2**63 or not loops.may_be_tried(frame):
        return (frame.run(op.regions[0], point) for point in points(lower, upper, steps))
    starts, strides = (np.array([n % 2**64 for n in x], np.uint64).view(np.int64) for x in (lower, steps))

    def counters(trip: Array | int, _: Array | None) -> list[Operand]:
        axes = zip(starts, strides, np.unravel_index(trip, counts), strict=True)
        return [x for start, stride, at in axes for x in _counter(INDEX, start, stride, at, None)]

    loops.counted(frame, op, math.prod(counts), counters)
    return iter(())


@defines(
    "scf.forall",
    frame=True,
    differing=Differing.TAKES,
    reads="staticLowerBound staticUpperBound staticStep mapping",
)
def forall(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    """Every iteration reads a shared output as it began, and they may write to it in any order."""
    *dynamic, outputs = groups(op, operands)
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    lower, upper, steps = (mixed(op.attributes[name], x) for name, x in zip(names, dynamic, strict=True))
    counts = _counts(lower, upper, steps)
    if grid.is_left_to_others(op):
        return ()
    shared = op.regions[0].blocks[0].arguments[len(steps) :]
    sinks = [Buffer.for_each_lane(output, depth=None) for output in outputs]
    for inner, parents, point in grid.iterations(frame, op, counts):
        inner.values.update((sink_of(x), pick(sink, parents)) for x, sink in zip(shared, sinks, strict=True))
        counters = [
            lowered(index(at * step + start)) for at, step, start in zip(point, steps, lower, strict=True)
        ]
        inner.run(op.regions[0], [*counters, *(pick(output, parents) for output in outputs)])
    return [sink.load() for sink in sinks]


@defines("scf.forall.in_parallel", frame=True, differing=Differing.PASSES)
def in_parallel(frame: Frame, op: Operation) -> None:
    frame.run(op.regions[0])


@defines("scf.parallel", frame=True, differing=Differing.TAKES, reads="unsignedCmp")
def parallel(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    *bounds, totals = groups(op, operands)
    reducers = op.regions[0].blocks[0].operations[-1].regions
    numbers = [[value.item() for value in group] for group in bounds]
    if op.attributes.get("unsignedCmp"):
        numbers = [[number % 2**64 for number in group] for group in numbers]
    for terms in over_points(frame, op, *numbers):
        totals = tuple(
            frame.run(r, [total, term])[0] for r, total, term in zip(reducers, totals, terms, strict=True)
        )
    return list(totals)

"""The loops that a compiler makes of an op, whose iterations are many and small, and mostly independent.

They are tried side by side, a lane each. If one turns out to depend on another, what they wrote is undone,
and the loop runs in order from then on. So the result is always that of running it in order.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from refinterp.errors import UndefinedBehaviorError
from refinterp.interpreter import grid
from refinterp.interpreter.buffers import Buffer
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.lockstep import DivergenceError, Ragged, lifted, pick
from refinterp.interpreter.memory import Allocation
from refinterp.interpreter.trials import DependenceError, Trial
from refinterp.ir.dataflow import captured
from refinterp.ir.loops import versions
from refinterp.ir.nodes import Operation, Value
from refinterp.ir.types import Array, ShapedType

FEWEST = 4  # iterations that are worth a trial
_CELLS_A_STEP = 2**14  # of memory that a trial copies and marks, in the time of one iteration by itself

# Ops that have no effect but on memory, and that do not look at other lanes.
_CONTAINED = (
    *(
        "arith.",
        "math.",
        "complex.",
        "index.",
        "affine.",
        "tensor.",
        "linalg.",
        "vector.",
        "memref.",
        "vmvx.",
    ),
    *(
        "scf.for",
        "scf.if",
        "scf.parallel",
        "scf.reduce",
        "scf.yield",
        "scf.execute_region",
        "util.optimization_barrier",
        "cf.",
        "ub.",
        "util.buffer.",
        "util.assume",
        "util.list.get",
    ),
    *("hal.interface.", "gpu.thread_id", "iree_vector_ext.", "iree_linalg_ext.map_", "iree_linalg_ext.yield"),
)
_EXCEPT = (
    *("vector.print", "scf.forall", "memref.alloc", "memref.get_global", "memref.dealloc", "memref.realloc"),
    *("memref.atomic_rmw", "memref.generic_atomic_rmw"),
)


@dataclass
class _Plan:
    in_place: list[int]  # the carried tensors that a buffer can stand for
    footprint: int
    independent: bool  # so far
    scratch: set[Value] = field(default_factory=set)  # memrefs that each iteration fills before it reads them

    @classmethod
    def of(cls, op: Operation) -> "_Plan":
        chains = [versions(op, n) for n in range(len(op.results))]
        footprint = grid.footprint(op, {value for chain in chains for value in chain or ()})
        independent = all(chains) and all(map(_is_contained, op.walk()))
        return cls([n for n, chain in enumerate(chains) if chain], footprint, independent)


def _is_contained(op: Operation) -> bool:
    if op.name.startswith("linalg.") and any(
        isinstance(x.type, ShapedType) and x.type.container == "memref" for x in captured(op)
    ):
        return False  # nothing watches what a structured op's body loads
    return op.name.startswith(_CONTAINED) and op.name not in _EXCEPT


def may_be_tried(frame: Frame) -> bool:
    """Bounds and legal executions follow a sum from one iteration to the next, and a trace sees each."""
    run, settings = current(), current().settings
    only_values = settings.accuracy is None and settings.execution is None and settings.trace is None
    return (only_values or run.launch.backend is not None) and not frame.in_body and run.active is None


def counted(
    frame: Frame,
    op: Operation,
    trips: int,
    counters: Callable[[Array | int, Array | None], Sequence[Any]],
    carried: Sequence[Any] = (),
) -> Sequence[Any]:
    """Runs a loop. `counters` gives its variables on some trips, for copies of some lanes or for all."""
    run = current()
    plan = run.schedules.get(key := (_Plan, op)) or run.schedules.setdefault(key, _Plan.of(op))
    used = [*carried, *(frame.values[x] for x in captured(op))] if plan.independent else []
    for value in used:
        if isinstance(value, Ragged):
            raise DivergenceError(value.which)
    ours = [n for n in plan.in_place if not isinstance(carried[n], Buffer | Ragged)] * (trips > 1)
    values: Sequence[Any] = [Buffer.for_each_lane(x) if n in ours else x for n, x in enumerate(carried)]
    cells = sum(x.shape[0] for x in {x.allocation.canvas for x in (*used, *values) if isinstance(x, Buffer)})
    charge = _steps_a_trip()
    done, worth_it = 0, run.steps + (cells // (_CELLS_A_STEP * run.threads.count) if charge else 0)
    while plan.independent and done < trips and all(isinstance(x, Buffer) for x in values):
        if run.steps < worth_it:  # or a short loop over a little of a large buffer would cost all of it
            run.step(charge)
            values, done = frame.run(op.regions[0], [*counters(done, None), *values]), done + 1
            continue
        scratch = {x: frame.values[x] for x in plan.scratch}
        size = max([plan.footprint, *(_window(x).shape[0] for x in scratch.values())])
        batch = np.arange(done, min(trips, done + grid.ELEMENTS // (run.threads.count * size)))
        if len(batch) < FEWEST:
            break
        before = run.steps
        run.step(charge * len(batch) or 1)
        if _tried(frame, op, plan, batch, counters, values):
            done += len(batch)
        elif charge:
            run.steps = before
    run.step(max(charge - 1, 0) * (trips - done))
    for trip in run.trips(trips - done):
        values = frame.run(op.regions[0], [*counters(done + trip, None), *values])
    return [x.load() if n in ours else x for n, x in enumerate(values)]


def _steps_a_trip() -> int:
    """Outside a kernel, a loop takes as many steps as in order, which is how its bounds are found."""
    run = current()
    around = math.prod(watch.width for watch in run.threads.watches if isinstance(watch, Trial))
    return min(around, run.threads.count) if run.launch.backend is None else 0


def _tried(
    frame: Frame,
    op: Operation,
    plan: _Plan,
    batch: Array,
    counters: Callable[..., Sequence[Any]],
    buffers: Sequence[Buffer],
) -> bool:
    """Whether these iterations have been run. If not, nothing has changed but the plan."""
    run = current()
    outer, trial = run.threads, Trial(run.threads.watches, len(batch))
    parents, numbers = np.repeat(np.arange(outer.count), len(batch)), np.tile(batch, outer.count)
    inner = frame.picking(lambda value: pick(value, parents))
    try:
        copies = list(_copies(frame, inner, plan, parents, trial))
        with run.among(outer.pick(parents).entering(trial, numbers, {})):
            inner.run(op.regions[0], [*counters(numbers, parents), *(pick(x, parents) for x in buffers)])
        for window, copy in copies:
            _merge(window, copy, trial, len(batch))
    except (DependenceError, UndefinedBehaviorError) as error:
        run.op = op
        if isinstance(error, DependenceError) and error.trial is not trial:
            raise
        trial.undo()
        culprit = error.memory if isinstance(error, DependenceError) else None
        values = {x: frame.values[x] for x in captured(op)}
        views = {x for x, view in values.items() if isinstance(view, Buffer) and view.allocation is culprit}
        plan.independent = bool(culprit and culprit.private and views - plan.scratch)
        plan.independent &= all(x.allocation is not culprit for x in buffers)
        plan.scratch |= views
        return False
    return True


def _window(view: Buffer) -> Buffer:
    """All of a lane's allocation."""
    whole = replace(view, start=view.low).bytes_as(view.allocation.cell, ())
    return whole.strided(0, (int(np.max(whole.high - whole.low)),), (1,))


def _copies(
    frame: Frame, inner: Frame, plan: _Plan, parents: Array, trial: Trial
) -> Iterator[tuple[Buffer, Allocation]]:
    """Gives each iteration its own copy of the scratch memory that a compiler has hoisted out of the loop."""
    copies: dict[Allocation, Allocation] = {}
    for value in plan.scratch:
        view = frame.values[value]
        window = _window(view)
        if view.allocation not in copies:
            contents = lifted(window.load(watched=False))
            copies[view.allocation] = copy = Allocation(contents[parents % contents.shape[0]])
            copy.private = True
            trial.follow(copy)
            yield window, copy
        picked, copy = pick(view, parents), copies[view.allocation]
        size = window.shape[0] * window.width // view.width
        inner.values[value] = picked.moved(copy, np.arange(len(parents)) * size - picked.low)


def _merge(window: Buffer, copy: Allocation, trial: Trial, count: int) -> None:
    """Each element ends as the last iteration that wrote it left it."""
    shape = (-1, count, window.shape[0])
    if copy.cell != window.type:
        raise DependenceError(trial, None)
    written, inherited = (marks.reshape(shape) for marks in trial.followed[copy])
    if (inherited[:, 1:] & np.logical_or.accumulate(written, 1)[:, :-1]).any():
        raise DependenceError(trial, None)
    last = count - 1 - written[:, ::-1].argmax(1)
    final = (
        copy.canvas.peek().reshape(written.shape).map(lambda x: np.take_along_axis(x, last[:, None], 1)[:, 0])
    )
    window.read(window.all_addresses(), np.asarray(inherited.any(1)))  # for the trials around this one to see
    window.write(window.all_addresses(), final, np.asarray(written.any(1)))

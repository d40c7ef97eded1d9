"""Runs blocks of ops: looks each one up, checks its shapes, and frees values after their last use."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from refinterp.errors import LimitError, UnsupportedOpError
from refinterp.interpreter import iteration, registry
from refinterp.interpreter.context import Run, current
from refinterp.interpreter.iteration import blockwise
from refinterp.interpreter.memory_limit import WORTH_COUNTING
from refinterp.interpreter.operands import same_shape
from refinterp.interpreter.registry import Definition, Kind
from refinterp.interpreter.tensor import Tensor, stack
from refinterp.ir.dataflow import lookup
from refinterp.ir.nodes import Block, Operation, Region, Symbol, Value
from refinterp.ir.types import ShapedType

MAX_CALL_DEPTH = 64


class Jump(NamedTuple):
    """What a branch gives in place of results."""

    block: int
    arguments: Sequence[Any]


class _Nested(dict[Value, Any]):
    """The values of a body, over those of the frame around it."""

    def __init__(self, outer: dict[Value, Any]) -> None:
        self._outer = outer

    def __missing__(self, value: Value) -> Any:
        return self._outer[value]


class _Scheduled(NamedTuple):
    """An op, with all that can be worked out before it runs."""

    op: Operation
    definition: Definition
    whole_elementwise: bool  # whether it is elementwise on shaped operands
    shaped: tuple[tuple[int, ShapedType], ...]  # the results whose shapes are held to their types
    dead: Sequence[Value] = ()  # the values that nothing after it needs

    @classmethod
    def of(cls, op: Operation, dead: Sequence[Value] = ()) -> "_Scheduled":
        definition, types = definition_of(op), [result.type for result in op.results]
        whole = definition.kind is Kind.ELEMENTWISE and isinstance(op.operands[0].type, ShapedType)
        shaped = [(n, t) for n, t in enumerate(types) if isinstance(t, ShapedType) and t.access is None]
        return cls(op, definition, whole, tuple(shaped), dead)


@dataclass
class Frame:
    """The values of one call of a function."""

    scopes: tuple[Operation, ...]  # where its symbols are looked up
    values: dict[Value, Any] = field(default_factory=dict)
    callers: tuple[Operation, ...] = ()
    recursion: Iterator[None] | None = None  # the laps of the recursion that it is part of
    in_body: bool = False  # whether its scalars may be lanes
    loop_index: Callable[[int], Tensor] | None = None  # of the structured op around it

    def body(self, loop_index: Callable[[int], Tensor] | None = None) -> "Frame":
        """A frame in which to evaluate a scalar region on lanes."""
        values = _Nested(self.values)
        return Frame(self.scopes, values, self.callers, self.recursion, True, loop_index or self.loop_index)

    def symbol(self, symbol: Symbol) -> Operation:
        found = lookup(symbol, self.scopes)
        if found is None:
            current().undefined(f"@{'::@'.join(symbol.path)} is not defined")
        return found

    def call(self, function: Operation, arguments: Sequence[Any], *inner: Operation) -> Sequence[Any]:
        """Run a function, or any region that sees no value from outside. `inner` are its further scopes."""
        run = current()
        run.step()
        if not function.regions[0].blocks:
            run.unsupported(f"@{function.attributes['sym_name']}, a function with no body,")
        if (wanted := len(function.regions[0].blocks[0].arguments)) != len(arguments):
            run.undefined(f"the callee takes {wanted} arguments, but is given {len(arguments)}")
        if len(self.callers) >= MAX_CALL_DEPTH:
            raise LimitError(f"{run.op.location}: calls are nested more than {MAX_CALL_DEPTH} deep")
        recursion = self.recursion or (run.laps() if function in self.callers else None)
        if recursion is not None:
            next(recursion)
        callee = Frame((*self.scopes, *inner), {}, (*self.callers, function), recursion, self.in_body)
        return callee.run(function.regions[0], arguments)

    def run(self, region: Region, arguments: Sequence[Any] = ()) -> Sequence[Any]:
        """What the region's terminator gives."""
        results = self._run_block(region, 0, arguments)
        if not isinstance(results, Jump):
            return results
        visited, laps = {0}, current().laps()
        while isinstance(results, Jump):
            if results.block in visited:
                next(laps)
            visited.add(results.block)
            results = self._run_block(region, *results)
        return results

    def _run_block(self, region: Region, position: int, arguments: Sequence[Any]) -> Sequence[Any]:
        block, schedules = region.blocks[position], current().schedules
        self.values.update(zip(block.arguments, arguments, strict=True))
        if block not in schedules:
            # With several blocks, a later one may use any value.
            kept = {v for op in block.operations for v in op.results} if len(region.blocks) > 1 else ()
            schedules[block] = _schedule(block.operations, kept)
        return self._follow(schedules[block])

    def evaluate(self, ops: Sequence[Operation], keep: Collection[Value] = ()) -> None:
        """Run ops, freeing each of their results after its last use, but for those in `keep`."""
        schedules, key = current().schedules, (tuple(ops), frozenset(keep))
        if key not in schedules:
            schedules[key] = _schedule(*key)
        self._follow(schedules[key])

    def _follow(self, schedule: Sequence[_Scheduled]) -> Sequence[Any]:
        """Gives the results of the last op."""
        run, values = current(), self.values
        results: Sequence[Any] = ()
        for step in schedule:
            op = step.op
            results = ()  # so that they can be freed
            results = self._apply(run, step, [values[operand] for operand in op.operands])
            if op.results:
                if not self.in_body:
                    results = self._observed(run, op, results)
                values.update(zip(op.results, results, strict=True))
            for value in step.dead:
                del values[value]
        return results

    def apply(self, op: Operation, operands: Sequence[Any]) -> Sequence[Any]:
        """The results of `op` on these operands."""
        run = current()
        if op not in run.schedules:
            run.schedules[op] = _Scheduled.of(op)
        return self._apply(run, run.schedules[op], operands)

    def _apply(self, run: Run, step: _Scheduled, operands: Sequence[Any]) -> Sequence[Any]:
        op, handler = step.op, step.definition.handler
        parent, run.op = run.op, op
        if step.whole_elementwise:
            same_shape(*operands)
        if step.whole_elementwise and operands[0].data.size > iteration.BLOCK:
            results = blockwise(lambda *parts: _several(handler(op, *parts)), *operands)
        elif step.definition.takes_frame:
            results = _several(handler(self, op, *operands))
        else:
            results = _several(handler(op, *operands))
        for position, type_ in step.shaped:
            if (shape := results[position].shape) != type_.shape and not type_.admits(shape):
                run.undefined(f"the result has shape {list(shape)}, but its type is {type_}")
        run.op = parent
        return results

    def _observed(self, run: Run, op: Operation, results: Sequence[Any]) -> Sequence[Any]:
        for result in results:
            # A `Patched` tensor's canvas has been counted.
            if type(result) is Tensor and result.data.nbytes >= WORTH_COUNTING:
                for array in result.arrays():
                    run.memory.note(array)
                parent, run.op = run.op, op
                run.hold(0)
                run.op = parent
        if run.settings.trace is not None:
            run.settings.trace(op, results)
        return results


def _several(results: Any) -> Sequence[Any]:
    return results if isinstance(results, (tuple, list)) else () if results is None else (results,)


def definition_of(op: Operation) -> Definition:
    definition = registry.find(op.name)
    if definition is None:
        reason = registry.exclusions().get(op.name, "`refinterp ops` lists those that are")
        raise UnsupportedOpError(op.name, f"{op.location}: {op.name} is not implemented: {reason}")
    return definition


def takes_lanes(block: Block) -> bool:
    """Whether a scalar region can be evaluated for many points at once."""
    return all(
        definition_of(op).kind is not Kind.WHOLE
        and (not op.operands or not any(isinstance(result.type, ShapedType) for result in op.results))
        for top in block.operations
        for op in top.walk()
    )


def on_lanes(frame: Frame, region: Region, arguments: Sequence[Tensor]) -> Sequence[Tensor]:
    """What a scalar region yields for each element of its arguments, which broadcast together."""
    shape = np.broadcast_shapes(*(argument.shape for argument in arguments))
    if takes_lanes(region.blocks[0]) or 0 in shape:
        results = blockwise(lambda *parts: frame.body().run(region, parts), *arguments)
        return [result.broadcast_to(shape) for result in results]
    current().step(math.prod(shape))
    arguments = [argument.broadcast_to(shape) for argument in arguments]
    points = [frame.body().run(region, [x[point] for x in arguments]) for point in np.ndindex(shape)]
    return [stack(column).reshape(shape) for column in zip(*points, strict=True)]


def _schedule(ops: Sequence[Operation], keep: Collection[Value]) -> list[_Scheduled]:
    last: dict[Value, int] = {}
    for position, op in enumerate(ops):
        last.update((v, position) for inner in op.walk() for v in inner.operands if v in last)
        last.update(dict.fromkeys(op.results, position))
    dead: list[list[Value]] = [[] for _ in ops]
    for value, position in last.items():
        if value not in keep:
            dead[position].append(value)
    return list(map(_Scheduled.of, ops, dead))

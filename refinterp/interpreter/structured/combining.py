"""A region of two scalars, an accumulator and an element, as a scan and a scatter have."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from refinterp.interpreter import floats, iteration
from refinterp.interpreter.context import current
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.floats import may_be_nan
from refinterp.interpreter.reductions import Accumulator, Fold
from refinterp.interpreter.structured import folding
from refinterp.interpreter.structured.body import body_of
from refinterp.interpreter.structured.choice import Choice
from refinterp.interpreter.tensor import Tensor, anywhere
from refinterp.ir.nodes import Operation, Region, Value
from refinterp.ir.types import IntType


class Regrouped(NamedTuple):
    terms: Tensor  # one for each element
    accumulator: Callable[[Tensor], Accumulator]  # given its start
    op: Operation  # that folds a term in

    def total(self, accumulator: Accumulator) -> Tensor:
        return floats.with_fastmath_poison(self.op, accumulator.total())


def regrouped(
    frame: Frame, region: Region, position: int, start: Tensor, elements: Tensor
) -> Regrouped | None:
    """How to fold `elements` in many at a time, if the region allows. The accumulator is at `position`."""
    body = body_of(region.blocks[0])
    held, element = body.arguments[position], body.arguments[1 - position]
    if not body.takes_lanes or not all(op.results for op in body.ops):
        return None
    ops = body.without([held])

    def each(wanted: frozenset[Value], term: Callable[[Frame], Tensor]) -> Tensor:
        def of(part: Tensor) -> Tensor:
            inner = frame.body()
            inner.values[element] = part
            inner.evaluate(ops, keep=wanted)
            return term(inner).broadcast_to(part.shape)

        return iteration.each(of, elements) if ops else of(elements)

    reduction = body.reduction(0, [held])
    if reduction is not None and len(reduction.steps) == 1 and folding.is_self_contained(reduction):
        if current().settings.sequential and not isinstance(start.type, IntType):
            return None
        terms = each(folding.needs(reduction), lambda inner: next(folding.terms(inner, reduction, start)))
        return Regrouped(terms, partial(folding.accumulator, frame, reduction), reduction.steps[0].op)
    if (choice := Choice.of(frame, body, {0: held})) is None:
        return None
    terms = each(frozenset(choice.terms), lambda inner: inner.values[choice.terms[0]])
    if anywhere(may_be_nan(terms)) or anywhere(may_be_nan(start)):  # it is then not associative
        return None
    picking = partial(Fold, lambda old, new: choice.step(frame, [old], [new])[0])
    return Regrouped(terms, picking, body.definitions[body.yielded[0]])

"""Whether results could show a wrong answer: they are defined and finite, and not all zero or saturated."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from refinterp.interpreter import Evaluation, Tensor
from refinterp.interpreter.tensor import UNINITIALIZED
from refinterp.ir.nodes import Dense, Operation, Value
from refinterp.ir.program import Entry
from refinterp.ir.types import I1, Array, FloatType, OpaqueType, element_of
from refinterp.oracle.acceptance import defined, parts
from refinterp.oracle.inputs.flows import Flows, behind
from refinterp.oracle.inputs.thresholds import CLAMPS, short_name

_SATURATES = re.compile(r"tanh|sigmoid|erf|rescale")
_SAMPLE = 1000  # elements of a result


@dataclass(frozen=True)
class Showing:
    """What one set of inputs makes of one result."""

    usable: float  # the share that is defined and finite
    sample: Array  # of those elements
    extremes: Array  # of them all, since a sample may miss the few that differ


class Results:
    """What each result of a program could be, as far as its ops say."""

    def __init__(self, entry: Entry, flows: Flows, data: frozenset[int]) -> None:
        """`data` are the positions of the inputs that are no sizes."""
        self._flows = flows
        values = dict(_result_values(entry))
        self._varying = [
            n for n, value in values.items() if flows.inputs_behind([value], self._matters) & data
        ]
        self._saturating = {n for n in self._varying if self._saturates(values[n])}

    def merit(self, shown: Sequence[Showing]) -> float:
        """The usable share of the results, marked down where they are nearly all zero or saturated."""
        shares = [
            one.usable * (1.0 if n not in self._varying else 1 - max(0.0, self._flat_share(n, one) - 0.9) * 5)
            for n, one in enumerate(shown)
        ]
        return float(np.mean(shares)) if shares else 1.0

    def blind_spots(self, sets: Sequence[Sequence[Showing]]) -> dict[int, list[float]]:
        """The results that depend on the inputs, and yet take only these few values over all the sets."""
        spots = {}
        for position in self._varying:
            shown = [one[position] for one in sets]
            values = np.unique(np.concatenate([x for one in shown for x in (one.sample, one.extremes)]))
            count = sum(one.sample.size for one in shown)
            if count:
                flat = values.size <= min(self._levels(position, values), count - bool(values.any()))
            else:
                flat = not any(one.usable for one in shown)
            if flat:
                spots[position] = values.tolist()
        return spots

    def _levels(self, position: int, values: Array) -> int:
        """How many distinct values are still flat: one, or the ends of a range with room between them."""
        if position not in self._saturating or (np.diff(values) == 1).all():
            return 1
        return 2 + int(values.size > 2 and 0 in values)

    def _flat_share(self, position: int, shown: Showing) -> float:
        if shown.sample.size <= 4:
            return float(shown.sample.size > 0 and not shown.sample.any())
        values, counts = np.unique(shown.sample, return_counts=True)
        return float(np.sort(counts)[-self._levels(position, values) :].sum() / shown.sample.size)

    def _matters(self, value: Value) -> list[Value]:
        """The sources of `value` whose elements bear on it."""
        op = self._flows.definitions.get(value)
        return [] if op and self._is_fixed(op) else self._flows.computed(value)

    def _is_fixed(self, op: Operation) -> bool:
        name = short_name(op)
        if re.fullmatch("sub[fi]?|xori|bitwise_xor|cmp[fi]", name):
            return op.operands[0] is op.operands[1]
        if re.fullmatch("mul[fi]?|andi|bitwise_and", name):
            return any(_is_zero(self._flows.definitions.get(operand)) for operand in op.operands[:2])
        return name in ("dim", "rank")

    def _saturates(self, result: Value) -> bool:
        """Whether it comes from a clamp, with no comparison after that to leave just a few values."""

        def sources(value: Value) -> list[Value]:
            is_condition = not isinstance(value.type, OpaqueType) and element_of(value.type) == I1
            return [] if is_condition else self._flows.computed(value)

        ops = filter(None, map(self._flows.definitions.get, behind([result], sources)))
        return any(
            CLAMPS.fullmatch(name := short_name(op))
            or _SATURATES.fullmatch(name)
            or (name == "select" and self._flows.inputs_behind(op.operands[1:], sources))
            for op in ops
        )


def _is_zero(op: Operation | None) -> bool:
    constant = op.attributes.get("value", op.attributes.get("values")) if op and not op.operands else None
    return not constant.array.any() if isinstance(constant, Dense) else constant == 0


def _result_values(entry: Entry) -> Iterator[tuple[int, Value]]:
    terminator = entry.function.regions[0].blocks[-1].operations[-1]
    returned = iter(terminator.operands if terminator.name.endswith("return") else ())
    for position, port in enumerate(entry.results):
        if value := port.value or next(returned, None):
            yield position, value


def showings(evaluation: Evaluation) -> list[Showing]:
    unwritten = [number for number, cause in evaluation.causes.items() if cause.reason == UNINITIALIZED]
    return [_showing(result, unwritten) for result in evaluation.results]


def _showing(result: Tensor, unwritten: list[int]) -> Showing:
    # No choice of inputs fills in what the program never writes.
    written = result.data.size - np.isin(0 if result.poison is None else result.poison, unwritten).sum()
    with np.errstate(all="ignore"):
        values = np.asarray(sum(parts(result.data)))
    if result.data.dtype.kind in "iu" and result.data.itemsize == 8:  # float64 would lose the low bits
        values = np.asarray(result.data >> 52) + np.fmod(result.data, 2**52).astype(np.float64)
    usable = values[defined(result) & np.isfinite(values)]
    if isinstance(result.type, FloatType) and result.type.width > 16:  # a target may flush these
        usable[np.abs(usable) < result.type.min_normal] = 0
    extremes = np.array([usable.min(), usable.max()] if usable.size else [])
    return Showing(usable.size / written if written else 1.0, usable[:: usable.size // _SAMPLE | 1], extremes)

"""Wrong outputs that may be the fault of a driver, and not of the compiler."""

from collections.abc import Sequence
from dataclasses import replace

from refinterp.backends.base import Extent, Outcome
from refinterp.interpreter import Tensor, evaluate
from refinterp.ir.dataflow import children, reachable
from refinterp.ir.nodes import Operation
from refinterp.ir.program import Entry, Form
from refinterp.oracle import Reference

_LOOPS = ("scf.for", "scf.while", "affine.for", "cf.cond_br")


def doubt_about(outcome: Outcome | None, reference: Reference) -> str | None:
    """Why wrong outputs prove nothing here, if so. It interprets the program again, so ask only then."""
    return outcome.doubt(_extent(reference)) if outcome and outcome.doubt and reference.evaluation else None


def _extent(reference: Reference) -> Extent:
    tensors = {(max(array.shape, default=1), array.size) for array in reference.inputs}

    def record(_op: Operation, results: Sequence[object]) -> None:
        tensors.update((max(r.shape, default=1), r.data.size) for r in results if isinstance(r, Tensor))

    evaluate(reference.entry, reference.inputs, replace(reference.settings, accuracy=None, trace=record))
    longest, largest = map(max, zip((1, 1), *tensors, strict=True))
    return Extent(longest, largest, _loops_in_a_kernel(reference.entry))


def _loops_in_a_kernel(entry: Entry) -> bool:
    """Only the loops that a plain function holds directly, or in one another, are sure to run on the host."""
    on_the_host = list(children(entry.function)) if entry.form is Form.FUNCTION else []
    for op in on_the_host:  # it grows as it is walked
        on_the_host += children(op) if op.name in (*_LOOPS, "scf.if") else ()
    return any(
        op.name in _LOOPS and op not in on_the_host for op in reachable([entry.function], entry.scopes)
    )

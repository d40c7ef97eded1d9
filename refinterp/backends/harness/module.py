"""Joins the jobs into one module, so that one run of the compiler serves them all."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from refinterp.backends.base import Call, Job
from refinterp.backends.harness import editing, functions
from refinterp.backends.harness.buffers import buffer_subject
from refinterp.backends.harness.caller import Caller
from refinterp.backends.harness.flow import flow_subject
from refinterp.backends.harness.invocation import Invocation
from refinterp.backends.harness.subject import Subject
from refinterp.backends.harness.target import RefusedError, Target
from refinterp.ir.parser import mlir_context
from refinterp.ir.program import Form
from refinterp.ir.spellings import downgrade


@dataclass(frozen=True)
class Harness:
    text: str  # in the spelling of the target's release
    notes: tuple[tuple[str, ...], ...]  # for each job: what was changed on the way
    refusals: Mapping[int, str]  # the jobs that are not in the module, and why
    first_lines: tuple[int, ...]  # of each job, and then the line after the last
    invocations: tuple[tuple[Invocation, ...], ...]
    inlined: tuple[bool, ...]  # for each job: whether we rewrote it as `flow.dispatch.workgroups`

    def invocation(self, job: int, call: int) -> Invocation:
        return self.invocations[job][call]

    def job_at(self, line: int) -> int | None:
        """The job that a diagnostic at this line of `text` is about."""
        job = bisect_right(self.first_lines, line) - 1
        return job if 0 <= job < len(self.invocations) else None


@dataclass(frozen=True)
class _Piece:
    text: str = ""
    invocations: tuple[Invocation, ...] = ()
    notes: tuple[str, ...] = ()
    inlined: bool = False


def build(jobs: Sequence[Job], target: Target) -> Harness:
    pieces, refusals = [], {}
    with mlir_context():
        for number, job in enumerate(jobs):
            try:
                pieces.append(_piece(job, f"_job{number}" if len(jobs) > 1 else "", target))
            except RefusedError as refusal:
                pieces.append(_Piece())
                refusals[number] = str(refusal)
    texts = [downgrade(piece.text, target.release) if target.release else piece.text for piece in pieces]
    texts = [text if text.endswith("\n") else text + "\n" for text in texts]
    return Harness(
        "".join(texts),
        tuple(piece.notes for piece in pieces),
        refusals,
        tuple(accumulate((text.count("\n") for text in texts), initial=1)),
        tuple(piece.invocations for piece in pieces),
        tuple(piece.inlined for piece in pieces),
    )


def _piece(job: Job, suffix: str, target: Target) -> _Piece:
    """The top-level ops of one job. Every name that they define ends in `suffix`."""
    if not functions.can_read_variables(target):
        entry = job.entry.without_variables()
        job = Job(entry, tuple(Call(c.inputs, c.result_shapes[: len(entry.results)]) for c in job.calls))
    entry = job.entry
    if entry.form is Form.FUNCTION and functions.needs_no_caller(job, target):
        invocations = tuple(functions.direct_invocation(entry, c, suffix) for c in job.calls)
        if not suffix and functions.stands_alone(entry):
            return _Piece(entry.text, invocations)
        subject = functions.function_subject(entry, suffix, target, public=True)
        text = subject.text
    else:
        subject = _subject(job, suffix, target)
        text, invocations = _with_callers(subject, job, suffix, target)
    text = editing.with_symbols_suffixed(text, suffix, keep=target.devices or ())
    text = f"{text}\n{editing.blobs_for(text, entry, suffix)}"
    return _Piece(text, invocations, subject.notes, subject.inlined)


def _subject(job: Job, suffix: str, target: Target) -> Subject:
    match job.entry.form:
        case Form.FUNCTION:
            return functions.function_subject(job.entry, suffix, target, public=False)
        case Form.FLOW:
            return flow_subject(job.entry, suffix, target)
        case Form.STREAM | Form.HAL:
            return buffer_subject(job, suffix, target)


def _with_callers(
    subject: Subject, job: Job, suffix: str, target: Target
) -> tuple[str, tuple[Invocation, ...]]:
    """Calls share a function, unless they must be passed differently: one has an empty result, say."""
    stem = subject.caller_name
    while re.search(rf"@{stem}\d*\b", subject.text):
        stem += "_"
    names: dict[str, str] = {}
    invocations = []
    for call in job.calls:
        caller = Caller(target)
        subject.write_call(caller, call)
        name = names.setdefault(caller.definition(), f"{stem}{len(names) or ''}")
        invocations.append(caller.invocation(name + suffix))
    callers = [f"func.func @{name}{definition}" for definition, name in names.items()]
    return "\n".join([subject.text, *callers]), tuple(invocations)

"""Joins the jobs into one module, so that one run of the compiler serves them all."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from refinterp.backends.base import Call, Job
from refinterp.backends.iree import quirks
from refinterp.backends.iree.harness import functions
from refinterp.backends.iree.harness.buffers import buffer_subject
from refinterp.backends.iree.harness.caller import Caller, is_plain
from refinterp.backends.iree.harness.configuration import UNCONFIGURED, is_configured
from refinterp.backends.iree.harness.flow import flow_subject
from refinterp.backends.iree.harness.hal import backend_of, dumped_target
from refinterp.backends.iree.harness.invocation import Invocation
from refinterp.backends.iree.harness.originals import executable_of, original
from refinterp.backends.iree.harness.subject import Callee, Departure
from refinterp.backends.iree.harness.target import HandoverError, Target
from refinterp.ir.edit import dispatches, ops
from refinterp.ir.edit.draft import LiveModule, editing
from refinterp.ir.edit.ops import EditError
from refinterp.ir.parser import ParseError, context_for
from refinterp.ir.program import Entry, Form
from refinterp.ir.spellings import downgrade
from refinterp.ir.types import element_of

_RESPELLED = Departure("respelled", "it needs a caller, so its ops were put into today's spelling and back")


@dataclass(frozen=True)
class Harness:
    text: str  # in the spelling of the target's release
    notes: tuple[tuple[str, ...], ...]  # for each job: what was changed on the way
    refusals: Mapping[int, str]  # the jobs that are not in the module, and why
    first_lines: tuple[int, ...]  # of each job, and then the line after the last
    invocations: tuple[tuple[Invocation, ...], ...]
    inlined: tuple[bool, ...]  # for each job: whether we rewrote it as `flow.dispatch.workgroups`
    changes: tuple[tuple[Departure, ...], ...]  # for each job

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
    changes: tuple[Departure, ...] = ()


def build(jobs: Sequence[Job], target: Target) -> Harness:
    pieces, refusals = [], {}
    for number, job in enumerate(jobs):
        try:
            with context_for(job.entry.text.encode(errors="replace")):
                pieces.append(_piece(job, f"_job{number}" if len(jobs) > 1 else "", target))
        except (HandoverError, EditError, ParseError) as refusal:  # never a fault of the compiler
            pieces.append(_Piece())
            refusals[number] = str(refusal)
    texts = [piece.text if piece.text.endswith("\n") else piece.text + "\n" for piece in pieces]
    return Harness(
        "".join(texts),
        tuple((*piece.notes, *(change.note for change in piece.changes)) for piece in pieces),
        refusals,
        tuple(accumulate((text.count("\n") for text in texts), initial=1)),
        tuple(piece.invocations for piece in pieces),
        tuple(piece.inlined for piece in pieces),
        tuple(piece.changes for piece in pieces),
    )


def needs_its_own_module(entry: Entry, target: Target) -> bool:
    """Whether sharing one could keep the compiler from getting the user's own text."""
    if entry.form is not Form.FUNCTION:
        return target.release in quirks.OLD_SPELLING and executable_of(entry) is not None
    return (
        bool(entry.onnx or entry.imported)
        or functions.steers_the_compiler(entry)
        or _may_read_it_unchanged(entry, target)
    )


def _may_read_it_unchanged(entry: Entry, target: Target) -> bool:
    """Whether the way through today's spelling could lose something that the release has."""
    return target.release in quirks.OLD_SPELLING and (entry.written is not None or is_configured(entry.text))


def _piece(job: Job, suffix: str, target: Target) -> _Piece:
    """The top-level ops of one job. Every name that they define ends in `suffix`."""
    if job.entry.form is Form.FUNCTION and any(
        p.access or p.printed_by for p in (*job.entry.inputs, *job.entry.results)
    ):
        raise HandoverError("IREE cannot be given a function that takes a memref or prints")
    if job.entry.is_sharded:
        raise HandoverError(quirks.NO_SHARDINGS)
    if target.release in quirks.INLINES_GETTERS:
        entry = job.entry.without_variables()
        job = Job(entry, tuple(Call(c.inputs, c.result_shapes[: len(entry.results)]) for c in job.calls))
    entry = job.entry
    if entry.onnx or entry.imported:  # no function of ours can call one on torch's tensors
        if not all(is_plain(element_of(port.type)) for port in (*entry.inputs, *entry.results)):
            raise HandoverError("only numpy's own types are passed to and from an ONNX model")
        return _Piece(entry.text, tuple(functions.direct_invocation(entry, call, "") for call in job.calls))
    if entry.form is Form.FUNCTION and functions.needs_no_caller(job, target):
        invocations = tuple(functions.direct_invocation(entry, c, suffix) for c in job.calls)
        if not suffix and functions.stands_alone(entry):
            if _may_read_it_unchanged(entry, target) and (own := original(entry, target)):
                return _Piece(own, invocations)
            return _respelled(_Piece(entry.text, invocations), entry, target)
        subject, callers = functions.function_subject(entry, target, public=True), ""
    else:
        subject = _subject(job, target, alone=not suffix)
        callers, invocations = _callers(subject, job, suffix, target)
    if subject.verbatim:
        return _Piece(f"{subject.text}\n{_spelled_for(target, callers)}", invocations)
    text = subject.text + callers
    if suffix or subject.inlined:
        with context_for(text.encode(errors="replace")):
            whole = LiveModule(text)
            if subject.inlined:
                dispatches.inline(ops.children(whole.module)[0])
            if suffix:
                whole.add_suffix(suffix)
            text = whole.text()
    return _respelled(
        _Piece(text, invocations, subject.notes, subject.inlined, subject.changes), entry, target
    )


def _spelled_for(target: Target, text: str) -> str:
    return downgrade(text, target.release) if target.release else text


def _respelled(piece: _Piece, entry: Entry, target: Target) -> _Piece:
    """`piece` in the release's spelling, with what the way there has lost among its changes."""
    text, changes = _spelled_for(target, piece.text), list(piece.changes)
    if entry.written and is_configured(entry.written) and not is_configured(entry.text):
        # Only a release of its own age could test it, and only if it is for this backend.
        dumped = dumped_target(entry)
        is_for_it = backend_of(dumped) == target.backend if dumped else entry.form is not Form.HAL
        changes.append(replace(UNCONFIGURED, untested=is_for_it and target.release in quirks.OLD_PIPELINES))
    elif is_configured(piece.text) and not is_configured(text):
        changes.append(UNCONFIGURED)
    elif entry.written and target.release in quirks.OLD_SPELLING and not changes and original(entry, target):
        changes.append(_RESPELLED)
    return replace(piece, text=text, changes=tuple(changes))


def _subject(job: Job, target: Target, *, alone: bool) -> Callee:
    if job.entry.form is Form.FUNCTION:
        return functions.function_subject(job.entry, target, public=False)
    with editing(job.entry) as draft:
        if job.entry.form is Form.FLOW:
            return flow_subject(draft, target)
        return buffer_subject(draft, job, target, alone=alone)


def _callers(subject: Callee, job: Job, suffix: str, target: Target) -> tuple[str, tuple[Invocation, ...]]:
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
    return "\n".join(callers), tuple(invocations)

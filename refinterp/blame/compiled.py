"""Blame for a program that a backend compiles."""

import re
from dataclasses import replace
from enum import IntEnum

from refinterp.backends.base import Backend, Job, Outcome
from refinterp.backends.claims import claims_of
from refinterp.backends.offers import Ending, LimitsLlvm, Recording, ShowsPasses, offers
from refinterp.blame.answers import PATIENCE
from refinterp.blame.failures import stopped
from refinterp.blame.inquiry import Inquiry
from refinterp.blame.llvm import narrowed
from refinterp.blame.nodes import at_a_node, at_the_importer, shows_nodes
from refinterp.blame.result import Blame
from refinterp.blame.steps import read_history
from refinterp.checking import Check, Plan, execute
from refinterp.checking.plan import call_for
from refinterp.errors import InputError
from refinterp.ir.dumps import read_printed
from refinterp.verdict import Verdict

_LINE_BREAK_IN_A_STRING = re.compile(r'"[^"\n]*\\(?:n|0[aA])')


class Depth(IntEnum):
    """How much is done once the snapshots have spoken."""

    NAME = 0  # nothing
    REPLAY = 1  # the pass is confirmed, and its pattern is looked for
    LLVM = 2  # also, a fault after MLIR is narrowed, which takes a dozen compilations


def showing_passes(backend: Backend) -> ShowsPasses:
    if not offers(backend, ShowsPasses):
        raise InputError(f"{backend.spec} cannot show its IR after each pass, so there is no pass to blame")
    return backend


def blame_plan(plan: Plan, backend: Backend, *, every: bool = False) -> Blame:
    """Checks the program, and then looks for the pass. With `every`, each snapshot is interpreted."""
    if not shows_nodes(backend):
        showing_passes(backend)
    [check] = execute([plan], backend)
    return blame_check(check, backend, plan=plan, every=every)


def blame_check(
    check: Check,
    backend: Backend,
    *,
    plan: Plan | None = None,
    every: bool = False,
    depth: Depth = Depth.LLVM,
    nodes: bool = True,
    patience: float = PATIENCE,
) -> Blame:
    """Code that was only compiled gets a verdict from its IR, on the inputs of `plan`.

    Without `nodes`, no node of a model is looked for, which saves up to a compilation for each.
    """
    blame = Blame(check.verdict, check.summary, "no pass was judged", check, notes=check.notes)
    if check.outcome is None or check.verdict is Verdict.UNSUPPORTED:
        return blame
    if not offers(backend, ShowsPasses):
        return at_a_node(blame, check, backend) if nodes and shows_nodes(backend) else blame
    blame = _at_a_pass(blame, check, check.outcome, backend, plan, every, depth, patience)
    return at_the_importer(blame, backend) if nodes else blame


def _at_a_pass(
    blame: Blame,
    check: Check,
    outcome: Outcome,
    backend: ShowsPasses,
    plan: Plan | None,
    every: bool,
    depth: Depth,
    patience: float,
) -> Blame:
    unexecuted = check.verdict is Verdict.COMPILED and plan is not None
    references = plan.runnable if plan and unexecuted else (check.reference,)
    job = Job(check.entry, tuple(map(call_for, references)))
    recording = backend.record(job, outcome)
    if recording is None:
        return blame
    recording, notes = _safe(recording)
    blame, tool = replace(blame, notes=(*blame.notes, *notes)), recording.tool if depth else None
    history = read_history(recording.log, read_printed(recording.source).op)
    if recording.ending is Ending.STOPPED:
        return stopped(blame, history, outcome.message, tool)
    programs = dict(zip(references, recording.programs, strict=True))
    inquiry = Inquiry(history, programs, backend.spec, claims_of(backend), tool, every, patience)
    if plan and unexecuted:
        return inquiry.without_a_run(plan, blame, is_whole=recording.ending is Ending.WHOLE)
    blame = inquiry.after_a_run(check, blame)
    beyond = (
        check.verdict.failed and not outcome.interpreted and blame.evidence is None and not blame.suspects
    )
    return (
        narrowed(blame, check, backend)
        if beyond and depth is Depth.LLVM and offers(backend, LimitsLlvm)
        else blame
    )


def _safe(recording: Recording) -> tuple[Recording, tuple[str, ...]]:
    """A banner quotes a symbol as it is. One with a line break could forge a banner, and so name any pass."""
    if _LINE_BREAK_IN_A_STRING.search(recording.programs[0].text):
        return replace(recording, tool=None), (
            "a string in the program holds a line break, so no pass is replayed",
        )
    if recording.tool is None:
        return recording, ("the toolchain has no iree-opt, so no pass is replayed",)
    return recording, ()

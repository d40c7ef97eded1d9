"""The pass from which a program's answer stays wrong."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from refinterp.backends.offers import PassTool
from refinterp.blame.excerpt import excerpt
from refinterp.blame.replay import Failure, Replay, confirmed, guilty_rewrite
from refinterp.blame.result import Blame, Evidence
from refinterp.blame.routes import Routes
from refinterp.blame.search import State, Turn, last_turn
from refinterp.blame.snapshots import SNAPSHOT, Judge, Reading
from refinterp.blame.steps import Step
from refinterp.ir.outline import Outline

PATIENCE = 10.0  # CPU seconds for walking back one snapshot at a time
_ADAPTOR = "iree-op-pipeline-adaptor"  # it only runs other passes
_SNAPSHOT_LINE = re.compile(rf"\b{SNAPSHOT}:(\d+)")


@dataclass(frozen=True)
class Found:
    """How one route ends. `turn` counts from the first step's output."""

    route: Sequence[Step]
    turn: Turn

    @property
    def last_right(self) -> Step | None:
        return self.route[self.turn.right] if self.turn.right >= 0 else None

    @property
    def first_wrong(self) -> Step | None:
        return None if self.turn.wrong is None else self.route[self.turn.wrong]

    @property
    def unchecked(self) -> Sequence[Step]:
        """From the last right snapshot to the first wrong one, or else to the end."""
        return self.route[self.turn.right + 1 : None if self.turn.wrong is None else self.turn.wrong + 1]


def search(routes: Routes, judge: Judge, *, every: bool = False, patience: float = PATIENCE) -> Found:
    """The first route that ends wrong; or else one that could not be judged to its end; or else the last."""
    deadline = time.process_time() + patience
    found = []
    for branch in routes.branches:
        route = (*routes.shared, *branch)
        for step in route if every else ():
            judge.read(step.after)
        turn = last_turn(
            len(route),
            lambda n, route=route: judge.read(route[n].after).state,  # type: ignore[misc]
            lambda: every or time.process_time() < deadline,
        )
        found.append(Found(route, turn))
        if turn.wrong is not None and turn.wrong >= len(routes.shared) and not every:
            break
    own = [one for one in found if one.turn.wrong is not None and one.turn.wrong >= len(routes.shared)]
    # A fault in what the routes share is none if the later passes of one executable mend it.
    others = [one for one in found if one.turn.wrong is None] or found
    return own[0] if own else max(reversed(others), key=lambda one: bool(one.unchecked))


def explained(blame: Blame, found: Found, judge: Judge, tool: PassTool | None) -> Blame:
    """`blame` with the pass of a route that ends wrong, or with its range."""
    step = found.first_wrong
    assert step is not None and step.after is not None
    start = found.unchecked[0].before
    assert start is not None
    arguments = judge.program.arguments
    evidence = Evidence(
        judge.text(start), judge.text(step.after), judge.reference.inputs if arguments is None else arguments
    )
    summary = _SNAPSHOT_LINE.sub(r"after.mlir:\1", blame.summary)
    blame = replace(blame, summary=summary, evidence=evidence, fault=_fault(judge.read(step.after)))
    if skipped := found.turn.skipped:
        note = f"to save time, {skipped} later snapshots were taken to be wrong too; --all interprets each"
        blame = replace(blame, notes=(*blame.notes, note))
    if len(found.unchecked) > 1:
        return _within_range(blame, found, judge)
    if (given := judge.read(start)).state is not State.RIGHT:
        return replace(blame, finding=f"no pass is blamed: the IR that goes in is not right: {given.summary}")
    if step.name == _ADAPTOR:
        return replace(
            blame, finding=f"the answer turns wrong in a pass that {step.name} runs, and the log hides"
        )
    blame = replace(
        blame, pass_=step.name, op=name_of(step), finding=f"the answer turns wrong in {step.name}"
    )
    return _replayed(blame, step, judge, tool)


def name_of(step: Step) -> str | None:
    if step.op is None:
        return None
    return f"{step.op.kind} @{step.op.name}" if step.op.name else step.op.kind


def _within_range(blame: Blame, found: Found, judge: Judge) -> Blame:
    steps = found.unchecked
    finding = (
        f"the answer turns wrong in one of {len(steps)} passes, from {steps[0].name} to {steps[-1].name}"
    )
    note = f"the IR after {steps[0].name} could not be judged: {judge.read(steps[0].after).summary}"
    if all(step.before and "!torch." in step.before.text for step in steps):
        blame, finding = replace(blame, importer=True), f"the importer is at fault: {finding}"
        note = "the torch dialect is not interpreted"
    return replace(
        blame, finding=finding, suspects=tuple(step.name for step in steps), notes=(*blame.notes, note)
    )


def _replayed(blame: Blame, step: Step, judge: Judge, tool: PassTool | None) -> Blame:
    before, after = step.before, step.after
    assert before is not None and after is not None
    replay = Replay.of(step, judge.resources, tool)

    def is_wrong(result: Outline | Failure) -> bool:
        return isinstance(result, Outline) and judge.read(result).state is State.WRONG

    working = confirmed(replay, is_wrong) if replay and tool else None
    if isinstance(working, Replay):
        blame = replace(
            blame, confirmed=True, finding=f"{blame.finding}, and does so when that pass runs alone"
        )
        replay = working
        if rewrite := guilty_rewrite(replay, lambda module: judge.read(module).state):
            blame, before, after = (
                replace(blame, pattern=rewrite.pattern or None),
                rewrite.before,
                rewrite.after,
            )
    elif working:
        blame = replace(blame, notes=(*blame.notes, working))
    diff, line = excerpt(before, after, _line_at_fault(after, judge))
    evidence = blame.evidence and replace(blame.evidence, line=line)
    return replace(blame, replay=replay, diff=tuple(diff), evidence=evidence)


def _fault(reading: Reading) -> tuple[str, ...]:
    assert reading.check is not None
    lines = [f"its output is judged {reading.summary}", *reading.check.details()]
    return tuple(_SNAPSHOT_LINE.sub(r"after.mlir:\1", line) for line in lines)


def _line_at_fault(module: Outline, judge: Judge) -> str | None:
    check = judge.read(module).check
    place = _SNAPSHOT_LINE.search(check.outcome.message) if check is not None and check.outcome else None
    return "".join(module.text.split("\n")[int(place[1]) - 1 : int(place[1])]).strip() if place else None

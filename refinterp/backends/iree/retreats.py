"""A second way to hand a job over, where the compiler may have refused only our wrapping of it."""

import re
from dataclasses import dataclass, replace

from refinterp.backends.base import Job, Outcome
from refinterp.backends.iree import quirks
from refinterp.backends.iree.compiler import Compiler
from refinterp.backends.iree.flags import overridden
from refinterp.backends.iree.harness import Harness, Target
from refinterp.backends.iree.harness.originals import executable_of, original
from refinterp.ir.dataflow import reachable
from refinterp.ir.program import Form
from refinterp.verdict import Verdict

_SHAPES_DISPATCHES = re.compile(
    r"-+iree-(dispatch-creation|global-opt|preprocessing|opt-data-tiling|opt-level)"
)
_NO_EARLY_TILING = "--iree-opt-data-tiling=false"


@dataclass(frozen=True)
class Retreat:
    """Another way to hand a job over."""

    compiler: Compiler
    target: Target
    refused: str  # what is wrong with the first way
    untested: bool = False  # whether this one leaves out what was to be tested

    def applied_to(self, outcome: Outcome, failure: Outcome) -> Outcome:
        note = f"the compiler refuses {self.refused}: {failure.message.splitlines()[0]}"
        return replace(outcome, notes=(note, *outcome.notes), untested=outcome.untested or self.untested)


def retreat_from(
    job: Job, harness: Harness, failure: Outcome, compiler: Compiler, target: Target
) -> Retreat | None:
    """Only where our own wrapping may be what failed. A failure on the user's text stands."""
    if (
        "hal.executable.variant" in harness.text
        and job.entry.form is Form.HAL
        and ("translation_info" in harness.text or "#iree_encoding." in harness.text)
        and failure.verdict is Verdict.COMPILE_ERROR
        and not (executable_of(job.entry) and original(job.entry, target))
    ):
        # It is a function that was printed between two passes, or a dump of another release.
        return Retreat(compiler, replace(target, runs=lambda dumped: False), "the dumped configuration", True)
    if (
        target.release in quirks.OLD_SPELLING
        and "failed to legalize operation 'flow.tensor.encode'" in failure.message
        and all(op.name != "flow.tensor.encode" for op in reachable([job.entry.function], job.entry.scopes))
        and _NO_EARLY_TILING not in compiler.own_flags
    ):
        # There the flag takes the encodings off host code, and cannot take them off a dispatch.
        untiling = replace(compiler, own_flags=overridden(compiler.own_flags, [_NO_EARLY_TILING]))
        return Retreat(untiling, target, f"to encode the arguments, so it got {_NO_EARLY_TILING}")
    if (
        harness.inlined[0]
        and failure.verdict is not Verdict.TIMEOUT
        and any(map(_SHAPES_DISPATCHES.match, compiler.flags))
    ):
        # Such flags leave an executable alone. They reach into this dispatch only through our spelling.
        refused = "the dispatch as flow.dispatch.workgroups, so it got an executable"
        return Retreat(compiler, replace(target, may_inline=False), refused)
    return None

"""What compiles and runs jobs, and how one job goes through it by itself."""

from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.backends.base import Ground, Job, Outcome
from refinterp.backends.claims import Claims
from refinterp.backends.folders import scratch
from refinterp.backends.iree.compiler import MODULE, SOURCE, Compiler
from refinterp.backends.iree.harness import Harness, Target, build
from refinterp.backends.iree.pipelines import chosen_pipelines, dump_flags
from refinterp.backends.iree.retreats import retreat_from
from refinterp.backends.iree.runner import Runner
from refinterp.verdict import Verdict


@dataclass(frozen=True)
class Bench:
    compiler: Compiler
    target: Target
    runner: Runner
    claims: Claims

    def alone(self, job: Job) -> list[Outcome]:
        """An outcome for each call, from the commands that it names."""
        harness, compiler = build([job], self.target), self.compiler
        if harness.refusals:
            return refused(job, harness.refusals[0])
        with scratch() as folder:
            (folder / SOURCE).write_text(harness.text, encoding="utf-8")
            extra = dump_flags(compiler.toolchain, folder)
            if not (failure := compiler.compile(folder / SOURCE, folder / MODULE, *extra)):
                outcomes = self.run_calls(harness, 0, folder / MODULE)
            elif retreat := retreat_from(job, harness, failure, compiler, self.target):
                again = replace(self, compiler=retreat.compiler, target=retreat.target).alone(job)
                return [retreat.applied_to(outcome, failure) for outcome in again]
            else:
                outcomes = [replace(failure, commands=(compiler.command_line,))] * len(job.calls)
            return described(outcomes, harness, 0, chosen_pipelines(harness, folder).get(0, ()))

    def run_calls(self, harness: Harness, index: int, module: Path) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for invocation in harness.invocations[index]:
            if outcomes and _waited(outcomes[-1]):  # one wait is evidence enough
                outcomes.append(replace(outcomes[-1], notes=("not run, since an earlier call timed out",)))
                continue
            outcome = self.runner.call(invocation, module)
            if len(harness.invocations) == 1:
                commands = self.compiler.command_line, self.runner.command_line(invocation)
                outcome = replace(outcome, commands=commands)
            outcomes.append(outcome)
        return outcomes


def refused(job: Job, reason: str) -> list[Outcome]:
    return [Outcome.unsupported(Ground.HARNESS, reason)] * len(job.calls)


def described(
    outcomes: list[Outcome], harness: Harness, index: int, pipelines: tuple[str, ...] = ()
) -> list[Outcome]:
    """With what the harness changed in job `index`, and what the compiler chose for it."""
    changes = harness.changes[index]
    return [
        replace(
            outcome,
            notes=(*harness.notes[index], *outcome.notes),
            pipelines=pipelines,
            instead="it ran " + ", ".join(change.phrase for change in changes) if changes else "",
            untested=any(change.untested for change in changes),
        )
        for outcome in outcomes
    ]


def _waited(outcome: Outcome) -> bool:
    return outcome.verdict is Verdict.TIMEOUT or outcome.is_excused_by(Ground.DRIVER_STALL)

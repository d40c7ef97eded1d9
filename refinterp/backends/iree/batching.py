"""Compiling many jobs as one module, so that no job's failure decides another's outcome."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

from refinterp.backends.base import Ground, Job, Outcome
from refinterp.backends.diagnostics import error_lines, tidy
from refinterp.backends.folders import scratch
from refinterp.backends.iree.as_written import held_to_original
from refinterp.backends.iree.bench import Bench, described, refused
from refinterp.backends.iree.checkpoints import RESUME, TRANSLATION, Checkpoint, can_resume, phases_flag
from refinterp.backends.iree.compiler import MODULE, SOURCE
from refinterp.backends.iree.economy import BATCH_ENVIRONMENT, batch_flags, frontends
from refinterp.backends.iree.flags import flag_value
from refinterp.backends.iree.harness import build
from refinterp.backends.iree.harness.hal import dumped_target
from refinterp.backends.iree.harness.module import needs_its_own_module
from refinterp.backends.iree.pipelines import chosen_pipelines, dump_flags, job_named_in
from refinterp.backends.iree.retreats import retreat_from
from refinterp.backends.process import Exceeded, Finished
from refinterp.verdict import Verdict

_WORTH_HALVING = 5  # jobs; fewer are compiled one by one
_LARGEST_BATCH = 32
_JOBS_TO_A_FAILURE = 32  # our guess, before any evidence
_SECONDS_A_JOB = 1.0  # that a batch gets beyond the time limit
_DIAGNOSTIC = re.compile(rf"^{re.escape(SOURCE)}:(\d+):\d+: (error: .*\n.*)", re.MULTILINE)


def execute_batched(jobs: Sequence[Job], bench: Bench) -> list[list[Outcome]]:
    """An outcome for each call of each job. Every failure that stands is one that the job met alone."""
    kinds: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, job in enumerate(jobs):
        # The compiler links a module's executables into one, of which the runtime loads one target alone.
        shares = len(jobs) > 1 and not needs_its_own_module(job.entry, bench.target)
        kinds[(dumped_target(job.entry), frontends(job.entry)) if shares else number].append(number)
    outcomes: dict[int, list[Outcome]] = {}
    for waiting in kinds.values():
        while waiting:
            batches = math.ceil(len(waiting) / _batch_size(list(outcomes.values()), bench))
            size = math.ceil(len(waiting) / batches)  # no small batch is left over
            batch, waiting[:] = waiting[:size], waiting[size:]
            outcomes.update(zip(batch, _settle([jobs[number] for number in batch], bench), strict=True))
    return [held_to_original(job, outcomes[n], bench.compiler, bench.target) for n, job in enumerate(jobs)]


def _batch_size(so_far: Sequence[Sequence[Outcome]], bench: Bench) -> int:
    """Starting the compiler costs about as much as one job, and a failure wastes a share of its batch.

    So a batch of n adds 1/n + n * rate * share to the cost of each job, which is least at this size.
    """
    failures = sum(any(map(_needs_isolating, calls)) for calls in so_far)
    rate = (failures + 1) / (len(so_far) + _JOBS_TO_A_FAILURE)
    share = 1 / 32 if can_resume(bench.compiler.toolchain) else 1 / 2
    return min(round(math.sqrt(1 / (rate * share))), _LARGEST_BATCH)


def _settle(jobs: Sequence[Job], bench: Bench) -> list[list[Outcome]]:
    if len(jobs) == 1:
        return [bench.alone(jobs[0])]
    batch = _Batch(jobs, bench)
    with scratch() as folder:
        retries = batch.attempt(folder)
    for part in filter(None, retries):
        batch.settled.update(zip(part, _settle([jobs[index] for index in part], bench), strict=True))
    return [batch.settled[index] for index in range(len(jobs))]


class _Batch:
    """Several jobs of one kind in one module. Its methods give the parts that must be compiled afresh."""

    def __init__(self, jobs: Sequence[Job], bench: Bench) -> None:
        self._jobs, self._bench, self._harness = jobs, bench, build(jobs, bench.target)
        self._flags = batch_flags(frontends(jobs[0].entry), bench.compiler, bench.target)
        self._pipelines: dict[int, tuple[str, ...]] = {}
        self.settled = {index: refused(jobs[index], why) for index, why in self._harness.refusals.items()}

    def attempt(self, folder: Path) -> list[list[int]]:
        toolchain = self._bench.compiler.toolchain
        if not (live := [index for index in range(len(self._jobs)) if index not in self.settled]):
            return []
        if can_resume(toolchain) and not flag_value(self._bench.compiler.flags, "--compile-to"):
            extra = [*dump_flags(toolchain, folder, TRANSLATION), phases_flag(folder)]
        else:
            extra = dump_flags(toolchain, folder)
        failure = self._compile(self._harness.text, folder, extra)
        self._pipelines = chosen_pipelines(self._harness, folder)
        if failure is None:
            return self._run(live, folder)
        if (checkpoint := Checkpoint.read(folder)) is None:
            return self._split(live, failure, folder)
        culprits = [index for index in live if checkpoint.is_spoiled_by(self._functions([index]))]
        kept = [index for index in live if checkpoint.holds(self._functions([index]))]
        if kept == live:  # what failed came later: LLVM, the linker or the host's code
            return self._resume(self._split(live, failure, folder), checkpoint, folder)
        if not culprits and not kept:
            return self._split(live, failure, folder)
        retries = [[index] for index in culprits if not self._settle_if_excused(index, failure, folder)]
        retries.append([index for index in live if index not in culprits and index not in kept])
        return retries + self._resume([kept], checkpoint, folder)

    def _resume(self, parts: list[list[int]], checkpoint: Checkpoint, folder: Path) -> list[list[int]]:
        retries = []
        for part in parts:
            if len(part) < 2:
                retries.append(part)
            elif failure := self._compile(checkpoint.module.text(self._functions(part)), folder, [RESUME]):
                retries += self._resume(self._split(part, failure, folder), checkpoint, folder)
            else:
                retries += self._run(part, folder)
        return retries

    def _functions(self, part: list[int]) -> list[str]:
        return [invocation.function for index in part for invocation in self._harness.invocations[index]]

    def _compile(self, text: str, folder: Path, extra: Sequence[str]) -> Finished | None:
        """The run, if it failed. What that means is asked of a job by itself."""
        compiler = self._bench.compiler
        limits = replace(compiler.limits, seconds=compiler.limits.seconds + _SECONDS_A_JOB * len(self._jobs))
        (folder / SOURCE).write_text(text, encoding="utf-8")
        (folder / MODULE).unlink(missing_ok=True)
        compiler = replace(compiler, limits=limits, environment=BATCH_ENVIRONMENT)
        done = compiler.run(folder / SOURCE, folder / MODULE, [*self._flags, *extra])
        return None if done.ok and (folder / MODULE).exists() else done

    def _run(self, part: list[int], folder: Path) -> list[list[int]]:
        for index in part:
            outcomes = self._bench.run_calls(self._harness, index, folder / MODULE)
            if any(one.is_excused_by(Ground.DRIVER_STALL) for one in outcomes):
                break  # each of the others would wait for it
            # A module is loaded whole, so another job's code can be what stops this one from running.
            if not any(map(_needs_isolating, outcomes)):
                self._settle(index, outcomes)
        return [[index] for index in part if index not in self.settled]

    def _settle(self, index: int, outcomes: list[Outcome]) -> None:
        self.settled[index] = described(outcomes, self._harness, index, self._pipelines.get(index, ()))

    def _settle_if_excused(self, index: int, failure: Finished, folder: Path) -> bool:
        """Settles a job whose first error will be excused, since compiling it alone could add nothing."""
        bench, job = self._bench, self._jobs[index]
        errors = _DIAGNOSTIC.findall(failure.output.replace(f"{folder}/", ""))
        own = next((error for line, error in errors if self._harness.job_at(int(line)) == index), "")
        outcome = Outcome(verdict=Verdict.COMPILE_ERROR, message=tidy(own))
        if not bench.claims.limit_behind(outcome.message) or retreat_from(
            job, build([job], bench.target), outcome, bench.compiler, bench.target
        ):
            return False
        self._settle(index, [outcome] * len(job.calls))
        return True

    def _split(self, part: list[int], failure: Finished, folder: Path) -> list[list[int]]:
        message, source = tidy(failure.output, folder), (folder / SOURCE).read_text("utf-8")
        blamed = {self._job_at(line, source) for line in error_lines(message, SOURCE)}
        blamed.update(job_named_in(line, self._harness) for line in message.splitlines())  # as a linker does
        if suspects := [index for index in part if index in blamed]:
            return [[index for index in part if index not in blamed], *([index] for index in suspects)]
        # After a timeout, each halving would wait out the limit again.
        if failure.exceeded is Exceeded.TIME or len(part) < _WORTH_HALVING:
            return [[index] for index in part]
        return [part[: len(part) // 2], part[len(part) // 2 :]]

    def _job_at(self, line: int, source: str) -> int | None:
        if source == self._harness.text:
            return self._harness.job_at(line)
        return job_named_in("\n".join(source.split("\n", line)[:line]), self._harness)


def _needs_isolating(outcome: Outcome) -> bool:
    """Whether the code did not run, or an emulator names lines of it, which a batch would shift."""
    return outcome.verdict not in (None, Verdict.COMPILED) or bool(outcome.hazards)

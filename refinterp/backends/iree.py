"""The backend for every platform that `iree-compile` targets and `iree-run-module` drives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from refinterp.backends.base import Job, Outcome
from refinterp.backends.batching import execute_batched
from refinterp.backends.compiler import Compiler
from refinterp.backends.flags import changed_types
from refinterp.backends.harness import Target
from refinterp.backends.liberties import accuracy_under
from refinterp.backends.runner import Runner
from refinterp.backends.support import Support
from refinterp.verdict import Verdict


@dataclass(frozen=True)
class IreeBackend:
    spec: str
    math: str  # the accuracy table, before the flags have had a say
    compiler: Compiler
    target: Target
    runner: Runner
    device: str  # in words: what executes the code
    presets: tuple[str, ...] = ()
    support: Support = field(default_factory=Support)

    @property
    def accuracy(self) -> str:
        return accuracy_under(self.math, self.compiler.flags)

    @property
    def needs_a_driver(self) -> bool:
        return self.target.backend not in ("llvm-cpu", "vmvx")

    def objection(self, job: Job) -> str | None:
        """Why the job is outside what the backend claims under its flags, if it is."""
        types = {**self.support.types, **changed_types(self.compiler.flags)}
        return replace(self.support, types=types).objection(job)

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        objections = [self.objection(job) for job in jobs]
        supported = [job for job, objection in zip(jobs, objections, strict=True) if objection is None]
        executed = iter(execute_batched(supported, self.compiler, self.target, self.runner))
        return [
            [Outcome(verdict=Verdict.UNSUPPORTED, message=objection)] * len(job.calls)
            if objection
            else list(map(self.support.excused, next(executed)))
            for job, objection in zip(jobs, objections, strict=True)
        ]

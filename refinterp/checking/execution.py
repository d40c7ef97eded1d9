"""Running plans on a backend, in one batch, and a wrong result once more by itself."""

from collections.abc import Sequence
from dataclasses import replace

from refinterp.backends.base import Backend, Ground, Job, Outcome
from refinterp.backends.claims import claims_of
from refinterp.checking.conclusion import conclude, on_deciding_inputs
from refinterp.checking.excuses import objection
from refinterp.checking.plan import Plan, Request, call_for, prepare
from refinterp.checking.result import Check
from refinterp.interpreter import Settings
from refinterp.oracle import Reference
from refinterp.oracle.reference import DEFAULT_SETTINGS

_ONLY_TOGETHER = "it was wrong in one module with other programs, and not when compiled and run alone"


def check_all(
    requests: Sequence[Request],
    backend: Backend,
    *,
    settings: Settings = DEFAULT_SETTINGS,
    deciding: bool = True,
    confirm: bool = True,
) -> list[Check]:
    """A check for each request, from one batch of compiles."""
    plans = [prepare(request, backend.accuracy, settings=settings, deciding=deciding) for request in requests]
    return execute(plans, backend, confirm=confirm)


def execute(plans: Sequence[Plan], backend: Backend, *, confirm: bool = True) -> list[Check]:
    """A wrong result is checked again alone, since that is how its reproducer compiles it.

    Without `confirm`, that is left to the caller, who may want it for only a few.
    """
    checks = []
    for plan, outcomes in zip(plans, run(plans, backend), strict=True):
        check = conclude(plan, outcomes, backend.spec, claims_of(backend))
        # A driver's fault is doubted of a whole module, so the cause may lie in another program.
        if len(plans) > 1 and check.excuse and check.excuse.kind is Ground.DRIVER_LOOPS:
            [check] = execute([plan], backend)
        elif len(plans) > 1 and confirm and check.verdict.failed and check.judgement is not None:
            again = alone(check, backend)
            check = again if again.verdict.failed else replace(check, notes=(*check.notes, _ONLY_TOGETHER))
        checks.append(check)
    return checks


def alone(check: Check, backend: Backend) -> Check:
    """The same program on the inputs that decided `check`, in a module of its own."""
    [again] = execute([Plan(check.entry, (check.reference,), None)], backend)
    return on_deciding_inputs(again) if check.deciding else again


def run(plans: Sequence[Plan], backend: Backend) -> list[dict[Reference, Outcome]]:
    """For each plan, the outcome of each set that has a meaning."""
    refusals = {plan: objection(plan.entry, claims_of(backend)) for plan in plans}
    sent = [plan for plan in plans if plan.runnable and refusals[plan] is None]
    jobs = [Job(plan.entry, tuple(map(call_for, plan.runnable))) for plan in sent]
    outcomes = dict(zip(sent, backend.execute(jobs) if jobs else [], strict=True))
    for plan, reason in refusals.items():
        if reason is not None:
            outcomes[plan] = [Outcome.unsupported(Ground.TYPE, reason)] * len(plan.runnable)
    return [dict(zip(plan.runnable, outcomes.get(plan, []), strict=True)) for plan in plans]

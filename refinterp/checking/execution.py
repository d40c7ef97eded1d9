"""Running plans on a backend, in one batch, and a wrong result once more by itself."""

from collections.abc import Sequence
from dataclasses import replace

from refinterp.backends.base import Backend, Ground, Job, Outcome
from refinterp.backends.claims import Claims, claims_of
from refinterp.checking.conclusion import conclude, on_deciding_inputs
from refinterp.checking.excuses import objection
from refinterp.checking.plan import Plan, Request, call_for, prepare
from refinterp.checking.result import Check
from refinterp.checking.second import interpreted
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
    """A wrong result is checked again alone, as its reproducer compiles it, and on any second driver.

    Without `confirm`, that is left to the caller, who may want it for only a few.
    """
    checks = []
    for plan, outcomes in zip(plans, run(plans, backend), strict=True):
        check = conclude(plan, outcomes, backend.spec, claims_of(backend))
        # A driver's fault is doubted of a whole module, so the cause may lie in another program.
        if len(plans) > 1 and check.is_the_drivers:
            [check] = execute([plan], backend, confirm=confirm)
        elif len(plans) > 1 and confirm and check.verdict.failed and _was_judged(check):
            again = alone(check, backend)
            stands = again.verdict.failed or again.is_the_drivers
            check = again if stands else replace(check, notes=(*check.notes, _ONLY_TOGETHER))
        elif confirm and check.verdict.failed:
            check = _on_a_second_driver(check, backend)
        checks.append(check)
    return checks


def _was_judged(check: Check) -> bool:
    """Any other failure has been isolated by the backend."""
    return check.judgement is not None or (check.outcome is not None and check.outcome.interpreted)


def _on_a_second_driver(check: Check, backend: Backend) -> Check:
    """Code that one driver runs rightly may still have a race, but its failure on another is no proof."""
    second = getattr(backend, "second_driver", None)
    if second is None or check.outcome is None or len(check.outcome.commands) == 1:  # the compiler failed
        return check
    again = alone(check, second)
    if again.verdict.passed:
        reason = f"the same code is right on a second driver, {second.device}"
        failure = replace(check.outcome, verdict=check.verdict, message=check.summary)
        outcomes = {check.reference: failure.excused(Ground.DRIVER_FAULT, reason)}
        return conclude(Plan(check.entry, (check.reference,), None), outcomes, backend.spec, Claims())
    if again.verdict.failed or again.is_the_drivers:
        return replace(check, notes=(*check.notes, f"it also fails on a second driver, {second.device}"))
    return check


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
    pairs = (zip(plan.runnable, outcomes.get(plan, []), strict=True) for plan in plans)
    return [{reference: interpreted(outcome, reference) for reference, outcome in sets} for sets in pairs]

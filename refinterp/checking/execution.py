"""Running plans on a backend, and drawing one verdict from each plan's several sets of inputs."""

from collections.abc import Sequence
from dataclasses import replace

from refinterp.backends.base import Backend, Job, Outcome
from refinterp.backends.iree import IreeBackend
from refinterp.checking.doubts import doubt_about
from refinterp.checking.plan import Plan, Request, call_for, prepare
from refinterp.checking.result import Check
from refinterp.interpreter import Settings
from refinterp.oracle import Reference, judge_against
from refinterp.oracle.inputs import Deciding
from refinterp.oracle.reference import DEFAULT_SETTINGS
from refinterp.oracle.sharpness import Sharpness
from refinterp.verdict import Verdict

_LONGEST_SUMMARY = 200
NARROW_INDEX = "`index` has 32 bits on this backend, and the program has values that need more"


def check_all(
    requests: Sequence[Request],
    backend: Backend,
    *,
    settings: Settings = DEFAULT_SETTINGS,
    deciding: bool = True,
) -> list[Check]:
    """A check for each request, from one batch of compiles."""
    plans = [prepare(request, backend.accuracy, settings=settings, deciding=deciding) for request in requests]
    return execute(plans, backend)


def execute(plans: Sequence[Plan], backend: Backend) -> list[Check]:
    sent = [plan for plan in plans if plan.runnable]
    jobs = [Job(plan.entry, tuple(map(call_for, plan.runnable))) for plan in sent]
    outcomes = dict(zip(sent, backend.execute(jobs) if jobs else [], strict=True))
    checks = []
    for plan in plans:
        check = _conclude(plan, dict(zip(plan.runnable, outcomes.get(plan, []), strict=True)), backend)
        if check.verdict.failed and (doubt := doubt_about(check.outcome, check.reference)):
            alone = execute([plan], backend) if len(sent) > 1 else []  # the doubt may be about another job
            check = next((one for one in alone if one.verdict.failed), _excused(check, doubt))
        if check.verdict.passed and plan.blind:
            check = replace(check, verdict=Verdict.INCONCLUSIVE, summary=plan.blind)
        checks.append(check)
    return checks


def _excused(check: Check, doubt: str) -> Check:
    assert check.outcome is not None
    outcome = replace(check.outcome, outputs=None, verdict=Verdict.UNSUPPORTED, message=doubt)
    return _check_one(check.reference, outcome, check.backend)


def index_is_too_narrow(backend: Backend, reference: Reference) -> bool:
    """If so, a failure on these inputs is `unsupported`. A right answer is still right."""
    return isinstance(backend, IreeBackend) and backend.support.narrow_index and reference.wide_index


def _check_on(backend: Backend, reference: Reference, outcome: Outcome | None) -> Check:
    check = _check_one(reference, outcome, backend.spec)
    if check.verdict.failed and index_is_too_narrow(backend, reference):
        return _check_one(reference, Outcome(verdict=Verdict.UNSUPPORTED, message=NARROW_INDEX), backend.spec)
    return check


def _check_one(reference: Reference, outcome: Outcome | None, spec: str) -> Check:
    if outcome is None:
        judgement = judge_against(reference, ())
        return Check(spec, judgement.verdict, judgement.summary, reference, None, judgement)
    if outcome.verdict is not None:
        summary = outcome.message.strip().partition("\n")[0][:_LONGEST_SUMMARY]
        return Check(spec, outcome.verdict, summary, reference, outcome, notes=outcome.notes)
    assert outcome.outputs is not None
    judgement = judge_against(reference, outcome.outputs)
    for hazard in outcome.hazards:
        other = judge_against(reference, hazard.outputs)
        if judgement.verdict is Verdict.MISMATCH:
            outcome = replace(outcome, message=hazard.message)
            break
        if other.verdict is Verdict.MISMATCH:
            judgement, outcome = other, replace(outcome, outputs=hazard.outputs, message=hazard.message)
            break
    notes = outcome.notes + judgement.notes
    return Check(spec, judgement.verdict, judgement.summary, reference, outcome, judgement, notes=notes)


def _conclude(plan: Plan, outcomes: dict[Reference, Outcome], backend: Backend) -> Check:
    """Any failure stands. Short of that, a set that passed outweighs one that could not tell."""
    given = [_check_on(backend, reference, outcomes.get(reference)) for reference in plan.given]
    check = max(
        given,
        key=lambda c: (c.verdict.failed, c.verdict.passed, c.verdict.severity, not c.reference.undefined),
    )
    if check.verdict.failed and (
        check.verdict not in (Verdict.INACCURATE, Verdict.SUSPECT) or not plan.deciding
    ):
        return check
    if plan.deciding and check.judgement is not None:
        deciding = [
            _check_on(backend, reference, outcomes[reference]) for reference in plan.deciding.references
        ]
        return _with_deciding(check, deciding, plan.deciding)
    if check.verdict is Verdict.INCONCLUSIVE and not check.reference.undefined:
        return replace(check, notes=(*check.notes, "no deciding inputs made the bounds tight"))
    return check


def _with_deciding(check: Check, checks: list[Check], deciding: Deciding) -> Check:
    wide = check.reference.sharpness is Sharpness.WIDE
    cause = "are too wide to tell" if wide else "could hide a small fault"
    reran = f"the bounds {cause}, so the same code also ran on deciding inputs (small integers)"
    worst = max(checks, key=lambda c: c.verdict.severity)
    if worst.verdict.failed and worst.verdict.severity > check.verdict.severity:
        note = f"{reran}: this is one of those runs"
        summary = f"{worst.summary}, on deciding inputs"
        return replace(worst, summary=summary, deciding=True, notes=(*worst.notes, note))
    passed = sum(c.verdict.passed for c in checks)
    if check.verdict.failed or not passed:
        return check
    note = f"{reran}, and passed {passed} sets of them"
    if deciding.coverage < 1:
        note += f"; they reach {deciding.coverage:.0%} of the input elements"
    if check.verdict is Verdict.INCONCLUSIVE:
        summary = "inside wide bounds, and right on deciding inputs"
        check = replace(check, verdict=Verdict.ROUNDING, summary=summary)
    return replace(check, notes=(*check.notes, note))

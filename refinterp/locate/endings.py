"""What a search found, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from refinterp.backends.base import Backend, Outcome
from refinterp.backends.vulkan.software import STALLED
from refinterp.checking.doubts import doubt_about
from refinterp.locate.drift import relative_error
from refinterp.locate.excuses import excuse
from refinterp.locate.steps import Step, undefined_cause
from refinterp.locate.whole import EXAGGERATION, Agreement, WholeModel
from refinterp.verdict import Verdict, worst

_VISIBLE_DRIFT = 1e-3  # only picks the wording: both sides of it pass
_DIAGNOSTIC_LINES = 8


class Ending(StrEnum):
    MISCOMPILED = "miscompiled"
    UNDEFINED = "undefined"
    PROGRAM = "program"  # each part is right, and the whole is not
    ROUNDING = "rounding"
    NO_FAULT = "no-fault"
    NOT_RUN = "not-run"  # the backend did not compile or run the model, or does not claim to


@dataclass(frozen=True)
class Conclusion:
    ending: Ending
    verdict: Verdict
    headline: str
    lines: tuple[str, ...] = ()
    step: Step | None = None  # the one that the headline names
    output_error: float | None = None
    vanishes: bool = False  # whether the fault goes away under observation


@dataclass(frozen=True)
class Evidence:
    unit: str
    backend: Backend
    steps: Sequence[Step]
    observed: Outcome
    unobserved: Outcome
    whole: WholeModel | None  # None if the interpreter cannot run the whole model


def conclude(evidence: Evidence) -> Conclusion:
    whole, outputs = evidence.whole, evidence.unobserved.outputs
    agreement = whole.agreement(outputs) if whole and outputs is not None else None
    conclusion = (
        _wrong_part(evidence, agreement)
        or _past_a_limit(evidence, agreement)
        or _wrong_program(evidence, agreement)
        or _undefined(evidence)
        or _not_run(evidence)
        or _wrong_only_when_observed(evidence)
        or _rounding(evidence, agreement)
    )
    has_error = agreement is not None and whole is not None and not whole.reference.undefined
    return replace(conclusion, output_error=agreement.error if agreement and has_error else None)


def _wrong_part(evidence: Evidence, agreement: Agreement | None) -> Conclusion | None:
    wrong = [step for step in evidence.steps if step.verdict.failed]
    if not wrong:
        return None
    step = wrong[0]
    fault = {
        Verdict.MISMATCH: "is miscompiled",
        Verdict.INACCURATE: "is miscompiled, in that a math function is not accurate enough",
        Verdict.COMPILE_ERROR: "does not compile",
    }.get(step.verdict, f"ends in a {step.verdict}")
    lines = [step.summary, *step.details]
    if others := sorted({other.name for other in wrong} - {step.name}):
        lines.append(f"also wrong, on their own inputs: {', '.join(others)}")
    if agreement and agreement.error <= EXAGGERATION * _part_error(evidence) < (step.error or 0):
        lines.append("the fault does not show in the outputs of the model when it runs unobserved")
    verdict = worst(other.verdict for other in wrong)
    return Conclusion(Ending.MISCOMPILED, verdict, f"{evidence.unit} {step.name} {fault}", tuple(lines), step)


def _past_a_limit(evidence: Evidence, agreement: Agreement | None) -> Conclusion | None:
    """What goes wrong in a model that the backend does not claim to compute is no finding."""
    whole, failed = evidence.whole, evidence.unobserved.failed
    step = next((step for step in evidence.steps if step.excused), None)
    reason = step and step.summary
    if whole and not reason and (failed or (agreement and agreement.evidence)):
        reason = excuse(evidence.backend, whole.bounded or whole.reference)
        reason = reason or doubt_about(evidence.unobserved, whole.reference)
    if not reason:
        return None
    headline = "the backend does not claim to compute this model" + (f", from {step.name} on" if step else "")
    return Conclusion(Ending.NOT_RUN, Verdict.UNSUPPORTED, headline, (reason, *_unjudged(evidence)), step)


def _wrong_program(evidence: Evidence, agreement: Agreement | None) -> Conclusion | None:
    if not (evidence.whole and agreement and agreement.evidence):
        return None
    observed = evidence.observed.outputs
    if observed is not None and not evidence.whole.agreement(observed).evidence:
        vanishing = (
            "the fault vanishes under observation: with the tensors captured, the outputs are right",
            "that points at buffer reuse, at scheduling, or at code that depends on where its buffers lie",
        )
        conclusion = _around(evidence, agreement.verdict, (*agreement.evidence, *vanishing))
        return replace(conclusion, vanishes=True)
    return _around(evidence, agreement.verdict, (*agreement.evidence, *_departure(evidence)))


def _wrong_only_when_observed(evidence: Evidence) -> Conclusion | None:
    observed, whole = evidence.observed.outputs, evidence.whole
    if observed is None or whole is None or not (agreement := whole.agreement(observed)).evidence:
        return None
    if doubt_about(evidence.observed, whole.reference):
        return None
    only = "this shows only under observation: unobserved, the outputs are right"
    return _around(evidence, agreement.verdict, (*agreement.evidence, only, *_departure(evidence)))


def _around(evidence: Evidence, verdict: Verdict, lines: tuple[str, ...]) -> Conclusion:
    unit, unjudged = evidence.unit, _unjudged(evidence)
    if unjudged or evidence.observed.verdict is not None:
        headline = f"each {unit} that could be judged is right, but the model's outputs are wrong"
    else:
        causes = "fusion, constant folding or buffer reuse"
        headline = f"each {unit} is right, but the program around them is not ({causes})"
    if not verdict.failed:
        headline = f"a strong suspicion, and not a proof: {headline}"
    return Conclusion(Ending.PROGRAM, verdict, headline, (*lines, *unjudged))


def _departure(evidence: Evidence) -> tuple[str, ...]:
    """Where the captured values leave the interpreter's."""
    near = EXAGGERATION * _part_error(evidence)
    steps = evidence.steps
    agreeing = [n for n, step in enumerate(steps) if step.drift is not None and step.drift <= near]
    after = steps[agreeing[-1] + 1 if agreeing else 0 :]
    if not after:
        return (
            (f"the last {evidence.unit} still agrees with the reference, so look at what follows it",)
            if steps
            else ()
        )
    step = next((step for step in after if step.drift is not None), after[0])
    return (f"the values leave the reference's at {step.name} ({step.location}): look at what feeds it",)


def _undefined(evidence: Evidence) -> Conclusion | None:
    step = next((step for step in evidence.steps if step.undefined), None)
    cause = step.undefined if step else None
    if evidence.whole:
        reference = evidence.whole.reference
        poisoned = any(result.poison is not None and result.poison.any() for result in reference.results)
        if reference.evaluation is not None and (not poisoned or evidence.unobserved.verdict is not None):
            return None  # poison that reaches no output is harmless, and none excuses a crash
        cause = cause or undefined_cause(reference) or "part of an output is never written"
    if cause is None:
        return None
    place = f"at {step.name}" if step else "on these inputs"
    headline = f"the model itself is undefined {place}, so backends may differ"
    lines = (cause, f"no {evidence.unit} is wrong where it is defined", *_unjudged(evidence))
    return Conclusion(Ending.UNDEFINED, Verdict.INCONCLUSIVE, headline, lines, step)


def _not_run(evidence: Evidence) -> Conclusion | None:
    observed, unobserved = evidence.observed, evidence.unobserved
    failure = observed if unobserved.verdict is None else unobserved
    if failure.verdict is None:
        return None
    said = tuple(failure.message.strip().splitlines()[:_DIAGNOSTIC_LINES])
    if failure.message.startswith(STALLED):
        right = sum(step.verdict.passed for step in evidence.steps)
        alone = (f"{right} of {len(evidence.steps)} are right when run alone",) if evidence.steps else ()
        headline = "the model as a whole did not run"
        return Conclusion(
            Ending.NOT_RUN, Verdict.UNSUPPORTED, headline, (*said, *alone, *_unjudged(evidence))
        )
    if failure is observed:  # our own traces may be the cause, so the backend is not blamed
        headline = f"the model runs, but not with each {evidence.unit}'s tensors captured"
        return Conclusion(Ending.NOT_RUN, Verdict.INCONCLUSIVE, headline, said)
    if observed.verdict is None:
        headline = f"the model ends in a {failure.verdict}, but the fault vanishes under observation"
        return Conclusion(Ending.PROGRAM, failure.verdict, headline, said, vanishes=True)
    headline = {
        Verdict.COMPILED: "the model compiles, but no device here runs it",
        Verdict.UNSUPPORTED: "the backend does not take this model",
        Verdict.COMPILE_ERROR: "the model does not compile",
    }.get(failure.verdict, f"the model ends in a {failure.verdict}")
    return Conclusion(Ending.NOT_RUN, failure.verdict, headline, said)


def _rounding(evidence: Evidence, agreement: Agreement | None) -> Conclusion:
    steps, outputs = evidence.steps, evidence.unobserved.outputs or ()
    verdict = worst([*(step.verdict for step in steps), *([agreement.verdict] if agreement else [])])
    lines = (*_standing(evidence, agreement), *_unjudged(evidence))
    drifted = agreement is not None and agreement.error > _VISIBLE_DRIFT
    finite = all(np.isfinite(output).all() for output in outputs)
    overflow = next((step for step in steps if step.overflows), None)
    if not finite:
        overflow = overflow or next((step for step in steps if step.leaves_finite), None)
    if overflow and (drifted or not finite):
        headline = (
            f"all is within rounding, and the first overflow to infinity or NaN arises at {overflow.name}"
        )
        return Conclusion(Ending.ROUNDING, verdict, headline, lines, overflow)
    if agreement and drifted and (step := _source_of_drift(steps, agreement.error)):
        headline = f"all is within rounding, and the drift arises at {step.name}"
        own = f"on its own inputs it is {step.error or 0:.1e} from the reference, which its types allow"
        return Conclusion(Ending.ROUNDING, verdict, headline, (own, *lines), step)
    return Conclusion(Ending.NO_FAULT, verdict, "no fault was found", lines)


def _source_of_drift(steps: Sequence[Step], total: float) -> Step | None:
    """The part that errs most by itself; or, if none errs enough, the one that magnifies an earlier error."""
    largest = max(steps, key=lambda step: step.error or 0.0, default=None)
    if largest is None or (largest.error or 0.0) >= total / 100:
        return largest
    return next((step for step in steps if (step.drift or 0.0) >= total / 10), largest)


def _standing(evidence: Evidence, agreement: Agreement | None) -> list[str]:
    if agreement:
        distance = f"are {agreement.error:.1e} from" if agreement.error else "equal"
        return [f"the model's outputs {distance} the interpreter's"]
    lines = ["the interpreter cannot run the whole model, so the program around its parts was not judged"]
    pairs = zip(evidence.observed.outputs or (), evidence.unobserved.outputs or (), strict=True)
    change = max((relative_error(a, b) if a.shape == b.shape else np.inf for a, b in pairs), default=0.0)
    if change > EXAGGERATION * _part_error(evidence):
        lines.append(f"its outputs change by {change:.1e} under observation, so a fault may vanish under it")
    return lines


def _unjudged(evidence: Evidence) -> tuple[str, ...]:
    steps = [step for step in evidence.steps if not step.verdict.passed and not step.undefined]
    if not steps:
        return ()
    return (f"{len(steps)} of {len(evidence.steps)} could not be judged, first {steps[0].name}",)


def _part_error(evidence: Evidence) -> float:
    return evidence.whole.part_error if evidence.whole else honest_error(evidence.steps)


def honest_error(steps: Sequence[Step]) -> float:
    """The worst error of any part that was not found wrong."""
    errors = (step.error for step in steps if step.error is not None and not step.verdict.failed)
    return max((error for error in errors if np.isfinite(error)), default=0.0)

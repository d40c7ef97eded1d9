"""What the snapshots of one compilation say, beside the run of its code or in the place of one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from refinterp.backends.base import Outcome, Rewritten
from refinterp.backends.claims import Claims
from refinterp.backends.offers import PassTool
from refinterp.blame.answers import PATIENCE, Found, explained, search
from refinterp.blame.result import Blame
from refinterp.blame.routes import Routes, routes_of
from refinterp.blame.snapshots import Judge
from refinterp.blame.steps import History
from refinterp.checking import Check, Plan, conclude
from refinterp.oracle import Reference
from refinterp.verdict import Verdict

_ONLY_IR = "no compiled code ran: the IR was interpreted, as far as its last conversion"


@dataclass(frozen=True)
class Inquiry:
    history: History
    programs: Mapping[Reference, Rewritten]  # how each set of inputs is passed
    spec: str
    claims: Claims
    tool: PassTool | None
    every: bool
    patience: float = PATIENCE

    @cached_property
    def routes(self) -> Routes:
        return routes_of(self.history.changes)

    def after_a_run(self, check: Check, blame: Blame) -> Blame:
        judge = self._judge(check.reference, minds_math=check.verdict is Verdict.INACCURATE)
        found = search(self.routes, judge, every=self.every, patience=self.patience)
        blame = self._counted(blame, found, judge)
        if check.verdict.failed and found.first_wrong is None and not found.unchecked:
            # SPIR-V and the VM's code are read only now, when a real run has shown that something is wrong.
            further = search(
                routes_of(self.history.changes, converted=True),
                judge,
                every=self.every,
                patience=self.patience,
            )
            if further.first_wrong or not further.unchecked:
                found = further
                blame = replace(blame, last_checked=found.last_right.name if found.last_right else None)
        if found.first_wrong is None:
            return _unblamed(blame, found, judge)
        if check.verdict.failed:
            return explained(blame, found, judge, self.tool)
        # The answer does not stay wrong. A race or a stray access may still show on another device.
        note = (
            f"the compiled code shows no fault, but from {found.first_wrong.name} on its IR is judged "
            f"{judge.read(found.first_wrong.after).summary}"
        )
        return replace(
            blame, finding="no pass is blamed", latent=found.first_wrong.name, notes=(*blame.notes, note)
        )

    def without_a_run(self, plan: Plan, blame: Blame, *, is_whole: bool = True) -> Blame:
        """The verdict is that of the last snapshot, on each of the plan's sets of inputs."""
        outcomes = dict.fromkeys(plan.runnable, Outcome(verdict=Verdict.COMPILED))  # till one set settles it
        searches: dict[Reference, tuple[Found, Judge]] = {}
        for reference in plan.runnable:
            judge = self._judge(reference)
            found = search(self.routes, judge, every=self.every and not searches)
            searches[reference] = found, judge
            last = found.first_wrong or (found.route[-1] if found.route else None)
            reading = judge.read(last.after if last else self.history.first)
            outcome = reading.check.outcome if reading.check is not None else None
            outcomes[reference] = outcome or Outcome(verdict=Verdict.INCONCLUSIVE, message=reading.obstacle)
            if found.first_wrong or outcome is None:
                break
        check = conclude(plan, outcomes, self.spec, self.claims)
        blame = replace(blame, verdict=check.verdict, summary=check.summary, check=check)
        blame = replace(blame, notes=(*blame.notes, *check.notes, _ONLY_IR))
        if check.reference not in searches:
            return blame
        found, judge = searches[check.reference]
        blame = self._counted(blame, found, judge)
        if found.first_wrong:
            return explained(blame, found, judge, self.tool)
        if check.verdict.passed and not is_whole:
            blame = replace(
                blame, verdict=Verdict.INCONCLUSIVE, summary="the compiler did not print all of its IR"
            )
        return _unblamed(blame, found, judge)

    def _judge(self, reference: Reference, minds_math: bool = True) -> Judge:
        program, resources = self.programs[reference], self.history.resources
        return Judge(reference, program, resources, self.spec, self.claims, minds_math)

    def _counted(self, blame: Blame, found: Found, judge: Judge) -> Blame:
        steps = (step for route in (self.routes.shared, *self.routes.branches) for step in route)
        readings = [
            judge.readings[step.after] for step in steps if step.after in judge.readings and step.after
        ]
        interpreted = sum(reading.check is not None for reading in readings)
        return replace(
            blame,
            last_checked=found.last_right.name if found.last_right else None,
            snapshots=len(self.routes),
            interpreted=interpreted,
            unreadable=len(readings) - interpreted,
        )


def _unblamed(blame: Blame, found: Found, judge: Judge) -> Blame:
    """No snapshot was found wrong."""
    if rest := found.unchecked:
        note = f"the IR after {rest[0].name} could not be judged: {judge.read(rest[0].after).summary}"
        blame = replace(blame, notes=(*blame.notes, note))
    if blame.last_checked is None:
        return replace(blame, finding="no pass is blamed" + ": no snapshot could be judged" * bool(rest))
    if not blame.verdict.failed:
        return replace(blame, finding=f"no pass is blamed: the IR is right after {blame.last_checked}")
    finding = f"the fault lies after {blame.last_checked}, whose output is the last that was found right"
    return replace(blame, finding=finding, suspects=tuple(step.name for step in rest))

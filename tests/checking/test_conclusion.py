"""The one verdict. The outputs come from numpy, so that each set of inputs can get any answer."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import refinterp
from refinterp import Verdict
from refinterp.backends import Claims, Outcome
from refinterp.backends.base import Ground, Hazard
from refinterp.checking import Request, check_all, conclude, prepare
from tests.oracle.programs import elementwise, matmul

TERMS = 8192


def product(a, b, dtype=np.float64):
    """Summed in order, in `dtype`."""
    terms = (a[:, :, None].astype(dtype) * b.astype(dtype)).astype(dtype)
    return terms.cumsum(1, dtype)[:, -1].astype(a.dtype)


def plan_of(*input_sets, **options):
    (m, k), (_, n) = (array.shape for array in input_sets[0])
    return prepare(Request(refinterp.load(matmul(m, k, n, "f16")).entry(), input_sets, **options), "cpu")


def operands(terms, low):
    random = np.random.default_rng(0)
    return tuple(random.uniform(low, 1, shape).astype(np.float16) for shape in ((4, terms), (terms, 4)))


def concluded(plan, own, others=product):
    """`own` computes the first set's outputs, and `others` those of the rest."""
    outcomes = {}
    for reference in plan.runnable:
        given = (own if reference is plan.given[0] else others)(*reference.inputs)
        outcomes[reference] = given if isinstance(given, Outcome) else Outcome((given,))
    return conclude(plan, outcomes, "numpy", Claims())


def in_f16(a, b):
    """Legal, and far off: a long f16 sum of like terms stops growing."""
    return product(a, b, np.float16)


def zeros(a, b):
    return 0 * product(a, b)


def test_deciding_inputs_do_not_acquit_outputs_that_are_far_off():
    check = concluded(plan_of(operands(TERMS, 0.5)), in_f16)
    assert check.verdict is Verdict.INCONCLUSIVE
    assert "does not make these outputs right" in check.describe()


def test_deciding_inputs_do_not_acquit_a_suspect_but_may_prove_it_wrong():
    plan = plan_of(operands(1024, -1))
    assert concluded(plan, zeros).verdict is Verdict.SUSPECT
    check = concluded(plan, zeros, zeros)
    assert (check.verdict, check.deciding) == (Verdict.MISMATCH, True)


def test_deciding_inputs_that_cannot_tell_take_no_pass_away():
    plan = plan_of(operands(1024, -1))
    assert plan.deciding
    assert concluded(plan, product, lambda a, b: Outcome(verdict=Verdict.UNSUPPORTED)).verdict.passed


def test_a_failure_on_deciding_inputs_that_is_excused_still_shows():
    stalled = Outcome(verdict=Verdict.TIMEOUT).excused(Ground.DRIVER_STALL, "it stalls")
    check = concluded(plan_of(operands(1024, -1)), product, lambda a, b: stalled)
    assert (check.verdict.passed, check.to_json()["excuse"]["verdict"]) == (True, "timeout")


def test_of_made_up_sets_one_that_passes_outweighs_one_that_cannot_tell_and_says_so():
    check = concluded(plan_of(operands(TERMS, 0.5), operands(TERMS, -1)), in_f16)
    assert check.verdict.passed
    assert "1 of 2 sets of inputs could not tell" in check.describe()


def test_blind_inputs_earn_no_pass_but_can_still_fail():
    plan = plan_of(operands(8, -1), blind="all was zero")
    assert (concluded(plan, product).verdict, concluded(plan, product).summary) == (
        "inconclusive",
        "all was zero",
    )
    assert concluded(plan, zeros).verdict is Verdict.MISMATCH


def test_another_order_of_the_threads_that_is_suspect_fails_the_code():
    def racy(a, b):
        return Outcome((product(a, b),), hazards=(Hazard("threads race", (zeros(a, b),)),))

    check = concluded(plan_of(operands(1024, -1)), racy)
    assert check.verdict is Verdict.SUSPECT
    assert "threads race" in check.describe()


@dataclass
class Plugin:
    outcome: Outcome
    claims: Claims
    spec = "plugin"
    accuracy = "cpu"
    jobs: list = field(default_factory=list)

    def execute(self, jobs):
        self.jobs += jobs
        return [[self.outcome] * len(job.calls) for job in jobs]


REFUSED = Outcome(verdict=Verdict.COMPILE_ERROR, message="error: no adder")
WRONG = Outcome((np.int64([0]),))


@pytest.mark.parametrize(
    ("outcome", "claims", "kind", "raw"),
    [
        (WRONG, Claims(types={"ind*": "we have none"}), "type", None),
        (REFUSED, Claims(diagnostics={"no adder": "by design"}), "known-limit", "compile-error"),
        (WRONG, Claims(narrow_index=True), "narrow-index", "mismatch"),
        (Outcome(verdict=Verdict.UNSUPPORTED, message="only @f"), Claims(), "declined", None),
    ],
)
def test_an_excuse_keeps_its_kind_and_the_verdict_that_it_sets_aside(outcome, claims, kind, raw):
    entry = refinterp.load(elementwise("arith.addi", "tensor<1xindex>", 2)).entry()
    backend = Plugin(outcome, claims)
    [check] = check_all([Request(entry, ((np.int64([2**33]),) * 2,))], backend)
    answer = check.to_json()
    assert (answer["verdict"], answer["excuse"]["kind"], answer["excuse"]["verdict"]) == (
        "unsupported",
        kind,
        raw,
    )
    assert bool(backend.jobs) == (kind != "type")


@pytest.mark.parametrize("outcome", [WRONG, REFUSED])
def test_a_failure_inside_the_claims_has_no_excuse(outcome):
    entry = refinterp.load(elementwise("arith.addi", "tensor<1xindex>", 2)).entry()
    backend = Plugin(outcome, Claims({"f16": "none"}, {"no divider": "by design"}, narrow_index=True))
    [check] = check_all([Request(entry, ((np.int64([5]),) * 2,))], backend)
    assert (check.verdict.failed, check.to_json()["excuse"]) == (True, None)

"""A failure that the bounds cannot prove. numpy stands for the compiler, with a fault that depends on size."""

from dataclasses import dataclass

import numpy as np
import pytest
from refinterp_fuzz.reduce import reduce_case, search

from refinterp.backends import Outcome
from refinterp.interpreter import evaluate
from refinterp.ir import load
from refinterp.verdict import Verdict
from tests.oracle.programs import matmul


@dataclass
class LosesSums:
    """It gives zeros for a matmul of `least` terms or more, but only on inputs that are like `inputs`."""

    least: int
    inputs: tuple
    spec = "numpy"
    accuracy = "cpu"

    def execute(self, jobs):
        return [[self.run(job.entry, call.inputs) for call in job.calls] for job in jobs]

    def run(self, entry, inputs):
        long = (
            "linalg.matmul" in entry.text and "f32" not in entry.text and max(inputs[0].shape) >= self.least
        )
        lost = long and np.isin(inputs[0], self.inputs[0]).all()
        return Outcome(tuple(result.data * (not lost) for result in evaluate(entry, inputs).results))


@pytest.mark.parametrize(("least", "verdict"), [(1024, Verdict.SUSPECT), (2, Verdict.MISMATCH)])
def test_a_suspect_is_reduced_and_becomes_a_proof_where_it_can(monkeypatch, least, verdict):
    random = np.random.default_rng(0)
    inputs = tuple(random.uniform(-0.9, 0.9, shape).astype(np.float16) for shape in ((4, 1024), (1024, 4)))
    monkeypatch.setattr(search, "resolve", lambda *_, **__: LosesSums(least, inputs))
    entry = load(matmul(4, 1024, 4, "f16")).entry()
    assert reduce_case(entry, [inputs], "numpy", budget_s=0).check.verdict is Verdict.SUSPECT
    reduced = reduce_case(entry, [inputs], "numpy")
    assert (reduced.check.verdict, reduced.signature.cause) == (
        verdict,
        "linalg.matmul + narrow float + reduction",
    )
    assert reduced.inputs[0].size < inputs[0].size

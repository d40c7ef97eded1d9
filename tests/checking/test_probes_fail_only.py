"""The made-up sets after the first can fail the code, and cannot pass it."""

from dataclasses import replace

import numpy as np

import refinterp
from refinterp.checking.execution import check_all
from refinterp.checking.subjects import subject
from refinterp.interpreter import Settings
from refinterp.verdict import Verdict
from tests.checking.faults import Faulty
from tests.oracle.programs import function


def checked(backend, text):
    request = subject(refinterp.load(text).entry(), None, 0, Settings()).request
    return check_all([request], backend)[0]


def test_a_fault_past_one_tile_fails_the_check_on_the_set_that_shows_it():
    backend = Faulty(before=lambda a: (np.where(np.arange(a.size) < 64, a, -a),))
    check = checked(
        backend, function(["tensor<?xf32>"], "tensor<?xf32>", "%r = arith.negf %a : tensor<?xf32>")
    )
    assert check.verdict is Verdict.MISMATCH
    assert check.inputs[0].size > 64
    assert len(backend.jobs) == 1


def test_a_probe_that_passes_does_not_make_up_for_an_ordinary_set_that_cannot_tell():
    t = "tensor<4xi32>"
    entry = refinterp.load(function([t, t], t, f"%r = arith.shli %a, %b : {t}")).entry()
    ones = np.ones(4, np.int32)
    request = subject(entry, None, 0, Settings()).request
    request = replace(request, input_sets=((ones, 99 * ones), *request.input_sets[1:]))
    assert request.probes
    assert check_all([request], Faulty())[0].verdict is Verdict.INCONCLUSIVE

"""Runs MLIR text through the harness on a real backend."""

import numpy as np

from refinterp.backends import Call, Job, resolve
from refinterp.ir import load


def job_of(text, inputs, expected, function=None):
    call = Call(tuple(map(np.asarray, inputs)), tuple(np.shape(array) for array in expected))
    return Job(load(text).entry(function), (call,))


def assert_gives(outcome, expected):
    assert outcome.verdict is None, outcome.message
    assert len(outcome.outputs) == len(expected)
    for actual, wanted in zip(outcome.outputs, map(np.asarray, expected), strict=True):
        assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
        assert actual.tolist() == wanted.tolist()


def assert_computes(text, inputs, expected, spec="llvm-cpu", function=None):
    """Returns the outcome, whose outputs are exactly `expected`."""
    [[outcome]] = resolve(spec).execute([job_of(text, inputs, expected, function)])
    assert_gives(outcome, expected)
    return outcome


def assert_all_compute(cases, spec="llvm-cpu"):
    """`cases` are (text, inputs, expected), and are compiled as one module."""
    outcomes = resolve(spec).execute([job_of(*case) for case in cases])
    for [outcome], (text, _, expected) in zip(outcomes, cases, strict=True):
        assert outcome.verdict is None, f"{text}\n{outcome.message}"
        assert_gives(outcome, expected)

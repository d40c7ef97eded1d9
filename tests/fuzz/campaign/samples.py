"""Results as workers hand them to the store."""

from collections import Counter
from dataclasses import replace

from refinterp_fuzz.campaign.records import Evidence, Hit, Saved, Series, Tally
from refinterp_fuzz.reduce import Signature

from refinterp.verdict import Verdict

SERIES = Series(0, ("vmvx",))


CASE = Saved(b"program\n", False, bytes(2000), "main", ())


def wrong(*ops, at="some-pass", backend="vmvx"):
    """As a hit has it. `evidence` makes it that of a reduced program."""
    return Signature(Verdict.MISMATCH, backend, ops=frozenset(ops), pass_=at)


def refused(diagnostic):
    return Signature(Verdict.COMPILE_ERROR, "vmvx", diagnostic)


def evidence(signature, *, settled=True, program="program\n", error_map=None, old=False):
    files = {"dispatch.mlir": program.encode(), "in.npz": program.encode() + bytes(2000), "case.json": b"{}"}
    signature = replace(signature, minimal=settled and signature.ops is not None)
    return Evidence(signature, settled, program, "what happens", error_map, files, old)


def record(store, *signatures, cpu=1.0, case=CASE):
    """One more batch, in which each of `signatures` is a hit and one case passes."""
    series = store.enrol(SERIES)
    start = sum(map(len, store.done(series)))
    verdicts = [Verdict.EXACT, *(signature.verdict for signature in signatures)]
    tally = Tally(
        Counter(("vmvx", verdict) for verdict in verdicts),
        Counter(("vmvx", "matmul", "f32", verdict) for verdict in verdicts),
        Counter({("vmvx", "VMVXDefault"): len(verdicts)}),
        [Hit(start + offset, signature, 10, case) for offset, signature in enumerate(signatures)],
    )
    store.record_batch(series, range(start, start + len(verdicts)), tally, cpu)


def find(store, hit, result):
    """Record a hit, and what reducing it gave."""
    record(store, hit)
    queued = next(
        one for name in (None, *store.findings) for one in store.queue(name) if one.signature == hit
    )
    store.record_reduction(queued, result, 1.0, final=False)

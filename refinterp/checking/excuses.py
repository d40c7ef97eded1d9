"""Failures that are no fault of the compiler's. An excuse sets one aside, and never makes it a pass."""

from dataclasses import replace
from fnmatch import fnmatchcase

from refinterp.backends.base import Excuse, Ground, Outcome
from refinterp.backends.claims import Claims, headline
from refinterp.ir.dataflow import reachable
from refinterp.ir.program import Entry
from refinterp.ir.types import OpaqueType, Type, element_of
from refinterp.oracle import Reference
from refinterp.verdict import Verdict

_NARROW_INDEX = "`index` has 32 bits on this backend, and the program has values that need more"


def excused(outcome: Outcome, claims: Claims, reference: Reference | None) -> Outcome:
    """`outcome`, as `unsupported` if it failed outside the claims. A right answer is still right.

    The verdict of an outcome that has outputs is the oracle's. With no `reference`, only its message is read.
    """
    if outcome.verdict is Verdict.UNSUPPORTED and outcome.excuse is None:
        return replace(outcome, excuse=Excuse(Ground.DECLINED, outcome.message.strip().partition("\n")[0]))
    if not outcome.failed:
        return outcome
    if reference and (reason := objection(reference.entry, claims)):
        return outcome.excused(Ground.TYPE, reason)
    if outcome.verdict in (Verdict.COMPILE_ERROR, Verdict.CRASH) and (
        reason := claims.limit_behind(outcome.message)
    ):
        return replace(outcome, message=headline(outcome.message)).excused(Ground.KNOWN_LIMIT, reason)
    if reference and claims.narrow_index and reference.wide_index:
        return outcome.excused(Ground.NARROW_INDEX, _NARROW_INDEX)
    if outcome.doubt:
        return outcome.excused(outcome.ground, outcome.doubt)
    return outcome


def objection(entry: Entry, claims: Claims) -> str | None:
    """Why the program is outside the claims, where that shows before compiling."""
    if not claims.types:
        return None
    used: set[Type] = {port.type for port in (*entry.inputs, *entry.results)}
    ops = reachable([entry.function], entry.scopes)
    used.update(value.type for op in ops for value in (*op.operands, *op.results))
    for name in sorted({str(element_of(type_)) for type_ in used if not isinstance(type_, OpaqueType)}):
        for pattern, reason in claims.types.items():
            if fnmatchcase(name, pattern):
                return f"{name} is not supported: {reason}"
    return None

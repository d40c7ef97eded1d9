"""What a backend claims to compute. A program outside that is `unsupported`, and not a finding."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from refinterp.backends.base import Job, Outcome
from refinterp.ir.dataflow import reachable
from refinterp.ir.types import ElementType, OpaqueType, Type, element_of
from refinterp.verdict import Verdict

_RELEASE_LIMITS = {
    r"'vm\.[\w.]*f64[\w.]*' op .* but got 'f32'|EXT_F64": "this release's VM has no f64",
    r"'tosa\.\w+' op .* requires extension \[": "this release does not claim that extension of TOSA",
    "unable to pack to bytes": "IREE packs floats under 8 bits only in static rows of whole bytes",
}


@dataclass(frozen=True)
class Support:
    types: Mapping[str, str] = field(
        default_factory=dict
    )  # a glob over the element types that it lacks -> why
    # An op that it lacks for some types only shows when the compiler meets it. A pattern for that one
    # diagnostic, unlike a rule about the program, hides no other failure.
    diagnostics: Mapping[str, str] = field(default_factory=dict)
    narrow_index: bool = (
        False  # whether `index` has 32 bits. Only the reference knows if a program needs more
    )

    def objection(self, job: Job) -> str | None:
        """Why the job is outside the claim, where that shows before compiling."""
        if not self.types:
            return None
        used: set[Type] = {port.type for port in (*job.entry.inputs, *job.entry.results)}
        ops = reachable([job.entry.function], job.entry.scopes)
        used.update(value.type for op in ops for value in (*op.operands, *op.results))
        for name in sorted(str(element) for element in map(_element, used) if element):
            for pattern, reason in self.types.items():
                if fnmatchcase(name, pattern):
                    return f"{name} is not supported: {reason}"
        return None

    def excused(self, outcome: Outcome) -> Outcome:
        """`outcome`, as `unsupported` if it is a failure at a known limit."""
        if outcome.verdict in (Verdict.COMPILE_ERROR, Verdict.CRASH):
            headline = "\n".join(outcome.message.splitlines()[:2])
            for pattern, reason in {**_RELEASE_LIMITS, **self.diagnostics}.items():
                if re.search(pattern, headline):
                    return replace(outcome, verdict=Verdict.UNSUPPORTED, message=f"{reason}\n{headline}")
        return outcome


def _element(type_: Type) -> ElementType | None:
    return None if isinstance(type_, OpaqueType) else element_of(type_)

"""The verdicts, their order of severity and their exit status."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """What a check concluded, mildest first. It is true only if it is a pass."""

    # What was not executed says nothing, so any executed check outranks it.
    UNSUPPORTED = "unsupported"
    COMPILED = "compiled"
    EXACT = "exact"
    ROUNDING = "rounding"
    INCONCLUSIVE = "inconclusive"
    INACCURATE = "inaccurate"
    SUSPECT = "suspect"
    TIMEOUT = "timeout"
    COMPILE_ERROR = "compile-error"
    CRASH = "crash"
    MISMATCH = "mismatch"

    def __bool__(self) -> bool:
        return self.passed

    @property
    def severity(self) -> int:
        return list(Verdict).index(self)

    @property
    def passed(self) -> bool:
        return self in (Verdict.EXACT, Verdict.ROUNDING)

    @property
    def failed(self) -> bool:
        """Whether the backend is at fault."""
        return self.severity > Verdict.INCONCLUSIVE.severity

    @property
    def wrong(self) -> bool:
        """Whether it failed by its result, and not by giving none."""
        return self in (Verdict.INACCURATE, Verdict.SUSPECT, Verdict.MISMATCH)

    @property
    def exit_status(self) -> int:
        return 0 if self.passed else 1 if self.failed else 3


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=lambda verdict: verdict.severity, default=Verdict.UNSUPPORTED)

"""What a backend claims to compute. A program outside that is `unsupported`, and not a finding."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from refinterp.backends.base import Backend


@dataclass(frozen=True)
class Claims:
    """`checking.excuses` applies it."""

    # From a glob over the element types that it lacks, to the reason.
    types: Mapping[str, str] = field(default_factory=dict)
    # An op that it lacks for some types only shows when the compiler meets it. A pattern for that one
    # diagnostic, unlike a rule about the program, hides no other failure.
    diagnostics: Mapping[str, str] = field(default_factory=dict)
    # Whether `index` has 32 bits. Only the reference knows if a program needs more.
    narrow_index: bool = False

    def limit_behind(self, message: str) -> str | None:
        """The reason, if the compiler's `message` is that of a limit which the backend has by design."""
        found = (why for pattern, why in self.diagnostics.items() if re.search(pattern, headline(message)))
        return next(found, None)


def headline(message: str) -> str:
    return "\n".join(message.splitlines()[:2])


def claims_of(backend: Backend) -> Claims:
    """A backend that has no `claims` claims everything."""
    return getattr(backend, "claims", Claims())

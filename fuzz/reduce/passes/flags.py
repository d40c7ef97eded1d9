"""Passes that leave out the compiler's flags, and the passes of a pipeline among them."""

import re
from collections.abc import Iterator, Sequence

from ..edits import Edit, Revision
from ..specimen import Specimen

# One pass with its options. The name of an op, before its parenthesis, is none.
_PASS = re.compile(r"(?<=[(,])\s*[\w-]+\s*(?:\{[^{}]*\})?\s*(?=[,)])")
_IDLE = re.compile(r"(?<=[(,])[\w.]+\(\)|(?<=[(,]),|,(?=\))")  # what the loss of a pass leaves behind


def drop_flags(specimen: Specimen) -> Iterator[Edit]:
    if len(specimen.flags) > 1:
        yield Edit(_drop_flags, specimen.flags)
    for flag in specimen.flags:
        yield Edit(_drop_flags, (flag,))


def _drop_flags(draft: Revision, *flags: str) -> None:
    draft.flags = tuple(flag for flag in draft.flags if flag not in flags)


def drop_passes(specimen: Specimen) -> Iterator[Edit]:
    """Keeps one pass of a pipeline, or else drops one."""
    for flag in specimen.flags:
        names = list(dict.fromkeys(_passes(flag)))
        for name in names if len(names) > 2 else ():
            yield Edit(_drop_passes, tuple(other for other in names if other != name))
        for name in reversed(names) if len(names) > 1 else ():
            yield Edit(_drop_passes, (name,))


def _drop_passes(draft: Revision, *names: str) -> None:
    def without(flag: str) -> str:
        flag, left = _PASS.sub(lambda one: "" if one[0] in names else one[0], flag), 1
        while left:
            flag, left = _IDLE.subn("", flag, count=1)
        return flag

    draft.flags = tuple(without(flag) if _passes(flag) else flag for flag in draft.flags)


def _passes(flag: str) -> list[str]:
    return _PASS.findall(flag) if flag.partition("=")[0].endswith("pass-pipeline") else []


def count(flags: Sequence[str]) -> int:
    """Of the flags and of the passes in them."""
    return sum(1 + len(_passes(flag)) for flag in flags)

"""Which finding a failure belongs to."""

from collections.abc import Iterable

from ..reduce import Signature
from ..reduce.signature import likeliest
from .records import Known
from .snapshot import Finding, Stage


def causes_of(findings: Iterable[Finding]) -> list[tuple[Finding, Signature]]:
    """What the baseline has explains nothing: a hit of the same cause that it lacks is a regression."""
    explaining = (one for one in findings if one.stage is not Stage.UNSORTED and not one.old)
    return [(one, cause) for one in explaining for cause in (one.signature, *one.variants)]


def home_of(
    signature: Signature, findings: Iterable[Finding], known: Known, *, old: bool = False
) -> Finding | None:
    """A known row is one finding. So is all that the baseline has at one site, since that is not reduced."""
    if row := known.row_of(signature):
        return next((one for one in findings if one.row == row), None)
    if old:
        return next((one for one in findings if one.old and one.signature.site == signature.site), None)
    return likeliest(causes_of(findings), signature)


def holder_of(signature: Signature, findings: Iterable[Finding]) -> Finding | None:
    """The finding that stands for the hits at this site until they are reduced."""
    unsorted = (one for one in findings if one.stage is Stage.UNSORTED)
    return next((one for one in unsorted if one.signature.site == signature.site), None)

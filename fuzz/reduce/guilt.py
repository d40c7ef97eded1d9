"""The pass or node at fault in a failure. A smaller program that fails in another shows another bug."""

from refinterp.backends import Backend
from refinterp.backends.offers import ShowsPasses, offers
from refinterp.blame.compiled import Depth, blame_check
from refinterp.blame.nodes import shows_nodes
from refinterp.blame.result import Blame
from refinterp.checking import Check
from refinterp.verdict import Verdict

from .signature import needs_blame


def blame_of(check: Check, backend: Backend) -> Blame | None:
    """A timeout is left alone: to look into one means to wait it out twice more."""
    if check.verdict is Verdict.TIMEOUT or not _can_tell(backend):
        return None
    return blame_check(check, backend, depth=Depth.REPLAY)


def blame_for_signature(check: Check, backend: Backend) -> Blame | None:
    """Only what the signature needs: nothing if the diagnostic will do, and no pattern for an error."""
    if not needs_blame(check) or not _can_tell(backend):
        return None
    if check.verdict is Verdict.COMPILE_ERROR:
        return blame_check(check, backend, depth=Depth.NAME, nodes=False)
    # If bisecting names a pass that no cause has, the case is reduced, and then blamed at leisure.
    return blame_check(check, backend, depth=Depth.REPLAY, patience=0)


def _can_tell(backend: Backend) -> bool:
    return offers(backend, ShowsPasses) or shows_nodes(backend)

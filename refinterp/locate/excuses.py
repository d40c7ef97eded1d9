"""The limits that a backend has by design. Past them a failure is `unsupported`, as it is in `check`."""

from refinterp.backends.base import Backend, Job
from refinterp.backends.iree import IreeBackend
from refinterp.checking.execution import NARROW_INDEX, index_is_too_narrow
from refinterp.oracle import Reference


def excuse(backend: Backend, reference: Reference) -> str | None:
    """Why the backend need not get this program right on these inputs, if it need not."""
    if index_is_too_narrow(backend, reference):
        return NARROW_INDEX
    return backend.objection(Job(reference.entry, ())) if isinstance(backend, IreeBackend) else None

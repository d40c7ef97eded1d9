"""The limits that a backend has by design. Past them a failure is `unsupported`, as it is in `check`."""

from refinterp.backends.base import Backend, Job
from refinterp.backends.iree import IreeBackend
from refinterp.backends.vulkan.software import SoftwareRunner
from refinterp.checking.doubts import doubt_about
from refinterp.checking.execution import NARROW_INDEX, index_is_too_narrow
from refinterp.checking.plan import call_for
from refinterp.oracle import Reference


def excuse(backend: Backend, reference: Reference) -> str | None:
    """Why the backend need not get this program right on these inputs, if it need not."""
    if index_is_too_narrow(backend, reference):
        return NARROW_INDEX
    return backend.objection(Job(reference.entry, ())) if isinstance(backend, IreeBackend) else None


def doubt_when_alone(backend: Backend, reference: Reference) -> str | None:
    """Why wrong outputs of this part would prove nothing. Only its own code can tell, so it runs alone."""
    runner = backend.runner if isinstance(backend, IreeBackend) else None
    if not (isinstance(runner, SoftwareRunner) and runner.stops_loops):
        return None
    [[outcome]] = backend.execute([Job(reference.entry, (call_for(reference),))])
    return doubt_about(outcome, reference)

"""What each form of entry is turned into."""

from collections.abc import Callable
from dataclasses import dataclass

from refinterp.backends.base import Call
from refinterp.backends.harness.caller import Caller


@dataclass(frozen=True)
class Subject:
    """The code under test, as private top-level ops, and the way to call it."""

    text: str
    write_call: Callable[[Caller, Call], None]
    notes: tuple[str, ...] = ()
    caller_name: str = "run"  # the compiler names the dispatches in a function after it
    inlined: bool = False  # whether a dispatch was rewritten as `flow.dispatch.workgroups`

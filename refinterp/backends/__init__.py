"""Backends compile a program and run it, and say what came out. They never judge it.

`registry` turns a SPEC into a `Backend`, and each compiler has a folder. `process` and `workers` keep a
compiler within limits, in scratch `folders`. `machine` tells this machine's trouble from the compiler's.
The names here are all that a plugin needs.
"""

from refinterp.backends.base import Backend, Call, Job, Outcome
from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.process import Limits
from refinterp.backends.registry import resolve

__all__ = ["Backend", "Call", "Choice", "Claims", "Job", "Limits", "Outcome", "resolve"]

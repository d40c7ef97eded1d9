"""Backends compile a program and run it, and say what came out. They never judge it.

`registry` turns a SPEC into a `Backend`. `iree` is the backend for everything that `iree-run-module` runs;
`cpu`, `vulkan` and `gpu` each describe a platform to it. `compiler`, `batching` and `runner` drive IREE's
tools, which `toolchains` finds and `process` keeps within limits. `machine` tells this machine's trouble
from theirs, and `paths` gives them paths that they can take. The names here are all that a plugin needs.
"""

from refinterp.backends.base import Backend, Call, Job, Outcome
from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.process import Limits
from refinterp.backends.registry import resolve

__all__ = ["Backend", "Call", "Choice", "Claims", "Job", "Limits", "Outcome", "resolve"]

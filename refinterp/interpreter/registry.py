"""Which function gives each op its meaning, which attributes it takes, and which ops have none on purpose."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import Any, TypeVar

Handler = TypeVar("Handler", bound=Callable[..., Any])
_DIALECTS = "refinterp.interpreter.dialects"


class Kind(Enum):
    """What a definition can be given."""

    ELEMENTWISE = "elementwise"  # scalars, lanes of scalars, or tensors of one shape
    LANES = "lanes"  # scalars or lanes of them, beside whole tensors that are the same in every lane
    WHOLE = "whole"  # only values as the IR types them: a body that holds one runs point by point


class Differing(Enum):
    """What a definition does with values that differ between the lanes of a parallel region."""

    NEVER = "never"  # it sees none: it is given lifted scalars if its `Kind` allows, or else lanes that agree
    TAKES = "takes"  # it takes those that have one shape in all lanes
    PASSES = "passes"  # it hands them on without looking


@dataclass(frozen=True)
class Definition:
    """`handler(op, *operands)`, or `handler(frame, op, *operands)`, gives a result or a sequence of them."""

    handler: Callable[..., Any]
    kind: Kind
    takes_frame: bool
    differing: Differing
    reads: frozenset[str]  # the attributes that it honours
    ignores: frozenset[str]  # those known to change no result


_DEFINITIONS: dict[str, Definition] = {}
_EXCLUSIONS: dict[str, str] = {}


def defines(
    *names: str,
    kind: Kind = Kind.WHOLE,
    frame: bool = False,
    differing: Differing = Differing.NEVER,
    reads: str = "",
    ignores: str = "",
) -> Callable[[Handler], Handler]:
    """`reads` and `ignores` name all of the ops' attributes, with spaces between. Any other is refused.

    Ops that share a function and differ in their attributes each get a decorator of their own.
    """
    attributes = frozenset(reads.split()), frozenset(ignores.split())

    def register(handler: Handler) -> Handler:
        for name in names:
            assert name not in _DEFINITIONS, f"{name} is defined twice"
            _DEFINITIONS[name] = Definition(handler, kind, frame, differing, *attributes)
        return handler

    return register


def elementwise(*names: str, reads: str = "") -> Callable[[Handler], Handler]:
    return defines(*names, kind=Kind.ELEMENTWISE, reads=reads)


def forwards(*names: str, ignores: str = "") -> None:
    """Ops whose results are their operands, and terminators, which hand theirs to the op around them."""
    defines(*names, kind=Kind.LANES, differing=Differing.PASSES, ignores=ignores)(
        lambda op, *operands: operands
    )


def excludes(reason: str, *names: str) -> None:
    _EXCLUSIONS.update(dict.fromkeys(names, reason))


@cache
def _load(dialect: str | None) -> None:
    """Import the module named after a dialect. Any other dialect is IREE's. None is all of them."""
    modules = [module.name for module in pkgutil.iter_modules(importlib.import_module(_DIALECTS).__path__)]
    for name in modules if dialect is None else [dialect if dialect in modules else "iree"]:
        importlib.import_module(f"{_DIALECTS}.{name}")


def find(name: str) -> Definition | None:
    for dialect in (name.partition(".")[0], "iree"):
        if name not in _DEFINITIONS:
            _load(dialect)
    return _DEFINITIONS.get(name)


def definitions() -> Mapping[str, Definition]:
    _load(None)
    return _DEFINITIONS


def exclusions() -> Mapping[str, str]:
    """The reason for each op that is left out on purpose."""
    _load(None)
    return _EXCLUSIONS

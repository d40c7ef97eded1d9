"""The calls into MLIR's parser and verifier."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from iree.compiler import ir

_INDEX_OP = re.compile(rb'index\.(?<=[ "=]index\.)')
_SHARED_ROOM = 1 << 20
# A context remembers these by name, so one text would change what another means.
_NAMED_IN_A_CONTEXT = re.compile(rb"dense_resource|_resources|struct\s*<|distinct")
_ITERATORS = re.compile(r"(linalg\.generic\s*\{[^{}]*?iterator_types\s*=\s*\[)([^\]]*)")
_ITERATOR = re.compile(r'(?<![^\s,])(?:#linalg\.iterator_type<(\w+)>|[^\s,"]+(?![^\s,]))')


class ParseError(Exception):
    """MLIR's first complaint about a text. The line counts from the start of that text."""

    def __init__(self, message: str, line: int | None) -> None:
        super().__init__(message)
        self.line = line


@contextmanager
def mlir_context(earlier: Any = None) -> Iterator[Any]:
    """A fresh, single-threaded context that loads dialects as it meets them; or else the `earlier` one.

    While it is open the bindings do not import their Python wrapper for each dialect, which takes
    longer than all the rest of a small run.
    """
    prefixes = ir._globals.dialect_search_modules
    ir._globals.dialect_search_modules = []
    try:
        with earlier or ir.Context(load_on_create_dialects=[]) as context, ir.Location.unknown():
            context.enable_multithreading(False)
            yield context
    finally:
        if prefixes:
            ir._globals.dialect_search_modules = prefixes


class _Shared(threading.local):
    context: Any = None
    room = 0  # bytes of text that it may still take, since it never frees what it has interned


_shared = _Shared()


@contextmanager
def context_for(source: bytes) -> Iterator[Any]:
    """To read or edit a text in. Small ones share a context, whose dialects cost more than their ops."""
    if len(source) > _SHARED_ROOM // 8 or _NAMED_IN_A_CONTEXT.search(source):
        with mlir_context() as context:
            yield context
        return
    if _shared.room < len(source):
        _shared.context, _shared.room = None, _SHARED_ROOM
    _shared.room -= len(source)
    with mlir_context(_shared.context) as _shared.context:
        yield _shared.context


def with_safe_iterators(code: str) -> str:
    """Quotes the iterators of each `linalg.generic`, whose parser takes them for strings unchecked."""

    def quote(match: re.Match[str]) -> str:
        return match[1] + _ITERATOR.sub(lambda item: f'"{item[1] or item[0]}"', match[2])

    return _ITERATORS.sub(quote, code)


def parse_module(source: str | bytes) -> Any:
    """The verified module, in the context that is open."""
    if _INDEX_OP.search(source.encode() if isinstance(source, str) else source):
        ir.Context.current.dialects["transform"]  # IREE has `index` only as a dialect that this one needs
    try:
        return ir.Module.parse(source)
    except ir.MLIRError as error:
        if not error.error_diagnostics:
            raise ParseError(str(error), None) from None
        first = error.error_diagnostics[0]
        place = position(ir.Location.from_attr(first.location.attr))  # a diagnostic's own has no subclass
        raise ParseError(first.message, place[0] if place else None) from None


def position(location: Any) -> tuple[int, int] | None:
    """The line and column in the parsed text, both from 1."""
    if isinstance(location, ir.FileLineColLoc) and location.start_line > 0:
        return location.start_line, location.start_col
    return None

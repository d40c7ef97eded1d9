"""The properties of an op that MLIR's bindings do not show as attributes.

Some are stored as plain C++ values. Others are written in the text, and dropped by the parser without a word
because the op has no such property.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from iree.compiler import ir

_HEAD = re.compile(rb'"?[\w.]+"?\s*(?:\([^)]*\)\s*(?:\[[^\]]*\]\s*)?)?<\s*\{')
_SPACE = rb"(?:\s|//[^\n]*)*+"
_KEY = re.compile(_SPACE + rb'"?([\w.$]+)"?')
_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|//[^\n]*|dense<[^>]*+>|->|[<>]=|([(\[{<])|([>}\])])|(,)')


def written_names(text: bytes, start: int) -> Iterator[str]:
    """The keys in the `<{...}>` of the op whose name begins at `start`."""
    return (name for name, _ in _entries(text, start))


def stored_natively(op: Any) -> dict[str, Any]:
    """Such properties of `op`, each as the attribute that the generic form prints for it."""
    if not (names := _native_names(op.name)):
        return {}
    # Printing an op where it stands would number every value in its function.
    text = _printed(op.clone(ip=False))
    return {
        name: ir.Attribute.parse(f"{{{text[span].decode()}}}")[name]
        for name, span in _entries(text, text.index(b'"'))
        if name in names
    }


@cache
def _native_names(name: str) -> frozenset[str]:
    blank = ir.Operation.create(name, loc=ir.Location.unknown(), ip=False)
    shown = set(blank.attributes)
    return frozenset(written_names(_printed(blank), 0)) - shown


def _printed(detached: Any) -> bytes:
    text: bytes = detached.operation.get_asm(
        binary=True, print_generic_op_form=True, skip_regions=True, large_elements_limit=0
    )
    detached.operation.erase()
    return text


def _entries(text: bytes, start: int) -> Iterator[tuple[str, slice]]:
    if not (head := _HEAD.match(text, start)):
        return
    depth, start = 0, head.end()
    for token in _TOKEN.finditer(text, start):
        depth += bool(token[1]) - bool(token[2])
        if depth < 0 or (depth == 0 and token[3]):
            if key := _KEY.match(text, start, token.start()):
                yield key[1].decode(), slice(start, token.start())
            start = token.end()
        if depth < 0:
            return

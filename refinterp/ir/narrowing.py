"""An entry without the rest of its file, so that checking each of many costs only its own share."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from refinterp.ir.blobs import blob_section, resources_named, split_blobs
from refinterp.ir.dataflow import members, reachable
from refinterp.ir.lexical import unquoted
from refinterp.ir.nodes import Block, Region
from refinterp.ir.parser import mlir_context, parse_module
from refinterp.ir.program import Entry

_FEW = 32  # top-level ops, which cost less to carry along than to print
_SYMBOL = re.compile(r'@([\w$.-]+|"[^"\n]*")')


@dataclass(frozen=True)
class _Printed:
    head: str  # what opens the module, and any around it
    ops: list[str]
    tail: str
    blobs: Mapping[str, memoryview]


def narrowed(entry: Entry) -> Entry:
    """`entry` in a module of only what it names, directly or not, and the initializers."""
    path, depth = (*entry.scopes, entry.function), 0
    while path[depth + 1].name == "builtin.module" and len(members(path[depth]).positions) == 1:
        depth += 1
    module = path[depth]
    inside = members(module)
    if len(inside.positions) <= _FEW:
        return entry
    roots = [path[depth + 1], *inside.unnamed]
    if 2 * sum(op in inside.positions for op in reachable(roots, [module])) > len(inside.positions):
        return entry
    printed = _printed(entry.text, depth)
    if len(printed.ops) != len(inside.positions):  # some op's own syntax has lines at the top level
        return entry
    # The text decides, since a symbol may also be named deep inside an attribute.
    kept = set(roots)
    pending = [printed.head, *(printed.ops[inside.positions[op]] for op in kept)]
    while pending:
        for op in filter(None, map(inside.symbols.get, map(unquoted, _SYMBOL.findall(pending.pop())))):
            if op not in kept:
                kept.add(op)
                pending.append(printed.ops[inside.positions[op]])
    ops = tuple(sorted(kept, key=inside.positions.__getitem__))
    code = "".join([printed.head, *(printed.ops[inside.positions[op]] for op in ops), printed.tail])
    blobs = {name: printed.blobs[name] for name in sorted(resources_named(code)) if name in printed.blobs}
    scopes = list(entry.scopes)
    for level in reversed(range(depth + 1)):
        scopes[level] = replace(scopes[level], regions=(Region((Block((), ops),)),))
        ops = (scopes[level],)
    return replace(entry, scopes=tuple(scopes), text=code + blob_section(blobs), is_narrowed=True)


@lru_cache(maxsize=1)  # the entries of one file come one after another
def _printed(text: str, depth: int) -> _Printed:
    code, blobs = split_blobs(text, "the program")
    with mlir_context():
        module = parse_module(code.encode(errors="replace"))
        whole = str(module.operation.get_asm(use_local_scope=True, assume_verified=True))
    body, *closing = whole.rstrip().rsplit("\n", depth + 1)
    head, *ops = re.split(rf"(?m)^(?={'  ' * (depth + 1)}[^\s}}])", body + "\n")
    return _Printed(head, ops, "\n".join([*closing, ""]), blobs)

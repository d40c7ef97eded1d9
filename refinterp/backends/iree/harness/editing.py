"""An entry's text, parsed again so that ops can be added, removed and printed. No pass is run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

from iree.compiler import ir

from refinterp.backends.iree.harness.encodings import without_encodings
from refinterp.ir import dataflow
from refinterp.ir.blobs import blob_section, resources_named, split_blobs
from refinterp.ir.nodes import Operation
from refinterp.ir.parser import parse_module
from refinterp.ir.program import Entry

LiveOp: TypeAlias = Any  # an `ir.Operation`

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_NAME = r"[\w$.\-]+"
_SYMBOL = re.compile(rf"@({_NAME}|{_STRING})|{_STRING}")
_RESOURCE = re.compile(rf"(?<=dense_resource<)({_NAME}|{_STRING})")
_ENCODING_OPS = {"iree_encoding.set_encoding", "iree_encoding.unset_encoding", "flow.tensor.encode"}


@dataclass(frozen=True)
class Editable:
    """Valid inside the `ir.Context` that it was parsed in."""

    module: Any  # owns the ops
    function: LiveOp
    scopes: tuple[LiveOp, ...]  # as `Entry.scopes`
    twins: dict[Operation, LiveOp]  # of each op in the function


def parse(entry: Entry, suffix: str, *, drop_encodings: bool = False) -> Editable:
    """Parse `entry` without its resource blobs, whose names get `suffix`."""
    text = split_blobs(entry.text, entry.name)[0]
    module = parse_module(_RESOURCE.sub(lambda name: _suffixed(name[1], suffix), text))
    inner = list(entry.function.walk())
    if drop_encodings:
        for op in list(walk(module.operation)):
            if op.name in _ENCODING_OPS:
                bypass(op)
        inner = [op for op in inner if op.name not in _ENCODING_OPS]
        generic = module.operation.get_asm(print_generic_op_form=True, use_local_scope=True)
        module = parse_module(without_encodings(generic))
    path = [module.operation]
    for parent, child in pairwise([*entry.scopes, entry.function]):
        path.append(children(path[-1])[list(dataflow.children(parent)).index(child)])
    return Editable(module, path[-1], tuple(path[:-1]), dict(zip(inner, walk(path[-1]), strict=True)))


def children(op: LiveOp) -> list[LiveOp]:
    return [child.operation for region in op.regions for block in region for child in block]


def walk(op: LiveOp) -> Iterator[LiveOp]:
    yield op
    for child in children(op):
        yield from walk(child)


def insert_before(
    op: LiveOp, name: str, operands: Sequence[Any], results: Sequence[Any], **attributes: Any
) -> LiveOp:
    place = ir.InsertionPoint(op)
    return ir.Operation.create(name, results, operands, attributes, loc=op.location, ip=place).operation


def bypass(op: LiveOp, values: Sequence[Any] | None = None) -> None:
    """Remove `op`. Its users get `values`, by default its first operands."""
    for result, value in zip(op.results, op.operands if values is None else values, strict=False):
        result.replace_all_uses_with(value)
    op.erase()


def discard(op: LiveOp, names: Iterable[str]) -> bool:
    """Remove the named attributes, and say whether there were any."""
    present = [name for name in names if name in op.attributes]
    for name in present:
        del op.attributes[name]
    return bool(present)


def set_signature(function: LiveOp, results: Sequence[Any]) -> None:
    """Make the function's type that of its entry block and `results`."""
    arguments = [argument.type for argument in function.regions[0].blocks[0].arguments]
    function.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(arguments, results))


def name_of(op: LiveOp) -> str:
    return str(op.attributes["sym_name"].value)


def symbol(name: str) -> str:
    return str(ir.FlatSymbolRefAttr.get(name))


def printed(op: LiveOp, **options: Any) -> str:
    # To print a global where it stands, MLIR would number every value in the module.
    copy = op.clone(ip=False).operation if op.name.endswith(".global") else None
    text = str((op if copy is None else copy).get_asm(use_local_scope=True, assume_verified=True, **options))
    if copy is not None:
        copy.erase()
    return text.strip()


def symbols_in(op: LiveOp) -> set[str]:
    text = printed(op, large_elements_limit=16)
    return {match[0] for match in _SYMBOL.finditer(text) if match[1]}


def needed_by(function: LiveOp) -> list[LiveOp]:
    """`function`, the symbols beside it that it reaches, and the initializers, in their order."""
    siblings = children(function.parent.operation)
    named = {symbol(name_of(op)): op for op in siblings if "sym_name" in op.attributes}
    pending = [function, *(op for op in siblings if op.name == "util.initializer")]
    needed = set(pending)
    while pending:
        reached = {named[name] for name in symbols_in(pending.pop()) if name in named} - needed
        needed |= reached
        pending += reached
    return [op for op in siblings if op in needed]


def _suffixed(name: str, suffix: str) -> str:
    return f'{name[:-1]}{suffix}"' if name.endswith('"') else name + suffix


def with_symbols_suffixed(text: str, suffix: str, *, keep: Sequence[str] = ()) -> str:
    def renamed(match: re.Match[str]) -> str:
        return match[0] if match[1] is None or match[1] in keep else _suffixed(match[0], suffix)

    return _SYMBOL.sub(renamed, text) if suffix else text


def blobs_for(text: str, entry: Entry, suffix: str) -> str:
    """The section that holds the resources which `text`, an edit of `entry`, still names."""
    used = resources_named(text)
    blobs = split_blobs(entry.text, entry.name)[1] if used else {}
    return blob_section({name + suffix: blob for name, blob in blobs.items() if name + suffix in used})

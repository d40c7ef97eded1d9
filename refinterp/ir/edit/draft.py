"""An entry as live ops, each paired with its frozen twin."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeAlias

from iree.compiler import ir

from refinterp.ir import dataflow, load
from refinterp.ir.blobs import resources_named, split_blobs, with_blobs
from refinterp.ir.convert import CACHED_MAPS
from refinterp.ir.edit import ops
from refinterp.ir.edit.ops import EditError, LiveOp
from refinterp.ir.named_ops import has_implied_body
from refinterp.ir.nodes import Operation, Value
from refinterp.ir.parser import context_for, parse_module
from refinterp.ir.program import Entry

Node: TypeAlias = Operation | Value


class LiveModule:
    """It lasts as long as the `context_for` its text. In another, MLIR may rename a resource that it has met.

    MLIR never sees the blobs of the resources.
    """

    def __init__(self, text: str) -> None:
        code, self.blobs = split_blobs(text, "the program")
        self._owner = parse_module(code.encode(errors="replace"))
        self.module: LiveOp = self._owner.operation

    def keep_only(self, kept: list[LiveOp]) -> None:
        """Makes these ops, from any depth, the whole module."""
        for op in kept:
            ops.move(op, ops.body(self.module))
        for op in ops.children(self.module)[: -len(kept)]:
            op.erase()
        ops.discard(self.module, list(self.module.attributes))

    def add_suffix(self, suffix: str) -> None:
        """To every symbol and resource, so that the module can be joined with others."""
        ops.rename_symbols(self.module, lambda name: name + suffix)
        self.blobs = {name + suffix: blob for name, blob in self.blobs.items()}
        uses = [
            (op, name, attribute)
            for op in ops.walk(self.module)
            for name, attribute in ops.attributes(op).items()
            # The bindings give a resource no class of its own. Printing a dense constant would be slow.
            if type(attribute) is ir.Attribute and str(attribute).startswith("dense_resource<")
        ]
        # Once for each resource, or MLIR would number the new names.
        renamed = {old: _with_suffix(old, suffix) for old in {old for _, _, old in uses}}
        for op, name, old in uses:
            op.attributes[name] = renamed[old]

    def text(self) -> str:
        """Raises `EditError` unless the module verifies."""
        for op in ops.walk(self.module):
            ops.discard(op, [CACHED_MAPS])
        try:
            self.module.verify()
        except ir.MLIRError as error:
            raise EditError(str(error)) from None
        return module_text(self.module, self.blobs)


class Draft(LiveModule):
    """`draft[node]` is the live twin of an op or a value of the entry, or of what the entry needs."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(entry.text)
        self.entry = entry
        self.twins: dict[Node, Any] = {entry.scopes[0]: self.module}
        for scope, inner in pairwise(entry.scopes):
            self.twins[inner] = ops.children(self[scope])[dataflow.members(scope).positions[inner]]
        scope = entry.scopes[-1]
        siblings = dict(zip(dataflow.children(scope), ops.children(self[scope]), strict=True))
        self.needed = dataflow.needed_by(entry.function, scope)
        for op in self.needed:
            self.twins.update(paired(op, siblings[op]))
        self.function: LiveOp = self[entry.function]

    def __getitem__(self, node: Node) -> Any:
        return self.twins[node]

    def operations(self) -> list[Operation]:
        """The frozen ops that have a twin."""
        return [node for node in self.twins if isinstance(node, Operation)]

    def frozen(self) -> Entry:
        """The entry as it now is."""
        return load(self.text().encode()).entry(ops.name_of(self.function))


@contextmanager
def editing(entry: Entry) -> Iterator[Draft]:
    with context_for(entry.text.encode(errors="replace")):
        yield Draft(entry)


def paired(op: Operation, live: LiveOp) -> Iterator[tuple[Node, Any]]:
    """Each op and value of `op` with its twin, but for the bodies that the name of an op stands for."""
    yield op, live
    yield from zip(op.results, live.results, strict=True)
    if op.regions and not has_implied_body(op):
        blocks = (block for region in op.regions for block in region.blocks)
        for block, live_block in zip(blocks, ops.blocks(live), strict=True):
            yield from zip(block.arguments, live_block.arguments, strict=True)
            for child, live_child in zip(block.operations, live_block, strict=True):
                yield from paired(child, live_child.operation)


def module_text(module: LiveOp, blobs: Mapping[str, memoryview]) -> str:
    """With the blobs that it names, and without a `module` around it that says nothing."""
    inside = ops.children(module)
    is_needed = len(module.attributes) or any(op.name == "builtin.module" for op in inside)
    return with_blobs("".join(ops.printed(op) + "\n" for op in ([module] if is_needed else inside)), blobs)


def _with_suffix(resource: Any, suffix: str) -> Any:
    (name,) = resources_named(str(resource))
    return ir.Attribute.parse(f'dense_resource<"{name}{suffix}"> : {resource.type}')

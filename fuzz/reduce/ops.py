"""The ops of a program, which tell two bugs of one pass apart.

A reduced program keeps the ops that its bug needs, so every hit of that bug has them too, among others.
"""

import re
from collections.abc import Iterator

from refinterp.ir.dataflow import children, reachable
from refinterp.ir.named_ops import has_implied_body
from refinterp.ir.nodes import Operation
from refinterp.ir.program import Entry
from refinterp.ir.types import FloatType, IntType, OpaqueType, element_of

REDUCTION = "reduction"  # however it is spelled
ADDITIONS = frozenset({"arith.addf", "arith.addi"})  # the reducer puts one wherever any op would do
NEGATIVE_ZERO = "constant -0.0"  # it equals another constant, so it can be lost with no op at fault
NARROW = {IntType: "narrow integer", FloatType: "narrow float"}  # the reducer widens all that it can

# These only carry values to and from the ops that compute.
_CARRIERS = re.compile(
    r"(builtin|func|util|flow|stream|hal|iree_tensor_ext|iree_codegen|affine|check)\..*"
    r"|.*\.(yield|return|constant|const|const_shape|Constant|Absent)|tensor\.(empty|dim|cast)|linalg\.fill"
)


def ops_of(entry: Entry) -> frozenset[str]:
    if entry.imported and entry.imported.text:  # the model's own ops say more than what they were imported as
        return frozenset(re.findall(r"\btorch\.(?:aten\.\w+|overwrite)", entry.imported.text))
    ops = list(reachable([entry.function], entry.scopes))
    named = {inner for op in ops if _is_named_reduction(op) for inner in children(op)}
    return frozenset(name for op in ops if op not in named for name in _names(op))


def needed(ops: frozenset[str]) -> frozenset[str]:
    """Those of a reduced program, without what the reducer may have put there."""
    return ops - ADDITIONS if ops - ADDITIONS - set(NARROW.values()) else ops


def _names(op: Operation) -> Iterator[str]:
    types = [value.type for value in (*op.operands, *op.results) if not isinstance(value.type, OpaqueType)]
    only_sizes = op.name.startswith("arith.") and any(str(type_) == "index" for type_ in types)
    if op.name == "arith.constant" and str(op.attributes["value"]) == "-0.0":
        yield NEGATIVE_ZERO
    if _CARRIERS.fullmatch(op.name) or only_sizes:
        return
    for element in map(element_of, types):
        if isinstance(element, IntType | FloatType) and 1 < element.width < 32:
            yield NARROW[IntType if isinstance(element, IntType) else FloatType]
    if _reduces(op):
        yield REDUCTION
    # What any other loop nest computes is in its body.
    if _is_named_reduction(op) or not (op.name.startswith("linalg.") and op.regions):
        yield op.name


def _reduces(op: Operation) -> bool:
    maps = op.attributes.get("indexing_maps") if op.name.startswith("linalg.") else None
    return bool(maps) and len(maps[-1].used_dims) < maps[-1].dims  # type: ignore[index]


def _is_named_reduction(op: Operation) -> bool:
    return has_implied_body(op) and _reduces(op)

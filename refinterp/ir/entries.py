"""Which functions of a module are its entries: the ones that a user means by the file."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from refinterp.errors import InputError
from refinterp.ir.dataflow import Dataflow, children, operand_groups
from refinterp.ir.nodes import Operation, Symbol
from refinterp.ir.program import Entry, Form
from refinterp.ir.signatures import signature

_FUNCTIONS = ("func.func", "util.func")
_EXECUTABLES = ("flow.executable", "stream.executable", "hal.executable", "hal.executable.source")
_CONTAINERS = ("builtin.module", "hal.executable.variant", *_EXECUTABLES)


class _Standing(IntEnum):
    """A module's entries are its functions of the best standing. The others run only by name."""

    PUBLIC = 0
    PRIVATE = 1
    INTERNAL = 2  # called or dispatched by another function


@dataclass(frozen=True)
class Selection:
    entries: list[Entry]
    others: list[Entry]
    refusals: list[InputError]  # why functions that would be entries are not


def select_entries(module: Operation, text: str) -> Selection:
    functions = [(op, scopes) for op, scopes in _functions(module, ()) if not _is_benchmark(op)]
    referenced = {
        name for op, _ in functions for name in _references(op) if name != op.attributes["sym_name"]
    }
    exports, constants = cache(_exports), _push_constants(module)
    standings = {op: _standing(op, scopes, referenced, exports) for op, scopes in functions}
    best = min(standings.values(), default=_Standing.PUBLIC)
    entries: list[Entry] = []
    others: list[Entry] = []
    refusals = []
    for function, scopes in functions:
        name = function.attributes["sym_name"]
        try:
            found = signature(function, scopes, constants.get(name, {}))
        except InputError as error:
            if standings[function] == best:
                refusals.append(error)
            continue
        entry = Entry(name, found.form, function, scopes, found.inputs, found.results, text)
        (entries if standings[function] == best else others).append(entry)
    if not entries:  # host code that is lowered past tensors cannot be run, but its dispatches can
        entries = [entry for entry in others if entry.form is not Form.FUNCTION]
        others = [entry for entry in others if entry.form is Form.FUNCTION]
    return Selection(entries, others, refusals)


def _functions(
    op: Operation, scopes: tuple[Operation, ...]
) -> Iterator[tuple[Operation, tuple[Operation, ...]]]:
    if op.name in _FUNCTIONS and op.regions[0].blocks:
        yield op, scopes
    elif op.name in _CONTAINERS:
        for child in children(op):
            yield from _functions(child, (*scopes, op))


def _is_benchmark(function: Operation) -> bool:
    reflection = function.attributes.get("iree.reflection")
    return isinstance(reflection, dict) and reflection.get("iree.benchmark") == "dispatch"


def _references(function: Operation) -> Iterator[str]:
    """The functions that `function` calls or dispatches."""
    for op in function.walk():
        for symbol in (op.attributes.get("callee"), *op.attributes.get("entry_points", ())):
            if isinstance(symbol, Symbol):
                yield symbol.path[-1]


def _exports(executable: Operation) -> Mapping[tuple[str, ...], set[str]]:
    """The names under which each function is exported, by the function's symbol."""
    names = defaultdict(set)
    for op in children(executable):
        if op.name.endswith(".export"):
            name = op.attributes["sym_name"]
            names[op.attributes.get("function_ref", Symbol((name,))).path].add(name)
    return names


def _standing(
    function: Operation,
    scopes: tuple[Operation, ...],
    referenced: set[str],
    exports_of: Callable[[Operation], Mapping[tuple[str, ...], set[str]]],
) -> _Standing:
    name = function.attributes["sym_name"]
    if len(scopes) > 1 and scopes[-2].name != "builtin.module":
        exports = exports_of(scopes[-2]).get((name,), set())
        if exports & referenced or (not exports and name in referenced):
            return _Standing.INTERNAL
        return _Standing.PUBLIC if exports else _Standing.PRIVATE
    if function.attributes.get("sym_visibility", "public") != "public":
        return _Standing.INTERNAL if name in referenced else _Standing.PRIVATE
    return _Standing.INTERNAL if name.endswith("$async") and name in referenced else _Standing.PUBLIC


def _push_constants(module: Operation) -> dict[str, dict[int, int]]:
    """For each export, the constants, by ordinal, with which a `_benchmark.mlir` file first dispatches it."""
    found: dict[str, dict[int, int]] = {}
    for host in filter(_is_benchmark, children(module)):
        flow = Dataflow(host)
        if dispatch := next((op for op in flow.operations if op.name == "hal.command_buffer.dispatch"), None):
            *_, constants, _buffers, _offsets, _lengths = operand_groups(dispatch)
            numbers = {
                n: number for n, number in enumerate(map(flow.constant, constants)) if number is not None
            }
            for value in (value for op in flow.operations for value in op.attributes.values()):
                if isinstance(value, Symbol):
                    found.setdefault(value.path[-1], numbers)
    return found

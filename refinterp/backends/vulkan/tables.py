"""Letting a shader's copies of one constant table share a variable.

For each lookup in a constant tensor, IREE stores the whole tensor in a new variable. Mesa's optimizer
stalls on those stores: 64 lookups in 128 weights were not built after 90 CPU seconds. Nothing else
is ever written to those variables, so one of them can stand for all, and no value changes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

_HEADER = re.compile(rb"\x03\x02\x23\x07\x00[\x00-\x06]\x01\x00")  # SPIR-V's magic number and version
_HEADER_WORDS = 5
_HARMLESS = 1024  # stored elements in a function. Below this, a shader is left exactly as it is


class _Op(IntEnum):
    CONSTANT_COMPOSITE = 44
    FUNCTION = 54
    FUNCTION_END = 56
    VARIABLE = 59
    LOAD = 61
    STORE = 62
    ACCESS_CHAIN = 65


_FEWEST_WORDS: dict[int, int] = {_Op.LOAD: 4, _Op.STORE: 3, _Op.ACCESS_CHAIN: 4}


def share_tables(module: bytearray) -> bool:
    """Edits each shader that `module` holds, in place and at the same size. Says whether any changed."""
    changed = False
    for start in [header.start() for header in _HEADER.finditer(module)]:
        words = memoryview(module)[start : len(module) - (len(module) - start) % 4].cast("I")
        changed |= _share_in_shader(list(_instructions(words)))
    return changed


def _instructions(words: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Opcodes and operands, to the end of the last function: the shader does not say its own length."""
    at, previous = _HEADER_WORDS, None
    while at < len(words):
        size, opcode = divmod(words[at], 1 << 16)
        well_formed = _FEWEST_WORDS.get(opcode, 1) <= size <= len(words) - at
        if not well_formed or (previous == _Op.FUNCTION_END and opcode != _Op.FUNCTION):
            return
        yield opcode, words[at + 1 : at + size]
        at, previous = at + size, opcode


def _share_in_shader(instructions: list[tuple[int, memoryview]]) -> bool:
    sizes: dict[int, int] = {}
    changed, first = False, 0
    for number, (opcode, operands) in enumerate(instructions):
        if opcode == _Op.CONSTANT_COMPOSITE and len(operands) > 2:
            sizes[operands[1]] = len(operands) - 2
        elif opcode == _Op.FUNCTION:
            first = number
        elif opcode == _Op.FUNCTION_END:
            changed |= _share_in_function(instructions[first:number], sizes)
    return changed


def _share_in_function(body: list[tuple[int, memoryview]], sizes: dict[int, int]) -> bool:
    copies = _copies(body, sizes)
    if sum(sizes[table] * (len(variables) - 1) for table, variables in copies.items()) < _HARMLESS:
        return False
    shared = {variable: variables[0] for variables in copies.values() for variable in variables}
    for opcode, operands in body:
        if opcode in (_Op.STORE, _Op.ACCESS_CHAIN):
            place = 0 if opcode == _Op.STORE else 2
            operands[place] = shared.get(operands[place], operands[place])
    return True


def _copies(body: list[tuple[int, memoryview]], sizes: dict[int, int]) -> dict[int, list[int]]:
    """For each table, the variables that are given it whole, and otherwise only have elements loaded."""
    roots: dict[int, int] = {}  # from a pointer to the variable that it points into
    stored: defaultdict[int, set[int | None]] = defaultdict(set)  # None stands for any other use
    for opcode, operands in body:
        if opcode == _Op.VARIABLE and len(operands) == 3:
            roots[operands[1]] = operands[1]
        elif opcode == _Op.ACCESS_CHAIN and operands[2] in roots:
            roots[operands[1]] = roots[operands[2]]
        elif opcode == _Op.STORE and roots.get(operands[0]) == operands[0] and operands[1] in sizes:
            stored[operands[0]].add(operands[1])
        elif opcode != _Op.LOAD or roots.get(operands[2]) == operands[2]:
            for word in roots.keys() & operands.tolist():
                stored[roots[word]].add(None)
    copies = defaultdict(list)
    for variable, (table, *others) in stored.items():
        if table is not None and not others:
            copies[table].append(variable)
    return copies

"""Finding the SPIR-V shaders in a compiled module, as views through which their words can be edited."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import TypeAlias

_HEADER = re.compile(rb"\x03\x02\x23\x07\x00[\x00-\x06]\x01\x00")  # SPIR-V's magic number and version
_HEADER_WORDS = 5

Instruction: TypeAlias = tuple[int, memoryview]  # the opcode and the operands


class Op(IntEnum):
    EXT_INST = 12
    TYPE_INT = 21
    CONSTANT = 43
    CONSTANT_COMPOSITE = 44
    FUNCTION = 54
    FUNCTION_END = 56
    VARIABLE = 59
    LOAD = 61
    STORE = 62
    ACCESS_CHAIN = 65
    I_ADD = 128
    U_LESS_THAN = 176
    S_LESS_THAN = 177
    ATOMIC_AND = 240
    ATOMIC_OR = 241
    PHI = 245
    LOOP_MERGE = 246
    LABEL = 248
    BRANCH_CONDITIONAL = 250


_FEWEST_WORDS: dict[int, int] = {
    Op.LABEL: 2,
    Op.STORE: 3,
    **dict.fromkeys((Op.TYPE_INT, Op.CONSTANT, Op.LOAD, Op.ACCESS_CHAIN), 4),
    **dict.fromkeys((Op.LOOP_MERGE, Op.BRANCH_CONDITIONAL), 4),
    **dict.fromkeys((Op.EXT_INST, Op.I_ADD, Op.U_LESS_THAN, Op.S_LESS_THAN, Op.PHI), 5),
    **dict.fromkeys((Op.ATOMIC_AND, Op.ATOMIC_OR), 7),
}


def shaders(module: bytearray) -> Iterator[list[Instruction]]:
    for start in [header.start() for header in _HEADER.finditer(module)]:
        words = memoryview(module)[start : len(module) - (len(module) - start) % 4].cast("I")
        yield list(_instructions(words))


def _instructions(words: memoryview) -> Iterator[Instruction]:
    """To the end of the last function: the shader does not say its own length."""
    at, previous = _HEADER_WORDS, None
    while at < len(words):
        size, opcode = divmod(words[at], 1 << 16)
        well_formed = _FEWEST_WORDS.get(opcode, 1) <= size <= len(words) - at
        if not well_formed or (previous == Op.FUNCTION_END and opcode != Op.FUNCTION):
            return
        yield opcode, words[at + 1 : at + size]
        at, previous = at + size, opcode

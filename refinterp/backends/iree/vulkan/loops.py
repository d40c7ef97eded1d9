"""How often one thread of a shader may go round its loops, read from the SPIR-V.

The figure errs on the high side. It is there to tell when a driver that counts those rounds may have
stopped the thread early.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from refinterp.backends.base import Extent
from refinterp.backends.iree.vulkan.spirv import Instruction, Op, shaders

_MINIMA = (38, 39)  # UMin and SMin, in GLSL.std.450
_LESS_THAN = (Op.U_LESS_THAN, Op.S_LESS_THAN)
_ARITHMETIC = (Op.CONSTANT, Op.EXT_INST, Op.I_ADD, Op.PHI, *_LESS_THAN)


@dataclass(frozen=True)
class _Loop:
    exit: int  # the label that follows it
    end: int | None  # None unless a constant bounds it
    step: int


_Nest: TypeAlias = tuple[_Loop, ...]  # a loop, behind the loops that it lies in


@dataclass(frozen=True)
class Loops:
    functions: tuple[tuple[_Nest, ...], ...]  # those that have any

    @classmethod
    def of(cls, module: bytearray) -> "Loops":
        return cls(tuple(tuple(nests) for shader in shaders(module) for nests in _nests(shader) if nests))

    def most_rounds(self, extent: Extent) -> float:
        """In the worst function."""
        return max((sum(_rounds(nest, extent) for nest in nests) for nests in self.functions), default=0)


def _rounds(nest: _Nest, extent: Extent) -> float:
    """Of the innermost loop. The test that ends a loop counts as a round."""
    if extent.endless:
        return math.inf
    fixed = math.prod(math.ceil(loop.end / loop.step) + 1 for loop in nest if loop.end is not None)
    steps = [loop.step for loop in nest if loop.end is None]
    merged = extent.largest / math.prod(steps) + 2 if steps else 1  # the compiler may merge dimensions
    return fixed * max(merged, math.prod(extent.longest / step + 2 for step in steps))


class _Values:
    def __init__(self, shader: list[Instruction]) -> None:
        self._made = {(words[1], opcode): words[2:] for opcode, words in shader if opcode in _ARITHMETIC}

    def operands(self, name: int, *opcodes: Op) -> list[int]:
        """Of the instruction that makes this value; none unless it has one of `opcodes`."""
        return [word for opcode in opcodes for word in self._made.get((name, opcode), ())]

    def constants(self, names: Iterable[int]) -> list[int]:
        """The values of those that are constants."""
        return [words[0] for name in names if (words := self.operands(name, Op.CONSTANT))]


def _nests(shader: list[Instruction]) -> Iterator[list[_Nest]]:
    """Those of each function."""
    values = _Values(shader)
    nests: list[_Nest] = []
    around: _Nest = ()
    for (opcode, operands), following in zip(shader, [*shader[1:], *shader[:1]], strict=True):
        if opcode == Op.LOOP_MERGE:
            around = (*around, _loop(operands[0], following, values))
            nests.append(around)
        elif opcode == Op.LABEL:
            around = tuple(loop for loop in around if loop.exit != operands[0])
        elif opcode == Op.FUNCTION_END:
            yield nests
            nests, around = [], ()


def _loop(exit_: int, branch: Instruction, values: _Values) -> _Loop:
    """The loops that IREE makes are `for (i = start; i < end; i += step)`, and start at 0 or above."""
    opcode, operands = branch
    compared = values.operands(operands[0], *_LESS_THAN) if opcode == Op.BRANCH_CONDITIONAL else []
    if len(compared) != 2:
        return _Loop(exit_, None, 1)
    counter, end = compared
    call = values.operands(end, Op.EXT_INST)
    ends = call[2:] if call[1:] and call[1] in _MINIMA else [end]
    sums = [values.operands(value, Op.I_ADD) for value in values.operands(counter, Op.PHI)[::2]]
    terms = [term for pair in sums if counter in pair for term in pair if term != counter]
    steps = values.constants(terms)
    if terms and not steps:  # it strides by the whole grid of workgroups, which is sized to cover the work
        return _Loop(exit_, 1, 1)
    return _Loop(exit_, min(values.constants(ends), default=None), min(steps, default=1) or 1)

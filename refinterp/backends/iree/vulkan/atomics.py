"""Dropping the memory order from the atomics with which IREE stores a narrow value.

A target with no 8-bit or 16-bit stores gets an atomic AND and an atomic OR of the whole word, both with
acquire-release order. If only some threads of a workgroup run them, in a loop, Mesa 22.3 loses all but the
first stores. No thread waits on these atomics, so their order decides no value.
"""

from refinterp.backends.iree.vulkan.spirv import Instruction, Op, shaders

_ORDER = 4  # the operand that names the constant which holds it. Zero is the relaxed order


def relax_atomics(module: bytearray) -> bool:
    """Edits each shader that `module` holds, in place and at the same size. Says whether any changed."""
    changed = False
    for shader in shaders(module):
        if (zero := _zero(shader)) is None:
            continue
        for opcode, operands in shader:
            if opcode in (Op.ATOMIC_AND, Op.ATOMIC_OR) and operands[_ORDER] != zero:
                operands[_ORDER], changed = zero, True
    return changed


def _zero(shader: list[Instruction]) -> int | None:
    """A constant 32-bit 0. A shader that reaches into a buffer has one, to pick the buffer's first member."""
    types = {operands[0] for opcode, operands in shader if opcode == Op.TYPE_INT and operands[1] == 32}
    constants = (operands for opcode, operands in shader if opcode == Op.CONSTANT)
    return next((name for type_, name, value, *_ in constants if type_ in types and value == 0), None)

"""Letting a shader's copies of one constant table share a variable.

For each lookup in a constant tensor, IREE stores the whole tensor in a new variable. Mesa's optimizer
stalls on those stores: 64 lookups in 128 weights were not built after 90 CPU seconds. Nothing else
is ever written to those variables, so one of them can stand for all, and no value changes.
"""

from collections import defaultdict

from refinterp.backends.iree.vulkan.spirv import Instruction, Op, shaders

_HARMLESS = 1024  # stored elements in a function. Below this, a shader is left exactly as it is


def share_tables(module: bytearray) -> bool:
    """Edits each shader that `module` holds, in place and at the same size. Says whether any changed."""
    changed = False
    for shader in shaders(module):
        changed |= _share_in_shader(shader)
    return changed


def _share_in_shader(instructions: list[Instruction]) -> bool:
    sizes: dict[int, int] = {}
    changed, first = False, 0
    for number, (opcode, operands) in enumerate(instructions):
        if opcode == Op.CONSTANT_COMPOSITE and len(operands) > 2:
            sizes[operands[1]] = len(operands) - 2
        elif opcode == Op.FUNCTION:
            first = number
        elif opcode == Op.FUNCTION_END:
            changed |= _share_in_function(instructions[first:number], sizes)
    return changed


def _share_in_function(body: list[Instruction], sizes: dict[int, int]) -> bool:
    copies = _copies(body, sizes)
    if sum(sizes[table] * (len(variables) - 1) for table, variables in copies.items()) < _HARMLESS:
        return False
    shared = {variable: variables[0] for variables in copies.values() for variable in variables}
    for opcode, operands in body:
        if opcode in (Op.STORE, Op.ACCESS_CHAIN):
            place = 0 if opcode == Op.STORE else 2
            operands[place] = shared.get(operands[place], operands[place])
    return True


def _copies(body: list[Instruction], sizes: dict[int, int]) -> dict[int, list[int]]:
    """For each table, the variables that are given it whole, and otherwise only have elements loaded."""
    roots: dict[int, int] = {}  # from a pointer to the variable that it points into
    stored: defaultdict[int, set[int | None]] = defaultdict(set)  # None stands for any other use
    for opcode, operands in body:
        if opcode == Op.VARIABLE and len(operands) == 3:
            roots[operands[1]] = operands[1]
        elif opcode == Op.ACCESS_CHAIN and operands[2] in roots:
            roots[operands[1]] = roots[operands[2]]
        elif opcode == Op.STORE and roots.get(operands[0]) == operands[0] and operands[1] in sizes:
            stored[operands[0]].add(operands[1])
        elif opcode != Op.LOAD or roots.get(operands[2]) == operands[2]:
            for word in roots.keys() & operands.tolist():
                stored[roots[word]].add(None)
    copies = defaultdict(list)
    for variable, (table, *others) in stored.items():
        if table is not None and not others:
            copies[table].append(variable)
    return copies

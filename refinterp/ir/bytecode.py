"""MLIR bytecode as text.

Bytecode cannot be checked for depth before it is read, and MLIR's reader trusts it: a damaged file
can abort the process, or make it allocate without end. So a child process reads it.
"""

import subprocess

from refinterp.errors import InputError, LimitError
from refinterp.ir.child import reprint

_SECONDS = 30
_BYTES_PER_SECOND = 2**20


def to_text(name: str, bytecode: bytes) -> str:
    limit = _SECONDS + len(bytecode) // _BYTES_PER_SECOND
    try:
        done = reprint(bytecode, limit)
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"{name}: the bytecode is damaged, or nests too deeply to read in {limit} s"
        ) from None
    if done.returncode < 0:
        raise LimitError(f"{name}: the bytecode is damaged, or nests too deeply for MLIR to read")
    if done.returncode > 0:
        reason = done.stderr.decode(errors="replace").partition("error: ")[2].partition("\n")[0]
        raise InputError(f"{name}: the bytecode is cut short, damaged or from another release: {reason}")
    return done.stdout.decode(errors="replace")

"""Paths that IREE's tools can take.

The compiler hands its linker's path and its temporary files to a shell, unquoted. The runtime splits some
of its flags at `=`, and the dynamic loader splits its search path at `:`.
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LINKER_VARIABLE = "IREE_LLVM_EMBEDDED_LINKER_PATH"
# From the compiler's folder, in the order of its own search. The last is for a virtual environment's script.
_LINKERS = (
    "iree-lld",
    "lld",
    "../llvm-project/bin/lld",
    "../lib/python*/site-packages/iree/compiler/_mlir_libs/iree-lld",
)


def is_plain(path: str | Path) -> bool:
    return re.fullmatch(r"[\w./+-]*", str(path), re.ASCII) is not None


@contextmanager
def plainly_named(folder: Path) -> Iterator[Path]:
    """`folder` by a name with no odd character, for this process and its children; or else `/tmp`."""
    if is_plain(folder):
        yield folder
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        alias = Path(f"/proc/{os.getpid()}/fd/{descriptor}")
        yield alias if alias.is_dir() and alias.samefile(folder) else Path("/tmp")
    finally:
        os.close(descriptor)


def quoted_linker(compiler: Path) -> str | None:
    """The linker that `compiler` would find, in quotes, if its path needs them."""
    folder = compiler.resolve().parent
    if is_plain(folder) or os.environ.get(_LINKER_VARIABLE):
        return None
    linker = next((path for pattern in _LINKERS for path in sorted(folder.glob(pattern))), None)
    return shlex.quote(str(linker)) if linker else None

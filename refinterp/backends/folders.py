"""Our own folders: the cache, and scratch folders under paths that every tool can take.

IREE's compiler hands its temporary files to a shell, unquoted. Its runtime splits some of its flags at `=`,
and the dynamic loader splits its search path at `:`.
"""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from platformdirs import user_cache_path

from refinterp.backends.machine import require_space
from refinterp.errors import MachineError


def cache_folder() -> Path:
    override = os.environ.get("REFINTERP_CACHE")
    return Path(override).expanduser().absolute() if override else user_cache_path("refinterp")


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for one compilation's files, under a path that every tool can take."""
    with ExitStack() as stack:
        try:
            root = stack.enter_context(_plainly_named(Path(gettempdir())))
            made = TemporaryDirectory(prefix="refinterp-", dir=root, ignore_cleanup_errors=True)
            folder = Path(stack.enter_context(made))
        except OSError as error:
            raise MachineError(f"cannot make a temporary folder: {error.strerror}") from None
        try:
            yield folder
        except OSError:
            require_space(folder)
            raise


def is_plain(path: str | Path) -> bool:
    return re.fullmatch(r"[\w./+-]*", str(path), re.ASCII) is not None


@contextmanager
def _plainly_named(folder: Path) -> Iterator[Path]:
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

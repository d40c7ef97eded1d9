"""Writing a file whole or not at all. What may be replaced is for `output` to say."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from refinterp.errors import InputError

DRAFT = re.compile(r"\.refinterp-[0-9a-f]{12}\.tmp")


@contextmanager
def atomic_file(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` when the block ends well."""
    target = Path(path)
    with reporting(target):
        draft = draft_in(target.parent)
        try:
            with draft.open("xb") as stream:
                yield stream
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with atomic_file(path) as stream:
        stream.write(text.encode(errors="replace"))


def draft_in(folder: Path) -> Path:
    """A new hidden name in `folder`, which is made if need be."""
    if not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
    return folder / f".refinterp-{uuid.uuid4().hex[:12]}.tmp"


@contextmanager
def reporting(target: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error

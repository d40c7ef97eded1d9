"""A lone file's own proof that we wrote it: a digest of all that comes before, in a comment at its end."""

import hashlib
import os
import re
import struct
import zlib
from pathlib import Path
from typing import BinaryIO

_LABEL = b"refinterp sha256:"
_LENGTH = len(_LABEL) + 64
_SEAL = re.compile(_LABEL + rb"[0-9a-f]{64}")
_PNG_COMMENT = b"tEXtComment\0"
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
_BLOCK = 1 << 20


def seal(path: Path) -> None:
    """Of a zip archive with no comment, a PNG, or else HTML or SVG. It stays valid in its format."""
    with path.open("r+b") as file:
        magic = file.read(4)
        if magic.startswith(b"PK"):  # it ends with the length of its comment
            replaced, opening = 2, struct.pack("<H", _LENGTH)
        elif magic == b"\x89PNG":
            replaced, opening = len(_PNG_END), struct.pack(">I", len(b"Comment\0") + _LENGTH) + _PNG_COMMENT
        else:
            replaced, opening = 0, b"<!-- "
        file.seek(-replaced, os.SEEK_END)
        file.write(opening)
        file.write(_ending(file, file.tell()))


def is_sealed(path: Path) -> bool:
    """Whether it is still just as `seal` left it."""
    with path.open("rb") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - 2 * _LENGTH, 0))
        tail = file.read()
        found = _SEAL.search(tail)
        return found is not None and tail[found.start() :] == _ending(file, start + found.start())


def _ending(file: BinaryIO, length: int) -> bytes:
    """What follows the first `length` bytes of a sealed file. It leaves the position there."""
    file.seek(0)
    magic, digest = file.read(4), hashlib.sha256()
    file.seek(0)
    for start in range(0, length, _BLOCK):
        digest.update(file.read(min(_BLOCK, length - start)))
    text = _LABEL + digest.hexdigest().encode()
    if magic == b"\x89PNG":
        return text + struct.pack(">I", zlib.crc32(_PNG_COMMENT + text)) + _PNG_END
    return text if magic.startswith(b"PK") else text + b" -->\n"

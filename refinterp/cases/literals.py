"""Arrays in the forms that `iree-run-module` takes after `--input`."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from refinterp.cases.conversion import round_once
from refinterp.cases.files import default_max_bytes, read_arrays
from refinterp.errors import InputError, LimitError
from refinterp.ir.packing import from_bits, packed_size, unpack
from refinterp.ir.types import Array, ComplexType, ElementType, IntType, element_type

_TYPED = re.compile(r"&?(?:tensor<)?((?:\d+x)*)(complex<\w+>|[a-z]\w*)>?(?:\s*=(.*))?", re.DOTALL)
_WORD = re.compile(r"[^\s,\[\]()]+")
_RUNTIME_NAMES = {"cf64": "complex<f32>", "cf128": "complex<f64>", "bool": "i1"}
_TRUTHS = {"true": 1, "false": 0}
_FORMS = "@x.npy, 2x3xf32=@x.bin, 2x2xf32=1 2 3 4, 4xi8=7 or 5"
_REFERENCE = re.compile(
    r"""([^=@+*]*=|)[\s"']*(@|\*|\+(?!\.?\d|(?:inf|infinity|nan)(?![\w.])))(.+)""", re.DOTALL
)
_NO_ARRAY = ("(null)", "(ignored)")  # as a fence is passed


class FileReference(NamedTuple):
    type: str  # `2x3xf32=` for raw bytes, and empty for a numpy file
    mode: str  # `@` reads from the file's start, `+` reads on, and `*` reads all the arrays that are left
    path: str


def file_reference(text: str) -> FileReference | None:
    match = _REFERENCE.fullmatch(_unquoted(text))
    return FileReference(*match.groups()) if match else None


def is_literal(text: str) -> bool:
    """Whether it has one of the forms, right or wrong in its details."""
    text = _unquoted(text)
    return bool(file_reference(text) or _typed(text) or re.fullmatch(r"[-+]?[\d.]+(e[-+]?\d+)?", text))


def parse_inputs(texts: Sequence[str], option: str = "--input", max_bytes: int | None = None) -> list[Array]:
    """The arrays for a repeated `option`, in order."""
    references = list(map(file_reference, texts))
    shared = {reference.path for reference in references if reference and reference.mode != "@"}
    reader = _Reader(max_bytes or default_max_bytes(), shared)
    arrays = []
    for text, reference in zip(map(_unquoted, texts), references, strict=True):
        if text not in _NO_ARRAY:
            arrays += reader.read(
                text, reference, f"{option}={text if len(text) <= 60 else text[:57] + '...'}"
            )
    return arrays


def _unquoted(text: str) -> str:
    return text.strip().strip("\"'")


def _typed(text: str) -> tuple[tuple[int, ...], ElementType, str] | None:
    typed = _TYPED.fullmatch(text)
    element = element_type(_RUNTIME_NAMES.get(typed[2], typed[2])) if typed else None
    if typed is None or element is None:
        return None
    return tuple(int(size) for size in typed[1].split("x")[:-1]), element, _unquoted((typed[3] or "").strip())


@dataclass
class _Reader:
    max_bytes: int
    shared: set[str]  # files that serve several inputs. Any other must hold just its one
    positions: dict[str, int] = field(default_factory=dict)  # in arrays, or in raw bytes

    def read(self, text: str, reference: FileReference | None, label: str) -> list[Array]:
        if reference and reference.mode == "@":
            self.positions[reference.path] = 0
        if reference and not reference.type:
            return self._numpy(reference, label)
        if (typed := _typed(text)) is None:
            return [_bare_number(text, label)]
        shape, element, contents = typed
        if math.prod(size or 1 for size in shape) * element.dtype.itemsize > self.max_bytes:
            raise LimitError(f"{label} is past the memory limit of {self.max_bytes:,} bytes")
        if reference:
            return [unpack(self._raw(reference.path, packed_size(shape, element), label), shape, element)]
        return [_listed(contents, shape, element, label)]

    def _numpy(self, reference: FileReference, label: str) -> list[Array]:
        arrays = list(read_arrays(reference.path, max_bytes=self.max_bytes).values())
        if reference.path not in self.shared and len(arrays) != 1:
            raise InputError(
                f"{label} holds {len(arrays)} arrays; give such a file with --inputs, or as *{reference.path}"
            )
        start = self.positions.get(reference.path, 0)
        stop = self.positions[reference.path] = len(arrays) if reference.mode == "*" else start + 1
        if stop > len(arrays):
            raise InputError(f"{label}: the file has no more arrays")
        return arrays[start:stop]

    def _raw(self, path: str, size: int, label: str) -> bytes:
        if path.endswith((".npy", ".npz")):
            option = label.partition("=")[0]
            raise InputError(f"{label}: a numpy file has its own shape and type; write {option}=@{path}")
        start = self.positions.get(path, 0)
        self.positions[path] = start + size
        try:
            with Path(path).open("rb") as file:
                if start:
                    file.seek(start)
                data = file.read(size + (path not in self.shared))
                held = max(os.fstat(file.fileno()).st_size - start, len(data))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        if len(data) != size:
            raise InputError(f"{label}: the file holds {held} bytes, but that shape and type take {size}")
        return data


def _listed(contents: str, shape: tuple[int, ...], element: ElementType, label: str) -> Array:
    elements = _elements(_WORD.findall(contents), element, label) if contents else np.zeros(1, element.dtype)
    if elements.size == 1:
        return np.broadcast_to(elements.reshape(()), shape)
    if elements.size != math.prod(shape):
        raise InputError(
            f"{label} has {elements.size} values; its shape takes {math.prod(shape)}, or one for all"
        )
    return elements.reshape(shape)


def _bare_number(text: str, label: str) -> Array:
    try:
        return np.array(np.int64(_integer(text)))
    except (ValueError, OverflowError):
        try:
            return np.array(float(text))
        except ValueError:
            raise InputError(f"{label} is in none of the forms {_FORMS}") from None


def _elements(words: list[str], element: ElementType, label: str) -> Array:
    try:
        if isinstance(element, IntType):
            return _integers(words, element)
        part = element.part if isinstance(element, ComplexType) else element
        wide = np.array([float.fromhex(word) if "0x" in word.lower() else float(word) for word in words])
        if (too_large := np.isfinite(wide) & (np.abs(wide) > part.max * (1 + part.unit_roundoff))).any():
            raise ValueError(f"{wide[too_large][0]} does not fit {part}")
        if isinstance(element, ComplexType) and wide.size % 2:
            raise ValueError("a complex number takes two values")
        return from_bits(round_once(wide, part).view(np.uint8), element)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{label}: {error}") from None


def _integers(words: list[str], element: IntType) -> Array:
    low = element.limits(signed=not element.unsigned)[0]
    high = element.limits(signed=element.name.startswith("s"))[1]
    numbers = [_integer(word) for word in words]
    if misfits := [number for number in numbers if not low <= number <= high]:
        raise ValueError(f"{misfits[0]} does not fit {element}")
    bits = np.array([number % (1 << element.width) for number in numbers], f"u{element.itemsize}")
    return from_bits(bits, element)


def _integer(word: str) -> int:
    if word.lower() in _TRUTHS:
        return _TRUTHS[word.lower()]
    if not re.fullmatch(r"[-+]?(\d+|0[xX][\da-fA-F]+)", word):
        raise ValueError(f"{word!r} is not an integer")
    return int(word, 16 if "x" in word.lower() else 10)

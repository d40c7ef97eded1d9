"""Weights that a model keeps in files of their own: `.irpa`, `.safetensors` or `.gguf`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from refinterp.errors import InputError
from refinterp.ir.blobs import blob_section, split_blobs

_NAMED = re.compile(r'#(?:stream|flow)\.parameter\.named<(?:"([^"]*)"::)?"([^"]*)"[^>]*>')


def files_by_scope(text: str, given: Sequence[str]) -> list[tuple[str, Path]]:
    """`given` are `[SCOPE=]FILE`. A file with no scope serves every scope that the model names."""
    scopes = list(dict.fromkeys(scope for scope, _ in _NAMED.findall(text)))
    if scopes and not given:
        raise InputError("the model's weights are in a parameter file; give it as --parameters")
    files = []
    for word in given:
        scope, file = scope_and_file(word)
        if not file.is_file():
            raise InputError(f"cannot read the parameter file {file}: no such file")
        files += [(one, file) for one in ([scope] if scope else scopes)]
    return files


def scope_and_file(word: str) -> tuple[str, Path]:
    scope, _, name = ("", "", word) if Path(word).is_file() else word.rpartition("=")
    return scope, Path(name)


def with_parameters_inline(text: str, files: Sequence[tuple[str, Path]]) -> str:
    """The model with each parameter as a resource, for the interpreter."""
    entries = {(scope, key): entry for scope, path in files for key, entry in _index(path).items()}
    code, blobs = split_blobs(text, "the model")

    def inlined(match: re.Match[str]) -> str:
        entry = entries.get((match[1] or "", match[2]))
        if entry is None:
            raise InputError(f"no parameter file holds {match[2]}, which the model needs")
        name = f"parameter_{len(blobs)}"
        pattern = entry.splat_pattern if entry.is_splat else None
        blobs[name] = memoryview(
            pattern * (entry.length // len(pattern)) if pattern else bytes(entry.file_view)
        )
        return f"dense_resource<{name}>"

    return _NAMED.sub(inlined, code) + blob_section(blobs)


def _index(path: Path) -> Any:
    from iree.runtime import ParameterIndex  # the runtime's bindings are needed for nothing else

    index = ParameterIndex()
    try:
        index.load(str(path))
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"cannot read the parameter file {path}: {error}") from None
    return index

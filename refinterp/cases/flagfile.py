"""The function and the inputs in a flagfile of `iree-run-module`.

The syntax is that of `iree_flags_parse_file` in IREE's runtime: a flag on each line, with no quoting and no
escapes. A line that starts with `#` or `//` is a comment, and `--flagfile` reads another file in its place.
"""

import json
import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from refinterp.cases.literals import file_reference
from refinterp.errors import InputError
from refinterp.trust import UntrustedError

# Each with the name that it had until 2023.
_FUNCTION, _INPUT = ("function", "entry_function"), ("input", "function_input")
_MOST_FILES = 64


@dataclass
class Flagfile:
    function: str | None = None
    inputs: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # the names of the other flags, none of which acts
    files: list[Path] = field(default_factory=list)  # itself, and those that it includes


def read_flagfile(path: Path) -> Flagfile:
    flags = Flagfile()
    _read(path, flags)
    return flags


def _read(path: Path, flags: Flagfile) -> None:
    flags.files.append(path)
    if len(flags.files) > _MOST_FILES:
        raise InputError(f"{flags.files[0]} includes itself, or more than {_MOST_FILES} flagfiles")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not a flagfile: it is not text")
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith(("#", "//")):
            continue
        if not line.startswith("--"):
            raise InputError(f"{path}:{number}: a line of a flagfile is one flag, which starts with --")
        name, _, value = map(str.strip, line[2:].partition("="))
        if name in _FUNCTION:
            flags.function = value[1:-1] if len(value) > 2 and value[0] == value[-1] == '"' else value
        elif name in _INPUT:
            flags.inputs.append(_input(value, path, flags.files[0]))
        elif name == "flagfile":
            included = _find(value, path)
            _require_near(included, flags.files[0], f"--flagfile={value}")
            _read(included, flags)
        else:
            flags.ignored.append(f"--{name}")


def _input(value: str, holder: Path, first: Path) -> str:
    if reference := file_reference(value):
        value = f"{reference.type}{reference.mode}{_find(reference.path, holder)}"
    if reference := file_reference(value):  # read again, as the command will read it
        _require_near(Path(reference.path), first, f"--input={value}")
    return value


def _find(name: str, holder: Path) -> Path:
    """IREE looks in the current folder. What a report attaches lies beside its flagfile, so that is next."""
    beside = holder.parent / name
    return beside if not os.path.lexists(name) and os.path.lexists(beside) else Path(name)


def _require_near(path: Path, flagfile: Path, option: str) -> None:
    """A stranger's flagfile must not put just any file of the user's into a result or a reproducer."""
    target = Path(os.path.realpath(path))
    for folder in (flagfile.parent.resolve(), Path.cwd()):
        if target.is_relative_to(folder) and not any(
            p.startswith(".") for p in target.relative_to(folder).parts
        ):
            if target.exists() and not target.is_file():
                raise InputError(f"{flagfile} names {path}, which is not a file")
            return
    objection = f"it names {target}, which is hidden, or outside both its folder and the current one"
    raise UntrustedError(flagfile, objection, f"move the flag to the command line: {shlex.quote(option)}")

"""The case folder: a program, its inputs, and what is known about its results."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from refinterp.cases.files import write_arrays
from refinterp.cases.output import FolderKind, OutputFolder
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.trust import UntrustedError
from refinterp.trust.flags import flags_objection, joined
from refinterp.trust.specs import spec_objection

PROGRAM = "dispatch.mlir"
MODEL = "model.onnx"  # in its place
INPUTS = "in.npz"
EXPECTED = "expected.npz"
ACTUAL = "actual.npz"
META = "case.json"
CASE = FolderKind(
    "case", "|".join(map(re.escape, (PROGRAM, MODEL, f"{MODEL}.data", INPUTS, EXPECTED, ACTUAL, META)))
)

_SUFFIXES = (".mlir", ".mlirbc", ".onnx")
DEFAULT_BACKEND = "llvm-cpu"


@dataclass(frozen=True)
class Case:
    """The files of a case folder. A lone MLIR file is a case that has only its program.

    `backend` and `flags` raise unless they are harmless, so read them only where the user has given none.
    """

    path: Path
    program: Path
    inputs: Path | None = None
    expected: Path | None = None
    actual: Path | None = None
    meta: Mapping[str, Any] = field(default_factory=dict)  # all of case.json, unknown keys too

    @property
    def files(self) -> tuple[Path | None, ...]:
        return self.program, self.inputs, self.expected, self.actual

    def expected_for(self, entry: Entry, *, other_inputs: bool) -> Path | None:
        """Its results are for its own inputs, and not for others that are given or made up."""
        return self.expected if not other_inputs and (self.inputs or not entry.inputs) else None

    @property
    def summary(self) -> str:
        return self.meta.get("summary") or ""

    @property
    def backend(self) -> str | None:
        return self._harmless(self.meta.get("backend") or None)

    @property
    def backend_without_toolchain(self) -> str | None:
        """For those who run none of its tools, and so need not refuse a folder."""
        return self._harmless((self.meta.get("backend") or "").partition("@")[0] or None)

    def spec(self, given: str | None = None) -> str:
        """The backend that was `given`, or else its own. `@TOOLCHAIN` alone changes only the toolchain."""
        if given and given.startswith("@"):
            return (self.backend_without_toolchain or DEFAULT_BACKEND) + given
        return given or self.backend or DEFAULT_BACKEND

    @property
    def flags_as_stored(self) -> tuple[str, ...]:
        """For those who give them to no tool."""
        return joined(self.meta.get("flags") or ())

    @property
    def flags(self) -> tuple[str, ...]:
        if objection := flags_objection(flags := self.flags_as_stored):
            raise self._refusal(objection)
        return flags

    def _harmless(self, spec: str | None) -> str | None:
        if spec and (objection := spec_objection(spec)):
            raise self._refusal(objection)
        return spec

    def _refusal(self, objection: str) -> UntrustedError:
        words = opt_in(self.meta.get("backend"), self.meta.get("flags") or ())
        return UntrustedError(self.path / META, objection, f"add to the command: {shlex.join(words)}")

    @property
    def function(self) -> str | None:
        """The entry that the arrays are for, where the program has several."""
        return self.meta.get("function") or None


def opt_in(spec: str | None, flags: Sequence[str]) -> list[str]:
    """The options that a command needs, to use a case that stores this backend and these flags."""
    backend = ["--backend", spec] if spec and spec_objection(spec) else []
    return backend + [f"--compile-flag={flag}" for flag in joined(flags) if flags_objection(flags)]


def read_case(path: str | os.PathLike[str], *, within: Sequence[Path] = ()) -> Case:
    """The case in a folder, or the one that a lone file (or `-`) makes.

    Its files may be links to others in the folder, or in the trees `within`.
    """
    folder = Path(path)
    if not folder.is_dir():
        if not folder.exists() and str(folder) != "-":
            raise InputError(f"cannot read {folder}: No such file or directory")
        return Case(folder, folder)
    for name in (PROGRAM, MODEL, INPUTS, EXPECTED, ACTUAL, META):
        require_inside(folder / name, [folder, *within])
    if not (program := next((folder / n for n in (PROGRAM, MODEL) if (folder / n).is_file()), None)):
        raise InputError(f"{folder} is not a case folder: it has no {PROGRAM} and no {MODEL}")
    inputs, expected, actual = (
        folder / n if (folder / n).exists() else None for n in (INPUTS, EXPECTED, ACTUAL)
    )
    return Case(folder, program, inputs, expected, actual, _read_meta(folder / META))


def require_inside(path: Path, trees: Sequence[Path]) -> None:
    """Refuses what a folder holds if it is a link that leads out of `trees`, a pipe or a device."""
    target = Path(os.path.realpath(path))
    if path.is_symlink() and not any(target.is_relative_to(os.path.realpath(tree)) for tree in trees):
        advice = "name that on the command line, or put a copy in the link's place"
        raise UntrustedError(path, f"it is a link that leads out of the folder, to {target}", advice)
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a pipe or a device, and not a file")


def _read_meta(path: Path) -> dict[str, Any]:
    try:
        meta = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}") from None
    if not isinstance(meta, dict):
        raise InputError(f"{path} must hold a JSON object")
    for key in ("summary", "backend", "function"):
        if not isinstance(meta.get(key), str | None):
            raise InputError(f'{path}: "{key}" must be a string')
    flags = meta.get("flags") or []
    if not isinstance(flags, list) or not all(isinstance(flag, str) for flag in flags):
        raise InputError(f'{path}: "flags" must be a list of strings')
    return meta


def write_case(
    path: str | os.PathLike[str],
    program: str | Entry,
    inputs: Sequence[Array] | None,
    *,
    expected: Sequence[Array] | None = None,
    actual: Sequence[Array] | None = None,
    meta: Mapping[str, Any] | None = None,
) -> Case:
    """Writes a case folder, in the place of one that we wrote. The folder's other files stay."""
    with OutputFolder(Path(path), CASE).writing() as draft:
        fill_case(draft, program, inputs, expected=expected, actual=actual, meta=meta)
    return read_case(path)


def fill_case(
    draft: Path,
    program: str | Entry,
    inputs: Sequence[Array] | None,
    *,
    expected: Sequence[Array] | None = None,
    actual: Sequence[Array] | None = None,
    meta: Mapping[str, Any] | None = None,
) -> None:
    """Writes a case's files into a folder that is nobody else's."""
    if isinstance(program, Entry) and program.imported and program.imported.text:
        program = program.imported.text  # the importer is under test too
    text = program if isinstance(program, str) else program.text
    if isinstance(program, Entry) and not text:
        from refinterp.ir.onnx.files import write_model  # `onnx` is slow to import

        write_model(program.onnx, draft / MODEL)
    else:
        (draft / PROGRAM).write_text(text, encoding="utf-8")
    if inputs is not None:
        write_arrays(draft / INPUTS, "arg", inputs)
    if meta:
        (draft / META).write_text(json.dumps(meta, indent=2) + "\n", encoding="utf-8")
    for name, results in ((EXPECTED, expected), (ACTUAL, actual)):
        if results is not None:
            write_arrays(draft / name, "result", results)


def _raise(error: InputError) -> None:
    raise error


def find_cases(
    paths: Iterable[str | os.PathLike[str]], on_error: Callable[[InputError], None] = _raise
) -> list[Case]:
    """The cases in files, case folders and folder trees of either, each once and in a fixed order.

    `on_error` gets each path that cannot be read. If it returns, the search goes on.
    """
    trees = list(map(Path, paths))
    found: dict[str, Path] = {}
    errors: list[InputError] = []
    for path in trees:
        here = list(_walk(path, trees, set(), errors.append)) if path.is_dir() else [path]
        if not here and not errors:
            errors.append(InputError(f"{path} holds no case folder and no MLIR file"))
        while errors:
            on_error(errors.pop(0))
        for case in here:
            found.setdefault(os.path.realpath(case), case)
    cases = []
    for path in found.values():
        try:
            cases.append(read_case(path, within=trees))
        except InputError as error:
            on_error(error)
    return cases


def only_case(path: Path, command: str) -> Case:
    case, *others = find_cases([path])
    if others:
        raise InputError(
            f"{path} holds {len(others) + 1} cases, and {command} takes one, such as {case.path}"
        )
    return case


def _walk(
    folder: Path, trees: Sequence[Path], visited: set[Path], on_error: Callable[[InputError], None]
) -> Iterator[Path]:
    if folder.resolve() in visited:  # a link can lead back up
        return
    visited.add(folder.resolve())
    try:
        children = sorted(child for child in folder.iterdir() if not child.name.startswith("."))
    except OSError as error:
        on_error(InputError(f"cannot read {folder}: {error.strerror}"))
        return
    # Other files in a case folder are its by-products; but one `dispatch.mlir` among others makes no case.
    names = {child.name for child in children}
    if names & {PROGRAM, MODEL} and (names & {INPUTS, META} or len(names) == 1):
        yield folder
        return
    for child in children:
        if child.is_dir() or child.suffix in _SUFFIXES:
            try:
                require_inside(child, trees)
            except InputError as error:
                on_error(error)
                continue
            yield from _walk(child, trees, visited, on_error) if child.is_dir() else [child]

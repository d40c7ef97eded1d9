"""A whole model, in the two forms that are needed: the compiler's and the interpreter's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.backends.base import Outcome
from refinterp.backends.iree.onnx_import import translate
from refinterp.backends.iree.quirks import NO_SHARDINGS
from refinterp.errors import InputError
from refinterp.ir import load
from refinterp.ir.models.parameters import files_by_scope, with_parameters_inline
from refinterp.ir.program import Entry, Form, Program
from refinterp.ir.resources import missing_resources
from refinterp.ir.signatures import NeedsImportError
from refinterp.ir.source import is_pt2
from refinterp.ir.spellings import downgrade
from refinterp.loading.importing import LIMITS, imported_program, require_file, torch_text
from refinterp.trust.programs import require_inert


@dataclass(frozen=True, eq=False)
class Source:
    path: Path  # the user's file
    file: Path  # what the compiler gets: the model's own dialect, and not our import of it
    program: Program | None  # None if it has to be imported for the interpreter
    failure: Outcome | None = None  # why there is no `file`, for an ONNX model


@dataclass(frozen=True, eq=False)
class Model:
    source: Source
    entry: Entry  # what the interpreter gets
    parameter_flags: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def read_source(
    path: Path,
    folder: Path,
    release: str | None,
    function: str | None = None,
    *,
    for_iree: bool = True,
    importer: Path | None = None,
) -> Source:
    """`folder` holds the files that are made on the way, for as long as the model is used.

    Only a model that we read ourselves can be respelled for an IREE `release` other than our parser's.
    """
    require_file(path)
    try:
        program = load(path)
    except NeedsImportError:
        return Source(path, torch_text(path, folder), None)
    entry = program.entry(function) if function else _main(program)
    if not entry.text:
        # Bytecode is faster, but only the release that wrote it is sure to read it.
        file = folder / ("onnx.mlir" if release else "onnx.mlirbc")
        return (
            Source(path, file, program, translate(path, file, LIMITS, importer))
            if for_iree
            else Source(path, path, program)
        )
    if for_iree and entry.is_sharded:
        raise InputError(f"{path}: {NO_SHARDINGS}")
    require_inert(entry.text, str(path))
    respelled = folder / "model.mlir"
    respelled.write_text(
        downgrade(entry.text, release) if release and not entry.onnx else entry.text, encoding="utf-8"
    )
    return Source(path, respelled, program)


def _main(program: Program) -> Entry:
    return next((entry for entry in program.entries if entry.name == "main"), program.entries[0])


def read_model(
    source: Source, folder: Path, function: str | None = None, parameters: Sequence[str] = ()
) -> Model:
    path = source.path
    program = source.program or imported_program(
        source.file, str(path), path.absolute() if is_pt2(path) else None
    )
    entry = program.entry(function)
    if entry.form is not Form.FUNCTION:
        raise InputError(f"{path} is a single dispatch and not a model; `refinterp check` judges it")
    if missing := missing_resources(entry):
        raise InputError(f"{path} lacks the data of its resource {missing[0].name}")
    if files := files_by_scope(entry.text, parameters):
        inline = load(with_parameters_inline(entry.text, files), name=str(path)).entry(entry.name)
        entry = replace(inline, results=entry.results, imported=entry.imported) if entry.imported else inline
    flags = tuple(f"{scope}={file}" if scope else str(file) for scope, file in files)
    # The model is compiled as it is, with no caller that could read its globals.
    returning = entry.without_variables()
    unjudged = entry.unjudged_variables(len(returning.results))
    return Model(source, returning, flags, (*program.notes, unjudged) if unjudged else program.notes)

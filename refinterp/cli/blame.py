"""`refinterp blame`: which pass of the compiler is at fault."""

import sys
from pathlib import Path
from typing import Any

import click

from refinterp.backends import Backend, Limits, resolve
from refinterp.blame.compiled import blame_plan, showing_passes
from refinterp.blame.files import clear, folder_for, written
from refinterp.blame.result import Blame
from refinterp.blame.saved import as_log, blame_log
from refinterp.cases.folder import only_case, read_case
from refinterp.cases.output import OutputFolder, Reads
from refinterp.checking import Request, prepare
from refinterp.checking.omissions import omissions
from refinterp.checking.subjects import subject
from refinterp.cli import options
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.ir.program import Entry
from refinterp.ir.source import read_source
from refinterp.ir.types import Array
from refinterp.loading import load_to_compile


@click.command("blame", short_help="Name the compiler pass that makes a program wrong.")
@click.argument("path", type=options.PATH)
@options.inputs_option
@options.input_option
@options.flagfile_option
@options.function_option
@options.backend_option
@options.flags_option
@options.device_option
@options.timeout_option
@options.seed_option
@options.resources_option
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="Write the IR before and after the pass here, and a test."
)
@click.option(
    "--all", "every", is_flag=True, help="Interpret the IR after every pass, however long that takes."
)
@options.max_memory_option
@options.max_steps_option
@options.json_option
def command(
    path: Path,
    inputs_path: Path | None,
    input_texts: tuple[str, ...],
    function: str | None,
    spec: str | None,
    flags: tuple[str, ...],
    device: str | None,
    timeout: float | None,
    seed: int,
    resources: Path | None,
    out: Path | None,
    every: bool,
    max_memory: int | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Interpret the IR after each pass, and name the pass from which the answer stays wrong.

    PATH is an MLIR or .onnx file, a case folder, or a log that --mlir-print-ir-after-all wrote.
    Where an importer is at fault, and on onnxruntime, tvm and xla, it names the model's first wrong node.
    """
    case, settings = only_case(path, "blame"), options.limited_settings(max_memory, max_steps)
    function = function or case.function
    with options.claiming("--out"):
        reads = options.reads(input_texts, *case.files, inputs_path, resources)
        folder = folder_for(out).claim(reads) if out else None

    def inputs_for(entry: Entry) -> tuple[Array, ...] | None:
        file = options.inputs_file(case, inputs_path, input_texts)
        return options.given_inputs(entry, file, input_texts, settings)

    name, contents = read_source(case.program)
    if case.path == case.program and (log := as_log(name, contents)):
        label = spec or "log"
        blame = blame_log(
            log, name, inputs_for, function=function, spec=spec, seed=seed, settings=settings, every=every
        )
    else:
        label = case.spec(spec)
        backend = resolve(label, flags=flags or case.flags, device=device, limits=Limits.of(timeout))
        program = load_to_compile(case.program if case.program.is_file() else contents, resources=resources)
        options.notes(program.notes)
        entry = program.entry(function)
        own = case.expected_for(entry, other_inputs=bool(inputs_path or input_texts))
        found = subject(entry, inputs_for(entry), seed, settings, own)
        options.notes(found.notes)
        blame = blame_plan(prepare(found.request, backend.accuracy, settings=settings), backend, every=every)
        blame = blame.despite(omissions(program, function))
    blame = _kept(blame, folder)
    if as_json:
        options.print_json({"path": str(case.path), "backend": label, **blame.to_json()})
    else:
        options.print_verdict(f"{case.path}  {label}", blame.verdict, blame.summary, blame.details())
    options.notes(blame.notes)
    sys.exit(blame.verdict.exit_status)


def _kept(blame: Blame, folder: OutputFolder | None) -> Blame:
    """A cache that cannot be written must not hide the finding."""
    try:
        return written(blame, folder)
    except InputError as error:
        if folder is not None:
            raise
        options.note(f"the files that replay this were not kept: {error}")
        return blame


def claim_for_locate(backend: Backend, out: Path, reads: Reads) -> OutputFolder:
    showing_passes(backend)
    return folder_for(out / "blame", named=False).claim(reads)


def blame_for_locate(
    case: Path | None,
    whole: Request | None,
    backend: Backend,
    settings: Settings,
    folder: OutputFolder,
    as_json: bool,
) -> dict[str, Any]:
    """Of the wrong dispatch, or of the whole model if none is wrong by itself. Gives the keys for JSON."""
    requests = [whole] if whole else []
    if case is not None:
        stored = read_case(case)
        entry, inputs = options.load_call(stored, None, None, None, (), settings)
        requests.insert(0, Request(entry, (inputs,)))
    blame = None
    try:
        for request in requests:
            blame = blame_plan(prepare(request, backend.accuracy, settings=settings), backend)
            if blame.verdict.failed:
                break
    except InputError as error:  # what `locate` has found still stands
        options.note(f"no pass could be blamed: {error}")
    if blame is None:
        clear(folder)
        return {"pass": None, "blame": None}
    blame = written(blame, folder)
    if not as_json:
        options.print_verdict("blame", blame.verdict, blame.summary, blame.details())
    options.notes(blame.notes)
    return {"pass": blame.pass_, "blame": blame.to_json()}

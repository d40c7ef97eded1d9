"""`refinterp compare`: judge outputs that were made anywhere else."""

import os
import sys
from itertools import groupby
from pathlib import Path

import click

from refinterp.backends.iree.export import MANIFEST, read_exported
from refinterp.cases.arrays import bind_results, parse_inputs, read_arrays
from refinterp.cases.binding import Arrays
from refinterp.cases.folder import Case, read_case
from refinterp.cases.literals import file_reference, is_literal
from refinterp.checking.elsewhere import judge_outputs
from refinterp.checking.subjects import answered
from refinterp.cli import options
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.plot import claim_plot, save_plot
from refinterp.terminal import printable


@click.command("compare", short_help="Judge outputs that were made anywhere else.")
@click.argument("file", type=options.PATH)
@options.inputs_option
@options.input_option
@options.flagfile_option
@click.option(
    "--outputs",
    multiple=True,
    metavar="VALUE",
    help="An npz keyed result0, ...; a folder from check --export; or, repeated for each result, an npy or "
    "any form of --input, such as 4xf32=@golden.bin.",
)
@options.expected_option
@options.function_option
@click.option("--backend", "spec", metavar="SPEC", help="Whose accuracy table applies (default llvm-cpu).")
@click.option(
    "--compile-flag", "flags", multiple=True, metavar="FLAG", help="A flag that they were compiled with."
)
@options.plot_option
@options.max_memory_option
@options.max_steps_option
@options.resources_option
@options.json_option
def command(
    file: Path,
    inputs_path: Path | None,
    input_texts: tuple[str, ...],
    outputs: tuple[str, ...],
    expected: Path | None,
    function: str | None,
    spec: str | None,
    flags: tuple[str, ...],
    plot: Path | None,
    max_memory: int | None,
    max_steps: int | None,
    resources: Path | None,
    as_json: bool,
) -> None:
    """Judge the outputs that another machine, device or compiler gave for FILE.

    FILE may be a case folder or an exported one, which then supplies the inputs, outputs and backend.
    """
    case, settings = read_case(file), options.limited_settings(max_memory, max_steps)
    if plot:
        with options.claiming("--plot"):
            claim_plot(
                plot,
                options.reads(
                    (*input_texts, *outputs), *case.files, inputs_path, expected, *map(Path, outputs)
                ),
            )
    entry, inputs = options.load_call(case, function, resources, inputs_path, input_texts, settings)
    entry = answered(
        entry, inputs, expected or case.expected_for(entry, other_inputs=bool(inputs_path or input_texts))
    )
    actual = _read_outputs(entry, outputs or (str(_own_outputs(case)),), options.array_limit(settings))
    check, accuracy = judge_outputs(
        entry, inputs, actual, spec or case.backend_without_toolchain, flags or case.flags_as_stored, settings
    )
    judgement = check.as_judgement()
    options.notes(judgement.notes)
    if plot:  # first, since its failure is then the one thing that is printed
        save_plot(plot, [(printable(f"{file}  {judgement.verdict}"), one) for one in judgement.results])
    if as_json:
        about = {"path": str(file), "function": entry.name, "accuracy": accuracy}
        options.print_json(
            {**about, **judgement.to_json(), "excuse": check.excuse and check.excuse.to_json()}
        )
    else:
        options.print_verdict(str(file), judgement.verdict, judgement.summary, judgement.details())
    sys.exit(judgement.verdict.exit_status)


def _own_outputs(case: Case) -> Path:
    if case.actual:
        return case.actual
    if (case.path / MANIFEST).is_file():
        return case.path
    raise InputError("there is nothing to judge: give --outputs")


def _read_outputs(entry: Entry, values: tuple[str, ...], max_bytes: int) -> tuple[Array, ...]:
    paths = list(map(_whole_file, values))
    arrays: Arrays
    if len(paths) == 1 and paths[0]:
        if Path(paths[0]).is_dir():
            return read_exported(entry, Path(paths[0]))
        arrays = read_arrays(paths[0], max_bytes=max_bytes)
    else:
        arrays = []
        for are_files, group in groupby(zip(values, paths, strict=True), key=lambda pair: bool(pair[1])):
            texts, files = zip(*group, strict=True)
            if are_files:
                arrays += [
                    array for file in files for array in read_arrays(file, max_bytes=max_bytes).values()
                ]
            else:
                arrays += parse_inputs(texts, "--outputs", max_bytes)
    results, notes = bind_results(entry, arrays, ", ".join(value[:100] for value in values))
    options.notes(notes)
    return results


def _whole_file(value: str) -> str | None:
    """The path, if `value` is one. A file's own name comes before any form that it looks like."""
    if os.path.lexists(value) or not is_literal(value):
        return value
    reference = file_reference(value)
    return reference.path if reference and not reference.type and reference.path.endswith(".npz") else None

"""`refinterp compare`: judge outputs that were made anywhere else."""

import sys
from pathlib import Path

import click

from refinterp.backends.export import MANIFEST, read_exported
from refinterp.cases.arrays import bind_results, read_arrays
from refinterp.cases.folder import Case
from refinterp.checking.subjects import judge_outputs
from refinterp.cli import options
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.plot import plot_format, save_plot
from refinterp.terminal import printable


@click.command("compare", short_help="Judge outputs that were made anywhere else.")
@click.argument("file", type=options.PATH)
@options.inputs_option
@options.input_option
@click.option(
    "--outputs",
    type=options.PATH,
    multiple=True,
    metavar="PATH",
    help="An npz keyed result0, ...; or an npy, repeated for each result; or a folder from check --export.",
)
@options.function_option
@click.option("--backend", "spec", metavar="SPEC", help="Whose accuracy table applies (default llvm-cpu).")
@click.option(
    "--compile-flag", multiple=True, hidden=True, expose_value=False
)  # so that a check's flags can be reused
@options.plot_option
@options.max_memory_option
@options.max_steps_option
@options.resources_option
@options.json_option
def command(
    file: Path,
    inputs_path: Path | None,
    input_texts: tuple[str, ...],
    outputs: tuple[Path, ...],
    function: str | None,
    spec: str | None,
    plot: Path | None,
    max_memory: int | None,
    max_steps: int | None,
    resources: Path | None,
    as_json: bool,
) -> None:
    """Judge the outputs that another machine, device or compiler gave for FILE.

    FILE may be a case folder or an exported one, which then supplies the inputs, outputs and backend.
    """
    if plot:
        plot_format(plot)
    case, entry, inputs = options.load_call(file, function, resources, inputs_path, input_texts)
    actual = _read_outputs(entry, outputs or _own_outputs(case))
    settings = options.limited_settings(max_memory, max_steps)
    judgement, accuracy = judge_outputs(
        entry, inputs, actual, spec or case.backend_without_toolchain, settings
    )
    options.notes(judgement.notes)
    if plot:  # first, since its failure is then the one thing that is printed
        save_plot(plot, [(printable(f"{file}  {judgement.verdict}"), one) for one in judgement.results])
    if as_json:
        options.print_json(
            {"path": str(file), "function": entry.name, "accuracy": accuracy, **judgement.to_json()}
        )
    else:
        options.print_verdict(str(file), judgement.verdict, judgement.summary, judgement.details())
    sys.exit(judgement.verdict.exit_status)


def _own_outputs(case: Case) -> tuple[Path, ...]:
    if case.actual:
        return (case.actual,)
    if (case.path / MANIFEST).is_file():
        return (case.path,)
    raise InputError("there is nothing to judge: give --outputs")


def _read_outputs(entry: Entry, paths: tuple[Path, ...]) -> tuple[Array, ...]:
    if len(paths) == 1 and paths[0].is_dir():
        return read_exported(entry, paths[0])
    files = [read_arrays(path) for path in paths]
    arrays = files[0] if len(files) == 1 else [array for file in files for array in file.values()]
    results, notes = bind_results(entry, arrays, ", ".join(map(str, paths)))
    options.notes(notes)
    return results

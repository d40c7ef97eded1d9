"""The options that commands share, the arrays that they name, and how commands print.

Results go to stdout; notes and progress go to stderr.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from refinterp.cases.arrays import bind_inputs, parse_inputs, read_arrays
from refinterp.cases.files import default_max_bytes, parse_size
from refinterp.cases.flagfile import read_flagfile
from refinterp.cases.folder import Case
from refinterp.cases.literals import file_reference
from refinterp.cases.output import Reads
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.interpreter.memory_limit import Ceiling
from refinterp.ir.program import Entry, Program
from refinterp.ir.resources import missing_resources
from refinterp.ir.types import Array
from refinterp.loading import load, load_to_compile
from refinterp.terminal import printable
from refinterp.verdict import Verdict


class ByteSize(click.ParamType[int]):
    name = "size"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        try:
            return parse_size(str(value))
        except InputError as error:
            self.fail(str(error), param, ctx)


PATH = click.Path(path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
function_option = click.option("--function", metavar="NAME", help="The function or dispatch to use.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="Seed for made-up values (default 0)."
)
inputs_option = click.option(
    "--inputs", "inputs_path", type=PATH, metavar="FILE.npz", help="The inputs, keyed arg0, arg1, ..."
)
expected_option = click.option(
    "--expected",
    type=PATH,
    metavar="FILE.npz",
    help="The framework's own results on these inputs, keyed result0, ... They check a torch model's import.",
)
input_option = click.option(
    "--input",
    "input_texts",
    multiple=True,
    metavar="VALUE",
    help="One input, as iree-run-module takes it: @x.npy, 2x3xf32=@x.bin, '2x2xf32=1 2 3 4'. Repeatable.",
)
flagfile_option = click.option(
    "--flagfile",
    multiple=True,
    expose_value=False,  # `with_flagfiles_expanded` has taken it out before click looks
    metavar="FILE",
    help="Take --function and --input from a flagfile of iree-run-module. Its other flags are ignored.",
)
resources_option = click.option(
    "--resources", type=PATH, metavar="MODEL", help="The model that holds the blobs which a dump lacks."
)
max_memory_option = click.option(
    "--max-memory", type=ByteSize(), help="Refuse a program whose tensors need more than this, such as 4G."
)
max_steps_option = click.option(
    "--max-steps",
    type=click.IntRange(min=1),
    metavar="N",
    help="Refuse a program that loops longer than this.",
)
_SPEC_HELP = "NAME[:PRESET][@TOOLCHAIN], such as llvm-cpu, vmvx, vulkan or llvm-cpu:data-tiling@3.4.0."
_SPEC_HELP += " @TOOLCHAIN alone keeps a case's own backend."
backend_option = click.option("--backend", "spec", metavar="SPEC", help=_SPEC_HELP)
backends_option = click.option(
    "--backend", "specs", multiple=True, metavar="SPEC", help=f"{_SPEC_HELP} Repeatable."
)
flags_option = click.option(
    "--compile-flag", "flags", multiple=True, metavar="FLAG", help="Pass FLAG to the compiler. Repeatable."
)
baseline_option = click.option(
    "--baseline",
    metavar="TOOLCHAIN",
    callback=lambda context, parameter, text: _toolchain(text),
    help="A failure that it has too does not fail the run.",
)
device_option = click.option(
    "--device", metavar="DEVICE", help="Which device to run on, where there are several."
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, max=1e6, min_open=True),
    metavar="SECONDS",
    help="How long the compiler, and then the compiled code, may take.",
)
plot_option = click.option(
    "--plot", type=PATH, metavar="FILE.png|svg", help="Draw where in each result the errors lie."
)


def limited_settings(max_memory: int | None, max_steps: int | None) -> Settings:
    memory = max_memory or Settings.max_memory
    return Settings(
        max_memory=memory, max_steps=max_steps or Settings.max_steps, ceiling=Ceiling.above_now(memory)
    )


def _toolchain(text: str | None) -> str | None:
    """An empty one is what a CI job gives for a variable that is not set."""
    if text in ("", "@"):
        raise click.BadParameter("it needs a toolchain: a release, or a folder")
    return text and text.removeprefix("@")


def note(message: str) -> None:
    click.echo("note: " + printable(message, keep="\n\t"), err=True)


def notes(messages: Iterable[str]) -> None:
    for message in messages:
        note(message)


def print_json(report: Mapping[str, Any]) -> None:
    click.echo(json.dumps(report, indent=2, default=str))


def styled(verdict: Verdict) -> str:
    """The verdict in colour, and in capitals if it is a failure. click drops the colour in a pipe."""
    if verdict.failed:
        return click.style(verdict.upper(), fg="red", bold=True)
    return click.style(verdict.value, fg="green" if verdict.passed else "yellow")


def print_verdict(subject: str, verdict: Verdict, summary: str, details: Iterable[str]) -> None:
    head = f"{printable(subject)}  {styled(verdict)}  {printable(summary)}"
    click.echo("\n  ".join([head, *(printable(line, keep="\t") for line in details)]))


def with_flagfiles_expanded(arguments: Sequence[str]) -> list[str]:
    """Each stands for its flags at that very place, so inputs keep their order and the last function wins."""
    expanded, words = [], iter(arguments)
    for word in words:
        name, equals, path = word.partition("=")
        if word == "--":
            expanded += [word, *words]
        elif name != "--flagfile":
            expanded.append(word)
        elif not (path := path if equals else next(words, "")):
            raise InputError("--flagfile needs a file")
        else:
            flags = read_flagfile(Path(path))
            expanded += [f"--function={flags.function}"] if flags.function else []
            expanded += [f"--input={value}" for value in flags.inputs]
            if flags.ignored:
                ignored = ", ".join(dict.fromkeys(flags.ignored))
                note(f"{path}: only its function and inputs are used, and not {ignored}")
    return expanded


@contextmanager
def claiming(option: str) -> Iterator[None]:
    """Names the option in a refusal of the place that it gives."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def reads(texts: Sequence[str], *paths: Path | None) -> Reads:
    """`paths`, and the files that `texts` name in the forms of `--input`."""
    return Reads([*paths, *(Path(file.path) for file in map(file_reference, texts) if file)])


def array_limit(settings: Settings) -> int:
    """Arrays that could not be interpreted within the limit are refused before they are read."""
    return min(settings.max_memory, default_max_bytes())


def load_program(file: str | Path, resources: Path | None = None, *, to_compile: bool = False) -> Program:
    """A file, or stdin for `-`, with its notes printed. If it is `to_compile`, its import may have failed."""
    if str(file) == "-" and sys.__stdin__ is None:
        raise InputError("cannot read the program from standard input, which is closed")
    program = (load_to_compile if to_compile else load)(
        "-" if str(file) == "-" else Path(file), resources=resources
    )
    notes(program.notes)
    return program


def load_entry(file: str | Path, function: str | None, resources: Path | None = None) -> Entry:
    return load_program(file, resources).entry(function)


def chosen_entries(program: Program, case: Case, function: str | None, *, arrays: bool) -> tuple[Entry, ...]:
    """Every entry, unless one is named or there are `arrays`, which can be for only one."""
    name = function or case.function
    return (program.entry(name),) if name or case.inputs or arrays else program.entries


def inputs_file(case: Case, path: Path | None, texts: Sequence[str]) -> Path | None:
    """That of `--inputs`, or the case's own if neither that nor `--input` was given."""
    return path or (None if texts else case.inputs)


def given_inputs(
    entry: Entry, path: Path | None, texts: Sequence[str], settings: Settings
) -> tuple[Array, ...] | None:
    """The native arrays that `--inputs` or `--input` name, or None if neither was given."""
    if path is not None and texts:
        raise InputError("give --inputs or --input, not both")
    if path is not None:
        inputs, remarks = bind_inputs(entry, read_arrays(path, max_bytes=array_limit(settings)), str(path))
    elif texts:
        inputs, remarks = bind_inputs(entry, parse_inputs(texts, max_bytes=array_limit(settings)), "--input")
    else:
        return None
    notes(remarks)
    return inputs


def load_call(
    case: Case,
    function: str | None,
    resources: Path | None,
    inputs_path: Path | None,
    texts: Sequence[str],
    settings: Settings,
) -> tuple[Entry, tuple[Array, ...]]:
    """A case's entry, with the inputs that were given or else its own. Nothing is made up."""
    entry = load_entry(case.program, function or case.function, resources)
    if missing := missing_resources(entry):
        raise InputError(
            f"{case.program} lacks the data of {', '.join(resource.name for resource in missing)}; "
            "give the model that it was dumped from as --resources"
        )
    inputs = given_inputs(entry, inputs_file(case, inputs_path, texts), texts, settings)
    return entry, bind_inputs(entry, [], "no --inputs or --input")[0] if inputs is None else inputs

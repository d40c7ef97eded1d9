"""`refinterp locate`: from a wrong model to the one wrong dispatch."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from refinterp.backends import Backend, resolve
from refinterp.backends.folders import scratch
from refinterp.backends.observer import ModelCall
from refinterp.cases.arrays import bind_inputs
from refinterp.cases.folder import opt_in, read_case
from refinterp.checking import Request
from refinterp.checking.subjects import answered
from refinterp.cli import options
from refinterp.cli.blame import blame_for_locate, claim_for_locate
from refinterp.ir.models.parameters import scope_and_file
from refinterp.loading.importing import LIMITS
from refinterp.loading.model import read_model
from refinterp.locate.background import in_background
from refinterp.locate.endings import AT_FAULT
from refinterp.locate.extraction import claim_cases
from refinterp.locate.report import figure, page_in, write_report
from refinterp.locate.search import Result, Search, locate, observe
from refinterp.locate.steps import Step
from refinterp.terminal import printable


@click.command("locate", short_help="Find the one wrong dispatch of a model.")
@click.argument("path", type=options.PATH, metavar="MODEL")
@options.inputs_option
@options.input_option
@options.flagfile_option
@options.expected_option
@options.function_option
@click.option(
    "--parameters",
    multiple=True,
    metavar="[SCOPE=]FILE",
    help="A file that holds the model's weights: .irpa, .safetensors or .gguf. Repeatable.",
)
@options.backend_option
@options.flags_option
@options.device_option
@options.timeout_option
@click.option(
    "--out", type=options.PATH, required=True, metavar="DIR", help="Where the cases and report.html go."
)
@click.option(
    "--all", "write_all", is_flag=True, help="Write every dispatch as a case, not only the first wrong one."
)
@click.option("--blame", is_flag=True, help="Go on to name the compiler's pass at fault, as `blame` does.")
@options.max_memory_option
@options.max_steps_option
@options.json_option
def command(
    path: Path,
    inputs_path: Path | None,
    input_texts: tuple[str, ...],
    expected: Path | None,
    function: str | None,
    parameters: tuple[str, ...],
    spec: str | None,
    flags: tuple[str, ...],
    device: str | None,
    timeout: float | None,
    out: Path,
    write_all: bool,
    blame: bool,
    max_memory: int | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Run MODEL, and judge each dispatch on the inputs that it really got.

    MODEL is MLIR (linalg, TOSA, torch or StableHLO), an .onnx file, or a case folder.
    TVM and ONNX Runtime take only ONNX, and are judged node by node.
    XLA takes only StableHLO, and is judged op by op.
    """
    case = read_case(path)
    path, function, flags = case.program, function or case.function, flags or case.flags
    other_inputs = bool(inputs_path or input_texts)
    inputs_path = options.inputs_file(case, inputs_path, input_texts)
    limits = replace(LIMITS, seconds=timeout or LIMITS.seconds)
    backend = resolve(case.spec(spec), flags=flags, device=device, limits=limits)
    reads = options.reads(
        input_texts, path, inputs_path, expected, *(scope_and_file(word)[1] for word in parameters)
    )
    with options.claiming("--out"):
        claim_cases(out, reads)
        page_in(out).claim(reads)
        blame_folder = claim_for_locate(backend, out, reads) if blame else None
    settings = options.limited_settings(max_memory, max_steps)
    with scratch() as folder:
        _progress(f"reading {path}")
        source, observer = observe(path, backend, folder, function, settings)
        build = in_background(observer.build)
        model = read_model(source, folder, function, parameters)
        options.notes(model.notes)
        inputs = options.given_inputs(model.entry, inputs_path, input_texts, settings)
        if inputs is None:
            inputs = bind_inputs(model.entry, [], "no --inputs or --input")[0]
        search = Search(
            backend, flags, out, write_all, settings, _progress, lambda step: _print_row(step, as_json)
        )
        own = case.expected_for(model.entry, other_inputs=other_inputs)
        entry = answered(model.entry, inputs, expected or own)
        result = locate(observer, build, ModelCall(entry, inputs, model.parameter_flags), search)
    options.notes(result.notes)
    result = replace(result, notes=(*model.notes, *result.notes))
    page = write_report(result, path.name, backend.spec, out)
    if not as_json:
        _print_conclusion(result, backend, flags, page)
    blamed = {}
    if blame_folder is not None:
        step, failed = result.conclusion.step, result.conclusion.verdict.failed
        whole = None if parameters else Request(entry, (inputs,))
        suspects = (step.case if step else None, whole) if failed else (None, None)
        blamed = blame_for_locate(*suspects, backend, settings, blame_folder, as_json)
    if as_json:
        options.print_json({**result.to_json(), "backend": backend.spec, "report": str(page), **blamed})
    sys.exit(result.conclusion.verdict.exit_status)


def _progress(message: str) -> None:
    click.echo(click.style(f"{printable(message)} ...", dim=True), err=True)


def _print_row(step: Step, to_stderr: bool) -> None:
    verdict = options.styled(step.verdict) + " " * (13 - len(step.verdict))
    place, summary = printable(f"{step.name}  {step.location}"), printable(step.summary, keep="\n")
    row = f"{step.number:>4}  {verdict}  {figure(step.error):>7}  {place}".rstrip()
    click.echo(row if step.verdict.passed else f"{row}\n{'':>6}{summary}", err=to_stderr)


def _print_conclusion(result: Result, backend: Backend, flags: Sequence[str], page: Path) -> None:
    conclusion = result.conclusion
    lines = [
        f"\n{backend.spec}  {options.styled(conclusion.verdict)}  {printable(conclusion.headline)}",
        *(printable(line, keep="\n") for line in conclusion.lines),
    ]
    if conclusion.step and conclusion.step.case:
        case = shlex.quote(str(conclusion.step.case))
        lines.append(f"case: {case}")
        if conclusion.ending in AT_FAULT:
            words = printable(shlex.join([str(conclusion.step.case), *opt_in(backend.spec, flags)]))
            lines.append(f"next: refinterp check {words}, or refinterp reduce {words} --out DIR")
    click.echo("\n  ".join([*lines, f"report: {page}"]))

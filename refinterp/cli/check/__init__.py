"""`refinterp check`: compile and run programs, and judge what comes out.

`arguments` holds the options. `shares` deals the cases out, to this process or to workers, where a `checker`
takes them from files to printed verdicts. `tally` sums up.
"""

import signal
from pathlib import Path
from typing import Any

import click

from refinterp.cases.folder import find_cases
from refinterp.cases.output import OutputFile
from refinterp.checking import lit
from refinterp.checking.junit import junit
from refinterp.cli import Signalled, options
from refinterp.cli.check.arguments import Arguments
from refinterp.cli.check.shares import check_cases
from refinterp.cli.check.tally import Tally, sum_up
from refinterp.cli.duration import Duration
from refinterp.errors import InputError
from refinterp.oracle.plot import claim_plot, save_plot


@click.command("check", short_help="Compile and run programs, and judge their outputs.")
@click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
@options.inputs_option
@options.input_option
@options.flagfile_option
@options.expected_option
@options.function_option
@options.backends_option
@options.flags_option
@options.device_option
@options.timeout_option
@options.seed_option
@options.plot_option
@click.option(
    "--export",
    type=options.PATH,
    metavar="DIR",
    help="Also write what another machine needs to run the case.",
)
@options.baseline_option
@click.option("--junit", type=options.PATH, metavar="FILE", help="Also write the checks as JUnit XML.")
@click.option("--time", "seconds", type=Duration(), help="Start no more cases after so long, such as 20m.")
@click.option(
    "--workers", type=click.IntRange(1, 4096), metavar="N", help="For a tree of cases (default: one a core)."
)
@options.max_memory_option
@options.max_steps_option
@options.resources_option
@options.json_option
def command(paths: tuple[Path, ...], seconds: float | None, workers: int | None, **rest: Any) -> None:
    """Check each PATH: an MLIR file, a case folder, a folder tree of either, or - for standard input.

    Without inputs, valid ones are made from the seed. The backend is the case's own, or else llvm-cpu.
    """
    arguments, tally = Arguments(**rest), Tally()
    arguments.require_backends()
    cases = find_cases(paths, on_error=tally.refuse)
    if arguments.plot:
        with options.claiming("--plot"):
            claim_plot(arguments.plot, arguments.reads(cases))
    if arguments.junit:
        with options.claiming("--junit"):
            OutputFile(arguments.junit).claim(arguments.reads(cases))
    try:
        check_cases(cases, arguments, tally, workers, seconds)
    except KeyboardInterrupt:
        tally.stop = Signalled(signal.SIGINT)
    except Signalled as signalled:
        tally.stop = signalled
    if not tally.records and {aside.reason for aside in tally.asides} == {lit.Reason.NO_PASSES}:
        tally.complain(
            InputError("opt needs passes, and no RUN line names any; give them with --compile-flag")
        )
    if arguments.plot and tally.records:
        try:
            save_plot(arguments.plot, tally.panels)
        except InputError as error:
            tally.complain(error)
    if arguments.junit:
        OutputFile(arguments.junit).write(junit(tally.records, tally.unjudged()))
    sum_up(tally, arguments.as_json)

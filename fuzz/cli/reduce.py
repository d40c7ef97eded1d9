"""`refinterp reduce`."""

import math
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from refinterp.backends import Limits, resolve
from refinterp.cases.folder import Case, find_cases
from refinterp.cases.output import OutputFolder, refuse_link
from refinterp.checking.subjects import subject
from refinterp.cli import Signalled, handling
from refinterp.cli import options as shared
from refinterp.cli.duration import Duration
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.terminal import printable

from ..reduce import CutShortError, NotFailingError, Reduced, reduce_case
from ..reduce.writeup import REDUCTION, fill_finding
from ..report.words import counted


@dataclass(frozen=True)
class _Arguments:
    function: str | None
    inputs_path: Path | None
    input_texts: Sequence[str]
    expected: Path | None
    resources: Path | None
    spec: str | None
    flags: tuple[str, ...]
    seed: int
    seconds: float | None
    device: str | None
    timeout: float | None
    settings: Settings


@dataclass
class _Signals:
    """Each ends the search as Ctrl-C does, and waits while the result is being written."""

    received: list[int] = field(default_factory=list)
    searching: bool = False

    def hear(self, number: int) -> None:
        self.received.append(number)
        if self.searching:
            raise KeyboardInterrupt

    @contextmanager
    def search(self) -> Iterator[None]:
        self.searching = True
        try:
            yield
        finally:
            self.searching = False


@click.command("reduce")
@click.argument("path", type=shared.PATH)
@click.option(
    "--out", type=shared.PATH, required=True, metavar="DIR", help="Where the reduced case folder goes."
)
@shared.inputs_option
@shared.input_option
@shared.flagfile_option
@shared.expected_option
@shared.function_option
@shared.resources_option
@shared.backend_option
@shared.flags_option
@shared.seed_option
@click.option(
    "--time", "seconds", type=Duration(), help="Stop after so long on one case, and keep what there is."
)
@shared.device_option
@shared.timeout_option
@shared.max_memory_option
@shared.max_steps_option
@shared.json_option
def command(
    path: Path, out: Path, max_memory: int | None, max_steps: int | None, as_json: bool, **given: Any
) -> None:
    """Shrink a failing program to a small one that fails in the same way.

    PATH is a file, a case folder, or a tree of either. Ctrl-C and SIGTERM keep the smallest program so far.
    """
    arguments = _Arguments(**given, settings=shared.limited_settings(max_memory, max_steps))
    work, reports, signals = _claimed(path, out, arguments), [], _Signals()
    fatal = [
        n for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN
    ]
    with handling(fatal, signals.hear), suppress(KeyboardInterrupt):
        for case, folder in work:
            try:
                reports.append(
                    _reduce(case, folder, arguments, signals, lambda text: None if as_json else _echo(text))
                )
            except NotFailingError as error:
                if case.path == path:
                    raise
                shared.note(f"{case.path}: {error}")
            if signals.received:
                break
    stop = Signalled(signals.received[0]) if signals.received else None
    if not reports:
        raise stop or InputError(f"nothing in {path} fails, so there is nothing to reduce")
    # Ctrl-C is how a user says that the program is small enough.
    failure = None if signal.SIGINT in signals.received else stop
    if as_json:
        worst = max(reports, key=lambda report: report["verdict"].severity)
        shared.print_json({**worst, "cases": reports, **({"error": str(failure)} if failure else {})})
    sys.exit(failure.status if failure else 0)


def _claimed(path: Path, out: Path, arguments: _Arguments) -> list[tuple[Case, OutputFolder]]:
    """Each case, with the folder for its reduction."""
    work: dict[Path, tuple[Case, OutputFolder]] = {}
    for case in find_cases([path]):
        inner = Path(str(case.path.relative_to(path)).removesuffix(".mlir"))
        if inner in work:
            raise InputError(f"{work[inner][0].path} and {case.path} would both be written to {out / inner}")
        for between in inner.parents[:-1]:
            refuse_link(out / between)
        reads = shared.reads(
            arguments.input_texts, *case.files, arguments.inputs_path, arguments.expected, arguments.resources
        )
        with shared.claiming("--out"):
            work[inner] = case, OutputFolder(out / inner, REDUCTION, named=case.path == path).claim(reads)
    return list(work.values())


def _reduce(
    case: Case, owned: OutputFolder, arguments: _Arguments, signals: _Signals, show: Callable[[str], None]
) -> dict[str, Any]:
    spec = case.spec(arguments.spec)
    limits, folder = Limits.of(arguments.timeout), owned.path

    def save(reduced: Reduced, *, at_once: bool) -> None:
        backend = resolve(spec, flags=reduced.flags, device=arguments.device, limits=limits)
        with owned.writing() as draft:
            fill_finding(draft, reduced, backend, case.meta, to_file=not at_once)

    try:
        with signals.search():
            reduced = _first_failure(case, spec, limits, arguments)
    except CutShortError as error:
        save(error.reduced, at_once=True)
        shared.note(f"stopped early; the smallest program so far is in {folder}")
        raise
    save(reduced, at_once=bool(signals.received))
    if not reduced.finished:
        shared.note("stopped early; reduce the result again to go on")
    lines = len(reduced.text.splitlines())
    show(f"{reduced.text}\n{reduced.check.describe()}")
    if reduced.blame is not None:
        show(f"  {reduced.blame.finding}")
    show(f"wrote {folder}: {counted(lines, 'line')}, after {counted(reduced.candidates, 'candidate')}")
    return {
        "path": str(case.path),
        "case": str(folder),
        "verdict": reduced.check.verdict,
        "backend": spec,
        "flags": reduced.flags,
        "cause": reduced.signature.cause,
        "pass": reduced.pass_,
        "lines": lines,
        "finished": reduced.finished,
    }


def _first_failure(case: Case, spec: str, limits: Limits, arguments: _Arguments) -> Reduced:
    """Of a file with several functions, the first that fails."""
    inputs_path = shared.inputs_file(case, arguments.inputs_path, arguments.input_texts)
    flags = arguments.flags or case.flags
    arrays = bool(inputs_path or arguments.input_texts)
    program = shared.load_program(case.program, arguments.resources, to_compile=True)
    entries = shared.chosen_entries(program, case, arguments.function, arrays=arrays)
    for entry in entries:
        inputs = shared.given_inputs(entry, inputs_path, arguments.input_texts, arguments.settings)
        own = case.expected_for(entry, other_inputs=bool(arguments.inputs_path or arguments.input_texts))
        made = subject(entry, inputs, arguments.seed, arguments.settings, arguments.expected or own)
        shared.notes(made.notes)
        try:
            return reduce_case(
                made.request.entry,
                made.request.input_sets,
                spec,
                flags,
                device=arguments.device,
                limits=limits,
                settings=arguments.settings,
                wall_s=arguments.seconds or math.inf,
                progress=_show_progress,
            )
        except NotFailingError:
            if entry is entries[-1]:
                raise
    raise InputError(f"{case.program} has no function to reduce")


def _echo(text: str) -> None:
    click.echo(printable(text, keep="\n\t"))


def _show_progress(lines: int, elements: int) -> None:
    with suppress(OSError):  # a log that nobody reads any more must not cost the result
        click.echo(
            f"still fails with {counted(lines, 'line')} and {counted(elements, 'input element')}", err=True
        )

"""`refinterp bisect`: which releases are wrong."""

import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from refinterp.backends import Choice, Limits
from refinterp.backends.iree.releases import is_release
from refinterp.cases.folder import DEFAULT_BACKEND, Case, only_case
from refinterp.checking.bisect import ReleaseHistory, ReleaseState, ReleaseTrial, bisect
from refinterp.checking.subjects import subject
from refinterp.cli import options
from refinterp.terminal import printable
from refinterp.verdict import Verdict, worst


@click.command("bisect", short_help="Find the releases between which a case went wrong or was fixed.")
@click.argument("path", type=options.PATH)
@options.inputs_option
@options.input_option
@options.flagfile_option
@options.expected_option
@options.function_option
@options.backend_option
@options.flags_option
@options.device_option
@options.timeout_option
@options.seed_option
@options.resources_option
@click.option("--all", "every", is_flag=True, help="Try every release: a bug can come and go more than once.")
@options.max_memory_option
@options.max_steps_option
@options.json_option
def command(
    path: Path,
    inputs_path: Path | None,
    input_texts: tuple[str, ...],
    expected: Path | None,
    function: str | None,
    spec: str | None,
    flags: tuple[str, ...],
    device: str | None,
    timeout: float | None,
    seed: int,
    resources: Path | None,
    every: bool,
    max_memory: int | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Find the releases between which PATH, an MLIR file or a case folder, went wrong or was fixed.

    Each release that is tried is installed first. A release in SPEC, one known to be bad, is tried first.
    """
    case, settings = only_case(path, "bisect"), options.limited_settings(max_memory, max_steps)
    choice = replace(_choice(spec, case), flags=flags or case.flags, device=device, limits=Limits.of(timeout))
    entry = options.load_program(case.program, resources, to_compile=True).entry(function or case.function)
    inputs = options.given_inputs(
        entry, options.inputs_file(case, inputs_path, input_texts), input_texts, settings
    )
    own = case.expected_for(entry, other_inputs=bool(inputs_path or input_texts))
    found = subject(entry, inputs, seed, settings, expected or own)
    options.notes(found.notes)
    gives_none = case.meta.get("verdict") in (Verdict.CRASH, Verdict.COMPILE_ERROR, Verdict.TIMEOUT)
    history = bisect(
        found.request, choice, settings=settings, every=every, gives_none=gives_none, report=_progress
    )
    decided = (
        history.releases(ReleaseState.BAD) or history.releases(ReleaseState.GOOD) or list(history.trials)
    )
    verdict = worst(history.trials[release].verdict for release in decided)
    if as_json:
        options.print_json(
            {"backend": replace(choice, toolchain=None).spec, "verdict": verdict, **_report(history)}
        )
    else:
        _print(history, every)
    if choice.name == "llvm-cpu" and not choice.preset and not history.still_wrong:
        options.note("each release compiled for a generic CPU; try --backend llvm-cpu:host too")
    sys.exit(verdict.exit_status)


def _choice(spec: str | None, case: Case) -> Choice:
    # A case may have been found on someone's own build, which is no release.
    on_a_release = is_release(str(case.meta.get("backend")).partition("@")[2])
    if spec or on_a_release:
        return Choice.parse(case.spec(spec))
    return Choice.parse(case.backend_without_toolchain or DEFAULT_BACKEND)


def _progress(release: str, trial: ReleaseTrial) -> None:
    click.echo(f"tried {release}: {trial.verdict}", err=True)


def _report(history: ReleaseHistory) -> dict[str, Any]:
    return {
        "bad": history.releases(ReleaseState.BAD),
        "good": history.releases(ReleaseState.GOOD),
        "no_result": {
            release: history.trials[release].summary for release in history.releases(ReleaseState.NO_RESULT)
        },
        "changes": list(map(asdict, history.changes)),
        "checks": [{"release": release, **asdict(trial)} for release, trial in history.trials.items()],
    }


def _print(history: ReleaseHistory, every: bool) -> None:
    width = max(map(len, Verdict))
    for release, trial in history.trials.items():
        verdict = options.styled(trial.verdict) + " " * (width - len(trial.verdict))
        click.echo(f"{release:<14} {history.state(release).value:<10} {verdict}  {printable(trial.summary)}")
    click.echo()
    decided = history.releases(ReleaseState.GOOD, ReleaseState.BAD)
    if not history.releases(ReleaseState.BAD):
        click.echo("no release is wrong" if decided else "no release gives a result")
    elif history.state(decided[0]) is ReleaseState.BAD:
        click.echo(f"already wrong in {decided[0]}, the oldest release tried that gives a result")
    for change in history.changes:
        what, was = ("fixed", "bad") if change.fixed else ("went wrong", "good")
        click.echo(f"{what} in {change.after} (last {was}: {change.before})")
    if history.still_wrong:
        click.echo(f"still wrong in {decided[-1]}, the newest release that gives a result")
    if history.releases(ReleaseState.BAD) and not every:
        options.note("a bug can come and go between two releases that agree; --all tries every one")

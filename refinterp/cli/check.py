"""`refinterp check`: compile and run programs, and judge what comes out."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from refinterp.backends import Backend, Choice, Limits, resolve
from refinterp.cases.folder import Case, find_cases
from refinterp.cases.output import OutputFile, Reads
from refinterp.checking import Check, Plan, execute, lit, prepare
from refinterp.checking.baseline import baseline_spec, is_known, on_baseline
from refinterp.checking.junit import junit
from refinterp.checking.omissions import omissions
from refinterp.checking.reproducers import claim_export, claim_exports, export_name, export_plan, keep_failure
from refinterp.checking.subjects import expectation_notes, subject
from refinterp.cli import options
from refinterp.cli.tally import Tally, sum_up
from refinterp.errors import InputError, LimitError
from refinterp.interpreter import Settings
from refinterp.ir.program import Entry
from refinterp.ir.source import decode, read_source
from refinterp.oracle import Comparison, Judgement
from refinterp.oracle.plot import MAX_PANELS, claim_plot, save_plot
from refinterp.terminal import printable
from refinterp.verdict import Verdict

# A batch shares the compiler's start-up. Its references are all held at once, hence the second limit.
_BATCH_CHECKS = 32
_BATCH_ELEMENTS = 1 << 24


@dataclass(frozen=True)
class _Arguments:
    inputs_path: Path | None
    input_texts: tuple[str, ...]
    expected: Path | None
    function: str | None
    specs: tuple[str, ...]
    flags: tuple[str, ...]
    device: str | None
    timeout: float | None
    seed: int
    plot: Path | None
    export: Path | None
    baseline: str | None
    junit: Path | None
    resources: Path | None
    as_json: bool

    def backend(self, spec: str, flags: tuple[str, ...]) -> Backend:
        return resolve(spec, flags=flags, device=self.device, limits=Limits.of(self.timeout))

    def specs_for(self, case: Case) -> list[str]:
        specs, lit_specs = dict.fromkeys(map(case.spec, self.specs or [None])), self.lit_specs_for(case)
        return [spec for spec in specs if spec not in lit_specs]

    def lit_specs_for(self, case: Case) -> list[str]:
        """Those for which the file's RUN lines give the passes."""
        return [
            spec
            for spec in map(case.spec, self.specs)
            if lit.takes_run_lines(spec, self.flags or case.flags_as_stored)
        ]

    def reads(self, cases: list[Case]) -> Reads:
        files = (file for case in cases for file in case.files)
        return options.reads(self.input_texts, *files, self.inputs_path, self.expected, self.resources)


@dataclass(frozen=True, eq=False)
class _Task:
    """One entry on one backend."""

    case: Case
    label: str  # the path, and the function where the file has several
    plan: Plan
    spec: str
    flags: tuple[str, ...]
    notes: tuple[str, ...]
    alone: bool  # whether it is the command's only task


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
@click.option("--baseline", metavar="TOOLCHAIN", help="A failure that it has too does not fail the run.")
@click.option("--junit", type=options.PATH, metavar="FILE", help="Also write the checks as JUnit XML.")
@options.max_memory_option
@options.max_steps_option
@options.resources_option
@options.json_option
def command(paths: tuple[Path, ...], max_memory: int | None, max_steps: int | None, **rest: Any) -> None:
    """Check each PATH: an MLIR file, a case folder, a folder tree of either, or - for standard input.

    Without inputs, valid ones are made from the seed. The backend is the case's own, or else llvm-cpu.
    """
    arguments, tally = _Arguments(**rest), Tally()
    for spec in arguments.specs:  # a mistake here would otherwise be reported once a file
        if not spec.startswith("@"):
            arguments.backend(spec, arguments.flags)
    cases = find_cases(paths, on_error=tally.refuse)
    if arguments.plot:
        with options.claiming("--plot"):
            claim_plot(arguments.plot, arguments.reads(cases))
    if arguments.junit:
        with options.claiming("--junit"):
            OutputFile(arguments.junit).claim(arguments.reads(cases))
    settings = options.limited_settings(max_memory, max_steps)
    compiled = [case for case in cases if not arguments.specs or arguments.specs_for(case)]
    for batch in _batches(_tasks(compiled, arguments, settings, tally)):
        _run(batch, arguments, tally)
    modest = replace(settings, max_memory=max_memory or lit.MAX_MEMORY, max_steps=max_steps or lit.MAX_STEPS)
    _check_lit_tests(cases, arguments, modest, tally)
    for case, spec, reason in tally.skipped:
        _report_skipped(case, spec, reason, arguments, tally)

    if arguments.plot and tally.records:
        try:
            save_plot(arguments.plot, tally.panels)
        except InputError as error:
            tally.complain(error)
    if arguments.junit:
        OutputFile(arguments.junit).write(junit(tally.records, tally.refusals))
    sum_up(tally, arguments.as_json)


def _check_lit_tests(cases: list[Case], arguments: _Arguments, settings: Settings, tally: Tally) -> None:
    for case, spec in ((one, spec) for one in cases for spec in arguments.lit_specs_for(one)):
        if arguments.export:
            raise InputError(f"{spec} has no way to export a case for another machine")
        try:
            text = decode(*read_source(case.program))
        except InputError as error:
            tally.refuse(error, case)
            continue
        choice = replace(Choice.parse(spec), limits=Limits.of(arguments.timeout))
        file = options.inputs_file(case, arguments.inputs_path, arguments.input_texts)
        inputs = partial(options.given_inputs, path=file, texts=arguments.input_texts, settings=settings)
        function = arguments.function or case.function
        for found in lit.LitTest(
            case.program, text, choice, function, arguments.seed, settings, inputs
        ).results():
            if isinstance(found, lit.Judged):
                label = f"{found.plan.entry.function.location} @{found.plan.entry.name}"
                _report(
                    _Task(case, label, found.plan, spec, found.flags, (), False),
                    found.check,
                    arguments,
                    tally,
                )
                tally.records[-1] |= {"line": found.plan.entry.function.location.line, "flags": found.flags}
            else:
                tally.asides.append(found)
                options.notes([found.describe()] * found.reason.is_skipped)
    if not tally.records and {aside.reason for aside in tally.asides} == {lit.Reason.NO_PASSES}:
        tally.complain(
            InputError("opt needs passes, and no RUN line names any; give them with --compile-flag")
        )


def _tasks(cases: list[Case], arguments: _Arguments, settings: Settings, tally: Tally) -> Iterator[_Task]:
    arrays = bool(arguments.inputs_path or arguments.input_texts)
    unclaimed = arguments.export
    for case in cases:
        try:
            program = options.load_program(case.program, arguments.resources, to_compile=True)
            entries = options.chosen_entries(program, case, arguments.function, arrays=arrays)
        except InputError as error:
            tally.refuse(error, case)
            continue
        for reason in omissions(program, arguments.function or case.function):
            tally.skipped += [(case, spec, reason) for spec in arguments.specs_for(case)]
        alone = len(cases) == len(entries) == 1 and len(arguments.specs) < 2
        if unclaimed:  # only now is it known whether the folder is for one check or for several
            with options.claiming("--export"):
                (claim_export if alone else claim_exports)(unclaimed, arguments.reads(cases))
            unclaimed = None
        for entry in entries:
            label = str(case.path) + (f" @{entry.name}" if len(entries) > 1 else "")
            try:
                yield from _tasks_for(case, entry, label, alone, arguments, settings)
            except InputError as error:
                tally.refuse(error, case, entry)


def _tasks_for(
    case: Case, entry: Entry, label: str, alone: bool, arguments: _Arguments, settings: Settings
) -> Iterator[_Task]:
    flags = arguments.flags or case.flags
    inputs = options.given_inputs(entry, arguments.inputs_path, arguments.input_texts, settings)
    own_inputs = inputs is None and case.inputs is not None
    if own_inputs:
        inputs = options.given_inputs(entry, case.inputs, (), settings)
    expected = arguments.expected or (case.expected if own_inputs or not entry.inputs else None)
    found = subject(entry, inputs, arguments.seed, settings, expected)
    plans: dict[str, Plan] = {}
    for spec in arguments.specs_for(case):
        try:
            accuracy = arguments.backend(spec, flags).accuracy
        except InputError as error:
            raise InputError(f"{case.path}: {error}") from None
        if accuracy not in plans:
            plans[accuracy] = prepare(found.request, accuracy, settings=settings)
        notes = (
            *found.notes,
            *expectation_notes(plans[accuracy].given[0], None if found.notes else expected),
        )
        yield _Task(case, label, plans[accuracy], spec, flags, notes, alone)


def _batches(tasks: Iterator[_Task]) -> Iterator[list[_Task]]:
    batch: list[_Task] = []
    elements = 0
    for task in tasks:
        batch.append(task)
        for reference in task.plan.runnable:
            elements += sum(array.size for array in (*reference.inputs, *(r.data for r in reference.results)))
        if len(batch) == _BATCH_CHECKS or elements > _BATCH_ELEMENTS:
            yield batch
            batch, elements = [], 0
    if batch:
        yield batch


def _run(batch: list[_Task], arguments: _Arguments, tally: Tally) -> None:
    groups: defaultdict[tuple[str, tuple[str, ...]], list[_Task]] = defaultdict(list)
    for task in batch:
        groups[task.spec, task.flags].append(task)
    checks: dict[_Task, Check] = {}
    for (spec, flags), tasks in groups.items():
        checks |= _checks(tasks, arguments.backend(spec, flags), tally)
    for task in batch:
        if task in checks:
            _report(task, checks[task], arguments, tally)


def _checks(tasks: list[_Task], backend: Backend, tally: Tally) -> dict[_Task, Check]:
    try:
        return dict(zip(tasks, execute([task.plan for task in tasks], backend), strict=True))
    except InputError as error:  # a flag that the compiler refuses, or a limit that judging one of them met
        if isinstance(error, LimitError) and len(tasks) > 1:
            return {task: check for one in tasks for task, check in _checks([one], backend, tally).items()}
        for task in tasks:
            tally.refuse(error, task.case, task.plan.entry)
        return {}


def _report_skipped(case: Case, spec: str, reason: str, arguments: _Arguments, tally: Tally) -> None:
    about = {"path": str(case.path), "function": None, "backend": spec}
    blanks = {"deciding": False, "excuse": None, "message": "", "known": False}
    tally.records.append(about | Judgement(Verdict.INCONCLUSIVE, reason).to_json() | blanks)
    if not arguments.as_json:
        options.print_verdict(f"{case.path}  {spec}", Verdict.INCONCLUSIVE, reason, ())


def _report(task: _Task, check: Check, arguments: _Arguments, tally: Tally) -> None:
    backend = arguments.backend(task.spec, task.flags)
    notes = [*task.notes, *check.notes]
    record = {"path": str(task.case.path), **check.to_json(), "notes": notes, "known": False}
    lines = check.details()
    if (
        check.verdict.failed
        and arguments.baseline
        and (before := _before(task, check, arguments, tally)) is not None
    ):
        record |= {"known": is_known(check, before), "baseline": before.verdict.value}
        said = f"{'known' if record['known'] else 'new'}: on {before.backend} the verdict is {before.verdict}"
        lines = [said] if record["known"] else [said, *lines]
    if check.verdict.failed and not record["known"]:
        try:
            kept = keep_failure(check, backend, task.flags, task.case.meta)
            record |= {"case": str(kept.folder), "commands": kept.commands}
            lines += ["to reproduce:", *(f"  {line}" for line in kept.commands)]
        except (InputError, OSError) as error:  # a full disk must not hide the verdict
            notes.append(f"the files that reproduce this were not kept: {error}")
    if arguments.export and check.verdict is not Verdict.COMPILE_ERROR:
        record["exports"] = _export(task, check, backend, arguments.export, tally)
        notes += _export_notes(record["exports"], check)
    if not arguments.as_json:
        options.print_verdict(f"{task.label}  {check.backend}", check.verdict, check.summary, lines)
    options.notes(notes if task.alone else [f"{task.label}: {note}" for note in notes])
    tally.records.append(record)
    if arguments.plot and check.judgement is not None:
        tally.panels += [
            (printable(f"{task.label}  {check.backend}  {check.verdict}"), r) for r in check.judgement.results
        ]
        tally.panels = sorted(tally.panels, key=lambda panel: _urgency(panel[1]), reverse=True)[:MAX_PANELS]


def _before(task: _Task, check: Check, arguments: _Arguments, tally: Tally) -> Check | None:
    assert arguments.baseline is not None
    spec = baseline_spec(arguments.backend(task.spec, task.flags), arguments.baseline.removeprefix("@"))
    try:
        return on_baseline(check, arguments.backend(spec, task.flags))
    except InputError as error:
        tally.complain(InputError(f"--baseline: {error}"))
        return None


def _urgency(result: Comparison) -> tuple[int, int]:
    return result.wrong_count, result.landing.verdict.severity if result.landing else 0


def _export(task: _Task, check: Check, backend: Backend, root: Path, tally: Tally) -> list[str]:
    title = f"{task.case.path.stem}-{task.plan.entry.name}-{backend.spec}"
    folder = root if task.alone else root / export_name(len(tally.records), title)
    try:
        return [
            str(path) for path in export_plan(task.plan, check, backend, task.flags, task.case.meta, folder)
        ]
    except InputError as error:
        tally.complain(error)
        return []


def _export_notes(folders: list[str], check: Check) -> Iterator[str]:
    for folder in map(shlex.quote, folders):
        yield f"run {folder}/run.sh elsewhere, then `refinterp compare {folder}`"
    choice = Choice.parse(check.backend)
    if folders and check.actual is not None and not choice.preset and choice.name != "vmvx":
        yield f"plain {choice.name} may be fitted to this machine; for another, name its preset"

"""Some cases, from their files to their printed verdicts."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from refinterp.backends import Backend, Choice, Limits
from refinterp.cases.folder import Case
from refinterp.checking import Check, Plan, execute, lit, prepare
from refinterp.checking.baseline import baseline_spec, is_known, on_baseline
from refinterp.checking.omissions import omissions
from refinterp.checking.reproducers import claim_export, claim_exports, export_name, export_plan, keep_failure
from refinterp.checking.subjects import expectation_notes, subject
from refinterp.cli import options
from refinterp.cli.check.arguments import Arguments
from refinterp.cli.check.tally import Tally
from refinterp.errors import InputError, LimitError
from refinterp.ir.program import Entry
from refinterp.ir.source import decode, read_source
from refinterp.oracle import Judgement
from refinterp.terminal import printable
from refinterp.verdict import Verdict

# A batch shares the compiler's start-up. Its references are all held at once, hence the second limit.
_BATCH_CHECKS = 32
_BATCH_ELEMENTS = 1 << 24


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


class Checker:
    def __init__(self, arguments: Arguments, tally: Tally, every_case: Sequence[Case] = ()) -> None:
        """`every_case` is all that the command checks, if this checker gets them all."""
        self._arguments, self._tally, self._every_case = arguments, tally, list(every_case)
        self._settings = options.limited_settings(arguments.max_memory, arguments.max_steps)
        self._unclaimed = arguments.export
        self._unchecked: list[tuple[Case, str, Judgement]] = []  # with the backend, and why

    def check(self, cases: Sequence[Case]) -> None:
        arguments, tally, work = self._arguments, self._tally, []
        for case in cases:
            try:
                work.append((case, arguments.specs_for(case)))
            except InputError as error:
                tally.refuse(error, case)
        tasks = (task for case, specs in work if specs.compiled for task in self._tasks(case, specs.compiled))
        for batch in _batches(tasks):
            _run(batch, arguments, tally)
        for case, specs in work:
            for spec in specs.lit:
                self._check_lit_test(case, spec)
            self._unchecked += [
                (case, s, Judgement(Verdict.UNSUPPORTED, why)) for s, why in specs.foreign.items()
            ]
        while self._unchecked:
            _report_unchecked(*self._unchecked.pop(0), arguments, tally)

    def _tasks(self, case: Case, specs: list[str]) -> Iterator[_Task]:
        arguments, tally = self._arguments, self._tally
        try:
            program = options.load_program(case.program, arguments.resources, to_compile=True)
            arrays = bool(arguments.inputs_path or arguments.input_texts)
            entries = options.chosen_entries(program, case, arguments.function, arrays=arrays)
        except InputError as error:
            tally.refuse(error, case)
            return
        for reason in omissions(program, arguments.function or case.function):
            self._unchecked += [(case, spec, Judgement(Verdict.INCONCLUSIVE, reason)) for spec in specs]
        alone = len(self._every_case) == len(entries) == 1 and len(arguments.specs) < 2
        if self._unclaimed:  # only now is it known whether the folder is for one check or for several
            with options.claiming("--export"):
                (claim_export if alone else claim_exports)(self._unclaimed, arguments.reads(self._every_case))
            self._unclaimed = None
        for entry in entries:
            label = str(case.path) + (f" @{entry.name}" if len(entries) > 1 else "")
            try:
                yield from self._tasks_for(case, entry, specs, label, alone)
            except InputError as error:
                tally.refuse(error, case, entry)

    def _tasks_for(
        self, case: Case, entry: Entry, specs: list[str], label: str, alone: bool
    ) -> Iterator[_Task]:
        arguments, settings = self._arguments, self._settings
        flags = arguments.flags or case.flags
        path, texts = arguments.inputs_path, arguments.input_texts
        inputs = options.given_inputs(entry, options.inputs_file(case, path, texts), texts, settings)
        expected = arguments.expected or case.expected_for(entry, other_inputs=bool(path or texts))
        found = subject(entry, inputs, arguments.seed, settings, expected)
        plans: dict[str, Plan] = {}
        for spec in specs:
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

    def _check_lit_test(self, case: Case, spec: str) -> None:
        arguments, tally = self._arguments, self._tally
        if arguments.export:
            raise InputError(f"{spec} has no way to export a case for another machine")
        try:
            text = decode(*read_source(case.program))
        except InputError as error:
            tally.refuse(error, case)
            return
        settings = replace(
            self._settings,
            max_memory=arguments.max_memory or lit.MAX_MEMORY,
            max_steps=arguments.max_steps or lit.MAX_STEPS,
        )
        choice = replace(Choice.parse(spec), limits=Limits.of(arguments.timeout))
        file = options.inputs_file(case, arguments.inputs_path, arguments.input_texts)
        inputs = partial(options.given_inputs, path=file, texts=arguments.input_texts, settings=settings)
        function = arguments.function or case.function
        test = lit.LitTest(case.program, text, choice, function, arguments.seed, settings, inputs)
        for found in test.results():
            if isinstance(found, lit.Judged):
                place = found.plan.entry.function.location
                task = _Task(
                    case, f"{place} @{found.plan.entry.name}", found.plan, spec, found.flags, (), False
                )
                _report(task, found.check, arguments, tally)
                tally.records[-1] |= {"line": place.line, "flags": found.flags}
            else:
                tally.asides.append(found)
                options.notes([found.describe()] * found.reason.is_skipped)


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


def _run(batch: list[_Task], arguments: Arguments, tally: Tally) -> None:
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


def _report_unchecked(case: Case, spec: str, why: Judgement, arguments: Arguments, tally: Tally) -> None:
    about = {"path": str(case.path), "function": None, "backend": spec}
    blanks = {"deciding": False, "excuse": None, "message": "", "known": False}
    tally.records.append(about | why.to_json() | blanks)
    if not arguments.as_json:
        options.print_verdict(f"{case.path}  {spec}", why.verdict, why.summary, ())


def _report(task: _Task, check: Check, arguments: Arguments, tally: Tally) -> None:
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
        title = printable(f"{task.label}  {check.backend}  {check.verdict}")
        tally.draw((title, result) for result in check.judgement.results)


def _before(task: _Task, check: Check, arguments: Arguments, tally: Tally) -> Check | None:
    assert arguments.baseline is not None
    spec = baseline_spec(arguments.backend(task.spec, task.flags), arguments.baseline)
    try:
        return on_baseline(check, arguments.backend(spec, task.flags))
    except InputError as error:
        tally.complain(InputError(f"--baseline: {error}"))
        return None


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

"""`run`, `compare`, `check`, `diff` and `blame` for Python callers. docs/python.md is their manual."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, TypeVar

import numpy as np

from refinterp.backends import Backend, Limits, resolve
from refinterp.backends.iree.export import MANIFEST, read_exported
from refinterp.cases.arrays import bind_inputs, bind_results, plain, read_arrays
from refinterp.cases.binding import Arrays
from refinterp.cases.files import default_max_bytes, parse_size
from refinterp.cases.folder import Case, read_case
from refinterp.cases.output import Reads
from refinterp.checking import Check, Report, execute, prepare
from refinterp.checking.diff import diff_entries, pairs
from refinterp.checking.elsewhere import judge_outputs
from refinterp.checking.omissions import omissions
from refinterp.checking.subjects import Expected, answered, expectation_notes, subject
from refinterp.errors import InputError
from refinterp.interpreter import Settings, evaluate
from refinterp.interpreter.executions import SEQUENTIAL
from refinterp.ir.program import Entry, Program
from refinterp.ir.source import read_source
from refinterp.ir.types import Array
from refinterp.loading import is_folder, load, load_to_compile
from refinterp.oracle import Judgement
from refinterp.oracle.reference import poison_notes
from refinterp.verdict import Verdict

if TYPE_CHECKING:
    from refinterp.blame.result import Blame

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = Program | bytes | FilePath
Values: TypeAlias = Arrays | FilePath  # the arrays, or a file of them
_Bound: TypeAlias = tuple[tuple[Array, ...], list[str]]  # native arrays, and notes on what was rounded
_Number = TypeVar("_Number", int, float)

_NO_CASE = Case(Path(), Path())


@dataclass(frozen=True)
class _Opened:
    """A program with what its case folder adds, under the caller's limits."""

    entry: Entry
    case: Case
    settings: Settings
    omitted: tuple[str, ...]

    def inputs(self, given: Values | None) -> _Bound:
        return self._bound(bind_inputs, (self.case.inputs or ()) if given is None else given, "inputs")

    def expected(self, given: Values | None, inputs: Values | None) -> Expected:
        if given is None:
            return self.case.expected_for(self.entry, other_inputs=inputs is not None)
        return Path(given) if isinstance(given, str | os.PathLike) else given

    def outputs(self, given: Values | None) -> _Bound:
        if given is None:
            exported = self.case is not _NO_CASE and (self.case.path / MANIFEST).is_file()
            given = self.case.actual or (self.case.path if exported else None)
        if given is None:
            raise InputError("there is nothing to judge: give outputs")
        if is_folder(given):
            return read_exported(self.entry, Path(given)), []
        return self._bound(bind_results, given, "outputs")

    def _bound(self, bind: Callable[[Entry, Arrays, str], _Bound], values: Values, name: str) -> _Bound:
        if not isinstance(values, str | os.PathLike):
            return bind(self.entry, values, name)
        arrays = read_arrays(values, max_bytes=min(self.settings.max_memory, default_max_bytes()))
        return bind(self.entry, arrays, os.fspath(values))


def _open(
    source: Source,
    function: str | None,
    resources: FilePath | None,
    max_memory: int | str | None,
    max_steps: int | None,
    loader: Callable[..., Program] = load,
) -> _Opened:
    settings = _settings(max_memory, max_steps)
    if isinstance(source, Program) and resources is not None:
        raise InputError("the program is loaded already: give its resources to `load`")
    case = read_case(source) if is_folder(source) else _NO_CASE
    program = source if isinstance(source, Program) else loader(source, resources=resources)
    name = function or case.function
    return _Opened(program.entry(name), case, settings, omissions(program, name))


def _settings(max_memory: int | str | None, max_steps: int | None) -> Settings:
    memory = parse_size(max_memory) if isinstance(max_memory, str) else max_memory
    return Settings(
        max_memory=_positive("max_memory", memory) or Settings.max_memory,
        max_steps=_positive("max_steps", max_steps) or Settings.max_steps,
    )


def _positive(name: str, limit: _Number | None) -> _Number | None:
    if limit is not None and not limit > 0:
        raise InputError(f"{name} must be more than 0, and is {limit}")
    return limit


def _several(words: str | Sequence[str]) -> Sequence[str]:
    return [words] if isinstance(words, str) else words


def _backends(
    case: Case,
    backends: str | Sequence[str | Backend] | None,
    flags: str | Sequence[str],
    device: str | int | None,
    timeout: float | None,
) -> list[Backend]:
    limits = Limits.of(_positive("timeout", timeout))
    specs = case.spec() if backends is None else backends
    flags, device = _several(flags) or case.flags, None if device is None else str(device)
    resolved = [
        resolve(case.spec(spec), flags=flags, device=device, limits=limits) if isinstance(spec, str) else spec
        for spec in ([specs] if isinstance(specs, str) else specs)
    ]
    if not resolved:
        raise InputError("there is no backend to check on")
    return resolved


def run(
    program: Source,
    inputs: Values | None = None,
    *,
    function: str | None = None,
    sequential: bool = False,
    resources: FilePath | None = None,
    max_memory: int | str | None = None,
    max_steps: int | None = None,
) -> list[Array]:
    """The reference results, in plain numpy dtypes. Rounded inputs, poison and failed checks warn."""
    opened = _open(program, function, resources, max_memory, max_steps)
    native, notes = opened.inputs(inputs)
    evaluation = evaluate(
        opened.entry, native, replace(opened.settings, execution=SEQUENTIAL if sequential else None)
    )
    for message in (*notes, *poison_notes(evaluation), *evaluation.failed_expectations):
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    # A result may be a view of an input or a constant, and the caller may write to it.
    return [np.array(plain(result.data), order="C") for result in evaluation.results]


def compare(
    program: Source,
    inputs: Values | None = None,
    outputs: Values | None = None,
    *,
    expected: Values | None = None,
    function: str | None = None,
    backend: str | None = None,
    flags: str | Sequence[str] = (),
    resources: FilePath | None = None,
    max_memory: int | str | None = None,
    max_steps: int | None = None,
) -> Judgement:
    """Judges `outputs`, made anywhere, by the accuracy table of `backend` under `flags`."""
    opened = _open(program, function, resources, max_memory, max_steps)
    native_inputs, input_notes = opened.inputs(inputs)
    native_outputs, output_notes = opened.outputs(outputs)
    spec = backend or opened.case.backend_without_toolchain
    flags = _several(flags) or opened.case.flags_as_stored
    entry = answered(opened.entry, native_inputs, opened.expected(expected, inputs))
    judged, _ = judge_outputs(entry, native_inputs, native_outputs, spec, flags, opened.settings)
    judgement = judged.as_judgement()
    return replace(judgement, notes=(*input_notes, *output_notes, *judgement.notes))


def check(
    program: Source,
    inputs: Values | None = None,
    backends: str | Sequence[str | Backend] | None = None,
    *,
    expected: Values | None = None,
    function: str | None = None,
    flags: str | Sequence[str] = (),
    seed: int = 0,
    device: str | int | None = None,
    timeout: float | None = None,
    resources: FilePath | None = None,
    max_memory: int | str | None = None,
    max_steps: int | None = None,
) -> Report:
    """Compiles and runs the program on each backend. Without any inputs, valid ones are made from `seed`."""
    opened = _open(program, function, resources, max_memory, max_steps, load_to_compile)
    case, resolved = opened.case, _backends(opened.case, backends, flags, device, timeout)
    native, notes = (None, []) if inputs is None and case.inputs is None else opened.inputs(inputs)
    wanted = opened.expected(expected, inputs)
    found = subject(opened.entry, native, seed, opened.settings, wanted)
    wanted = None if found.notes else wanted
    checks = []
    for backend in resolved:
        plan = prepare(found.request, backend.accuracy, settings=opened.settings)
        [one] = execute([plan], backend)
        remarks = (*notes, *found.notes, *expectation_notes(plan.given[0], wanted), *one.notes)
        checks.append(replace(_despite(opened.omitted, one), notes=remarks))
    return Report(tuple(checks))


def diff(
    before: Source,
    after: Source,
    inputs: Values | None = None,
    *,
    function: str | None = None,
    seed: int = 0,
    resources: FilePath | None = None,
    max_memory: int | str | None = None,
    max_steps: int | None = None,
) -> Report:
    """May `after` stand for `before`? There is a check for each function, which is paired by its name."""
    case, settings = read_case(before) if is_folder(before) else _NO_CASE, _settings(max_memory, max_steps)
    first, second = (x if isinstance(x, Program) else load(x, resources=resources) for x in (before, after))
    name, has_inputs = function or case.function, inputs is not None or case.inputs is not None
    checks, omitted = [], list(omissions(first, name))
    for entry, other in pairs([first.entry(name)] if name or has_inputs else first.entries, second):
        if other is None:
            omitted.append(f"{second.source} has no function @{entry.name} to run")
            continue
        native, notes = _Opened(entry, case, settings, ()).inputs(inputs) if has_inputs else (None, [])
        one = diff_entries(entry, other, native, seed, settings)
        checks.append(replace(one, notes=(*notes, *one.notes)))
    return Report(tuple(_despite(omitted, one) for one in checks))


def _despite(omitted: Sequence[str], check: Check) -> Check:
    if not check.verdict.passed or not omitted:
        return check
    summary = f"@{check.entry.name} is right, but part of the file was not judged: {omitted[0]}"
    return replace(check, verdict=Verdict.INCONCLUSIVE, summary=summary)


def blame(
    program: Source,
    inputs: Values | None = None,
    backend: str | Backend | None = None,
    *,
    function: str | None = None,
    flags: str | Sequence[str] = (),
    out: FilePath | None = None,
    every: bool = False,
    seed: int = 0,
    device: str | int | None = None,
    timeout: float | None = None,
    resources: FilePath | None = None,
    max_memory: int | str | None = None,
    max_steps: int | None = None,
) -> "Blame":
    """Names the pass from which the answer stays wrong. `program` may be a log of the IR after each pass."""
    # `run` and `compare` should not wait for these.
    from refinterp.blame.compiled import blame_plan
    from refinterp.blame.files import folder_for, written
    from refinterp.blame.saved import as_log, blame_log

    own = read_case(program).files if is_folder(program) else ()
    files = [Path(one) for one in (program, inputs, resources, *own) if _is_path(one)]
    folder = None if out is None else folder_for(Path(out)).claim(Reads(files))
    log, remarks = None, list[str]()
    if not isinstance(program, Program) and not is_folder(program):
        name, contents = read_source(program)
        log, program = as_log(name, contents), contents if program == "-" else program

    def inputs_for(opened: _Opened) -> tuple[Array, ...] | None:
        native, remarks[:] = (
            (None, []) if inputs is None and opened.case.inputs is None else opened.inputs(inputs)
        )
        return native

    if log is not None:
        settings = _settings(max_memory, max_steps)
        spec = backend if backend is None or isinstance(backend, str) else backend.spec
        found = blame_log(
            log,
            name,
            lambda entry: inputs_for(_Opened(entry, _NO_CASE, settings, ())),
            function=function,
            spec=spec,
            seed=seed,
            settings=settings,
            every=every,
        )
    else:
        opened = _open(program, function, resources, max_memory, max_steps, load_to_compile)
        [chosen] = _backends(opened.case, None if backend is None else [backend], flags, device, timeout)
        made = subject(opened.entry, inputs_for(opened), seed, opened.settings, opened.expected(None, inputs))
        plan = prepare(made.request, chosen.accuracy, settings=opened.settings)
        found, remarks = (
            blame_plan(plan, chosen, every=every).despite(opened.omitted),
            [*remarks, *made.notes],
        )
    found = replace(found, notes=(*remarks, *found.notes))
    return found if folder is None else written(found, folder)


def _is_path(source: object) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113 (it may be IR)

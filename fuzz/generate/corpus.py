"""Reading a corpus: each dispatch or function of the user's files becomes a *seed*, small and on its own."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from refinterp.backends import Outcome, resolve
from refinterp.backends.folders import scratch
from refinterp.backends.iree.harness.configuration import strip_configuration
from refinterp.backends.offers import ShowsDispatches, offers
from refinterp.cases.folder import find_cases
from refinterp.cases.lit import parts_of, runs_of
from refinterp.errors import InputError, MachineError
from refinterp.ir import load
from refinterp.ir.dataflow import children
from refinterp.ir.edit import ops
from refinterp.ir.edit.draft import editing
from refinterp.ir.edit.pruning import narrowed
from refinterp.ir.program import Entry, Form, Program
from refinterp.ir.signatures import NeedsImportError
from refinterp.loading.model import read_source
from refinterp.oracle.inputs import make_inputs
from refinterp.oracle.reference import DEFAULT_SETTINGS
from refinterp.trust.programs import require_inert

from .graph import UndefinedError, defined_results
from .mutants import shrunk

_LONGEST_FUNCTION = 100  # ops; a longer one is a model
_CUTTER = "llvm-cpu:generic"  # it cuts a model in the same places on every machine

_Made = TypeVar("_Made")
_Skip = Callable[[str], None]


def read_corpus(paths: Iterable[Path], on_skip: _Skip = lambda _: None) -> tuple[str, ...]:
    """The texts of the seeds in these files and folders. `on_skip` hears of what is left out."""
    texts: list[str] = []
    for path in paths:
        before = len(texts)
        for case in find_cases([path]):
            reasons: list[str] = []
            seeds = list(_seeds(case.program, reasons.append))
            texts += seeds
            if reasons:
                share = f"{len(reasons)} of the {len(reasons) + len(seeds)} programs in "
                share, first = (share, ", the first because") if len(reasons) + len(seeds) > 1 else ("", ":")
                on_skip(f"the corpus leaves out {share}{case.program}{first} {reasons[0]}")
        if len(texts) == before:
            raise InputError(f"{path} holds no dispatch or function that can be mutated")
    return tuple(dict.fromkeys(texts))


def _seeds(file: Path, skip: _Skip) -> Iterator[str]:
    for read in _unless_refused(partial(_pieces, file), skip):
        for entry in _unless_refused(partial(_entries, read, skip), skip):
            yield from _unless_refused(partial(_seed, entry, file.name), skip)


def _unless_refused(make: Callable[[], Iterable[_Made]], skip: _Skip) -> list[_Made]:
    try:
        return list(make())
    except MachineError:
        raise
    except (InputError, UndefinedError) as error:
        skip(str(error).partition("\n")[0])
        return []


def _pieces(file: Path) -> list[Callable[[], Program]]:
    """The parts of a lit test, the dispatches of a model, or else the file. One may fail to load alone."""
    if file.suffix == ".mlir" and (runs := runs_of(text := file.read_text("utf-8", errors="replace"))):
        parts = parts_of(text, next((run.marker for run in runs if run.marker), None))
        return [partial(load, part.text.encode(), name=file.name) for part in parts if not part.expects_error]
    try:
        program = load(file)
    except NeedsImportError:
        return _dispatches(file)
    return _dispatches(file) if any(map(_is_model, program.entries)) else [lambda: program]


def _is_model(entry: Entry) -> bool:
    is_long = entry.form is Form.FUNCTION and len(list(children(entry.function))) > _LONGEST_FUNCTION
    return bool(entry.onnx) or (is_long and not _dispatched(entry))


def _dispatched(entry: Entry) -> bool:
    """Whether it is host code, whose dispatches are in its file already."""
    return entry.form is Form.FUNCTION and any(
        op.name.endswith(".executable") for op in children(entry.scopes[-1])
    )


def _dispatches(model: Path) -> list[Callable[[], Program]]:
    backend = resolve(_CUTTER)
    assert offers(backend, ShowsDispatches)
    with scratch() as folder:
        source = read_source(model, folder, backend.release, importer=backend.onnx_importer)
        parts = source.failure or backend.dispatches(source.file, model.name)
    if isinstance(parts, Outcome):
        raise InputError(f"IREE cannot cut it into dispatches: {parts.message}")
    return [partial(load, part.text.encode(), name=part.name) for part in parts]


def _entries(read: Callable[[], Program], skip: _Skip) -> list[Entry]:
    program = read()
    for note in program.skipped:
        skip(note.removeprefix("skipped "))
    dispatches = [entry for entry in program.others if entry.form is not Form.FUNCTION]
    return [entry for entry in program.entries if not (dispatches and _dispatched(entry))] + dispatches


def _seed(entry: Entry, name: str) -> list[str]:
    """It is printed afresh, with its entry renamed `main`. A stored campaign is known by these texts."""
    with editing(narrowed(entry)) as draft:
        executables = [draft[op] for op in draft.entry.scopes if op.name.endswith(".executable")]
        own_name = ops.name_of(draft.function)
        draft.keep_only(executables[:1] or [draft[op] for op in draft.needed])
        strip_configuration([draft.module])  # it may hold only for the sizes that it was made for
        ops.rename_symbols(draft.module, lambda old: {"main": own_name, own_name: "main"}.get(old, old))
        text = "".join(ops.printed(op) + "\n" for op in ops.children(draft.module))
    require_inert(text, name)
    small = shrunk(load(text.encode(), name=name).entry("main"))
    if not defined_results(small, make_inputs(small, 0, DEFAULT_SETTINGS), DEFAULT_SETTINGS):
        raise InputError(f"@{own_name} has no results")
    return [small.text]

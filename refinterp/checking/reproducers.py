"""The files behind a verdict: kept for a failure, or exported for another machine."""

import hashlib
import itertools
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from refinterp.backends.base import Backend
from refinterp.backends.folders import cache_folder
from refinterp.backends.iree.compiler import MODULE, SOURCE
from refinterp.backends.iree.export import MANIFEST
from refinterp.backends.iree.judging import EXPECTED_FILES
from refinterp.backends.iree.reproducer import SCRIPT
from refinterp.backends.offers import Exports, Reproducer, Reproduces, offers
from refinterp.cases.folder import CASE, fill_case, opt_in
from refinterp.cases.output import FolderKind, InTheWayError, OutputFolder, Reads, claim_folders
from refinterp.checking.expectations import expecting, expecting_better
from refinterp.checking.plan import Plan, call_for
from refinterp.checking.result import Check, expected_of
from refinterp.errors import InputError
from refinterp.ir.blobs import blob_section, split_blobs
from refinterp.ir.program import Entry
from refinterp.oracle import Reference

FAILURE = FolderKind(
    "failure", rf"{CASE.files}|{re.escape(SOURCE)}|{re.escape(SCRIPT)}|arg\d+\.npy|{EXPECTED_FILES}"
)
# The results are the user's, from a run of the script. They would pass for those of the next export.
_EXPORT = FolderKind(
    "export", "|".join([FAILURE.files, *map(re.escape, (MODULE, MANIFEST)), r"result\d+\.npy"])
)
_EXPORTED_DECIDING_SETS = 4  # each is compiled on its own


@dataclass(frozen=True)
class Kept:
    folder: Path  # a case folder, with the files that the compiler's own tools need beside it
    commands: tuple[str, ...]


def keep_failure(check: Check, backend: Backend, flags: Sequence[str], meta: Mapping[str, Any]) -> Kept:
    """Writes to the user's cache, under a name that the same failure will have again."""
    given = _as_given(check.entry)
    program = (
        given
        if isinstance(given, str)
        else [str(node.output) + node.op_type for node in given.onnx.graph.node]
    )
    digest = hashlib.sha256(repr((program, check.entry.name, backend.spec, flags)).encode())
    for array in check.inputs:
        digest.update(repr(array.shape).encode() + array.tobytes())
    owned = free_folder(digest.hexdigest()[:12], FAILURE)
    meta = {**meta, "summary": f"{check.verdict}: {check.summary}", **_meta(check.reference, backend, flags)}
    again = shlex.join(["refinterp", "check", ".", *opt_in(backend.spec, flags)])
    commands = (check.outcome.commands if check.outcome is not None else ()) or (again,)
    with owned.writing() as draft:
        fill_case(
            draft,
            _as_given(check.entry),
            check.inputs,
            expected=check.expected,
            actual=check.actual,
            meta=meta,
        )
        if files := reproducer_of(check, backend):
            files.write(draft)
            commands = files.commands
        elif check.outcome is not None and check.outcome.source is not None:
            (draft / SOURCE).write_text(check.outcome.source, encoding="utf-8")
    return Kept(owned.path, (f"cd {shlex.quote(str(owned.path))}", *commands))


def reproducer_of(check: Check, backend: Backend) -> Reproducer | None:
    if not offers(backend, Reproduces):
        return None
    return backend.reproducer(check.entry, call_for(check.reference), expecting_better(check))


def _as_given(entry: Entry) -> str | Entry:
    """An older release may fail only on the user's own spelling."""
    if entry.imported and entry.imported.text:
        return entry.imported.text
    if not entry.text:
        return entry
    if entry.written is None or entry.is_narrowed:
        return entry.text
    return entry.written + blob_section(split_blobs(entry.text, entry.name)[1])


def free_folder(name: str, kind: FolderKind) -> OutputFolder:
    """People edit a reproducer where it lies, and the verdict must not be refused for that."""
    suffixes = (f"-{number}" if number > 1 else "" for number in itertools.count(1))
    while True:
        with suppress(InTheWayError):
            return OutputFolder(cache_folder() / "failures" / (name + next(suffixes)), kind).claim()


def claim_export(folder: Path, reads: Reads) -> None:
    for owned in _export_folders(folder):
        owned.claim(reads)


def claim_exports(root: Path, reads: Reads) -> None:
    """For several checks, each of which gets the folder that `export_name` gives."""
    claim_folders(root, r"\d{3}-.*", _EXPORT, reads)
    for folder in root.glob("[0-9][0-9][0-9]-*"):
        if folder.is_dir():
            claim_export(folder, reads)


def export_name(number: int, title: str) -> str:
    return f"{number:03}-" + re.sub(r"[^\w.-]+", "_", title, flags=re.ASCII)[:150]


def _export_folders(folder: Path) -> list[OutputFolder]:
    inner = (folder / f"deciding-{n + 1}" for n in range(_EXPORTED_DECIDING_SETS))
    return [OutputFolder(folder, _EXPORT), *(OutputFolder(path, _EXPORT, named=False) for path in inner)]


def export_plan(
    plan: Plan, check: Check, backend: Backend, flags: Sequence[str], meta: Mapping[str, Any], folder: Path
) -> list[Path]:
    """Writes a folder to run elsewhere, and inside it one for each of the first deciding sets."""
    if not offers(backend, Exports):
        raise InputError(f"{backend.spec} has no way to export a case for another machine")
    folders, references = _export_folders(folder), list(replace(plan, probes=()).runnable)
    failed = check.reference if check.verdict.failed else None
    if failed:  # those inputs must be among them, and come first unless the user gave others
        deciding = [one for one in references if one not in plan.given and one.inputs is not failed.inputs]
        references = [*plan.given[: check.deciding], failed, *deciding]
    for reference, owned in zip(references, folders, strict=False):
        with owned.writing() as draft:
            expectation = expecting_better(check) if reference is failed else expecting(reference)
            backend.export(plan.entry, call_for(reference), draft, expectation)
            expected = expected_of(reference)
            keys = {**meta, **_meta(reference, backend, flags)}
            fill_case(draft, _as_given(plan.entry), reference.inputs, expected=expected, meta=keys)
    for stale in folders[len(references) :] if references else ():
        stale.remove()
    return [owned.path for owned in folders[: len(references)]]


def _meta(reference: Reference, backend: Backend, flags: Sequence[str]) -> dict[str, object]:
    return {"function": reference.entry.name, "backend": backend.spec, "flags": list(flags)}

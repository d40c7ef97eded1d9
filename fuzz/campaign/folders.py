"""The campaign folder on disk: its lock, and `findings/`, kept in step with the database.

A finding's folder is complete before its row is committed, and outlives its row, so a listed finding always
has its folder. While the two may disagree, a marker names the finding. No other folder is ever removed.
"""

import fcntl
import itertools
import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from refinterp.backends.iree.reproducer import SCRIPT
from refinterp.cases.folder import PROGRAM
from refinterp.cases.output import FolderKind, InTheWayError, OutputFolder, clear_drafts, refuse_link
from refinterp.errors import InputError

from ..reduce.writeup import REDUCTION, REPORT
from .schema import DATABASE, FINDING_ID, FINDINGS

_FINDING = FolderKind("finding", REDUCTION.files)
_MARKER = ".refinterp-unsure-"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and hold it. The kernel releases the lock however this process ends."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a campaign needs a folder")
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another campaign is running in {folder}") from None
        database = folder / DATABASE
        refuse_link(database)
        refuse_link(folder / FINDINGS)
        if any((folder / FINDINGS).glob("*")) and not (database.exists() and database.stat().st_size):
            raise InputError(f"{folder} has {FINDINGS}/ but no {DATABASE}; choose another folder")
        yield
    finally:
        os.close(descriptor)


def is_taken(folder: Path, name: str) -> bool:
    return os.path.lexists(folder / FINDINGS / name)


def require_unchanged(folder: Path, name: str, program: str) -> None:
    """Raises if the finding's folder is no longer ours to replace. `program` is the one that we wrote."""
    case = _case(folder, name)
    if not _is_unrecorded(case):
        case.claim()
        return
    # This is all that can be known of it. What else the user may have changed, `publish` keeps.
    for file in case.files():
        text = file.read_text("utf-8", "replace") if file.is_file() and file.name in (PROGRAM, REPORT) else ""
        as_written = {PROGRAM: text == program, REPORT: text.endswith("runs no compiler pass\n")}
        if file.is_symlink() or not as_written.get(file.name, file.is_file()):
            raise InTheWayError(file, "which has changed since refinterp wrote it")


def publish(folder: Path, name: str, files: Mapping[str, bytes]) -> None:
    """Make `findings/name` hold `files`, and whatever the user has added to it."""
    case = _case(folder, name)
    if _is_unrecorded(case):
        names = (case.path / f"earlier-{number}" for number in itertools.count(1))
        earlier = next(path for path in names if not os.path.lexists(path))
        earlier.mkdir()
        for file in case.files():
            shutil.copy2(file, earlier)
        case.adopt()
    with case.writing() as draft:
        for file_name, data in files.items():
            (draft / Path(file_name).name).write_bytes(data)
        if SCRIPT in files:
            (draft / SCRIPT).chmod(0o755)


def mark_unsure(folder: Path, name: str) -> None:
    """Call it before a transaction that adds or drops the finding's row is committed."""
    (folder / f"{_MARKER}{name}").mkdir(exist_ok=True)


def reconcile(folder: Path, listed: Collection[str]) -> None:
    """Remove the folder of each marked finding that turns out to have no row."""
    for marker in folder.glob(f"{_MARKER}*"):
        if FINDING_ID.fullmatch(name := marker.name.removeprefix(_MARKER)):
            if name not in listed:
                _case(folder, name).remove()
            marker.rmdir()


def recover(folder: Path, listed: Collection[str]) -> None:
    """Finish or undo what a campaign that was killed had begun."""
    (folder / FINDINGS).mkdir(exist_ok=True)
    reconcile(folder, listed)
    clear_drafts(folder)
    clear_drafts(folder / FINDINGS)
    for name in listed:
        case = _case(folder, name)
        # 0.1.0 moved a finding's folder here for the moment that it took to replace it.
        staged = folder / ".staging" / f"{name}.old"
        if not is_taken(folder, name) and staged.is_dir() and not staged.parent.is_symlink():
            staged.rename(case.path)
        if case.path.is_dir() and not case.path.is_symlink():
            clear_drafts(case.path)
            with suppress(InputError):  # claiming finishes a replacement, and a refusal matters only later
                case.claim()


def _case(folder: Path, name: str) -> OutputFolder:
    return OutputFolder(folder / FINDINGS / name, _FINDING, named=False)


def _is_unrecorded(case: OutputFolder) -> bool:
    """As 0.1.0 wrote it, or as a copy that left out hidden files has it."""
    return not case.path.is_symlink() and bool(case.files()) and not case.has_record

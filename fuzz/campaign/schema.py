"""The layout of `campaign.db`, and opening it. docs/campaigns.md describes each table."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from refinterp.errors import InputError

DATABASE, FINDINGS = "campaign.db", "findings"
FINDING_ID = re.compile(r"[0-9]{4,}-[a-z-]+")  # it is a folder's name, and a word in printed commands
VERSION = 2
_APPLICATION = 0x52494643  # "RIFC", in the file's header
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_PATIENCE = 60  # seconds to wait for another process's transaction

# A rollback journal, not a write-ahead log: the file alone is the whole store, and needs no write access.
_FIRST_LAYOUT = f"""
BEGIN IMMEDIATE;
CREATE TABLE series (id INTEGER PRIMARY KEY, settings TEXT NOT NULL UNIQUE, done TEXT NOT NULL);
CREATE TABLE totals (name TEXT PRIMARY KEY, value REAL NOT NULL);
CREATE TABLE progress (wall REAL NOT NULL, cases INTEGER NOT NULL);
CREATE TABLE verdicts (backend TEXT, verdict TEXT, count INTEGER NOT NULL, PRIMARY KEY (backend, verdict));
CREATE TABLE coverage (
    backend TEXT, family TEXT, type TEXT, verdict TEXT, count INTEGER NOT NULL,
    PRIMARY KEY (backend, family, type, verdict));
CREATE TABLE pipelines (backend TEXT, name TEXT, count INTEGER NOT NULL, PRIMARY KEY (backend, name));
CREATE TABLE faults (summary TEXT PRIMARY KEY, details TEXT NOT NULL, count INTEGER NOT NULL);
CREATE TABLE findings (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, signature TEXT NOT NULL,
    stage TEXT NOT NULL, count INTEGER NOT NULL, presumed INTEGER NOT NULL,
    first_wall REAL NOT NULL, first_cpu REAL NOT NULL,
    program TEXT NOT NULL, description TEXT NOT NULL, error_map TEXT);
CREATE TABLE hits (
    id INTEGER PRIMARY KEY AUTOINCREMENT, series INTEGER NOT NULL, case_index INTEGER NOT NULL,
    signature TEXT NOT NULL, lines INTEGER NOT NULL, wall REAL NOT NULL, cpu REAL NOT NULL, finding TEXT);
CREATE INDEX hits_by_finding ON hits (finding);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = 1;
COMMIT;
"""
# Version 2 only adds to that. Signatures have another form too, but those of version 1 are still read.
_ADDED_TABLES = (
    """excuses (
    backend TEXT, kind TEXT, verdict TEXT, count INTEGER NOT NULL, PRIMARY KEY (backend, kind, verdict))""",
)
_ADDED_COLUMNS = {
    "hits": (
        *("program BLOB", "is_onnx INTEGER", "inputs BLOB", "function TEXT", "flags TEXT"),
        "stale INTEGER NOT NULL DEFAULT 0",
    ),
    "findings": (
        "variants TEXT NOT NULL DEFAULT '[]'",
        "known TEXT",
        "baseline TEXT",
        "old INTEGER NOT NULL DEFAULT 0",
    ),
}


@contextmanager
def reported(folder: Path) -> Iterator[None]:
    """Turns a full disk, a damaged file and their kin into a message."""
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"cannot use {folder / DATABASE}: {error}") from error


@contextmanager
def decoding() -> Iterator[None]:
    """Rows that no campaign wrote make a damaged database, which `reported` then names."""
    try:
        yield
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise sqlite3.DataError(f"it is damaged: {error}") from error


def connect(folder: Path, *, create: bool = False) -> sqlite3.Connection:
    """Without `create`, it writes only to undo the half-done transaction of a campaign that was killed."""
    path = folder / DATABASE
    if not create and not path.is_file():
        raise InputError(f"{folder} is not a campaign folder: it has no {DATABASE}")
    _require_own_journal(path)
    uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    connection = sqlite3.connect(uri, uri=True, timeout=_PATIENCE, isolation_level=None)
    try:
        connection.execute("PRAGMA trusted_schema = OFF")
        if connection.execute("SELECT count(*) FROM sqlite_master").fetchone() == (0,):
            if not create:  # a campaign is creating it, or was killed while it did
                connection.close()
                connection = sqlite3.connect(":memory:", isolation_level=None)
            connection.executescript(_FIRST_LAYOUT)
        _require_readable(connection, path)
        if additions := _additions(connection):
            if not create:  # a reader leaves the file as it is
                with closing(connection) as stored:
                    connection = sqlite3.connect(":memory:", isolation_level=None)
                    connection.execute("PRAGMA trusted_schema = OFF")
                    stored.backup(connection)
                additions = _additions(connection)  # a campaign may have upgraded it meanwhile
            steps = ["BEGIN IMMEDIATE", *additions, f"PRAGMA user_version = {VERSION}", "COMMIT"]
            connection.executescript("; ".join(steps))
    except BaseException:
        connection.close()
        raise
    connection.row_factory = sqlite3.Row
    return connection


def _additions(connection: sqlite3.Connection) -> list[str]:
    """The statements that bring it to today's layout."""

    def columns(table: str) -> set[str]:
        return {name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])}

    return [f"CREATE TABLE {table}" for table in _ADDED_TABLES if not columns(table.split()[0])] + [
        f"ALTER TABLE {table} ADD COLUMN {column}"
        for table, added in _ADDED_COLUMNS.items()
        for column in added
        if column.split()[0] not in columns(table)
    ]


def _require_own_journal(path: Path) -> None:
    """A journal that ends with the magic number names a super-journal: a file that SQLite would delete."""
    database = path.resolve()
    journal = database.with_name(f"{database.name}-journal")
    if journal.exists() and not journal.is_file():
        raise InputError(f"{journal} is not a file")
    with suppress(OSError), journal.open("rb") as file:
        file.seek(-len(_JOURNAL_MAGIC), os.SEEK_END)
        if file.read() == _JOURNAL_MAGIC:
            raise InputError(f"{journal} names another file, which no campaign's journal does; remove it")


def _require_readable(connection: sqlite3.Connection, path: Path) -> None:
    [application], [version] = (
        connection.execute(f"PRAGMA {name}").fetchone() for name in ("application_id", "user_version")
    )
    if application != _APPLICATION:
        raise InputError(f"{path} is some other database than a campaign's")
    if version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and this refinterp reads up to {VERSION}: upgrade it"
        )

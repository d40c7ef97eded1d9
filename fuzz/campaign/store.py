"""Writing a campaign. Each unit's result is one transaction, so a case is counted once or not at all."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..reduce import Signature
from . import folders
from .records import Evidence, Fault, Hit, Series, Tally
from .schema import connect, decoding, reported
from .snapshot import Finding, Snapshot, Stage, Total, read_findings, snapshot_of

_QUEUED_PER_FINDING = 48  # hits that a finding would explain, kept in case they are another bug
_SHORTLIST = 500
_PROGRESS_POINTS = 512
_MOST_FAULTS = 100


@dataclass(frozen=True)
class Queued:
    """A hit that has not been reduced."""

    id: int
    series: int
    hit: Hit
    wall: float
    cpu: float
    finding: str | None  # the one that it is presumed to belong to


@contextmanager
def open_store(folder: Path) -> Iterator["Store"]:
    with folders.locked(folder), reported(folder), closing(connect(folder, create=True)) as database:
        store = Store(folder, database)
        folders.recover(folder, store.findings)
        yield store


class Store:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database
        self._started = time.monotonic() - self._total(Total.WALL)
        self.findings: dict[str, Finding] = {}
        self._refresh()

    def snapshot(self) -> Snapshot:
        return snapshot_of(self._database, self.folder)

    def enrol(self, series: Series) -> int:
        """The series' number in this folder."""
        with self._transaction():
            self._run("INSERT OR IGNORE INTO series (settings, done) VALUES (?, '[]')", series.encode())
        return int(self._run("SELECT id FROM series WHERE settings = ?", series.encode()).fetchone()[0])

    @decoding()
    def series(self, number: int) -> Series:
        return Series.decode(self._run("SELECT settings FROM series WHERE id = ?", number).fetchone()[0])

    @decoding()
    def done(self, series: int) -> list[range]:
        """The cases of a series that have been recorded, in order."""
        text = self._run("SELECT done FROM series WHERE id = ?", series).fetchone()[0]
        return [range(*pair) for pair in json.loads(text)]

    @decoding()
    def queue(self, finding: str | None) -> list[Queued]:
        """The newest hits that are presumed to be `finding`, or else that nothing explains."""
        rows = self._run(
            "SELECT * FROM hits WHERE finding IS ? ORDER BY id DESC LIMIT ?", finding, _SHORTLIST
        )
        return [
            Queued(id_, series, Hit(index, Signature.decode(signature), lines), wall, cpu, finding)
            for id_, series, index, signature, lines, wall, cpu, finding in rows
        ]

    def record_batch(self, series: int, indices: range, tally: Tally, cpu: float) -> None:
        with self._transaction():
            self._add(Total.CASES, len(indices))
            self._add(Total.CPU, cpu)
            done = json.dumps(_merged([*self.done(series), indices]))
            self._run("UPDATE series SET done = ? WHERE id = ?", done, series)
            for table, counts in (
                ("verdicts", tally.verdicts),
                ("coverage", tally.coverage),
                ("pipelines", tally.pipelines),
                ("excuses", tally.excuses),
            ):
                for key, count in counts.items():
                    self._count(table, key, count)
            for fault in tally.faults:
                self._record_fault(fault)
            for hit in tally.hits:
                self._run(
                    "INSERT INTO hits VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
                    *(
                        series,
                        hit.index,
                        hit.signature.encode(),
                        hit.lines,
                        self._wall(),
                        self._total(Total.CPU),
                    ),
                )
            self._attribute(
                self._run("SELECT id, signature FROM hits ORDER BY id DESC LIMIT ?", len(tally.hits))
            )
            self._record_progress()

    def record_reduction(
        self, subject: Queued | Finding, result: Evidence | Fault | None, cpu: float, *, final: bool
    ) -> None:
        """`final` says that it had its whole budget, so that there is no point in trying again."""
        with self._transaction():
            self._add(Total.CPU, cpu)
            self._add(Total.REDUCING, cpu)
            if isinstance(result, Evidence):
                self._file(subject, result, final or result.settled)
            elif result is not None:
                self._record_fault(result)
            elif isinstance(subject, Queued):
                self._add(Total.UNCONFIRMED, self._run("DELETE FROM hits WHERE id = ?", subject.id).rowcount)

    def require_unchanged(self, finding: Finding) -> None:
        folders.require_unchanged(self.folder, finding.id, finding.program)

    def record_end(self) -> None:
        with self._transaction():
            self._record_progress()

    def _file(self, subject: Queued | Finding, evidence: Evidence, reduced: bool) -> None:
        """Put a failure that has reproduced alone with the finding that it belongs to, or make one."""
        signature = evidence.signature
        stage = Stage.REDUCED if reduced else Stage.UNREDUCED if signature.traits is None else Stage.UNSORTED
        others = [other for other in self.findings.values() if other.id != subject.id]
        home = next((other for other in others if _belongs(evidence, stage, other)), None)
        if isinstance(subject, Finding):
            self._refile(self.findings[subject.id], evidence, stage, home)
        elif home is None:
            home_id = self._create(subject, evidence, stage)
            self._run("DELETE FROM hits WHERE id = ?", subject.id)
            self._publish(home_id, evidence, stage)
        elif stage is not Stage.UNSORTED:
            settled_now = self._run("DELETE FROM hits WHERE id = ?", subject.id).rowcount
            self._credit(home.id, settled_now, 0, subject.wall, subject.cpu)
        self._refresh()
        sorted_ids = json.dumps([one.id for one in self.findings.values() if one.stage is not Stage.UNSORTED])
        loose = "coalesce(finding, '') NOT IN (SELECT value FROM json_each(?))"
        self._attribute(self._run(f"SELECT id, signature FROM hits WHERE {loose}", sorted_ids))

    def _refile(self, finding: Finding, evidence: Evidence, stage: Stage, home: Finding | None) -> None:
        if home is None:
            self._publish(finding.id, evidence, stage)
            if finding.stage is Stage.UNSORTED:
                self._run("UPDATE hits SET finding = NULL WHERE finding = ?", finding.id)
        else:
            folders.mark_unsure(self.folder, finding.id)
            counts = self._run(
                "DELETE FROM findings WHERE id = ? RETURNING count, presumed", finding.id
            ).fetchall()
            self._credit(home.id, counts[0][0], counts[0][1], finding.first_wall, finding.first_cpu)

    def _create(self, subject: Queued, evidence: Evidence, stage: Stage) -> str:
        while True:
            number = self._run(
                "INSERT INTO findings VALUES (NULL, '', '', ?, 1, 0, ?, ?, '', '', NULL)",
                *(stage, subject.wall, subject.cpu),
            ).lastrowid
            name = f"{number:04}-{evidence.signature.verdict}"
            if not folders.is_taken(self.folder, name):
                break
            self._run("DELETE FROM findings WHERE number = ?", number)  # a number is never given twice
        self._run("UPDATE findings SET id = ? WHERE number = ?", name, number)
        folders.mark_unsure(self.folder, name)
        return name

    def _publish(self, name: str, evidence: Evidence, stage: Stage) -> None:
        self._run(
            "UPDATE findings SET signature = ?, stage = ?, program = ?, description = ?, error_map = ?"
            " WHERE id = ?",
            *(
                evidence.signature.encode(),
                stage,
                evidence.program,
                evidence.description,
                evidence.error_map,
                name,
            ),
        )
        folders.publish(self.folder, name, evidence.files)

    def _credit(self, name: str, proven: int, presumed: int, wall: float, cpu: float) -> None:
        self._run(
            "UPDATE findings SET count = count + ?, presumed = presumed + ?,"
            " first_wall = min(first_wall, ?), first_cpu = min(first_cpu, ?) WHERE id = ?",
            *(proven, presumed, wall, cpu, name),
        )

    def _attribute(self, hits: Iterable[sqlite3.Row]) -> None:
        """Count each hit that its diagnostic identifies. Presume a finding for each of the others."""
        for hit_id, text in list(hits):
            signature = Signature.decode(text)
            finding = _presumed(signature, self.findings.values())
            self._run("UPDATE hits SET finding = ? WHERE id = ?", finding and finding.id, hit_id)
            if finding is None or finding.stage is Stage.UNSORTED:
                continue
            # The oldest make room, so that the queue stays fresh.
            kept = 0 if signature.traits is None else _QUEUED_PER_FINDING
            surplus = self._run(
                "DELETE FROM hits WHERE id IN"
                " (SELECT id FROM hits WHERE finding = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
                *(finding.id, kept),
            ).rowcount
            proven, presumed = (0, surplus) if kept else (surplus, 0)
            self._credit(finding.id, proven, presumed, finding.first_wall, finding.first_cpu)

    def _record_fault(self, fault: Fault) -> None:
        summaries = {row[0] for row in self._run("SELECT summary FROM faults")}
        room = fault.summary in summaries or len(summaries) < _MOST_FAULTS
        self._count("faults", (fault.summary if room else "others", fault.details), 1)

    def _record_progress(self) -> None:
        self._run("INSERT INTO progress VALUES (?, ?)", self._wall(), int(self._total(Total.CASES)))
        if self._run("SELECT count(*) FROM progress").fetchone()[0] > _PROGRESS_POINTS:
            step = 2 * self._wall() / _PROGRESS_POINTS
            self._run(
                "DELETE FROM progress WHERE rowid NOT IN"
                " (SELECT max(rowid) FROM progress GROUP BY CAST(wall / ? AS INTEGER))",
                step,
            )

    def _count(self, table: str, key: tuple[str, ...], count: int) -> None:
        marks = "?, " * len(key)
        self._run(
            f"INSERT INTO {table} VALUES ({marks}?) ON CONFLICT DO UPDATE SET count = count + ?",
            *key,
            count,
            count,
        )

    def _add(self, total: Total, amount: float) -> None:
        self._run(
            "INSERT INTO totals VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value",
            total,
            amount,
        )

    def _total(self, total: Total) -> float:
        return float(self._run("SELECT total(value) FROM totals WHERE name = ?", total).fetchone()[0])

    def _wall(self) -> float:
        return time.monotonic() - self._started

    def _refresh(self) -> None:
        self.findings = {finding.id: finding for finding in read_findings(self._database)}

    def _run(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self._database.execute(statement, parameters)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._database:
                self._run("BEGIN IMMEDIATE")
                yield
                self._run("INSERT OR REPLACE INTO totals VALUES (?, ?)", Total.WALL, self._wall())
        finally:
            self._refresh()
            folders.reconcile(self.folder, self.findings)


def _belongs(evidence: Evidence, stage: Stage, finding: Finding) -> bool:
    if Stage.UNSORTED in (stage, finding.stage):
        return stage is finding.stage and finding.signature.same_symptom(evidence.signature)
    # What the budget left in a program is no sign of a new bug.
    same_traits = finding.signature.traits == evidence.signature.traits
    return finding.signature.explains(evidence.signature) and (same_traits or not evidence.settled)


def _presumed(hit: Signature, findings: Iterable[Finding]) -> Finding | None:
    fitting = [
        finding
        for finding in findings
        if (
            finding.signature.same_symptom if finding.stage is Stage.UNSORTED else finding.signature.explains
        )(hit)
    ]
    return max(
        fitting, key=lambda f: (f.stage is not Stage.UNSORTED, len(f.signature.traits or ())), default=None
    )


def _merged(ranges: Iterable[range]) -> list[list[int]]:
    pairs: list[list[int]] = []
    for one in sorted(ranges, key=lambda one: one.start):
        if pairs and pairs[-1][1] >= one.start:
            pairs[-1][1] = max(pairs[-1][1], one.stop)
        else:
            pairs.append([one.start, one.stop])
    return pairs

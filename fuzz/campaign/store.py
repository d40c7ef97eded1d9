"""Writing a campaign. Each unit's result is one transaction, so a case is counted once or not at all."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..reduce import Signature
from ..reduce.ops import needed
from . import folders
from .grouping import causes_of, holder_of, home_of
from .records import Evidence, Fault, Hit, Known, Saved, Series, Tally
from .schema import connect, decoding, reported
from .snapshot import Finding, Snapshot, Stage, Total, read_findings, snapshot_of

_QUEUED_PER_FINDING = 16  # hits that a finding would explain, kept in case they are another bug
_LARGEST_QUEUED = 1 << 20  # bytes of one such hit
_MOST_VARIANTS = 32
_SHORTLIST = 500
_PROGRESS_POINTS = 512
_MOST_FAULTS = 100


@dataclass(frozen=True)
class Queued:
    """A hit that has not been reduced."""

    id: int
    series: int
    index: int
    signature: Signature
    lines: int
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
        self.known = Known()
        self._baseline: str | None = None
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
            "SELECT id, series, case_index, signature, lines, wall, cpu FROM hits"
            " WHERE finding IS ? AND NOT stale ORDER BY id DESC LIMIT ?",
            *(finding, _SHORTLIST),
        )
        return [
            Queued(id_, series, index, Signature.decode(signature), lines, wall, cpu, finding)
            for id_, series, index, signature, lines, wall, cpu in rows
        ]

    @decoding()
    def case(self, hit: Queued) -> Saved | None:
        """`None` for a hit of format 1, which has only its number."""
        query = "SELECT program, is_onnx, inputs, function, flags FROM hits WHERE id = ?"
        program, is_onnx, inputs, function, flags = self._run(query, hit.id).fetchone()
        if program is None:
            return None
        return Saved(program, bool(is_onnx), inputs, function, tuple(map(str, json.loads(flags))))

    def causes(self) -> tuple[Signature, ...]:
        """All that can explain a hit."""
        return tuple(cause for _, cause in (*self.known.rows, *causes_of(self.findings.values())))

    def use_known(self, known: Known) -> None:
        """What an earlier run took as known counts no more."""
        self.known = known
        with self._transaction():
            for finding in self.findings.values():
                row = known.row_of(finding.signature)
                self._run("UPDATE findings SET known = ? WHERE id = ?", row, finding.id)
                if row and finding.stage is Stage.UNSORTED:
                    self._single_out(finding)
            self._attribute_loose()

    def use_baseline(self, toolchain: str | None, answers: Mapping[str, bool]) -> None:
        """`answers` says whether it has the findings that were last held against another."""
        self._baseline = toolchain
        with self._transaction():
            self._run("UPDATE findings SET baseline = NULL, old = 0 WHERE baseline IS NOT ?", toolchain)
            for name, old in answers.items():
                self._run("UPDATE findings SET baseline = ?, old = ? WHERE id = ?", toolchain, old, name)
                if old:
                    self._single_out(self.findings[name])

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
                self._record_hit(series, hit)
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
                self._attribute_loose()
            elif result is not None:
                self._record_fault(result)
            elif isinstance(subject, Queued):
                # Of a hit that has only its number, nobody knows whether this was the same program.
                self._run("UPDATE hits SET stale = 1 WHERE id = ? AND program IS NULL", subject.id)
                gone = self._run("DELETE FROM hits WHERE id = ? AND NOT stale", subject.id).rowcount
                self._add(Total.UNCONFIRMED, gone)

    def require_unchanged(self, finding: Finding) -> None:
        folders.require_unchanged(self.folder, finding.id, finding.program)

    def record_end(self) -> None:
        with self._transaction():
            self._record_progress()

    def _record_hit(self, series: int, hit: Hit) -> None:
        case, times = hit.case, (self._wall(), self._total(Total.CPU))
        number = self._run(
            "INSERT INTO hits (series, case_index, signature, lines, wall, cpu,"
            " program, is_onnx, inputs, function, flags) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(series, hit.index, hit.signature.encode(), hit.lines, *times),
            *(case.program, case.is_onnx, case.inputs, case.function, json.dumps(case.flags)),
        ).lastrowid
        assert number is not None
        if hit.evidence and (
            hit.evidence.old or home_of(hit.signature, self.findings.values(), self.known) is None
        ):
            self._file(
                Queued(number, series, hit.index, hit.signature, hit.lines, *times, None), hit.evidence, False
            )
            self._refresh()
        else:
            self._attribute(number, hit.signature)

    def _file(self, subject: Queued | Finding, evidence: Evidence, reduced: bool) -> None:
        """Put a failure that has reproduced alone with the finding that it belongs to, or make one."""
        signature = evidence.signature
        if isinstance(subject, Finding) and subject.stage is Stage.REDUCED:
            self._rename(subject, signature)
            return
        if evidence.old or self.known.row_of(signature):
            stage = Stage.UNREDUCED
        else:
            stage = Stage.REDUCED if reduced else Stage.UNREDUCED if signature.is_final else Stage.UNSORTED
        others = [one for one in self.findings.values() if one.id != subject.id]
        home = home_of(signature, others, self.known, old=evidence.old)
        if home is None and stage is Stage.UNSORTED:
            home = holder_of(signature, others)
        if isinstance(subject, Finding):
            self._refile(self.findings[subject.id], evidence, stage, home)
        elif home is None:
            home_id = self._create(subject, evidence, stage)
            self._run("DELETE FROM hits WHERE id = ?", subject.id)
            self._publish(home_id, evidence, stage)
        elif home.stage is Stage.UNSORTED:
            self._run("UPDATE hits SET signature = ? WHERE id = ?", signature.encode(), subject.id)
        else:
            settled_now = self._run("DELETE FROM hits WHERE id = ?", subject.id).rowcount
            proven = settled_now * (signature.is_final or evidence.old)
            self._credit(home.id, proven, settled_now - proven, subject.wall, subject.cpu)
        if home is not None and signature.minimal:
            self._add_variant(home, signature)

    def _rename(self, finding: Finding, blamed: Signature) -> None:
        """For one that format 1 had reduced without blaming it. Its folder stays as it is."""
        signature = replace(blamed, ops=blamed.ops and needed(blamed.ops), minimal=True)
        row = self.known.row_of(signature)
        self._run(
            "UPDATE findings SET signature = ?, known = ? WHERE id = ?", signature.encode(), row, finding.id
        )

    def _add_variant(self, finding: Finding, signature: Signature) -> None:
        """So that later hits like it need no reducing. It is no ground for taking in further variants."""
        variant = replace(signature, minimal=False)
        if not any(cause.explains(variant) for cause in (finding.signature, *finding.variants)):
            variants = [one.to_json() for one in (*finding.variants, variant)][-_MOST_VARIANTS:]
            self._run("UPDATE findings SET variants = ? WHERE id = ?", json.dumps(variants), finding.id)

    def _single_out(self, finding: Finding) -> None:
        """It has turned out to be known, which says nothing of the hits that it stood for."""
        self._release(finding)
        if finding.stage is Stage.UNSORTED:
            self._run("UPDATE findings SET stage = ? WHERE id = ?", Stage.UNREDUCED, finding.id)

    def _release(self, finding: Finding) -> None:
        self._run("UPDATE hits SET finding = NULL WHERE finding = ? AND NOT stale", finding.id)

    def _refile(self, finding: Finding, evidence: Evidence, stage: Stage, home: Finding | None) -> None:
        self._release(finding)
        if home is None:
            self._publish(finding.id, evidence, stage)
        else:
            folders.mark_unsure(self.folder, finding.id)
            counts = self._run(
                "DELETE FROM findings WHERE id = ? RETURNING count, presumed", finding.id
            ).fetchall()
            self._run("UPDATE hits SET finding = ? WHERE finding = ?", home.id, finding.id)
            self._credit(home.id, counts[0][0], counts[0][1], finding.first_wall, finding.first_cpu)

    def _create(self, subject: Queued, evidence: Evidence, stage: Stage) -> str:
        while True:
            number = self._run(
                "INSERT INTO findings (id, signature, stage, count, presumed, first_wall, first_cpu,"
                " program, description) VALUES ('', '', ?, 1, 0, ?, ?, '', '')",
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
            "UPDATE findings SET signature = ?, stage = ?, program = ?, description = ?, error_map = ?,"
            " known = ?, baseline = ?, old = ? WHERE id = ?",
            *(evidence.signature.encode(), stage, evidence.program, evidence.description, evidence.error_map),
            *(self.known.row_of(evidence.signature), self._baseline, evidence.old, name),
        )
        folders.publish(self.folder, name, evidence.files)

    def _credit(self, name: str, proven: int, presumed: int, wall: float, cpu: float) -> None:
        self._run(
            "UPDATE findings SET count = count + ?, presumed = presumed + ?,"
            " first_wall = min(first_wall, ?), first_cpu = min(first_cpu, ?) WHERE id = ?",
            *(proven, presumed, wall, cpu, name),
        )

    def _attribute_loose(self) -> None:
        """The findings have changed, and may now explain more."""
        self._refresh()
        sorted_ids = json.dumps([one.id for one in self.findings.values() if one.stage is not Stage.UNSORTED])
        loose = "NOT stale AND coalesce(finding, '') NOT IN (SELECT value FROM json_each(?))"
        with decoding():
            rows = self._run(f"SELECT id, signature FROM hits WHERE {loose}", sorted_ids)
            hits = [(number, Signature.decode(text)) for number, text in rows]
        for number, signature in hits:
            self._attribute(number, signature)

    def _attribute(self, hit: int, signature: Signature) -> None:
        """Count the hit if its signature is final, and else presume a finding for it."""
        findings = self.findings.values()
        finding = home_of(signature, findings, self.known) or holder_of(signature, findings)
        self._run("UPDATE hits SET finding = ? WHERE id = ?", finding and finding.id, hit)
        if finding is None or finding.stage is Stage.UNSORTED:
            return
        proven = self._run("DELETE FROM hits WHERE id = ? AND ?", hit, signature.is_final).rowcount
        # The oldest make room, so that the queue stays fresh.
        presumed = self._run(
            "DELETE FROM hits WHERE finding = ?1 AND NOT stale AND (length(program) + length(inputs) > ?2"
            " OR id NOT IN (SELECT id FROM hits WHERE finding = ?1 ORDER BY id DESC LIMIT ?3))",
            *(finding.id, _LARGEST_QUEUED, _QUEUED_PER_FINDING),
        ).rowcount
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


def _merged(ranges: Iterable[range]) -> list[list[int]]:
    pairs: list[list[int]] = []
    for one in sorted(ranges, key=lambda one: one.start):
        if pairs and pairs[-1][1] >= one.start:
            pairs[-1][1] = max(pairs[-1][1], one.stop)
        else:
            pairs.append([one.start, one.stop])
    return pairs

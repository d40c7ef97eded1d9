"""Reading a campaign, while it runs or long after."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from refinterp.oracle.errormap import ErrorMap
from refinterp.verdict import Verdict

from ..reduce import Signature
from .records import NOT_TRIED
from .schema import FINDING_ID, FINDINGS, connect, decoding, reported

_STALE = "SELECT settings, case_index, signature FROM hits JOIN series ON series.id = hits.series WHERE stale"


class Stage(StrEnum):
    REDUCED = "reduced"
    # Its program is as it was generated: it is known, or its turn to be reduced has not come.
    UNREDUCED = "unreduced"
    # One wrong result that stands for all those of its pass that nothing explains and no time was left for.
    UNSORTED = "unsorted"


class Total(StrEnum):
    CASES = "cases"
    WALL = "wall"  # seconds, over all runs
    CPU = "cpu"  # seconds, of the workers and their compilers
    REDUCING = "reducing"  # the part of CPU spent on confirming and reducing
    UNCONFIRMED = "unconfirmed"  # hits that passed when they were compiled alone


@dataclass(frozen=True)
class Finding:
    id: str
    signature: Signature
    stage: Stage
    proven: int  # hits shown to have this signature
    presumed: int  # hits that it would explain, but that have not been reduced
    first_wall: float  # seconds into the campaign at which it was first hit
    first_cpu: float
    program: str
    description: str
    error_map: ErrorMap | None
    variants: tuple[Signature, ...]  # of the other programs that its hits were reduced to
    row: str | None  # of `--known`
    baseline: str | None  # the last toolchain that it was held against
    old: bool  # whether that has it too

    @property
    def known(self) -> str | None:
        """Where it has been seen before, as of the last run."""
        return self.row or (f"@{self.baseline}" if self.old else None)

    @property
    def count(self) -> int:
        return self.proven + self.presumed

    @property
    def cause(self) -> str:
        if self.stage is not Stage.UNSORTED:
            return self.signature.cause
        place = self.signature.pass_
        return f"{place}: not yet reduced" if place else "not yet reduced, so of unknown cause"

    @property
    def lines(self) -> int:
        return len(self.program.splitlines())


@dataclass(frozen=True)
class Excused:
    """The cases of one backend that got the same kind of excuse."""

    backend: str
    kind: str
    verdict: Verdict | None  # the failure that was set aside; None if they were not tried
    count: int


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    series: list[dict[str, Any]]
    totals: dict[Total, float]
    findings: list[Finding]  # the worst verdict first
    waiting: int  # hits that no finding accounts for yet
    stale: list[dict[str, Any]]  # hits of format 1 that did not fail when they were made again
    verdicts: dict[str, Counter[Verdict]]  # by backend
    coverage: list[tuple[str, str, str, Verdict, int]]  # backend, family, type, verdict, cases
    pipelines: list[tuple[str, str, int]]  # backend, name, cases
    progress: list[tuple[float, int]]  # wall seconds, cases
    faults: list[tuple[str, str, int]]  # summary, details, count
    excuses: list[Excused]  # the worst verdict first

    @property
    def cases(self) -> int:
        return int(self.totals[Total.CASES])

    def case_folder(self, finding: Finding) -> Path:
        return self.folder / FINDINGS / finding.id

    def to_json(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "findings": [self._finding_json(finding) for finding in self.findings],
            "verdicts": {backend: dict(counts) for backend, counts in self.verdicts.items()},
            "excuses": list(map(asdict, self.excuses)),
            "waiting": self.waiting,
            "stale": self.stale,
            "unconfirmed": int(self.totals[Total.UNCONFIRMED]),
            "faults": [{"summary": summary, "count": count} for summary, _, count in self.faults],
            "seconds": {
                name: round(self.totals[name], 1) for name in (Total.WALL, Total.CPU, Total.REDUCING)
            },
            "series": self.series,
        }

    def _finding_json(self, finding: Finding) -> dict[str, Any]:
        return {
            "id": finding.id,
            "verdict": finding.signature.verdict,
            "backend": finding.signature.backend,
            "count": finding.count,
            "case": str(self.case_folder(finding).absolute()),
            "cause": finding.cause,
            "known": finding.known or False,
            "pass": finding.signature.pass_ or None,
            "pattern": finding.signature.pattern or None,
            "stage": finding.stage,
            "presumed": finding.presumed,
            "lines": finding.lines,
            "first_hit": {"wall": round(finding.first_wall, 1), "cpu": round(finding.first_cpu, 1)},
        }


def read_snapshot(folder: Path) -> Snapshot:
    with reported(folder), closing(connect(folder)) as database:
        database.execute("BEGIN")  # one moment's view, though a campaign is writing
        return snapshot_of(database, folder)


@decoding()
def snapshot_of(database: sqlite3.Connection, folder: Path) -> Snapshot:
    def rows(query: str) -> list[Any]:
        return [tuple(row) for row in database.execute(query)]

    verdicts: dict[str, Counter[Verdict]] = {}
    for backend, verdict, count in rows("SELECT * FROM verdicts ORDER BY backend"):
        verdicts.setdefault(backend, Counter())[Verdict(verdict)] = count
    totals = dict(rows("SELECT name, value FROM totals"))
    excuses = [
        Excused(backend, kind, None if verdict == NOT_TRIED else Verdict(verdict), count)
        for backend, kind, verdict, count in rows("SELECT * FROM excuses ORDER BY backend, count DESC, kind")
    ]
    return Snapshot(
        folder,
        [_series_json(*row) for row in rows("SELECT settings, done FROM series ORDER BY id")],
        {name: totals.get(name, 0.0) for name in Total},
        read_findings(database),
        rows("SELECT count(*) FROM hits WHERE finding IS NULL AND NOT stale")[0][0],
        [_stale_json(*row) for row in rows(_STALE)],
        verdicts,
        [(b, f, t, Verdict(v), n) for b, f, t, v, n in rows("SELECT * FROM coverage")],
        rows("SELECT * FROM pipelines ORDER BY backend, count DESC"),
        rows("SELECT * FROM progress ORDER BY wall"),
        rows("SELECT * FROM faults ORDER BY count DESC"),
        sorted(excuses, key=lambda one: 0 if one.verdict is None else -one.verdict.severity),
    )


def _series_json(settings: str, done: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(settings)
    return fields | {
        "corpus": len(fields["corpus"]),
        "cases": sum(stop - start for start, stop in json.loads(done)),
    }


def _stale_json(settings: str, index: int, signature: str) -> dict[str, Any]:
    series, hit = json.loads(settings), Signature.decode(signature)
    return {
        "seed": series["seed"],
        "only": series["only"],
        "index": index,
        "backend": hit.backend,
        "verdict": hit.verdict,
    }


@decoding()
def read_findings(database: sqlite3.Connection) -> list[Finding]:
    query = (
        "SELECT *, (SELECT count(*) FROM hits WHERE finding = f.id) AS queued FROM findings f ORDER BY number"
    )
    findings = [
        Finding(
            row["id"],
            Signature.decode(row["signature"]),
            Stage(row["stage"]),
            row["count"],
            row["presumed"] + row["queued"],
            row["first_wall"],
            row["first_cpu"],
            row["program"],
            row["description"],
            row["error_map"] and ErrorMap.from_json(row["error_map"]),
            tuple(map(Signature.decode, json.loads(row["variants"]))),
            row["known"],
            row["baseline"],
            bool(row["old"]),
        )
        for row in database.execute(query)
    ]
    if misnamed := [finding.id for finding in findings if not FINDING_ID.fullmatch(finding.id)]:
        raise ValueError(f"{misnamed[0]!r} is not the name of a finding")
    return sorted(findings, key=lambda finding: -finding.signature.verdict.severity)

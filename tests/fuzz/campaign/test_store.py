import itertools
import os
import resource
import signal
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from refinterp_fuzz.campaign.records import Known, Saved
from refinterp_fuzz.campaign.snapshot import Stage, Total, read_snapshot
from refinterp_fuzz.campaign.store import open_store

from refinterp.errors import InputError
from tests.fuzz.campaign.samples import SERIES, evidence, find, record, refused, wrong

EXCUSES = "(backend, kind, verdict, count, PRIMARY KEY (backend, kind, verdict))"


def findings(folder):
    return {one.id: (one.cause, one.proven, one.presumed) for one in read_snapshot(folder).findings}


def test_one_bug_is_one_folder_and_two_bugs_are_two(tmp_path):
    with open_store(tmp_path) as store:
        record(store, wrong("gather", "view", "math.exp"), wrong("gather", "view", at="another-pass"))
        find(store, wrong("gather", "view", "dynamic"), evidence(wrong("gather", "view")))
        find(
            store,
            wrong("gather", "f64", backend="llvm-cpu:O3"),
            evidence(wrong("gather", backend="llvm-cpu:O3")),
        )
        find(store, wrong("gather", "view", "math.erf"), evidence(wrong("math.erf")))
        find(store, refused("no registers"), evidence(refused("no registers")))
        record(store, refused("no registers"), replace(refused("no registers"), backend="vulkan"))
    assert findings(tmp_path) == {
        "0001-mismatch": ("some-pass: gather + view", 2, 1),
        "0002-mismatch": ("some-pass: math.erf", 1, 0),
        "0003-compile-error": ("no registers", 3, 0),
    }
    assert sorted(path.name for path in (tmp_path / "findings").iterdir()) == list(findings(tmp_path))
    assert read_snapshot(tmp_path).waiting == 1


def test_a_hit_like_one_that_was_reduced_to_another_spelling_needs_no_reducing(tmp_path):
    with open_store(tmp_path) as store:
        find(store, wrong("divui", "narrow"), evidence(wrong("divui", "narrow")))
        find(store, wrong("shrui", "narrow", "exp"), evidence(wrong("shrui", "narrow")))
        record(store, wrong("shrui", "narrow", "pad"))
        assert store.queue(None) == []
        find(store, wrong("shrui", "exp"), evidence(wrong("shrui")))
    assert list(findings(tmp_path).values()) == [
        ("some-pass: divui + narrow", 2, 1),
        ("some-pass: shrui", 1, 0),
    ]


def test_a_known_row_is_one_finding_until_a_run_does_not_know_it(tmp_path):
    known = Known((("row", refused("no registers")), ("row", refused("out of registers"))))
    with open_store(tmp_path) as store:
        store.use_known(known)
        find(store, refused("no registers"), evidence(refused("no registers"), settled=False))
        record(store, refused("out of registers"))
    assert [(one.known, one.count) for one in read_snapshot(tmp_path).findings] == [("row", 2)]
    with open_store(tmp_path) as store:
        store.use_known(Known())
    assert [one.known for one in read_snapshot(tmp_path).findings] == [None]


def test_what_the_baseline_has_does_not_take_in_a_hit_that_it_lacks(tmp_path):
    with open_store(tmp_path) as store:
        store.use_baseline("3.6.0", {})
        find(store, refused("no registers"), evidence(refused("no registers"), old=True))
        find(store, refused("no registers"), evidence(refused("no registers")))
    assert [one.known for one in read_snapshot(tmp_path).findings] == ["@3.6.0", None]


def test_a_hit_is_stored_whole(tmp_path):
    case = Saved(b"\x08\xff", True, b"PK", "graph", ("--a", "--b=c d"))
    with open_store(tmp_path) as store:
        record(store, wrong("onnx.Add", backend="tvm:llvm"), case=case)
    with open_store(tmp_path) as store:
        [hit] = store.queue(None)
        assert (store.case(hit), hit.signature.backend) == (case, "tvm:llvm")


def test_a_hit_that_passes_alone_is_no_finding(tmp_path):
    with open_store(tmp_path) as store:
        find(store, wrong("gather"), None)
    snapshot = read_snapshot(tmp_path)
    assert (snapshot.findings, snapshot.waiting, snapshot.totals[Total.UNCONFIRMED]) == ([], 0, 1)


def test_unreduced_hits_share_one_folder_until_they_are_sorted(tmp_path):
    with open_store(tmp_path) as store:
        record(store, wrong("view", "f64"), wrong("reduction"))
        find(store, wrong("view", "gather"), evidence(wrong("view", "gather"), settled=False))
        [holder] = store.findings.values()
        assert (holder.stage, holder.count) == (Stage.UNSORTED, 3)
        (tmp_path / "findings" / holder.id / "notes.txt").write_text("mine")
        store.record_reduction(holder, evidence(wrong("view"), program="small\n"), 1.0, final=True)
        assert [one.signature for one in store.queue(None)] == [wrong("reduction")]
    assert findings(tmp_path) == {holder.id: ("some-pass: view", 1, 1)}
    assert (tmp_path / "findings" / holder.id / "dispatch.mlir").read_text() == "small\n"
    assert (tmp_path / "findings" / holder.id / "notes.txt").read_text() == "mine"


def test_an_unsorted_finding_that_proves_to_be_an_old_bug_joins_it(tmp_path):
    with open_store(tmp_path) as store:
        find(store, wrong("view"), evidence(wrong("view")))
        find(store, wrong("reshape"), evidence(wrong("reshape"), settled=False))
        store.record_reduction(store.findings["0002-mismatch"], evidence(wrong("view")), 1.0, final=True)
    assert findings(tmp_path) == {"0001-mismatch": ("some-pass: view", 2, 0)}
    assert not (tmp_path / "findings/0002-mismatch").exists()


def test_a_flood_of_one_bug_is_counted_and_takes_no_more_disk(tmp_path):
    sizes = []
    with open_store(tmp_path) as store:
        find(store, wrong("view"), evidence(wrong("view")))
        for batches in (20, 100):
            for _ in range(batches):
                record(store, *[wrong("view", "gather")] * 30)
            sizes.append((tmp_path / "campaign.db").stat().st_size)
    assert findings(tmp_path) == {"0001-mismatch": ("some-pass: view", 1, 3600)}
    assert sizes[1] <= sizes[0] + 8192


def assert_whole(folder):
    snapshot = read_snapshot(folder)
    assert snapshot.cases == sum(counts.total() for counts in snapshot.verdicts.values())
    assert snapshot.cases == sum(series["cases"] for series in snapshot.series)
    with open_store(folder) as store:
        on_disk = {
            path.name: {file.name for file in path.iterdir()} for path in (folder / "findings").iterdir()
        }
        assert on_disk == {
            name: {"dispatch.mlir", "in.npz", "case.json", ".refinterp-finding"} for name in store.findings
        }
        for name, finding in store.findings.items():
            store.require_unchanged(finding)
            assert (
                (folder / "findings" / name / "in.npz")
                .read_bytes()
                .startswith((folder / "findings" / name / "dispatch.mlir").read_bytes())
            )
    assert {path.name for path in folder.iterdir()} <= {"campaign.db", "campaign.db-journal", "findings"}
    return snapshot


def add_and_replace(store):
    find(store, refused("new"), evidence(refused("new")))
    store.record_reduction(
        store.findings["0001-compile-error"], evidence(refused("old"), program="small\n"), 1.0, final=True
    )


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_loses_no_finding_and_leaves_nothing_half_done(tmp_path):
    def die_at(step, folder):
        calls = itertools.count()

        def watch(_frame, event, function):
            touches_disk = (
                event == "c_call"
                and not isinstance(getattr(function, "__self__", None), str | bytes)
                and function.__name__ in ("rename", "replace", "fsync", "rmdir", "__exit__")
            )
            if touches_disk and next(calls) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            with open_store(folder) as store:
                sys.setprofile(watch)
                add_and_replace(store)
        finally:
            os._exit(0)

    for step in itertools.count():
        folder = tmp_path / str(step)
        with open_store(folder) as store:
            find(store, refused("old"), evidence(refused("old"), settled=False))
        if (child := os.fork()) == 0:
            die_at(step, folder)
        _, status = os.waitpid(child, 0)
        assert "old" in [one.cause for one in assert_whole(folder).findings]
        if not os.WIFSIGNALED(status):
            break
    assert step > 10


@pytest.mark.parametrize("room", [1000, 5000, 40000])
def test_a_full_disk_is_an_error_that_loses_nothing(tmp_path, room):
    with open_store(tmp_path) as store:
        find(store, refused("old"), evidence(refused("old"), settled=False))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot (use|write)"), open_store(tmp_path) as store:
            add_and_replace(store)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [one.cause for one in assert_whole(tmp_path).findings] == ["old"]


def test_a_second_campaign_is_refused_but_a_reader_is_not(tmp_path):
    with open_store(tmp_path) as store:
        record(store)
        with pytest.raises(InputError, match="another campaign is running"), open_store(tmp_path):
            pass
        assert read_snapshot(tmp_path).cases == 1


def test_a_folder_of_findings_with_no_database_is_left_alone(tmp_path):
    (tmp_path / "findings/0001-mismatch").mkdir(parents=True)
    with pytest.raises(InputError, match=r"no campaign\.db"), open_store(tmp_path):
        pass
    assert (tmp_path / "findings/0001-mismatch").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [("PRAGMA user_version = 3", "format version 3"), ("PRAGMA application_id = 7", "some other database")],
)
def test_a_newer_or_foreign_database_is_refused(tmp_path, change, message):
    with open_store(tmp_path), closing(sqlite3.connect(tmp_path / "campaign.db")) as database:
        database.execute(change)
    with pytest.raises(InputError, match=message):
        read_snapshot(tmp_path)


def test_a_damaged_database_is_refused_and_kept(tmp_path):
    (tmp_path / "campaign.db").write_text("not a database, though long enough to be taken for one\n" * 9)
    with pytest.raises(InputError, match="not a database"), open_store(tmp_path):
        pass
    assert (tmp_path / "campaign.db").read_text().startswith("not a database")


@pytest.mark.parametrize("since", ["", f"CREATE TABLE excuses {EXCUSES}; PRAGMA user_version = 2;"])
def test_a_version_1_store_opens_and_resumes(tmp_path, since):
    """version1.sql is what users have on disk. Never edit it: a new layout needs a migration."""
    with closing(sqlite3.connect(tmp_path / "campaign.db")) as database:
        database.executescript(Path(__file__).with_name("version1.sql").read_text() + since)
    stored = (tmp_path / "campaign.db").read_bytes()
    assert read_snapshot(tmp_path).excuses == []
    assert (tmp_path / "campaign.db").read_bytes() == stored
    assert findings(tmp_path) == {
        "0001-mismatch": ("gather + view", 1, 1),
        "0002-compile-error": ("no registers", 1, 0),
    }
    with open_store(tmp_path) as store:
        assert store.done(store.enrol(SERIES)) == [range(7)]
        record(store, refused("no registers"))
    assert findings(tmp_path)["0002-compile-error"] == ("no registers", 2, 0)
    assert read_snapshot(tmp_path).cases == 9

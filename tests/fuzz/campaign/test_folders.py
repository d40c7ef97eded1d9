"""A campaign folder that the user has added to, that a stranger made, or that an earlier release wrote."""

import json
import os
import shutil
import sqlite3
import struct
import subprocess
import sys
import tarfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from refinterp_fuzz.campaign.records import Saved
from refinterp_fuzz.campaign.snapshot import Stage, read_snapshot
from refinterp_fuzz.campaign.store import open_store

from refinterp.errors import InputError
from tests.cli.running import contents, in_an_empty_folder, refinterp, report, strangers_case  # noqa: F401
from tests.fuzz.campaign.samples import evidence, find, record, refused, wrong
from tests.fuzz.toolchains import wrapped

NIGHT = Path("night")
OLD_FINDING = NIGHT / "findings/0001-compile-error"
IDENTITY = Saved(
    b"func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }", False, None, None, ()
)
RESUME = ["fuzz", NIGHT, "--backend", "vmvx", "--seed", 1, "--cases", 0, "--workers", 1]


def execute(statement, *parameters):
    with closing(sqlite3.connect(NIGHT / "campaign.db")) as database, database:
        database.execute(statement, parameters)


def unpack(name):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (NIGHT / member.name).parent.mkdir(parents=True, exist_ok=True)
            (NIGHT / member.name).write_bytes(archive.extractfile(member).read())


@pytest.fixture
def old():
    """What 0.1.0 left after `fuzz night --backend vmvx --seed 1 --time 1s`. Never write it afresh."""
    unpack("version1.tar.xz")
    return contents(NIGHT)


def test_the_hits_that_the_first_release_left_queued_are_examined_or_listed():
    """0.1.0 wrote this folder too, with `--time 20s`. Its two queued hits are only a seed and a number."""
    unpack("version1-queued.tar.xz")
    [before] = report("status", NIGHT)["findings"]
    assert (before["stage"], before["count"], before["presumed"]) == ("unsorted", 3, 2)
    execute("UPDATE hits SET case_index = 0 WHERE id = (SELECT min(id) FROM hits)")  # one that passes
    series = ["--backend", "vmvx", "--seed", 2, "--only", "generic,i8"]
    after = report("fuzz", NIGHT, *series, "--cases", 9, "--workers", 1, status=1)
    assert (after["cases"], len(after["series"]), after["unconfirmed"], after["faults"]) == (9, 1, 0, [])
    [finding] = after["findings"]
    assert (finding["id"], finding["pass"], finding["stage"]) == (
        before["id"],
        "iree-vm-conversion",
        "reduced",
    )
    assert finding["count"] + len(after["stale"]) == 3
    assert {(one["seed"], *one["only"], one["verdict"]) for one in after["stale"]} == {
        (2, "generic", "i8", "mismatch")
    }
    assert "did not fail when made again" in refinterp("status", NIGHT).stdout


def test_a_finding_of_the_first_release_is_blamed_and_still_known():
    """Its signature names no pass, so its folder is run to learn that."""
    unpack("version1-queued.tar.xz")
    execute("DELETE FROM hits")
    execute("UPDATE findings SET stage = 'reduced'")
    known, before = shutil.copytree(NIGHT / "findings", "known"), contents(NIGHT / "findings")
    [finding] = report(*RESUME, "--known", known)["findings"]
    assert (finding["pass"], finding["known"]) == ("iree-vm-conversion", "0001-mismatch")
    assert contents(NIGHT / "findings") == before


def test_a_campaign_of_the_first_release_resumes_and_loses_nothing(old):
    before = report("status", NIGHT)
    refinterp("check", NIGHT / "findings", status=1)
    after = report(*RESUME, status=1)
    [(was, now)] = zip(before["findings"], after["findings"], strict=True)
    assert (after["cases"], now["id"], now["cause"], now["count"]) == (
        8,
        was["id"],
        was["cause"],
        was["count"],
    )
    assert (was["stage"], now["stage"]) == ("unreduced", "reduced")
    assert len((OLD_FINDING / "dispatch.mlir").read_text().splitlines()) == now["lines"] < was["lines"]
    assert json.loads((OLD_FINDING / "case.json").read_text())["seed"] == 1
    del old[NIGHT / "campaign.db"]
    assert set(old.values()) <= set(contents(NIGHT).values())
    refinterp("report", NIGHT)
    assert sorted(path.name for path in NIGHT.glob("*.html")) == ["report-earlier-1.html", "report.html"]


@pytest.mark.parametrize("name", ["dispatch.mlir", "report.md"])
def test_an_old_finding_that_was_edited_is_left_alone(old, name):
    (OLD_FINDING / name).write_text((OLD_FINDING / name).read_text() + "// mine\n")
    before = contents(OLD_FINDING)
    assert f"{name}, which has changed" in refinterp(*RESUME, status=1).stderr
    assert contents(OLD_FINDING) == before


def test_a_finding_that_the_first_release_was_replacing_comes_back(old):
    (NIGHT / ".staging").mkdir()
    (NIGHT / ".staging/mine.txt").write_text("mine")
    OLD_FINDING.rename(NIGHT / ".staging/0001-compile-error.old")
    files = {path: data for path, data in old.items() if path.name != "campaign.db"}  # which is upgraded
    with open_store(NIGHT):
        assert contents(NIGHT).items() >= {**files, NIGHT / ".staging/mine.txt": b"mine"}.items()


def test_a_finding_that_was_copied_in_stays_and_its_name_is_not_used():
    for folder in (Path("other"), NIGHT):
        with open_store(folder) as store:
            find(store, refused("first"), evidence(refused("first")))
    copy = shutil.copytree("other/findings/0001-compile-error", NIGHT / "findings/0002-compile-error")
    before = contents(copy)
    with open_store(NIGHT) as store:
        find(store, refused("second"), evidence(refused("second"), program="second\n"))
        assert list(store.findings) == ["0001-compile-error", "0003-compile-error"]
    assert contents(copy) == before


def test_findings_outlive_an_emptied_database():
    with open_store(NIGHT) as store:
        find(store, refused("first"), evidence(refused("first")))
    before = contents(NIGHT / "findings")
    execute("DELETE FROM findings")
    with open_store(NIGHT):
        assert contents(NIGHT / "findings") == before


def test_a_finding_that_joins_another_keeps_a_folder_with_notes():
    with open_store(NIGHT) as store:
        find(store, wrong("view"), evidence(wrong("view")))
        find(store, wrong("reshape"), evidence(wrong("reshape"), settled=False))
        (NIGHT / "findings/0002-mismatch/notes.txt").write_text("mine")
        before = contents(NIGHT / "findings")
        store.record_reduction(store.findings["0002-mismatch"], evidence(wrong("view")), 1.0, final=True)
        assert list(store.findings) == ["0001-mismatch"]
    assert contents(NIGHT / "findings") == before


def test_a_finding_that_was_edited_is_not_reduced_over():
    with open_store(NIGHT) as store:
        find(store, refused("first"), evidence(refused("first"), settled=False))
    (OLD_FINDING / "in.npz").write_text("mine")
    assert "in.npz, which has changed" in refinterp(*RESUME, status=1).stderr
    assert (OLD_FINDING / "in.npz").read_text() == "mine"


def test_a_stored_toolchain_runs_only_if_the_command_line_names_it_too(tmp_path):
    spec = wrapped(tmp_path / "tools", before_compile="touch ran")
    with open_store(NIGHT) as store:
        record(store, replace(refused("first"), backend=spec), case=IDENTITY)
    assert f"add to the command: --backend {spec}" in refinterp(*RESUME, status=3).stderr
    assert not Path("ran").exists()
    assert report(*RESUME, "--backend", spec)["waiting"] == 0
    assert Path("ran").exists()


def test_a_stored_hits_flags_cannot_act():
    with open_store(NIGHT) as store:
        record(
            store,
            refused("first"),
            case=replace(IDENTITY, flags=("--iree-hal-dump-executable-sources-to=mark",)),
        )
    assert "dump-executable-sources-to" in refinterp(*RESUME, status=3).stderr
    assert not Path("mark").exists()


def test_a_stored_findings_flags_cannot_act(old):
    (OLD_FINDING / "case.json").write_text('{"flags": ["--iree-hal-dump-executable-sources-to=mark"]}')
    assert "dump-executable-sources-to" in refinterp(*RESUME, status=1).stderr
    assert (read_snapshot(NIGHT).findings[0].stage, Path("mark").exists()) == (Stage.UNREDUCED, False)


def test_a_known_cases_flags_are_refused_before_the_campaign():
    strangers_case("known/case", flags=["--iree-hal-dump-executable-sources-to=mark"])
    assert "dump-executable-sources-to" in refinterp(*RESUME, "--known", "known", status=2).stderr
    assert not NIGHT.exists()


@pytest.mark.parametrize("change", ["id = '../../home'", "id = '0001-x; touch mark'", "signature = '['"])
def test_rows_that_no_campaign_wrote_are_refused(old, change):
    execute(f"UPDATE findings SET {change}")
    for command in (RESUME, ["report", NIGHT]):
        assert "it is damaged" in refinterp(*command, status=2).stderr


@pytest.mark.parametrize("name", ["campaign.db", "findings"])
def test_a_campaign_writes_through_no_link(name):
    NIGHT.mkdir()
    (NIGHT / name).symlink_to("../elsewhere")
    with pytest.raises(InputError, match="is a link"), open_store(NIGHT):
        pass
    assert not Path("elsewhere").exists()


def test_a_journal_cannot_have_sqlite_delete_a_file(old):
    """The layout is in section 3 of SQLite's "Database File Format"."""
    Path("precious").write_text("mine")
    magic, name = bytes.fromhex("d9d505f920a163d7"), bytes(Path("precious").absolute())
    pages = len(old[NIGHT / "campaign.db"]) // 4096
    header = (magic + struct.pack(">5I", 0, 0, pages, 512, 4096)).ljust(512, b"\0")
    (NIGHT / "campaign.db-journal").write_bytes(
        header + bytes(4) + name + struct.pack(">2I", len(name), sum(name)) + magic
    )
    assert "names another file" in refinterp("status", NIGHT, status=2).stderr
    assert Path("precious").exists()


def test_a_closed_pipe_is_not_taken_for_a_finding(old):
    reader, writer = os.pipe()
    os.close(reader)
    finished = subprocess.run(
        [sys.executable, "-m", "refinterp", "status", NIGHT], stdout=writer, check=False
    )
    os.close(writer)
    assert finished.returncode == 141

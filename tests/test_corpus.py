"""The ledger in docs/findings.md against the case folders in corpus/findings. Nothing is compiled."""

import re
from pathlib import Path

import pytest

import refinterp
from refinterp.cases.arrays import read_arrays
from refinterp.cases.folder import read_case

ROOT = Path(__file__).parents[1]
LEDGER = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
FOLDERS = sorted((ROOT / "corpus" / "findings").iterdir())


def test_each_folder_has_one_row_and_each_row_a_folder():
    linked = re.findall(r"^\| \[[^]]+\]\(\.\./corpus/findings/([^)]+)\)", LEDGER, re.MULTILINE)
    assert sorted(linked) == [folder.name for folder in FOLDERS]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_reference_accepts_what_numpy_expected(folder):
    case = read_case(folder)
    inputs = read_arrays(case.inputs)
    if case.expected is None:  # it gives no result to compare, and need only be a valid, defined program
        assert case.meta["verdict"] in ("compile-error", "crash")
        expected = refinterp.run(case.program, inputs)
    else:
        expected = read_arrays(case.expected)
    judgement = refinterp.compare(case.program, inputs, expected, backend=case.backend)
    assert judgement.verdict.passed, judgement.describe()


def test_each_row_starts_at_a_release_that_its_case_lists_as_bad():
    rows = re.findall(r"^\| \[([^]]+)\]\(\.\./corpus.*\| ≤? ?([\d.]+) \|", LEDGER, re.MULTILINE)
    assert len(rows) == len(FOLDERS)
    for name, release in rows:
        assert {release, "3.14.0"} <= set(read_case(ROOT / "corpus" / "findings" / name).meta["bad"]), name


def test_the_headline_counts_are_those_of_the_rows():
    opening, *sections = LEDGER.split("\n## ")
    rows = [count for section in sections if (count := section.count("](../corpus/findings/"))]
    stated = re.findall(r"\b(\d+) [a-z]", " ".join(opening.split("```")[0].split()))
    assert [int(count) for count in stated] == [sum(rows), *rows]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert f"{sum(rows)} bugs of IREE 3.14.0, {rows[0] + rows[1]} of them wrong results" in readme

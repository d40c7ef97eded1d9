import json

import numpy as np
import pytest

from refinterp.cases.folder import find_cases, read_case, write_case
from refinterp.cases.output import OutputFile
from refinterp.errors import InputError

ARRAYS = [np.int8([1, 2])]


def listing(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".refinterp-case")


def test_a_case_is_plain_files(tmp_path):
    folder = tmp_path / "new" / "case"
    case = write_case(
        folder, "text", ARRAYS, expected=ARRAYS, meta={"backend": "vmvx", "flags": ["--iree-opt-level", "O3"]}
    )
    assert listing(folder) == ["case.json", "dispatch.mlir", "expected.npz", "in.npz"]
    assert (case.backend, case.flags, case.actual, case.program.read_text()) == (
        "vmvx",
        ("--iree-opt-level=O3",),
        None,
        "text",
    )
    with np.load(case.inputs) as inputs, np.load(case.expected) as expected:
        assert inputs["arg0"].tolist() == expected["result0"].tolist() == [1, 2]


def test_writing_over_a_case_keeps_what_is_the_users(tmp_path):
    write_case(tmp_path, "old", ARRAYS, actual=ARRAYS, meta={"summary": "old", "ticket": 7})
    (tmp_path / "notes.md").write_text("mine")
    write_case(tmp_path, "new", ARRAYS, meta={"summary": "new"})
    assert listing(tmp_path) == ["case.json", "dispatch.mlir", "in.npz", "notes.md"]
    assert json.loads((tmp_path / "case.json").read_text()) == {"summary": "new"}


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(TypeError):
        write_case(tmp_path / "case", "text", ARRAYS, meta={"bad": object()})
    OutputFile(tmp_path / "file").write(b"old")
    with pytest.raises(KeyboardInterrupt), OutputFile(tmp_path / "file").writing() as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert (listing(tmp_path), (tmp_path / "file").read_text()[:3]) == (["file"], "old")


def test_places_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "below"):
        with pytest.raises(InputError, match=f"cannot write {path}"):
            OutputFile(path).write(b"text")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "is not JSON"),
        ("[]", "JSON object"),
        ('{"flags": "-O3"}', "list of strings"),
        ('{"backend": 1}', "a string"),
    ],
)
def test_a_bad_case_json(tmp_path, text, message):
    write_case(tmp_path, "text", ARRAYS)
    (tmp_path / "case.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_case(tmp_path)


def test_finding_cases_and_files_in_a_tree(tmp_path):
    write_case(tmp_path / "b" / "case", "text", ARRAYS)
    for name in ("a.mlir", "dispatch.mlir", "b/case/reduced.mlir", "b/notes.txt", "b/.hidden.mlir"):
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    found = find_cases([tmp_path, tmp_path / "a.mlir"])
    assert [str(case.path.relative_to(tmp_path)) for case in found] == ["a.mlir", "b/case", "dispatch.mlir"]


def test_one_bad_path_need_not_stop_the_search(tmp_path):
    write_case(tmp_path / "good", "text", ARRAYS)
    (tmp_path / "empty").mkdir()
    paths, errors = [tmp_path / name for name in ("empty", "absent", "good")], []
    assert [case.path.name for case in find_cases(paths, errors.append)] == ["good"]
    assert len(errors) == 2
    with pytest.raises(InputError, match="holds no case folder"):
        find_cases(paths)

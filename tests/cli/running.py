"""The command line, run in an empty folder."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from refinterp.cli import main
from tests.oracle.programs import elementwise

ADD = elementwise("arith.addi", "tensor<2xi32>", 2)
PAIR = ["--input", "2xi32=1 2", "--input", "2xi32=10"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REFINTERP_CACHE", str(tmp_path / "the cache"))


def refinterp(*arguments, text=None, status=0, stdin=None):
    if text is not None:
        Path("p.mlir").write_text(text)
    result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin)
    assert result.exit_code == status, result.output
    return result


def report(*arguments, **options):
    return json.loads(refinterp(*arguments, "--json", **options).stdout, parse_constant=pytest.fail)


def strangers_case(name="case", text=ADD, **meta):
    """A case folder that refinterp did not write."""
    folder = Path(name)
    folder.mkdir(parents=True)
    (folder / "dispatch.mlir").write_text(text)
    (folder / "case.json").write_text(json.dumps(meta))
    np.savez(folder / "in.npz", np.int32([1, 2]), np.int32([3, 4]))
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}

"""Commands replace only what they wrote, and what nobody has changed since."""

import os
import shutil
import subprocess
import sys
import zipfile
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.cli.running import ADD, PAIR, contents, in_an_empty_folder, refinterp, report  # noqa: F401
from tests.fuzz.toolchains import wrapped
from tests.oracle.programs import function

GENERATE = ["generate", "--cases", "2", "--only", "slice,i32", "--out", "out"]
COMPARE = ["compare", "p.mlir", *PAIR, "--outputs", "2xi32=11 12"]
# Each command, with one of the files that it writes.
WRITERS = [
    (["run", "p.mlir", *PAIR, "--output", "out/out.npz"], "out.npz"),
    (["run", "p.mlir", *PAIR, "--trace", "out"], "00000-line2-arith.addi-r.npy"),
    ([*COMPARE, "--plot", "out/errors.svg"], "errors.svg"),
    (["check", "p.mlir", "--backend", "vmvx", "--plot", "out/errors.png"], "errors.png"),
    (["check", "p.mlir", "--backend", "vmvx", "--export", "out"], "run.sh"),
    (["check", "p.mlir", "--backend", "vmvx", "--backend", "vmvx:ukernels", "--export", "out"], "000-p-main-vmvx/run.sh"),
    (GENERATE, "0-000001/dispatch.mlir"),
    (["locate", "p.mlir", *PAIR, "--backend", "vmvx", "--out", "out"], "report.html"),
    (["extract", "p.mlir", "--out", "out"], "000-main_dispatch_0_elementwise_2_i32/case.json"),
    (["fuzz", "out", "--cases", "0", "--workers", "1"], "report.html"),
]  # fmt: skip
writers = pytest.mark.parametrize(("command", "name"), WRITERS, ids=[f"{c[0]}-{n[-8:]}" for c, n in WRITERS])


@writers
def test_a_file_of_the_users_is_a_refusal_before_any_work(command, name, tmp_path):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("mine")
    if "--backend" in command:
        spec = wrapped(tmp_path / "tools", before_compile="touch worked").replace("llvm-cpu", "vmvx")
        command = [spec if word == "vmvx" else word for word in command]
    assert f"would overwrite out/{name}" in refinterp(*command, text=ADD, status=2).stderr
    assert contents("out") == {Path("out", name): b"mine"}
    assert not Path("worked").exists()


@writers
def test_a_command_replaces_its_own_files_until_the_user_changes_one(command, name):
    refinterp(*command, text=ADD)
    Path("out/notes.txt").write_text("mine")
    shutil.copytree(Path("out").rename("moved"), "out")
    refinterp(*command)
    data = bytearray(Path("out", name).read_bytes())
    data[len(data) // 2] ^= 1
    Path("out", name).write_bytes(data)
    before = contents("out")
    assert f"would overwrite out/{name}" in refinterp(*command, status=2).stderr
    assert contents("out") == before
    assert before[Path("out/notes.txt")] == b"mine"


@writers
def test_nothing_is_written_through_a_link(command, name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).symlink_to(Path("elsewhere").absolute())
    assert "is a link" in refinterp(*command, text=ADD, status=2).stderr
    assert not Path("elsewhere").exists()


def test_a_folder_inside_the_output_is_no_link_either():
    Path("out").mkdir()
    Path("elsewhere").mkdir()
    Path("out/0-000001").symlink_to("../elsewhere")
    assert "is a link" in refinterp(*GENERATE, status=2).stderr
    assert not contents("elsewhere")


def test_an_input_is_never_replaced_though_we_wrote_it():
    refinterp("run", "p.mlir", *PAIR, "--output", "x.npy", text=ADD)
    before = contents(".")
    result = refinterp(
        "run", "p.mlir", "--input", "@x.npy", "--input", "2xi32=1", "--output", "./x.npy", status=2
    )
    assert "which this command reads" in result.stderr
    assert contents(".") == before


def test_output_goes_to_a_device_a_pipe_or_an_empty_file():
    refinterp("run", "p.mlir", *PAIR, "--output", os.devnull, text=ADD)
    Path("made by mktemp").touch()
    refinterp("run", "p.mlir", *PAIR, "--output", "made by mktemp")
    reader, writer = os.pipe()
    refinterp("run", "p.mlir", *PAIR, "--output", f"/dev/fd/{writer}")
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        for file in ("made by mktemp", BytesIO(pipe.read())):
            assert np.load(file)["result0"].tolist() == [11, 12]


def test_sealed_files_are_valid_in_their_formats():
    refinterp("run", "p.mlir", *PAIR, "--output", "out.npz", text=ADD)
    for name in ("errors.png", "errors.svg"):
        refinterp(*COMPARE, "--plot", name)
    with zipfile.ZipFile("out.npz") as archive, Image.open("errors.png") as image:
        assert (archive.testzip(), archive.comment[:9]) == (None, b"refinterp")
        image.verify()  # every chunk's checksum
    assert ElementTree.parse("errors.svg").getroot().tag.endswith("svg")


def test_a_trace_replaces_the_last_one_and_outlives_undefined_behaviour():
    body = "%s = arith.addi %a, %a : i32\n%r = arith.divsi %s, %b : i32"
    Path("p.mlir").write_text(function(["i32"] * 2, "i32", body))
    for divisor, status, values in ((2, 0, [6, 3]), (0, 3, [6])):
        refinterp("run", "p.mlir", "--input", "3", "--input", divisor, "--trace", "trace", status=status)
        assert [np.load(path).item() for path in sorted(Path("trace").glob("*.npy"))] == values


def test_generate_keeps_the_outputs_that_were_added_to_a_case():
    refinterp(*GENERATE)
    Path("out/0-000001/actual.npz").write_text("from the device")
    assert "actual.npz" in refinterp(*GENERATE, status=2).stderr
    assert Path("out/0-000001/actual.npz").read_text() == "from the device"


def test_an_export_keeps_the_results_that_were_brought_back():
    refinterp("check", "p.mlir", "--backend", "vmvx", "--export", "away", text=ADD)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(["away/run.sh"], check=True, capture_output=True, env={**os.environ, "PATH": path})
    before = contents("away")
    assert "result0.npy" in refinterp("check", "p.mlir", "--export", "away", status=2).stderr
    assert contents("away") == before


def test_a_kept_failure_that_was_edited_stays_and_the_next_goes_beside_it(tmp_path):
    spec = wrapped(tmp_path / "tools", before_compile='echo "error: no luck" >&2; exit 1')

    def kept():
        return Path(report("check", "p.mlir", "--backend", spec, text=ADD, status=1)["checks"][0]["case"])

    first = kept()
    assert kept() == first
    (first / "module.mlir").write_text("my experiment")
    assert "arith.addi" in (kept() / "module.mlir").read_text()
    assert (first / "module.mlir").read_text() == "my experiment"

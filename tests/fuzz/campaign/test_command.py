"""`refinterp fuzz`, with real workers and compilers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from click.testing import CliRunner
from refinterp_fuzz.campaign.known import read_known
from refinterp_fuzz.campaign.snapshot import read_snapshot

from refinterp.cli import main
from tests.fuzz.campaign.samples import SERIES
from tests.fuzz.toolchains import corrupting, wrapped

SMALL = ("--only", "slice,i32,function")


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def fuzz(folder, *arguments, status=0):
    result = invoke("fuzz", folder, *SMALL, "--json", *arguments)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hanging_once(folder):
    """A SPEC whose first compilation waits for ever, and the file in which it writes its parent's id."""
    marker = folder / "worker"
    hang = f'if mkdir "{folder}/once" 2> /dev/null; then echo $PPID > "{marker}"; exec sleep 600; fi'
    return wrapped(folder / "tools", before_compile=hang), marker


def hung_worker(marker):
    wait_for(lambda: marker.exists() and marker.read_text().strip())
    return psutil.Process(int(marker.read_text()))


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    spec = corrupting(folder / "tools")
    return (
        folder / "campaign",
        spec,
        fuzz(folder / "campaign", "--backend", spec, "--cases", 6, "--workers", 1, status=1),
    )


def test_a_fault_in_every_output_is_one_small_mismatch(faulty):
    folder, spec, report = faulty
    [finding] = report["findings"]
    assert (report["cases"], finding["verdict"], finding["backend"], finding["count"]) == (
        6,
        "mismatch",
        spec,
        6,
    )
    assert finding["lines"] <= 3
    assert invoke("check", finding["case"], "--backend", spec).exit_code == 1
    assert finding["id"] in (folder / "report.html").read_text()


def test_status_reads_a_moved_read_only_folder(faulty, tmp_path):
    moved = shutil.copytree(faulty[0], tmp_path / "a [red] ?b#c")
    (moved / "campaign.db").chmod(0o444)
    moved.chmod(0o555)
    [finding] = json.loads(invoke("status", moved, "--json").stdout)["findings"]
    assert finding["case"] == str(moved / "findings" / finding["id"])
    assert "[red]" in invoke("status", moved).stdout


@pytest.mark.parametrize("kind", ["campaign", "cases", "bare cases"])
def test_known_findings_do_not_count_towards_the_exit_status(faulty, tmp_path, kind):
    folder, spec, _ = faulty
    known = folder if kind == "campaign" else shutil.copytree(folder / "findings", tmp_path / "known")
    if kind == "bare cases":
        next(known.glob("*/case.json")).unlink()
    report = fuzz(folder, "--backend", spec, "--cases", 6, "--known", known)
    row = "campaign/0001-mismatch" if kind == "campaign" else "0001-mismatch"
    for shown in (report, json.loads(invoke("status", folder, "--json").stdout)):
        assert [finding["known"] for finding in shown["findings"]] == [row]
    assert f"(known: {row})" in invoke("status", folder).stdout
    assert f'<td class="known">{row}</td>' in (folder / "report.html").read_text()


def test_a_finding_of_an_earlier_run_is_held_against_the_baseline(faulty):
    folder, spec, _ = faulty
    tools, again = spec.partition("@")[2], (folder, "--backend", spec, "--cases", 6)
    assert [finding["known"] for finding in fuzz(*again, "--baseline", tools)["findings"]] == [f"@{tools}"]
    assert [finding["known"] for finding in fuzz(*again, status=1)["findings"]] == [False]


def test_only_what_the_baseline_lacks_fails_the_run(tmp_path):
    old = 'if grep -q i32 "$1"; then echo "error: old" >&2; exit 1; fi'
    before = wrapped(tmp_path / "before", before_compile=old).partition("@")[2]
    same = ("--backend", f"llvm-cpu@{before}", "--baseline", before, "--cases", 2, "--workers", 1)
    [finding] = fuzz(tmp_path / "a", *same)["findings"]
    assert (finding["known"], finding["count"], finding["stage"]) == (f"@{before}", 2, "unreduced")
    good = wrapped(tmp_path / "good").partition("@")[2]
    worse = ("--backend", f"llvm-cpu@{before}", "--baseline", good, "--time", "0.1s", "--workers", 1)
    assert [
        finding["known"] for finding in fuzz(tmp_path / "b", *worse, "--cases", 1, status=1)["findings"]
    ] == [False]


def test_a_gate_does_not_pass_a_new_build_on_the_cases_of_the_last(tmp_path):
    spec = wrapped(tmp_path / "build")
    gate = (tmp_path / "a", "--backend", spec, "--baseline", "3.14.0", "--cases", 1, "--workers", 1)
    assert fuzz(*gate)["cases"] == fuzz(*gate)["cases"] == 1
    corrupting(tmp_path / "build")
    for _ in range(2):
        assert "has changed since the cases" in fuzz(*gate, status=2)["error"]


def test_a_known_folder_may_hold_no_case_yet(tmp_path):
    (tmp_path / ".gitkeep").touch()
    (tmp_path / "README.md").touch()
    assert not read_known([tmp_path], SERIES)[0].rows


def test_cases_is_a_total_and_the_workers_do_not_change_them(tmp_path):
    assert fuzz(tmp_path / "a", "--cases", 3, "--workers", 1)["cases"] == 3
    resumed = fuzz(tmp_path / "a", "--cases", 10, "--workers", 1)
    at_once = fuzz(tmp_path / "b", "--cases", 10, "--workers", 2)
    assert resumed["cases"] == at_once["cases"] == 10
    assert sorted(read_snapshot(tmp_path / "a").coverage) == sorted(read_snapshot(tmp_path / "b").coverage)
    other_seed = fuzz(tmp_path / "a", "--cases", 1, "--seed", 5)
    assert [series["cases"] for series in other_seed["series"]] == [10, 1]


def test_a_backend_that_only_compiles_is_named_in_the_log_and_the_status(tmp_path):
    backends = ("--backend", "llvm-cpu:riscv64", "--backend", "llvm-cpu")
    result = invoke("fuzz", tmp_path / "a", *SMALL, *backends, "--cases", 2, "--workers", 1)
    assert result.exit_code == 0, result.output
    for text in (result.stderr, invoke("status", tmp_path / "a").stdout):
        assert text.count("only compiled its cases") == 1
        assert "llvm-cpu:riscv64 only compiled its cases" in text


def test_a_campaign_that_executed_nothing_is_undecided(tmp_path):
    assert fuzz(tmp_path / "a", "--backend", "llvm-cpu:riscv64", "--cases", 2, status=3)["cases"] == 2


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_signal_leaves_no_process_and_no_temporary_file(tmp_path, number, status):
    spec, marker = hanging_once(tmp_path)
    (tmp_path / "tmp").mkdir()
    command = [
        sys.executable,
        "-m",
        "refinterp",
        "fuzz",
        tmp_path / "c",
        *SMALL,
        "--backend",
        spec,
        "--workers",
        "1",
    ]
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as campaign:
        try:
            worker = hung_worker(marker)
            family = [worker, *worker.children(recursive=True)]
        finally:
            campaign.send_signal(number)
        assert "Traceback" not in campaign.stderr.read()
    assert campaign.returncode == status
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in family))
    wait_for(lambda: not list((tmp_path / "tmp").iterdir()))  # after a kill, another process sweeps up
    assert json.loads(invoke("status", tmp_path / "c", "--json").stdout)["findings"] == []


def test_a_worker_that_dies_costs_no_case(tmp_path):
    kill = f'if mkdir "{tmp_path}/once" 2> /dev/null; then kill -9 $PPID; exit 1; fi'
    report = fuzz(tmp_path / "c", "--backend", wrapped(tmp_path / "tools", before_compile=kill), "--cases", 2)
    assert (list(report["verdicts"].values()), report["faults"]) == ([{"exact": 2}], [])


def test_a_cluster_survives_the_loss_of_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    spec, marker = hanging_once(tmp_path)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        command = [
            sys.executable,
            "-m",
            "refinterp",
            "fuzz",
            tmp_path / "c",
            *SMALL,
            "--backend",
            spec,
            "--json",
        ]
        command += ["--cases", "4", "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as campaign:
            try:
                hung_worker(marker).parent().kill()
                report = json.loads(campaign.communicate(timeout=300)[0])
            finally:
                campaign.kill()
    assert (campaign.returncode, report["verdicts"], report["faults"]) == (0, {spec: {"exact": 4}}, [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--time", "soon"], "not a duration"),
        (["--time", "0s"], "not a duration"),
        (["--backend", "abacus"], "unknown backend 'abacus'"),
        (["--baseline", "./nowhere"], "--baseline: "),
        (["--known", "nowhere"], "does not exist"),
        (["--workers", "2", "--scheduler", "tcp://127.0.0.1:1"], "not both"),
    ],
)
def test_bad_usage_exits_2_and_makes_no_folder(tmp_path, arguments, message):
    result = invoke("fuzz", tmp_path / "c", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("command", ["status", "report"])
def test_a_folder_with_no_campaign_is_refused_and_left_empty(tmp_path, command):
    result = invoke(command, tmp_path)
    assert result.exit_code == 2
    assert "not a campaign folder" in result.stderr
    assert not list(tmp_path.iterdir())

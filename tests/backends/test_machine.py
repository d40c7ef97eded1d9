"""The machine's trouble is an error with its cause, and never a verdict. Odd paths just work."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile

import pytest

from refinterp import InputError
from refinterp.backends import resolve
from refinterp.backends.expectation import Expectation
from refinterp.backends.iree.export import export
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.verdict import Verdict
from tests.backends.programs import doubled, doubling, only, wrapped_build

ODD = """a b$HOME'c"d;e:f=g,h&(é)\\`i"""
NO_LIBRARY = (
    "echo 'error while loading shared libraries: libz.so.1: cannot open shared object file'; exit 127"
)
OLD_LIBC = r"""echo "/lib/libc.so.6: version \`GLIBC_2.99' not found (required by $0)"; exit 1"""
OLD_DRIVER = "echo \"native_executable.c:275: UNIMPLEMENTED; CUDA error 'CUDA_ERROR_UNSUPPORTED_PTX_VERSION' (222)\"; exit 12"


def copied_build(folder):
    """The real tools in a folder of their own, where they can be damaged."""
    real = find_toolchain(None)
    folder.mkdir()
    for tool in (real.compiler, real.compiler.with_name("iree-lld"), real.runner):
        shutil.copy(tool, folder)
    (folder / "libIREECompiler.so").symlink_to(real.compiler.with_name("libIREECompiler.so"))
    return folder


def refinterp(*arguments, **options):
    command = [sys.executable, "-m", "refinterp", *map(str, arguments)]
    return subprocess.run(command, input=doubling().entry.text, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    ("tool", "fault", "cause"),
    [
        ("compiler", NO_LIBRARY, "iree-compile cannot start.*libz.so.1"),
        ("compiler", OLD_LIBC, "GLIBC_2.99"),
        ("compiler", "no-such-tool; exit", "no-such-tool"),
        (
            "compiler",
            "echo 'LLVM ERROR: IO failure on output stream: No space left on device'; exit 1",
            "No space",
        ),
        ("runner", NO_LIBRARY, "iree-run-module cannot start.*libz.so.1"),
        ("runner", OLD_DRIVER, "newer driver.*UNSUPPORTED_PTX_VERSION"),
        ("runner", 'shift; set -- --device=cuda://none "$@"', "cannot open its device"),
    ],
)
def test_trouble_is_an_error_that_names_its_cause(tmp_path, tool, fault, cause):
    with pytest.raises(InputError, match=cause):
        only(resolve(f"vmvx@{wrapped_build(tmp_path, **{tool: fault})}"), doubling())


def test_a_program_that_speaks_of_a_full_disk_still_gets_its_verdict(tmp_path):
    error = r"""printf '%s:1:1: error: no luck\n  // No space left on device\n  ^\n' "$1"; exit 1"""
    outcome = only(resolve(f"vmvx@{wrapped_build(tmp_path, compiler=error)}"), doubling())
    assert outcome.verdict is Verdict.COMPILE_ERROR


def cut_short(path):
    with path.open("rb") as file:
        start = file.read(min(path.stat().st_size // 16, 1 << 20))
    path.unlink()
    path.write_bytes(start)
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("spec", "file", "damage", "cause"),
    [
        ("llvm-cpu", "libIREECompiler.so", os.unlink, "cannot start.*libIREECompiler"),
        ("llvm-cpu", "libIREECompiler.so", cut_short, "iree-compile cannot start"),
        ("llvm-cpu", "iree-lld", cut_short, "linker"),
        ("llvm-cpu", "iree-lld", lambda path: path.chmod(0o644), "linker"),
        ("hip", "iree-lld", os.unlink, "fails on any program.*bitcode"),
        ("vmvx", "iree-run-module", cut_short, "cannot start"),
    ],
)
def test_a_damaged_install_is_no_verdict(tmp_path, spec, file, damage, cause):
    build = copied_build(tmp_path / "build")
    damage(build / file)
    with pytest.raises(InputError, match=cause):
        only(resolve(f"{spec}@{build}"), doubling())


def test_our_own_parser_that_does_not_load_is_no_traceback(tmp_path):
    (tmp_path / "libIREECompiler.so").write_bytes(b"")
    done = refinterp("check", "-", env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)})
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


def test_a_limit_on_the_size_of_files_exits_2():
    done = refinterp("check", "-", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048)))
    assert done.returncode == 2
    assert "File too large" in done.stderr


def test_a_campaign_on_an_old_driver_stops_before_it_makes_its_folder(tmp_path):
    build = wrapped_build(tmp_path / "build", runner=OLD_DRIVER)
    done = refinterp("fuzz", tmp_path / "out", "--backend", f"vulkan@{build}", "--cases", 2, "--workers", 1)
    assert done.returncode == 2
    assert "UNSUPPORTED_PTX_VERSION" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("spec", ["llvm-cpu", "ptx"])
def test_any_character_may_stand_in_the_temporary_folders_name(tmp_path, spec):
    (odd := tmp_path / ODD).mkdir()
    done = refinterp("check", "-", "--backend", spec, env=os.environ | {"TMPDIR": str(odd)})
    assert done.returncode == 0, done.stdout + done.stderr
    assert list(odd.iterdir()) == []


def test_any_character_may_stand_in_the_name_of_a_toolchain_or_an_export(tmp_path, monkeypatch):
    build, job = copied_build(tmp_path / ODD), doubling()
    monkeypatch.setenv("TMPDIR", str(build))
    monkeypatch.setattr(tempfile, "tempdir", None)
    backend = resolve(f"llvm-cpu@{build}")
    assert doubled(only(backend, job))
    (build / "export").mkdir()
    export(backend, job.entry, job.calls[0], build / "export", Expectation())
    assert (build / "export/run.sh").exists()
    files = backend.reproducer(job.entry, job.calls[0], Expectation())
    files.write(tmp_path)
    subprocess.run(" && ".join(files.commands), shell=True, cwd=tmp_path, check=True)


def test_a_campaign_whose_compiler_cannot_start_stops_with_no_finding(tmp_path):
    build = wrapped_build(tmp_path / "build", compiler=NO_LIBRARY)
    done = refinterp("fuzz", tmp_path / "out", "--backend", f"vmvx@{build}", "--cases", 2, "--workers", 1)
    assert (done.returncode, "libz.so.1" in done.stderr) == (2, True)
    assert not list((tmp_path / "out").glob("findings/*"))

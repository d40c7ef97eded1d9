"""No GPU is needed: the compiler is real, and a wrapper plays the part of the driver's device list."""

import sys

import pytest

import refinterp
from refinterp.backends import resolve
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.verdict import Verdict
from tests.backends.programs import doubling, only, wrapped_build

NO_DEVICES = 'case "$1" in --dump_devices*) exit 1;; esac'


RULE = f"# ==={'-' * 70}===\n"


def cuda(uri, name, capability, version="12.8"):
    """The start of what `iree_hal_cuda_driver_dump_device_info` prints."""
    facts = f"- gpu-compute-capability: {capability}\n- driver-max-cuda-version: {version}"
    return f"cuda://{uri}", name, f"{facts}\n\n- launch-max-block-dims: (1024, 1024, 64)"


def hip(uri, name, capability, architecture):
    """The start of what `iree_hal_hip_driver_dump_device_info` prints."""
    facts = f"- gpu-compute-capability: {capability}\n- gpu-arch-name: {architecture}"
    return f"hip://{uri}", name, f"- amdhip64_dylib_path: /opt/rocm/lib/libamdhip64.so\n{facts}"


def with_devices(folder, *devices):
    """A build whose runtime lists these devices, in the layout of `device_util.c`."""
    folder.joinpath("devices").write_text(
        "".join(f"{RULE}# --device={uri}\n#   {name}\n{RULE}\n{facts}\n" for uri, name, facts in devices)
    )
    return wrapped_build(folder, runner=f"cat {folder}/devices; exit 0")


def failing_to_list(folder, status):
    return wrapped_build(folder, runner=f'echo "cuda_driver.c:96: {status}"; exit 1')


@pytest.mark.parametrize(
    ("name", "files", "marker"),
    [
        ("cuda:sm_70", "*.ptx", b".target sm_70"),
        ("hip:gfx1100", "*.hsaco", b"gfx1100"),
        ("metal", "*.metal", b"kernel void"),
    ],
)
def test_with_no_device_code_is_generated_and_is_no_pass(tmp_path, name, files, marker):
    build = wrapped_build(tmp_path, runner=NO_DEVICES)
    outcome = only(
        resolve(f"{name}@{build}", flags=[f"--iree-hal-dump-executable-files-to={tmp_path}"]), doubling()
    )
    assert outcome.verdict is Verdict.COMPILED
    assert "--export" in outcome.message
    assert ("ptx:sm_70" in outcome.message) == name.startswith("cuda")
    assert marker in next(tmp_path.glob(files)).read_bytes()


def test_cuda_compiles_for_the_chosen_device(tmp_path):
    build = with_devices(
        tmp_path,
        cuda("GPU-a", "Tesla T4", "7.5"),
        cuda("GPU-b", "Orin", "8.7"),
    )
    for device, architecture, uri in [
        (None, "sm_75", "GPU-a"),
        ("1", "sm_86", "GPU-b"),
        ("orin", "sm_86", "GPU-b"),
    ]:
        backend = resolve(f"cuda@{build}", device=device)
        assert f"--iree-cuda-target={architecture}" in backend.compiler.flags
        assert backend.runner.command[-1] == f"--device=cuda://{uri}"
    assert only(resolve(f"cuda:sm_80@{build}"), doubling()).verdict is Verdict.COMPILED  # too new for a T4


def test_hip_runs_only_code_for_its_own_architecture(tmp_path):
    build = with_devices(tmp_path, hip("GPU-c", "MI210", "9.0", "gfx90a:sramecc+:xnack-"))
    backend = resolve(f"hip@{build}")
    assert "--iree-rocm-target=gfx90a" in backend.compiler.flags
    assert (backend.device, backend.runner.command[-1]) == ("MI210", "--device=hip://GPU-c")
    assert only(resolve(f"hip:gfx942@{build}"), doubling()).verdict is Verdict.COMPILED


@pytest.mark.parametrize(
    ("capability", "version", "architecture"),
    [
        ("9.0", "12.2", "sm_86"),
        ("9.0", "12.4", "sm_89"),
        ("12.0", "12.7", "sm_89"),
        ("12.0", "13.0", "sm_120"),
    ],
)
def test_cuda_compiles_to_ptx_that_the_driver_reads(tmp_path, capability, version, architecture):
    """IREE gives sm_86 PTX 7.6, sm_89 PTX 8.4 and sm_120 PTX 8.7, which came with CUDA 11.6, 12.4 and 12.8."""
    backend = resolve(f"cuda@{with_devices(tmp_path, cuda('GPU-a', 'card', capability, version))}")
    assert f"--iree-cuda-target={architecture}" in backend.compiler.flags


def test_the_reason_that_no_device_is_listed_is_shown(tmp_path):
    build = failing_to_list(
        tmp_path, "UNAVAILABLE; CUDA error 'CUDA_ERROR_NO_DEVICE' (100): none is detected"
    )
    outcome = only(resolve(f"cuda@{build}"), doubling())
    assert outcome.verdict is Verdict.COMPILED
    assert "CUDA_ERROR_NO_DEVICE" in outcome.message


@pytest.mark.skipif(sys.platform != "linux", reason="CUDA's library has these names on Linux")
def test_a_driver_that_lacks_its_link_is_named(tmp_path, monkeypatch):
    (tmp_path / "libcuda.so.1").symlink_to(find_toolchain(None).compiler.with_name("libIREECompiler.so"))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    build = failing_to_list(
        tmp_path, "UNAVAILABLE; CUDA driver library 'libcuda.so'/'nvcuda.dll' not available"
    )
    assert "libcuda.so.1" in only(resolve(f"cuda@{build}"), doubling()).message


def test_a_driver_that_does_not_match_its_kernel_module_is_no_verdict(tmp_path):
    build = failing_to_list(
        tmp_path, "FAILED_PRECONDITION; CUDA error 'CUDA_ERROR_SYSTEM_DRIVER_MISMATCH' (803)"
    )
    with pytest.raises(refinterp.InputError, match="SYSTEM_DRIVER_MISMATCH"):
        only(resolve(f"cuda@{build}"), doubling())

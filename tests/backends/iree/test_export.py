import json
import os
import subprocess

import ml_dtypes
import numpy as np
import pytest

from refinterp.backends import resolve
from refinterp.backends.expectation import Expectation
from refinterp.backends.iree.export import export, read_exported
from refinterp.errors import InputError
from tests.backends.programs import doubling, unary


@pytest.mark.parametrize("spec", ["llvm-cpu", "vulkan"])
def test_an_export_runs_elsewhere_with_iree_run_module_alone(tmp_path, spec):
    backend = resolve(spec)
    job = unary("arith.addf %x, %x", "bf16", np.array([1.5, -3, 100, 0.25], ml_dtypes.bfloat16))
    (tmp_path / "here").mkdir()
    export(backend, job.entry, job.calls[0], tmp_path / "here", Expectation())
    there = (tmp_path / "here").rename(tmp_path / "over there")
    with pytest.raises(InputError, match=r"result0\.npy.*run\.sh writes"):
        read_exported(job.entry, there)
    path = f"{backend.compiler.toolchain.runner.parent}{os.pathsep}{os.defpath}"
    subprocess.run([there / "run.sh"], env={"PATH": path}, check=True)
    (result,) = read_exported(job.entry, there)
    assert result.dtype == ml_dtypes.bfloat16
    assert result.tolist() == [3, -6, 200, 0.5]
    with pytest.raises(InputError, match="other types"):
        read_exported(doubling().entry, there)


def test_the_script_names_the_other_machines_tool(tmp_path):
    job = doubling()
    export(resolve("cuda:sm_75"), job.entry, job.calls[0], tmp_path, Expectation())
    assert "iree-run-module --device=cuda --module=module.vmfb" in (tmp_path / "run.sh").read_text()


@pytest.mark.parametrize("change", [{"file": 7}, {"file": None}, {"shape": [2, 2]}, {"tiling": [1]}])
def test_a_manifest_that_was_tampered_with_is_refused(tmp_path, change):
    job = doubling()
    export(resolve("vmvx"), job.entry, job.calls[0], tmp_path, Expectation())
    np.save(tmp_path / "result0.npy", np.zeros(4, np.float32))
    manifest = json.loads((tmp_path / "export.json").read_text())
    manifest["results"][0] |= change
    (tmp_path / "export.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="check --export"):
        read_exported(job.entry, tmp_path)


def test_a_folder_that_is_no_export_is_refused(tmp_path):
    with pytest.raises(InputError, match="check --export"):
        read_exported(doubling().entry, tmp_path)

"""The limits hold however a program spends its time or its memory."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import refinterp
from refinterp.errors import LimitError
from refinterp.interpreter import Settings, evaluate

T = "tensor<512x512xf32>"
ENDLESS = {
    "scf.while": f"""%r = scf.while (%a = %x) : ({T}) -> {T} {{ scf.condition(%true) %a : {T} }} do {{
        ^bb0(%a: {T}):  %b = math.sin %a : {T}  scf.yield %b : {T} }}""",
    "a branch": f"""cf.br ^loop(%x : {T})
        ^loop(%r: {T}):  %b = math.sin %r : {T}  cf.cond_br %true, ^loop(%b : {T}), ^end
        ^end:""",
}


@pytest.mark.parametrize("loop", ENDLESS)
def test_a_heavy_lap_of_an_endless_loop_counts_as_many_steps(loop):
    text = (
        f"func.func @main(%x: {T}) -> {T} {{ %true = arith.constant true  {ENDLESS[loop]}  return %r : {T} }}"
    )
    laps = []
    settings = Settings(max_steps=20_000, trace=lambda op, _: laps.append(op.name))
    with pytest.raises(LimitError, match="--max-steps"):
        evaluate(refinterp.load(text).entry(), [np.ones((512, 512), np.float32)], settings)
    assert 0 < laps.count("math.sin") < 5_000


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to a limit on its data")
def test_a_command_counts_bounds_and_temporaries_against_max_memory(tmp_path):
    t = "tensor<2048x2048xf32>"
    (tmp_path / "dispatch.mlir").write_text(
        f"func.func @main(%x: {t}) -> {t} {{"
        f" %r = linalg.softmax dimension(1) ins(%x : {t}) outs(%x : {t}) -> {t}  return %r : {t} }}"
    )
    x = np.random.default_rng(0).standard_normal((2048, 2048), np.float32)
    np.savez(tmp_path / "in.npz", x)
    np.savez(tmp_path / "actual.npz", np.exp(x) / np.exp(x).sum(1, keepdims=True))
    command = [Path(sys.executable).with_name("refinterp"), "compare", tmp_path]
    refused = subprocess.run([*command, "--max-memory=50M"], capture_output=True, text=True, check=False)
    assert refused.returncode == 2 and "raise it with --max-memory" in refused.stderr
    assert subprocess.run([*command, "--max-memory=600M"], capture_output=True, check=False).returncode == 0

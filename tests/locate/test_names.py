"""Names that MLIR has to quote and escape."""

import json

import numpy as np
import pytest

import refinterp
from tests.locate.models import located, run, verdicts

X = np.float32([1, 2, 3, 4])


def model(name):
    """Adds ones, which are a resource of the same name."""
    return f"""func.func @"{name}"(%x: tensor<4xf32>) -> tensor<4xf32> {{
  %ones = arith.constant dense_resource<"{name}"> : tensor<4xf32>
  %y = arith.addf %x, %ones : tensor<4xf32>
  return %y : tensor<4xf32>
}}
{{-# dialect_resources: {{ builtin: {{ "{name}": "0x04000000{"0000803F" * 4}" }} }} #-}}
"""


@pytest.mark.parametrize(
    ("written", "meant"), [("größe", "größe"), (r"模型 (v2), \22a\\b\22", '模型 (v2), "a\\b"')]
)
def test_a_dispatch_keeps_its_name_through_locate_extract_and_check(tmp_path, written, meant):
    assert refinterp.run(model(written), [X], function=meant)[0].tolist() == [2, 3, 4, 5]
    (path := tmp_path / "modèle.mlir").write_text(model(written), encoding="utf-8")
    report = located(tmp_path, path, [X])
    assert verdicts(report) == ["exact"]
    assert report["dispatches"][0]["dispatch"].startswith(f"{meant}_dispatch_0")
    assert report["dispatches"][0]["location"] == "modèle.mlir:3"
    assert run("extract", path, "--out", tmp_path / "parts").exit_code == 0
    checks = json.loads(run("check", tmp_path / "parts", path, "--json").stdout)["checks"]
    assert [(check["verdict"], check["notes"]) for check in checks] == [("exact", [])] * 2

"""The ledger as `--known`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from refinterp_fuzz.campaign.hits import Examiner
from refinterp_fuzz.campaign.known import read_known
from refinterp_fuzz.campaign.records import Known, Machine

from refinterp.backends import resolve
from refinterp.checking import Request, check_all
from refinterp.errors import InputError
from refinterp.ir import load
from tests.fuzz.campaign.samples import SERIES

LEDGER = Path(__file__).parents[3] / "corpus" / "findings"
# The VM rounds where it should truncate, and the same pass has several other bugs.
AMONG_OTHER_OPS = """func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xi32> {
  %half = math.absf %x : tensor<2x2xf32>
  %whole = arith.fptosi %half : tensor<2x2xf32> to tensor<2x2xi32>
  %square = arith.muli %whole, %whole : tensor<2x2xi32>
  return %square : tensor<2x2xi32>
}"""


def test_an_unreduced_hit_is_known_by_its_own_row_and_by_no_other_of_that_pass():
    known, _ = read_known([LEDGER], SERIES)
    request = Request(load(AMONG_OTHER_OPS).entry(), ((np.full((2, 2), -2.75, np.float32),),))
    [check] = check_all([request], resolve("vmvx"))
    hit = Examiner(0, Machine(), known).hit(0, check, ())
    assert known.row_of(hit.signature) == "vmvx-fptosi-rounds"
    assert "report.md" in hit.evidence.files
    others = Known(tuple(row for row in known.rows if row[0] != "vmvx-fptosi-rounds"))
    assert any(cause.site == hit.signature.site for _, cause in others.rows)
    assert others.row_of(hit.signature) is None


def test_a_mistake_in_a_rows_other_signatures_is_named(tmp_path):
    meta = shutil.copytree(LEDGER / "vmvx-fptosi-rounds", tmp_path / "row") / "case.json"
    other = {"verdict": "mismatch", "backend": "vmvx", "ops": "arith.fptoui"}
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"other_signatures": [other]}))
    with pytest.raises(InputError, match=r"row/case\.json.*its ops a list"):
        read_known([tmp_path], SERIES)

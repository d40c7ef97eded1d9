"""An ONNX model on its way to `iree-compile`, which takes it as `torch.operator "onnx.*"` ops."""

import sys
from dataclasses import replace
from pathlib import Path

from refinterp.backends.base import Ground, Outcome
from refinterp.backends.diagnostics import died, tidy
from refinterp.backends.folders import scratch
from refinterp.backends.iree import torch_import
from refinterp.backends.iree.compiler import SOURCE, Compiler
from refinterp.backends.machine import require_sound, require_space
from refinterp.backends.process import Limits, run
from refinterp.ir.program import Entry
from refinterp.verdict import Verdict

_TOOL = "IREE's ONNX importer"
_SCRIPT = "refinterp.ir.onnx.torch_dialect"
# `iree` is a namespace, so on PYTHONPATH an old release's modules would mix with ours.
_WITH_ANOTHER_IREE = f"""
import iree, runpy, sys
iree.__path__ = [sys.argv.pop(1)]
runpy.run_module({_SCRIPT!r}, run_name="__main__")
"""


def translate(model: Path, output: Path, limits: Limits, importer: Path | None = None) -> Outcome | None:
    """Writes the model as text, or as bytecode if `output` is an `.mlirbc`, and gives any failure.

    `importer` is a toolchain's `onnx_importer`. Without one, that of the bundled release runs.
    """
    script = ["-c", _WITH_ANOTHER_IREE, importer / "iree"] if importer else ["-m", _SCRIPT]
    # Without -P, Python would import an `onnx.py` that lies in the current folder.
    finished = run([sys.executable, "-P", *script, model, output], limits)
    if finished.ok:
        return None
    require_sound(_TOOL, finished)
    require_space(output.parent)
    message = f"{_TOOL} fails: {tidy(finished.output, output.parent)}"
    return died(_TOOL, finished, limits, output.parent) or Outcome(
        verdict=Verdict.COMPILE_ERROR, message=message
    )


def with_text(entry: Entry, compiler: Compiler) -> Entry | Outcome:
    """The entry with the text that the compiler is to get, or else why there is none."""
    if entry.onnx is None or entry.text:
        return entry
    from refinterp.ir.onnx.cutting import unpassable  # `onnx` is slow to import
    from refinterp.ir.onnx.files import MODEL, write_model
    from refinterp.ir.onnx.schemas import ahead_of_its_opset

    if reason := unpassable(entry) or ahead_of_its_opset(entry.onnx):
        return Outcome.unsupported(Ground.HARNESS, reason)
    with scratch() as folder:
        write_model(entry.onnx, folder / MODEL)
        failure = translate(
            folder / MODEL, folder / SOURCE, compiler.limits, compiler.toolchain.onnx_importer
        )
        return failure or replace(entry, text=(folder / SOURCE).read_text(encoding="utf-8"))


def imported(entry: Entry, compiler: Compiler) -> str | Outcome:
    """The linalg that the release makes of the entry."""
    if isinstance(ready := with_text(entry, compiler), Outcome):
        return ready
    return torch_import.imported(ready.text, compiler)

"""ONNX Runtime, on this CPU. It takes ONNX models and no MLIR. `worker` is its process."""

import sys
from pathlib import Path

from refinterp.backends.choice import Choice
from refinterp.backends.onnx_scripts import OnnxScript
from refinterp.errors import InputError

_LEVELS = ("all", "extended", "basic", "disabled")  # of its graph optimizations


def create(choice: Choice) -> OnnxScript:
    choice.require_preset(_LEVELS)
    if choice.flags or choice.device is not None:
        raise InputError("onnxruntime takes no --compile-flag and no --device")
    python = Path(sys.executable)
    if (
        choice.toolchain
        and not (python := Path(choice.toolchain).expanduser().absolute() / "bin/python").is_file()
    ):
        raise InputError(f"{choice.toolchain} is no Python environment: it has no bin/python")
    return OnnxScript(
        choice.spec,
        "cpu",
        "ONNX Runtime",
        "this CPU, for ONNX models",
        _LEVELS,
        "run: pip install onnxruntime",
        Path(__file__).with_name("worker.py"),
        (choice.preset or _LEVELS[0],),
        choice.limits,
        python,
        imports=("onnxruntime",),
    )

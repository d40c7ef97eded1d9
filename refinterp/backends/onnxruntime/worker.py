"""Runs an ONNX model with ONNX Runtime: `worker.py FOLDER LEVEL`, as `onnx_scripts` describes.

It may run in another environment than ours, so it imports nothing of refinterp.
"""

import re
import sys
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

_MISSING, _REFUSED, _FAILED, _UNSUPPORTED = 70, 71, 73, 77
_LACKS = re.compile(
    r"NOT_IMPLEMENTED|Unsupported model IR version|is under development|is not a registered function"
    r"|No Op registered|[Nn]ot (yet )?(supported|implemented)|[Oo]nly supports?|does not support"
)
# By default it quantizes the other operand of a dequantized product to int8, and lets sums of int8 products
# saturate where the CPU has no VNNI. The model asks for neither.
_FAITHFUL = {"session.qdq_matmulnbits_accuracy_level": "1", "session.x64quantprecision": "1"}


def _stop(status: int, what: str, error: Exception) -> NoReturn:
    print(f"{what}: {error}", file=sys.stderr)
    sys.exit(_UNSUPPORTED if status != _MISSING and _LACKS.search(str(error)) else status)


def _session(runtime: Any, model: Path, level: str) -> Any:
    options = runtime.SessionOptions()
    options.log_severity_level = 4
    name = "ORT_DISABLE_ALL" if level == "disabled" else f"ORT_ENABLE_{level.upper()}"
    options.graph_optimization_level = getattr(runtime.GraphOptimizationLevel, name)
    for key, value in {**_FAITHFUL, "session.intra_op.allow_spinning": "0"}.items():
        options.add_session_config_entry(key, value)
    return runtime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])


def main(folder: str, level: str) -> None:
    try:
        import onnxruntime
    except Exception as error:  # a library that does not load raises OSError
        _stop(_MISSING, type(error).__name__, error)
    onnxruntime.disable_telemetry_events()
    try:
        session = _session(onnxruntime, Path(folder, "model.onnx"), level)
    except Exception as error:
        _stop(_REFUSED, "ONNX Runtime refuses the model", error)
    for call in sorted(Path(folder).glob("call*"), key=lambda path: int(path.name[4:])):
        inputs = {one.name: np.load(call / f"input{n}.npy") for n, one in enumerate(session.get_inputs())}
        try:
            outputs = session.run(None, inputs)
        except Exception as error:
            _stop(_FAILED, "ONNX Runtime failed as it ran", error)
        for index, output in enumerate(outputs):
            np.save(call / f"output{index}.npy", output)


if __name__ == "__main__":
    main(*sys.argv[1:])

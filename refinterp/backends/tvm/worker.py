"""Compiles and runs an ONNX model with TVM: `worker.py FOLDER TARGET DEVICE`, as `onnx_scripts` describes.

It may run in another environment than ours, so it imports nothing of refinterp.
"""

import io
import os
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

_MISSING, _REFUSED, _NO_DEVICE, _FAILED, _UNSUPPORTED = 70, 71, 72, 73, 77
# What is compiled for where there is no device.
_FEATURES = "float16 float64 int8 int16 int64 8bit_buffer 16bit_buffer storage_buffer_storage_class"


def _stop(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr, flush=True)
    os._exit(status)  # or TVM's destructors add warnings about what they were in the middle of


def _exists(device: Any) -> bool:
    try:
        return bool(device.exist)
    except Exception as error:
        if "VK_ERROR_INCOMPATIBLE_DRIVER" not in str(error):  # which is how the loader says that it has none
            raise
        return False


def _described(target: str, device: Any) -> dict[str, Any]:
    if target == "llvm":
        return {"kind": target}
    if _exists(device):  # `Target.from_device` would leave out some of what it has, such as 64-bit floats
        return {"kind": target, "from_device": device.index}
    return {"kind": target, **{f"supports_{feature}": True for feature in _FEATURES.split()}}


def _compile(model: Any, target: dict[str, Any]) -> Any:
    """`tvm.compile` legalizes the ops itself, once it has given the sorts and the scans to its libraries."""
    import tvm
    from tvm import relax
    from tvm.relax.frontend.onnx import from_onnx

    # The decomposition for inference would drop a `training_mode` that the importer has honoured.
    trains = any(one.name == "training_mode" and one.i for node in model.graph.node for one in node.attribute)
    module = from_onnx(model) if trains else relax.transform.DecomposeOpsForInference()(from_onnx(model))
    return tvm.compile(module, tvm.target.Target(target))


def _as_array(value: Any) -> Any:
    """TVM gives a shape as a tuple, and a single size as a number."""
    if hasattr(value, "numpy"):
        return value.numpy()
    return np.array(list(value), np.int64) if hasattr(value, "__len__") else np.array(value)


def main(folder: str, target: str, device_index: str) -> None:
    warnings.simplefilter("ignore")
    try:
        import onnx
        import tvm
    except Exception as error:  # a library that does not load raises OSError or RuntimeError
        _stop(_MISSING, f"{type(error).__name__}: {error}")
    if tvm.get_global_func(f"target.build.{target}", allow_missing=True) is None:
        _stop(_MISSING, f"this build of TVM {tvm.__version__} has no {target} target")
    device = tvm.device("cpu" if target == "llvm" else target, int(device_index))
    model = onnx.load(Path(folder, "model.onnx"))
    try:
        with redirect_stdout(said := io.StringIO()):  # the importer names the failing op there
            executable = _compile(model, _described(target, device))
    except Exception as error:
        status = _UNSUPPORTED if type(error).__name__ == "OpNotImplemented" else _REFUSED
        _stop(status, f"TVM refuses the model: {type(error).__name__}: {error}\n{said.getvalue()}")
    if not _exists(device):
        _stop(_NO_DEVICE, f"not executed: TVM finds no {target} device {device_index}")
    for call in sorted(Path(folder).glob("call*"), key=lambda path: int(path.name[4:])):
        inputs = [np.load(call / f"input{n}.npy") for n in range(len(list(call.iterdir())))]
        try:
            machine = tvm.relax.VirtualMachine(executable, device)
            results = machine["main"](*(tvm.runtime.tensor(array, device) for array in inputs))
        except Exception as error:
            _stop(_FAILED, f"TVM's code failed as it ran: {type(error).__name__}: {error}")
        for index, result in enumerate(results if len(model.graph.output) > 1 else [results]):
            np.save(call / f"output{index}.npy", _as_array(result))


if __name__ == "__main__":
    main(*sys.argv[1:])

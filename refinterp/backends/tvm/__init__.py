"""Apache TVM. It takes ONNX models and no MLIR. `worker` is its process."""

import sys
from pathlib import Path

from refinterp.backends.choice import Choice
from refinterp.backends.onnx_scripts import OnnxScript
from refinterp.errors import InputError

_ACCURACY = {"llvm": "cpu", "vulkan": "vulkan"}
_DEVICES = {"llvm": "this CPU", "vulkan": "a Vulkan device"}
_REMEDIES = {
    "llvm": "run: pip install apache-tvm",
    "vulkan": "build TVM with USE_VULKAN=ON, and name its source folder: tvm:vulkan@FOLDER",
}


def create(choice: Choice) -> OnnxScript:
    choice.require_preset(_ACCURACY)
    if choice.flags:
        raise InputError("TVM takes no --compile-flag")
    if choice.device is not None and not choice.device.isdecimal():
        raise InputError(f"TVM's devices go by number, and {choice.device!r} is not one")
    target = choice.preset or "llvm"
    return OnnxScript(
        choice.spec,
        _ACCURACY[target],
        "TVM",
        f"{_DEVICES[target]}, for ONNX models",
        tuple(_ACCURACY),
        _REMEDIES[target],
        Path(__file__).with_name("worker.py"),
        (target, choice.device or "0"),
        choice.limits,
        *_installation(choice.toolchain),
        imports=("tvm.relax.frontend.onnx",),
    )


def _installation(toolchain: str | None) -> tuple[Path, dict[str, str]]:
    """The interpreter and the variables under which `import tvm` gives the chosen TVM."""
    if toolchain is None:
        return Path(sys.executable), {}
    folder = Path(toolchain).expanduser().absolute()
    if (folder / "bin/python").is_file():
        return folder / "bin/python", {}
    if (folder / "python/tvm").is_dir():
        return Path(sys.executable), {
            "PYTHONPATH": str(folder / "python"),
            "TVM_LIBRARY_PATH": str(folder / "build"),
        }
    raise InputError(
        f"{toolchain} is neither a Python environment (bin/python) nor a TVM source folder (python/tvm)"
    )

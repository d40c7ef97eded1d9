"""Apache TVM. It takes ONNX models and no MLIR. `worker` is its process."""

import sys
from dataclasses import replace
from pathlib import Path

from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.onnx_scripts import OnnxScript
from refinterp.errors import InputError

_ACCURACY = {"llvm": "cpu", "vulkan": "vulkan"}
_DEVICES = {"llvm": "this CPU", "vulkan": "a Vulkan device"}
_REMEDIES = {
    "llvm": "run: pip install apache-tvm",
    "vulkan": "build TVM with USE_VULKAN=ON, and name its source folder: tvm:vulkan@FOLDER",
}
_CLAIMS = Claims(
    diagnostics={r"Vulkan target does not support \w+": "the Vulkan target lacks a type that it needs"}
)
_OLD_MESA = "Mesa before 26.2 runs some loops wrongly; a later Mesa can judge it"


def create(choice: Choice) -> OnnxScript:
    choice.require_preset(_ACCURACY)
    if choice.flags:
        raise InputError("TVM takes no --compile-flag")
    if choice.device is not None and not choice.device.isdecimal():
        raise InputError(f"TVM's devices go by number, and {choice.device!r} is not one")
    target = choice.preset or "llvm"
    backend = OnnxScript(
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
        claims=_CLAIMS,
    )
    return (
        _on_a_sound_driver(backend, int(choice.device or 0))
        if target == "vulkan" and choice.runs
        else backend
    )


def _on_a_sound_driver(backend: OnnxScript, number: int) -> OnnxScript:
    """As for `vulkan`, a recent Mesa runs in the place of an old one, whose faults would be laid on TVM."""
    from refinterp.backends.iree.toolchains import find_toolchain
    from refinterp.backends.iree.vulkan.devices import find_devices, successor

    toolchain = find_toolchain(None)
    devices = find_devices(toolchain, any_version=True)  # TVM numbers them in this order too
    if number >= len(devices):
        return backend
    device = devices[number]
    if recent := successor(device, toolchain):
        device, backend = recent, replace(backend, words=("vulkan", "0"))
    return replace(
        backend,
        device=f"{device.name}, for ONNX models",
        environment={**backend.environment, **dict(device.environment)},
        doubt=_OLD_MESA if device.is_old_mesa else "",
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

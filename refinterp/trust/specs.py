"""The backends that stored data may name."""

import re

# A plugin is code to load, and only it knows what its presets and toolchains stand for.
_WITH_RELEASES = ("llvm-cpu", "vmvx", "vulkan", "cuda", "hip", "metal", "ptx", "passes", "opt")
# A toolchain is then a folder or a script, even one that is called 3.4.0.
_WITHOUT_RELEASES = ("onnxruntime", "tvm", "xla", "mlir", "cmd")
_RELEASE = re.compile(r"20[0-9]{6}\.[0-9]+|[0-9]{1,2}\.[0-9]+\.[0-9]+(rc[0-9]+)?")
_PRESET = re.compile(r"[A-Za-z0-9_-]*")


def spec_objection(spec: str) -> str | None:
    backend, at, toolchain = spec.partition("@")
    name, _, preset = backend.partition(":")
    if name not in _WITH_RELEASES + _WITHOUT_RELEASES:
        return f"the backend {name!r} is not one of refinterp's own"
    if not _PRESET.fullmatch(preset):
        return f"the preset {preset!r} is not a plain name"
    if at and not (name in _WITH_RELEASES and _RELEASE.fullmatch(toolchain)):
        what = "a script, which" if name == "cmd" else "a folder, whose programs"
        return f"the toolchain {toolchain!r} is {what} would be run"
    return None

"""Fitting IREE's description of a GPU, a printed `#iree_gpu.target`, to a real device.

Code compiled for another subgroup size than the device's gives wrong numbers with no error, and
through no fault of the compiler. So nothing runs unless its target fits.
"""

import re

from refinterp.backends.iree.vulkan.devices import VulkanDevice

_OPTIONAL = {
    "compute": ("fp64", "fp16", "int64", "int16", "int8"),
    "storage": ("b16", "b8"),
    "subgroup": ("shuffle", "arithmetic"),
}
_ALWAYS = {"compute": ("fp32", "int32"), "storage": ("b64", "b32"), "subgroup": ()}
_INTRINSIC = re.compile(r"^\w+_([A-Z\d]+_\d+x\d+x\d+)_([A-Z\d]+)(?:_([A-Z\d]+))?$")


def features(target: str) -> set[str]:
    """The optional features that code for `target` may use."""
    listed = {name for field in _OPTIONAL for name in _field(target, field).split("|")}
    return listed & {name for names in _OPTIONAL.values() for name in names}


def fitted(target: str, device: VulkanDevice) -> str:
    """`target` with the device's own features, subgroup size and limits."""
    for field, optional in _OPTIONAL.items():
        wanted = [*_ALWAYS[field], *(name for name in optional if name in device.features)]
        if set(wanted) != set(_field(target, field).split("|")):
            target = _with(target, field, "|".join(wanted) or "none")
    if "dot" not in device.features:
        target = _with(target, "dot", "none")
    target = _with(target, "subgroup_size_choices", str([device.subgroup_size]))
    target = _with(target, "max_workgroup_sizes", str(list(device.workgroup_sizes)))
    target = _with(target, "max_thread_count_per_workgroup", str(device.threads))
    return _with(target, "max_workgroup_memory_bytes", str(device.shared_memory))


def misfit(target: str, device: VulkanDevice) -> str | None:
    """Why the device cannot be trusted with code for `target`, if it cannot."""
    if "#iree_gpu.target" not in target:
        return "this release does not say what the target needs of a device"
    if missing := features(target) - device.features:
        return f"the target uses {', '.join(sorted(missing))}, which {device.name} lacks"
    sizes = _field(target, "subgroup_size_choices")
    # IREE compiles for the smallest, and most of its shaders do not ask the driver for that size.
    size = min(map(int, re.findall(r"\d+", sizes)), default=None)
    matrices = _matrices(target)
    if (matrices or features(target) & set(_OPTIONAL["subgroup"])) and size != device.subgroup_size:
        wanted = f"the target's subgroup sizes are {sizes}, and IREE compiles for {size}"
        return f"{wanted}, but {device.name} has {device.subgroup_size}"
    if missing := matrices - device.matrices:
        return f"the target has matrix cores for {', '.join(sorted(missing))}, which {device.name} lacks"
    return None


def _matrices(target: str) -> set[str]:
    """The target's matrix intrinsics, as `VulkanDevice.matrices` spells them."""
    listed = re.search(r"\bmma = \[([^\]]*)", target)
    names = re.findall(r"<(\w+)>", listed[1]) if listed else []
    return {
        _INTRINSIC.sub(lambda match: f"{match[1]}_{match[2]}_{match[3] or match[2]}", name) for name in names
    }


def _pattern(field: str) -> str:
    return rf"\b({field} = +)(\[[\d, ]*\]|[\w|]+)"


def _field(target: str, field: str) -> str:
    return match[2] if (match := re.search(_pattern(field), target)) else ""


def _with(target: str, field: str, value: str) -> str:
    return re.sub(_pattern(field), rf"\g<1>{value}", target)

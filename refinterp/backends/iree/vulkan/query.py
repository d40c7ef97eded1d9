"""A script that prints the Vulkan devices as JSON. It runs in a process of its own, as it loads every driver.

It imports only the standard library. Offsets and structure types are those of `vulkan_core.h`.
"""

import ctypes
import json
import struct
import sys
from typing import Any

_API_1_3 = (1 << 22) | (3 << 12)
_HEADER = 16  # `sType` and `pNext`
_APPLICATION_INFO, _INSTANCE_INFO = 0, 1
_FEATURES, _PROPERTIES = 1000059000, 1000059001
_FEATURES_1_1, _PROPERTIES_1_1, _FEATURES_1_2, _FEATURES_1_3 = 49, 50, 51, 53
_LIMITS = 296  # within VkPhysicalDeviceProperties

# Each feature's structure, and its place among that structure's booleans.
_FEATURE_PLACES = {
    "fp64": (_FEATURES, 39),
    "int64": (_FEATURES, 40),
    "int16": (_FEATURES, 41),
    "b16": (_FEATURES_1_1, 0),
    "b8": (_FEATURES_1_2, 2),
    "fp16": (_FEATURES_1_2, 7),
    "int8": (_FEATURES_1_2, 8),
    "dot": (_FEATURES_1_3, 13),
}
_SUBGROUP_BITS = {"arithmetic": 0x4, "shuffle": 0x10}

_MOST = 1024  # entries of a list
_EXTENSION = struct.Struct("256sI")
_MATRIX, _MATRIX_PROPERTIES, _SUBGROUP_SCOPE = struct.Struct("IP9I0P"), 1000506001, 3
# VkComponentTypeKHR, by the names in IREE's intrinsics.
_COMPONENTS = {
    0: "F16",
    1: "F32",
    3: "I8",
    5: "I32",
    1000141000: "BF16",
    1000491002: "F8E4M3FN",
    1000491003: "F8E5M2",
}


def _query(function: Any, device: int, *types: int) -> dict[int, bytes]:
    """Calls `function` with a chain of structures, and gives each one's contents by its type."""
    buffers = [ctypes.create_string_buffer(4096) for _ in types]
    following = [*map(ctypes.addressof, buffers[1:]), 0]
    for buffer, type_, address in zip(buffers, types, following, strict=True):
        struct.pack_into("IP", buffer, 0, type_, address)
    function(ctypes.c_void_p(device), buffers[0])
    return {type_: buffer.raw[_HEADER:] for type_, buffer in zip(types, buffers, strict=True)}


def _extensions(vulkan: ctypes.CDLL, device: int) -> set[bytes]:
    count = ctypes.c_uint32(_MOST)
    buffer = ctypes.create_string_buffer(_MOST * _EXTENSION.size)
    failed = (
        vulkan.vkEnumerateDeviceExtensionProperties(
            ctypes.c_void_p(device), None, ctypes.byref(count), buffer
        )
        < 0
    )
    listed = b"" if failed else buffer.raw[: count.value * _EXTENSION.size]
    return {name.partition(b"\0")[0] for name, _ in _EXTENSION.iter_unpack(listed)}


def _matrices(vulkan: ctypes.CDLL, instance: ctypes.c_void_p, device: int) -> list[str]:
    """The products that a subgroup can make on matrix cores, each as `RESULT_MxNxK_A_B`."""
    find = vulkan.vkGetInstanceProcAddr
    find.restype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    function = find(instance, b"vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR")
    if not function or b"VK_KHR_cooperative_matrix" not in _extensions(vulkan, device):
        return []
    count = ctypes.c_uint32(_MOST)
    buffer = ctypes.create_string_buffer(_MATRIX.pack(_MATRIX_PROPERTIES, *[0] * 10) * _MOST)
    listed = (
        b"" if function(device, ctypes.byref(count), buffer) < 0 else buffer.raw[: count.value * _MATRIX.size]
    )
    return [
        f"{_COMPONENTS.get(result)}_{m}x{n}x{k}_{_COMPONENTS.get(a)}_{_COMPONENTS.get(b)}"
        for _, _, m, n, k, a, b, c, result, saturates, scope in _MATRIX.iter_unpack(listed)
        if c == result and not saturates and scope == _SUBGROUP_SCOPE
    ]


def _describe(vulkan: ctypes.CDLL, instance: ctypes.c_void_p, device: int) -> dict[str, Any]:
    properties = _query(vulkan.vkGetPhysicalDeviceProperties2, device, _PROPERTIES, _PROPERTIES_1_1)
    api, _, vendor, _, kind, name = struct.unpack_from("5I256s", properties[_PROPERTIES])
    shared, threads, *sizes = struct.unpack_from("I12x4I", properties[_PROPERTIES], _LIMITS + 216)
    uuid, subgroup_size, _, operations = struct.unpack_from("16s32x3I", properties[_PROPERTIES_1_1])
    chain = (_FEATURES, _FEATURES_1_1, _FEATURES_1_2, _FEATURES_1_3)
    structures = _query(vulkan.vkGetPhysicalDeviceFeatures2, device, *chain)
    features = [
        name for name, (type_, at) in _FEATURE_PLACES.items() if any(structures[type_][4 * at : 4 * at + 4])
    ]
    return {
        "name": name.partition(b"\0")[0].decode(errors="replace"),
        "uuid": uuid.hex(),
        "vendor": vendor,
        "kind": kind,
        "recent": api >= _API_1_3,
        "subgroup_size": subgroup_size,
        "features": features + [name for name, bit in _SUBGROUP_BITS.items() if operations & bit],
        "shared_memory": shared,
        "threads": threads,
        "workgroup_sizes": sizes,
        "matrices": _matrices(vulkan, instance, device),
    }


def devices() -> list[dict[str, Any]]:
    try:
        vulkan = ctypes.CDLL("libvulkan.1.dylib" if sys.platform == "darwin" else "libvulkan.so.1")
    except OSError:
        return []
    application = ctypes.create_string_buffer(
        struct.pack("IPPIPII", _APPLICATION_INFO, 0, 0, 0, 0, 0, _API_1_3)
    )
    request = struct.pack("IPIPIPIP", _INSTANCE_INFO, 0, 0, ctypes.addressof(application), 0, 0, 0, 0)
    instance = ctypes.c_void_p()
    if vulkan.vkCreateInstance(request, None, ctypes.byref(instance)):
        return []
    handles = (ctypes.c_void_p * 64)()
    count = ctypes.c_uint32(len(handles))
    if vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles) < 0:
        return []
    return [_describe(vulkan, instance, handle) for handle in handles[: count.value] if handle]


if __name__ == "__main__":
    print("\ndevices:", json.dumps(devices()))

"""The Vulkan devices of this machine, and what each can really do."""

import json
import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import UUID

from refinterp.backends.iree import quirks
from refinterp.backends.iree.toolchains import Toolchain
from refinterp.backends.iree.vulkan.mesa import recent_mesa
from refinterp.backends.process import Limits, run

_SOUND_MESA = (26, 2)  # the oldest that was seen to run loops rightly
_DRIVER_LISTS = ("VK_DRIVER_FILES", "VK_ICD_FILENAMES")  # the loader's new and old names for one setting
_PROBE_LIMITS = Limits(seconds=30)
_INTEGRATED, _DISCRETE, _VIRTUAL, _SOFTWARE = 1, 2, 3, 4  # VkPhysicalDeviceType
_PREFERENCE = {_DISCRETE: 0, _INTEGRATED: 1, _VIRTUAL: 2}


@dataclass(frozen=True)
class VulkanDevice:
    name: str
    uri: str  # for `iree-run-module --device`
    vendor: int
    software: bool
    subgroup_size: int
    features: frozenset[str]  # as IREE's target attribute spells them: `fp16`, `b8`, `shuffle`
    shared_memory: int
    threads: int
    workgroup_sizes: tuple[int, ...]
    is_old_mesa: bool = False
    matrices: frozenset[str] = frozenset()  # what its matrix cores multiply: `F32_16x16x16_F16_F16`
    environment: tuple[tuple[str, str], ...] = ()  # that has the loader find its driver


@cache
def find_devices(
    toolchain: Toolchain, manifest: Path | None = None, *, any_version: bool = False
) -> tuple[VulkanDevice, ...]:
    """The devices with Vulkan 1.3, GPUs before software: this machine's, or those of one driver."""
    environment = {"VK_ICD_FILENAMES": str(manifest)} if manifest else {}
    script = Path(__file__).with_name("query.py")
    query = run([sys.executable, "-I", "-S", script], _PROBE_LIMITS, env=environment)
    answer = re.search(r"^devices: (.*)", query.output, re.MULTILINE)
    described = [
        found for found in (json.loads(answer[1]) if answer else ()) if any_version or found["recent"]
    ]
    described.sort(key=lambda found: _PREFERENCE.get(found["kind"], len(_PREFERENCE)))
    return tuple(
        VulkanDevice(
            found["name"],
            _uri(toolchain, UUID(found["uuid"])),
            found["vendor"],
            found["kind"] == _SOFTWARE,
            found["subgroup_size"],
            frozenset(found["features"]),
            found["shared_memory"],
            found["threads"],
            tuple(found["workgroup_sizes"]),
            _is_old_mesa(UUID(found["uuid"])),
            frozenset(found["matrices"]),
            tuple(environment.items()),
        )
        for found in described
    )


def successor(device: VulkanDevice, toolchain: Toolchain) -> VulkanDevice | None:
    """A recent Mesa, to run in the place of an old one. A user who lists the drivers gets those alone."""
    if not device.is_old_mesa or any(map(os.environ.get, _DRIVER_LISTS)) or not (manifest := recent_mesa()):
        return None
    return next(iter(find_devices(toolchain, manifest)), None)


def _is_old_mesa(uuid: UUID) -> bool:
    """Mesa's software driver spells its version in its UUID."""
    version = re.match(rb"mesa(\d+)\.(\d+)", uuid.bytes)
    return version is not None and (int(version[1]), int(version[2])) < _SOUND_MESA


def _uri(toolchain: Toolchain, uuid: UUID) -> str:
    # Older runtimes leave Mesa's software driver out of their list, but open it when asked for by UUID.
    return f"vulkan://{uuid}" if toolchain.release in quirks.OLD_VULKAN else f"vulkan://GPU-{uuid.hex}"

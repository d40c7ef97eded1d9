"""The choices that a dump records for its own target: pipelines, tile sizes, intrinsics."""

import re
from collections.abc import Sequence

from refinterp.backends.iree.harness import editing
from refinterp.backends.iree.harness.editing import LiveOp
from refinterp.backends.iree.harness.subject import Change
from refinterp.backends.iree.harness.target import Target

NEW_PIPELINES = "3.12.0"  # no configuration is read both before this release and from it on
UNCONFIGURED = Change(
    "without its configuration", "the dumped configuration was left out, so the backend chose its own"
)
_ATTRIBUTES = (
    "translation_info",
    "lowering_config",
    "compilation_info",
    "decomposition_config",
    "hal.executable.target",
    "root_op",
)
_BACKENDS_BY_MARK = {
    r"#iree_cpu\.": ("llvm-cpu",),
    r"#iree_gpu\.spirv_pipeline": ("vulkan-spirv", "metal-spirv"),
    r"#iree_gpu\.pipeline<": ("cuda", "rocm"),
}


def configured_for(text: str, target: Target) -> bool:
    """Whether `target` can read the configuration in `text`, as far as its attributes tell."""
    return not target.before(NEW_PIPELINES) and all(
        target.backend in backends for mark, backends in _BACKENDS_BY_MARK.items() if re.search(mark, text)
    )


def strip_configuration(ops: Sequence[LiveOp], keep_for: Target | None = None) -> list[Change]:
    """Leave those choices to the compiler again, unless they suit `keep_for`. Says so if any went."""
    if keep_for and all(configured_for(editing.printed(op), keep_for) for op in ops):
        return []
    stripped = [editing.discard(inner, _ATTRIBUTES) for op in ops for inner in editing.walk(op)]
    return [UNCONFIGURED] * any(stripped)


def is_configured(text: str) -> bool:
    return any(name in text for name in ("translation_info", "lowering_config", "compilation_info"))

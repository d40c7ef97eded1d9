"""Which code-generation pipelines and techniques the compiler chose for each job, read from its own dumps."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from refinterp.backends.iree.harness import Harness
from refinterp.backends.iree.toolchains import Toolchain, find_toolchain

_FOLDER = "configured"
_CONFIGURATION, _BUFFERIZATION = "iree-hal-configure-executables", "iree-codegen-iree-comprehensive-bufferize"
_PIPELINE = re.compile(r"translation_info<\s*(?:pipeline = )?(?:#\w+\.(?:\w+<)?)?(\w+)")
_MICROKERNEL = re.compile(r'ukernel\.generic "(?:iree_uk_|vmvx\.)?([\w.]+)"')
_TECHNIQUES = {
    "peeled loops": re.compile("enable_loop_peeling"),
    "masked vectors": re.compile(r"vector\.(?:create_|constant_)?mask\b"),
    "scalable vectors": re.compile(r"vector<[\dx]*\[\d+\]"),
    "matrix units": re.compile("mma_kind = "),
    "shared memory": re.compile(r"#gpu\.address_space<workgroup>"),
}


def dump_flags(toolchain: Toolchain, folder: Path, *others: str) -> list[str]:
    """The IR after the `others` of the passes is printed too, in the same tree of files."""
    # IREE's own flag for this dump would point later diagnostics at the dump, and not at the source.
    if "--mlir-print-ir-tree-dir" not in toolchain.options:
        return []
    passes = [_CONFIGURATION, *others]
    if toolchain == find_toolchain(None):  # naming a pass that a compiler lacks fails every compilation
        passes.append(_BUFFERIZATION)
    return [f"--mlir-print-ir-after={','.join(passes)}", f"--mlir-print-ir-tree-dir={folder / _FOLDER}"]


def chosen_pipelines(harness: Harness, folder: Path) -> dict[int, tuple[str, ...]]:
    """The choices by job. A dispatch that several jobs share is compiled once, and counts for the first."""
    chosen: defaultdict[int, set[str]] = defaultdict(set)
    for path in (folder / _FOLDER).rglob("*.mlir"):
        job = job_named_in(str(path.relative_to(folder)), harness)
        if job is not None and path.stem.endswith((_CONFIGURATION, _BUFFERIZATION)):
            chosen[job].update(_choices(path.read_text(errors="replace")))
    return {job: tuple(sorted(names)) for job, names in chosen.items()}


def _choices(dump: str) -> Iterator[str]:
    yield from _PIPELINE.findall(dump)
    yield from (f"{name} microkernel" for name in _MICROKERNEL.findall(dump))
    yield from (name for name, sign in _TECHNIQUES.items() if sign.search(dump))


def job_named_in(text: str, harness: Harness) -> int | None:
    """In a batch the harness numbers each job's symbols, and the compiler names its dispatches after them."""
    if len(harness.invocations) == 1:
        return 0
    numbers = re.findall(r"_job(\d+)", text)
    return int(numbers[-1]) if numbers else None

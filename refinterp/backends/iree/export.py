"""A call as plain files and shell lines, for IREE's own tools alone: here, or on another machine."""

import json
import shlex
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from refinterp.backends.base import Backend, Call, Job
from refinterp.backends.folders import scratch
from refinterp.backends.iree.backend import IreeBackend
from refinterp.backends.iree.compiler import MODULE, SOURCE
from refinterp.backends.iree.harness import Invocation, OutputError, Slot, build
from refinterp.backends.iree.harness.encodings import Tiling
from refinterp.backends.iree.harness.invocation import Window
from refinterp.backends.iree.runner import load_results, output_file, save_arguments
from refinterp.cases.folder import require_inside
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.ir.types import Array, ShapedType, element_of

MANIFEST, SCRIPT = "export.json", "run.sh"
_FORMAT = 1


@dataclass(frozen=True)
class Reproducer:
    """What a backend's tools are given for one call."""

    backend: IreeBackend
    source: str
    invocation: Invocation

    @property
    def commands(self) -> tuple[str, str]:
        """The compile line and the run line. They work in a folder that `write` has filled."""
        return self.backend.compiler.command_line, self.backend.runner.command_line(self.invocation)

    def write(self, folder: Path) -> None:
        """Writes `module.mlir`, and `arg0.npy` and so on."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / SOURCE).write_text(self.source, encoding="utf-8")
        save_arguments(self.invocation, folder, self.backend.runner.alignment)


def reproducer(backend: Backend, entry: Entry, call: Call) -> Reproducer | None:
    """`None` if the backend does not run this entry with IREE's tools."""
    if not isinstance(backend, IreeBackend):
        return None
    harness = build([Job(entry, (call,))], backend.harness_target)
    return None if harness.refusals else Reproducer(backend, harness.text, harness.invocation(0, 0))


def export(backend: Backend, entry: Entry, call: Call, folder: Path) -> None:
    """Writes the compiled module, its arguments and a script that runs it, into an empty folder."""
    case = reproducer(backend, entry, call)
    if case is None:
        raise InputError(
            f"{backend.spec} does not run @{entry.name} with iree-run-module, so it cannot export it"
        )
    with scratch() as build:
        (build / SOURCE).write_text(case.source, encoding="utf-8")
        if failure := case.backend.compiler.compile(build / SOURCE, build / MODULE):
            raise InputError(
                f"cannot export @{entry.name}, which {backend.spec} does not compile: {failure.message}"
            )
        case.write(folder)
        shutil.move(build / MODULE, folder / MODULE)
    (folder / MANIFEST).write_text(json.dumps(_manifest(case), indent=2) + "\n", encoding="utf-8")
    (folder / SCRIPT).write_text(_script(case), encoding="utf-8")
    (folder / SCRIPT).chmod(0o755)


def read_exported(entry: Entry, folder: Path) -> tuple[Array, ...]:
    """The entry's native results, from an export folder in which the script has been run."""
    require_inside(folder / MANIFEST, [folder])
    try:
        invocation = _invocation(entry, json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
        for index in range(len(invocation.results)):
            require_inside(folder / output_file(index), [folder])
        return load_results(invocation, folder)
    except OutputError as error:
        raise InputError(f"{folder}: {error}; {SCRIPT} writes the results") from error
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{folder} is not what `check --export` writes for @{entry.name}: {error}"
        ) from error


def _script(case: Reproducer) -> str:
    compiler, runner = case.backend.compiler, case.backend.runner
    # The other machine has its own iree-run-module, and its own names for its devices.
    flags = [word.partition("://")[0] for word in runner.command if word.startswith("--")]
    portable = replace(runner, command=("iree-run-module", *flags))
    compile_line = shlex.join(["iree-compile", SOURCE, *compiler.flags, "-o", MODULE])
    return (
        "#!/bin/sh\n"
        f"# Needs iree-run-module {compiler.toolchain.release}: a module runs only on its own release.\n"
        "# Bring this folder back, and give it to `refinterp compare`. The module was made with:\n"
        + "".join(f"#   {line}\n" for line in compile_line.splitlines())
        + 'cd "$(dirname "$0")" || exit\n'
        + f"{portable.command_line(case.invocation)}\n"
    )


def _manifest(case: Reproducer) -> dict[str, Any]:
    """How the files that the run writes hold the entry's results: some are raw bytes, or tiled."""
    invocation = case.invocation
    return {
        "format": _FORMAT,
        "backend": case.backend.spec,
        "function": invocation.function,
        "files": [{"shape": slot.shape, "dtype": slot.dtype.name} for slot in invocation.results],
        "results": [
            {
                "file": window.slot,
                "shape": window.shape,
                "element": str(window.element),
                "offset": window.offset,
                "tiling": window.tiling and asdict(window.tiling),
            }
            for window in invocation.windows
        ],
    }


def _invocation(entry: Entry, manifest: dict[str, Any]) -> Invocation:
    if manifest["format"] != _FORMAT:
        raise ValueError("a newer refinterp wrote it")
    if len(manifest["results"]) < len(entry.results):  # exported before written globals were results
        entry = entry.without_variables()
    elements = [element_of(port.type) for port in entry.results]
    if [result["element"] for result in manifest["results"]] != list(map(str, elements)):
        raise ValueError("its results have other types")
    slots = tuple(Slot(tuple(file["shape"]), np.dtype(file["dtype"])) for file in manifest["files"])
    windows = tuple(
        Window(result["file"], tuple(result["shape"]), element, result["offset"], _tiling(result["tiling"]))
        for result, element in zip(manifest["results"], elements, strict=True)
    )
    for window, port in zip(windows, entry.results, strict=True):
        fits = port.type.admits(window.shape) if isinstance(port.type, ShapedType) else not window.shape
        if not fits or (window.slot is None and 0 not in window.shape):
            raise ValueError("its results have other shapes")
    return Invocation(manifest["function"], (), slots, windows)


def _tiling(fields: dict[str, list[int]] | None) -> Tiling | None:
    return Tiling(**{name: tuple(values) for name, values in fields.items()}) if fields else None

"""A compiled call as a folder for another machine, and the results that it brings back."""

import json
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from refinterp.backends.base import Call, Job
from refinterp.backends.expectation import Expectation
from refinterp.backends.folders import scratch
from refinterp.backends.iree.compiler import MODULE, SOURCE
from refinterp.backends.iree.harness import Invocation, OutputArray, OutputError, build
from refinterp.backends.iree.harness.invocation import Placement, output_file
from refinterp.backends.iree.reproducer import IN_A_COPY, SCRIPT, Steps, steps_of, write_script
from refinterp.cases.folder import require_inside
from refinterp.errors import InputError
from refinterp.ir.program import Entry
from refinterp.ir.tilings import Tiling
from refinterp.ir.types import Array, ShapedType, element_of

if TYPE_CHECKING:
    from refinterp.backends.iree.backend import IreeBackend

MANIFEST = "export.json"
_FORMAT = 1


def export(backend: "IreeBackend", entry: Entry, call: Call, folder: Path, expectation: Expectation) -> None:
    """Writes the compiled module, its arguments and a script that runs it, into an empty folder."""
    harness = build([Job(entry, (call,))], backend.harness_target)
    if harness.refusals:
        raise InputError(f"cannot export @{entry.name}: {harness.refusals[0]}")
    invocation = harness.invocation(0, 0)
    with scratch() as plain:
        (plain / SOURCE).write_text(harness.text, encoding="utf-8")
        if failure := backend.compiler.compile(plain / SOURCE, plain / MODULE):
            raise InputError(
                f"cannot export @{entry.name}, which {backend.spec} does not compile: {failure.message}"
            )
        shutil.move(plain / MODULE, folder / MODULE)
    (folder / SOURCE).write_text(harness.text, encoding="utf-8")  # a wrapper may have rewritten the other
    steps = steps_of(backend, invocation, expectation)
    steps.write(folder, backend.runner.alignment)
    manifest = _manifest(backend.spec, invocation)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    write_script(folder, _script(steps, invocation, backend.compiler.toolchain.release))


def read_exported(entry: Entry, folder: Path) -> tuple[Array, ...]:
    """The entry's native results, from an export folder in which the script has been run."""
    require_inside(folder / MANIFEST, [folder])
    try:
        invocation = _invocation(entry, json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
        for index in range(len(invocation.results)):
            require_inside(folder / output_file(index), [folder])
        return invocation.read(folder)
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


def _script(steps: Steps, invocation: Invocation, release: str) -> list[str]:
    """The results for `compare` are those of the exported module, whatever compiler that machine has."""
    judged = steps.judging(literals=True)
    unjudged = not (judged.expects or judged.afterwards or steps.expectation.failure)
    return [
        "#!/bin/sh",
        f"# Needs iree-run-module {release}: a module runs only on its own release.",
        "# Bring this folder back, and give it to `refinterp compare`, which has the last word.",
        'cd "$(dirname "$0")" || exit 125',
        steps.limited(shlex.join([*steps.running, *invocation.flags(Path())])),
        "",
        "# For `git bisect run`, the rest exits 1 if a result is plainly wrong, and 125 if it cannot tell.",
        IN_A_COPY,
        "if command -v iree-compile >/dev/null; then",
        '  echo "The exit status is that of a module from $(command -v iree-compile)."',
        f"  {steps.compiling} || exit 125",
        "fi",
        *steps.judged_run(),
        *['echo "It ran. Only refinterp compare can judge these results."'] * unjudged,
    ]


def _manifest(spec: str, invocation: Invocation) -> dict[str, Any]:
    """How the files that the run writes hold the entry's results: some are raw bytes, or tiled."""
    return {
        "format": _FORMAT,
        "backend": spec,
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
    slots = tuple(OutputArray(tuple(file["shape"]), np.dtype(file["dtype"])) for file in manifest["files"])
    windows = tuple(
        Placement(
            result["file"], tuple(result["shape"]), element, result["offset"], _tiling(result["tiling"])
        )
        for result, element in zip(manifest["results"], elements, strict=True)
    )
    for window, port in zip(windows, entry.results, strict=True):
        fits = port.type.admits(window.shape) if isinstance(port.type, ShapedType) else not window.shape
        if not fits or (window.slot is None and 0 not in window.shape):
            raise ValueError("its results have other shapes")
    return Invocation(manifest["function"], (), slots, windows)


def _tiling(fields: dict[str, list[int]] | None) -> Tiling | None:
    return Tiling(**{name: tuple(values) for name, values in fields.items()}) if fields else None

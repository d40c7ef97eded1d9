"""The backend for every platform that `iree-compile` targets and `iree-run-module` drives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from refinterp.backends.base import Call, Job, Outcome
from refinterp.backends.claims import Claims
from refinterp.backends.expectation import Expectation
from refinterp.backends.iree import snapshots
from refinterp.backends.iree.as_written import reads
from refinterp.backends.iree.batching import execute_batched
from refinterp.backends.iree.bench import Bench
from refinterp.backends.iree.compiler import Compiler
from refinterp.backends.iree.export import export
from refinterp.backends.iree.flags import changed_types
from refinterp.backends.iree.harness import Target
from refinterp.backends.iree.harness.configuration import configured_for
from refinterp.backends.iree.liberties import accuracy_under
from refinterp.backends.iree.observing.observer import DispatchObserver, dispatches_of
from refinterp.backends.iree.onnx_import import imported, with_text
from refinterp.backends.iree.reproducer import reproducer
from refinterp.backends.iree.runner import Runner
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.backends.iree.torch_import import handed_over
from refinterp.backends.iree.tuning import open_flags
from refinterp.backends.observer import Observer, Part
from refinterp.backends.offers import Recording, Reproducer
from refinterp.errors import InputError
from refinterp.ir.program import Entry

_RELEASE_LIMITS = {
    r"'vm\.[\w.]*f64[\w.]*' op .* but got 'f32'|EXT_F64": "this release's VM has no f64",
    r"'tosa\.\w+' op .* requires extension \[": "this release does not claim that extension of TOSA",
    # DispatchCreation/BitcastUnsupportedElementTypes.cpp
    "unable to pack to bytes|non-full (load|store) of unsupported element type": (
        "IREE packs floats under 8 bits only in whole, static rows of whole bytes"
    ),
    # Linalg/Transforms/TilingInterfaceImpl.cpp, since https://github.com/llvm/llvm-project/pull/212240
    "op tiling is not supported for the semi-affine indexing map": (
        "MLIR refuses to tile this indexing map, since a tile would lose its offset under `mod` or a division"
    ),
}


@dataclass(frozen=True)
class IreeBackend:
    spec: str
    math: str  # the accuracy table, before the flags have had a say
    compiler: Compiler
    target: Target
    runner: Runner
    device: str  # in words: what executes the code
    presets: tuple[str, ...] = ()
    platform: Claims = field(default_factory=Claims)  # before the release and the flags have had a say
    second_driver: "IreeBackend | None" = None  # the same code on another driver, to confirm a failure
    last_conversion: str | None = None  # with no device, the IR that goes into this pass is handed back
    default_preset: str | None = None  # what a SPEC with no preset means, if that depends on the toolchain
    takes_onnx = True

    @property
    def accuracy(self) -> str:
        return accuracy_under(self.math, self.compiler.flags)

    @property
    def needs_a_driver(self) -> bool:
        return self.target.backend not in ("llvm-cpu", "vmvx")

    @property
    def claims(self) -> Claims:
        types = {**self.platform.types, **changed_types(self.compiler.flags)}
        return replace(
            self.platform, types=types, diagnostics={**_RELEASE_LIMITS, **self.platform.diagnostics}
        )

    @property
    def harness_target(self) -> Target:
        return replace(self.target, reads=partial(reads, self.compiler.toolchain))

    @property
    def code_generator(self) -> str:
        return self.target.backend

    def open_flags(self, flags: Sequence[str]) -> tuple[str, ...]:
        return open_flags(self.compiler, tuple(flags))

    def takes_configuration(self, attribute: str) -> bool:
        return configured_for(attribute, self.target)

    def _ready(self, entry: Entry) -> Entry | Outcome:
        """A model with the text that the compiler is to get, or else why there is none."""
        return handed_over(entry, self.compiler) if entry.imported else with_text(entry, self.compiler)

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        entries = [self._ready(job.entry) for job in jobs]
        ready = [
            Job(one, job.calls) for one, job in zip(entries, jobs, strict=True) if isinstance(one, Entry)
        ]
        ran = execute_batched(ready, Bench(self.compiler, self.harness_target, self.runner, self.claims))
        outcomes = (snapshots.with_last_mlir(self, *pair) for pair in zip(ready, ran, strict=True))
        return [
            next(outcomes) if isinstance(one, Entry) else [one] * len(job.calls)
            for one, job in zip(entries, jobs, strict=True)
        ]

    def record(self, job: Job, outcome: Outcome) -> Recording | None:
        # An outcome that has its own source, as that of a failed import does, needs no other text.
        ready = job.entry if outcome.source else self._ready(job.entry)
        return snapshots.record(self, Job(ready, job.calls), outcome) if isinstance(ready, Entry) else None

    def llvm_passes(self, job: Job) -> list[str]:
        ready = self._ready(job.entry)
        return snapshots.llvm_passes(self, Job(ready, job.calls)) if isinstance(ready, Entry) else []

    def with_llvm_passes(self, count: int) -> "IreeBackend":
        return replace(self, compiler=snapshots.with_llvm_passes(self.compiler, count))

    def reproducer(self, entry: Entry, call: Call, expectation: Expectation) -> Reproducer | None:
        ready = self._ready(entry)
        return reproducer(self, ready if isinstance(ready, Entry) else None, call, expectation)

    def export(self, entry: Entry, call: Call, folder: Path, expectation: Expectation) -> None:
        if isinstance(ready := self._ready(entry), Outcome):
            raise InputError(f"cannot export @{entry.name}: {ready.message}")
        export(self, ready, call, folder, expectation)

    def imported(self, entry: Entry) -> str | Outcome:
        return imported(entry, self.compiler)

    @property
    def release(self) -> str | None:
        toolchain = self.compiler.toolchain
        return None if toolchain == find_toolchain(None) else toolchain.release

    @property
    def onnx_importer(self) -> Path | None:
        return self.compiler.toolchain.onnx_importer

    def dispatches(self, model: Path, name: str) -> list[Part] | Outcome:
        return dispatches_of(model, name, self.compiler)

    def observer(self, model: Path, name: str, folder: Path) -> Observer:
        return DispatchObserver(model, name, self, folder)

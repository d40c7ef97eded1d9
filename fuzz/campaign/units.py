"""The units of work. Each holds all that it needs and returns plain data, so it can run on any machine."""

import math
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from refinterp.backends.probe import try_backend
from refinterp.cases.arrays import bind_inputs, read_arrays
from refinterp.cases.folder import INPUTS, MODEL, PROGRAM, Case, read_case
from refinterp.checking import Check
from refinterp.interpreter import Settings
from refinterp.ir import load
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.errormap import error_map
from refinterp.oracle.inputs import make_inputs

from ..reduce import NotFailingError, Signature, reduce_case
from ..reduce.writeup import fill_finding
from .batch import Batch, backend_of, case_of
from .faults import require_space
from .records import Evidence, Machine, Series

_MAP_SIDE = 64


@dataclass(frozen=True)
class ProbeUnit:
    """Install the toolchains, and refuse a backend that does not exist or whose driver runs nothing."""

    series: Series
    machine: Machine

    def run(self) -> None:
        for spec in self.series.specs:
            backend = backend_of(spec, self.series.flags, self.machine)
            if getattr(backend, "needs_a_driver", False):
                try_backend(backend)


@dataclass(frozen=True)
class Generated:
    """A case that is made again from its seed."""

    series: Series
    index: int
    spec: str

    def open(self, settings: Settings) -> tuple[Entry, tuple[tuple[Array, ...], ...], tuple[str, ...]]:
        case = case_of(self.series, self.index, self.spec, settings)
        return case.entry, case.input_sets, self.series.flags


@dataclass(frozen=True)
class Saved:
    """What a worker needs of a case folder, or of a lone MLIR file."""

    files: dict[str, bytes] = field(repr=False)
    function: str | None
    flags: tuple[str, ...]

    @classmethod
    def of(cls, case: Case, series: Series) -> "Saved":
        """`series` says what the command line has allowed."""
        flags = tuple(case.meta.get("flags") or ())
        series.require_allowed(case.path, None, flags)
        paths = {MODEL if case.program.suffix == ".onnx" else PROGRAM: case.program, INPUTS: case.inputs}
        return cls({name: path.read_bytes() for name, path in paths.items() if path}, case.function, flags)

    def open(self, settings: Settings) -> tuple[Entry, tuple[tuple[Array, ...], ...], tuple[str, ...]]:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in self.files.items():
                (Path(folder) / name).write_bytes(data)
            case = read_case(folder)
            entry = load(case.program).entry(self.function)
            if case.inputs is None:
                return entry, (make_inputs(entry, 0, settings),), self.flags
            return entry, (bind_inputs(entry, read_arrays(case.inputs), case.inputs.name)[0],), self.flags


@dataclass(frozen=True)
class ReductionUnit:
    """Check one case alone, and reduce it while the budget lasts. It gives `None` if the case passes."""

    source: Generated | Saved
    spec: str
    machine: Machine
    budget_s: float
    wall_s: float = math.inf
    known: frozenset[Signature] = frozenset()
    meta: Mapping[str, Any] = field(default_factory=dict)  # for case.json

    def run(self) -> Evidence | None:
        entry, input_sets, flags = self.source.open(self.machine.settings)
        try:
            reduced = reduce_case(
                entry,
                input_sets,
                self.spec,
                flags,
                device=self.machine.device,
                limits=self.machine.limits,
                settings=self.machine.settings,
                budget_s=self.budget_s,
                wall_s=self.wall_s,
                known=self.known,
            )
        except NotFailingError:
            return None
        check = reduced.check
        require_space(check.outcome.message if check.outcome else "")
        with tempfile.TemporaryDirectory() as folder:
            fill_finding(Path(folder), reduced, backend_of(self.spec, reduced.flags, self.machine), self.meta)
            files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        return Evidence(
            reduced.signature, reduced.settled, reduced.text, check.describe(), _picture(check), files
        )


def _picture(check: Check) -> str | None:
    """The error map of the first wrong result."""
    results = () if check.judgement is None else check.judgement.results
    wrong = next(
        (one for one in results if one.wrong_count or (one.landing and one.landing.verdict.failed)), None
    )
    return None if wrong is None else error_map(wrong, _MAP_SIDE).to_json()


Unit = ProbeUnit | Batch | ReductionUnit

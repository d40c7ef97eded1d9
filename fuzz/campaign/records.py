"""The plain data that passes between the workers, the loop and the store."""

import json
import shlex
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from refinterp.backends import Limits
from refinterp.cases.arrays import bind_inputs, read_arrays
from refinterp.cases.folder import INPUTS, MODEL, PROGRAM, Case, fill_case, opt_in, read_case
from refinterp.checking import Check, Request
from refinterp.interpreter import Settings
from refinterp.loading import load_to_compile
from refinterp.oracle.inputs import make_inputs
from refinterp.oracle.reference import DEFAULT_SETTINGS
from refinterp.trust import UntrustedError
from refinterp.trust.flags import flags_objection, joined
from refinterp.trust.specs import spec_objection
from refinterp.verdict import Verdict

from ..generate import Options
from ..reduce import Signature
from ..reduce.signature import likeliest

NOT_TRIED = ""  # stands for the verdict that an excuse sets aside, where there is none
_SCREENING_SECONDS = 15.0


@dataclass(frozen=True)
class Series:
    """Everything that decides which cases there are and what becomes of each."""

    seed: int
    specs: tuple[str, ...]
    flags: tuple[str, ...] = ()
    options: Options = field(default_factory=Options)

    def __post_init__(self) -> None:
        for spec in self.specs:
            self.options.read_by(spec)  # refuses a backend that would get no program

    def require_allowed(self, source: object, spec: str | None, flags: Sequence[str]) -> None:
        """Refuses a stored backend or flag, unless it is harmless or this series' command line has it too."""
        others = [flag for flag in joined(flags) if flag not in joined(self.flags)]
        other = None if spec in self.specs else spec
        if objection := (other and spec_objection(other)) or flags_objection(others):
            raise UntrustedError(source, objection, f"add to the command: {shlex.join(opt_in(other, flags))}")

    def encode(self) -> str:
        return json.dumps(
            {
                "seed": self.seed,
                "backends": sorted(self.specs),
                "flags": self.flags,
                "only": sorted(self.options.only),
                "corpus": self.options.corpus,
            }
        )

    @classmethod
    def decode(cls, text: str) -> "Series":
        fields = json.loads(text)
        options = Options(only=tuple(fields["only"]), corpus=tuple(fields["corpus"]))
        return cls(fields["seed"], tuple(fields["backends"]), tuple(fields["flags"]), options)


@dataclass(frozen=True)
class Machine:
    """How backends are run. Unlike a series, it may change from one run to the next at no cost."""

    device: str | None = None
    timeout: float | None = None  # the user's
    settings: Settings = DEFAULT_SETTINGS  # the interpreter's limits
    baseline: str | None = None  # a toolchain, whose failures are known

    @property
    def limits(self) -> Limits:
        return Limits.of(self.timeout)

    @property
    def screening_limits(self) -> Limits:
        """A hang in a batch is waited out twice, so a batch is less patient than a confirmation."""
        return Limits(seconds=self.timeout or _SCREENING_SECONDS)


@dataclass(frozen=True)
class Known:
    """The causes that have been seen before, each with the name of its row. A row may have several."""

    rows: tuple[tuple[str, Signature], ...] = ()

    def row_of(self, signature: Signature) -> str | None:
        return likeliest(self.rows, signature)


@dataclass(frozen=True)
class Saved:
    """A case as it is stored, and as it travels to a worker."""

    program: bytes = field(repr=False)
    is_onnx: bool  # or else MLIR
    inputs: bytes | None = field(repr=False)  # an npz file
    function: str | None
    flags: tuple[str, ...]  # nothing has vouched for them

    @classmethod
    def read(cls, case: Case) -> "Saved":
        inputs = case.inputs.read_bytes() if case.inputs else None
        is_onnx = case.program.suffix == ".onnx"
        return cls(case.program.read_bytes(), is_onnx, inputs, case.function, case.flags_as_stored)

    @classmethod
    def of(cls, check: Check, flags: tuple[str, ...]) -> "Saved":
        with tempfile.TemporaryDirectory() as folder:
            meta = {"function": check.entry.name, "flags": flags}
            fill_case(Path(folder), check.entry, check.inputs, meta=meta)
            return cls.read(read_case(folder))

    def open(self, settings: Settings) -> Request:
        with tempfile.TemporaryDirectory() as folder:
            program, inputs = Path(folder, MODEL if self.is_onnx else PROGRAM), Path(folder, INPUTS)
            program.write_bytes(self.program)
            entry = load_to_compile(program).entry(self.function)
            if self.inputs is None:
                return Request(entry, (make_inputs(entry, 0, settings),))
            inputs.write_bytes(self.inputs)
            return Request(entry, (bind_inputs(entry, read_arrays(inputs), INPUTS)[0],))


@dataclass(frozen=True)
class Hit:
    """A generated case that failed, with the signature of its unreduced program."""

    index: int
    signature: Signature
    lines: int
    case: Saved
    evidence: "Evidence | None" = None  # if it is known, and so needs no more work


@dataclass(frozen=True)
class Fault:
    """An error of our own. It costs one case, and says nothing about the compiler."""

    summary: str
    details: str


@dataclass
class Tally:
    """What came of a batch of cases."""

    verdicts: Counter[tuple[str, Verdict]] = field(default_factory=Counter)  # by backend
    coverage: Counter[tuple[str, str, str, Verdict]] = field(default_factory=Counter)  # backend, family, type
    pipelines: Counter[tuple[str, str]] = field(default_factory=Counter)  # backend, name
    hits: list[Hit] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    excuses: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # backend, kind, raw verdict


@dataclass(frozen=True)
class Evidence:
    """A failure that has reproduced alone, as far as it has been reduced."""

    signature: Signature
    settled: bool
    program: str
    description: str
    error_map: str | None  # JSON
    files: dict[str, bytes]  # its case folder
    old: bool = False  # whether the baseline has it too

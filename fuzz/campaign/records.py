"""The plain data that passes between the workers, the loop and the store."""

import json
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from refinterp.backends import Limits
from refinterp.cases.folder import opt_in
from refinterp.interpreter import Settings
from refinterp.oracle.reference import DEFAULT_SETTINGS
from refinterp.trust import UntrustedError
from refinterp.trust.flags import flags_objection, joined
from refinterp.trust.specs import spec_objection
from refinterp.verdict import Verdict

from ..generate import Options
from ..reduce import Signature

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

    @property
    def limits(self) -> Limits:
        return Limits.of(self.timeout)

    @property
    def screening_limits(self) -> Limits:
        """A hang in a batch is waited out twice, so a batch is less patient than a confirmation."""
        return Limits(seconds=self.timeout or _SCREENING_SECONDS)


@dataclass(frozen=True)
class Hit:
    """A generated case that failed, with the signature of its unreduced program."""

    index: int
    signature: Signature
    lines: int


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

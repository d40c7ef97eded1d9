"""What a backend may offer beyond `execute`. Each command asks for what it needs, and never for a class.

These plain attributes are optional too: `claims`, what it lacks by design; `device` and `presets`, which
`refinterp backends` shows; `self_test()`, which that command runs if it takes no MLIR; `version`, for a
report; `needs_a_driver`, which has a campaign try it first; `second_driver`, a backend that runs the same
code on another driver; and `takes_onnx` or `takes_stablehlo`, with which `locate` can judge such a model node
by node, or op by op.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Protocol, TypeGuard, TypeVar

from refinterp.backends.base import Backend, Call, Job, Outcome, Rewritten
from refinterp.backends.expectation import Expectation
from refinterp.backends.observer import Observer, Part
from refinterp.backends.process import Limits
from refinterp.ir.program import Entry

_Offer = TypeVar("_Offer")


def offers(backend: Backend, offer: Callable[..., _Offer]) -> TypeGuard[_Offer]:
    """Whether it has the members of `offer`, one of the protocols here."""
    return all(hasattr(backend, name) for name in vars(offer) if not name.startswith("_"))


@dataclass(frozen=True)
class Reproducer:
    """One call, for the compiler's own tools alone. Its commands fail unless the expectation is met."""

    source: str  # the text of `module.mlir`
    write: Callable[[Path], None]  # that file into a folder, with `run.sh` and the arrays
    commands: tuple[str, ...]  # shell lines for that folder, on this machine
    portable: tuple[str, ...]  # the same, on any machine
    pasteable: tuple[str, ...]  # for a report: small arrays are written out
    tools: str  # their version, and what ran the code
    folders: tuple[Path, ...] = ()  # where they lie, which a report leaves out
    # Where the code is fitted to this machine: flags that would each fit it to many, the plainest first.
    stand_ins: tuple[str, ...] = ()


class Reproduces(Backend, Protocol):
    """Without it, a failure is reproduced by `refinterp check` in its case folder."""

    def reproducer(self, entry: Entry, call: Call, expectation: Expectation) -> Reproducer | None:
        """`None` if its tools cannot be handed this entry."""


class Exports(Backend, Protocol):
    """For `check --export`."""

    def export(self, entry: Entry, call: Call, folder: Path, expectation: Expectation) -> None:
        """Fills an empty folder with what another machine needs to run the call."""


class ShowsDispatches(Backend, Protocol):
    """For `locate` and `extract`. `model` is a file of MLIR, and `name` is what the user calls it."""

    @property
    def release(self) -> str | None:
        """The IREE release whose text it reads. `None` for our own parser's, which reads bytecode too."""

    @property
    def onnx_importer(self) -> Path | None:
        """The folder of the Python package that imports ONNX for it. `None` for the bundled release's."""

    def dispatches(self, model: Path, name: str) -> list[Part] | Outcome:
        """Or else the compiler's failure."""

    def observer(self, model: Path, name: str, folder: Path) -> Observer:
        """It keeps its files in `folder`."""


class Imports(Backend, Protocol):
    """For `locate`, which then tells whether the importer is what gets a node wrong."""

    def imported(self, entry: Entry) -> str | Outcome:
        """The MLIR that its importer makes of the entry, or else the failure."""


class Tunable(Backend, Protocol):
    """For `fuzz`, which then also draws flags and lowering configurations for it."""

    @property
    def code_generator(self) -> str:
        """As IREE names its target backends."""

    def open_flags(self, flags: Sequence[str]) -> tuple[str, ...]:
        """Those that its compiler takes, and whose matter neither its preset nor the user has settled."""

    def takes_configuration(self, attribute: str) -> bool:
        """Whether its compiler would be given this lowering configuration."""


@dataclass(frozen=True)
class PassTool:
    """An `iree-opt` or an `mlir-opt`, which can run one pass by itself."""

    path: Path
    flags: tuple[str, ...]  # those of the compilation, of which a pass may read some
    limits: Limits


class Ending(Enum):
    WHOLE = "the log goes as far as the IR can be interpreted"
    STOPPED = "the compiler fails on this program, and the log goes as far as that"
    CUT_SHORT = "the compiler failed only because it was printing"


@dataclass(frozen=True)
class Recording:
    """One compilation, pass by pass."""

    log: str  # as `--mlir-print-ir-after-all` writes it
    ending: Ending
    source: str  # what the compiler was given, as its own printer writes it; empty if that is not known
    programs: tuple[Rewritten, ...]  # the same as it was given, and how each call is made
    tool: PassTool | None


class ShowsPasses(Backend, Protocol):
    """For `blame`."""

    def record(self, job: Job, outcome: Outcome) -> Recording | None:
        """Compiles once more what gave `outcome`. `None` if nothing was compiled.

        If the compiler died, the log has the IR before each pass too, and so tells which one was running.
        """


class RunsPasses(Backend, Protocol):
    """For a campaign that names no passes, and so draws a pipeline for each case."""

    @property
    def passes(self) -> Mapping[str, Collection[str]]:
        """Those that its tool has, each with its options."""

    def trying(self, pipeline: str) -> Backend:
        """The same backend with this flag. Nobody vouches for the passes, so one may decline the program."""


class LimitsLlvm(Backend, Protocol):
    """For `blame`, where the fault lies after MLIR."""

    def llvm_passes(self, job: Job) -> list[str]:
        """Each run of a pass that LLVM could leave out, in order, as its opt-bisect words them."""

    def with_llvm_passes(self, count: int) -> Backend:
        """The same backend with only the first `count` of them."""

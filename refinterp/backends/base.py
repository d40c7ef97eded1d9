"""What every backend takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.verdict import Verdict


@dataclass(frozen=True)
class Call:
    """One set of native arrays, one for each of `entry.inputs`."""

    inputs: tuple[Array, ...]
    result_shapes: tuple[tuple[int, ...], ...]  # the reference's: a dispatch's caller allocates its results


@dataclass(frozen=True)
class Job:
    """An entry to compile once and run on each call."""

    entry: Entry
    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Hazard:
    """Another legal execution of the same code that an emulator found to give other outputs."""

    message: str  # what was varied: the kernel, its line and its threads
    outputs: tuple[Array, ...]


@dataclass(frozen=True)
class Extent:
    """How far a program's loops reach on some inputs. A backend sees only what goes in and comes out."""

    longest: int  # the size of any dimension of any tensor, intermediate ones included
    largest: int  # the elements of any tensor
    endless: bool = False  # whether a kernel may hold a loop of the program's own, which no size bounds


@dataclass(frozen=True)
class Outcome:
    """What came of one call. With no `verdict`, the code ran and `outputs` are for the oracle to judge."""

    outputs: tuple[Array, ...] | None = None  # native, one for each of `entry.results`
    verdict: Verdict | None = None  # a failure, `compiled`, `unsupported`, or a fault that an emulator saw
    message: str = ""  # the diagnostic, stack or reason behind the verdict
    notes: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()  # plain shell lines that reproduce it
    pipelines: tuple[str, ...] = ()  # the code-generation pipelines and techniques that the compiler chose
    hazards: tuple[Hazard, ...] = ()  # the code is right only if their outputs are right too
    # Says why wrong outputs would prove nothing against the compiler, if so. Right ones are still right.
    doubt: Callable[[Extent], str | None] | None = None

    @property
    def failed(self) -> bool:
        """Whether the backend is at fault, whatever the oracle would say of any outputs."""
        return self.verdict is not None and self.verdict.failed


class Backend(Protocol):
    @property
    def spec(self) -> str:
        """`NAME[:PRESET][@TOOLCHAIN]`."""

    @property
    def accuracy(self) -> str:
        """The name of the accuracy table that its results are held to: `cpu`, `vulkan`, `cuda+rdna`."""

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        """An outcome for each call of each job. One job's failure never decides another's outcome."""

"""What `blame` found."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from refinterp.blame.replay import TEST, Replay
from refinterp.checking import Check
from refinterp.ir.types import Array
from refinterp.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Evidence:
    """Two whole modules, a right one and a wrong one, and the arguments that tell them apart."""

    before: str
    after: str | None  # None if the pass gave none
    arguments: tuple[Array, ...]
    line: str | None = None  # one that is new in the wrong module


@dataclass(frozen=True)
class Node:
    """A node of ONNX, or an op of StableHLO. Nodes that can only be judged together are joined by ` + `."""

    name: str
    op_type: str  # such as `AveragePool` or `stablehlo.scatter`
    location: str | None = None  # of an op, in its file

    def __str__(self) -> str:
        return f"{self.name} ({self.location or self.op_type})"


@dataclass(frozen=True, eq=False)
class Blame:
    """A pass is named as a pipeline spells it. If it is not `confirmed`, only the log speaks for it."""

    verdict: Verdict
    summary: str  # of the verdict
    finding: str  # where the fault lies, in a sentence
    check: Check | None = None  # None for the log of a compilation that failed
    pass_: str | None = None
    pattern: str | None = None
    confirmed: bool = False  # whether the pass shows the fault when it is run by itself
    suspects: tuple[str, ...] = ()  # the passes of which one is guilty, where snapshots could not be judged
    last_checked: str | None = None  # the last pass whose output was found right
    latent: str | None = None  # the pass from which the IR is wrong, though the compiled code was right
    llvm_pass: str | None = None
    op: str | None = None  # what the pass ran on
    node: Node | None = None  # the model's own part that goes wrong
    importer: bool = False  # whether the model is wrong, or fails, as soon as it is imported
    fault: tuple[str, ...] = ()  # what is wrong with its output
    diff: tuple[str, ...] = ()
    replay: Replay | None = None
    evidence: Evidence | None = None
    snapshots: int = 0  # before the last conversion
    interpreted: int = 0  # how many of them were; the search needs only some
    unreadable: int = 0  # how many were tried, and could not be
    notes: tuple[str, ...] = ()
    folder: Path | None = None  # where its files were written

    @property
    def command(self) -> str | None:
        """The shell line that replays the pass."""
        return self.replay.command((self.folder or Path()) / TEST) if self.replay else None

    def despite(self, omissions: tuple[str, ...]) -> "Blame":
        """What was asked for and not judged earns no pass."""
        if not (self.verdict.passed and omissions):
            return self
        return replace(
            self, verdict=Verdict.INCONCLUSIVE, summary=f"part of the file was not judged: {omissions[0]}"
        )

    def details(self) -> list[str]:
        lines = [self.finding]
        if self.op:
            lines.append(f"  it ran on {self.op}")
        if self.pattern:
            lines.append(f"  the rewrite pattern is {self.pattern}")
        lines += [f"  {line}" for line in self.fault]
        if self.diff:
            lines += [
                f"what the {'pattern' if self.pattern else 'pass'} changed:",
                *(f"  {x}" for x in self.diff),
            ]
        if self.command and self.folder:
            lines += ["to replay it:", f"  {self.command}"]
        elif self.folder:
            lines.append(f"the IR is in {self.folder}")
        return lines

    def describe(self) -> str:
        notes = (f"note: {note}" for note in self.notes)
        return "\n  ".join([f"{self.verdict}  {self.summary}", *self.details(), *notes])

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "summary": self.summary,
            "finding": self.finding,
            "pass": self.pass_,
            "pattern": self.pattern,
            "confirmed": self.confirmed,
            "suspects": list(self.suspects),
            "last_checked": self.last_checked,
            "latent": self.latent,
            "llvm_pass": self.llvm_pass,
            "op": self.op,
            "node": self.node and asdict(self.node),
            "importer": self.importer,
            "fault": list(self.fault),
            "diff": list(self.diff),
            "replay": self.command,
            "folder": self.folder and str(self.folder),
            "snapshots": {
                "all": self.snapshots,
                "interpreted": self.interpreted,
                "unreadable": self.unreadable,
            },
            "notes": list(self.notes),
        }

    def __bool__(self) -> bool:
        return self.verdict.passed

    def __repr__(self) -> str:
        return f"<Blame {self.verdict}: {self.finding}>"

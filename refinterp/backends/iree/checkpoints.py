"""What a failed compile of many jobs has finished, so that the rest of them go on from there.

The compiler translates one executable after another, and goes on past one that fails. It prints the module
before the first of them, and each as it is done. Put together, those are the module at `executable-targets`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.backends.iree import quirks
from refinterp.backends.iree.printouts import Printout
from refinterp.backends.iree.toolchains import Toolchain
from refinterp.ir.dumps import dumps

RESUME = "--compile-from=executable-targets"
TRANSLATION = "iree-hal-translate-all-executables"

_PHASES = "phases"
_LEFT_OVER = "builtin.unrealized_conversion_cast"  # it fails only when all are serialized, at no known line


def can_resume(toolchain: Toolchain) -> bool:
    needed = {"--dump-compilation-phases-to", "--mlir-print-ir-tree-dir"}
    return toolchain.release not in quirks.NO_CHECKPOINTS and needed <= toolchain.options


def phases_flag(folder: Path) -> str:
    return f"--dump-compilation-phases-to={folder / _PHASES}"


@dataclass(frozen=True)
class Checkpoint:
    module: Printout  # with each executable that was translated in its place; compile a part with `RESUME`
    untranslated: frozenset[str]
    broken: frozenset[str]  # the executables that failed, and the one on which the compiler died

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint | None":
        """Of the compile that printed into `folder`. `None` if it did not get to translating."""
        path = next((folder / _PHASES).glob("*.executable-configurations.mlir"), None)
        if path is None or (before := Printout.of(_text(path))) is None:
            return None
        found = [dump for path in folder.rglob(f"*{TRANSLATION}.mlir") for dump in dumps(_text(path))]
        seen = {op.name for dump in found if (op := dump.printed.op)}
        translated = (op for dump in found if not dump.failed and (op := dump.printed.op))
        done = {op.name: op for op in translated if _LEFT_OVER not in op.text}
        left = [op.name for op in before.op.children if op.is_executable and op.name and op.name not in done]
        broken = [name for name in left if name in seen] + [name for name in left if name not in seen][:1]
        after = replace(before.op, children=tuple(done.get(op.name, op) for op in before.op.children))
        return cls(Printout(after, before.resources), frozenset(left), frozenset(broken))

    def is_spoiled_by(self, functions: Iterable[str]) -> bool:
        return not self.broken.isdisjoint(self.module.needed_by(functions))

    def holds(self, functions: Iterable[str]) -> bool:
        """Whether all that they need has been translated."""
        return self.untranslated.isdisjoint(self.module.needed_by(functions))


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace")

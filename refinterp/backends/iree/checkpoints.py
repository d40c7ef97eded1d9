"""What a failed compile of many jobs has finished, so that the rest of them go on from there.

The compiler translates one executable after another, and goes on past one that fails. It prints the module
before the first of them, and each as it is done. Put together, those are the module at `executable-targets`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from refinterp.backends.iree import quirks
from refinterp.backends.iree.toolchains import Toolchain
from refinterp.ir.dumps import dumps, read_printed
from refinterp.ir.outline import Outline

RESUME = "--compile-from=executable-targets"
TRANSLATION = "iree-hal-translate-all-executables"

_PHASES = "phases"
_SYMBOL = re.compile(r'@(?:"([^"]*)"|([\w$.-]+))')


def can_resume(toolchain: Toolchain) -> bool:
    needed = {"--dump-compilation-phases-to", "--mlir-print-ir-tree-dir"}
    return toolchain.release not in quirks.NO_CHECKPOINTS and needed <= toolchain.options


def phases_flag(folder: Path) -> str:
    return f"--dump-compilation-phases-to={folder / _PHASES}"


@dataclass(frozen=True)
class Checkpoint:
    module: Outline  # with each executable that was translated in its place
    resources: str
    translated: frozenset[str]
    broken: frozenset[str]  # the executables that failed, and the one on which the compiler died

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint | None":
        """Of the compile that printed into `folder`. `None` if it did not get to translating."""
        before = next((folder / _PHASES).glob("*.executable-configurations.mlir"), None)
        if before is None or (printed := read_printed(_text(before))).op is None:
            return None
        found = [dump for path in folder.rglob(f"*{TRANSLATION}.mlir") for dump in dumps(_text(path))]
        done = {op.name: op for dump in found if not dump.failed and (op := dump.printed.op) and op.name}
        seen = {dump.printed.op.name for dump in found if dump.printed.op}
        names = [op.name for op in printed.op.children if op.is_executable and op.name]
        refused = [name for name in names if name in seen and name not in done]
        unreached = [name for name in names if name not in seen]
        children = tuple(done.get(op.name or "", op) for op in printed.op.children)
        module = replace(printed.op, children=children)
        return cls(module, printed.resources, frozenset(done), frozenset(refused + unreached[:1]))

    def is_spoiled_by(self, functions: Iterable[str]) -> bool:
        return not self.broken.isdisjoint(self._reached_from(functions))

    def holds(self, functions: Iterable[str]) -> bool:
        """Whether all that they need has been translated."""
        needed = self._reached_from([*functions, None])
        return all(op.name in self.translated for op in self.module.children if _is_among(op, needed))

    def text(self, functions: Iterable[str]) -> str:
        """The module of these functions alone, to compile with `RESUME`."""
        needed = self._reached_from([*functions, None])
        kept = (
            op
            for op in self.module.children
            if op.name in needed or not (op.is_executable or op.kind.endswith(".func"))
        )
        return replace(self.module, children=tuple(kept)).with_resources(self.resources)

    @cached_property
    def _uses(self) -> Mapping[str | None, set[str]]:
        """The symbols that each op names. The initializers, which have no name, stand under `None`."""
        uses: dict[str | None, set[str]] = {}
        for op in self.module.children:
            named = () if op.is_executable else _SYMBOL.findall(op.text)
            uses.setdefault(op.name, set()).update(quoted or bare for quoted, bare in named)
        return uses

    def _reached_from(self, roots: Iterable[str | None]) -> set[str | None]:
        reached, pending = set(), list(roots)
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += self._uses.get(name, ())
        return reached


def _is_among(op: Outline, names: set[str | None]) -> bool:
    return op.is_executable and op.name in names


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace")

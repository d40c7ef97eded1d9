"""A module of many jobs as the compiler printed it, cut down to some of them. It may be of any release."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from refinterp.ir.dumps import read_printed
from refinterp.ir.outline import Outline

_SYMBOL = re.compile(r'@(?:"([^"]*)"|([\w$.-]+))')


@dataclass(frozen=True)
class Printout:
    op: Outline
    resources: str

    @classmethod
    def of(cls, text: str) -> "Printout | None":
        """`None` if the text is cut short."""
        printed = read_printed(text)
        return cls(printed.op, printed.resources) if printed.op else None

    def text(self, functions: Iterable[str]) -> str:
        needed = self._reached_from(functions)
        kept = tuple(op for place, op in enumerate(self.op.children) if place in needed)
        return replace(self.op, children=kept).with_resources(self.resources)

    def needed_by(self, functions: Iterable[str]) -> set[str | None]:
        """The names of the ops in their `text`."""
        return {self.op.children[place].name for place in self._reached_from(functions)}

    def _reached_from(self, functions: Iterable[str]) -> set[int]:
        reached: set[int] = set()
        pending = [*functions, *_symbols(self.op.head)]
        while pending:
            for place in set(self._makers.get(pending.pop(), ())) - reached:
                reached.add(place)
                op = self.op.children[place]
                pending += () if op.is_executable else _symbols(op.text)
        return reached

    @cached_property
    def _makers(self) -> dict[str, list[int]]:
        """For each symbol, the place of its op and those of the initializers that may give it a value."""
        makers = {op.name: [place] for place, op in enumerate(self.op.children) if op.name}
        devices = _symbols(self.op.head)  # every initializer reads these
        for place, op in enumerate(self.op.children):
            if not op.name:
                for name in _symbols(op.text) - devices:
                    if name in makers and not self.op.children[makers[name][0]].is_executable:
                        makers[name].append(place)
        return makers


def _symbols(text: str) -> set[str]:
    return {quoted or bare for quoted, bare in _SYMBOL.findall(text)}

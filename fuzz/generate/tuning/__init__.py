"""What users tune: compile `flags` in combination, and the `tiles` of a dispatch.

Neither changes what a program means. Both depend on the backend, so they are drawn after the case, from
streams of their own.
"""

from dataclasses import dataclass, replace

from refinterp.backends import Backend
from refinterp.backends.offers import Tunable, offers

from ..compose import GeneratedCase
from ..draw import Draw
from ..options import TUNED, UNTUNED, Options
from .flags import draw_flags
from .tiles import with_tiles

_BLOCK = 64  # cases that share their flags, and so can be compiled together
_ROUND = 4  # blocks, of which the last has flags
_OPENING = _BLOCK * (_ROUND - 1)  # cases that are not tuned at all
_TILED = 0.4  # of the dispatches that could be


@dataclass(frozen=True)
class Tuner:
    """`backend` has the user's own flags already."""

    seed: int
    options: Options
    backend: Backend

    def _wants(self, *, by_default: bool) -> bool:
        always, never = (name in self.options.only for name in (TUNED, UNTUNED))
        return by_default if always == never else always

    def flags(self, index: int) -> tuple[str, ...]:
        """Those to add for the case of this number."""
        block, backend = index // _BLOCK, self.backend
        if not (self._wants(by_default=block % _ROUND == _ROUND - 1) and offers(backend, Tunable)):
            return ()
        return backend.open_flags(draw_flags(Draw.seeded(self.seed, block, "flags"), backend.code_generator))

    def tiled(self, index: int, case: GeneratedCase) -> GeneratedCase:
        """The case of this number, perhaps with a lowering configuration."""
        draw, backend = Draw.seeded(self.seed, index, "tiles"), self.backend
        if not (
            self._wants(by_default=draw.chance(_TILED) and index >= _OPENING) and offers(backend, Tunable)
        ):
            return case
        entry = with_tiles(draw, case.entry, backend.takes_configuration)
        return case if entry is None else replace(case, text=entry.text, entry=entry)

"""What a focused case is about.

A broad case mixes many features, each of which it uses now and then. So one feature seldom meets one op
with nothing in between, and that is where most faults of fusion and tiling lie. A focused case uses its
feature at nearly every chance, has few others, and is one or two ops long.
"""

from dataclasses import dataclass

from .draw import Draw
from .features import Feature

_FAVOURED = 8  # a factor on the weight of a family that the focus names
_FLATTENING = 0.3  # a power of the weights


@dataclass(frozen=True)
class Focus:
    feature: Feature
    first: tuple[str, ...] = ()  # the families that it favours to begin with
    second: tuple[str, ...] = ()  # and those to follow. If there are any, a second op always follows
    dispatches: float = 1  # a factor on the weight of that form
    flat: bool = False  # whether the rare families and types are nearly as likely as the common ones

    def weight(self, usual: float, *, favoured: bool = False) -> float:
        return float(usual**_FLATTENING if self.flat else usual) * (_FAVOURED if favoured else 1)


BROAD = Focus(Feature.NONE)

# The ops that a compiler tiles and vectorizes, each in a way of its own.
_ROOTS = ("matmul", "conv", "pool", "reduce", "argmax", "gather", "pack", "unpack", "attention", "transpose")
_WINDOWS = ("conv", "pool")  # they have dozens of layouts, so each needs more cases
_BODIES = ("generic", "iota")

_WEIGHTS = {
    BROAD: 75.0,
    Focus(Feature.CASTS, _ROOTS, dispatches=2): 11,
    Focus(Feature.CASTS, _WINDOWS, dispatches=2): 8,
    Focus(Feature.SLICES, _ROOTS): 11,
    Focus(Feature.SLICES, _WINDOWS): 4,
    Focus(Feature.SLICES, ("gather",)): 5,  # it works out addresses for itself
    Focus(Feature.PRODUCERS, _ROOTS, dispatches=0.01): 6,
    Focus(Feature.CONSTANTS): 3,
    Focus(Feature.DYNAMIC, flat=True): 6,
    Focus(Feature.UNIT_SIZES, flat=True): 3,
    Focus(Feature.ALIGNED, _ROOTS): 2,
    Focus(Feature.LONG, _ROOTS): 2,
    Focus(Feature.LARGE, _ROOTS): 2,
    Focus(Feature.STRIDES, (*_WINDOWS, "slice", "insert")): 3,
    Focus(Feature.INDEX, _ROOTS, _BODIES): 13,
    Focus(Feature.ALIGNED, ("gather", "iota"), ("reduce",), dispatches=0.01): 5,  # only whole tiles are split
    Focus(Feature.INDEX, ("gather", "iota"), ("reduce", "argmax"), dispatches=0.01): 3,
    Focus(Feature.MIXED_TYPES, _ROOTS, _BODIES): 4,
    Focus(Feature.ODD_MAPS, ("generic",)): 2,
    Focus(Feature.IDENTITIES, ("generic",)): 8,
    Focus(Feature.SHARING, ("generic", "slice"), ("concat", "insert"), dispatches=0.01): 9,
    Focus(Feature.RARE_OPS, flat=True): 2,
    Focus(Feature.NONE, flat=True): 9,
}


def draw_focus(draw: Draw) -> Focus:
    return draw.weighted(_WEIGHTS)

"""The further liberties that compile flags give a backend, by naming a chip or an algorithm."""

import re
from collections.abc import Sequence

_NAMED_BY = {
    # The chips of RDNA3 and RDNA4, and the cards that IREE's KnownTargets.cpp takes for them.
    "rdna": re.compile(
        r"-+iree-(hip|rocm|vulkan)-target(-chip|-triple)?=(gfx11|gfx120|rdna[34]|(rx|w)7|rx?9|v710|phoenix|strix)"
    ),
    "winograd": re.compile(
        r"-.*(conv2d-to-winograd|enable-conv-winograd-transform(?!=(false|0)))", re.DOTALL
    ),
}


def accuracy_under(accuracy: str, flags: Sequence[str]) -> str:
    """The name of the table `accuracy`, with what `flags` add to it: `cuda+rdna`."""
    named = (target for target, pattern in _NAMED_BY.items() if any(map(pattern.match, flags)))
    return "+".join(dict.fromkeys((*accuracy.split("+"), *named)))

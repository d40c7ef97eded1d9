"""A real program in other sizes: shrunk to a seed, and then mutated for each case."""

import math
from collections.abc import Mapping

import numpy as np

from refinterp.errors import InputError, LimitError
from refinterp.interpreter import Settings
from refinterp.ir import load
from refinterp.ir.edit.tensors import retype
from refinterp.ir.program import Entry
from refinterp.ir.types import ElementType, ShapedType
from refinterp.oracle.inputs import make_inputs

from .draw import Draw
from .elements import WEIGHTS, Category, kind_of
from .features import Feature
from .graph import UndefinedError
from .mutations import change_size, make_dynamic, mutated, refresh_data
from .printing import Listing
from .sizes import INPUT_SETS, Sizes

_LARGEST_SIZE = 160  # a size above this is always shrunk, if it can be
_LARGEST_TENSOR = 300_000  # elements
_LARGEST_SEED = 30_000


def shrunk(entry: Entry) -> Entry:
    """`entry` with small tensors, and made-up weights for those that it lacks.

    A size keeps its remainder by a power of two, and with it the way in which it breaks into tiles.
    """
    if "dense_resource" in entry.text:
        entry = mutated(entry, refresh_data, np.random.default_rng(0))
    for tile in (32, 16, 8, 4):
        if _largest_tensor(entry) <= _LARGEST_SEED:
            break
        for size in (size for size in reversed(_static_sizes(entry)) if size >= 3 * tile):
            # Two sizes that became equal would change together from then on.
            new = tile + size % tile
            entry = mutated(entry, change_size, size, new + tile * (new in _static_sizes(entry)))
    _require_small(entry)
    return entry


def mutate(draw: Draw, original: str, palette: Mapping[ElementType, float], settings: Settings) -> Listing:
    """`original` in other shapes, types and dynamism, as far as it stays valid."""
    sizes, rng = Sizes(draw, Feature.NONE), draw.rng()
    entry = mutated(load(original).entry(), refresh_data, rng)
    for size in reversed(_static_sizes(entry)):
        if size > _LARGEST_SIZE or draw.chance(0.5):
            entry = mutated(entry, change_size, size, sizes.number(size + size // 2 + 2))
    for old in (element for element in WEIGHTS if any(t.element == element for t in _tensor_types(entry))):
        alike = {
            new: weight for new, weight in palette.items() if kind_of(new) is kind_of(old) and new != old
        }
        if alike and kind_of(old) in Category.NUMBER and (old not in palette or draw.chance(0.3)):
            entry = mutated(entry, retype, {old: draw.weighted(alike)})
    if _static_sizes(entry) and draw.chance(0.4):
        entry = mutated(entry, make_dynamic, draw.choice(_static_sizes(entry)))
    _require_small(entry)
    try:
        sets = tuple(make_inputs(entry, draw.below(2**31), settings) for _ in range(INPUT_SETS))
    except LimitError:
        raise
    except InputError as error:
        raise UndefinedError(str(error)) from error
    return Listing(entry.text, sets)


def _require_small(entry: Entry) -> None:
    if _largest_tensor(entry) > _LARGEST_TENSOR:
        raise UndefinedError("its tensors could not be made small")


def _largest_tensor(entry: Entry) -> int:
    return max((math.prod(filter(None, type_.shape)) for type_ in _tensor_types(entry)), default=0)


def _tensor_types(entry: Entry) -> set[ShapedType]:
    types = (value.type for op in entry.scopes[0].walk() for value in op.operands + op.results)
    return {type_ for type_ in types if isinstance(type_, ShapedType)}


def _static_sizes(entry: Entry) -> list[int]:
    return sorted({size for type_ in _tensor_types(entry) for size in type_.shape if size and size > 1})

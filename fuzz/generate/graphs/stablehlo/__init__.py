"""StableHLO: `net` spells the shared words, and the other files have the families of its own ops."""

from ...elements import WEIGHTS
from .. import arithmetic, layout
from ..chain import Dialect
from . import indexing, numbers, windows
from .net import HloNet

_TYPES = {
    **{"f32": 40.0, "i32": 18, "f16": 4, "bf16": 4, "f64": 3, "i8": 6, "i16": 2, "i64": 4, "i1": 3},
    **{"ui8": 6, "ui32": 5, "complex<f32>": 1, "i4": 0.5, "f8E4M3FN": 0.3, "f8E5M2": 0.3},
}
DIALECT = Dialect(
    HloNet,
    [family for module in (arithmetic, layout, indexing, numbers, windows) for family in module.FAMILIES],
    {element: _TYPES[str(element)] for element in WEIGHTS if str(element) in _TYPES},
)

"""ONNX: `net` spells the shared words in any opset, and the other files have the families of its own ops."""

from ...elements import WEIGHTS
from .. import arithmetic, layout
from ..chain import Dialect
from . import indexing, layers, movement, quantized, windows
from .net import OnnxNet

# Runtimes take and give only the types that numpy has.
_TYPES = {
    "f32": 60.0,
    "i32": 10,
    "i64": 8,
    "f16": 5,
    "f64": 4,
    "i8": 3,
    "ui8": 4,
    "i16": 1,
    "ui32": 1,
    "i1": 2,
}
_MODULES = (arithmetic, layout, indexing, layers, movement, quantized, windows)
DIALECT = Dialect(
    OnnxNet,
    [family for module in _MODULES for family in module.FAMILIES],
    {element: _TYPES[str(element)] for element in WEIGHTS if str(element) in _TYPES},
)

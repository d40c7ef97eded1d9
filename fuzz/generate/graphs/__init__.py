"""Programs as front ends write them: graphs of whole-tensor ops, in StableHLO or in ONNX.

A `net` has the words that both dialects share, and `geometry` has their shape rules. `arithmetic` and
`layout` are families in those words alone, and `formulas` builds the expressions that optimizers look for.
The folders `stablehlo` and `onnx` each spell the words, and add the ops that only they have. `chain` makes
a program of the families.
"""

from importlib import import_module

from .chain import Dialect, draw_model

DIALECTS = ("stablehlo", "onnx")
READERS = {"xla": "stablehlo", "onnxruntime": "onnx", "tvm": "onnx"}  # the backends that take only one


def dialect_named(name: str) -> Dialect:
    dialect: Dialect = import_module(f"{__name__}.{name}").DIALECT  # `onnx` is slow to import
    return dialect


__all__ = ["DIALECTS", "READERS", "Dialect", "dialect_named", "draw_model"]

"""The reference interpreter: what a program means, and which other answers a correct compiler may give.

`dialects/` holds the meaning of each op, written once in the primitives of `floats`, `ints`, `convert`,
`selection`, `reductions`, `contraction` and `windows`. Those carry poison and, given an accuracy table,
bounds, so an op gets both without a word about either. `structured/` runs every linalg op with indexing maps.

`memory` and `buffers` model allocations and their views. `dispatching` and `grid` start parallel regions,
whose `threads` run in `lockstep` and are watched for `races`.
"""

from refinterp.interpreter.context import Cause, Settings
from refinterp.interpreter.entries import Evaluation, evaluate
from refinterp.interpreter.tensor import FloatBounds, IntBounds, Tensor

__all__ = ["Cause", "Evaluation", "FloatBounds", "IntBounds", "Settings", "Tensor", "evaluate"]

"""The `vector` dialect. Its ops are written for lifted tensors, whose first axis is for the threads."""

from refinterp.interpreter.dialects.vector import arithmetic, layout, masks, memory
from refinterp.interpreter.registry import excludes

__all__ = ["arithmetic", "layout", "masks", "memory"]

excludes(
    "a scalable vector's length is the hardware's choice",
    *("vector.vscale", "vector.scalable.extract", "vector.scalable.insert"),
)

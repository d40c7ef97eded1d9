"""The passes. Each looks at a specimen and proposes small edits, the most rewarding first.

A pass need not be sure that an edit is valid: the verifier and the interpreter throw out those that are not,
and the search those that do not come earlier in its `order`.
"""

from ..edits import Pass
from . import bodies, dispatches, flags, graph, shapes, values

# First, because it gives the other passes a plain function to work on.
UNWRAP: tuple[Pass, ...] = (dispatches.unwrap,)

# These decide which ops remain, and so what the cause is called.
STRUCTURE: tuple[Pass, ...] = (
    flags.drop_flags,
    flags.drop_passes,
    graph.isolate,
    graph.return_earlier,
    graph.make_argument,
    graph.inline_calls,
    dispatches.unwrap,
    dispatches.drop_effects,
    dispatches.loosen,
    bodies.cut,
    graph.bypass,
    shapes.make_static,
    graph.fold_sizes,
    values.plain_types,
    bodies.plain_ops,
    values.drop_attributes,
    dispatches.drop_arguments,
)

SIZES: tuple[Pass, ...] = (shapes.shrink,)

INPUTS: tuple[Pass, ...] = (values.plain_inputs,)

"""Inputs made from a seed.

- `demands` reads what a program asks of its values, and `thresholds` finds those at which it changes
  course. Both stand on `flows`.
- `sizings` chooses sizes that meet the shape rules, and `values` draws arrays.
- No reading of a program is complete, so `ordinary` tries its candidates in the interpreter, and `telling`
  weighs their results. `probes` adds the sets that exercise what the ordinary one leaves out.
- `deciding` makes the inputs on which wide bounds become tight.
"""

from refinterp.oracle.inputs.deciding import Deciding, deciding_inputs
from refinterp.oracle.inputs.ordinary import make_inputs, make_resources
from refinterp.oracle.inputs.probes import MadeUp, make_input_sets

__all__ = ["Deciding", "MadeUp", "deciding_inputs", "make_input_sets", "make_inputs", "make_resources"]

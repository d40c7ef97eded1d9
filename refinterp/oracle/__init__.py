"""From the interpreter's values and bounds to a verdict.

`reference` evaluates, and `judgement` holds outputs to two things: the bounds (`acceptance`), and how far
legal executions really land (`spread`, measured by `deviations`). `comparison`, `patterns`, `errormap` and
`plot` show where the errors lie. `inputs` makes valid inputs and, where `sharpness` calls for them, deciding
inputs.
"""

from refinterp.oracle.comparison import Comparison
from refinterp.oracle.judgement import Judgement, judge, judge_against
from refinterp.oracle.reference import Reference, evaluate_reference

__all__ = ["Comparison", "Judgement", "Reference", "evaluate_reference", "judge", "judge_against"]

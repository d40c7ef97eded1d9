"""Random programs that are valid and defined, with inputs that make a wrong result show.

`compose` chains the `families` into a `graph`, taking every choice from a `draw`, and perhaps with a
`focus`. `operands` decides where each operand comes from, `expressions` fills the bodies of generics, and
`printing` gives the graph its form. `corpus` reads real programs, whose `mutants` are
cases too. `tuning` adds flags and tile sizes for a backend.
"""

from .compose import GeneratedCase, draw_case, generate_case
from .corpus import read_corpus
from .draw import Draw
from .focus import draw_focus
from .options import Options

__all__ = ["Draw", "GeneratedCase", "Options", "draw_case", "draw_focus", "generate_case", "read_corpus"]

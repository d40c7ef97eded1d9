"""What each op requires of sizes and what sizes it gives, and a solver for those constraints.

- `terms` are sizes that may be unknown, and the arithmetic on them.
- `rules/` is the one table, with a short function for each op. `reading` applies it to a function.
- `solver` meets constraints. It infers what known sizes leave no choice for, and chooses the rest.
- `resizing` asks it for other sizes of a program whose sizes are all known.
"""

from refinterp.ir.shapes import rules
from refinterp.ir.shapes.reading import Shapes, Slot, read_entry

__all__ = ["Shapes", "Slot", "read_entry", "rules"]

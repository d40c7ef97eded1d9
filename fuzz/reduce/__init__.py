"""Shrinking a failing program, and naming its cause.

- `search` is the loop: it asks `passes` for edits to a `draft`, has each result `examine`d by the
  interpreter (`specimen`), and checks the survivors in batches.
- `text`, `syntax`, `tidy` and `pinning` read, edit and print drafts.
- `signature` identifies a failure, from its `diagnostics` or from the `traits` of its program.
- `writeup` saves the result as a case folder with a `report.md`.
"""

from .search import NotFailingError, Reduced, reduce_case
from .signature import Signature, signature_of

__all__ = ["NotFailingError", "Reduced", "Signature", "reduce_case", "signature_of"]

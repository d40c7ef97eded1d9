"""Shrinking a failing program, and naming its cause.

- `search` is the loop: it asks `passes` for `edits` to a `specimen`, and checks in batches those that are
  valid, defined and earlier in the one `order`.
- `tidy` follows every edit, and `pinning` puts a function back into one dispatch.
- `nodes` shrinks an ONNX model instead, and `torch_parts` a torch model that its importer gets wrong.
- `guilt` names the compiler's pass at fault, which the smaller program must share.
- `signature` names a failure's cause, from that pass, its `diagnostics` and the `ops` of its program.
- `writeup` saves the result as a case folder with a `report.md`.
"""

from .search import CutShortError, NotFailingError, Reduced, reduce_case
from .signature import Signature, signature_of

__all__ = ["CutShortError", "NotFailingError", "Reduced", "Signature", "reduce_case", "signature_of"]

"""Ops on which MLIR's parser can die.

The parser builds the body of a named linalg op from its operand types. Where the op means nothing for
them, it may follow a null pointer instead of reporting an error. So a child process is first to parse a
text in which such an op has any but the plainest types.
"""

import re
from bisect import bisect_left

from refinterp.ir.parser import ParseError

_NAMED_OP = re.compile(r'(?<![\w.$@%#!"])linalg\.(?!generic|yield|index)(\w+)')
# The other named ops check their types, but for a cast to a complex number of integers.
_UNCHECKED_OP = re.compile(r'(?<![\w.$@%#!"])linalg\.(elementwise|batch_reduce_matmul)\b')
_ODD_COMPLEX = re.compile(r"complex\s*<(?!b?f\d)")
_OPERANDS = re.compile(r"\s*(?:<(\w+)>)?[^%]*?\bins\([^():]*:([^()]*)\)\s*outs\([^():]*:([^()]*)\)")
_PLAIN_TYPE = re.compile(r"\s*(?:tensor|memref)<[\d?x]*(b?f\d\w*|i\d+)>\s*")
_DIAGNOSTIC = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.MULTILINE)


def require_parser_survives(code: str, text: str) -> None:
    """Raises `ParseError` if `text` is not safe to parse here. `code` is the same text, masked."""
    ops = (_NAMED_OP if _ODD_COMPLEX.search(code) else _UNCHECKED_OP).finditer(code)
    doubtful = [op for op in ops if not _is_plain(op)]
    if not doubtful:
        return
    from refinterp.ir.child import reprint  # keeps `subprocess` out of an ordinary run

    parsed = reprint(text.encode(errors="replace"))
    if parsed.returncode == 0:
        return
    if parsed.returncode > 0 and (error := _DIAGNOSTIC.search(parsed.stderr.decode(errors="replace"))):
        raise ParseError(error[2], int(error[1]))
    # The parser goes from top to bottom, so it dies on each beginning of the text that holds the culprit.
    lines, numbers = text.split("\n"), [code.count("\n", 0, op.start()) for op in doubtful]
    culprit = bisect_left(
        numbers[1:],
        True,
        key=lambda end: reprint("\n".join(lines[:end]).encode(errors="replace")).returncode < 0,
    )
    raise ParseError(
        f"{doubtful[culprit][0]} is not defined for these types, and MLIR's parser crashes on it",
        numbers[culprit] + 1,
    )


def _is_plain(op: re.Match[str]) -> bool:
    """Whether the op is sure to be defined for its operand types."""
    operands = _OPERANDS.match(op.string, op.end())
    if operands is None:
        return False
    kind, ins, outs = operands.groups()
    types = [_PLAIN_TYPE.fullmatch(type_) for type_ in f"{ins},{outs}".split(",")]
    elements = {type_ and type_[1] for type_ in types}
    if None in elements or op[1] != "elementwise":
        return None not in elements
    if kind is None or kind == "select":
        return kind is not None
    element = str(elements.pop())
    return not elements and element != "i1" and (element.startswith("i") or "unsigned" not in kind)

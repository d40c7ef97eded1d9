"""MLIR text below the level of a parser: what is a string or a comment, and where a bracket closes."""

import re
from dataclasses import dataclass

_STRING_OR_COMMENT = re.compile(r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|//[^\n]*')
_WORD_STRING = re.compile(r'"[\w.]{0,64}"')
_OF_BOOLEANS = re.compile(r"> : \w+<[\dx]*i1[>,]")
_PLACEHOLDER = re.compile(r'"\0(\d+)"')
_BRACKET = re.compile(r"->|[<>]=|[(\[{<>}\])]")
_BRACKET_OR_COMMA = re.compile(_BRACKET.pattern + "|,")
_LOCATION = re.compile(r"loc(?<![\w.$@%#!]loc)\s*\(")
_ALIAS_HEAD = re.compile(r"#[\w.$-]+\s*=\s*\Z")
_ESCAPE = re.compile(rb"\\(?:([0-9A-Fa-f]{2})|(.))")
_UNPRINTABLE = re.compile(rb'[^ -~]|["\\]')
_ESCAPED = {b"n": b"\n", b"t": b"\t"}

OPENERS = frozenset("([{<")
CLOSERS = frozenset(")]}>")


@dataclass(frozen=True)
class Masked:
    """Text with its comments and strings put aside, so that a pattern can only match code.

    Strings of one word stay, because op names and enums are spelled that way; so do hexadecimal
    `i1` constants, whose spelling has changed. Other weights go, so `code` is small even for a whole model.
    """

    code: str
    strings: tuple[str, ...]
    comments: dict[int, str]  # by line, from 0

    def restore(self, code: str) -> str:
        """Puts strings and comments back into `code`, which must have kept its lines."""
        if self.comments:
            code = "\n".join(line + self.comments.get(n, "") for n, line in enumerate(code.split("\n")))
        return _PLACEHOLDER.sub(lambda match: self.strings[int(match[1])], code)


def mask(text: str) -> Masked:
    strings: list[str] = []
    comments: dict[int, str] = {}
    line = counted_to = 0

    def hide(match: re.Match[str]) -> str:
        nonlocal line, counted_to
        found = match[0]
        if found.startswith("//"):
            line += text.count("\n", counted_to, match.start())
            counted_to = match.end()
            comments[line] = found
            return ""
        if _WORD_STRING.fullmatch(found) or _OF_BOOLEANS.match(text, match.end()):
            return found
        strings.append(found)
        return f'"\0{len(strings) - 1}"'

    return Masked(_STRING_OR_COMMENT.sub(hide, text), tuple(strings), comments)


def unquoted(name: str) -> str:
    """What a bare name or a string literal stands for. MLIR prints each byte past ASCII as `\\C3`."""
    if not name.startswith('"'):
        return name
    data = _ESCAPE.sub(
        lambda match: bytes.fromhex(match[1].decode()) if match[1] else _ESCAPED.get(match[2], match[2]),
        name[1:-1].encode(errors="replace"),
    )
    return data.decode(errors="replace")


def as_printed(name: str) -> str:
    """A bare name or a string literal as MLIR would print it, less the quotes: one spelling for each name."""
    return _UNPRINTABLE.sub(
        lambda match: b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0], unquoted(name).encode()
    ).decode()


def closing(code: str, opening: int) -> int:
    """The position just past the bracket that closes the one at `opening`, or the end of `code`."""
    depth = 0
    for match in _BRACKET.finditer(code, opening):
        depth += (match[0] in OPENERS) - (match[0] in CLOSERS)
        if depth == 0:
            return match.end()
    return len(code)


def split_list(code: str) -> list[str]:
    """The items of a comma-separated list. Commas inside brackets do not separate."""
    items, depth, start = [], 0, 0
    for match in _BRACKET_OR_COMMA.finditer(code):
        depth += (match[0] in OPENERS) - (match[0] in CLOSERS)
        if match[0] == "," and depth == 0:
            items.append(code[start : match.start()].strip())
            start = match.end()
    return [*items, code[start:].strip()] if code.strip() else []


def without_locations(code: str) -> str:
    """Drops `loc(...)` annotations and their aliases, so that MLIR reports lines of this very text."""
    pieces, position = [], 0
    for match in _LOCATION.finditer(code):
        start = match.start()
        if start < position:
            continue
        if alias := _ALIAS_HEAD.search(code, max(position, start - 80), start):
            start = alias.start()
        elif code[max(0, start - 8) : start].rstrip().endswith(("=", "[", ",")):
            continue  # the value of an attribute
        end = closing(code, match.end() - 1)
        pieces += [code[position:start], "\n" * code.count("\n", start, end)]
        position = end
    return "".join([*pieces, code[position:]])

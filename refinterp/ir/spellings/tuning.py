"""Rows for attributes that only tune or describe a code generator. They change often and mean nothing.

So they are not translated: those of an older release are dropped, and the compiler chooses anew. One in
today's spelling that does not parse is a mistake, and stays.
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from refinterp.ir.lexical import closing
from refinterp.ir.parser import ParseError, mlir_context, parse_module
from refinterp.ir.spellings.rows import Spelling, aliases_in, chain, each_op, resolved

_SCHEDULE = r"lowering[._]config|translation[._]info|compilation[._]info"
_TARGET = (
    r"iree\.gpu\.target|iree_codegen\.target_info|spirv\.target_env|spv\.target_env|(?:iree\.)?encoding"
    r"(?:\.resolver)?|mma_intrinsics|hal\.device\.targets|hal\.interface\.bindings"
)
# Before 3.12.0 a pipeline was a bare name. The others are older still.
_OLD_SCHEDULE = re.compile(
    r"""translation_info\s*(?:=\s*)?<\s*(?:pipeline\s*=\s*)?[A-Z"]
    | (?:lowering\.config|(?:translation|compilation)\.info)\b
    | lowering_config\s*(?:=\s*)?<[^<>]*native_vector_size""",
    re.VERBOSE,
)
_TUNING_ALIAS = r"#[\w$.-]+\s*=\s*(#(?:iree_codegen|iree_cpu|iree_gpu|hal\.device)\.\w+)"


def _entries(code: str, keys: str) -> Iterator[tuple[int, int, str]]:
    """Where each dictionary entry with one of `keys` starts and ends, and its value."""
    for match in re.finditer(rf"(?<=[{{,])\s*(?:{keys})\s*=\s*(?=[#\[{{])(#[\w$.-]+)?", code):
        end = closing(code, match.end()) if code[match.end() : match.end() + 1] in "<[{" else match.end()
        yield match.start(), end, (match[1] or "") + code[match.end() : end]


def _cut(code: str, start: int, end: int) -> str:
    """Removes a dictionary entry with one of its commas, or an alias."""
    if comma := re.compile(r"\s*,").match(code, end):
        end = comma.end()
    elif code[start - 1 : start] == ",":
        start -= 1
    return code[:start] + "\n" * code.count("\n", start, end) + code[end:]


def _parses(attribute: str, aliases: Mapping[str, str]) -> bool:
    text = resolved(attribute, aliases).replace("\0", "")
    with mlir_context():
        try:
            parse_module(f"module attributes {{any.name = {text}}} {{}}")
        except ParseError:
            return False
    return True


def _stale(code: str, keys: str) -> list[tuple[int, int]]:
    """The entries with `keys` whose values do not parse."""
    found, aliases = list(_entries(code, keys)), aliases_in(code)
    stale = {value for value in {value for _, _, value in found} if not _parses(value, aliases)}
    return [(start, end) for start, end, value in found if value in stale]


def _drop(keys: str, code: str) -> str:
    for start, end, _ in reversed(list(_entries(code, keys))):
        code = _cut(code, start, end)
    return _drop_unused_aliases(code)


def _drop_stale_schedules(code: str) -> str:
    """All go together: a tiling means nothing without its pipeline."""
    if not _OLD_SCHEDULE.search(code):
        return code
    definitions = [text for text in aliases_in(code).values() if text.startswith("#iree_codegen.")]
    is_stale = _stale(code, _SCHEDULE) or not all(_parses(text, {}) for text in definitions)
    return _drop(_SCHEDULE, code) if is_stale else code


def _drop_stale_targets(code: str) -> str:
    original = code
    while stale := _stale(code, _TARGET):
        code = _cut(code, *stale[-1])  # the last is the innermost, and its loss may mend those around it
    return code if code == original else _drop_unused_aliases(code)


def _drop_unused_aliases(code: str) -> str:
    for match in reversed(list(re.finditer(rf"(?m)^[ \t]*{_TUNING_ALIAS}", code))):
        name = match[0].partition("=")[0].strip()
        if len(re.findall(rf"{re.escape(name)}(?![\w$.-])", code)) == 1:
            code = _cut(code, match.start(), closing(code, match.end()))
    return code


STALE_TARGETS = Spelling("target descriptions that no longer parse", "dropped", "3.12.0", _drop_stale_targets)
ROWS = (
    Spelling(
        "no resolver", "iree.encoding.resolver", "3.6.0", None, partial(_drop, r"iree\.encoding\.resolver")
    ),
    STALE_TARGETS,
    Spelling(
        "lowering_config and translation_info of older pipelines",
        "dropped",
        "3.12.0",
        _drop_stale_schedules,
        chain(partial(_drop, _SCHEDULE), each_op(r"iree_codegen\.dispatch_config", lambda _: "")),
    ),
)

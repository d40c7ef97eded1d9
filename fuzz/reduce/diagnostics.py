"""A failed tool's message, with all removed that differs between two hits of one bug."""

import re

_LONGEST = 200
_FRAMES = 3  # deeper frames say how the bug was reached, not what it is

# `#3 0x7f.. name(args) (lib.so+0x1a)` from a symbolizer, or `3  lib.so 0x7f.. name(args) + 26` without one.
_FRAME = re.compile(r"\s*#?\d+\s+(?:(?P<module>\S+)\s+)?0x(?P<address>[0-9a-f]+)\s*(?P<rest>.*)")
_SYSTEM = re.compile(r"libc[.-]|libpthread|libstdc|libgcc|/sysdeps/|\s__\w+ \./")
_REPORTING = re.compile(
    r"llvm::sys::|SignalHandler|report_fatal_error|llvm_unreachable|__restore_rt|abort|raise"
)
_PATTERN = re.compile(r"(?:\(anonymous namespace\)::|\w+::)*(\w+)(?:<.*>)?::matchAndRewrite\(")
_DISPATCHING = re.compile(r"PatternApplicator|(Op\w*)?(Conversion|Rewrite|Fn)Pattern(Base)?")  # MLIR's own
_ONNX_OP = re.compile(r' %[\w#:]+ = "torch\.operator"\(.*?name = "([\w.]+)".*')  # one op stands for them all
_REASON = re.compile(r"Assertion .*|(?:LLVM ERROR|UNREACHABLE|\w+Sanitizer).*|(?<=error: ).*|[A-Z_]{7,};.*")
_OF_ANY_BUILDER = "LLVM ERROR: Failed to infer result type"  # only the stack says who built the op

_INCIDENTAL = (
    (r'^loc\("[^"]*"\): ', ""),  # the name of an ONNX node
    (r"\bloc\(.*|^.*\.(?:c|cc|cpp|h):\d+: ", ""),
    (r"^'(\w+)\.[\w.]+' op", r"'\1.*' op"),  # a verifier names whichever op it meets first
    (r':? (?:%[\w#:]+ = )?"\w+\.[\w.]+"\(.*', ""),  # the op itself, printed in full
    (r"Cannot select: (?:t\d+|0x\w+): \S+ = (\S+).*", r"Cannot select: \1"),
    (r"(?:/[\w.+-]+){2,}(?::\d+)*", "PATH"),
    (r"[%@][\w$.#-]+|(?<=function )'[^']*'", "NAME"),
    (r"\[[-\d, ?]*\]", "N"),
    (r"!?[\w.]*\b(?:tensor|memref|vector|struct|array|ptr)\b<>|\b(?:[su]?i\d+|b?f\d+\w*|index)\b(?!')", "T"),
    (r"'(?:T|[su]?i\d+|b?f\d+\w*|index)'", "T"),
    (r"\b0x[0-9a-fA-F]+\b|-?\b\d[\dx.]*|\b[ds]\d+\b", "N"),
    (r"\b([TN])(?:, [TN]\b)+", r"\1"),
    (r"\s+", " "),
)


def normalised(text: str) -> str:
    """`text` without its shapes, types, names, numbers, addresses and paths."""
    text = _ONNX_OP.sub(r" \1", text).replace("->", "to")
    while (emptied := re.sub(r"<[^<>]*>", "\0", text)) != text:
        text = emptied
    text = re.sub(r"(?<=\w)<.*", "\0", text).replace("\0", "<>")  # a long line is cut inside a bracket
    for pattern, replacement in _INCIDENTAL:
        text = re.sub(pattern, replacement, text)
    return text.strip()[:_LONGEST]


def reason(message: str) -> str:
    """What the tool said went wrong; or else the rewrite pattern that it died in, or its top frames."""
    if (stated := _REASON.search(message)) and not stated[0].startswith(_OF_ANY_BUILDER):
        return normalised(stated[0])
    frames = [match for line in message.splitlines() if (match := _FRAME.fullmatch(line))]
    # The signal handler's frames come first, and end at the C library's trampoline.
    handler_end = next((at for at, frame in enumerate(frames[:6]) if _SYSTEM.search(frame[0])), 0)
    names = [
        _frame_name(frame)
        for frame in frames[handler_end:]
        if not _SYSTEM.search(frame[0]) and not _REPORTING.search(frame["rest"]) and not _is_wild(frame)
    ]
    # What a pattern has broken may trip any of the functions that it goes on to call.
    pattern = next(filter(None, map(_PATTERN.match, (frame["rest"] for frame in frames))), None)
    if pattern and not _DISPATCHING.fullmatch(pattern[1]):
        return f"in {pattern[1]}"
    return " < ".join(list(dict.fromkeys(names))[:_FRAMES])


def _is_wild(frame: re.Match[str]) -> bool:
    """Whether it lies in no library. A call through freed memory lands somewhere else in each run."""
    return not frame["rest"] and frame["module"] in (None, "(error)")


def _frame_name(frame: re.Match[str]) -> str:
    name = re.split(r"[(<]| \+ ", frame["rest"].replace("(anonymous namespace)::", ""))[0]
    # Release builds have few symbols. Libraries are loaded at page boundaries, so an address's last
    # twelve bits are the same in every run of one build.
    return name.strip().rpartition(" ")[2] or f"+0x{frame['address'][-3:]}"

"""Rows for builtin, func, cf, scf, arith, math and memref, and for `tosa.apply_scale`."""

import math
import re

import numpy as np

from refinterp.ir.spellings.pieces import OpWriter, sizes_of
from refinterp.ir.spellings.rows import (
    EARLIEST,
    TYPE,
    VALUE,
    OpText,
    Rewrite,
    Spelling,
    chain,
    each_op,
    rename,
    renamed,
    sub,
    word,
)

_ALLOCATION = r"memref\.alloca?\s*\([^()]*\)\s*(?:\[[^\]]*\]\s*)?|memref\.global\s[^\n{}]*\s"
_STRIDED = rf"vector\.(?:extract|insert)_strided_slice\s+{VALUE}(?:\s*,\s*{VALUE})?\s*+"
_LIST = r"\w+\s*=\s*\[[^\]]*\]"
_LISTS = rf"{_LIST}(?:\s*,\s*{_LIST})*"
_STD_ARITH = (
    "addf addi bitcast cmpf cmpi constant divf fptosi fptoui index_cast maxf maxsi maxui minf minsi minui"
    " mulf muli negf remf select sitofp subf subi trunci uitofp"
)
_STD_MATH = "absf atan atan2 copysign cos exp exp2 log log10 log1p log2 powf rsqrt sin sqrt tanh"
_STD = {
    **{name: f"arith.{name}" for name in _STD_ARITH.split()},
    **{name: f"math.{name}" for name in _STD_MATH.split()},
    "and": "arith.andi",
    "or": "arith.ori",
    "xor": "arith.xori",
    "divi_signed": "arith.divsi",
    "divi_unsigned": "arith.divui",
    "ceildivi_signed": "arith.ceildivsi",
    "floordivi_signed": "arith.floordivsi",
    "remi_signed": "arith.remsi",
    "remi_unsigned": "arith.remui",
    "shift_left": "arith.shli",
    "shift_right_signed": "arith.shrsi",
    "shift_right_unsigned": "arith.shrui",
    "sexti": "arith.extsi",
    "zexti": "arith.extui",
    "fpext": "arith.extf",
    "fptrunc": "arith.truncf",
    "ceilf": "math.ceil",
    "floorf": "math.floor",
    "fmaf": "math.fma",
    "dim": "tensor.dim",
    "rank": "tensor.rank",
    "splat": "tensor.splat",
    "extract_element": "tensor.extract",
    "subtensor": "tensor.extract_slice",
    "subtensor_insert": "tensor.insert_slice",
    "tensor_cast": "tensor.cast",
    "tensor_from_elements": "tensor.from_elements",
}
_STD_OPS = chain(
    sub(rf"(%[\w$.-]+\s*=\s*)(?:std\.)?({'|'.join(_STD)})(?=\s)", lambda match: match[1] + _STD[match[2]]),
    sub(word(r"(?:std\.)?(br|cond_br|assert)") + r"(?=\s+[%^])", lambda match: f"cf.{match[1] or match[2]}"),
    sub(word(r"std\.(return|call)"), lambda match: f"func.{match[1] or match[2]}"),
)
_FUNC = sub(word(r"(?:builtin\.)?func") + r"(?=\s+(?:\w+\s+)?@)", "func.func")
_CALL = sub(word("call") + r"(?=\s+@)", "func.call")

_BOOLEANS = r'dense<"0x(\w+)"> : (\w+<[\dx]*i1[>,])'
_APPLY_SCALE = r"tosa\.apply_scale"
_ROUNDING = r"(SINGLE|DOUBLE|INEXACT)_ROUND|double_round\s*=\s*(true|false)"


def _functions(code: str) -> str:
    """A bare `call` parses today too, but only directly inside a function."""
    upgraded = _FUNC(code)
    return code if upgraded == code else _CALL(upgraded)


def _without(flag: str, ops: str, since: str) -> Spelling:
    """A flag that only takes freedom or promises something, so that an older release can go without."""
    down = sub(rf"(arith\.(?:{ops})\b[^:\n]*?)\s{flag}(?:<[^>]*>)?(?=\s)", r"\1")
    return Spelling(f"no {flag} flag", f"arith.{ops.partition('|')[0]} ... {flag}", since, None, down)


def _repack_booleans(*, to_bytes: bool) -> Rewrite:
    def repack(match: re.Match[str]) -> str:
        data, count = (
            np.frombuffer(bytes.fromhex(match[1]), np.uint8),
            math.prod(map(int, sizes_of(match[2]))),
        )
        if data.size == 1 or data.size != (-(-count // 8) if to_bytes else count):
            return match[0]
        data = (
            np.unpackbits(data, count=count, bitorder="little")
            if to_bytes
            else np.packbits(data, bitorder="little")
        )
        return f'dense<"0x{data.tobytes().hex().upper()}"> : {match[2]}'

    return sub(_BOOLEANS.replace(r"\w+", "(?:[0-9A-Fa-f]{2})+", 1), repack)


def _expand_clamp(op: OpText) -> str | None:
    match = re.fullmatch(rf"\s*({VALUE})\s+to\s*\[({VALUE}),\s*({VALUE})\][^:]*:\s*({TYPE})", op.body)
    if not match:
        return None
    value, low, high, type_ = match.groups()
    body = OpWriter(op)
    capped = body.add(f"arith.minimumf {value}, {high} : {type_}")
    return f"{body}{op.spelled('arith.maximumf', f'{capped}, {low} : {type_}')}"


def _apply_scale(attribute: str, *, generic: bool = False) -> Rewrite:
    """Spells the op with `attribute`, a template of `mode` and `double`, whichever way it was spelled."""

    def respell(op: OpText) -> str | None:
        head, colon, types = op.body.rpartition(":")
        if not (rounding := re.search(_ROUNDING, head)):
            return None
        mode = rounding[1] or ("DOUBLE" if rounding[2] == "true" else "SINGLE")
        values = ", ".join(re.findall(VALUE, head))
        spelled = attribute.format(mode=f"{mode}_ROUND", double=str(mode == "DOUBLE").lower())
        is_current = (
            ("#tosa.rounding_mode" in head) if op.generic else ("{" not in head.partition("_ROUND")[0])
        )
        if is_current and "<" in attribute:
            return None
        return op.spelled(
            op.name, f"{f'({values})' if generic else values} {spelled} {colon}{types}", generic=generic
        )

    return each_op(_APPLY_SCALE, respell)


def _in_order(lists: str) -> str:
    """A dictionary could have them in any."""
    return ", ".join(sorted(re.findall(_LIST, lists)))


ROWS = (
    Spelling("func @f", "func.func @f", EARLIEST, _functions),
    Spelling("addf, constant, subtensor and other std ops", "arith.addf, ...", EARLIEST, _STD_OPS),
    Spelling("!t = type T", "!t = T", EARLIEST, sub(r"(![\w$.-]+\s*=\s*)type\s", r"\1")),
    Spelling(
        'opaque<"elided_large_const", ...>',
        "dense_resource<__elided__>",
        EARLIEST,
        sub(word("opaque") + r'<"[^"]*",\s*"0xDEADBEEF">', "dense_resource<__elided__>"),
    ),
    Spelling(
        "operand_segment_sizes = dense<...>",
        "operandSegmentSizes = array<...>",
        EARLIEST,
        sub(
            r"operand_segment_sizes\s*=\s*dense<\[([\d, ]*)\]>\s*:\s*vector<\w+>",
            r"operandSegmentSizes = array<i32: \1>",
        ),
    ),
    Spelling("math.abs", "math.absf", EARLIEST, rename("math.abs", "math.absf")),
    Spelling(
        "scf.foreach_thread",
        "scf.forall",
        EARLIEST,
        chain(
            rename("scf.foreach_thread.perform_concurrently", "scf.forall.in_parallel"),
            rename("scf.foreach_thread", "scf.forall"),
        ),
    ),
    renamed("arith.maxf", "arith.maximumf", "20231004.665"),
    renamed("arith.minf", "arith.minimumf", "20231004.665"),
    Spelling(
        '"tosa.apply_scale"(...)',
        "tosa.apply_scale ...",
        "20231004.665",
        None,
        _apply_scale("{{double_round = {double}}}", generic=True),
    ),
    _without("overflow", "addi|subi|muli|shli", "20240226.813"),
    Spelling(
        "no overflowFlags",
        "{overflowFlags = #arith.overflow<none>}",
        "20240226.813",
        None,
        sub(r"\{overflowFlags\s*=\s*#arith\.overflow<[^>]*>\}", ""),
    ),
    _without("fastmath", "cmpf", "20240226.813"),
    _without("to_nearest_even", "truncf", "20240410.859"),
    _without("fastmath", "extf|truncf", "20240724.964"),
    Spelling(
        "arith.cmpf uno",
        "math.isnan",
        "3.3.0",
        None,
        sub(rf"math\.isnan\s+({VALUE})[^:]*", r"arith.cmpf uno, \1, \1 "),
    ),
    Spelling(
        "vector.extract_strided_slice {offsets = ...}",
        "offsets = ...",
        "3.12.0",
        sub(rf"({_STRIDED})\{{\s*({_LISTS})\s*\}}", lambda op: op[1] + _in_order(op[2])),
        sub(rf"({_STRIDED})({_LISTS})", r"\1{\2}"),
    ),
    Spelling(
        "tosa.apply_scale {double_round = true}",
        '{rounding_mode = "DOUBLE_ROUND"}',
        "3.3.0",
        None,
        _apply_scale("{{double_round = {double}}}"),
    ),
    Spelling(
        "memref.assume_alignment with no result",
        "%r = memref.assume_alignment",
        "3.5.0",
        None,
        sub(
            rf"({VALUE})\s*=\s*(memref\.assume_alignment\s+({VALUE})\s*,\s*\d+\s*:\s*({TYPE}))",
            r"\2 \1 = memref.cast \3 : \4 to \4",
        ),
    ),
    _without("overflow", "trunci", "3.6.0"),
    Spelling(
        "arith.minimumf, arith.maximumf",
        "math.clampf",
        "3.7.0",
        None,
        each_op(r"math\.clampf", _expand_clamp),
    ),
    Spelling(
        'tosa.apply_scale {rounding_mode = "DOUBLE_ROUND"}',
        "{rounding_mode = DOUBLE_ROUND}",
        "3.7.0",
        None,
        _apply_scale('{{rounding_mode = "{mode}"}}'),
    ),
    _without("exact", "divsi|divui|shrsi|shrui", "3.9.0"),
    _without("nneg", "extui|uitofp|index_castui", "3.11.0"),
    Spelling(
        "hexadecimal i1 constants, a bit an element",
        "a byte an element",
        "3.11.0",
        _repack_booleans(to_bytes=True),
        _repack_booleans(to_bytes=False),
    ),
    Spelling(
        "{fastmath = #arith.fastmath<f>}",
        "fastmath<f>",
        "3.12.0",
        sub(
            rf"(=\s*(?:arith|math)\.\w+\s[^:{{}}\n]*?{VALUE}\s*)\{{fastmath\s*=\s*#arith\.(fastmath<[^>]*>)\}}",
            r"\1\2",
        ),
    ),
    Spelling(
        "memref.alloc() {alignment = 64}",
        "alignment = 64",
        "3.12.0",
        sub(rf"({_ALLOCATION})\{{\s*alignment\s*=\s*(\d+)(?:\s*:\s*i64)?\s*\}}", r"\1alignment = \2"),
        sub(rf"({_ALLOCATION})alignment\s*=\s*(\d+)", r"\1{alignment = \2 : i64}"),
    ),
    Spelling(
        "tosa.apply_scale {double_round} or {rounding_mode}",
        "rounding_mode<DOUBLE_ROUND>",
        "3.13.0",
        _apply_scale("rounding_mode<{mode}>"),
        _apply_scale("{{rounding_mode = {mode}}}"),
    ),
)

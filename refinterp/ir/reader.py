"""`load`: from a file to a `Program`."""

import os
import re
import shlex
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from refinterp.errors import InputError, LimitError
from refinterp.ir import limits
from refinterp.ir.blobs import blob_section, resources_named, split_blobs
from refinterp.ir.convert import convert
from refinterp.ir.dataflow import children
from refinterp.ir.entries import Selection, select_entries
from refinterp.ir.exports import portable_artifact, to_stablehlo
from refinterp.ir.fragile import require_parser_survives
from refinterp.ir.lexical import mask, without_locations
from refinterp.ir.nodes import Location, Operation
from refinterp.ir.parser import ParseError, context_for, parse_module, with_safe_iterators
from refinterp.ir.pasted import without_prose
from refinterp.ir.program import Entry, Program
from refinterp.ir.signatures import NeedsImportError
from refinterp.ir.source import BYTECODE_MAGIC, chunks, decode, holds_code, is_pt2, read_source

_ELIDED = "__elided__"
_LONGEST_QUOTE = 300
_EXECUTABLE = re.compile(r'(?<![#!\w."])("?hal\.executable)(?:(\.variant)|\.source)?[" ]')
_FRONTEND_OP = re.compile(r'= "?(torch|torch_c)\.[\w.]++(?!"[^(])')
_ONNX_OP = re.compile(r'torch\.operator "onnx\.|name = "onnx\.')
_CONVERTERS = {
    "tflite": "pip install tosa-converter-for-tflite; tosa-converter-for-tflite {} --text -o model.mlir",
    "tosa": "pip install tosa-tools; tosa-translate --deserialize {} -o model.mlir",
}


@dataclass(frozen=True)
class _Module:
    root: Operation
    text: str
    notes: tuple[str, ...]
    origin: Location
    written: str | None = None
    is_sharded: bool = False


def load(
    source: str | bytes | os.PathLike[str],
    *,
    resources: str | os.PathLike[str] | None = None,
    name: str | None = None,
) -> Program:
    """Reads a path, `-` for standard input, or MLIR text or bytecode itself.

    `resources` is the whole model, for a dump that names `dense_resource`s and lacks their blobs.
    `name` stands for the source in messages.
    """
    suffix = os.fspath(source).rpartition(".")[2].lower() if isinstance(source, str | os.PathLike) else ""
    if suffix == "onnx":
        from refinterp.ir.onnx.entries import load_file  # `onnx` is slow to import

        return load_file(Path(os.fsdecode(source)))
    if is_pt2(source):
        raise NeedsImportError(f"{os.fsdecode(source)} is a PyTorch model, and has to be imported first")
    if suffix in _CONVERTERS:
        command = _CONVERTERS[suffix].format(shlex.quote(os.fsdecode(source)))
        raise InputError(f"a .{suffix} file is not read; convert it to MLIR first: {command}")
    own_name, text, has_lines = _read_text(source)
    name = name or own_name
    supplied = _read_blobs(resources) if resources is not None else {}
    modules: list[_Module] = []
    skipped: list[InputError] = []
    prose: list[int] = []  # the lines that were left out
    refusal = None  # of the first piece that was nothing but prose
    for chunk in chunks(text):
        origin = Location(name, chunk.first_line if has_lines else None)
        try:
            try:
                modules.append(_read_module(chunk.text, origin, supplied))
            except InputError as error:
                code, lines = without_prose(chunk.text)
                if not lines:
                    raise
                prose += [chunk.first_line + line for line in lines]
                if holds_code(code):
                    modules.append(_read_module(code, origin, supplied))
                refusal = refusal or (None if holds_code(code) else error)
        except InputError as error:
            if not chunk.optional or isinstance(error, LimitError):
                raise error from None
            skipped.append(error)
    if refusal and not modules and not skipped:
        raise refusal
    program = _program(name, modules, skipped)
    return replace(program, notes=(*program.notes, _prose_note(name, prose))) if prose else program


def _prose_note(name: str, lines: list[int]) -> str:
    others = f", and {len(lines) - 1} more up to line {lines[-1]}" if len(lines) > 1 else ""
    return f"{name}: left out what is not IR: line {lines[0]}{others}"


def _read_text(source: str | bytes | os.PathLike[str]) -> tuple[str, str, bool]:
    """The name and the text of `source`, and whether the user can see that text's lines."""
    name, contents = read_source(source)
    if artifact := portable_artifact(contents):
        return name, to_stablehlo(name, artifact), False
    if isinstance(contents, bytes) and contents.startswith(BYTECODE_MAGIC):
        from refinterp.ir.bytecode import to_text  # keeps `subprocess` out of a run on text

        return name, to_text(name, contents), False
    return name, decode(name, contents), True


def _read_blobs(model: str | os.PathLike[str]) -> dict[str, memoryview]:
    name, text, _ = _read_text(model)
    return split_blobs(text, name)[1]


def _read_module(whole: str, origin: Location, supplied: dict[str, memoryview]) -> _Module:
    source, own = split_blobs(whole, origin.file)
    masked = mask(source)
    limits.check_nesting(masked.code, origin)
    if (frontend := _FRONTEND_OP.search(masked.code)) and not _ONNX_OP.search(source):
        advice = "import the model first: iree-compile --compile-to=input"
        raise NeedsImportError(f"{origin.file} is in the {frontend[1]} dialect; {advice}")
    named = resources_named(source) if supplied else set()
    blobs = {key: blob for key, blob in supplied.items() if key in named} | own
    plain_code = _in_an_executable(with_safe_iterators(without_locations(masked.code)))

    def read(code: str, notes: tuple[str, ...]) -> _Module:
        code = _with_elided_resources_apart(code)
        text = source if code == masked.code else masked.restore(code)
        require_parser_survives(code, text)
        parsed = text.encode(errors="replace")
        with context_for(parsed):
            root = convert(parse_module(parsed), parsed, origin, blobs)
        is_unchanged = code == masked.code and len(blobs) == len(own)
        return _Module(root, whole if is_unchanged else text + blob_section(blobs), notes, origin)

    try:
        if "sdy." in plain_code:
            from refinterp.ir.shardings import without_shardings  # slow to import, and seldom needed

            if (code := without_shardings(plain_code)) != plain_code:
                note = f"{origin.file}: left out the `sdy` shardings, so the program is for one device"
                return replace(read(code, (note,)), is_sharded=True)
        try:
            return read(plain_code, ())
        except ParseError:
            from refinterp.ir.spellings import upgrade_code  # slow to import, and seldom needed

            code, rows = upgrade_code(plain_code)
            if not rows:
                raise
            changes = "; ".join(f"{row.old} -> {row.new}" for row in rows)
            module = read(code, (f"{origin.file}: upgraded old spellings: {changes}",))
            return replace(module, written=masked.restore(_with_elided_resources_apart(plain_code)))
    except ParseError as error:
        raise _syntax_error(error, source, origin) from None


def _in_an_executable(code: str) -> str:
    """Passes that work on a variant of an executable print it alone, which MLIR does not read back."""
    first = _EXECUTABLE.search(code) if "hal.executable.variant" in code else None
    if not first or not first[2]:
        return code
    return f"{code[: first.start(1)]}hal.executable @pasted {{ {code[first.start(1) :].rstrip()} }}\n"


def _with_elided_resources_apart(code: str) -> str:
    """MLIR gives every constant that it leaves out of a dump the same name. Each needs its own values."""
    first, *others = code.split(f"<{_ELIDED}>")
    return first + "".join(f"<{_ELIDED}{n if n > 1 else ''}>{rest}" for n, rest in enumerate(others, 1))


def _syntax_error(error: ParseError, source: str, origin: Location) -> InputError:
    message = _shortened(str(error))
    if error.line is None or origin.line is None:
        return InputError(f"{origin.file}: {message}")
    lines = source.split("\n", error.line)
    line = min(error.line, len(lines))
    quote = _shortened(lines[line - 1].strip())
    return InputError(
        f"{origin.file}:{origin.line + line - 1}: {message}" + (f"\n  {quote}" if quote else "")
    )


def _shortened(text: str) -> str:
    shown = text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."
    return "".join(character if character.isprintable() else " " for character in shown)


def _select(module: _Module) -> Selection:
    if "torch.operator" in module.text and any(op.name == "torch.operator" for op in module.root.walk()):
        from refinterp.ir.onnx import torch_text

        return torch_text.select_entries(module.root, module.text)
    return select_entries(module.root, module.text)


def _program(name: str, modules: list[_Module], skipped: list[InputError]) -> Program:
    entries: list[Entry] = []
    others: list[Entry] = []
    idle: list[str] = []
    seen: Counter[str] = Counter()
    for module in modules:
        found = _select(module)
        skipped += found.refusals
        if not found.entries and not found.refusals and any(children(module.root)):
            idle.append(f"{module.origin}: this piece holds no function or dispatch to run")
        for position, entry in enumerate(found.entries + found.others):
            seen[entry.name] += 1
            number = f"#{seen[entry.name]}" if seen[entry.name] > 1 else ""
            named = replace(
                entry, name=entry.name + number, written=module.written, is_sharded=module.is_sharded
            )
            (entries if position < len(found.entries) else others).append(named)
    if not entries:
        raise skipped[0] if skipped else InputError(f"{name} holds no function or dispatch to run")
    notes = [note for module in modules for note in module.notes]
    if (count := seen["main"]) > 1:
        notes.append(f"{name}: @main comes {count} times: `main` is the first, and `main#{count}` the last")
    left_out = tuple(dict.fromkeys(f"skipped {str(error).splitlines()[0]}" for error in (*skipped, *idle)))
    return Program(name, tuple(entries), (*dict.fromkeys(notes), *left_out), tuple(others), left_out)

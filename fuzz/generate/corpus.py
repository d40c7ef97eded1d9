"""Real programs as a source of cases: reading them, and mutating one."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from refinterp.cases.folder import find_cases
from refinterp.errors import InputError, LimitError
from refinterp.interpreter import Settings
from refinterp.ir import load
from refinterp.ir.dataflow import reachable
from refinterp.ir.parser import mlir_context, parse_module
from refinterp.ir.shapes import Slot
from refinterp.ir.shapes.resizing import Resizer
from refinterp.ir.types import ElementType
from refinterp.oracle.inputs import make_inputs
from refinterp.trust.programs import require_inert

from .draw import Draw
from .elements import WEIGHTS, Kind, kind_of
from .features import Feature
from .graph import UndefinedError
from .mutations import made_dynamic, resized, retyped, shapes_in, with_fresh_data
from .printing import Listing
from .sizes import INPUT_SETS, Sizes

_LARGEST_SIZE = 160  # a size above this is always shrunk, if it can be
_LARGEST_TENSOR = 300_000  # elements


def read_corpus(paths: Iterable[Path], on_skip: Callable[[str], None] = lambda _: None) -> tuple[str, ...]:
    """One text for each dispatch or lone function in these files and folders. `on_skip` hears of the rest."""
    texts: list[str] = []
    for path in paths:
        before = len(texts)
        for case in find_cases([path]):
            try:
                texts += _programs(case.program)
            except InputError as error:
                on_skip(f"the corpus leaves out {case.program}: {error}")
        if len(texts) == before:
            raise InputError(f"{path} holds no dispatch or function that can be mutated")
    return tuple(dict.fromkeys(texts))


def _programs(file: Path) -> list[str]:
    """Each is printed afresh, so that mutations meet one layout, and its entry is renamed `main`."""
    program = load(file)
    with mlir_context():
        module = parse_module(program.entries[0].text)
        parts = [op.operation for op in module.body.operations if op.operation.name == "flow.executable"]
        printed = [part.get_asm(use_local_scope=True) for part in parts or [module.operation]]
    texts = []
    for text in printed:
        text = text.partition("{-#")[0].strip() + "\n"
        entries = load(text).entries
        require_inert(text, file.name)
        if len(entries) != 1:
            raise InputError("it holds several functions; give one a file")
        name = re.escape(entries[0].function.attributes["sym_name"])
        texts.append(re.sub(rf'@(?:{name}(?![\w$.-])|"{name}")', "@main", text))
    return texts


def mutate(draw: Draw, original: str, palette: Mapping[ElementType, float], settings: Settings) -> Listing:
    """`original` in other shapes, types and dynamism, as far as it stays valid."""
    sizes, rng = Sizes(draw, Feature.NONE), draw.rng()
    text = with_fresh_data(original, rng)

    def if_valid(candidate: str) -> str:
        with suppress(InputError):
            fresh = with_fresh_data(candidate, rng)
            load(fresh)
            return fresh
        return text

    for size in sorted(_static_sizes(text), reverse=True):
        if size > _LARGEST_SIZE or draw.chance(0.5):
            text = if_valid(resized(text, _changes(text, size, sizes.number(size + size // 2 + 2))))
    for old in (element for element in WEIGHTS if re.search(rf"[x<]{element}[>,]", text)):
        alike = {
            new: weight for new, weight in palette.items() if kind_of(new) is kind_of(old) and new != old
        }
        if alike and kind_of(old) in Kind.NUMBER and (old not in palette or draw.chance(0.3)):
            text = if_valid(retyped(text, old, draw.weighted(alike)))
    if _static_sizes(text) and draw.chance(0.4):
        text = if_valid(made_dynamic(text, draw.choice(_static_sizes(text))))
    if max(map(math.prod, shapes_in(text)), default=0) > _LARGEST_TENSOR:
        raise UndefinedError("its tensors could not be made small")
    try:
        entry = load(text).entry()
        return Listing(
            text, tuple(make_inputs(entry, draw.below(2**31), settings) for _ in range(INPUT_SETS))
        )
    except LimitError:
        raise
    except InputError as error:
        raise UndefinedError(str(error)) from error


def _static_sizes(text: str) -> list[int]:
    return sorted({size for shape in shapes_in(text) for size in shape if size > 1})


def _changes(text: str, old: int, new: int) -> dict[int, int]:
    """`old` becomes `new`, and the sizes that a reshape, a window or padding ties to it follow."""
    entry = load(text).entry()
    functions = [op for op in reachable([entry.function], entry.scopes) if "function_type" in op.attributes]
    resizer = Resizer(max(functions, key=lambda function: len(list(function.walk()))), {}, {})
    # The text is rewritten number by number, and only where it gives a size.
    kept = {slot: resizer.sizes[slot] for slot, least in resizer.choices().items() if not least}
    kept |= {slot: 1 for slot, size in resizer.sizes.items() if size == 1}
    wishes = {slot: new for slot, size in resizer.sizes.items() if size == old and slot.part == "shape"}
    changed = resizer.resized(kept | wishes).shapes
    pairs = (
        (resizer.sizes.get(Slot(v, "shape", n)), size) for v in changed for n, size in enumerate(changed[v])
    )
    return {before: after for before, after in pairs if before and before != after} | {old: new}

"""Shell lines that fail if one call's results are wrong, with no refinterp at hand.

`iree-run-module --expected_output` does it wherever it can. It has one threshold for a whole array, knows no
poison, and compares the bits of all but three float types. Past that, `od` reads one wrong element.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np

from refinterp.backends.expectation import Expectation, Expected, Witness
from refinterp.backends.iree.harness import Invocation
from refinterp.backends.iree.harness.caller import is_widened
from refinterp.backends.iree.harness.invocation import Placement, input_file, output_file
from refinterp.ir.packing import pack, packed_size
from refinterp.ir.types import Array, ComplexType

EXPECTED_FILES = r"expected\d+\.(?:npy|bin)"
_MOST_LISTED = 600  # elements of an array on a command line

# From runtime/src/iree/tooling/comparison.cc. Only recent releases add the relative part.
_THRESHOLDS = {"f16": 1e-3, "f32": 1e-4, "f64": 1e-4}
_RELATIVE = 1e-5


@dataclass(frozen=True)
class Judging:
    flags: tuple[str, ...]  # the function, its inputs, and what to expect or where to write the results
    afterwards: tuple[str, ...] = ()  # shell lines
    files: dict[str, bytes] = field(default_factory=dict)  # besides the inputs
    expects: bool = False  # whether the flags do the judging


def judging(invocation: Invocation, expectation: Expectation, *, literals: bool) -> Judging:
    """With `literals`, small arrays are written into the command."""
    listed = [_literal(array) if literals else None for array in invocation.arguments]
    inputs = [f"--input={text or '@' + input_file(n)}" for n, text in enumerate(listed)]
    # An integer from a .npy file is `si32`, and stays so if it is returned as it is. Any other is `i32`.
    signed = [
        a for a, text in zip(invocation.arguments, listed, strict=True) if not text and a.dtype.kind == "i"
    ]
    slots = dict(_expectable(invocation, expectation.results, signed))
    if expectation.witness:
        slots = dict([pair for pair in slots.items() if _would_show(pair[1][1])][:1])
    call = (f"--function={invocation.function}", *inputs)
    if not slots:
        outputs = (flag for flag in invocation.flags(Path()) if flag.startswith("--output="))
        witness = expectation.witness
        return Judging((*call, *outputs), (_tested(witness, invocation),) if witness else ())
    flags, files = [], {}
    thresholds: dict[str, float] = {}
    for slot in range(len(invocation.results)):
        text = "(ignored)"
        if slot in slots:
            array, expected = slots[slot]
            if not (literals and (text := _literal(array) or "")):
                text, name, data = _as_file(slot, array)
                files[name] = data
            if (type_ := _type(array)) in _THRESHOLDS:
                thresholds[type_] = max(thresholds.get(type_, 0.0), _threshold(expected))
        flags.append(f"--expected_output={text}")
    flags += [f"--expected_{t}_threshold={x:.3g}" for t, x in thresholds.items() if x != _THRESHOLDS[t]]
    return Judging((*call, *flags), files=files, expects=True)


def _expectable(
    invocation: Invocation, results: Sequence[Expected], signed: Sequence[Array]
) -> Iterator[tuple[int, tuple[Array, Expected]]]:
    """The returned arrays on which `--expected_output` fails no correct compiler, each as it is stored."""
    for window, expected in zip(invocation.windows, results, strict=False):
        if window.slot is None or expected.slack is None or window.tiling or is_widened(window.element):
            continue
        slot, data = invocation.results[window.slot], pack(expected.values, window.element)
        if not data or len(data) != math.prod(slot.shape) * slot.dtype.itemsize:
            continue
        array = np.frombuffer(data, slot.dtype).reshape(slot.shape)
        # Releases differ on whether a result says that it is boolean, signed or unsigned.
        is_bits = slot.dtype.kind == "i" and not str(window.element).startswith("s") and not expected.slack
        is_bits &= window.element.width in (2, 4, 8, 16, 32, 64)  # the spare bits of others may be anything
        may_be_an_input = any((one.shape, one.dtype) == (slot.shape, slot.dtype) for one in signed)
        if slot.dtype.kind == "f" or (is_bits and not may_be_an_input):
            yield window.slot, (array, expected)


def _type(array: Array) -> str:
    return f"{array.dtype.kind}{8 * array.itemsize}"


def _miss(expected: Expected) -> float:
    """The least threshold that passes the wrong result. Old releases pass a NaN under any."""
    assert expected.wrong is not None
    with np.errstate(all="ignore"):
        values = expected.values.astype(np.float64)
        misses = np.abs(expected.wrong.astype(np.float64) - values) - _RELATIVE * np.abs(values)
    return float(np.max(misses, where=~np.isnan(misses), initial=0))


def _threshold(expected: Expected) -> float:
    """The tool's own, if that serves."""
    default, needed = _THRESHOLDS[_type(expected.values)], 1.01 * (expected.slack or 0)  # it is rounded
    return (
        default if needed < default and (expected.wrong is None or _miss(expected) > 2 * default) else needed
    )


def _would_show(expected: Expected) -> bool:
    if expected.wrong is None:
        return False
    return _type(expected.values) not in _THRESHOLDS or _miss(expected) > 1.01 * _threshold(expected)


def _shaped(array: Array) -> str:
    return "".join(f"{size}x" for size in array.shape) + _type(array)


def _literal(array: Array) -> str | None:
    """The array as `iree-run-module` reads it from its command line, if that is short and exact."""
    if array.dtype.kind not in "if" or not array.size or not np.isfinite(array).all():
        return None
    values = array.reshape(-1)
    if values.tobytes() == values[:1].tobytes() * values.size:
        values = values[:1]
    numbers = " ".join(str(value).removesuffix(".0") for value in values[: _MOST_LISTED + 1])
    return f"{_shaped(array)}={numbers}" if values.size <= _MOST_LISTED else None


def _as_file(slot: int, array: Array) -> tuple[str, str, bytes]:
    """The flag's value, the file's name, and what it holds."""
    if array.dtype.kind == "i":
        return f"{_shaped(array)}=@expected{slot}.bin", f"expected{slot}.bin", array.tobytes()
    np.save(stream := BytesIO(), array)
    return f"@expected{slot}.npy", f"expected{slot}.npy", stream.getvalue()


def _tested(witness: Witness, invocation: Invocation) -> str:
    """A .npy file ends with its elements, so one is found from the end."""
    window = invocation.windows[witness.result]
    assert window.slot is not None
    slot = invocation.results[window.slot]
    element = window.element.part if isinstance(window.element, ComplexType) else window.element
    parts = 1 + (element is not window.element)
    byte, shift = divmod(
        (_position(window, witness.index) * parts + witness.part) * packed_size((8,), element), 8
    )
    size, from_end = (
        packed_size((1,), element),
        math.prod(slot.shape) * slot.dtype.itemsize - window.offset - byte,
    )
    read = f"$(tail -c {from_end} {output_file(window.slot)} | od -An -N{size} -t{'ud'[size == 8]}{size})"
    if element.width < 8 * size:
        read = f"$(({read} >> {shift} & {(1 << element.width) - 1}))"
    tests = " || ".join(
        f"[ $bits -eq {one.start} ]"
        if one.stop - one.start == 1
        else f"[ $bits -ge {one.start} -a $bits -le {one.stop - 1} ]"
        for one in witness.allowed
    )
    return f"# {witness.words}\nbits={read}; {tests}"


def _position(window: Placement, index: tuple[int, ...]) -> int:
    marked = np.zeros(window.shape, np.bool_)
    marked[index] = True
    return int(np.argmax(window.tiling.tile(marked) if window.tiling else marked))

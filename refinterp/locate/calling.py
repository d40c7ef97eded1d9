"""Calling a compiled model. It is compiled as the user gave it, so there is no harness to do that."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from refinterp.backends.base import Ground, Outcome
from refinterp.backends.iree.harness import Invocation
from refinterp.backends.iree.harness.caller import is_plain, is_widened
from refinterp.backends.iree.observing.tracing import messages_in
from refinterp.backends.iree.runner import Runner
from refinterp.backends.machine import require_space
from refinterp.errors import MachineError
from refinterp.ir.packing import pack, packed_size, unpack
from refinterp.ir.program import Port
from refinterp.ir.types import Array, ElementType, IntType, ShapedType, element_of
from refinterp.locate.model import Model
from refinterp.verdict import Verdict

# An emulator runs a program more than once, in other thread orders. Each run gets the next free log.
_LOGGED = 'n=0; while [ -e "$0.$n" ]; do n=$((n + 1)); done; exec "$@" 2>"$0.$n"'


def call_model(
    runner: Runner, module: Path, model: Model, inputs: Sequence[Array], log: Path | None = None
) -> Outcome:
    """Its arrays pass through the module's folder. Its standard error goes to `log`.0, if that is given."""
    entry, folder = model.entry, module.parent
    elements = [element_of(port.type) for port in entry.results]
    outputs = [
        folder / f"output{n}.{'npy' if is_plain(element) else 'bin'}" for n, element in enumerate(elements)
    ]
    widens = any(op.name.startswith("tosa.") for op in entry.scopes[0].walk())
    for element in (element_of(port.type) for port in entry.inputs):
        if _is_padded(element) and not (widens and is_widened(element)):
            return Outcome.unsupported(Ground.HARNESS, f"iree-run-module cannot pass an {element}")
    flags = [
        *(f"--parameters={file}" for file in model.parameter_flags),
        *(
            f"--input={_argument(port, array, folder / f'input{n}', widens)}"
            for n, (port, array) in enumerate(zip(entry.inputs, inputs, strict=True))
        ),
        *(f"--output=@{path}" for path in outputs),
    ]
    shell = ("/bin/sh", "-c", _LOGGED, str(log)) if log else ()
    prepared = replace(runner, command=(*shell, *runner.command, *flags))
    with _with_its_log(log):
        outcome = prepared.call(Invocation(entry.function.attributes["sym_name"], (), (), ()), module)
    require_space(folder)  # the runtime checks none of its writes
    if outcome.verdict is not None:
        return outcome
    try:
        return replace(outcome, outputs=tuple(map(_result, outputs, elements)))
    except (OSError, ValueError, EOFError) as error:
        return Outcome(verdict=Verdict.CRASH, message=f"iree-run-module gave no proper result: {error}")


@contextmanager
def _with_its_log(log: Path | None) -> Iterator[None]:
    """What the runtime says of the machine is in the log, where the runner does not see it."""
    try:
        yield
    except MachineError as error:
        logs = logs_of(log) if log else []
        raise MachineError(
            "\n".join([str(error), *(messages_in(path) for path in logs[-1:])]).strip()
        ) from None


def logs_of(log: Path) -> list[Path]:
    return sorted(log.parent.glob(f"{log.name}.*"), key=lambda path: int(path.suffix[1:]))


def _is_padded(element: ElementType) -> bool:
    """Whether compiled code gives it more bytes than the runtime does, as with `i24`."""
    return isinstance(element, IntType) and element.width <= 8 * (element.itemsize - 1)


def _argument(port: Port, array: Array, stem: Path, widens: bool) -> str:
    if not isinstance(port.type, ShapedType):
        return str(int(array)) if isinstance(port.type, IntType) else f"{float(array):#.17g}"
    if is_plain(port.type.element) or (widens and is_widened(port.type.element)):
        np.save(stem.with_suffix(".npy"), np.asarray(array, order="C"))
        return f"@{stem}.npy"
    stem.with_suffix(".bin").write_bytes(pack(array, port.type.element))
    return "".join(f"{size}x" for size in array.shape) + f"{port.type.element}=@{stem}.bin"


def _result(path: Path, element: ElementType) -> Array:
    """Raw bytes do not say their shape, so those come back flat."""
    if path.suffix == ".npy":
        array: Array = np.load(path, allow_pickle=False)
        return (
            array.view(element.dtype)
            if array.itemsize == element.dtype.itemsize
            else array.astype(element.dtype)
        )
    data = path.read_bytes()
    return unpack(data, (8 * len(data) // packed_size((8,), element),), element)

"""Finding out whether a backend works here, by running a small program on it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from refinterp.backends.base import Backend, Call, Job, Outcome
from refinterp.backends.choice import Choice
from refinterp.backends.registry import backend_names, is_built_in, resolve
from refinterp.errors import InputError, MachineError
from refinterp.ir import load
from refinterp.ir.types import Array
from refinterp.verdict import Verdict

# Presets that execute somewhere other than their backend's default does.
_OTHER_DEVICES = {"llvm-cpu": ("aarch64", "aarch64-sve", "riscv64"), "tvm": ("vulkan",)}

_MATMUL = """
func.func @main(%a: tensor<3x5xf32>, %b: tensor<5x4xf32>, %c: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %0 = linalg.matmul ins(%a, %b : tensor<3x5xf32>, tensor<5x4xf32>)
                     outs(%c : tensor<3x4xf32>) -> tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}"""


class Status(StrEnum):
    EXECUTES = "executes"
    COMPILES = "compiles only"
    REWRITES = "runs passes"
    MISSING = "missing"
    BROKEN = "broken"


_STATUS: dict[Verdict | None, Status] = {
    Verdict.COMPILED: Status.COMPILES,
    Verdict.UNSUPPORTED: Status.MISSING,
}


@dataclass(frozen=True)
class Probe:
    spec: str
    status: Status
    detail: str  # what executes the code, or else why nothing does and what would change that
    presets: tuple[str, ...] = ()


def specs_to_probe() -> list[str]:
    return [
        spec
        for name in backend_names()
        for spec in (name, *(f"{name}:{preset}" for preset in _OTHER_DEVICES.get(name, ())))
    ]


def probe(spec: str, device: str | None = None) -> Probe:
    try:
        backend = resolve(spec, device=device)
        outcome, expected = try_backend(backend)
    except InputError as error:
        return Probe(spec, Status.BROKEN if isinstance(error, MachineError) else Status.MISSING, str(error))
    except Exception as error:  # a plugin's code can raise anything
        if is_built_in(Choice.parse(spec).name):
            raise
        return Probe(spec, Status.BROKEN, f"its code raised {error!r}")
    presets = tuple(getattr(backend, "presets", ()))
    if outcome.program is not None and not getattr(backend, "last_conversion", None):
        return Probe(spec, Status.REWRITES, getattr(backend, "device", ""), presets)
    if outcome.outputs is None:
        status = _STATUS.get(outcome.verdict, Status.BROKEN)
        return Probe(spec, status, outcome.message.removeprefix("not executed: "), presets)
    if not np.array_equal(outcome.outputs[0], expected):
        return Probe(spec, Status.BROKEN, "it gets a trivial program wrong", presets)
    return Probe(spec, Status.EXECUTES, getattr(backend, "device", ""), presets)


def try_backend(backend: Backend) -> tuple[Outcome, Array]:
    """A run and its right answer, in small integers, which are exact in any order.

    A machine that is in trouble raises `MachineError`.
    """
    if self_test := getattr(backend, "self_test", None):  # a backend that takes no MLIR doubles 1 to 4
        return self_test(), np.array([2, 4, 6, 8])
    a, b, c = (np.arange(m * n, dtype=np.float32).reshape(m, n) for m, n in ((3, 5), (5, 4), (3, 4)))
    ((outcome,),) = backend.execute([Job(load(_MATMUL).entry(), (Call((a, b, c), (c.shape,)),))])
    return outcome, a @ b + c

"""XLA on this CPU, through jaxlib. It takes StableHLO and CHLO. `compiling` runs only in the worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import metadata
from importlib.util import find_spec

import numpy as np

from refinterp.backends.base import Call, Ground, Job, Outcome
from refinterp.backends.choice import Choice
from refinterp.backends.claims import Claims
from refinterp.backends.isolated import Isolated
from refinterp.errors import InputError
from refinterp.ir import load
from refinterp.ir.dataflow import reachable
from refinterp.ir.program import Entry, Form

_DIALECTS = ("stablehlo.", "chlo.", "func.")
# Any other names a function in the process, which a program from a stranger must not be able to call.
_TARGETS = ("Sharding", "LayoutConstraint", "annotate_device_placement", "shape_assertion")
_TARGETS_OF_JAX = ("mhlo.erf", "mhlo.tan", "mhlo.topk")
_DOUBLING = """func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
  %r = stablehlo.add %a, %a : tensor<4xf32>
  return %r : tensor<4xf32>
}"""


@dataclass(frozen=True)
class XlaBackend:
    spec: str
    options: tuple[tuple[str, str], ...]
    accuracy = "xla"
    device = "this CPU, for StableHLO"
    claims = Claims(diagnostics={"UNIMPLEMENTED": "XLA says that its CPU backend does not implement this"})

    def execute(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        from refinterp.backends.xla.compiling import execute  # it imports JAX

        return [
            [Outcome.unsupported(Ground.DECLINED, reason)] * len(job.calls)
            if (reason := _objection(job.entry))
            else execute(job, self.options)
            for job in jobs
        ]


def _objection(entry: Entry) -> str | None:
    if entry.onnx:
        return "XLA takes StableHLO, and no ONNX model"
    if entry.form is not Form.FUNCTION:
        return "XLA takes StableHLO, and no dispatch of IREE's"
    for op in reachable([entry.function], entry.scopes):
        if not op.name.startswith(_DIALECTS):
            return f"XLA takes StableHLO, and {op.name} is none"
        if (target := op.attributes.get("call_target_name")) not in (None, *_TARGETS, *_TARGETS_OF_JAX):
            return f"XLA is not given a custom call to @{target}"
    if any(getattr(port.type, "container", None) != "tensor" for port in (*entry.inputs, *entry.results)):
        return "XLA takes and gives only tensors"
    return None


def _in_process(choice: Choice) -> XlaBackend:
    pairs = (flag.lstrip("-").partition("=") for flag in choice.flags)
    return XlaBackend(choice.spec, tuple((name, value or "true") for name, _, value in pairs))


class _Xla(Isolated):
    takes_stablehlo = True

    @property
    def version(self) -> str:
        return f"XLA of jaxlib {metadata.version('jaxlib')}"

    def self_test(self) -> Outcome:
        call = Call((np.arange(1, 5, dtype=np.float32),), ((4,),))
        return self.execute([Job(load(_DOUBLING).entry(), (call,))])[0][0]


@lru_cache(maxsize=4)  # its worker takes seconds to import JAX, and a campaign asks again for each batch
def create(choice: Choice) -> Isolated:
    choice.require_preset([])
    if choice.toolchain or choice.device:
        raise InputError("xla runs the installed jaxlib on the CPU, so it takes no toolchain and no --device")
    if find_spec("jax") is None:
        raise InputError("xla needs JAX; run: pip install jax")
    return _Xla(_in_process, choice)

"""From a SPEC to a backend: ours, or one that another package adds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

from refinterp.backends.base import Backend
from refinterp.backends.choice import Choice
from refinterp.backends.process import DEFAULT_LIMITS, Limits
from refinterp.errors import InputError

ENTRY_POINT_GROUP = "refinterp.backends"

# Each is imported when it is first asked for. One that computes in Python gives an `Isolated`.
_BUILT_IN = {
    "llvm-cpu": "refinterp.backends.iree.cpu:create",
    "vmvx": "refinterp.backends.iree.vmvx:create",
    "vulkan": "refinterp.backends.iree.vulkan:create",
    "cuda": "refinterp.backends.iree.gpu:create_cuda",
    "hip": "refinterp.backends.iree.gpu:create_hip",
    "metal": "refinterp.backends.iree.gpu:create_metal",
    "ptx": "refinterp.backends.iree.ptx:create",
    "passes": "refinterp.backends.iree.passes:create",
    "onnxruntime": "refinterp.backends.onnxruntime:create",
    "tvm": "refinterp.backends.tvm:create",
    "xla": "refinterp.backends.xla:create",
    "opt": "refinterp.backends.mlir.opt:create",
    "mlir": "refinterp.backends.mlir.executed:create",
    "cmd": "refinterp.backends.cmd:create",
}


def resolve(
    spec: str, *, flags: Sequence[str] = (), device: str | None = None, limits: Limits = DEFAULT_LIMITS
) -> Backend:
    """The backend that `NAME[:PRESET][@TOOLCHAIN]` names. What it probes is remembered, so this is cheap."""
    return create(replace(Choice.parse(spec), flags=tuple(flags), device=device, limits=limits))


def create(choice: Choice) -> Backend:
    if choice.name in _BUILT_IN:
        return _call_factory(_BUILT_IN[choice.name], choice)
    if choice.name not in (plugins := _plugins()):
        raise InputError(f"unknown backend {choice.name!r}; choose from: {', '.join(backend_names())}")
    from refinterp.backends.isolated import Isolated  # slow to import, and seldom needed

    return Isolated(partial(_call_factory, plugins[choice.name]), choice)


def is_irees(name: str) -> bool:
    """Whether `iree-compile` compiles for that backend."""
    return _BUILT_IN.get(name, "").startswith("refinterp.backends.iree.")


def is_built_in(name: str) -> bool:
    return name in _BUILT_IN


def backend_names() -> list[str]:
    return list(_BUILT_IN | _plugins())


def _plugins() -> dict[str, str]:
    from importlib.metadata import entry_points  # slow to import, and no built-in backend needs it

    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINT_GROUP)}


def _call_factory(reference: str, choice: Choice) -> Backend:
    try:
        factory: Callable[[Choice], Backend] = resolve_name(reference)
    except Exception as error:  # importing a plugin runs its code, which can raise anything
        raise InputError(f"cannot load backend {choice.name} from {reference}: {error}") from error
    return factory(choice)

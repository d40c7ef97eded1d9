"""A toolchain: an `iree-compile` and the `iree-run-module` that runs its output."""

import os
import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

from refinterp.backends.iree.releases import RELEASES, install_release, is_release, release_folder
from refinterp.backends.machine import require_sound
from refinterp.backends.process import Limits, run
from refinterp.errors import InputError

BUNDLED = RELEASES[-1]  # the release that this package depends on

_BUILD_FOLDERS = (".", "tools", "bin")
_WHEEL_FOLDERS = ("compiler/_mlir_libs", "_runtime_libs", "runtime")  # the last: before autumn 2023
_PYTHON_FOLDERS = ("../..", "compiler/bindings/python")  # of a wheel and of a build, from above the tools
_PROBE_LIMITS = Limits(seconds=10)


@dataclass(frozen=True)
class Toolchain:
    compiler: Path
    runner: Path
    release: str  # whose IR spellings it reads
    is_published: bool = True  # whether it is that release itself, and not a build in a folder

    @property
    def onnx_importer(self) -> Path | None:
        """The folder of its Python package, if that has an ONNX importer and was built for this Python."""
        for place in _PYTHON_FOLDERS:
            package = (self.compiler.parent.parent / place).resolve() / "iree/compiler"
            fits = any((package / f"_mlir_libs/_mlir{suffix}").is_file() for suffix in EXTENSION_SUFFIXES)
            if fits and (package / "extras/onnx_importer.py").is_file() and self != _bundled():
                return package.parent.parent
        return None

    @property
    def version(self) -> str:
        """A build that does not state its release is taken for the newest, which it may not be."""
        return f"{'' if self.is_published else 'A local build, treated as '}IREE `{self.release}`"

    @cached_property
    def options(self) -> frozenset[str]:
        """The compiler's flags, each as `--name`. A build that will not say is taken to have today's."""
        listed = run([self.compiler, "--help-hidden"], _PROBE_LIMITS)
        require_sound(self.compiler, listed)
        names = frozenset(re.findall(r"^\s+(--[\w-]+)", listed.output, re.MULTILINE))
        if any(name.startswith("--iree-hal-") for name in names) or self == find_toolchain(None):
            return names
        return find_toolchain(None).options


def find_toolchain(name: str | None) -> Toolchain:
    """The toolchain after a SPEC's `@`: a release, installed if need be, or a folder. `None` is our own."""
    if name is None or name == BUNDLED:
        return _bundled()
    if is_release(name):
        return _from_wheels(install_release(name) / "iree", name)
    folder = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's own raises for an unknown user)
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's own raises for an overlong name)
        raise InputError(
            f"unknown toolchain {name!r}: it is neither a folder nor a release\n"
            f"known releases: {', '.join(RELEASES)}"
        )
    compiler, runner = _tools(folder, _BUILD_FOLDERS)
    return _from_build(compiler, runner, compiler.stat().st_mtime_ns)


def is_installed(release: str) -> bool:
    return release == BUNDLED or release_folder(release).is_dir()


@cache
def _bundled() -> Toolchain:
    package = find_spec("iree")
    folders = package.submodule_search_locations if package else None
    places = tuple(f"{folder}/{place}" for folder in folders or () for place in _WHEEL_FOLDERS)
    return Toolchain(*_tools(Path("iree"), places), BUNDLED)


@cache
def _from_wheels(package: Path, release: str) -> Toolchain:
    return Toolchain(*_tools(package, _WHEEL_FOLDERS), release)


@lru_cache(maxsize=16)
def _from_build(compiler: Path, runner: Path, _modified: int) -> Toolchain:
    # A build from source says "(unknown)", and is most likely of today's sources.
    stated = re.search(r"IREE compiler version ([\d.]+)", run([compiler, "--version"], _PROBE_LIMITS).output)
    release = stated[1].rstrip(".") if stated else ""
    return Toolchain(compiler, runner, release if is_release(release) else BUNDLED, is_published=False)


def _tools(folder: Path, places: tuple[str, ...]) -> tuple[Path, Path]:
    def find(tool: str) -> Path:
        for place in places:
            if (path := folder / place / tool).is_file():
                if not os.access(path, os.X_OK):
                    raise InputError(f"{path} is not executable")
                return path
        raise InputError(f"{folder} holds no {tool} (looked in: {', '.join(places)})")

    return find("iree-compile"), find("iree-run-module")

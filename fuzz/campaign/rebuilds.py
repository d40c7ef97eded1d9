"""A gate must not pass a new build on the cases that an earlier one in its folder passed."""

from contextlib import suppress
from pathlib import Path

from refinterp.backends import Choice, resolve
from refinterp.backends.iree.releases import is_release
from refinterp.backends.iree.toolchains import find_toolchain
from refinterp.backends.mlir.opt import OptBackend
from refinterp.backends.registry import is_irees
from refinterp.errors import InputError

from .records import Series
from .schema import DATABASE
from .snapshot import read_snapshot


def require_same_builds(folder: Path, series: Series) -> None:
    """Call it before the store is opened for writing, since it goes by the time of the last write."""
    if not (folder / DATABASE).is_file():
        return
    written, checked = (folder / DATABASE).stat().st_mtime_ns, read_snapshot(folder).verdicts
    for spec in series.specs:
        for tool in _built_tools(spec) if spec in checked else ():
            if tool.stat().st_mtime_ns > written:
                raise InputError(
                    f"{tool} has changed since the cases in {folder} were checked, and --cases would count "
                    "them for the new build; give a new folder"
                )


def _built_tools(spec: str) -> tuple[Path, ...]:
    choice = Choice.parse(spec)
    if choice.toolchain is None or is_release(choice.toolchain):
        return ()
    with suppress(InputError):  # only the workers of a cluster need have it
        if is_irees(choice.name):
            toolchain = find_toolchain(choice.toolchain)
            return toolchain.compiler, toolchain.runner
        if isinstance(backend := resolve(spec), OptBackend):
            return (backend.tool.path,)
    return ()

"""`--known`: the causes that have been seen before, by the names of the folders that hold them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from refinterp.cases.folder import META, Case, find_cases, read_case
from refinterp.errors import InputError

from ..reduce import Signature
from .records import Known, Saved, Series
from .schema import DATABASE
from .snapshot import read_snapshot

OTHER_SIGNATURES = "other_signatures"  # a key of case.json, which is kept by hand


@dataclass(frozen=True)
class Unsigned:
    """A known case whose cause has to be learnt by running it."""

    name: str
    case: Saved
    backend: str | None  # that of its signature, if 0.1.0 gave it one


def read_known(paths: Iterable[Path], series: Series) -> tuple[Known, list[Unsigned]]:
    """Each path is a campaign folder, or a tree of case folders."""
    rows, unsigned = [], []
    for name, signatures, folder in (row for path in paths for row in _rows(path)):
        rows += [(name, signature) for signature in signatures if signature.blamed]
        if not signatures:
            unsigned.append(Unsigned(name, _allowed(folder, series), None))
        elif not signatures[0].blamed:
            with suppress(InputError):  # 0.1.0 did not run it, and so took it whatever its state
                unsigned.append(Unsigned(name, _allowed(folder, series), signatures[0].backend))
    return Known(tuple(rows)), unsigned


def _rows(path: Path) -> Iterator[tuple[str, list[Signature], Case | Path]]:
    if (path / DATABASE).is_file():
        snapshot = read_snapshot(path)
        for finding in snapshot.findings:
            name = f"{path.resolve().name}/{finding.id}"
            yield name, [finding.signature, *finding.variants], snapshot.case_folder(finding)
    # On the first night nothing is known yet, and the folder may hold a .gitkeep or a README.
    elif not path.is_dir() or any(path.rglob("*.mlir*")) or any(path.rglob("*.onnx")):
        for case in find_cases([path]):
            yield str(case.meta.get("same_cause_as") or case.path.resolve().name), signatures_of(case), case


def signatures_of(case: Case) -> list[Signature]:
    """All that a case folder stores. Another program may have used the key `signature` for its own ends."""
    try:
        own = [Signature.decode(case.meta["signature"])]
    except (KeyError, TypeError, ValueError):
        return []
    try:
        return own + [Signature.decode(other) for other in case.meta.get(OTHER_SIGNATURES, ())]
    except (TypeError, ValueError) as error:
        raise InputError(f'{case.path / META}: "{OTHER_SIGNATURES}" must list signatures: {error}') from None


def _allowed(folder: Case | Path, series: Series) -> Saved:
    case = read_case(folder) if isinstance(folder, Path) else folder
    saved = Saved.read(case)
    series.require_allowed(case.path, None, saved.flags)
    return saved

"""report.html: one page with no script and no outside resource."""

import itertools
import os
from pathlib import Path

from refinterp.cases.output import OutputFile
from refinterp.pages import render
from refinterp.verdict import Verdict

from ..campaign.snapshot import Snapshot, Stage, Total
from . import charts
from .words import counted, duration

PAGE = "report.html"


def require_room_for_page(folder: Path) -> None:
    if not _is_unsealed_page(folder / PAGE):
        OutputFile(folder / PAGE, named=False).claim()


def _is_unsealed_page(path: Path) -> bool:
    """As 0.1.0 wrote it. Nothing tells whether the user has edited it since, so it is kept."""
    text = path.read_bytes().rstrip() if path.is_file() and not path.is_symlink() else b""
    return b">refinterp campaign<" in text and text.endswith(b">refinterp 0.1.0</footer>\n</body>\n</html>")


def write_page(snapshot: Snapshot, path: Path | None = None) -> Path:
    page = render(
        Path(__file__).with_name("page.jinja"),
        {"counted": counted, "duration": duration, "number": "{:,}".format},
        campaign=snapshot,
        name=snapshot.folder.resolve().name,
        charts=charts,
        Stage=Stage,
        Total=Total,
        Verdict=Verdict,
    )
    owned = OutputFile(path or snapshot.folder / PAGE, named=path is not None)
    if _is_unsealed_page(owned.path):
        names = (owned.path.with_stem(f"{owned.path.stem}-earlier-{number}") for number in itertools.count(1))
        owned.path.rename(next(name for name in names if not os.path.lexists(name)))
    owned.claim().write(page.encode(errors="replace"))
    return owned.path

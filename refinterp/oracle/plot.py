"""Error maps as a PNG or SVG file."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from refinterp.cases.output import OutputFile, Reads
from refinterp.errors import InputError
from refinterp.oracle.comparison import Comparison
from refinterp.oracle.errormap import error_map
from refinterp.pages import render
from refinterp.terminal import printable

MAX_PANELS = 8


def claim_plot(path: Path, reads: Reads) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{path}: a plot's name must end in .png or .svg")
    OutputFile(path).claim(reads)


def save_plot(path: Path, panels: Sequence[tuple[str, Comparison]]) -> None:
    """One titled map a result. Where there are many, those with the most wrong elements."""
    worst = sorted((panel for panel in panels if panel[1].expected.size), key=lambda p: -p[1].wrong_count)
    shown = [(_heading(title, one), error_map(one, limit=256)) for title, one in worst[:MAX_PANELS]]
    picture = render(Path(__file__).with_name("plot.jinja"), {}, panels=shown)
    OutputFile(path).write(
        _png(picture) if path.suffix.lower() == ".png" else picture.encode(errors="replace")
    )


def _heading(title: str, comparison: Comparison) -> list[str]:
    count = f"{comparison.name}: {comparison.wrong_count} of {comparison.expected.size} elements wrong"
    if comparison.landing and not comparison.landing.verdict.passed:
        count = f"{comparison.name}: {comparison.landing}"
    found = textwrap.wrap("; ".join([count, *comparison.patterns]), width=115, max_lines=2)
    return [printable(line) for line in (title, *found)]


def _png(picture: str) -> bytes:
    from font_roboto import Roboto  # a container may have no font of its own
    from resvg_py import svg_to_bytes

    return bytes(svg_to_bytes(picture, font_files=[Roboto], skip_system_fonts=True))

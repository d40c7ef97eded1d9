"""Error maps as a PNG or SVG file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from refinterp.cases.output import OutputFile, Reads
from refinterp.errors import InputError
from refinterp.oracle.comparison import Comparison
from refinterp.oracle.errormap import COLORS, LABELS, Cell, error_map

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS = 8


def claim_plot(path: Path, reads: Reads) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"{path}: a plot's name must end in .png or .svg")
    OutputFile(path).claim(reads)


def save_plot(path: Path, panels: Sequence[tuple[str, Comparison]]) -> None:
    """One titled map a result. Where there are many, those with the most wrong elements."""
    # matplotlib takes longer to import than most checks take to run.
    from matplotlib import style

    # It reads a `matplotlibrc` in the current folder, which can have it start LaTeX.
    with style.context("default"), OutputFile(path).writing() as draft:
        _figure(panels).savefig(draft, format=path.suffix[1:].lower(), dpi=110)


def _figure(panels: Sequence[tuple[str, Comparison]]) -> "Figure":
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator

    shown = [panel for panel in panels if panel[1].expected.size]
    shown = sorted(shown, key=lambda panel: -panel[1].wrong_count)[:MAX_PANELS]
    figure = Figure(figsize=(9, 0.6 + 4 * max(1, len(shown))), layout="constrained")
    colors = ListedColormap([COLORS[cell] for cell in Cell])
    for position, (title, comparison) in enumerate(shown, 1):
        picture = error_map(comparison, limit=256)
        height, width = picture.extent
        axes = figure.add_subplot(len(shown), 1, position)
        axes.imshow(
            picture.cells,
            cmap=colors,
            vmin=-0.5,
            vmax=len(Cell) - 0.5,
            aspect="auto",
            interpolation="nearest",
            extent=(-0.5, width - 0.5, height - 0.5, -0.5),
        )
        count = f"{comparison.name}: {comparison.wrong_count} of {comparison.expected.size} elements wrong"
        lines = [title, "; ".join([count, *comparison.patterns])]
        axes.set_title("\n".join(lines), loc="left", fontsize=10, parse_math=False)  # names hold `$`
        axes.set(xlabel=picture.columns, ylabel=picture.rows)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 8], min_n_ticks=1))
    if not shown:
        figure.text(0.5, 0.5, "no outputs to draw", ha="center")
    legend = [Patch(facecolor=COLORS[cell], edgecolor="gray", label=LABELS[cell]) for cell in Cell]
    figure.legend(handles=legend, loc="outside lower center", ncols=len(Cell), frameon=False, fontsize=9)
    return figure

"""`refinterp report`."""

from pathlib import Path

import click

from refinterp.cli.options import PATH, json_option, print_json

from ..campaign.snapshot import read_snapshot
from ..report.page import write_page


@click.command("report")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--output", type=PATH, metavar="FILE", help="Write the page here instead, as when DIR is read-only."
)
@json_option
def command(folder: Path, output: Path | None, as_json: bool) -> None:
    """Write DIR/report.html: a campaign's findings, progress and coverage on one self-contained page."""
    snapshot = read_snapshot(folder)
    page = write_page(snapshot, output)
    if as_json:
        print_json({"report": str(page), **snapshot.to_json()})
    else:
        click.echo(page)

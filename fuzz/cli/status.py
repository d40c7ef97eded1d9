"""`refinterp status`."""

import sys
from pathlib import Path

import click

from refinterp.cli.options import PATH, json_option, print_json

from ..campaign.snapshot import Snapshot, read_snapshot
from ..report.terminal import Terminal, summary

_LOG_WIDTH = 240


@click.command("status")
@click.argument("folder", metavar="DIR", type=PATH)
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Show what a campaign has checked and found, even while it runs."""
    show(read_snapshot(folder), as_json)


def show(snapshot: Snapshot, as_json: bool) -> None:
    if as_json:
        print_json(snapshot.to_json())
    else:
        # A log has no width of its own, and a name that is folded cannot be searched for.
        Terminal(width=None if sys.stdout.isatty() else _LOG_WIDTH).print(summary(snapshot))

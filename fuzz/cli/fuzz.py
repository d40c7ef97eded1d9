"""`refinterp fuzz`."""

import math
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from refinterp.backends.workers import usable_cores
from refinterp.cases.folder import DEFAULT_BACKEND
from refinterp.cli import Signalled, handling
from refinterp.cli import options as shared
from refinterp.cli.duration import Duration
from refinterp.errors import InputError
from refinterp.verdict import Verdict

from ..campaign.executors import Cluster, Executor, LocalPool
from ..campaign.known import read_known
from ..campaign.loop import Campaign, Goal, Pulse, probe
from ..campaign.rebuilds import require_same_builds
from ..campaign.recognition import ask_baseline, learn_causes
from ..campaign.records import Machine, Series
from ..campaign.snapshot import Snapshot
from ..campaign.store import Store, open_store
from ..generate import Options, read_corpus
from ..report.page import require_room_for_page, write_page
from ..report.terminal import Log, Screen, Terminal
from .generate import corpus_option, only_option
from .status import show


@click.command("fuzz")
@click.argument("folder", metavar="DIR", type=shared.PATH)
@shared.backends_option
@shared.flags_option
@click.option("--time", "seconds", type=Duration(), help="Stop this run after so long, such as 8h or 1h30m.")
@click.option(
    "--cases", type=click.IntRange(0, 2**60), metavar="N", help="Stop at N cases, earlier runs included."
)
@shared.seed_option
@only_option
@corpus_option
@click.option(
    "--workers", type=click.IntRange(1, 4096), metavar="N", help="Local workers (default: one a core)."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option(
    "--known",
    "known_paths",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    metavar="DIR",
    help="A campaign, or a tree of case folders, whose findings do not count towards the exit status.",
)
@shared.baseline_option
@shared.device_option
@shared.timeout_option
@shared.max_memory_option
@shared.max_steps_option
@shared.json_option
def command(
    folder: Path,
    specs: tuple[str, ...],
    flags: tuple[str, ...],
    seconds: float | None,
    cases: int | None,
    seed: int,
    only: tuple[str, ...],
    corpus: tuple[Path, ...],
    workers: int | None,
    scheduler: str | None,
    known_paths: tuple[Path, ...],
    baseline: str | None,
    device: str | None,
    timeout: float | None,
    max_memory: int | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Check random programs, and keep one reduced case in DIR for each bug found.

    The same command resumes. It exits 1 if DIR holds findings that are not known.
    """
    if workers and scheduler is not None:
        raise InputError("give --workers or --scheduler, not both: a cluster has its own workers")
    options = Options(only=only, corpus=read_corpus(corpus, shared.note))
    series = Series(seed, tuple(dict.fromkeys(specs or [DEFAULT_BACKEND])), flags, options)
    machine = Machine(device, timeout, shared.limited_settings(max_memory, max_steps), baseline)
    known, unsigned = read_known(known_paths, series)
    require_room_for_page(folder)
    if baseline and cases:
        require_same_builds(folder, series)
    executor: Executor = LocalPool(workers or usable_cores()) if scheduler is None else Cluster(scheduler)
    with _deferred_signals() as heed, closing(executor):
        if not executor.slots():
            shared.note(f"waiting for a worker to join {scheduler}")
        probe(executor, series, machine, heed)
        with open_store(folder) as store:
            try:
                store.use_known(known)
                ask_baseline(store, executor, series, machine, heed)
                _run(store, executor, series, machine, Goal(cases, seconds or math.inf), heed)
                learn_causes(store, unsigned, executor, machine, heed)
                status = None
            except Signalled as signalled:
                status = signalled.status
                shared.note("interrupted; the same command resumes")
            store.record_end()
            snapshot = store.snapshot()
            write_page(snapshot)
    show(snapshot, as_json)
    sys.exit(status or _exit_status(snapshot))


def _run(
    store: Store, executor: Executor, series: Series, machine: Machine, goal: Goal, heed: Callable[[], None]
) -> None:
    campaign = Campaign(store, executor, series, machine, goal)
    if len(store.snapshot().series) > 1:
        shared.note("this folder also holds cases of other seeds or settings; the findings are shared")
    console = Terminal(stderr=True)
    with closing((Screen if console.is_interactive else Log)(console, store, goal)) as display:

        def tick(pulse: Pulse) -> None:
            heed()
            display.update(pulse)

        campaign.run(tick)
    shared.notes(f"not reduced further: {reason}" for reason in campaign.left_alone)


@contextmanager
def _deferred_signals() -> Iterator[Callable[[], None]]:
    """Hold Ctrl-C and SIGTERM back until the function that this gives is called, at a moment that suits."""
    received: list[int] = []

    def heed() -> None:
        if received:
            raise Signalled(received[0])

    with handling((signal.SIGINT, signal.SIGTERM), received.append):
        yield heed


def _exit_status(snapshot: Snapshot) -> int:
    if not all(finding.known for finding in snapshot.findings):
        return Verdict.MISMATCH.exit_status
    decided = any(v.passed or v.failed for counts in snapshot.verdicts.values() for v in counts)
    undecided = snapshot.waiting or (snapshot.cases and not decided)
    return (Verdict.INCONCLUSIVE if undecided else Verdict.EXACT).exit_status

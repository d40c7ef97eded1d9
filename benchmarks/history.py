"""The CPU time that a default campaign on a bad release needs to hit each of some past bugs.

    python benchmarks/history.py CASES --out DIR [--seed N] [--minutes 30] [--case NAME]...

CASES holds a case folder for each bug. Its case.json lists the `bad` and `good` releases, as `refinterp
bisect --json` does. The campaign is told only the backend, the flags and the release.

A wrong result counts as that bug if it has all the traits of the reduced case, and the same history: it
changes between right and wrong at every release at which the case does.
"""

import argparse
import json
import queue
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from refinterp_fuzz.campaign.executors import LocalPool
from refinterp_fuzz.campaign.loop import Campaign, Goal
from refinterp_fuzz.campaign.records import Machine, Series, Tally
from refinterp_fuzz.campaign.store import open_store
from refinterp_fuzz.generate import generate_case
from refinterp_fuzz.reduce import reduce_case

from refinterp import load
from refinterp.backends import resolve
from refinterp.backends.iree.releases import RELEASES
from refinterp.cases.arrays import bind_inputs, read_arrays
from refinterp.cases.folder import META, read_case, write_case
from refinterp.checking import Request, check_all
from refinterp.verdict import Verdict


@dataclass(frozen=True)
class Bug:
    folder: Path
    backend: str
    flags: tuple[str, ...]
    bad: tuple[str, ...]  # oldest first
    good: tuple[str, ...]

    @classmethod
    def read(cls, folder):
        meta = json.loads((folder / META).read_text(encoding="utf-8"))
        bad, good = (tuple(sorted(meta[key], key=RELEASES.index)) for key in ("bad", "good"))
        return cls(folder, meta["backend"], tuple(meta.get("flags", ())), bad, good)

    def cause(self, release):
        """The signature that a campaign would give it."""
        case = read_case(self.folder)
        entry = load(case.program).entry(case.function)
        inputs, _ = bind_inputs(entry, read_arrays(case.inputs), case.inputs.name)
        return reduce_case(entry, [inputs], f"{self.backend}@{release}", self.flags, budget_s=30).signature

    def shares_history_with(self, case):
        def verdict(release):
            backend = resolve(f"{self.backend}@{release}", flags=self.flags)
            return check_all([Request(case.entry, case.input_sets)], backend)[0].verdict

        def agrees(release, strictly):
            found = verdict(release)
            wrong, right = found is Verdict.MISMATCH, found.passed
            same, opposite = (wrong, right) if release in self.bad else (right, wrong)
            return same if strictly else not opposite

        history = sorted(self.bad + self.good, key=RELEASES.index)
        changes = [pair for pair in pairwise(history) if (pair[0] in self.bad) != (pair[1] in self.bad)]
        # An older release may refuse the program for reasons of its own.
        return all(agrees(release, pair == changes[-1]) for pair in changes[::-1] for release in pair[::-1])


def campaigns(bugs):
    """A release, and the bugs that it has. As few campaigns as will do, on the newest releases that will."""
    while bugs:
        sharing = defaultdict(list)
        for bug in bugs:
            for release in bug.bad:
                sharing[bug.backend, bug.flags, release].append(bug)
        best = max(sharing, key=lambda key: (len(sharing[key]), RELEASES.index(key[2])))
        yield best[2], sharing[best]
        bugs = [bug for bug in bugs if bug not in sharing[best]]


class WatchedPool(LocalPool):
    """One worker, whose replies can be read beside the campaign."""

    def __init__(self):
        super().__init__(1)
        self.replies = queue.SimpleQueue()

    def submit(self, unit):
        future = super().submit(unit)
        future.add_done_callback(lambda done: self.replies.put(done.result()))
        return future


class Hunt:
    def __init__(self, release, bugs, arguments):
        self.release, self.out, self.limit = release, arguments.out, 60 * arguments.minutes
        self.series = Series(arguments.seed, (f"{bugs[0].backend}@{release}",), bugs[0].flags)
        self.missing = {bug: bug.cause(release) for bug in bugs}
        self.pool, self.cpu = WatchedPool(), 0.0

    def run(self):
        folder = self.out / f"campaign-{next(iter(self.missing)).folder.name}"
        with closing(self.pool), open_store(folder) as store, suppress(StopIteration):
            Campaign(store, self.pool, self.series, Machine(), Goal()).run(self.watch)
        for bug, cause in self.missing.items():
            self.say(bug, f"missed in {self.cpu / 60:.1f} CPU min", cause)

    def watch(self, _):
        while not self.pool.replies.empty():
            reply = self.pool.replies.get()
            self.cpu += reply.cpu  # reductions too, and all of a hit's own batch
            for hit in reply.value.hits if isinstance(reply.value, Tally) and self.cpu <= self.limit else ():
                self.identify(hit)
        if not self.missing or self.cpu > self.limit:
            raise StopIteration

    def identify(self, hit):
        case = generate_case(self.series.seed, hit.index)
        for bug, cause in list(self.missing.items()):
            if cause.explains(hit.signature) and bug.shares_history_with(case):
                del self.missing[bug]
                self.say(bug, f"hit after {self.cpu / 60:.1f} CPU min, by case {hit.index}", cause)
                meta = {"backend": self.series.specs[0], "flags": list(bug.flags)}
                write_case(self.out / bug.folder.name, case.text, case.input_sets[0], meta=meta)

    def say(self, bug, outcome, cause):
        print(f"{bug.folder.name:30} {self.series.specs[0]:24} {outcome}  ({cause.cause})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", type=Path, metavar="CASES")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, for the campaigns and hits")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=30, help="of CPU time, for each campaign")
    parser.add_argument("--case", action="append", metavar="NAME", help="only these folders of CASES")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists, and a resumed campaign would not start from nothing")
    folders = sorted(path.parent for path in arguments.cases.glob(f"*/{META}"))
    bugs = [Bug.read(folder) for folder in folders if folder.name in (arguments.case or [folder.name])]
    for release, sharing in campaigns(bugs):
        Hunt(release, sharing, arguments).run()


if __name__ == "__main__":
    main()

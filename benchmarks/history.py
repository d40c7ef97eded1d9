"""The CPU time that a default campaign on a bad release needs to hit each of some past bugs.

    python benchmarks/history.py CASES --out DIR [--seed N] [--minutes 30] [--case NAME]...

CASES holds a case folder for each reported program. Its case.json lists the `bad` and `good` releases, as
`refinterp bisect --json` does, and programs with the same `source` show one bug. The campaign is told only
the backend, the flags and the release.

A wrong result counts as that bug if it has the reported program's `tensor` ops and reductions, turns right at
the same release, and is blamed on the same pass. If blame names no pass for it, it must instead change
between right and wrong at every release at which the reported program does.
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
from refinterp_fuzz.campaign.loop import Campaign, Goal, reply_of
from refinterp_fuzz.campaign.records import Machine, Saved, Series, Tally
from refinterp_fuzz.campaign.store import open_store
from refinterp_fuzz.reduce import signature_of
from refinterp_fuzz.reduce.guilt import blame_for_signature
from refinterp_fuzz.reduce.ops import REDUCTION, ops_of

from refinterp.backends import resolve
from refinterp.backends.choice import FlagError
from refinterp.backends.iree.releases import RELEASES
from refinterp.cases.folder import META, read_case, write_case
from refinterp.checking import check_all
from refinterp.oracle.reference import DEFAULT_SETTINGS
from refinterp.verdict import Verdict


def opened(case):
    return case.open(DEFAULT_SETTINGS)


def guilty_pass(case, spec):
    backend = resolve(spec, flags=case.flags)
    [check] = check_all([opened(case)], backend)
    return signature_of(check, blame_for_signature(check, backend)).pass_


@dataclass(frozen=True)
class Bug:
    name: str
    source: str
    case: Saved
    backend: str
    bad: tuple[str, ...]  # oldest first
    good: tuple[str, ...]

    @classmethod
    def read(cls, folder):
        meta = json.loads((folder / META).read_text(encoding="utf-8"))
        bad, good = (tuple(sorted(meta[key], key=RELEASES.index)) for key in ("bad", "good"))
        source = meta.get("source", folder.name)
        return cls(folder.name, source, Saved.read(read_case(folder)), meta["backend"], bad, good)

    def shares_ops_with(self, case):
        ops = {op for op in ops_of(opened(self.case).entry) if op.startswith("tensor.") or op == REDUCTION}
        return ops <= ops_of(opened(case).entry)

    def shares_history_with(self, case, *, whole):
        def agrees(release, strictly):
            try:
                backend = resolve(f"{self.backend}@{release}", flags=case.flags)
                found = check_all([opened(case)], backend)[0].verdict
            except FlagError:
                return not strictly
            wrong, right = found is Verdict.MISMATCH, found.passed
            same, opposite = (wrong, right) if release in self.bad else (right, wrong)
            return same if strictly else not opposite

        history = sorted(self.bad + self.good, key=RELEASES.index)
        changes = [pair for pair in pairwise(history) if (pair[0] in self.bad) != (pair[1] in self.bad)]
        changes = changes if whole else changes[-1:]
        # An older release may refuse the program for reasons of its own.
        return all(agrees(release, pair == changes[-1]) for pair in changes[::-1] for release in pair[::-1])


def campaigns(bugs):
    """A release, and the bugs that it has. As few campaigns as will do, on the newest releases that will."""
    while bugs:
        sharing = defaultdict(list)
        for bug in bugs:
            for release in bug.bad:
                sharing[bug.backend, bug.case.flags, release].append(bug)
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
        future.add_done_callback(self.replies.put)
        return future


class Hunt:
    def __init__(self, release, bugs, arguments):
        self.spec, self.out, self.limit = (
            f"{bugs[0].backend}@{release}",
            arguments.out,
            60 * arguments.minutes,
        )
        self.series = Series(arguments.seed, (self.spec,), bugs[0].case.flags)
        self.missing = {bug: guilty_pass(bug.case, self.spec) for bug in bugs}
        self.pool, self.cpu = WatchedPool(), 0.0

    def run(self):
        folder = self.out / f"campaign-{next(iter(self.missing)).name}"
        with closing(self.pool), open_store(folder) as store, suppress(StopIteration):
            Campaign(store, self.pool, self.series, Machine(), Goal()).run(self.watch)
        for bug in self.missing:
            self.say(bug, f"missed in {self.cpu / 60:.1f} CPU min")

    def watch(self, _):
        while not self.pool.replies.empty():
            reply = reply_of(self.pool.replies.get())
            self.cpu += reply.cpu  # blame and reductions too, and all of a hit's own batch
            for hit in reply.value.hits if isinstance(reply.value, Tally) and self.cpu <= self.limit else ():
                if bug := next((bug for bug in self.missing if self.is_shown_by(hit, bug)), None):
                    self.record(hit, bug)
        if not self.missing or self.cpu > self.limit:
            raise StopIteration

    def is_shown_by(self, hit, bug):
        if hit.signature.verdict is not Verdict.MISMATCH or not bug.shares_ops_with(hit.case):
            return False
        blamed = hit.signature.pass_ if hit.signature.blamed else guilty_pass(hit.case, self.spec)
        return blamed in (self.missing[bug], "") and bug.shares_history_with(hit.case, whole=not blamed)

    def record(self, hit, bug):
        self.say(bug, f"hit after {self.cpu / 60:.1f} CPU min, by case {hit.index}")
        request, meta = opened(hit.case), {"backend": self.spec, "flags": hit.case.flags}
        write_case(self.out / bug.name, request.entry, request.input_sets[0], meta=meta)
        self.missing = {other: blamed for other, blamed in self.missing.items() if other.source != bug.source}

    def say(self, bug, outcome):
        print(f"{bug.name:30} {self.spec:24} {outcome}  ({self.missing[bug] or 'no pass'})", flush=True)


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

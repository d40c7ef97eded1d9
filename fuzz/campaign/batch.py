"""The unit that generates cases and checks them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from refinterp.backends import Backend
from refinterp.checking import Check, Plan, Request, execute, prepare
from refinterp.interpreter import Settings

from ..generate import GeneratedCase, Options, generate_case
from .faults import fault_of
from .hits import Examiner, backend_of
from .records import NOT_TRIED, Known, Machine, Series, Tally


def case_of(series: Series, index: int, spec: str, settings: Settings) -> GeneratedCase:
    return generate_case(series.seed, index, replace(series.options.read_by(spec), settings=settings))


@dataclass(frozen=True)
class Batch:
    """Generate some cases, and check them on every backend."""

    series: Series
    machine: Machine
    indices: range
    known: Known = field(default_factory=Known)

    def run(self) -> Tally:
        tally = Tally()
        readers: dict[Options, list[str]] = {}  # the backends that take the same programs
        for spec in self.series.specs:
            readers.setdefault(self.series.options.read_by(spec), []).append(spec)
        for specs in readers.values():
            self._run_on(specs, tally)
        return tally

    def _run_on(self, specs: list[str], tally: Tally) -> None:
        cases = {}
        for index in self.indices:
            with self._isolated(index, tally):
                cases[index] = case_of(self.series, index, specs[0], self.machine.settings)
        plans: dict[str, dict[int, Plan]] = {}  # by accuracy table, which backends share
        examiner = Examiner(self.series.seed, self.machine, self.known)
        for spec in specs:
            backend = backend_of(spec, self.series.flags, self.machine)
            if backend.accuracy not in plans:
                plans[backend.accuracy] = dict(self._plans(cases, backend.accuracy, tally))
            for index, check in self._checks(plans[backend.accuracy], backend, tally).items():
                with self._isolated(index, tally):
                    if check.verdict.failed:
                        tally.hits.append(examiner.hit(index, check, self.series.flags))
                    _count(tally, cases[index], check)

    @contextmanager
    def _isolated(self, index: int, tally: Tally) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            tally.faults.append(fault_of(error, f"seed {self.series.seed}, case {index}"))

    def _plans(
        self, cases: Mapping[int, GeneratedCase], accuracy: str, tally: Tally
    ) -> Iterator[tuple[int, Plan]]:
        for index, case in cases.items():
            with self._isolated(index, tally):
                yield (
                    index,
                    prepare(Request(case.entry, case.input_sets), accuracy, settings=self.machine.settings),
                )

    def _checks(self, plans: Mapping[int, Plan], backend: Backend, tally: Tally) -> dict[int, Check]:
        """If our own code raises, the batch is halved until the case that it trips on is alone."""
        try:
            return dict(zip(plans, execute(list(plans.values()), backend, confirm=False), strict=True))
        except Exception as error:
            fault = fault_of(error, f"seed {self.series.seed}, case {min(plans)}, {backend.spec}")
        if len(plans) == 1:
            tally.faults.append(fault)
            return {}
        pairs = list(plans.items())
        return self._checks(dict(pairs[::2]), backend, tally) | self._checks(
            dict(pairs[1::2]), backend, tally
        )


def _count(tally: Tally, case: GeneratedCase, check: Check) -> None:
    tally.verdicts[check.backend, check.verdict] += 1
    if check.excuse:
        raw = NOT_TRIED if check.excuse.verdict is None else check.excuse.verdict
        tally.excuses[check.backend, check.excuse.kind, raw] += 1
    tally.coverage.update(
        (check.backend, str(family), str(type_), check.verdict)
        for family in set(case.families)
        for type_ in set(case.types)
    )
    tally.pipelines.update(
        (check.backend, name) for name in set(check.outcome.pipelines if check.outcome else ())
    )

"""The unit that generates cases and checks them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from refinterp.backends import Backend
from refinterp.backends.offers import RunsPasses, offers
from refinterp.checking import Check, Plan, Request, execute, prepare

from ..generate import Draw, GeneratedCase, Options, generate_case
from ..generate.pipelines import draw_pipeline
from ..generate.tuning import Tuner
from .faults import fault_of
from .hits import Examiner, backend_of
from .records import NOT_TRIED, Known, Machine, Series, Tally

_Plans = dict[tuple[GeneratedCase, str], Plan | None]  # by accuracy table, which backends share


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
        for options, specs in readers.items():
            self._run_on(specs, replace(options, settings=self.machine.settings), tally)
        return tally

    def _run_on(self, specs: list[str], options: Options, tally: Tally) -> None:
        cases = {}
        for index in self.indices:
            with self._isolated(index, tally):
                cases[index] = generate_case(self.series.seed, index, options)
        made: _Plans = {}
        examiner = Examiner(self.series.seed, self.machine, self.known)
        for spec in specs:
            for backend, flags, group in self._groups(cases, spec, options, tally):
                plans = self._plans(group, backend.accuracy, made, tally)
                for index, check in self._checks(plans, backend, tally).items():
                    with self._isolated(index, tally):
                        if check.verdict.failed:
                            tally.hits.append(examiner.hit(index, check, flags))
                        _count(tally, cases[index], check)

    def _groups(
        self, cases: Mapping[int, GeneratedCase], spec: str, options: Options, tally: Tally
    ) -> Iterator[tuple[Backend, tuple[str, ...], dict[int, GeneratedCase]]]:
        """Each backend that some cases share, with its flags. A tool that was given no passes gets some."""
        plain = backend_of(spec, self.series.flags, self.machine)
        if self.series.flags or not offers(plain, RunsPasses):
            for flags, group in self._tuned(cases, spec, options, tally).items():
                yield backend_of(spec, flags, self.machine), flags, group
            return
        for index, case in cases.items():
            pipeline = draw_pipeline(Draw.seeded(self.series.seed, index, "passes"), case, plain.passes)
            yield plain.trying(pipeline), (pipeline,), {index: case}

    def _tuned(
        self, cases: Mapping[int, GeneratedCase], spec: str, options: Options, tally: Tally
    ) -> dict[tuple[str, ...], dict[int, GeneratedCase]]:
        """The cases as this backend gets them, by all the flags that they are compiled with."""
        tuner = Tuner(self.series.seed, options, backend_of(spec, self.series.flags, self.machine))
        groups: dict[tuple[str, ...], dict[int, GeneratedCase]] = {}
        for index, case in cases.items():
            with self._isolated(index, tally):
                flags = (*self.series.flags, *tuner.flags(index))
                groups.setdefault(flags, {})[index] = tuner.tiled(index, case)
        return groups

    @contextmanager
    def _isolated(self, index: int, tally: Tally) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            tally.faults.append(fault_of(error, f"seed {self.series.seed}, case {index}"))

    def _plans(
        self, cases: Mapping[int, GeneratedCase], accuracy: str, made: _Plans, tally: Tally
    ) -> dict[int, Plan]:
        for index, case in cases.items():
            if (case, accuracy) not in made:
                made[case, accuracy] = None
                with self._isolated(index, tally):
                    request = Request(case.entry, case.input_sets)
                    made[case, accuracy] = prepare(request, accuracy, settings=self.machine.settings)
        return {index: plan for index, case in cases.items() if (plan := made[case, accuracy])}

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

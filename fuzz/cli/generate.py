"""`refinterp generate`: write random cases as case folders, and compile nothing."""

from collections import Counter
from pathlib import Path

import click

from refinterp.backends import resolve
from refinterp.cases.folder import CASE, write_case
from refinterp.cases.output import OutputFolder
from refinterp.cli import options as shared

from ..generate import Options, generate_case, read_corpus
from ..generate.options import TUNED
from ..generate.tuning import Tuner


def _split_names(
    _context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    return tuple(name.strip() for names in given for name in names.split(","))


only_option = click.option(
    "--only",
    multiple=True,
    metavar="NAME[,NAME]",
    callback=_split_names,
    help="Keep to these families, element types, forms or tunings, such as conv, f16, onnx or tuned.",
)
corpus_option = click.option(
    "--corpus",
    multiple=True,
    type=shared.PATH,
    metavar="PATH",
    help="Also mutate the dispatches and functions of these models, dumps or lit tests. Repeatable.",
)


@click.command()
@shared.seed_option
@click.option(
    "--cases", "count", type=click.IntRange(min=0), default=100, metavar="N", help="How many (default 100)."
)
@click.option("--out", type=shared.PATH, required=True, metavar="DIR", help="Where the case folders go.")
@only_option
@corpus_option
@click.option(
    "--backend", "spec", metavar="SPEC", help="Write the cases as `fuzz` tunes them for this backend."
)
@shared.max_memory_option
@shared.max_steps_option
@shared.json_option
def command(
    seed: int,
    count: int,
    out: Path,
    only: tuple[str, ...],
    corpus: tuple[Path, ...],
    spec: str | None,
    max_memory: int | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Write random cases, with their expected results. Nothing is compiled.

    They are the cases that `fuzz` checks, given the same --seed, --only, --corpus and --backend.
    """
    folders, families = [out / f"{seed}-{index:06}" for index in range(count)], Counter[str]()
    with shared.claiming("--out"):
        for folder in folders:
            OutputFolder(folder, CASE, named=False).claim()
    settings = shared.limited_settings(max_memory, max_steps)
    options = Options(only=only, corpus=read_corpus(corpus, shared.note), settings=settings)
    spec = spec or ("llvm-cpu" if TUNED in only else None)
    options = options.read_by(spec) if spec else options
    tuner = Tuner(seed, options, resolve(spec)) if spec else None
    out.mkdir(parents=True, exist_ok=True)
    for index, folder in enumerate(folders):
        case = generate_case(seed, index, options)
        meta = {
            "summary": f"Case {index} of seed {seed}: {', '.join(case.families)} on {', '.join(case.types)}.",
            "seed": seed,
            "index": index,
            "families": case.families,
        }
        if tuner:
            case, meta = tuner.tiled(index, case), meta | {"backend": spec, "flags": tuner.flags(index)}
        program = case.entry if case.entry.onnx else case.text
        write_case(folder, program, case.input_sets[0], expected=case.expected, meta=meta)
        families.update(case.families)
    if as_json:
        shared.print_json(
            {"seed": seed, "cases": count, "folders": folders, "families": dict(families.most_common())}
        )
    else:
        click.echo(f"wrote {count} case{'s' * (count != 1)} to {out}")

"""`extract`: a model's dispatches, with nothing run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from refinterp.backends.base import Outcome
from refinterp.backends.claims import claims_of
from refinterp.backends.folders import scratch
from refinterp.backends.offers import ShowsDispatches
from refinterp.cases.folder import CASE, write_case
from refinterp.cases.output import Reads, claim_folders
from refinterp.checking.excuses import excused
from refinterp.loading.model import read_source
from refinterp.locate.search import case_name


@dataclass(frozen=True)
class Extracted:
    name: str
    location: str  # of its first call
    calls: int
    case: Path


def claim_cases(out: Path, reads: Reads) -> None:
    """Which of a model's cases will be written shows only after a compile."""
    claim_folders(out, r"\d{3}-.*", CASE, reads)


def extract(
    model: Path, backend: ShowsDispatches, flags: Sequence[str], out: Path
) -> list[Extracted] | Outcome:
    """Writes a case folder with no arrays for each dispatch, or gives the compiler's failure."""
    with scratch() as folder:
        source = read_source(model, folder, backend.release, importer=backend.onnx_importer)
        parts = source.failure or backend.dispatches(source.file, model.name)
    if isinstance(parts, Outcome):
        return excused(parts, claims_of(backend), None)
    extracted = []
    for number, part in enumerate(parts):
        case = out / case_name(number, part.name)
        meta = {"summary": f"A dispatch of {model.name}", "location": part.location, "function": part.name}
        write_case(case, part.text, None, meta={**meta, "backend": backend.spec, "flags": flags})
        extracted.append(Extracted(part.name, part.location, part.calls, case))
    return extracted

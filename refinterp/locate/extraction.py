"""`extract`: a model's dispatches, with nothing run."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from refinterp.backends.base import Outcome
from refinterp.backends.folders import scratch
from refinterp.backends.iree.backend import IreeBackend
from refinterp.backends.iree.observing.flow import compile_to_flow, read_flow
from refinterp.cases.folder import CASE, write_case
from refinterp.cases.output import Reads, claim_folders
from refinterp.checking.excuses import excused
from refinterp.locate.model import read_source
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


def extract(model: Path, backend: IreeBackend, flags: Sequence[str], out: Path) -> list[Extracted] | Outcome:
    """Writes a case folder with no arrays for each dispatch, or gives the compiler's failure."""
    with scratch() as folder:
        source = read_source(model, folder, backend.compiler.toolchain).file
        if failure := compile_to_flow(backend.compiler, source, folder / "flow.mlir"):
            return excused(failure, backend.claims, None)
        flow = read_flow(folder / "flow.mlir", {str(source): model.name})
    calls = Counter((site.executable, site.name) for site in flow.sites)
    extracted = []
    for number, site in enumerate(site for site in flow.first_sites() if site.executable in flow.executables):
        case = out / case_name(number, site.name)
        meta = {"summary": f"A dispatch of {model.name}", "location": site.location, "function": site.name}
        stored = {**meta, "backend": backend.spec, "flags": flags}
        write_case(case, flow.executables[site.executable], None, meta=stored)
        extracted.append(Extracted(site.name, site.location, calls[site.executable, site.name], case))
    return extracted

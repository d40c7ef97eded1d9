"""Prints docs/findings.md, from the `case.json` of each folder in corpus/findings. `make docs` runs it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template

from refinterp.backends.iree.releases import RELEASES
from refinterp.cases.folder import MODEL, Case, find_cases

HERE = Path(__file__).parent
IREE, MLIR = "IREE", "Upstream MLIR"
_OF_BACKEND = {"mlir": MLIR, "xla": "XLA", "onnxruntime": "ONNX Runtime", "tvm": "TVM"}  # the rest are IREE's
COMPILERS = (IREE, *_OF_BACKEND.values())
_IMPORTING = ("iree-stablehlo-", "iree-tosa-", "stablehlo-", "chlo-", "torch-", "convert-torch-")  # passes
_NOT_EXECUTED = {"ptx": "emulated", **dict.fromkeys(("opt", "passes", "hip", "cuda", "metal"), "interpreted")}
_WRONG = ("mismatch", "suspect")


def _backend_name(case: Case) -> str:
    return case.spec().partition("@")[0].partition(":")[0]


def _is_of_importer(case: Case) -> bool:
    if "pass" in case.meta:
        return bool(case.meta["pass"].startswith(_IMPORTING))
    return case.program.name == MODEL


def compiler_of(case: Case) -> str:
    """Whose bug it is. IREE ships MLIR's passes too, and its own have names that begin with `iree-`."""
    if named := case.meta.get("compiler") or _OF_BACKEND.get(_backend_name(case)):
        if named not in COMPILERS:
            raise ValueError(f"{case.path.name} names {named}, which is none of {', '.join(COMPILERS)}")
        return str(named)
    return IREE if _is_of_importer(case) or case.meta.get("pass", "iree-").startswith("iree-") else MLIR


def _section(case: Case) -> str:
    """The verdict, but IREE's many wrong results are sorted by where they were seen."""
    if case.meta["verdict"] not in _WRONG:
        return str(case.meta["verdict"])
    if compiler_of(case) != IREE:
        return "mismatch"
    return "importer" if _is_of_importer(case) else _NOT_EXECUTED.get(_backend_name(case), "mismatch")


def since(case: Mapping[str, Any]) -> str:
    """The release from which every one that was tried is bad. It has a `≤` unless the one before is good."""
    last_good = max(map(RELEASES.index, case["good"]), default=-1)
    first_bad = min(at for at in map(RELEASES.index, case["bad"]) if at > last_good)
    is_exact = last_good >= 0 and first_bad == last_good + 1
    return RELEASES[first_bad] if is_exact else f"≤ {RELEASES[first_bad]}"


def _releases(case: Case) -> str:
    if _backend_name(case) in _OF_BACKEND:  # only IREE's releases can be bisected
        return "in " + ", ".join(case.meta["bad"])
    return f"since {since(case.meta)}"


def markdown(findings: Path = HERE / "findings") -> str:
    cases = {case.path.name: case for case in find_cases([findings])}
    rows: dict[str, dict[str, list[dict[str, Any]]]] = {name: defaultdict(list) for name in COMPILERS}
    bugs: dict[str, Counter[str]] = {name: Counter() for name in COMPILERS}
    for name, case in cases.items():
        meta, compiler = case.meta, compiler_of(case)
        if meta.get("same_cause_as", name) not in cases:
            raise ValueError(f"{name} has the same cause as {meta['same_cause_as']}, which is no finding")
        rows[compiler][_section(case)].append({**meta, "name": name, "releases": _releases(case)})
        if "same_cause_as" not in meta:
            bugs[compiler]["mismatch" if meta["verdict"] in _WRONG else meta["verdict"]] += 1
    wrong = [case.meta for case in cases.values() if case.meta["verdict"] in _WRONG]
    page = (HERE / "ledger.md.jinja").read_text(encoding="utf-8")
    return Template(page, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True).render(
        rows=rows,
        bugs=bugs,
        total=sum(bugs.values(), Counter()),
        wrong=len(wrong),
        placed=sum("pass" in meta or "node" in meta for meta in wrong),
        release=RELEASES[-1],
    )


if __name__ == "__main__":
    print(markdown(), end="")

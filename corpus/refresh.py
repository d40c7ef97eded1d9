"""Recomputes what the folders of the ledger store of their causes, and writes their reports afresh.

    python corpus/refresh.py corpus/findings/NAME...

Each case is checked on its own backend and blamed. Its program is taken to be reduced already. If it has
another cause on a backend of `also_on`, or on `opt`, that is added to `other_signatures`. The program, its
arrays and the keys of case.json that are kept by hand stay as they are.
"""

import json
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from refinterp_fuzz.campaign.known import OTHER_SIGNATURES
from refinterp_fuzz.campaign.records import Saved
from refinterp_fuzz.reduce import Reduced, Signature, signature_of
from refinterp_fuzz.reduce.guilt import blame_for_signature, blame_of
from refinterp_fuzz.reduce.writeup import fill_finding

from refinterp.backends import resolve
from refinterp.cases.folder import CASE, META, Case, find_cases
from refinterp.checking import Request, check_all
from refinterp.checking.subjects import subject
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.verdict import Verdict

_COMPUTED = ("signature", "commands")


def refresh(case: Case) -> str:
    """Gives its cause."""
    backend = resolve(case.spec(), flags=case.flags)
    given = Saved.read(case).open(Settings())
    request = subject(given.entry, given.input_sets[0], 0, Settings(), case.expected).request
    [check] = check_all([request], backend)
    if check.verdict != case.meta.get("verdict", check.verdict) or not check.verdict.failed:
        raise InputError(f"here its verdict is {check.verdict}, so it is left as it is")
    reduced = Reduced(check, case.flags, True, True, 0, blame_of(check, backend))
    with tempfile.TemporaryDirectory() as folder:
        fill_finding(Path(folder), reduced, backend, {})
        own = json.loads(Path(folder, META).read_bytes())
        for file in Path(folder).iterdir():
            if not re.fullmatch(CASE.files, file.name):
                shutil.copy(file, case.path)
    if not (check.verdict.wrong and reduced.blame is not None and reduced.blame.confirmed):
        own.pop("pass", None)  # the ledger lists a row under the compiler that this key names
    meta = {**case.meta, **{key: own[key] for key in own if key in _COMPUTED or key not in case.meta}}
    if others := other_signatures(case, request, reduced):
        meta[OTHER_SIGNATURES] = [other.to_json() for other in others]
    (case.path / META).write_text(json.dumps(meta, indent=2) + "\n", encoding="utf-8")
    return reduced.signature.cause


def other_signatures(case: Case, request: Request, reduced: Reduced) -> list[Signature]:
    own, blame = reduced.signature, reduced.blame
    others = [Signature.decode(stored) for stored in case.meta.get(OTHER_SIGNATURES, ())]

    def add(found: Signature) -> None:
        if not any(cause.explains(found) for cause in (own, *others)):
            others.append(found)

    if own.verdict is Verdict.COMPILE_ERROR and blame is not None and blame.confirmed:
        add(signature_of(replace(reduced.check, backend="opt"), blame))  # there, the pass is part of a cause
    for spec in case.meta.get("also_on", ()):
        backend = resolve(replace(case, meta={"backend": spec}).spec(), flags=case.flags)
        [check] = check_all([request], backend)
        if check.verdict is own.verdict:
            add(signature_of(check, blame_for_signature(check, backend), minimal=True))
    return others


def main(paths: list[str]) -> int:
    failures = 0
    for case in find_cases(paths):
        try:
            print(f"{case.path.name}: {refresh(case)}", flush=True)
        except InputError as error:
            failures += 1
            print(f"{case.path.name}: error: {error}", file=sys.stderr)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)

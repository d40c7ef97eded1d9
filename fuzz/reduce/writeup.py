"""A reduced failure as a case folder, with a `report.md` that can be pasted upstream as it is."""

import platform
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from refinterp.backends import Backend, Choice, resolve
from refinterp.backends.iree.releases import is_release
from refinterp.backends.offers import Reproducer, RunsPasses, offers
from refinterp.blame.result import Blame
from refinterp.cases.arrays import plain
from refinterp.cases.folder import fill_case
from refinterp.cases.output import FolderKind
from refinterp.checking import Check
from refinterp.checking.execution import alone
from refinterp.checking.reproducers import FAILURE, reproducer_of
from refinterp.errors import InputError
from refinterp.ir.types import Array
from refinterp.verdict import Verdict

from .search import Reduced
from .signature import is_same_failure

REPORT = "report.md"
REDUCTION = FolderKind("reduction", f"{FAILURE.files}|{re.escape(REPORT)}")
_MOST_LISTED = 600  # elements of one array; a larger one is attached as a file
_SUSPECT = (
    "This is strong evidence, and not a proof. A worst-case bound on rounding admits these values, "
    "but they lie far from those of every order of summation that was tried."
)
_EXITS = "That exits 1 while the bug is there. The case folder's `run.sh` does so too, for `git bisect run`."
_NO_GPU = "It needs a real GPU, and the bug has not been seen on one. `refinterp check .` shows it with none."
_FOLDERS = re.compile(r"""(?<![^\s('"=])/(?:[^\s/()'"]+/)+""")  # of an absolute path, and not of a URL


def fill_finding(
    draft: Path, reduced: Reduced, backend: Backend, meta: Mapping[str, Any], *, to_file: bool = True
) -> None:
    """`backend` is the one that failed, with the flags that remain. `meta` has `case.json`'s other keys.

    A report that nobody is going `to_file` is not worth compiling for another machine.
    """
    check, signature = reduced.check, reduced.signature
    shown, tools = _anywhere(reduced, backend) if to_file else (check, reproducer_of(check, backend))
    own = {
        "summary": f"{check.verdict} on {check.backend}: {signature.cause}",
        "backend": check.backend,
        "flags": list(reduced.flags),
        "function": check.entry.name,
        "verdict": check.verdict.value,
        "signature": signature.to_json(),
        # A SPEC with no preset means another CPU on another toolchain. These lines say which it was.
        "commands": list(tools.portable) if tools else [],
    }
    keys = {key: value for key, value in meta.items() if key != "pass"} | own
    keys |= {"pass": reduced.pass_} if reduced.pass_ else {}
    fill_case(draft, check.entry, check.inputs, expected=check.expected, actual=check.actual, meta=keys)
    if tools:
        tools.write(draft)
    (draft / REPORT).write_text(
        "\n\n".join(_sections(reduced, shown, backend, tools)) + "\n", encoding="utf-8"
    )


def _anywhere(reduced: Reduced, backend: Backend) -> tuple[Check, Reproducer | None]:
    """The failure in code for a common machine, if it shows there too, and its commands."""
    check, tools = reduced.check, reproducer_of(reduced.check, backend)
    for flag in tools.stand_ins if tools and check.verdict is not Verdict.TIMEOUT else ():
        with suppress(InputError):  # an old release may not know that machine
            common = resolve(check.backend, flags=(*reduced.flags, flag))
            if is_same_failure(again := alone(check, common), check):
                return again, reproducer_of(again, common)
            if again.verdict is Verdict.TIMEOUT:
                break
    return check, tools


def _sections(reduced: Reduced, check: Check, backend: Backend, tools: Reproducer | None) -> Iterator[str]:
    spec = check.backend.partition("@")[0] if _is_build(check.backend) else check.backend
    yield f"# {check.verdict.capitalize()} on {_inline(spec)}: {_inline(reduced.signature.cause)}"
    yield "## Program"
    yield _fenced("mlir" if check.entry.text else "text", reduced.text)
    yield "## To reproduce"
    if tools is None:
        flags = [f"--compile-flag={flag}" for flag in reduced.flags]
        build = f"{spec}@./build" if spec != check.backend else spec
        yield f"In this case folder{', with the tools in `./build`' * (build != spec)}:"
        yield _fenced("sh", shlex.join(["refinterp", "check", ".", "--backend", build, *flags]))
        if offers(backend, RunsPasses) and check.outcome and check.outcome.commands:
            tool, *words = shlex.split(check.outcome.commands[0])
            yield f"That runs {_inline(shlex.join([Path(tool).name, *words]))}."
    else:
        if tools.source.split() == reduced.text.split():
            yield "Save the program as `module.mlir`."
        else:
            yield "Save this, the program in a form that the tools can call, as `module.mlir`:"
            yield _fenced("mlir", tools.source)
        commands = "\n".join(tools.pasteable)
        if files := re.findall(r"=@((?:arg|expected)\d+\.\w+)", commands):
            yield f"These files of the case folder go beside it: {', '.join(map(_inline, files))}."
        yield _fenced("sh", commands)
        yield _EXITS
        if (check.outcome and check.outcome.interpreted) or check.backend.startswith("ptx"):
            yield _NO_GPU
    yield "## What happens"
    said = check.outcome.message if check.outcome and check.judgement is None else check.describe()
    yield _fenced("text", _without_folders(said.replace(check.backend, spec), tools))
    if check.verdict is Verdict.SUSPECT:
        yield _SUSPECT
    if check.expected is not None and check.actual is not None:
        for position, (expected, actual) in enumerate(zip(check.expected, check.actual, strict=True)):
            yield _fenced(
                "text", f"result{position}, expected:\n{_shown(expected)}\n\nactual:\n{_shown(actual)}"
            )
    if reduced.blame is not None and (reduced.blame.pass_ or reduced.blame.last_checked):
        yield from _blame_sections(reduced.blame)
    yield "## Versions"
    yield "\n".join(f"- {line}" for line in _versions(check, backend, tools))


def _blame_sections(blame: Blame) -> Iterator[str]:
    yield "## Where it happens"
    if blame.pass_ is None:
        yield _fenced("text", blame.finding)
        return
    pattern = f", in the rewrite pattern {_inline(blame.pattern)}" if blame.pattern else ""
    alone = " It shows the fault when `iree-opt` runs it alone." * blame.confirmed
    yield f"The pass at fault is {_inline(blame.pass_)}{pattern}.{alone}"
    if blame.diff:
        yield "The IR is right before this change, and wrong after it:"
        yield _fenced("diff", _without_folders("\n".join(blame.diff), None))


def _without_folders(message: str, tools: Reproducer | None) -> str:
    """A linker's command line and a stack's frames say where the tools are installed."""
    for folder in tools.folders if tools else ():  # by name first, since these may have spaces in them
        message = message.replace(f"{folder}/", "")
    return _FOLDERS.sub("", message)


def _is_build(spec: str) -> bool:
    toolchain = Choice.parse(spec).toolchain
    return toolchain is not None and not is_release(toolchain)


def _shown(array: Array) -> str:
    return np.array2string(plain(array), threshold=_MOST_LISTED, max_line_width=110, floatmode="unique")


def _versions(check: Check, backend: Backend, tools: Reproducer | None) -> Iterator[str]:
    if compiler := tools.tools if tools else getattr(backend, "version", ""):
        yield compiler
    yield ", ".join([f"{platform.system()} {platform.machine()}", *_processor()])
    ours = f"refinterp {version('refinterp')}"
    if check.entry.imported:
        yield f"Expected values: {'PyTorch' if check.expected else f'{ours}, on what IREE imported'}"
    else:
        yield f"Expected values: {ours}, an interpreter that runs no compiler pass"


def _processor() -> list[str]:
    """Its name, where the system tells it."""
    try:
        return re.findall(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1]
    except OSError:
        return []


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _fenced(language: str, text: str) -> str:
    fence = _backticks(text, 3)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _inline(text: str) -> str:
    ticks, space = _backticks(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{text}{space}{ticks}"

"""One value that names the cause of a failure. docs/campaigns.md gives the rules in words."""

import json
import re
import shlex
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, TypeVar

from refinterp.backends import Choice
from refinterp.blame.result import Blame
from refinterp.checking import Check
from refinterp.verdict import Verdict

from .diagnostics import normalised, reason
from .ops import NARROW, REDUCTION, needed, ops_of

# Unrelated passes all fail with these words.
_VAGUE = re.compile(
    r"failed to run translation|unresolved (\w+ )?materialization|failed to bufferize"
    r"|inferred input/output operand|^iree-compile died"
)
# Any lowering may leave a cast behind, and it is always the last pass that trips over it.
_LEFT_BEHIND = "LLVM Translation failed for operation: builtin.unrealized_conversion_cast"
# Poison is no symptom of its own: whether an element that was skipped holds any depends on the program.
_UNDEFINED = re.compile(r"its output is judged \w+: (undefined behaviour)")
_PASS_RUNNER = re.compile(r"^(?:iree-compile|iree-opt|mlir-opt): ")  # a pass crashes alike in each of them
_MODEL_OPS = ("onnx.", "stablehlo.", "chlo.")
_APART = ("xla", "onnxruntime", "tvm", "cmd")  # the other backends share the passes of MLIR
# Each of these passes runs the patterns of another, and so has its bugs.
_BORROWERS = {
    "iree-codegen-canonicalize": "canonicalize",
    "iree-flow-canonicalize": "canonicalize",
    "iree-codegen-decompose-linalg-generic": "test-linalg-decompose-ops",
    "iree-dispatch-creation-fold-unit-extent-dims": "linalg-fold-unit-extent-dims",
    "iree-dispatch-creation-fold-unit-extent-dims-for-func": "linalg-fold-unit-extent-dims",
    "linalg-categorize-ops": "linalg-specialize-generic-ops",
}
_ON_LOOPS = ("affine-", "scf-")  # passes that rearrange loops, whatever those compute or were lowered from
_Owner = TypeVar("_Owner")
_PASS, _OPTIONS = re.compile(r"[\w-]+(?=\s*[,)])"), re.compile(r"\{[^{}]*\}")  # in a pipeline
_OP = re.compile(r"\b[a-z]\w*(?:\.\w+)+")


@dataclass(frozen=True)
class Signature:
    verdict: Verdict
    backend: str  # on which it was seen
    diagnostic: str = ""  # what the tool said, or that the IR has undefined behaviour after the pass
    ops: frozenset[str] | None = None  # None if the diagnostic alone names the cause
    pass_: str = ""
    pattern: str = ""  # with one, `ops` are only those that it rewrote
    local: bool = False  # whether the fault lies in code that other backends do not run
    minimal: bool = False  # whether the failure needs each of `ops`
    blamed: bool = True  # False if its pass is still to be looked for

    @property
    def cause(self) -> str:
        place = f"{self.pass_} ({self.pattern})" if self.pattern else self.pass_
        ops = " + ".join(sorted(self.ops or ()))
        if self.pass_ and not self.minimal and not self.pattern:
            ops = ""  # most are bystanders
        return ": ".join(filter(None, [place, self.diagnostic, ops])) or "even a trivial program"

    @property
    def site(self) -> Hashable:
        """Where the fault lies, and how it shows. Two failures of one bug have the same."""
        if self.pattern:  # it is the same code in whichever pass it runs
            return self.pattern
        wrong = self.verdict is Verdict.SUSPECT or (self.pass_ and self.ops is not None)
        said = _PASS_RUNNER.sub("", self.diagnostic)
        pass_ = _BORROWERS.get(self.pass_, self.pass_)
        return Verdict.MISMATCH if wrong else self.verdict, pass_, said, self.blamed

    @property
    def is_final(self) -> bool:
        """Whether reducing its program could tell no more about its cause."""
        return self.blamed and (self.ops is None or self.minimal or bool(self.pattern))

    def explains(self, other: "Signature") -> bool:
        """Whether `other` is this bug. Unless that one is final, it only has all that this bug needs."""
        if self.site != other.site or not self.blamed:
            return False
        owner = _generator if self.local else _compiler
        if owner(self.backend) != owner(other.backend):
            return False
        if self.ops is None or other.ops is None:
            return self.ops is None
        if self.pattern:
            return self.ops <= other.ops
        if self.pass_.startswith(_ON_LOOPS):
            return self.ops & {REDUCTION} <= other.ops
        if not (self.minimal and other.minimal):
            # Blame would have found a node that is wrong by itself, and made the signature minimal.
            is_a_node = self.minimal and len(self.ops) == 1 and min(self.ops).startswith(_MODEL_OPS)
            return self.ops <= other.ops and not is_a_node
        if self.pass_ or self.diagnostic == _LEFT_BEHIND:
            return _are_akin(self.ops, other.ops)
        return self.ops ^ other.ops <= set(NARROW.values())

    def to_json(self) -> dict[str, Any]:
        """Without the keys that have their defaults."""
        stated = (field for field in fields(self) if getattr(self, field.name) != field.default)
        keys = {field.name.rstrip("_"): getattr(self, field.name) for field in stated}
        return keys | ({} if self.ops is None else {"ops": sorted(self.ops)})

    def encode(self) -> str:
        return json.dumps(self.to_json())

    @classmethod
    def decode(cls, stored: Any) -> "Signature":
        """From JSON, as text or as a value. Raises `ValueError` or `TypeError` if it is no signature."""
        stored = json.loads(stored) if isinstance(stored, str) else stored
        keys = _from_version_1(*stored) if isinstance(stored, list) else dict(stored)
        verdict, ops, pass_ = Verdict(keys.pop("verdict", None)), keys.pop("ops", None), keys.pop("pass", "")
        made = cls(verdict, ops=None if ops is None else frozenset(ops), pass_=pass_, **keys)
        texts = (made.backend, made.diagnostic, made.pass_, made.pattern, *(made.ops or ()))
        if isinstance(ops, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError("its names must be strings, and its ops a list of them")
        return made


def likeliest(causes: Iterable[tuple[_Owner, Signature]], hit: Signature) -> _Owner | None:
    """Of the causes that explain `hit`, the owner of the one that has most in common with it."""
    ops = hit.ops or frozenset()
    fitting = [
        (owner, (len(ops.intersection(cause.ops or ())), cause.backend == hit.backend))
        for owner, cause in causes
        if cause.explains(hit)
    ]
    return max(fitting, key=lambda pair: pair[1])[0] if fitting else None


def _are_akin(one: frozenset[str], other: frozenset[str]) -> bool:
    """Many ops can show one bug of a pass. That both programs have a loop that reduces says nothing."""
    fewer, more = sorted((one - {REDUCTION}, other - {REDUCTION}), key=len)
    shared = fewer & more
    return one == other or (bool(shared) and (shared == fewer or 2 * len(shared) >= len(more)))


def _compiler(spec: str) -> str:
    name = Choice.parse(spec).name
    return name if name in _APART else ""


def _generator(spec: str) -> str:
    name = Choice.parse(spec).name
    return "cuda" if name == "ptx" else name


def _from_version_1(verdict: str, backend: str, diagnostic: str, traits: list[str] | None) -> dict[str, Any]:
    """0.1.0 blamed nothing, and described a program in words of its own, which are kept to be shown."""
    keys = {"verdict": verdict, "backend": backend, "diagnostic": diagnostic, "ops": traits}
    if verdict in (Verdict.INACCURATE, Verdict.TIMEOUT):
        return keys | {"local": True}
    outdated = _VAGUE.search(diagnostic) or re.search("^iree-run-module|symbol$|_cast$| < ", diagnostic)
    return keys | {"blamed": traits is None and not outdated}


def is_same_failure(check: Check, before: Check) -> bool:
    """What was `suspect` may become a `mismatch`, and what was `inaccurate` may lose functions."""
    if check.verdict is not before.verdict:
        proven = (check.verdict, before.verdict) == (Verdict.MISMATCH, Verdict.SUSPECT)
        return proven and _said(check) == _said(before)
    if check.verdict is Verdict.INACCURATE:
        return _functions(check) <= _functions(before)
    return check.verdict.failed and _said(check) == _said(before)


def needs_blame(check: Check) -> bool:
    """Whether its cause lies in a pass that the failure does not name."""
    if check.verdict is Verdict.TIMEOUT:
        return False
    if check.verdict is Verdict.INACCURATE:  # where no code runs, no math library can have lost the digits
        return _generator(check.backend) in ("opt", "passes")
    if check.verdict is Verdict.COMPILE_ERROR and _generator(check.backend) == "opt":
        return True  # any of a hundred passes may leave IR that the verifier refuses in these words
    return check.verdict.wrong or _died_running(check) or bool(_VAGUE.search(_said(check)))


def signature_of(check: Check, blame: Blame | None = None, *, minimal: bool = False) -> Signature:
    """Of a check that failed. `minimal` says that its program can lose no more ops."""
    plain = Signature(check.verdict, check.backend, _said(check))
    if check.verdict is Verdict.INACCURATE:
        functions, pass_ = _functions(check), place_of(blame).pass_ if needs_blame(check) else ""
        minimal = minimal or len(functions) == 1
        return replace(plain, ops=functions, pass_=pass_, local=not pass_, minimal=minimal)
    if check.verdict is Verdict.TIMEOUT and (passes := _passes_run(check)):
        return replace(plain, ops=passes, local=True, minimal=minimal or len(passes) == 1)
    if not needs_blame(check) and plain.diagnostic != _LEFT_BEHIND:
        return replace(plain, local=check.verdict is Verdict.TIMEOUT)
    ops = needed(ops_of(check.entry)) if minimal else ops_of(check.entry)
    if not needs_blame(check):
        return replace(plain, ops=ops, local=True, minimal=minimal)
    pass_, pattern, symptom, node = place_of(blame)
    if not (check.verdict.wrong or _died_running(check)):
        return replace(plain, pass_=pass_, local=not pass_)
    if blame is not None and pattern:
        return replace(
            plain, diagnostic="", ops=ops_of(check.entry) & _rewritten(blame), pass_=pass_, pattern=pattern
        )
    if blame is not None and node:  # every backend of one compiler has the same importer
        local = not (pass_ or blame.importer)
        return replace(plain, ops=frozenset(node.split(" + ")), pass_=pass_, local=local, minimal=True)
    if pass_:
        return replace(plain, diagnostic=symptom, ops=ops, pass_=pass_, minimal=minimal)
    # If no snapshot is wrong, the fault lies on the way to machine code, which each backend goes alone.
    # But one that needs no op at all lies in passing the arrays, which they share.
    local = (blame is None or not (blame.evidence or blame.importer)) and bool(ops)
    return replace(plain, ops=ops, local=local, minimal=minimal)


class Place(NamedTuple):
    """What blame says of a cause. Each part may be empty."""

    pass_: str = ""
    pattern: str = ""
    symptom: str = ""  # where no pattern is named, whether the pass's output has undefined behaviour
    node: str = ""  # the op of a model that is wrong by itself


def place_of(blame: Blame | None) -> Place:
    if blame is None:
        return Place()
    if blame.pass_ and blame.pattern:  # a template is one piece of code, whatever op it is made for
        return Place(blame.pass_, blame.pattern.partition("<")[0])
    undefined = _UNDEFINED.match("".join(blame.fault[:1])) if blame.pass_ else None
    kinds = blame.node.op_type.split(" + ") if blame.node else []
    node = " + ".join(kind if "." in kind else f"onnx.{kind}" for kind in kinds)
    return Place(blame.pass_ or "", "", undefined[1] if undefined else "", node)


def _rewritten(blame: Blame) -> set[str]:
    old, new = (
        {name for line in blame.diff if line[0] == sign for name in _OP.findall(line)} for sign in "-+"
    )
    return old - new


def _passes_run(check: Check) -> frozenset[str]:
    """By `opt`. To blame a hang means to wait it out again, but reducing drops the passes that it can."""
    if _generator(check.backend) != "opt" or not (check.outcome and check.outcome.commands):
        return frozenset()
    flags = (word[2:] for word in shlex.split(check.outcome.commands[0]) if word.startswith("--"))
    names: set[str] = set()
    for name, _, value in (flag.partition("=") for flag in flags):
        names.update(_PASS.findall(_OPTIONS.sub("", value)) if name == "pass-pipeline" else [name])
    return frozenset(names)


def _functions(check: Check) -> frozenset[str]:
    return frozenset(() if check.judgement is None else check.judgement.functions)


def _died_running(check: Check) -> bool:
    """Compiled code dies with little word of where, and may do so of a bug that else gives wrong results."""
    said = _said(check)
    is_silent = not reason(check.outcome.message if check.outcome else "") and not _VAGUE.search(said)
    return check.verdict is Verdict.CRASH and (is_silent or said.startswith("iree-run-module"))


def _said(check: Check) -> str:
    message = check.outcome.message if check.outcome else ""
    if check.verdict.wrong:  # only an emulator has a message, which starts with the kind of fault
        return normalised(message.partition(":")[0])
    headline, stated = normalised(message.partition("\n")[0]), reason(message)
    if check.verdict is Verdict.TIMEOUT:
        return headline.partition(" in ")[0]
    if check.verdict is Verdict.CRASH and stated:
        return f"{headline.partition(' ')[0]}: {stated}"
    return stated or headline

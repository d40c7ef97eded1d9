"""The node of ONNX, or the op of StableHLO, at which a model goes wrong."""

from collections.abc import Iterator
from dataclasses import replace

from refinterp.backends.base import Backend
from refinterp.backends.observer import ModelCall, Observer
from refinterp.blame.result import Blame, Node
from refinterp.checking import Check
from refinterp.locate.importer import FAILS, fault_of_the_importer
from refinterp.locate.parts import Judged, captured_parts, failing_parts, own_parts
from refinterp.verdict import Verdict

_WRONG = (Verdict.MISMATCH, Verdict.SUSPECT)
_FAULTS = {Verdict.COMPILE_ERROR: "does not compile", Verdict.CRASH: "ends in a crash"}


def shows_nodes(backend: Backend) -> bool:
    return getattr(backend, "takes_onnx", False) or getattr(backend, "takes_stablehlo", False)


def at_a_node(blame: Blame, check: Check, backend: Backend) -> Blame:
    """For a backend that shows no passes."""
    if not check.verdict.failed:
        return replace(blame, finding="no node is blamed")
    if check.verdict is Verdict.TIMEOUT:
        return replace(blame, finding="no node is blamed: `refinterp locate` tries each alone")
    observer = own_parts(check.entry, backend, check.reference.settings)
    if observer is None:
        return replace(blame, finding="no op is blamed: only ops on tensors of static shapes can run alone")
    if (part := next(_alike(check, observer, backend), None)) is None:
        finding = (
            f"no {observer.unit} shows the fault by itself, "
            "so it may take several of them (fusion, constant folding or buffer reuse)"
        )
        return replace(blame, finding=finding)
    node, step = _node(part, observer), part.step
    finding = f"{observer.unit} {node} is the first that {_FAULTS.get(step.verdict, 'is wrong')}"
    fault = (f"on its own inputs it is judged {step.verdict}: {step.summary}", *step.details)
    return replace(blame, finding=finding, node=node, fault=fault)


def at_the_importer(blame: Blame, backend: Backend) -> Blame:
    """What the passes told, and the node too if the model is wrong as soon as it has been imported."""
    check = blame.check
    if check is None or not check.verdict.failed or check.verdict is Verdict.TIMEOUT:
        return blame
    fault = fault_of_the_importer(check, backend)
    if fault is None or (check.verdict is Verdict.COMPILE_ERROR and fault != FAILS):
        return blame
    node, finding = None, f"the importer is at fault in this model: it {fault}"
    observer = own_parts(check.entry, backend, check.reference.settings)
    for part in _alike(check, observer, backend) if observer else ():
        if observer and part.check is not None and (fault := fault_of_the_importer(part.check, backend)):
            node = _node(part, observer)
            finding = f"the importer is at fault in {observer.unit} {node}: it {fault}"
            break
    finding += f"; {blame.finding}" if blame.pass_ else ""
    return replace(blame, finding=finding, node=node, importer=True)


def _alike(check: Check, observer: Observer, backend: Backend) -> Iterator[Judged]:
    """The parts that fail in the way that the model does. One that fails otherwise shows another fault."""
    settings = check.reference.settings
    observed = observer.run_observed(ModelCall(check.entry, check.inputs))
    verdicts = _WRONG if check.verdict in _WRONG else (check.verdict,)
    yield from (part for part in captured_parts(observer, backend, settings) if part.step.verdict in verdicts)
    if observed.failed:
        yield from (one for one in failing_parts(observer, backend, settings) if one.step.verdict in verdicts)


def _node(part: Judged, observer: Observer) -> Node:
    step = part.step
    if observer.unit == "node":
        return Node(step.name, step.location)
    return Node(step.name, "func.call" if step.name.startswith("@") else step.name, step.location)

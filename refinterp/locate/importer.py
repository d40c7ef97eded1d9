"""Whether a node that is wrong, or does not compile, is so as soon as it has been imported."""

from refinterp.backends.base import Backend, Outcome
from refinterp.backends.offers import Imports, offers
from refinterp.checking import Check
from refinterp.errors import InputError, MachineError
from refinterp.ir import load
from refinterp.ir.types import element_of
from refinterp.locate.parts import is_stablehlo
from refinterp.locate.steps import undefined_cause
from refinterp.oracle import evaluate_reference, judge_against

FAILS = "fails on it"


def fault_of_the_importer(check: Check, backend: Backend) -> str | None:
    """What the importer does wrong. None if its linalg means what the node does, or if we cannot tell."""
    if not offers(backend, Imports) or not (check.entry.onnx or is_stablehlo(check.entry)):
        return None
    text, reference = backend.imported(check.entry), check.reference
    if isinstance(text, Outcome):
        return FAILS if text.failed else None
    try:
        entry = load(text, name="the import").entry()
        inputs = [
            array.view(element_of(port.type).dtype)
            for port, array in zip(entry.inputs, reference.inputs, strict=True)
        ]
        meant = evaluate_reference(entry, inputs, reference.settings, bounds=False)
        if (cause := undefined_cause(meant)) and not undefined_cause(reference):
            return f"makes code of it that is undefined: {cause}"
        outputs = [
            got.data.view(want.data.dtype) for got, want in zip(meant.results, reference.results, strict=True)
        ]
    except MachineError:
        raise
    except (InputError, ValueError):
        return None
    return (
        "makes code of it that means something else"
        if judge_against(reference, outputs).verdict.failed
        else None
    )

"""What to send to a backend, settled before it runs."""

from dataclasses import dataclass

from refinterp.backends.base import Call
from refinterp.interpreter import Evaluation, Settings
from refinterp.ir.program import Entry
from refinterp.ir.types import Array
from refinterp.oracle.inputs import Deciding, deciding_inputs
from refinterp.oracle.reference import DEFAULT_SETTINGS, Reference, evaluate_reference, with_table
from refinterp.oracle.sharpness import Sharpness
from refinterp.trust.programs import require_inert


@dataclass(frozen=True, eq=False)
class Request:
    """An entry and one or more sets of native inputs.

    `evaluations`, one a set, save evaluating again. They must have been made with the backend's table.
    """

    entry: Entry
    input_sets: tuple[tuple[Array, ...], ...]
    evaluations: tuple[Evaluation, ...] | None = None
    blind: str | None = None  # why these inputs, which were made up, could not show a wrong answer


@dataclass(frozen=True, eq=False)
class Plan:
    """Good for every backend that has the same accuracy table."""

    entry: Entry
    given: tuple[Reference, ...]
    deciding: Deciding | None
    blind: str | None = None  # as in its request

    @property
    def runnable(self) -> tuple[Reference, ...]:
        """Undefined behaviour may crash or hang, which would be no fault of the backend's."""
        deciding = self.deciding.references if self.deciding else ()
        return tuple(reference for reference in self.given + deciding if reference.evaluation is not None)


def prepare(
    request: Request, accuracy: str, *, settings: Settings = DEFAULT_SETTINGS, deciding: bool = True
) -> Plan:
    """Evaluates each set, and adds deciding inputs if the bounds are sharp on none.

    Every program passes here on its way to a backend, so this is where one that would act is refused.
    """
    entry, settings = request.entry, with_table(settings, accuracy)
    require_inert(entry.text, entry.function.location.file)
    if request.evaluations is None:
        given = tuple(evaluate_reference(entry, inputs, settings) for inputs in request.input_sets)
    else:
        pairs = zip(request.input_sets, request.evaluations, strict=True)
        given = tuple(Reference(entry, inputs, settings, evaluation) for inputs, evaluation in pairs)
    meaningful = [reference for reference in given if not reference.undefined]
    if (
        deciding
        and meaningful
        and all(reference.sharpness is not Sharpness.SHARP for reference in meaningful)
    ):
        sharpest = min(meaningful, key=lambda reference: reference.sharpness)
        return Plan(entry, given, deciding_inputs(sharpest), request.blind)
    return Plan(entry, given, None, request.blind)


def call_for(reference: Reference) -> Call:
    return Call(reference.inputs, tuple(result.data.shape for result in reference.results))

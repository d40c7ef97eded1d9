"""From choices to a case: families are chained into a graph, which is printed, loaded and tried."""

from dataclasses import dataclass

import numpy as np

from refinterp.errors import InputError
from refinterp.ir import load
from refinterp.ir.program import Entry, Form, Program
from refinterp.ir.types import Array, ShapedType

from .draw import Draw
from .family import Family
from .features import Feature, draw_features
from .focus import BROAD, Focus, draw_focus
from .graph import Graph, UndefinedError, defined_results
from .graphs import draw_model
from .mutants import mutate
from .options import CORPUS, Options
from .printing import Listing
from .statements import TensorRef
from .values import informative

# Most bugs need one op or two, and each further op costs as much to compile as a case of its own.
_LENGTHS = {1: 38.0, 2: 33, 3: 15, 4: 7, 5: 3, 6: 2, 7: 1, 8: 1}
_FOCUSED_LENGTHS = {1: 3.0, 2: 2}
_SPARSE = 0.4  # a factor on the odds of the other features of a focused case
_OPENING = 32  # cases that are all broad, so that a short run meets as many features as it can
_JOINING = 12  # the factor on a family that could take up results that are still unused
_ENDING = 5  # as a weight among those of the families
_CORPUS_SHARE = 0.25
_ATTEMPTS = 20
_ATTEMPTS_TO_INFORM = 3


@dataclass(frozen=True, eq=False)
class GeneratedCase:
    """A valid program, with inputs on which it is defined."""

    text: str  # of an ONNX model, a listing for people to read. `entry.onnx` is the model
    entry: Entry
    input_sets: tuple[tuple[Array, ...], ...]  # each is complete: one native array for each of `entry.inputs`
    families: tuple[str, ...]  # in the order of their first use
    expected: tuple[Array, ...]  # the reference's results for the first input set

    @property
    def program(self) -> Program:
        """What `refinterp.check` takes, in every form."""
        return Program(self.entry.function.location.file, (self.entry,))

    @property
    def form(self) -> Form:
        return self.entry.form

    @property
    def types(self) -> tuple[str, ...]:
        """The element types of its tensors."""
        types = [port.type for port in (*self.entry.inputs, *self.entry.results)]
        return tuple(dict.fromkeys(str(type_.element) for type_ in types if isinstance(type_, ShapedType)))

    def __repr__(self) -> str:
        return f"GeneratedCase(\n{self.text})"


def generate_case(seed: int, index: int, options: Options = Options()) -> GeneratedCase:  # noqa: B008
    """Case number `index` of the stream that `seed` names. It depends on nothing but the arguments."""
    focus = draw_focus(Draw.seeded(seed, index, "focus")) if index >= _OPENING else BROAD
    return draw_case(Draw.seeded(seed, index), options, focus)


def draw_case(draw: Draw, options: Options, focus: Focus = BROAD) -> GeneratedCase:
    """Bodies steer round what is undefined or dull op by op. What still slips through is drawn again."""
    if options.dialects and (not (options.starts or options.mutates) or draw.chance(0.5)):
        model, families = draw_model(
            draw, draw.choice(options.dialects), options.settings, extreme=options.extreme
        )
        expected = defined_results(model.entry, model.input_sets[0], options.settings)
        return GeneratedCase(model.text, model.entry, model.input_sets, families, expected)
    reason = ""
    for attempt in range(_ATTEMPTS):
        try:
            with np.errstate(all="ignore"):
                listing, families, may_be_dull = _draw_program(draw, options, focus)
            entry = load(listing.text).entry()
            expected = defined_results(entry, listing.input_sets[0], options.settings)
        except UndefinedError as error:
            reason = str(error)
            continue
        if may_be_dull or attempt >= _ATTEMPTS_TO_INFORM or any(map(informative, expected)):
            return GeneratedCase(listing.text, entry, listing.input_sets, families, expected)
    raise InputError(f"{_ATTEMPTS} programs in a row were of no use, the last because {reason}")


def _draw_program(draw: Draw, options: Options, focus: Focus) -> tuple[Listing, tuple[str, ...], bool]:
    """A program, its families, and whether constant or non-finite results are what it is about."""
    if options.mutates and (not options.starts or draw.chance(_CORPUS_SHARE)):
        return mutate(draw, draw.choice(options.corpus), options.palette, options.settings), (CORPUS,), False
    graph, families, results = _chain(draw, options, focus)
    return graph.finish(results), families, options.extreme or graph.uses(Feature.IDENTITIES)


def _chain(draw: Draw, options: Options, focus: Focus) -> tuple[Graph, tuple[str, ...], list[TensorRef]]:
    starts = options.starts
    form = draw.weighted({form: focus.dispatches if form is Form.FLOW else 4 for form in starts})
    palette = options.palette
    element = draw.weighted({element: focus.weight(palette[element]) for element in starts[form]})
    family = draw.weighted(
        {one: focus.weight(one.weight, favoured=one.name in focus.first) for one in starts[form][element]}
    )
    features = draw_features(draw, 1 if focus is BROAD else _SPARSE) | focus.feature
    features |= Feature.EXTREME if options.extreme else Feature.NONE
    if family.exact:
        features &= ~Feature.SPECIAL_VALUES
    graph = Graph(draw, form, features, element, palette, options.settings, focus.feature)

    used, made = [family.name], list(family.build(graph, None))
    graph.offered += made
    followers, length = options.families, draw.weighted(_LENGTHS if focus is BROAD else _FOCUSED_LENGTHS)
    if graph.pinned:
        # A dispatch has one root op, and what compilers fuse after it.
        followers, length = [f for f in followers if f.name == "generic"], 1 + draw.chance(0.35)
    for _ in range(1 if focus.second else length - 1):
        branches = focus is BROAD and not graph.pinned and graph.uses(Feature.SHARING, 0.2)
        subject = draw.choice(graph.offered) if branches else made[-1]
        if (follower := _draw_follower(graph, focus, followers, subject, made)) is None:
            break
        used.append(follower.name)
        new = follower.build(graph, subject)
        made += new
        graph.offered += new
    results = [
        tensor
        for tensor in made
        if tensor == made[-1]
        or not graph.reads(tensor)
        or (graph.uses(Feature.SHARING) and draw.chance(0.15))
    ]
    return graph, tuple(dict.fromkeys(used)), results


def _draw_follower(
    graph: Graph, focus: Focus, families: list[Family], subject: TensorRef, made: list[TensorRef]
) -> Family | None:
    """The next family, or `None` to end the chain early: the likelier, the fewer there are to choose from."""
    siblings = any(t != subject and t.type == subject.type and not graph.reads(t) for t in made)
    weights: dict[Family | None, float] = {
        family: focus.weight(family.weight * family.follows, favoured=family.name in focus.second)
        * (_JOINING if siblings and family.joins else 1)
        for family in families
        if family.accepts(graph, subject)
    }
    return graph.draw.weighted(weights | {None: _ENDING})

"""From choices to a graph: each family is tried on the interpreter, and stays if its results are of use."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.ir.program import Form
from refinterp.ir.types import ElementType

from ..draw import Draw
from ..family import Family
from ..features import Feature, draw_features
from ..graph import UndefinedError
from ..sizes import volume
from ..statements import TensorRef
from ..values import informative, widened
from .net import Model, Net, UnfitError

# A graph optimizer works on neighbouring ops, so chains are longer than those for a code generator.
_LENGTHS = {1: 20.0, 2: 30, 3: 25, 4: 13, 5: 7, 7: 5}
_LIKELIER = {Feature.STRIDES: 0.6, Feature.CONSTANTS: 0.3, Feature.SHARING: 0.3, Feature.SPECIAL_VALUES: 0.06}
_TRIES = 8  # for each link of the chain
_ATTEMPTS = 40
_LARGEST_FLOAT = 1e12


@dataclass(frozen=True)
class Dialect:
    net: type[Net]
    families: Sequence[Family]  # several may share a name
    palette: Mapping[ElementType, float]

    def narrowed(self, names: Sequence[str], elements: Container[ElementType], *, extreme: bool) -> "Dialect":
        """With only these types, and these families if any is named."""
        families = [f for f in self.families if (f.name in names or not names) and not (extreme and f.exact)]
        return Dialect(self.net, families, {e: weight for e, weight in self.palette.items() if e in elements})

    @property
    def starts(self) -> dict[ElementType, float]:
        return {e: weight for e, weight in self.palette.items() if any(f.takes(e) for f in self.families)}


def draw_model(
    draw: Draw, dialect: Dialect, settings: Settings, *, extreme: bool
) -> tuple[Model, tuple[str, ...]]:
    """A program that is defined on all of its input sets, and its families."""
    reason = ""
    for _ in range(_ATTEMPTS):
        try:
            with np.errstate(all="ignore"):
                return _chain(draw, dialect, settings, extreme)
        except UndefinedError as error:
            reason = str(error)
    raise InputError(f"{_ATTEMPTS} programs in a row were of no use, the last because {reason}")


def _chain(draw: Draw, dialect: Dialect, settings: Settings, extreme: bool) -> tuple[Model, tuple[str, ...]]:
    features = draw_features(draw) | (Feature.EXTREME if extreme else Feature.NONE)
    for feature, odds in _LIKELIER.items():
        features |= feature if draw.chance(odds) else Feature.NONE
    net = dialect.net(draw, Form.FUNCTION, features, draw.weighted(dialect.starts), dialect.palette, settings)
    used: list[str] = []
    made: list[TensorRef] = []
    ends: list[TensorRef] = []
    for _ in range(draw.weighted(_LENGTHS)):
        subject = (
            draw.choice(net.offered)
            if made and net.uses(Feature.SHARING, 0.15)
            else next(reversed(made), None)
        )
        try:
            name, new = _link(net, dialect.families, subject)
        except UndefinedError:
            if not made:
                raise
            break
        used.append(name)
        made += new
        net.offered += new
        ends = [tensor for tensor in ends if tensor != subject or net.uses(Feature.SHARING, 0.1)] + new
    return net.model(list(dict.fromkeys(ends))), tuple(dict.fromkeys(used))


def _link(net: Net, families: Sequence[Family], subject: TensorRef | None) -> tuple[str, list[TensorRef]]:
    fitting = {
        family: family.weight
        for family in families
        if (family.accepts(net, subject) if subject else _can_start(net, family))
    }
    failure: UndefinedError = UnfitError("no family takes this tensor")
    for _ in range(_TRIES if fitting else 0):
        family = net.draw.weighted(fitting)
        try:
            new = list(family.build(net, subject))
            for tensor in new:
                _require_of_use(net, tensor)
        except UndefinedError as error:
            failure = error
            net.offered = net.offered if subject else []
        else:
            return family.name, new
    raise failure


def _can_start(net: Net, family: Family) -> bool:
    return family.takes(net.element) and not (family.exact and net.uses(Feature.SPECIAL_VALUES))


def _require_of_use(net: Net, tensor: TensorRef) -> None:
    if tensor in net.offered or net.is_argument(tensor):
        raise UnfitError("the family added no op")
    if volume(tensor.shape) > 8 * net.sizes.budget or min((s.least for s in tensor.shape), default=1) < 1:
        raise UnfitError("a result is too large, or is empty")
    arrays = net.arrays(tensor)
    if net.features & (Feature.EXTREME | Feature.SPECIAL_VALUES):
        return
    if arrays[0].dtype.kind not in "iub" and not all(
        np.all(abs(widened(x)) < _LARGEST_FLOAT) for x in arrays
    ):
        raise UnfitError("a result is not finite, or is close to that")
    if not any(map(informative, arrays)) and not net.uses(Feature.IDENTITIES):
        raise UnfitError("a result is the same everywhere")

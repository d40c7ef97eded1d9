"""What a caller can ask of the generator."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from refinterp.backends.choice import Choice
from refinterp.errors import InputError
from refinterp.interpreter import Settings
from refinterp.ir.program import Form
from refinterp.ir.types import ElementType
from refinterp.oracle.reference import DEFAULT_SETTINGS

from .elements import WEIGHTS, Category, kind_of
from .families import FAMILIES
from .family import Family
from .graphs import DIALECTS, READERS, Dialect, dialect_named

CORPUS, TUNED, UNTUNED = "corpus", "tuned", "untuned"
_FORMS = {"function": Form.FUNCTION, "dispatch": Form.FLOW}
_TYPES = {str(element): element for element in WEIGHTS}


@dataclass(frozen=True)
class Options:
    """`only` names families, element types, forms and tunings. Of each sort, naming none allows all."""

    only: tuple[str, ...] = ()
    corpus: tuple[str, ...] = ()  # the texts of real programs to mutate
    extreme: bool = False  # floats only, with huge, tiny and special values
    settings: Settings = DEFAULT_SETTINGS  # a case that is past its limits is refused, and not drawn again

    def __post_init__(self) -> None:
        if unknown := [name for name in self._named_families if name not in (*FAMILIES, CORPUS)]:
            others = (family.name for name in DIALECTS for family in dialect_named(name).families)
            families = dict.fromkeys([*FAMILIES, *others, CORPUS])
            if unknown := [name for name in unknown if name not in families]:
                raise InputError(
                    f"--only {unknown[0]!r} is not a family ({', '.join(families)}), "
                    f"a type ({', '.join(_TYPES)}), a form ({', '.join([*_FORMS, *DIALECTS])}), "
                    f"{TUNED} or {UNTUNED}"
                )
        if CORPUS in self.only and not self.corpus:
            raise InputError("--only corpus needs programs to mutate: give --corpus DIR")
        if not self.palette or not (self.mutates or self.starts or self.dialects):
            raise InputError(
                f"--only {','.join(self.only)} leaves nothing: no such op has that type and form"
            )

    @property
    def _named_forms(self) -> list[str]:
        return [name for name in self.only if name in (*_FORMS, *DIALECTS)]

    @property
    def _named_families(self) -> list[str]:
        return [name for name in self.only if name not in (*_TYPES, *_FORMS, *DIALECTS, TUNED, UNTUNED)]

    @property
    def _forms(self) -> list[Form]:
        return [form for name, form in _FORMS.items() if name in self.only or not self._named_forms]

    @cached_property
    def dialects(self) -> list[Dialect]:
        """Those of graphs. Unless a form is named, they are drawn only for what no other form has."""
        wanted = set(self._named_families) - {CORPUS}
        is_needed = not self._named_forms and not (
            FAMILIES.keys() >= wanted and (self.starts or self.mutates)
        )
        named = (dialect_named(name) for name in DIALECTS if name in self.only or is_needed)
        narrowed = (one.narrowed(self._named_families, self.palette, extreme=self.extreme) for one in named)
        return [dialect for dialect in narrowed if dialect.starts]

    def read_by(self, spec: str) -> "Options":
        """These options, kept to the programs that a backend takes."""
        if (dialect := READERS.get(Choice.parse(spec).name)) is None:
            return self
        if self._named_forms and dialect not in self.only:
            raise InputError(
                f"{spec} takes only the form {dialect}, and --only {','.join(self.only)} leaves that out"
            )
        return replace(self, only=(*(name for name in self.only if name not in self._named_forms), dialect))

    @cached_property
    def palette(self) -> dict[ElementType, float]:
        """The element types to draw from, with their weights."""
        named = [element for name, element in _TYPES.items() if name in self.only] or WEIGHTS
        return {e: WEIGHTS[e] for e in named if not self.extreme or kind_of(e) is Category.FLOAT}

    @property
    def families(self) -> list[Family]:
        named = [family for name, family in FAMILIES.items() if name in self.only]
        allowed = named if self._named_families else FAMILIES.values()
        # An order among NaNs, or among values that may overflow, is not one answer.
        return [family for family in allowed if not (self.extreme and family.exact)]

    @property
    def mutates(self) -> bool:
        return bool(self.corpus and self._forms) and (CORPUS in self.only or not self._named_families)

    @cached_property
    def starts(self) -> dict[Form, dict[ElementType, list[Family]]]:
        """The families that can begin a program, by its form and element type. No entry is empty."""
        starts: dict[Form, dict[ElementType, list[Family]]] = {}
        for form, element, family in product(self._forms, self.palette, self.families):
            if family.takes(element) and (family.pinnable or form is Form.FUNCTION):
                starts.setdefault(form, {}).setdefault(element, []).append(family)
        return starts

    def __reduce__(self) -> tuple[type["Options"], tuple[object, ...]]:
        """Leaves out what is cached."""
        return Options, (self.only, self.corpus, self.extreme, self.settings)

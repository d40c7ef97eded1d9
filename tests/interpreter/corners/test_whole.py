"""Integer ops at their least and largest values, with operands broadcast, against Python's integers."""

from itertools import product

import numpy as np
import pytest

from refinterp.ir.types import element_type
from tests.interpreter import test_integers as meanings
from tests.interpreter.corners.formats import POISON
from tests.interpreter.corners.grids import assert_right, in_a_body
from tests.interpreter.test_integers import Int


def corners(type_):
    width = element_type(type_).width
    values = (0, 1, -1, 2, width - 1, width, 2 ** (width - 1) - 1, 2 ** (width - 1), 2 ** (width - 1) + 1)
    return np.array(sorted({Int(n, width).s for n in values})).astype(element_type(type_).dtype)


@pytest.mark.parametrize("spelled", [*meanings.BINARY, *meanings.UNARY])
def test_arithmetic(spelled):
    meaning, arity = (meanings.BINARY | meanings.UNARY)[spelled], spelled.count("%")
    for type_ in ("i1", "i4", "i8", "i16", "i32", "i48", "i64", *["index"] * ("overflow" not in spelled)):
        width = element_type(type_).width

        def oracle(*operands, width=width):
            answer = meaning(*(Int(int(x), width) for x in operands))
            return (
                {meanings.POISON: POISON, meanings.UNDEFINED: None}.get(answer)
                if isinstance(answer, str)
                else Int(answer, width).s
            )

        values = [corners(type_)] * arity
        traps = {point[-1] for point in product(*values) if oracle(*point) is None}
        values[-1] = values[-1][~np.isin(values[-1], list(traps))]
        if values[-1].size:
            grids = in_a_body(f"%r = {spelled} : {type_}", [type_] * arity, type_, values, scalars=True)
            assert_right(grids, values, oracle)

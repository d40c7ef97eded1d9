"""Runs one op on every combination of some values, in each way that its operands can reach numpy."""

from itertools import product

import numpy as np

from refinterp.interpreter import Settings, evaluate
from refinterp.interpreter.tensor import stack
from refinterp.ir import load
from refinterp.oracle.acceptance import admitted
from tests.interpreter.corners.formats import POISON, numbers
from tests.interpreter.running import BOUNDED, admits, poisoned


def _generic(body, types, result, indices, loops):
    ins = [f"tensor<{'?x' * len(index)}{type_}>" for type_, index in zip(types, indices, strict=True)]
    out, names = f"tensor<{'?x' * len(loops)}{result}>", "abc"[: len(types)]
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(x)})>" for x in (*indices, loops))
    return f"""
    func.func @main({", ".join(f"%in_{n}: {t}" for n, t in zip(names, ins, strict=True))}, %o: {out}) -> {out} {{
      %all = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{", ".join(['"parallel"'] * len(loops))}]}}
          ins({", ".join(f"%in_{n}" for n in names)} : {", ".join(ins)}) outs(%o : {out}) {{
      ^bb0({", ".join(f"%{n}: {t}" for n, t in zip(names, types, strict=True))}, %unused: {result}):
        {body}
        linalg.yield %r : {result}
      }} -> {out}
      return %all : {out}
    }}"""


def _runner(text):
    entry = load(text).entry()

    def run(operands, shape=None, settings=BOUNDED):
        output = [] if shape is None else [np.zeros(shape, entry.inputs[-1].type.element.dtype)]
        return evaluate(entry, [*operands, *output], settings).results[0]

    return run


def in_a_body(body, types, result, values, *, scalars=False):
    """The grid of `%r`, a few times over: from whole operands, from operands that are broadcast along each
    other and, with `scalars`, from each value of the last operand on its own. `body` reads %a, %b and %c."""
    shape, loops = [len(x) for x in values], "ijk"[: len(values)]
    whole = [np.ascontiguousarray(x) for x in np.meshgrid(*values, indexing="ij")]
    run = _runner(_generic(body, types, result, [loops] * len(values), loops))
    yield run(whole, shape)
    yield run(whole, shape, Settings())
    if len(values) > 1:
        yield _runner(_generic(body, types, result, loops, loops))(values, shape)
    if scalars:
        run = _runner(_generic(body, types, result, [*loops[:-1], ""], loops[:-1]))
        yield stack([run([*values[:-1], values[-1][n, ...]], shape[:-1]) for n in range(shape[-1])], -1)


def in_tosa(op, types, result, values, before=""):
    """The same for a TOSA op. `op` ends where the types of `values` belong, and `before` defines the rest."""
    ins = [f"tensor<{'?x' * len(values)}{type_}>" for type_ in types]
    out = f"tensor<{'?x' * len(values)}{result}>"
    run = _runner(f"""func.func @main({", ".join(map("%{}: {}".format, "abc", ins))}) -> {out} {{
      {before}
      %r = {op.format(", ".join(ins))} -> {out}
      return %r : {out}
    }}""")
    yield run([np.ascontiguousarray(x) for x in np.meshgrid(*values, indexing="ij")])
    if len(values) > 1:
        yield run(np.meshgrid(*values, indexing="ij", sparse=True))


def same(got, right):
    return repr(got) == repr(type(got)(right))


def assert_right(grids, values, oracle, agrees=same):
    """Each reference value agrees with the oracle's, and its bounds admit the oracle's. None is any value."""
    points = list(product(*map(numbers, values)))
    answers = [oracle(*point) for point in points]
    for grid in grids:
        flat = grid.reshape((-1,))
        got, bad = numbers(flat.data), poisoned(flat).tolist()
        judged = [answer is not POISON and answer is not None for answer in answers]
        with np.errstate(all="ignore"):
            right = np.array([a if known else 0 for a, known in zip(answers, judged, strict=True)])
            right = right.astype(flat.data.dtype)
            # A verdict also lets the reference value pass, but later ops have only the bounds.
            inside = (admitted(flat, right) & admits(flat, right)) | (flat.bounds is None)
        wrong = [
            (point, "poison" if bad[n] else got[n], "poison" if answer is POISON else answer, bool(inside[n]))
            for n, (point, answer) in enumerate(zip(points, answers, strict=True))
            if (answer is POISON and not bad[n])
            or (judged[n] and (bad[n] or not agrees(got[n], answer) or not inside[n]))
        ]
        assert not wrong, f"{len(wrong)} of (operands, reference, right, in bounds): {wrong[:6]}"

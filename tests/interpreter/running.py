"""Small programs built and run in a line."""

import numpy as np

from refinterp.interpreter import Settings, evaluate
from refinterp.interpreter.targets import accuracy_of
from refinterp.ir import load

BOUNDED = Settings(accuracy_of("cpu"))


def run(text, *inputs, settings=None):
    """The result tensors. Inputs are cast to the dtypes of the signature."""
    entry = load(text).entry()
    dtypes = [getattr(port.type, "element", port.type).dtype for port in entry.inputs]
    arrays = [np.asarray(x).astype(dtype) for x, dtype in zip(inputs, dtypes, strict=True)]
    return evaluate(entry, arrays, settings or Settings()).results


def elementwise(body, input_types, result_types):
    """A generic over vectors. `body` reads %a, %b and %c, and defines %r or, for two results, %r:2."""
    ins, outs = ([f"tensor<?x{type_}>" for type_ in types] for types in (input_types, result_types))
    names = "abc"[: len(ins)]
    maps = ", ".join(["affine_map<(i) -> (i)>"] * (len(ins) + len(outs)))
    positions = range(len(outs))
    return f"""
    func.func @main({", ".join(f"%in_{name}: {type_}" for name, type_ in zip(names, ins, strict=True))}) -> ({", ".join(outs)}) {{
      %first = arith.constant 0 : index
      %size = tensor.dim %in_a, %first : {ins[0]}
      {" ".join(f"%empty{n} = tensor.empty(%size) : {outs[n]}" for n in positions)}
      %all:{len(outs)} = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
          ins({", ".join(f"%in_{name}" for name in names)} : {", ".join(ins)})
          outs({", ".join(f"%empty{n}" for n in positions)} : {", ".join(outs)}) {{
      ^bb0({", ".join(f"%{name}: {type_}" for name, type_ in zip(names, input_types, strict=True))}, {", ".join(f"%out{n}: {result_types[n]}" for n in positions)}):
        {body}
        linalg.yield {", ".join(f"%r#{n}" for n in positions)} : {", ".join(result_types)}
      }} -> ({", ".join(outs)})
      return {", ".join(f"%all#{n}" for n in positions)} : {", ".join(outs)}
    }}"""


def poisoned(tensor):
    return np.zeros(tensor.shape, bool) if tensor.poison is None else tensor.poison != 0


def admits(tensor, values):
    """Where `values` lie inside the tensor's bounds, by their documented meaning."""
    values = np.asarray(values)
    if tensor.bounds is None:
        return (values == tensor.data) | ((values != values) & (tensor.data != tensor.data))
    lo, hi = tensor.bounds[:2]
    if lo.dtype.kind in "biu":
        return np.where(lo <= hi, (lo <= values) & (values <= hi), (lo <= values) | (values <= hi))
    values = values.astype(lo.dtype)
    inside = [(part(lo) <= part(values)) & (part(values) <= part(hi)) for part in (np.real, np.imag)]
    return np.where(np.isnan(values), tensor.bounds.nan, inside[0] & inside[1])

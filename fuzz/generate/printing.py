"""The two forms of a program: a plain function, and the same body pinned inside one dispatch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from refinterp.ir.edit import ops
from refinterp.ir.edit.dispatches import bind, executable
from refinterp.ir.parser import context_for, parse_module
from refinterp.ir.types import INDEX, Array, ElementType

from .sizes import INPUT_SETS
from .statements import Assignment, TensorRef, indented, listed, typed, types_of


@dataclass(frozen=True, eq=False)
class Parameter:
    """A tensor or a scalar that the caller gives, with its value in each input set."""

    name: str
    type: TensorRef | ElementType
    arrays: tuple[Array, ...]

    def __str__(self) -> str:
        return f"{self.name}: {self.type.type if isinstance(self.type, TensorRef) else self.type}"


@dataclass(frozen=True)
class Listing:
    text: str
    input_sets: tuple[tuple[Array, ...], ...]


def print_function(
    parameters: Sequence[Parameter], statements: Sequence[Assignment], results: Sequence[TensorRef]
) -> Listing:
    header = f"func.func @main({listed(parameters)}) -> ({types_of(results)})"
    body = indented([*statements, f"return {typed(results)}"])
    sets = (tuple(parameter.arrays[index] for parameter in parameters) for index in range(INPUT_SETS))
    return Listing(f"{header} {{\n{body}\n}}\n", tuple(sets))


def print_dispatch(
    parameters: Sequence[Parameter],
    statements: Sequence[Assignment],
    results: Sequence[TensorRef],
    in_place: Mapping[TensorRef, TensorRef],
) -> Listing:
    """A `flow.executable`. A result that is a key of `in_place` is stored over that parameter."""
    tensors = [parameter.type for parameter in parameters if isinstance(parameter.type, TensorRef)]
    sizes = dict.fromkeys(size for tensor in (*tensors, *results) for size in tensor.shape if size.dynamic)
    holders = {
        size: Parameter(f"%size{place}", INDEX, tuple(np.array(value, np.int64) for value in size.values))
        for place, size in enumerate(sizes)
    }
    workload = [*holders.values(), *(parameter for parameter in parameters if parameter.type == INDEX)]
    ordered = [*(parameter for parameter in parameters if parameter.type != INDEX), *workload]
    plain = print_function(ordered, statements, results)
    with context_for(plain.text.encode()):
        module = parse_module(plain.text)
        (function,) = ops.children(module.operation)
        names = [parameter.name for parameter in ordered] + [result.name for result in results]
        named = dict(
            zip(names, [*ops.body(function).arguments, *ops.children(function)[-1].operands], strict=True)
        )
        dynamic = {
            named[tensor.name]: [named[holders[size].name] for size in tensor.shape if size.dynamic]
            for tensor in (*tensors, *results)
        }
        bind(function, dynamic, {results.index(result): named[in_place[result].name] for result in in_place})
        text = ops.printed(executable("flow", "executable", function, [function], len(workload)))
    return replace(plain, text=text + "\n")

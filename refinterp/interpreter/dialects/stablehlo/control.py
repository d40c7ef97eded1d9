"""Control flow, calls, tuples and tokens, and the ops whose results each implementation chooses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from refinterp.interpreter import floats, ints, registry
from refinterp.interpreter.context import current
from refinterp.interpreter.dialects.scf import branch
from refinterp.interpreter.dialects.stablehlo.quantization import Quantized, hlo
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.numbers import number
from refinterp.interpreter.operands import shape_with, shaped, sizes_in
from refinterp.interpreter.registry import Kind, forwards
from refinterp.interpreter.selection import either
from refinterp.interpreter.tensor import Tensor
from refinterp.ir.nodes import Operation, Value

STORED = Quantized.STORED

forwards("stablehlo.return", "stablehlo.optimization_barrier")


@dataclass(frozen=True)
class _Tuple:
    items: Sequence[Any]  # a token is one with none


@hlo("tuple", STORED)
def tuple_(op: Operation, *items: Any) -> _Tuple:
    return _Tuple(items)


@hlo("get_tuple_element", STORED, reads="index")
def get_tuple_element(op: Operation, whole: _Tuple) -> Any:
    return whole.items[op.attributes["index"]]


@hlo("after_all create_token", STORED)
def token(op: Operation, *earlier: _Tuple) -> _Tuple:
    return _Tuple(())


@hlo("if", STORED, frame=True)
def if_(frame: Frame, op: Operation, condition: Tensor) -> Sequence[Any]:
    return branch(frame, op, condition, *op.regions)


@hlo("case", STORED, frame=True)
def case(frame: Frame, op: Operation, index: Tensor) -> Sequence[Any]:
    """JAX writes `lax.cond` so, and then rounding may decide between the two branches."""
    if len(op.regions) == 2:
        return branch(frame, op, ints.equal(index, number(index.type, 0)), *op.regions)
    chosen = index.item("the index")
    return frame.run(op.regions[chosen if 0 <= chosen < len(op.regions) else -1])


@hlo("while", STORED, frame=True)
def while_(frame: Frame, op: Operation, *state: Any) -> Sequence[Any]:
    (condition, body), laps = op.regions, current().laps()
    while frame.run(condition, state)[0].item("the condition"):
        next(laps)
        state = tuple(frame.run(body, state))
    return state


@hlo("composite", STORED, frame=True, reads="decomposition name", ignores="composite_attributes version")
def composite(frame: Frame, op: Operation, *inputs: Any) -> Sequence[Any]:
    """`jax.export` wraps each CHLO op in one, and a compiler may take that op for the decomposition."""
    results = frame.call(frame.symbol(op.attributes["decomposition"]), inputs)
    name = op.attributes["name"]
    wrapped = registry.find(name) if name.startswith("chlo.") and floats.tracking() else None
    if wrapped is None or wrapped.kind is not Kind.ELEMENTWISE or len(results) != 1:
        return results
    return [either(results[0], frame.apply(replace(op, name=name, attributes={}), inputs)[0])]


def _left_to_the_implementation(value: Value, shape: Sequence[int]) -> Tensor:
    element = shaped(value.type).element
    current().reserve(shape, element)
    open_ = number(element, 0).poison_where(
        np.asarray(True), "each implementation has its own random numbers"
    )
    return open_.broadcast_to(shape)


@hlo("rng", ignores="rng_distribution")
def rng(op: Operation, a: Tensor, b: Tensor, shape: Tensor) -> Tensor:
    return _left_to_the_implementation(op.results[0], sizes_in(shape))


@hlo("rng_bit_generator", ignores="rng_algorithm")
def rng_bit_generator(op: Operation, state: Tensor) -> list[Tensor]:
    shapes = state.shape, shape_with(shaped(op.results[1].type), ())
    return list(map(_left_to_the_implementation, op.results, shapes))


# Each of these only marks its operand, for a partitioner or a choice of layout.
_MARKS = ("Sharding", "LayoutConstraint", "annotate_device_placement")
# The files of StableHLO's own suite hold one implementation's results to these. They change no result.
_OF_THE_SUITE = ("check.expect_eq", "check.expect_close", "check.expect_almost_eq")
# What earlier releases of JAX exported in place of a composite.
_FUNCTIONS = {"mhlo.erf": "chlo.erf", "mhlo.tan": "chlo.tan", "mhlo.topk": "chlo.top_k"}


@hlo(
    "custom_call",
    frame=True,
    reads="call_target_name",
    ignores="""api_version backend_config called_computations has_side_effect operand_layouts result_layouts
        output_operand_aliases result_tilings""",
)
def custom_call(frame: Frame, op: Operation, *operands: Any) -> Sequence[Any]:
    target = op.attributes["call_target_name"]
    if target in _MARKS and len(operands) == len(op.results):
        return operands
    if target in _FUNCTIONS and len(operands) == 1:
        attributes = op.attributes.get("mhlo.attributes", {})
        return frame.apply(replace(op, name=_FUNCTIONS[target], attributes=attributes), operands)
    if target in _OF_THE_SUITE and not op.results:
        return ()
    if target != "shape_assertion" or not operands or op.results:
        current().unsupported(f"the target @{target}, whose meaning lies outside StableHLO,")
    message = op.attributes.get("error_message", "a shape assertion fails")
    if not operands[0].item("the condition"):
        for position, value in enumerate(operands[1:]):
            message = message.replace(f"{{{position}}}", str(value.data))
        current().undefined(message)
    return ()

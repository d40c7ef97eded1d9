"""A structured op with its operands: the loops, and the body evaluated over a box of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from refinterp.interpreter import iteration
from refinterp.interpreter.evaluator import Frame
from refinterp.interpreter.iteration import Box, Window
from refinterp.interpreter.selection import take
from refinterp.interpreter.structured.body import Body, body_of
from refinterp.interpreter.tensor import Tensor, distinct, index
from refinterp.ir import affine
from refinterp.ir.nodes import Operation, Region, Value
from refinterp.ir.types import Array


@dataclass(frozen=True)
class Operand:
    argument: Value | None  # of the body; `linalg.map` has none for its output
    tensor: Tensor
    window: Window


@dataclass(frozen=True)
class Nest:
    frame: Frame
    region: Region
    inputs: Sequence[Operand]
    outputs: Sequence[Operand]
    sizes: tuple[int, ...]

    @property
    def body(self) -> Body:
        return body_of(self.region.blocks[0])

    @property
    def accumulators(self) -> list[Value | None]:
        return [output.argument for output in self.outputs]

    def over(self, box: Box, ops: Sequence[Operation], wanted: Collection[Value]) -> Frame:
        """A frame in which `ops` have run over a box, and which holds the values `wanted`."""
        needed = self.body.sources(*ops, *wanted)
        frame = self.frame.body(lambda dim: index(iteration.lanes(box, dim)))
        for x in (*self.inputs, *self.outputs):
            if x.argument is not None and x.argument in needed:
                frame.values[x.argument] = x.window.of(x.tensor, box)
        frame.evaluate(ops, keep=wanted)
        return frame

    def at(self, points: Sequence[Array], ops: Sequence[Operation], wanted: Collection[Value]) -> Frame:
        """As `over`, for scattered points: an array for each loop."""
        needed = self.body.sources(*ops, *wanted)
        frame = self.frame.body(lambda dim: index(points[dim]))
        for x in self.inputs:
            if x.argument is not None and x.argument in needed:
                where = [index(affine.evaluate(expr, points)) for expr in x.window.map.results]
                frame.values[x.argument] = take(x.tensor, where)
        frame.evaluate(ops, keep=wanted)
        return frame

    def by_stride(self) -> list[int]:
        """The loops, from that which moves least through the largest input."""
        loops = range(len(self.sizes))[::-1]
        if not self.inputs:
            return list(loops)
        largest = max(self.inputs, key=lambda x: distinct(x.tensor.data).size)
        corner = tuple(range(min(size, 2)) for size in self.sizes)
        view = largest.window.view(largest.tensor.data, corner)
        return sorted(loops, key=lambda dim: abs(view.strides[dim]) if view.shape[dim] > 1 else 0)

"""The loop nest, run in order. With `literal`, one point at a time: this is what a structured op means."""

from collections.abc import Sequence

from refinterp.interpreter import iteration
from refinterp.interpreter.canvas import Canvas
from refinterp.interpreter.context import current
from refinterp.interpreter.iteration import Box
from refinterp.interpreter.structured.nest import Nest, Operand
from refinterp.interpreter.tensor import Tensor, index
from refinterp.ir.affine import Dim


class _Output:
    """An output, with the elements that the last step updated held back until a step needs others."""

    def __init__(self, operand: Operand) -> None:
        self._window, self._canvas = operand.window, Canvas(operand.tensor)
        self._box: Box | None = None
        self.value = operand.tensor

    def move_to(self, box: Box) -> Tensor:
        if self._box is None or any(box[dim] != self._box[dim] for dim in self._window.dims):
            self._put_back()
            self._box = box
            self._where = iteration.positions(self._window.map, box, self._canvas.shape)
            self.value = self._canvas.read(self._where)
            self._shape = self.value.shape
        return self.value

    def _put_back(self) -> None:
        if self._box is not None:
            value = self.value if self._shape else self.value.reshape(())
            self._canvas.write(self._where, value)

    def finish(self) -> Tensor:
        self._put_back()
        return self._canvas.snapshot()


def sweep(nest: Nest, *, literal: bool) -> list[Tensor]:
    # Two values of a loop that indexes every output directly never meet, so they can be lanes.
    loops = range(len(nest.sizes))
    apart = [d for d in loops if not literal and all(Dim(d) in x.window.map.results for x in nest.outputs)]
    ordered = [dim for dim in loops if dim not in apart]
    block = iteration.extents(nest.sizes, apart[::-1])
    longest = [dim for dim in ordered if nest.sizes[dim] > 1][-1:]
    skips = (
        not literal
        and longest
        and nest.outputs
        and all(longest[0] not in x.window.dims for x in nest.outputs)
    )
    run = current()
    if skips:
        block[longest[0]] = nest.sizes[longest[0]]
    count = iteration.count_boxes(nest.sizes, block)
    outputs, trips = [_Output(operand) for operand in nest.outputs], run.trips(count)
    for lanes in iteration.boxes(iteration.whole(nest.sizes), block, apart):
        for box, _ in zip(iteration.boxes(lanes, block, ordered), trips, strict=False):
            held: Sequence[Tensor] = [output.move_to(box) for output in outputs]
            held = along(nest, box, longest[0], held) if skips else _stepped(nest, box, held, literal)
            for output, value in zip(outputs, held, strict=True):
                output.value = value
    return [output.finish() for output in outputs]


def _stepped(nest: Nest, box: Box, held: Sequence[Tensor], literal: bool = False) -> Sequence[Tensor]:
    arguments = [*(x.window.of(x.tensor, box) for x in nest.inputs), *held]
    if literal:
        arguments = [argument.reshape(()) for argument in arguments]
    frame = nest.frame.body(lambda dim: _index(box, dim, literal))
    return frame.run(nest.region, arguments[: len(nest.region.blocks[0].arguments)])


def along(nest: Nest, box: Box, dim: int, held: Sequence[Tensor]) -> Sequence[Tensor]:
    """The accumulators after the points of `box`, in their order along `dim`."""

    def step(span: range, held: Sequence[Tensor]) -> Sequence[Tensor]:
        return _stepped(nest, (*box[:dim], span, *box[dim + 1 :]), held)

    return iteration.skipping(step, held, box[dim], [len(span) for span in box], dim)


def _index(box: Box, dim: int, literal: bool) -> Tensor:
    return index(box[dim].start if literal else iteration.lanes(box, dim))

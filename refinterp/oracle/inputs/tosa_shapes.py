"""What TOSA's operators require of sizes, and what sizes they give. An op with no rule requires nothing."""

from collections.abc import Callable, Sequence

from refinterp.ir.affine import Expr
from refinterp.ir.nodes import Operation
from refinterp.oracle.inputs.shapes import Shape, Sizes, combine, product, total

# From the shapes of an op's operands to that of its results.
Rule = Callable[[Sizes, Operation, list[Shape]], Shape]
_RULES: dict[str, Rule] = {}


def _rule(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update((f"tosa.{name}", rule) for name in names.split())
        return rule

    return register


def follow_tosa(sizes: Sizes, op: Operation) -> None:
    if op.name in ("tosa.const_shape", "tosa.const"):
        sizes.hold_list(op.results[0], op.attributes["values"])
    elif op.name in _RULES:
        try:
            shape = _RULES[op.name](sizes, op, [sizes.shape(operand) for operand in op.operands])
        except (LookupError, ValueError):  # an unranked operand, or a shape operand that is not a constant
            return
        for result in op.results:
            sizes.set_shape(result, shape)


def _broadcast(sizes: Sizes, shapes: Sequence[Shape]) -> Shape:
    result = []
    for column in zip(*shapes, strict=True):
        full = [size for size in column if size != 1] or [1]
        sizes.tie(full[1:], full[:-1])
        result.append(full[0])
    return tuple(result)


@_rule("""add sub mul intdiv pow maximum minimum equal greater greater_equal select apply_scale
    arithmetic_right_shift logical_left_shift logical_right_shift logical_and logical_or logical_xor
    bitwise_and bitwise_or bitwise_xor""")
def _elementwise(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    return _broadcast(sizes, shapes[:2] if op.name == "tosa.mul" else shapes)


@_rule("""abs bitwise_not cast ceil clamp clz cos erf exp floor identity log logical_not negate reciprocal
    reverse rsqrt sigmoid sin tanh""")
def _unary(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    return shapes[0]


@_rule("table")
def _table(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    sizes.tie(shapes[1], (513 if str(op.operands[0].type).endswith("i16>") else 256,))
    return shapes[0]


@_rule("rescale")
def _rescale(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    for shape in shapes[1:3]:
        sizes.tie(shape, shapes[0][-1:] if op.attributes["per_channel"] else (1,))
    return shapes[0]


@_rule("reduce_all reduce_any reduce_max reduce_min reduce_product reduce_sum argmax argmin")
def _reduction(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    axis, kept = op.attributes["axis"], (1,) if "reduce" in op.name else ()
    return (*shapes[0][:axis], *kept, *shapes[0][axis + 1 :])


@_rule("matmul matmul_t")
def _matmul(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    (*a_batch, rows, depth), (*b_batch, b_depth, columns) = shapes[:2]
    if op.name == "tosa.matmul_t":
        b_depth, columns = columns, b_depth
    sizes.equal(depth, b_depth)
    rank = max(len(a_batch), len(b_batch))
    batch = _broadcast(sizes, [(*[1] * (rank - len(each)), *each) for each in (a_batch, b_batch)])
    return *batch, rows, columns


@_rule("gather row_gather")
def _gather(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    (batch, rows, channels), (index_batch, picks) = shapes[:2]
    (count,) = sizes.lists[op.operands[2]] if op.name == "tosa.row_gather" else (1,)
    sizes.equal(batch, index_batch)
    sizes.at_most(count, rows)
    return batch, product(picks, count), channels


@_rule("scatter")
def _scatter(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    values, indices, updates = shapes
    sizes.tie(updates, (*indices, values[2]))
    sizes.equal(values[0], indices[0])
    sizes.at_most(indices[1], values[1])
    return values


@_rule("transpose")
def _transpose(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    return tuple(shapes[0][axis] for axis in op.attributes["perms"])


@_rule("tile")
def _tile(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    return tuple(map(product, shapes[0], sizes.lists[op.operands[1]]))


@_rule("pad")
def _pad(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    amounts = sizes.lists[op.operands[1]]
    return tuple(map(total, amounts[::2], shapes[0], amounts[1::2]))


@_rule("slice")
def _slice(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    lengths = []
    for extent, start, length in zip(shapes[0], *(sizes.lists[x] for x in op.operands[1:]), strict=True):
        lengths.append(total(extent, product(start, -1)) if length == -1 else length)
        sizes.at_most(total(start, lengths[-1]), extent)
    return tuple(lengths)


@_rule("reshape")
def _reshape(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    result = tuple(sizes.unknown() if size == -1 else size for size in sizes.lists[op.operands[1]])
    sizes.equal(product(*shapes[0]), product(*result))
    return result


@_rule("fft2d rfft2d")
def _fourier(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    batch, height, width = shapes[0]
    sizes.tie(shapes[0], shapes[-1])
    for side in (height, width):
        sizes.equal(combine("mod", 2**30, side), 0)  # a power of two
    return batch, height, width if op.name == "tosa.fft2d" else total(combine("floordiv", width, 2), 1)


def _steps(sizes: Sizes, travel: Expr, stride: Expr) -> Expr:
    """How many places there are along a distance, which the stride must divide."""
    sizes.equal(combine("mod", travel, stride), 0)
    return total(combine("floordiv", travel, stride), 1)


@_rule("resize")
def _resize(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    batch, *image, channels = shapes[0]
    scale, offsets, borders = (sizes.lists[operand] for operand in op.operands[1:])
    extents = (
        _steps(sizes, total(product(total(size, -1), up), product(offset, -1), border), down)
        for size, up, down, offset, border in zip(
            image, scale[::2], scale[1::2], offsets, borders, strict=True
        )
    )
    return batch, *extents, channels


def _slid(sizes: Sizes, image: Sequence[Expr], *geometry: Sequence[Expr]) -> list[Expr]:
    window, strides, pad, dilations = geometry
    sizes.small.update(window)
    spans = (product(total(taps, -1), dilation) for taps, dilation in zip(window, dilations, strict=True))
    return [
        _steps(sizes, total(size, before, after, -1, product(span, -1)), stride)
        for size, before, after, span, stride in zip(image, pad[::2], pad[1::2], spans, strides, strict=True)
    ]


@_rule("avg_pool2d max_pool2d avg_pool2d_adaptive max_pool2d_adaptive")
def _pooling(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    batch, *image, channels = shapes[0]
    if op.name.endswith("adaptive"):
        geometry = [sizes.lists[operand] for operand in op.operands[-3:]]
    else:
        geometry = [op.attributes[key] for key in ("kernel", "stride", "pad")]
    return batch, *_slid(sizes, image, *geometry, (1, 1)), channels


@_rule("conv2d conv3d depthwise_conv2d transpose_conv2d")
def _convolution(sizes: Sizes, op: Operation, shapes: list[Shape]) -> Shape:
    batch, *image, channels = shapes[0]
    if "depthwise" in op.name:
        *window, depth, multiplier = shapes[1]
        filters = product(channels, multiplier)
    else:
        filters, *window, depth = shapes[1]
    sizes.equal(depth, channels)
    if shapes[2] != (1,):
        sizes.tie(shapes[2], (filters,))
    if "transpose" not in op.name:
        geometry = (op.attributes[key] for key in ("stride", "pad", "dilation"))
        return batch, *_slid(sizes, image, window, *geometry), filters
    sizes.small.update(window)
    pad, extents = op.attributes["out_pad"], []
    for axis, stride in enumerate(op.attributes["stride"]):
        sides = pad[2 * axis : 2 * axis + 2]
        sizes.at_most(1 - min(sides), window[axis])
        extents.append(total(product(total(image[axis], -1), stride), sum(sides), window[axis]))
    return batch, *extents, filters

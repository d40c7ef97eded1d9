"""ONNX's ops that stand for a whole layer of a network: activations, norms, products and recurrences."""

from string import ascii_lowercase
from typing import Any

from refinterp.ir.types import I32, FloatType

from ...elements import Category, limits
from ...sizes import Size, volume
from ...statements import TensorRef
from ..arithmetic import perhaps_finished, weights
from ..geometry import divisors, draw_axes, narrowed, room
from ..net import RANKED, REAL, UnfitError, family
from .net import OnnxNet

_ACTIVATIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "Relu": {},
    "LeakyRelu": {"alpha": (0.5, 2.0, -1.0)},
    "HardSigmoid": {"alpha": (0.25, -0.5), "beta": (0.25, 0.0)},
    "HardSwish": {},
    "ThresholdedRelu": {"alpha": (2.0, -1.0)},
    "Shrink": {"bias": (1.0, -2.0), "lambd": (2.0, 1.0)},
    "Softsign": {},
    "Identity": {},
    "Dropout": {},
}
_CURVES: dict[str, dict[str, tuple[Any, ...]]] = {
    "Elu": {"alpha": (0.5, 2.0)},
    "Selu": {"alpha": (2.0,), "gamma": (0.5, 3.0)},
    "Celu": {"alpha": (0.5, 2.0, -2.0)},
    "Gelu": {"approximate": ("tanh",)},
    "Softplus": {},
    "Mish": {},
}


def activation(net: OnnxNet, x: TensorRef) -> TensorRef:
    op = net.draw.choice([*_ACTIVATIONS, *_CURVES])
    attributes = {
        name: net.draw.choice((None, *values)) for name, values in (_ACTIVATIONS | _CURVES)[op].items()
    }
    result = net.node(op, [net.within(x, -3, 3) if op in _CURVES else x], **attributes)
    net.inexact.update([result.name] * (op not in ("Relu", "Identity", "Dropout")))
    return result


def _with_optional_operands(net: OnnxNet, x: TensorRef) -> TensorRef:
    op = net.draw.choice(("Clip", "Clip", "PRelu", "Max", "Min", "Sum", "Mean"))
    if op == "Clip":
        bounds = (net.operand((), x.element, known=0.7) if net.draw.chance(0.7) else None for _ in range(2))
        return net.node(op, [net.apply("Relu", x) if net.draw.chance(0.3) else x, *bounds])
    count = 1 if op == "PRelu" else net.draw.below(4)
    operands = [x, *(net.operand(narrowed(net.draw, x.shape), x.element) for _ in range(count))]
    return net.node(op, operands if op == "PRelu" else net.draw.shuffled(operands), x.shape)


def _inexact(net: OnnxNet, result: TensorRef) -> TensorRef:
    net.inexact.add(result.name)
    return result


def softmax(net: OnnxNet, x: TensorRef) -> TensorRef:
    op = net.draw.choice(("Softmax", "Softmax", "LogSoftmax") + ("Hardmax",) * (x.name not in net.inexact))
    axis = net.axis(net.draw.below(x.rank), x.rank) if x.rank < 2 or net.draw.chance(0.7) else None
    return _inexact(net, net.node(op, [net.within(x, -9, 9)], axis=axis))


def batch_norm(net: OnnxNet, x: TensorRef) -> TensorRef:
    scale, bias, mean = (net.operand(x.shape[1:2], x.element, known=0.9) for _ in range(3))
    variance = net.among((0.75, 3.75, 15.75), x.shape[1:2], x.element, known=0.9)
    epsilon = net.draw.choice((0.25, None))
    return _inexact(net, net.node("BatchNormalization", [x, scale, bias, mean, variance], epsilon=epsilon))


def _norm(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw, x = net.draw, net.within(x, -9, 9)
    op = draw.choice(("Layer", "Layer", "Instance", "Group", "RMS", "Lp", "LRN"))
    axis = draw.choice((x.rank - 1, draw.below(x.rank)))
    if op == "Lp":
        return _inexact(
            net, net.node("LpNormalization", [x], axis=net.axis(axis, x.rank), p=draw.choice((None, 1)))
        )
    if op in ("Layer", "RMS"):
        x = net.apply("Add", x, net.operand(narrowed(draw, x.shape), x.element)) if draw.chance(0.4) else x
        shape, count = x.shape[axis:], 1 + (op == "Layer" and draw.chance(0.7))
        shape = narrowed(draw, shape) if draw.chance(0.15) else shape
        settings: dict[str, Any] = {"axis": net.unless_default(net.axis(axis, x.rank), -1)}
    elif x.rank < 3 or x.shape[1].dynamic or (op == "Group" and net.opset < 21):
        raise UnfitError("this norm needs an image, and a recent opset")
    elif op == "LRN":
        return _inexact(
            net,
            net.node(op, [x], size=draw.choice((3, 1, 5, 2, 4)), alpha=0.5, bias=draw.choice((None, 2.0))),
        )
    else:
        shape, count = x.shape[1:2], 2
        settings = {"num_groups": draw.choice(divisors(x.shape[1].most))} if op == "Group" else {}
    operands = [x, *(net.operand(shape, x.element, known=0.8) for _ in range(count))]
    return _inexact(net, net.node(f"{op}Normalization", operands, epsilon=0.25, **settings))


def _reduce(net: OnnxNet, x: TensorRef) -> TensorRef:
    op = net.draw.choice(
        ("L1", "SumSquare") + ("L2", "LogSumExp", "LogSum") * isinstance(x.element, FloatType)
    )
    x = net.within(x, 1, 9) if op == "LogSum" else net.within(x, max(-20, limits(x.element)[0]), 20)
    if net.has(f"Reduce{op}", "noop_with_empty_axes") and net.draw.chance(0.1):
        return _inexact(
            net, net.node(f"Reduce{op}", [x], noop_with_empty_axes=1, axes=net.draw.choice((None, [])))
        )
    return _inexact(net, net.reduce(op, x, draw_axes(net.draw, x.rank), keep=net.draw.chance(0.5)))


def gemm(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    flips = [draw.chance(0.3), draw.chance(0.5)]
    rows, depth = x.shape[::-1] if flips[0] else x.shape
    columns = room(net, [max(x.shape, key=lambda size: size.most)], 40)
    other = weights(net, (columns, depth) if flips[1] else (depth, columns), x.element, depth.most)
    bias = net.operand(narrowed(draw, (rows, columns)), x.element, known=0.6) if draw.chance(0.6) else None
    alpha, beta = (draw.choice((None, None, 2.0, -1.0, 0.5, 0.0)) for _ in range(2))
    transposed = {
        name: net.unless_default(int(flip), 0) for name, flip in zip(("transA", "transB"), flips, strict=True)
    }
    return net.node("Gemm", [x, other, bias], (rows, columns), alpha=alpha, beta=beta, **transposed)


def _dense_layer(net: OnnxNet, x: TensorRef) -> TensorRef:
    if net.draw.chance(0.7):
        return perhaps_finished(net, gemm(net, x))
    other = weights(net, (x.shape[1], room(net, x.shape[:1], 20)), x.element, x.shape[1].most)
    return batch_norm(net, net.matmul(x, other))


def _einsum(net: OnnxNet, x: TensorRef) -> TensorRef:
    draw = net.draw
    sizes = dict(zip(draw.shuffled(ascii_lowercase[:8]), x.shape, strict=False))
    terms, operands = [list(sizes)], [x]
    for new in "yz"[: draw.choice((1, 1, 0, 2))]:
        letters = draw.subset(sizes, 0.6)
        sizes[new] = room(net, list(sizes.values()), 6)
        terms.append(draw.shuffled([*letters, new]))
        operands.append(weights(net, tuple(sizes[n] for n in terms[-1]), x.element, volume(x.shape)))
    equation = ",".join(map("".join, terms))
    if draw.chance(0.2):
        kept = sorted(letter for letter in sizes if equation.count(letter) == 1)
    else:
        kept = draw.shuffled(draw.subset(sizes, 0.7))
        equation += f"->{''.join(kept)}"
        if draw.chance(0.3) and terms[0][0] in kept:
            equation = equation.replace(terms[0][0], "...")
    return net.node("Einsum", operands, tuple(sizes[letter] for letter in kept), equation=equation)


def _recurrence(net: OnnxNet, x: TensorRef) -> list[TensorRef]:
    draw = net.draw
    if x.shape[0].most > 5 or x.shape[2].most > 12:
        raise UnfitError("the bounds of a longer recurrence say too little")
    (op, gates), hidden = draw.choice((("RNN", 1), ("GRU", 3), ("LSTM", 4))), Size.of(draw.integer(1, 4))
    direction = draw.choice((None, "reverse", "bidirectional"))
    steps, batch, depth = x.shape
    ways = Size.of(1 + (direction == "bidirectional"))
    state, width = (ways, batch, hidden), hidden * gates
    shapes = [(ways, width, depth), (ways, width, hidden), (ways, width * 2), state]
    w, r, bias, first = (net.among((0.125, -0.125, 0.25, -0.25, 0), s, x.element, known=0.8) for s in shapes)
    lengths = net.among(range(1, steps.most + 1), (batch,), I32)
    optional = [
        one if draw.chance(odds) else None for one, odds in ((bias, 0.6), (lengths, 0.25), (first, 0.5))
    ]
    results = net.nodes(
        op,
        [net.within(x, -3, 3), w, r, *optional],
        [((steps, *state), x.element), (state, x.element)],
        hidden_size=hidden.most,
        direction=direction,
        clip=draw.choice((None, None, 0.5)),
        linear_before_reset=draw.choice((None, 1)) if op == "GRU" else None,
    )
    return [_inexact(net, result) for result in results]


FAMILIES = (
    family("generic", activation, 5, Category.FLOAT),
    family("generic", _with_optional_operands, 4, REAL),
    family("softmax", softmax, 2.5, Category.FLOAT, RANKED),
    family("norm", batch_norm, 1.5, Category.FLOAT, (4, 3, 2, 5)),
    family("norm", _norm, 4, Category.FLOAT, (3, 4, 2, 3, 4, 1, 5)),
    family("reduce", _reduce, 2.5, REAL, RANKED),
    family("matmul", _dense_layer, 6, Category.FLOAT, (2,)),
    family("matmul", _einsum, 2, REAL, (2, 3, 1, 4)),
    family("loop", _recurrence, 1.5, Category.FLOAT, (3,), static=True),
)

"""StableHLO's convolution and its reductions over windows."""

from collections.abc import Sequence
from dataclasses import replace

from ...elements import Category
from ...families.convolution import Sweep
from ...sizes import Size, static_shape, volume
from ...statements import TensorRef, listed
from ..arithmetic import perhaps_finished, weights
from ..geometry import Padding, divisors, draw_axes, draw_groups, draw_paddings, draw_sweeps, reach, room
from ..layout import pad_value
from ..net import RANKED, REAL, family
from .net import HloNet, neutral
from .numbers import accumulator_type

_STILL = Sweep(1, 1, 1, 0, 0)


def _padding(sweeps: Sequence[Sweep]) -> str:
    rows = listed([sweep.low, sweep.high] for sweep in sweeps)
    return f"dense<[{rows}]> : tensor<{len(sweeps)}x2xi64>"


def _perhaps_padded(net: HloNet, x: TensorRef, axes: Sequence[int], value: TensorRef) -> TensorRef:
    """Compilers fold a pad into the window that follows it."""
    if not net.draw.chance(0.25):
        return x
    paddings = draw_paddings(net.draw, x.shape, axes, crops=net.draw.chance(0.2))
    spaced = [replace(p, interior=int(n in axes and net.draw.chance(0.2))) for n, p in enumerate(paddings)]
    return net.pad(x, spaced, net.draw.choice((value, value, pad_value(net, x))))


def _dilated_sweeps(net: HloNet, sizes: Sequence[Size]) -> tuple[list[int], list[Sweep], list[Size]]:
    """How far apart the input's elements are put, the windows over that, and how many places they have."""
    draw, spaced = net.draw, net.draw.chance(0.25)
    dilations = [draw.choice((1, 2, 3)) if spaced and size.most < 30 else 1 for size in sizes]
    sizes = [Padding(interior=dilation - 1).of(size) for dilation, size in zip(dilations, sizes, strict=True)]
    sweeps = draw_sweeps(net, sizes)
    for n, (sweep, size) in enumerate(zip(sweeps, sizes, strict=True)):
        if size.least - 2 >= reach(sweep) and draw.chance(0.08):
            sweeps[n] = replace(sweep, low=draw.integer(-1, 1), high=draw.integer(-1, 0))
    return dilations, sweeps, list(map(Sweep.positions, sweeps, sizes))


def _convolution(net: HloNet, x: TensorRef) -> TensorRef:
    draw, spatial = net.draw, [str(n) for n in range(x.rank - 2)]

    def layout(first: str, second: str) -> list[str]:
        usual = ([first, second, *spatial], [first, *spatial, second], [*spatial, second, first])
        return draw.choice((*usual, draw.shuffled(usual[0])))

    image, kernel, result = layout("b", "f"), layout("o", "i"), layout("b", "f")
    x = _perhaps_padded(net, x, [image.index(n) for n in spatial], net.known(0, x.element))
    given = dict(zip(image, x.shape, strict=True))
    dilations, sweeps, positions = _dilated_sweeps(net, [given[n] for n in spatial])
    groups, channels = draw_groups(net, given["f"], (given["b"], *positions))
    batches = draw.choice(divisors(given["b"].most)) if groups == 1 and x.static and draw.chance(0.15) else 1
    channels = room(net, positions, 3) * batches if batches > 1 else channels
    taps = static_shape(sweep.taps for sweep in sweeps)
    of_kernel = {"o": channels, "i": given["f"] // groups, **dict(zip(spatial, taps, strict=True))}
    of_result = {"b": given["b"] // batches, "f": channels, **dict(zip(spatial, positions, strict=True))}
    filter_ = weights(net, tuple(of_kernel[n] for n in kernel), x.element, volume((of_kernel["i"], *taps)))
    reversal = listed(str(draw.chance(0.1)).lower() for _ in spatial)
    convolved = net.op(
        "convolution",
        [x, filter_],
        tuple(of_result[n] for n in result),
        accumulator_type(net, x.element),
        window_strides=[sweep.stride for sweep in sweeps],
        padding=_padding(sweeps),
        lhs_dilation=dilations,
        rhs_dilation=[sweep.dilation for sweep in sweeps],
        window_reversal=f"array<i1: {reversal}>",
        dimension_numbers=f"#stablehlo.conv<[{listed(image)}]x[{listed(kernel)}]->[{listed(result)}]>",
        feature_group_count=groups,
        batch_group_count=batches,
    )
    return perhaps_finished(net, convolved)


def _reduce_window(
    net: HloNet, op: str, x: TensorRef, sweeps: Sequence[Sweep], dilations: Sequence[int]
) -> TensorRef:
    spaced = (Padding(interior=n - 1).of(size) for n, size in zip(dilations, x.shape, strict=True))
    return net.op(
        "reduce_window",
        [x, net.known(neutral(op, x.element), x.element)],
        tuple(map(Sweep.positions, sweeps, spaced)),
        regions=[net.combiner(op, x.element)],
        window_dimensions=[sweep.taps for sweep in sweeps],
        window_strides=[sweep.stride for sweep in sweeps],
        base_dilations=dilations,
        window_dilations=[sweep.dilation for sweep in sweeps],
        padding=_padding(sweeps),
    )


def _pool(net: HloNet, x: TensorRef) -> TensorRef:
    op, axes = net.draw.choice(("Max", "Sum", "Min")), draw_axes(net.draw, x.rank)[:3]
    x = _perhaps_padded(net, x, axes, net.known(neutral(op, x.element), x.element))
    dilations, sweeps, _ = _dilated_sweeps(net, [x.shape[axis] for axis in axes])
    moving = dict(zip(axes, zip(sweeps, dilations, strict=True), strict=True))
    each = [moving.get(axis, (_STILL, 1)) for axis in range(x.rank)]
    return _reduce_window(net, op, x, [sweep for sweep, _ in each], [dilation for _, dilation in each])


def _running_total(net: HloNet, x: TensorRef) -> TensorRef:
    """As JAX writes `cumsum` and its kin, forwards or backwards."""
    axis = net.draw.below(x.rank)
    size, sweeps = x.shape[axis].most, [_STILL] * x.rank
    sweeps[axis] = Sweep(size, 1, 1, *net.draw.shuffled((size - 1, 0)))
    return _reduce_window(net, net.draw.choice(("Sum", "Max", "Min")), x, sweeps, [1] * x.rank)


def _select_and_scatter(net: HloNet, x: TensorRef) -> TensorRef:
    """The gradient of a pooling."""
    axes = draw_axes(net.draw, x.rank)[:2]
    drawn = [replace(sweep, dilation=1) for sweep in draw_sweeps(net, x.shape, pooling=True)]
    sweeps = [sweep if axis in axes else _STILL for axis, sweep in enumerate(drawn)]
    source = net.operand(tuple(map(Sweep.positions, sweeps, x.shape)), x.element)
    direction = net.draw.choice(("GE", "LE"))
    select = net.region([((), x.element)] * 2, lambda a, b: [net.compare(direction, a, b)])
    return net.op(
        "select_and_scatter",
        [x, source, net.known(0, x.element)],
        regions=[select, net.combiner("Add", x.element)],
        window_dimensions=[sweep.taps for sweep in sweeps],
        window_strides=[sweep.stride for sweep in sweeps],
        padding=_padding(sweeps),
    )


FAMILIES = (
    family("conv", _convolution, 8, REAL | Category.COMPLEX, (4, 4, 3, 3, 5), static=True),
    family("pool", _pool, 6, REAL, RANKED),
    family("pool", _select_and_scatter, 0.7, REAL, RANKED, static=True, exact=True),
    family("scan", _running_total, 1.5, REAL, (2, 3, 1, 4), static=True),
)

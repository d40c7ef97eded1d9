"""The families that compute, in the words that both dialects have."""

from functools import partial

from refinterp.ir.types import I1, I64, ElementType, FloatType, IntType

from ..elements import Category, kind_of, limits
from ..sizes import Shape
from ..statements import TensorRef
from ..values import exact_magnitude
from .formulas import build
from .geometry import draw_axes, draw_order, narrowed, room
from .net import INTEGER, RANKED, REAL, Net, UnfitError, family

# One formula a line, or several with `;` between. See `formulas` for the letters.
_ANY_NUMBER = """
x + y; x - y; y - x; x * y; x * y + z; x + b; x * w + b; x * c; x / c; x / n; max(x, y); min(x, y); abs(x)
-x; sign(x); relu(x); clip(x, 0, 6); clip(x, c, d); where(x < y, x, z); where(x >= c, y, x); x > y; x == y
x <= c; x % n; x % c; x + 0; x - 0; 0 - x; x * 1; x / 1; x * -1; x * 0 + y; x - x + y; -(-x); abs(-x)
abs(x * x); 1 / n * x; (x + c) + d; (c - x) + d; (x - c) - d; (x * c) * d; (x * c) / d; (x / c) * d
(x / c) / d; (x / n) / m; x / (n * m); x / (c / n); x * c + y * c; x / c + y / c; (x * c) * (y * d)
x * n / n; x + y - y; x - x / c * c; x % c % d; relu(clip(x, c, d)); clip(relu(x), c, d)
clip(clip(x, c, d), -1, 5); min(max(x, c), d); max(min(x, c), d); max(max(x, c), d); max(x, min(x, y))
min(relu(x), 6); relu(relu(x)); relu(-x); abs(relu(x)); max(x, x * c); where(~(x < y), x, y)
where(x > y, x, y); where(x < 0, -x, x); where(x > 0, x, x * c); where(x == c, c, x); where(x < c, y, y)
where(x < c, where(x < d, y, z), x); (x > c) & (x > d); (x < c) | (x == c); ~(x == y); x + c < d; x * c > d
-x < c; max(x, y) >= x; min(x, c) < d; abs(x) >= 0; x * number(x > c); number(x < y) == 0
clip(x, y, z); max(y, clip(x, y, z)); min(z, clip(x, y, z)); clip(clip(x, y, z), y, z)
"""
_INTEGER = """
x & y; x | y; x ^ y; ~x; x & c; x << p; x >> p; (x << 3) >> 3; (x >> 2) << 2; (x >> p) >> 5; x ^ y ^ y
~(~x & ~y); (x & c) | (x & d); x / 4; x % 8; x / -4; (x % c + c) % c; x & -1; x | 0; x >= 0; x * (1 << p)
x / (1 << p); x % 25; x / 3 * 3 + x % 3; (x + c) % d; (x % 4) ** p; x * 2 / 2; x + 1 > x
"""
_FLOAT = """
floor(x); ceil(x); round(x); round(x / 2); floor(x / c); x - floor(x); x ** 2; x ** 3; x ** 1
x * reciprocal(n); x * p ** -1; x * p ** 0.5; x / sqrt(p); sqrt(x * x); sqrt(abs(x))
x * clip(x + 3, 0, 6) / 6; clip(x / 6 + 0.5, 0, 1); (x ** 2) ** 0.5; x / p ** c; x + p ** c * p ** d
log(abs(x) + 1); log((abs(x) + 2) ** c); log(sqrt(x * x + 2))
"""
_CURVES = """
exp(x); tanh(x); sigmoid(x); erf(x); sin(x); cos(x); exp(x) * exp(n / 4); y / exp(x); log(exp(x) + 1)
exp(x) ** 2; x * sigmoid(x); x * sigmoid(1.702 * x); x * tanh(log(1 + exp(x))); 1 / (1 + exp(-x)); 2 ** x
x * 0.5 * (1 + erf(x / 1.4142135381698608)); 0.5 * (x * (1 + erf(x / 1.4142135381698608)))
(x + b) * 0.5 * (1 + erf((x + b) / 1.4142135381698608))
0.5 * x * (1 + tanh(0.7978845834732056 * (x + 0.044714998453855515 * x ** 3)))
x * 0.5 * (1 + tanh(x * 0.7978845834732056 * (1 + 0.044714998453855515 * x * x)))
"""
_LOGIC = """
x & y; x | y; x ^ y; ~x; ~~x; x & 1; x | 0; x ^ 1; x == y; x == 0; ~(x & y); ~x & ~y; where(x, y, z)
x & ~x | y
"""
_IOTA = """
x + i; x * (i + c); where(i < c, x, y); where(i >= 0, x, y); where(i == 1, x, 0); x + i % c; x + (i + c) % d
x + i / c; where(i > c, x, 0); x * number(i <= 0); x + (i * c) % d; x - min(i, c)
x + (i + c) % c
"""
_SOFTMAX = """
exp(x - amax(x)) / sum(exp(x - amax(x))); exp(x) / sum(exp(x)); x - amax(x) - log(sum(exp(x - amax(x))))
"""
_NORM = """
(x - mean(x)) / sqrt(mean((x - mean(x)) ** 2) + 0.25) * w + b
(x + y - mean(x + y)) / sqrt(mean((x + y - mean(x + y)) ** 2) + 0.25) * w + b
x / sqrt(mean(x ** 2) + 0.25) * w; x * reciprocal(sqrt(mean(x * x) + 0.25)) * w; x / sqrt(sum(x * x) + 1)
x - mean(x)
"""
_AFTER_A_PRODUCT = """
x + b; x + y; x * c; x / c; x * w; x * w + b; relu(x + b); relu(x + y); relu(x); clip(x, c, d); x - b
"""
_ROUND = "x + y; x * 2 - y; max(x, y) + 1; y - x; x + k; x * k + y; where(x > k, x - y, x + 1); y + k"


def _formula(formulas: str, net: Net, x: TensorRef, **given: TensorRef) -> TensorRef:
    listed = [one.strip() for one in formulas.replace("\n", ";").split(";") if one.strip()]
    return build(net, net.draw.choice(listed), x, **given)


def _on_ordinary_values(formulas: str, net: Net, x: TensorRef) -> TensorRef:
    return _formula(formulas, net, net.within(x, -3, 3))


def perhaps_finished(net: Net, x: TensorRef) -> TensorRef:
    """Half of the time, with a bias, a scale or an activation, which compilers fuse into the op before."""
    return _formula(_AFTER_A_PRODUCT, net, x) if kind_of(x.element) in REAL and net.draw.chance(0.5) else x


def converted(net: Net, x: TensorRef, element: ElementType) -> TensorRef:
    """A float is first brought into the range of the type, outside which the result is undefined."""
    if isinstance(x.element, FloatType) and element != I1:
        low, high = limits(element)
        if isinstance(element, IntType) or high < x.element.max:
            x = net.within(x, max(low, -256), min(high, 256))
    return net.cast(x, element)


def _casts(net: Net, x: TensorRef) -> TensorRef:
    home = x.element
    for _ in range(net.draw.choice((1, 2, 1, 3))):
        x = converted(net, x, net.draw.choice([e for e in net.palette if kind_of(e) is not Category.COMPLEX]))
    return converted(net, x, home) if net.draw.chance(0.4) else x


def _by_size(net: Net, x: TensorRef) -> TensorRef:
    """Importers work out at compile time what they can of a tensor's sizes."""
    axis = net.draw.below(x.rank)
    size, first = net.dimension(x, axis), x.shape[axis].values[0]
    if net.draw.chance(0.5):
        return net.apply(
            "Add", x, net.cast(_formula("x; x / c; x % c; c - x; x * c + d", net, size), x.element)
        )
    holds = net.apply(net.draw.choice(("Equal", "Less", "Greater")), size, net.known([first], I64))
    return net.apply("Where", holds, x, net.operand(x.shape, x.element))


def _reduce(net: Net, x: TensorRef) -> TensorRef:
    op = net.draw.weighted({"Sum": 4, "Max": 2, "Min": 2, "Mean": 2, "Prod": 0.5})
    for _ in range(net.draw.choice((1, 1, 1, 2))):
        if x.rank:
            x = net.reduce(op, x, draw_axes(net.draw, x.rank), keep=net.draw.chance(0.5))
    return x


def weights(net: Net, shape: Shape, element: ElementType, terms: int) -> TensorRef:
    """An operand of a sum of so many products."""
    return net.operand(shape, element, exact_magnitude(element, 4 * terms), known=0.6)


def _matmul(net: Net, x: TensorRef) -> TensorRef:
    draw = net.draw
    if draw.chance(0.2):
        x = net.transpose(x, draw_order(draw, x.rank))
    if draw.chance(0.15):
        x = _formula("x * c; x / c; c * x", net, x)
    on_the_left = draw.chance(0.25)
    depth = x.shape[-2 if on_the_left and x.rank > 1 else -1]
    free = room(net, [size for size in x.shape if size is not depth], 40)
    matrix = (*narrowed(draw, x.shape[:-2]), *((free, depth) if on_the_left else (depth, free)))
    other = weights(net, (depth,) if draw.chance(0.12) else matrix, x.element, depth.most)
    return perhaps_finished(net, net.matmul(other, x) if on_the_left else net.matmul(x, other))


def _attention(net: Net, query: TensorRef) -> TensorRef:
    *batch, rows, depth = query.shape
    length = room(net, (*batch, max(rows, depth, key=lambda size: size.most)), 20)
    key, value = (net.operand((*batch, length, depth), query.element, 1, known=0) for _ in range(2))
    swapped = net.transpose(key, [*range(len(batch)), len(batch) + 1, len(batch)])
    scores = _formula("x / 8; x * 0.125; x / 8 + y", net, net.matmul(net.within(query, -3, 3), swapped))
    return net.matmul(_formula(_SOFTMAX, net, net.within(scores, -3, 3)), value)


def _keeping_the_shape(formulas: str, net: Net, x: TensorRef, **given: TensorRef) -> TensorRef:
    if (result := _formula(formulas, net, x, **given)).shape != x.shape:
        raise UnfitError("a region must give the type that it is declared with")
    return result


def _loop(net: Net, x: TensorRef) -> TensorRef:
    def step(carried: TensorRef, counter: TensorRef) -> TensorRef:
        return _keeping_the_shape(_ROUND, net, carried, k=net.cast(counter, x.element))

    return net.repeat(x, step)


def _branch(net: Net, x: TensorRef) -> TensorRef:
    arm = partial(_keeping_the_shape, "x + y; x * c; max(x, y); y - x", net, x)
    return net.branch(net.among((0, 1), (), I1, known=0.3), [arm, arm])


FAMILIES = (
    family("generic", partial(_formula, _ANY_NUMBER), 16, REAL),
    family("generic", partial(_formula, _INTEGER), 7, INTEGER),
    family("generic", partial(_formula, _FLOAT), 3, Category.FLOAT),
    family("generic", partial(_on_ordinary_values, _CURVES), 3, Category.FLOAT),
    family("generic", partial(_formula, _LOGIC), 10, Category.BOOL),
    family("generic", partial(_formula, "x + y; x * y; -x; x - y * z"), 8, Category.COMPLEX),
    family("cast", _casts, 6, Category.ANY & ~Category.COMPLEX),
    family("iota", partial(_formula, _IOTA), 2.5, REAL, RANKED),
    family("iota", _by_size, 1, REAL, RANKED),
    family("reduce", _reduce, 7, REAL, RANKED),
    family("matmul", _matmul, 7, REAL | Category.COMPLEX, RANKED),
    family("softmax", partial(_on_ordinary_values, _SOFTMAX), 1, Category.FLOAT, RANKED),
    family("norm", partial(_on_ordinary_values, _NORM), 3, Category.FLOAT, RANKED),
    family("attention", _attention, 0.5, Category.FLOAT, (3, 4, 2)),
    family("loop", _loop, 1.2, REAL, static=True),
    family("loop", _branch, 0.6, REAL, static=True),
)

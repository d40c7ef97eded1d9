"""Generics whose loops are all parallel, with random maps and bodies, and their named relatives."""

from refinterp.ir.types import I1, I32, FloatType

from .. import views
from ..body import GenericBody
from ..conversions import convert
from ..elements import Category, kind_of
from ..expressions import draw_constant, expression, index_condition, index_expression
from ..family import Family
from ..features import Feature
from ..graph import Graph
from ..leaves import more_leaves, read_subject
from ..operands import operand, start
from ..statements import TensorRef, typed
from ..values import informative


def build(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    draw = graph.draw
    # Inside a dispatch, a consumer must walk its producer's result in order.
    in_order = graph.pinned and subject is not None
    subject = subject or start(graph, (2, 1, 2, 3, 3, 4, 5, 0) if draw.chance(0.3) else (2, 1, 2, 3))
    if graph.uses(Feature.RARE_OPS, 0.3) and kind_of(subject.element) in Category.NUMBER:
        return [_named(graph, subject)]
    body, first = read_subject(graph, subject, in_order=in_order)
    leaves = [first, *more_leaves(body, subject.element, draw.weighted({1: 4, 0: 4, 2: 2, 3: 0.5}))]
    trail = expression(body, leaves, draw.weighted({1: 4, 2: 4, 3: 2.5, 0: 0.5, 5: 1, 8: 0.3}))
    results = [trail[-1]]
    if graph.chance(0.5 if graph.uses(Feature.IDENTITIES) else 0.18, Feature.SHARING):
        results += [expression(body, [draw.choice(trail), first], 1)[-1] for _ in range(draw.integer(1, 2))]
    if graph.focus is Feature.IDENTITIES:  # each is one more try, at almost no cost to the compiler
        results += [expression(body, [first], 1)[-1] for _ in range(draw.integer(2, 5))]
    if kind_of(subject.element) is Category.NARROW and draw.chance(0.5):
        narrowed = convert(body, results[0], subject.element)
        results[0] = narrowed if informative(narrowed.values) else results[0]
    loops = range(len(body.loops))
    return body.write(results, draw.shuffled(loops) if draw.chance(0.1) and not in_order else loops)


def _named(graph: Graph, subject: TensorRef) -> TensorRef:
    draw = graph.draw
    other = operand(graph, subject.shape, subject.element)
    init = views.empty(graph, subject.shape, subject.element)
    if draw.chance(0.5):
        kind = draw.choice(("add", "sub", "mul", "max_signed", "min_signed"))
        op = (
            f"linalg.elementwise <{kind}> ins({typed([subject, other])}) outs({typed([init])}) -> {init.type}"
        )
    else:
        suffix = "f" if isinstance(subject.element, FloatType) else "i"
        payload = f"arith.{draw.choice(('add', 'sub', 'mul'))}{suffix}"
        op = f"linalg.map {{ {payload} }} ins({typed([subject, other])}) outs({typed([init])})"
    return graph.emit(op, init.shape, init.element)


def generate(graph: Graph, subject: TensorRef | None) -> list[TensorRef]:
    """A tensor computed from its indices alone, such as a mask or a position, applied to the subject."""
    subject = subject or start(graph, (2, 1, 3))
    maker = GenericBody(graph, subject.shape)
    made = index_condition(maker) if graph.draw.chance(0.5) else convert(maker, index_expression(maker), I32)
    body = GenericBody(graph, subject.shape)
    value, pattern = body.read(subject), body.read(maker.write([made])[0])
    if pattern.type == I1:
        return body.write([body.select(pattern, value, draw_constant(body, value.type))])
    return body.write(expression(body, [value, pattern], 1)[-1:])


FAMILIES = (
    Family("generic", build, 20, Category.COMPUTABLE, range(7), pinnable=True, follows=1.6),
    Family("iota", generate, 2, Category.NUMBER),
)

"""What each op requires of sizes, and what sizes it gives.

An op with no rule here gives results of unknown size. That loses constraints and never invents one.
"""

from collections.abc import Callable, Sequence

from refinterp.ir.affine import AffineMap, Dim, Expr, dims_in, linear_form
from refinterp.ir.assumptions import call_sites
from refinterp.ir.dataflow import lookup, operand_groups
from refinterp.ir.nodes import Block, Operation, Value
from refinterp.ir.types import IntType, ShapedType
from refinterp.oracle.inputs.constraints import Constraint, Need
from refinterp.oracle.inputs.shapes import Shape, Sizes, combine, product, substitute, total
from refinterp.oracle.inputs.tosa_shapes import follow_tosa

Rule = Callable[[Sizes, Operation], None]
_RULES: dict[str, Rule] = {}
_HUGE = 2**62  # the solver computes in int64


def _rule(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


def follow(sizes: Sizes, block: Block) -> None:
    for op in block.operations:
        if op.name in _RULES:
            _RULES[op.name](sizes, op)
        elif op.name.startswith(("linalg.", "iree_linalg_ext.")):
            _destination_style(sizes, op)
        elif op.name.startswith("tosa."):
            follow_tosa(sizes, op)
        elif op.name.startswith(("arith.", "math.", "complex.")):
            _same_shapes(sizes, op)


def _shaped(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if isinstance(value.type, ShapedType)]


def _body(op: Operation) -> Block:
    return op.regions[0].blocks[0]


def _declared(sizes: Sizes, value: Value, dynamic: Sequence[Value]) -> Shape:
    return sizes.mixed(value.type.shape, dynamic) if isinstance(value.type, ShapedType) else ()


# Integer scalars


@_rule("arith.constant")
def _constant(sizes: Sizes, op: Operation) -> None:
    value = op.attributes["value"]
    if isinstance(value, int) and abs(value) < _HUGE:
        sizes.set_number(op.results[0], int(value))
    sizes.hold_list(op.results[0], value)


_OPERATORS = {
    **{"arith.addi": "+", "arith.muli": "*", "arith.remsi": "mod", "arith.remui": "mod"},
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.floordivsi"), "floordiv"),
    **dict.fromkeys(("arith.ceildivsi", "arith.ceildivui"), "ceildiv"),
}


@_rule(" ".join(_OPERATORS) + " arith.subi arith.shli arith.ori arith.andi arith.cmpi")
def _arithmetic(sizes: Sizes, op: Operation) -> None:
    (result,) = op.results
    if isinstance(result.type, ShapedType):
        return _same_shapes(sizes, op)
    left, right = map(sizes.number, op.operands)
    if op.name in _OPERATORS:
        sizes.set_number(result, combine(_OPERATORS[op.name], left, right))
    elif op.name == "arith.subi":
        sizes.set_number(result, total(left, product(right, -1)))
    elif op.name == "arith.cmpi":
        sizes.conditions[result] = _comparison(op.attributes["predicate"], left, right)
    elif op.name == "arith.andi":
        sizes.conditions[result] = [c for value in op.operands for c in sizes.conditions.get(value, ())]
    # A 64-bit size reaches a dispatch as two push constants, `low | high << 32`.
    elif op.name == "arith.shli" and right == 32:
        sizes.assumptions.append(Constraint(left, 0, equal=True))
        sizes.set_number(result, product(left, 2**32))
    elif op.name == "arith.ori" and (right == 0 or getattr(right, "right", None) == 2**32):
        sizes.set_number(result, total(left, right))
    return None


def _comparison(predicate: int, left: Expr, right: Expr) -> list[Constraint]:
    """The predicates are eq, ne, then lt, le, gt, ge, signed and again unsigned."""
    if predicate < 2:
        return [] if predicate else [Constraint(left, right, equal=True)]
    greater, or_equal = divmod((predicate - 2) % 4, 2)
    low, high = (right, left) if greater else (left, right)
    return [Constraint(total(low, 1 - or_equal), high, equal=False)]


@_rule("cf.assert")
def _assert(sizes: Sizes, op: Operation) -> None:
    sizes.constraints |= dict.fromkeys(sizes.conditions.get(op.operands[0], ()))


@_rule("affine.apply")
def _apply(sizes: Sizes, op: Operation) -> None:
    map_, arguments = op.attributes["map"], [sizes.number(operand) for operand in op.operands]
    sizes.set_number(op.results[0], substitute(map_.results[0], arguments, arguments[map_.dims :]))


@_rule("util.assume.int")
def _assume(sizes: Sizes, op: Operation) -> None:
    sizes.forward(op.operands, op.results)
    sites = call_sites(op)
    sizes.sites = max(sizes.sites, len(sites))
    for operand, assumed in zip(op.operands, sites[sizes.site % len(sites)], strict=True):
        number = sizes.number(operand)
        sizes.assumptions += [
            Constraint(min(assumed.umin, _HUGE), number, equal=False),
            Constraint(number, min(assumed.umax, _HUGE), equal=False),
            Constraint(combine("mod", number, min(assumed.udiv, _HUGE) or 1), 0, equal=True),
        ]


@_rule("hal.interface.constant.load")
def _push_constant(sizes: Sizes, op: Operation) -> None:
    if (alignment := op.attributes.get("alignment")) and isinstance(op.results[0].type, IntType):
        remainder = combine("mod", sizes.number(op.results[0]), alignment)
        sizes.assumptions.append(Constraint(remainder, 0, equal=True))


@_rule("tensor.dim memref.dim hal.buffer_view.dim")
def _dim(sizes: Sizes, op: Operation) -> None:
    axis = op.attributes["index"] if len(op.operands) == 1 else sizes.number(op.operands[1])
    shape = sizes.shape(op.operands[0])
    if isinstance(axis, int) and 0 <= axis < len(shape):
        sizes.set_number(op.results[0], shape[axis])


@_rule("tensor.from_elements")
def _from_elements(sizes: Sizes, op: Operation) -> None:
    sizes.lists[op.results[0]] = tuple(map(sizes.number, op.operands))


# Ops that keep or declare a shape


@_rule("""arith.index_cast arith.index_castui arith.extui arith.extsi arith.trunci tensor.cast tensor.bitcast
    memref.cast memref.assume_alignment iree_tensor_ext.dispatch.workload.ordinal util.optimization_barrier
    hal.tensor.barrier hal.tensor.export hal.tensor.alias iree_codegen.load_from_buffer flow.tensor.clone
    flow.tensor.transfer flow.tensor.barrier iree_encoding.set_encoding iree_encoding.unset_encoding""")
def _unchanged(sizes: Sizes, op: Operation) -> None:
    sizes.forward(op.operands, op.results)


@_rule("iree_codegen.store_to_buffer memref.copy")
def _same_shapes(sizes: Sizes, op: Operation) -> None:
    shapes = [sizes.shape(operand) for operand in _shaped(op.operands)]
    for shape in shapes[1:]:
        sizes.tie(shapes[0], shape)
    for result in op.results if shapes else ():
        sizes.set_shape(result, shapes[0])


# Where the result's dynamic sizes start among the operands.
_FIRST_SIZE = {
    **dict.fromkeys(("tensor.empty", "tensor.generate", "flow.tensor.empty", "memref.alloc"), 0),
    **dict.fromkeys(("tensor.splat", "flow.tensor.splat", "flow.dispatch.tie_shape"), 1),
    **{"flow.tensor.tie_shape": 1, "hal.tensor.import": 1, "stream.binding.subspan": 2},
}


@_rule(" ".join(_FIRST_SIZE))
def _declares(sizes: Sizes, op: Operation) -> None:
    shape = _declared(sizes, op.results[0], op.operands[_FIRST_SIZE[op.name] :])
    if op.name.endswith(("tie_shape", "import")):
        sizes.tie(sizes.shape(op.operands[0]), shape)
    _meet(sizes, op.results[0], shape)


@_rule("hal.interface.binding.subspan")
def _subspan(sizes: Sizes, op: Operation) -> None:
    _meet(sizes, op.results[0], _declared(sizes, op.results[0], operand_groups(op)[1]))


def _meet(sizes: Sizes, value: Value, shape: Shape) -> None:
    """A subspan is an input, so it has a shape before its op is reached."""
    sizes.tie(sizes.shapes.get(value, shape), shape)
    sizes.set_shape(value, shape)


# Reshaping and slicing


@_rule("tensor.collapse_shape memref.collapse_shape")
def _collapse(sizes: Sizes, op: Operation) -> None:
    shape = sizes.shape(op.operands[0])
    groups = op.attributes["reassociation"]
    sizes.set_shape(op.results[0], [product(*(shape[axis] for axis in group)) for group in groups])


@_rule("tensor.expand_shape memref.expand_shape")
def _expand(sizes: Sizes, op: Operation) -> None:
    shape = sizes.mixed(op.attributes["static_output_shape"], op.operands[1:])
    groups = op.attributes["reassociation"]
    sizes.tie(sizes.shape(op.operands[0]), [product(*(shape[axis] for axis in group)) for group in groups])
    sizes.set_shape(op.results[0], shape)


@_rule("tensor.reshape flow.tensor.reshape")
def _reshape(sizes: Sizes, op: Operation) -> None:
    source, result = op.operands[0], op.results[0]
    if op.name == "flow.tensor.reshape":
        _, source_sizes, result_sizes = operand_groups(op)
        sizes.tie(sizes.shape(source), _declared(sizes, source, source_sizes))
        sizes.set_shape(result, _declared(sizes, result, result_sizes))
    elif op.operands[1] in sizes.lists:
        sizes.set_shape(result, sizes.lists[op.operands[1]])
    sizes.equal(product(*sizes.shape(source)), product(*sizes.shape(result)))


def _window(sizes: Sizes, op: Operation, whole: Value, part: Value) -> Shape:
    """Keeps a slice of `whole` in bounds, and gives its shape less the dims that `part` drops."""
    offsets, lengths, strides = (
        sizes.mixed(op.attributes[f"static_{name}"], operands)
        for name, operands in zip(("offsets", "sizes", "strides"), operand_groups(op)[-3:], strict=True)
    )
    sizes.small.update(offsets, strides)
    for extent, offset, length, stride in zip(sizes.shape(whole), offsets, lengths, strides, strict=False):
        if length != 0:
            sizes.at_most(0, offset)
            sizes.at_most(total(offset, product(total(length, -1), stride), 1), extent)
            sizes.at_most(1, stride, Need.COVERAGE)
    kept, wanted = list(lengths), part.type.shape if isinstance(part.type, ShapedType) else ()
    for axis in range(len(wanted) + 1):
        while len(kept) > len(wanted) and kept[axis] == 1 and wanted[axis : axis + 1] != (1,):
            del kept[axis]
    return tuple(kept)


@_rule("tensor.extract_slice memref.subview iree_tensor_ext.dispatch.tensor.load")
def _extract_slice(sizes: Sizes, op: Operation) -> None:
    if op.name.endswith("load"):
        sizes.tie(sizes.shape(op.operands[0]), _declared(sizes, op.operands[0], operand_groups(op)[1]))
    sizes.set_shape(op.results[0], _window(sizes, op, op.operands[0], op.results[0]))


@_rule("tensor.insert_slice tensor.parallel_insert_slice iree_tensor_ext.dispatch.tensor.store")
def _insert_slice(sizes: Sizes, op: Operation) -> None:
    part, whole = op.operands[:2]
    if op.name.endswith("store"):
        sizes.tie(sizes.shape(whole), _declared(sizes, whole, operand_groups(op)[2]))
    sizes.tie(sizes.shape(part), _window(sizes, op, whole, part))
    sizes.forward([whole], op.results)


@_rule("tensor.extract tensor.insert")
def _element(sizes: Sizes, op: Operation) -> None:
    tensor, *indices = op.operands[op.name == "tensor.insert" :]
    for index, extent in zip(indices, sizes.shape(tensor), strict=False):
        sizes.at_most(0, sizes.number(index))
        sizes.at_most(total(sizes.number(index), 1), extent)
    if op.name == "tensor.insert":
        sizes.forward([tensor], op.results)


@_rule("tensor.pad")
def _pad(sizes: Sizes, op: Operation) -> None:
    _, low_operands, high_operands = operand_groups(op)
    low = sizes.mixed(op.attributes["static_low"], low_operands)
    high = sizes.mixed(op.attributes["static_high"], high_operands)
    sizes.small.update(low, high)
    for amount in low + high:
        sizes.at_most(0, amount)
    sizes.set_shape(op.results[0], list(map(total, low, sizes.shape(op.operands[0]), high)))


@_rule("tensor.concat tosa.concat")
def _concat(sizes: Sizes, op: Operation) -> None:
    axis, shapes = op.attributes.get("dim", op.attributes.get("axis")), list(map(sizes.shape, op.operands))
    for shape in shapes[1:]:
        sizes.tie(shape[:axis] + shape[axis + 1 :], shapes[0][:axis] + shapes[0][axis + 1 :])
    joined = total(*(size for shape in shapes for size in shape[axis : axis + 1]))
    sizes.set_shape(op.results[0], (*shapes[0][:axis], joined, *shapes[0][axis + 1 :]))


@_rule("linalg.pack linalg.unpack")
def _pack(sizes: Sizes, op: Operation) -> None:
    packing = op.name == "linalg.pack"
    plain, packed = op.operands[:2] if packing else op.operands[1::-1]
    padding, tile_operands = operand_groups(op)[2:] if packing else ((), op.operands[2:])
    tiles = sizes.mixed(op.attributes["static_inner_tiles"], tile_operands)
    outer = list(sizes.shape(plain))
    sizes.small.update(tiles)
    for axis, tile in zip(op.attributes["inner_dims_pos"], tiles, strict=True):
        if packing and not padding:
            sizes.equal(combine("mod", outer[axis], tile), 0)
        outer[axis] = combine("ceildiv", outer[axis], tile)
    order = op.attributes.get("outer_dims_perm") or range(len(outer))
    sizes.tie(sizes.shape(packed), (*(outer[axis] for axis in order), *tiles))
    sizes.forward(op.operands[1:2], op.results)


# Structured ops


def _destination_style(sizes: Sizes, op: Operation) -> None:
    tensors, maps = _shaped(op.operands), op.attributes.get("indexing_maps", ())
    sizes.forward(tensors[len(tensors) - len(op.results) :], op.results)
    if maps and len(maps) == len(op.operands):
        _loop_nest(sizes, op, maps)
    elif "dimension" in op.attributes and tensors:
        # A softmax, scan, sort, top-k or arg-compare: its operands agree in every other dim.
        axis, first = op.attributes["dimension"], sizes.shape(tensors[0])
        if "topk" in op.name:  # the values agree with their indices, going in and coming out
            for group in (tensors[: -len(op.results)], tensors[-len(op.results) :]):
                sizes.tie(sizes.shape(group[0]), sizes.shape(group[-1]))
        for shape in map(sizes.shape, tensors[1:]):
            if len(shape) == len(first) and "topk" in op.name:
                sizes.at_most(shape[axis], first[axis])
                sizes.tie(shape[:axis] + shape[axis + 1 :], first[:axis] + first[axis + 1 :])
            else:
                sizes.tie(shape, first if len(shape) == len(first) else first[:axis] + first[axis + 1 :])


@_rule("iree_linalg_ext.gather iree_linalg_ext.scatter")
def _indexed(sizes: Sizes, op: Operation) -> None:
    first, indices, last = (sizes.shape(op.operands[position]) for position in (0, 1, -1))
    table, slices = (first, last) if op.name.endswith("gather") else (last, first)
    depth = len(op.attributes["dimension_map"])
    batch = len(slices) - (len(table) - depth)
    sizes.tie(slices, indices[:batch] + table[depth:])
    sizes.at_most(product(*indices[:batch]), product(*table[:depth]), Need.COVERAGE)  # room for unique ones
    sizes.forward(op.operands[-1:], op.results)


@_rule("iree_linalg_ext.winograd.filter_transform")
def _winograd_filter(sizes: Sizes, op: Operation) -> None:
    filter_, tiles = map(sizes.shape, op.operands)
    sizes.tie(tiles[2:], filter_[1::-1] if op.attributes["kernel_dimensions"] == (2, 3) else filter_[2:])
    sizes.forward(op.operands[1:], op.results)


@_rule("iree_linalg_ext.winograd.input_transform iree_linalg_ext.winograd.output_transform")
def _winograd_image(sizes: Sizes, op: Operation) -> None:
    image, tiles = sorted(map(sizes.shape, op.operands), key=len)
    step, overlap = op.attributes["output_tile_size"], op.attributes["kernel_size"] - 1
    if len(image) == 4:
        sides = [image[axis] for axis in op.attributes["image_dimensions"]]
        batch, channels = (
            size for axis, size in enumerate(image) if axis not in op.attributes["image_dimensions"]
        )
        if "input" in op.name:
            counts = [combine("ceildiv", total(side, -overlap), step) for side in sides]
        else:
            counts = list(tiles[3:5])
            sizes.tie(sides, [product(count, step) for count in counts])
        sizes.tie(tiles, (step + overlap, step + overlap, batch, *counts, channels))
    sizes.forward(op.operands[1:], op.results)


def _loop_nest(sizes: Sizes, op: Operation, maps: Sequence[AffineMap]) -> None:
    accesses = [
        access
        for operand, map_ in zip(op.operands, maps, strict=True)
        for access in zip(map_.results, sizes.shape(operand), strict=False)
    ]
    extents: dict[int, Expr] = {}
    for index, size in accesses:
        if isinstance(index, Dim):
            sizes.equal(extents.setdefault(index.position, size), size)
    if len(extents) < maps[0].dims or any(map_.symbols for map_ in maps):
        return
    last = [total(extents[dim], -1) for dim in range(maps[0].dims)]
    for index, size in accesses:
        if not isinstance(index, Dim):
            reach = total(substitute(index, last), 1)
            sizes.at_most(reach, size)
            sizes.small.update(extents[dim] for dim in dims_in(index) - maps[-1].used_dims)
            if (form := linear_form(index)) and form[0] and min(form[0].values()) > 0:
                sizes.at_most(size, total(reach, max(form[0].values()) - 1), Need.COVERAGE)
    if op.name == "linalg.generic":
        # The body must be valid at every point, so it must be at the last.
        for inner in _body(op).operations:
            if inner.name == "linalg.index":
                sizes.set_number(inner.results[0], last[inner.attributes["dim"]])
        follow(sizes, _body(op))


@_rule("linalg.index linalg.yield iree_linalg_ext.yield")
def _nothing(sizes: Sizes, op: Operation) -> None:
    """These have no destination, unlike the rest of their dialects."""


# Regions and calls


def _through(sizes: Sizes, block: Block, arguments: Sequence[Value], results: Sequence[Value]) -> None:
    sizes.forward(arguments, block.arguments)
    follow(sizes, block)
    sizes.forward(block.operations[-1].operands, results)


@_rule("func.call util.call")
def _call(sizes: Sizes, op: Operation) -> None:
    callee = lookup(op.attributes["callee"], sizes.scopes)
    if callee and len(callee.regions[0].blocks) == 1 and callee not in sizes.calls:
        for inner in callee.walk():  # an earlier call may have had other sizes
            for result in inner.results:
                sizes.shapes.pop(result, None)
                sizes.numbers.pop(result, None)
        sizes.calls.append(callee)
        _through(sizes, _body(callee), op.operands, op.results)
        sizes.calls.pop()


@_rule("flow.dispatch.region scf.execute_region")
def _region(sizes: Sizes, op: Operation) -> None:
    _through(sizes, _body(op), (), op.results)


@_rule("flow.dispatch.workgroups flow.dispatch")
def _dispatch(sizes: Sizes, op: Operation) -> None:
    _, arguments, argument_sizes, result_sizes = operand_groups(op)
    for values, dynamic in ((arguments, argument_sizes), (op.results, result_sizes)):
        remaining = iter(dynamic)
        for value in _shaped(values):
            assert isinstance(value.type, ShapedType)
            _meet(sizes, value, sizes.mixed(value.type.shape, remaining))
    if op.regions:
        tied = op.attributes.get("tied_operands") or [-1] * len(op.results)
        outputs = [result for result, operand in zip(op.results, tied, strict=False) if operand < 0]
        _through(sizes, _body(op), [*arguments, *outputs], ())


@_rule("scf.for")
def _for(sizes: Sizes, op: Operation) -> None:
    start, stop, step = map(sizes.number, op.operands[:3])
    sizes.small.update((start, step))
    sizes.at_most(1, step)
    sizes.at_most(total(start, step, 1), stop, Need.COVERAGE)
    # The last trip, where that is plain; else the first.
    sizes.set_number(_body(op).arguments[0], total(stop, -1) if step == 1 else start)
    sizes.forward(op.operands[3:], _body(op).arguments[1:])
    _through(sizes, _body(op), (), op.results)

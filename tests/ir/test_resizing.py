"""Other sizes for a program. Each expected size is worked out by hand from the op's definition."""

import pytest

from refinterp.ir import load
from refinterp.ir.shapes import Slot
from refinterp.ir.shapes.reading import RULES
from refinterp.ir.shapes.resizing import Resized, Resizer


class Program:
    def __init__(self, arguments, body, shapes=(), numbers=()):
        function = load(f"func.func @main({arguments}) {{\n{body}\nreturn\n}}").entry().function
        values = [
            *function.regions[0].blocks[0].arguments,
            *(v for op in function.walk() for v in op.results),
        ]
        self.values = {value.name: value for value in values}
        shapes, numbers = (
            {self.values[name]: x for name, x in dict(run).items()} for run in (shapes, numbers)
        )
        self.resizer = Resizer(function, shapes, numbers)

    def dim(self, name, axis=0):
        return Slot(self.values[name], "shape", axis)

    def shrunk(self, name, axis, limit):
        return self.resizer.shrunk({self.dim(name, axis): limit})


def types(resized):
    return {value.name: str(type_) for value, type_ in resized.types.items()}


def attributes(resized):
    return {name: sizes for (_, name), sizes in resized.attributes.items()}


CONVOLUTION = (
    "%x: tensor<1x41x1xf32>, %w: tensor<3x1x1xf32>, %y: tensor<1x20x1xf32>",
    """%r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
       ins(%x, %w : tensor<1x41x1xf32>, tensor<3x1x1xf32>) outs(%y : tensor<1x20x1xf32>) -> tensor<1x20x1xf32>""",
)


def test_a_window_that_just_fits_goes_on_doing_so_either_way():
    program = Program(*CONVOLUTION)
    small = "tensor<1x4x1xf32>"
    assert types(program.shrunk("r", 1, 4)) == {"x": "tensor<1x9x1xf32>", "y": small, "r": small}
    assert types(program.resizer.resized({program.dim("r", 1): 5000}))["x"] == "tensor<1x10001x1xf32>"


def test_attributes_follow_the_types():
    program = Program(
        "%x: tensor<60xf32>",
        """%s = tensor.extract_slice %x[12] [48] [1] : tensor<60xf32> to tensor<48xf32>
           %r = tensor.expand_shape %s [[0, 1]] output_shape [6, 8] : tensor<48xf32> into tensor<6x8xf32>""",
    )
    resized = program.shrunk("r", 0, 2)
    assert types(resized) == {"x": "tensor<28xf32>", "s": "tensor<16xf32>", "r": "tensor<2x8xf32>"}
    assert attributes(resized) == {"static_sizes": (16,), "static_output_shape": (2, 8)}


def test_a_dynamic_size_stays_dynamic_and_the_scalar_that_gives_it_follows():
    program = Program(
        "%x: tensor<?x8xf32>, %n: index",
        """%c8 = arith.constant 8 : index
           %r = tensor.extract_slice %x[0, 0] [%n, %c8] [1, 1] : tensor<?x8xf32> to tensor<?x?xf32>""",
        shapes={"x": (30, 8), "r": (30, 8)},
        numbers={"n": 30},
    )
    resized = program.resizer.shrunk({program.dim("x", 0): 3, program.dim("x", 1): 5})
    assert types(resized) == {"x": "tensor<?x5xf32>", "r": "tensor<?x?xf32>"}
    assert resized.shapes[program.values["r"]] == (3, 5)
    assert resized.numbers == {program.values["n"]: 3}
    assert list(resized.operands.values()) == [5]
    assert not resized.attributes


def test_a_size_that_an_op_fixes_is_left_alone():
    program = Program(
        "%x: tensor<9xi8>, %t: tensor<256xi8>",
        "%r = tosa.table %x, %t : (tensor<9xi8>, tensor<256xi8>) -> tensor<9xi8>",
    )
    assert program.shrunk("t", 0, 17) == Resized()


@pytest.mark.parametrize("has_rule", [True, False])
def test_an_op_with_no_rule_keeps_its_equal_sizes_equal(monkeypatch, has_rule):
    if not has_rule:
        monkeypatch.delitem(RULES, "tosa.transpose")
    body = "%r = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<7x9xf32>) -> tensor<9x7xf32>"
    resized = Program("%x: tensor<7x9xf32>", body).shrunk("x", 0, 2)
    assert types(resized) == {"x": "tensor<2x9xf32>", "r": "tensor<9x2xf32>"}

"""Each op against ONNX Runtime, or against `onnx.reference` from opset 27 on."""

import numpy as np
import onnx
import pytest

import refinterp
from refinterp.errors import UndefinedBehaviorError
from refinterp.interpreter import evaluate, registry
from refinterp.interpreter.dialects.onnx.defined import DEFINED
from refinterp.ir.onnx.schemas import NEWEST_OPSET
from tests.interpreter.onnx import models
from tests.interpreter.onnx.examples import EXAMPLES, f, u8
from tests.interpreter.onnx.test_graphs import GRAPHS


def holds(model, inputs, expected, closeness=1e-4):
    """The reference is the other's answer, which passes. With one element moved, it fails."""
    program = models.program_of(models.with_output_types(model, expected))
    results = evaluate(
        program.entry(), [x.astype(np.int8) if "int4" in x.dtype.name else x for x in inputs]
    ).results
    expected = [theirs.astype(ours.data.dtype) for ours, theirs in zip(results, expected, strict=True)]
    for ours, theirs in zip(results, expected, strict=True):
        assert ours.poison is None
        assert ours.shape == theirs.shape
        size = np.nan_to_num(np.abs(theirs.astype(float)), posinf=0).max(initial=1)
        np.testing.assert_allclose(
            ours.data.astype(float), theirs.astype(float), atol=closeness * size, rtol=0
        )
    judgement = refinterp.compare(program, inputs, expected)
    assert judgement.verdict.passed, judgement.summary
    moved = expected[0].copy()
    moved.flat[-2 % moved.size] = (
        1 if moved.flat[-2 % moved.size] < 0.5 else -1 if moved.dtype.kind == "i" else 0
    )
    assert (
        closeness > 1e-2
        or "E8M0" in str(results[0].type)
        or refinterp.compare(program, inputs, [moved, *expected[1:]]).verdict.failed
    )


@pytest.mark.parametrize(("op", "operands", "options"), EXAMPLES, ids=[example[0] for example in EXAMPLES])
def test_an_op_agrees_with_another_implementation(op, operands, options):
    model, inputs = models.one_node(op, operands, **options)
    other = models.by_onnx_reference if options.get("opset", 0) > 26 else models.by_onnxruntime
    holds(model, inputs, other(model, inputs), 2e-2 if options.get("accuracy_level") else 1e-4)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("op", "rows", "expected"),
    [
        ("ReduceL2", [[300, 400]], lambda x: 500),
        ("Softplus", [[1000, -1000], [12, 1]], lambda x: np.logaddexp(x, 0)),
        ("ReduceLogSumExp", [[1000, 1000], [1000, 999]], lambda x: np.logaddexp.reduce(x, None)),
        ("ReduceLogSumExp", [[-1000, -1001]], lambda x: np.logaddexp.reduce(x, None)),
        ("ReduceLogSumExp", [[-np.inf, -np.inf]], lambda x: -np.inf),
    ],
)
def test_a_value_on_the_way_does_not_overflow(op, rows, expected, dtype):
    model, inputs = models.one_node(op, [np.array(rows, dtype)])
    right = np.array(expected(np.array(rows, float)), dtype, ndmin=2)
    program = models.program_of(models.with_output_types(model, [right]))
    np.testing.assert_allclose(refinterp.run(program, inputs)[0], right, rtol=1e-3)
    assert refinterp.compare(program, inputs, [right]).verdict.passed
    assert not refinterp.compare(program, inputs, [np.nan_to_num(right, neginf=-9) * 2]).verdict.passed


def test_a_quantized_softmax_agrees_with_onnxruntime():
    scales = np.float32(0.03), np.uint8(9), np.float32(1 / 256), np.uint8(0)
    model, inputs = models.one_node("com.microsoft.QLinearSoftmax", [u8(3, 4, 5), *scales], axis=1)
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("opset", 13))
    holds(model, inputs, models.by_onnxruntime(model, inputs))


def onnx_definitions():
    return {name[5:]: one for name, one in registry.definitions().items() if name.startswith("onnx.")}


def test_every_op_with_code_of_its_own_has_an_example():
    tried = {op for op, _, _ in EXAMPLES} | {"com.microsoft.QLinearSoftmax", "Celu"}
    for text, *_ in GRAPHS.values():
        tried |= {op.name[5:] for op in models.program_of(models.parsed(text)).entry().function.walk()}
    assert onnx_definitions().keys() - tried - DEFINED.keys() == set()


def test_every_op_of_the_specification_is_defined_with_all_its_attributes_or_is_excluded():
    definitions, lacking = onnx_definitions(), {}
    for schema in onnx.defs.get_all_schemas_with_history():
        ends = (
            schema.since_version < 11 and onnx.defs.get_schema(schema.name, 11, schema.domain).since_version
        )
        if schema.domain or schema.since_version > NEWEST_OPSET or (ends and ends > schema.since_version):
            continue
        if f"onnx.{schema.name}" not in registry.exclusions() and schema.name != "Constant":
            names = {name for name, formal in schema.attributes.items() if formal.type.name != "GRAPH"}
            if missing := names - definitions[schema.name].reads:
                lacking[schema.name] = missing
    assert lacking == {op: {"activation_alpha", "activation_beta"} for op in ("GRU", "LSTM", "RNN")}


@pytest.mark.parametrize("op", ["Elu", "Softplus", "Mish", "LogSoftmax"])
def test_the_plain_formula_of_an_op_passes_though_its_definition_is_more_careful(op):
    x = np.array([-1e-5, -3e-3, -9, -17, 0.3, 12], np.float32)
    soft = np.log(np.exp(x) + 1)
    plain = {"Elu": np.where(x < 0, np.exp(x) - 1, x), "Softplus": soft, "Mish": x * np.tanh(soft)}
    y = plain.get(op, x - 12 - np.log(np.exp(x - 12).sum()))
    model, inputs = models.one_node(op, [x])
    assert refinterp.compare(models.program_of(model), inputs, [y]).verdict.passed


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "open_"),
    [
        ("Relu", [np.float32([np.nan, 1])], {}, [0, 1]),
        ("Cast", [np.float32([300, 1])], {"to": 2}, [255, 1]),
        ("ScatterElements", [np.float32([5, 1]), [0, 0], np.float32([2, 3])], {}, [2, 1]),
    ],
)
def test_what_the_specification_leaves_open_is_no_mismatch(op, operands, attributes, open_):
    model, inputs = models.one_node(op, operands, **attributes)
    program = models.program_of(model)
    assert not refinterp.compare(program, inputs, [open_]).verdict.failed
    assert refinterp.compare(program, inputs, [[open_[0], 7]]).verdict.failed


@pytest.mark.parametrize(
    ("op", "operands", "options", "message"),
    [
        ("Add", [f(2), f(3)], {}, r"node 'Add_0': onnx.Add: .*\(\[2\], \[3\]\) do not fit"),
        ("Add", [f(2), np.int64([1, 2])], {}, "must have one type, and have f32 and i64"),
        ("Add", [f(2)], {}, "cannot have 1 inputs"),
        ("Gather", [f(2), [-3]], {}, "index -3 is out of bounds"),
        ("Conv", [f(1, 1, 3), f(1, 1, 2)], {"stride": [2]}, "has no attribute 'stride'"),
        ("Conv", [f(1, 1, 3), f(1, 1, 2)], {"strides": 2}, "must be of the type INTS"),
        ("Pad", [f(2), [1, 1]], {"mode": "mirror"}, "the mode 'mirror' is not supported"),
        ("Expand", [f(1), [2**20, 2**20]], {}, "--max-memory"),
        ("Gelu", [f(2)], {"opset": 19}, "opset 19 of ONNX has no op Gelu"),
        ("Relu", [f(2)], {"opset": 6}, "only 7 to 29 are read"),
        ("RandomNormalLike", [f(2)], {}, "draws its own random numbers"),
        ("com.microsoft.BiasGelu", [f(2), f(2)], {}, "com.microsoft.BiasGelu is not implemented"),
        ("com.microsoft.FusedMatMul", [f(2, 2), f(2, 2)], {"beta": 2.0}, "unknown attribute, 'beta'"),
        ("com.microsoft.FusedMatMul", [f(2, 2)], {}, "missing a required argument"),
    ],
)
def test_a_node_that_has_no_meaning_here_is_refused_by_name(op, operands, options, message):
    model, inputs = models.one_node(op, operands, **options)
    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    with pytest.raises(refinterp.InputError, match=message):
        refinterp.run(models.program_of(model), inputs)


@pytest.mark.parametrize(("op", "fitting"), [("ReduceSum", 7), ("ReduceProd", 12)])
def test_a_reduction_of_integers_that_overflows_may_saturate(op, fitting):
    x = np.array([[2**30, 2**30 + 1], [3, 4]], np.int32)
    model, inputs = models.one_node(op, [x], axes=[1], keepdims=0, opset=11)
    theirs = models.by_onnxruntime(model, inputs)
    assert theirs[0].tolist() == [2**31 - 1, fitting]
    program = models.program_of(models.with_output_types(model, theirs))
    assert not refinterp.compare(program, inputs, theirs).verdict.failed
    assert refinterp.compare(program, inputs, [theirs[0] - 1]).verdict.failed


def test_a_celu_with_a_negative_alpha_follows_its_text():
    model, inputs = models.one_node("Celu", [np.float32([-3, -1, 0.5, 2])], alpha=-2.0, opset=12)
    holds(model, inputs, [np.float32([-2 * np.expm1(1.5), -2 * np.expm1(0.5), 0.5, 2])])


def test_a_running_sum_of_one_scaled_number_has_bounds():
    model = models.parsed("""main (int32 x) => (float[1,1] y) <float s = {1}, int64[2] a = {0, 1}, int32 z = {0}> {
      f = DequantizeLinear(x, s)
      m = Unsqueeze(f, a)
      y = CumSum(m, z)
    }""")
    assert refinterp.compare(models.program_of(model), [np.int32(7)], [np.float32([[7]])]).verdict.passed


@pytest.mark.parametrize(("stride", "is_open"), [(2, False), (3, True)])
def test_same_padding_that_is_negative_may_crop(stride, is_open):
    x = np.arange(6, dtype=np.float32).reshape(1, 1, 6)
    model, inputs = models.one_node(
        "AveragePool", [x], kernel_shape=[1], strides=[stride], auto_pad="SAME_UPPER"
    )
    theirs = models.by_onnxruntime(model, inputs)
    program = models.program_of(models.with_output_types(model, theirs))
    assert refinterp.run(program, inputs)[0].tolist() == x[..., ::stride].tolist()
    assert not refinterp.compare(program, inputs, theirs).verdict.failed
    assert refinterp.compare(program, inputs, [x[..., 1::stride]]).verdict.failed != is_open


def test_a_resize_may_spread_a_nan_that_has_no_weight():
    x = np.float32([[[[1, 3], [np.nan, 5]]]])
    model, inputs = models.one_node("Resize", [x, None, np.float32([1, 1, 1, 2])], mode="linear")
    theirs = models.by_onnxruntime(model, inputs)
    program = models.program_of(models.with_output_types(model, theirs))
    assert np.isnan(theirs[0][0, 0, 0]).any()
    assert not refinterp.compare(program, inputs, theirs).verdict.failed
    assert refinterp.compare(program, inputs, [np.nan_to_num(theirs[0], nan=9)]).verdict.failed


@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_the_least_integer_divided_by_minus_one_is_undefined(op):
    model = models.parsed(f"main (int32[1] a, int32[1] b) => (int32[1] y) {{ y = {op}(a, b) }}")
    with pytest.raises(UndefinedBehaviorError, match="divided by -1"):
        refinterp.run(models.program_of(model), [np.int32([-(2**31)]), np.int32([-1])])


@pytest.mark.parametrize("op", ["Neg", "Abs"])
def test_the_opposite_of_the_least_integer_is_open(op):
    program = models.program_of(models.parsed(f"main (int8[2] x) => (int8[2] y) {{ y = {op}(x) }}"))
    x = [np.int8([-128, -127])]
    assert not refinterp.compare(program, x, [np.int8([127, 127])]).verdict.failed
    assert refinterp.compare(program, x, [np.int8([-128, 126])]).verdict.failed


@pytest.mark.parametrize("shape", [(4,), (3, 1), (2, 1, 1), ()])
def test_the_scale_and_bias_of_a_layer_norm_broadcast(shape):
    rng = np.random.default_rng(0)
    x, scale, bias = (np.asarray(rng.normal(size=one), np.float32) for one in ((2, 3, 4), shape, shape))
    model, inputs = models.one_node("LayerNormalization", [x, scale, bias], axis=1)
    centred = x - x.mean((1, 2), keepdims=True)
    right = centred / np.sqrt(centred.var((1, 2), keepdims=True) + 1e-5) * scale + bias
    np.testing.assert_allclose(refinterp.run(models.program_of(model), inputs)[0], right, atol=1e-5)

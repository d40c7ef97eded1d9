"""Made-up inputs are valid. The interpreter, which checks every size and index, is the judge of that."""

import numpy as np
import pytest

import refinterp
from refinterp.errors import LimitError
from refinterp.interpreter import evaluate
from refinterp.oracle.inputs import make_inputs
from tests.oracle.programs import elementwise, function, identity


def made(text, seed=0):
    """Inputs on which every result is defined and finite."""
    entry = refinterp.load(text).entry()
    inputs = make_inputs(entry, seed)
    for result in evaluate(entry, inputs).results:
        assert result.data.size
        assert result.poison is None or not result.poison.any()
        assert np.isfinite(result.data.astype(np.complex128)).all()
    return inputs


def test_the_seed_decides():
    text = identity("tensor<?xf32>")
    assert np.array_equal(made(text, 1)[0], made(text, 1)[0])
    assert not np.array_equal(made(text, 1)[0], made(text, 2)[0])


def test_tied_sizes_agree_and_the_others_differ():
    t = "tensor<?x?xf32>"
    a, b, c = made(function([t] * 3, t, f"%r = linalg.matmul ins(%a, %b : {t}, {t}) outs(%c : {t}) -> {t}"))
    assert (a.shape[1], c.shape) == (b.shape[0], (a.shape[0], b.shape[1]))
    assert len({*a.shape, *b.shape}) == 3
    assert min(*a.shape, *b.shape) > 1


def test_a_cast_fixes_sizes_however_large():
    (a,) = made(
        function(
            ["tensor<?x?xi8>"],
            "tensor<3x30522xi8>",
            "%r = tensor.cast %a : tensor<?x?xi8> to tensor<3x30522xi8>",
        )
    )
    assert a.shape == (3, 30522)


def test_a_strided_dilated_window_just_fits_its_image():
    t = "tensor<?x?x?x?xf32>"
    attributes = "{strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 3]> : vector<2xi64>}"
    image, window, out = made(
        function(
            [t] * 3,
            t,
            f"%r = linalg.conv_2d_nchw_fchw {attributes} ins(%a, %b : {t}, {t}) outs(%c : {t}) -> {t}",
        )
    )
    assert out.shape[2] == (image.shape[2] - window.shape[2]) // 2 + 1 > 1
    assert out.shape[3] == image.shape[3] - 3 * (window.shape[3] - 1) > 1


def test_a_reshape_gets_a_size_that_divides():
    body = """%c0 = arith.constant 0 : index
      %c12 = arith.constant 12 : index
      %n = tensor.dim %a, %c0 : tensor<?xf32>
      %rows = arith.divui %n, %c12 : index
      %r = tensor.expand_shape %a [[0, 1]] output_shape [%rows, 12] : tensor<?xf32> into tensor<?x12xf32>"""
    assert made(function(["tensor<?xf32>"], "tensor<?x12xf32>", body))[0].size in range(24, 100, 12)


def test_a_pack_with_no_padding_gets_whole_tiles():
    body = "%r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [7] into %b : tensor<?xf32> -> tensor<?x7xf32>"
    plain, packed = made(function(["tensor<?xf32>", "tensor<?x7xf32>"], "tensor<?x7xf32>", body))
    assert plain.size == packed.size


def test_scalars_that_cut_a_slice_stay_inside():
    body = "%r = tensor.extract_slice %a[%b] [%c] [2] : tensor<12xf32> to tensor<?xf32>"
    _, offset, size = made(function(["tensor<12xf32>", "index", "index"], "tensor<?xf32>", body))
    assert size > 1
    assert offset + 2 * (size - 1) < 12


def test_assertions_and_assumptions_hold():
    body = """%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = tensor.dim %a, %c0 : tensor<?x?xf32>
      %n = tensor.dim %a, %c1 : tensor<?x?xf32>
      %k = util.assume.int %m<umin = 100, umax = 200, udiv = 48> : index
      %fits = arith.cmpi sgt, %n, %k : index
      cf.assert %fits, "too narrow"
      %r = arith.negf %a : tensor<?x?xf32>"""
    rows, columns = made(function(["tensor<?x?xf32>"], "tensor<?x?xf32>", body))[0].shape
    assert rows in (144, 192)
    assert columns > rows


def test_push_constants_spell_the_size_of_a_binding():
    layout = "layout(<constants = 2, bindings = [#hal.pipeline.binding<storage_buffer, ReadOnly>, #hal.pipeline.binding<storage_buffer>]>)"
    source, target = (
        f"!iree_tensor_ext.dispatch.tensor<{access}:tensor<?xf32>>" for access in ("readonly", "writeonly")
    )
    array, low, high = made(f"""func.func @copy() {{
      %c32 = arith.constant 32 : i64
      %0 = hal.interface.constant.load {layout} ordinal(0) : i32
      %1 = hal.interface.constant.load {layout} ordinal(1) : i32
      %low = arith.extui %0 : i32 to i64
      %high = arith.extui %1 : i32 to i64
      %shifted = arith.shli %high, %c32 : i64
      %both = arith.ori %low, %shifted : i64
      %size = arith.index_castui %both : i64 to index
      %n = util.assume.int %size<umin = 0, umax = 9007199254740991, udiv = 12> : index
      %in = hal.interface.binding.subspan {layout} binding(0) : {source}{{%n}}
      %out = hal.interface.binding.subspan {layout} binding(1) : {target}{{%n}}
      %x = iree_tensor_ext.dispatch.tensor.load %in, offsets = [0], sizes = [%n], strides = [1] : {source}{{%n}} -> tensor<?xf32>
      iree_tensor_ext.dispatch.tensor.store %x, %out, offsets = [0], sizes = [%n], strides = [1] : tensor<?xf32> -> {target}{{%n}}
      return
    }}""")
    assert (low, high, array.size % 12) == (array.size, 0, 0)


def gather(computation):
    return function(
        ["tensor<50xf32>", "tensor<200xi32>", "tensor<200xf32>"],
        "tensor<200xf32>",
        f"""%r = linalg.map ins(%b : tensor<200xi32>) outs(%c : tensor<200xf32>) (%i: i32, %out: f32) {{
          {computation}
          %x = tensor.extract %a[%at] : tensor<50xf32>
          linalg.yield %x : f32
        }}""",
    )


def test_indices_range_over_the_whole_table():
    indices = made(gather("%at = arith.index_cast %i : i32 to index"))[1]
    assert indices.min() < 3
    assert indices.max() > 46


def test_a_computed_index_is_narrowed_until_it_fits_and_the_table_is_left_alone():
    table, indices, _ = made(gather("%j = arith.muli %i, %i : i32\n%at = arith.index_cast %j : i32 to index"))
    assert len(set(indices)) > 2
    assert table.min() < -1


@pytest.mark.parametrize("op", ["divsi", "remui", "floordivsi", "shli", "shrsi"])
@pytest.mark.parametrize("type_", ["i4", "i8", "i64"])
def test_divisors_and_shift_amounts(op, type_):
    values, amounts = made(elementwise(f"arith.{op}", f"tensor<300x{type_}>", 2))
    assert values.min() < 0
    assert len(set(amounts)) > 3


@pytest.mark.parametrize("op", ["sqrt", "log", "rsqrt", "acosh", "atanh", "exp"])
@pytest.mark.parametrize("type_", ["f16", "f64"])
def test_floats_stay_in_a_functions_domain(op, type_):
    assert len(set(made(elementwise(f"math.{op}", f"tensor<100x{type_}>"))[0])) > 50


def test_a_sum_under_a_root_is_made_positive():
    t = "tensor<100xf32>"
    made(function([t, t], t, f"%s = arith.addf %a, %b : {t}\n%r = math.rsqrt %s : {t}"))


def test_scales_meet_tosas_requirements():
    body = "%r = tosa.apply_scale %a, %b, %c rounding_mode<DOUBLE_ROUND> : (tensor<99xi32>, tensor<99xi32>, tensor<99xi8>) -> tensor<99xi32>"
    values, _, _ = made(
        function(["tensor<99xi32>", "tensor<99xi32>", "tensor<99xi8>"], "tensor<99xi32>", body)
    )
    assert values.min() < -500


def test_a_tosa_convolution_gets_zero_points_of_zero_and_a_stride_that_divides():
    types = ["tensor<1x?x?x?xf32>", "tensor<?x3x3x?xf32>", "tensor<?xf32>", "tensor<1xf32>", "tensor<1xf32>"]
    attributes = "pad([1, 0, 0, 0]) stride([3, 2]) dilation([1, 1]) acc_type(f32)"
    image, *_, zero_point = made(
        function(
            types,
            "tensor<1x?x?x?xf32>",
            f"%r = tosa.conv2d %a, %b, %c, %d, %e {attributes} : ({', '.join(types)}) -> tensor<1x?x?x?xf32>",
        )
    )
    assert zero_point == 0
    assert image.shape[1] % 3 == 2
    assert image.min() < -1


def test_scattered_indices_are_unique():
    types = ["tensor<?x3xf32>", "tensor<?x1xi32>", "tensor<?x3xf32>"]
    body = f"""%r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true) ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) {{
      ^bb0(%new: f32, %old: f32):
        iree_linalg_ext.yield %new : f32
    }} -> {types[2]}"""
    _, indices, _ = made(function(types, types[2], body))
    assert len(set(indices.flat)) == indices.size > 1


@pytest.mark.parametrize(
    "type_", ["i1", "ui8", "index", "bf16", "f8E4M3FN", "f4E2M1FN", "f8E8M0FNU", "complex<f32>"]
)
def test_every_kind_of_element(type_):
    assert len(set(made(identity(f"tensor<40x{type_}>"))[0].tolist())) > 1


def test_inputs_past_the_memory_limit_are_refused_before_they_are_made():
    with pytest.raises(LimitError, match="max-memory"):
        made(identity("tensor<1000000x1000000xf32>"))


def test_a_parallel_loop_with_no_results():
    body = """%buffer = memref.alloc() : memref<3xf32>
      scf.forall (%i) in (3) {
        %x = tensor.extract %a[%i] : tensor<3xf32>
        memref.store %x, %buffer[%i] : memref<3xf32>
      }
      %r = iree_codegen.load_from_buffer %buffer : memref<3xf32> -> tensor<3xf32>"""
    assert made(function(["tensor<3xf32>"], "tensor<3xf32>", body))[0].shape == (3,)


def test_a_top_k_keeps_fewer_than_it_is_given():
    body = """%r = iree_linalg_ext.topk_v2 dimension(0) is_sorted ins(%a : tensor<?xf32>) outs(%b : tensor<2xf32>) {
      ^bb0(%x: f32, %y: f32):
        %first = arith.cmpf ogt, %x, %y : f32
        iree_linalg_ext.yield %first : i1
      } -> tensor<2xf32>"""
    assert made(function(["tensor<?xf32>", "tensor<2xf32>"], "tensor<2xf32>", body))[0].size > 2


def test_an_offset_that_is_data_is_zero_if_the_slice_leaves_no_room():
    body = """%loaded = tensor.extract %b[] : tensor<index>
      %r = tensor.extract_slice %a[%loaded] [4] [1] : tensor<4xf32> to tensor<4xf32>"""
    text = function(["tensor<4xf32>", "tensor<index>"], "tensor<4xf32>", body)
    assert {int(made(text, seed)[1]) for seed in range(4)} == {0}


def test_a_branch_that_is_not_taken_does_not_decide_the_sizes():
    body = """%c0 = arith.constant 0 : index
      %c9 = arith.constant 9 : index
      %n = tensor.dim %a, %c0 : tensor<?xf32>
      %m = util.assume.int %n<umin = 20> : index
      %short = arith.cmpi eq, %n, %c9 : index
      %r = scf.if %short -> tensor<?xf32> {
        %fixed = tensor.cast %a : tensor<?xf32> to tensor<9xf32>
        %loose = tensor.cast %fixed : tensor<9xf32> to tensor<?xf32>
        scf.yield %loose : tensor<?xf32>
      } else {
        scf.yield %a : tensor<?xf32>
      }"""
    assert made(function(["tensor<?xf32>"], "tensor<?xf32>", body))[0].size >= 20

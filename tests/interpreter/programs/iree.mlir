// flow, util, hal, memref and check.

util.global private mutable @counter = 5 : i32
util.global private @doubled : i32
util.initializer {
  %n = util.global.load @counter : i32
  %twice = arith.addi %n, %n : i32
  util.global.store %twice, @doubled : i32
  util.return
}

util.func private @through_a_buffer_view(%view: !hal.buffer_view) -> !hal.buffer_view {
  %n = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %x = hal.tensor.import %view : !hal.buffer_view -> tensor<?x3xi32>{%n}
  %twice = arith.addi %x, %x : tensor<?x3xi32>
  %result = hal.tensor.export %twice : tensor<?x3xi32>{%n} -> !hal.buffer_view
  util.return %result : !hal.buffer_view
}

flow.executable private @overwrite {
  flow.executable.export public @first_row
  builtin.module {
    func.func @first_row(%row: !iree_tensor_ext.dispatch.tensor<readonly:tensor<3xi32>>, %m: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<2x3xi32>>) {
      %x = iree_tensor_ext.dispatch.tensor.load %row, offsets = [0], sizes = [3], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<3xi32>> -> tensor<3xi32>
      iree_tensor_ext.dispatch.tensor.store %x, %m, offsets = [0, 0], sizes = [1, 3], strides = [1, 1] : tensor<3xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<2x3xi32>>
      return
    }
  }
}

func.func @globals() {
  %doubled = util.global.load @doubled : i32
  %pointer = util.global.address @counter : !util.ptr<i32>
  util.global.store.indirect %doubled, %pointer : i32 -> !util.ptr<i32>
  %r = util.global.load.indirect %pointer : !util.ptr<i32> -> i32
  %r_t = tensor.from_elements %r : tensor<i32>
  check.expect_eq_const(%r_t, dense<10> : tensor<i32>) : tensor<i32>
  return
}

func.func @calling_convention() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %view = hal.tensor.export %m : tensor<2x3xi32> -> !hal.buffer_view
  %result = util.call @through_a_buffer_view(%view) : (!hal.buffer_view) -> !hal.buffer_view
  %r = hal.tensor.import %result : !hal.buffer_view -> tensor<2x3xi32>
  check.expect_eq_const(%r, dense<[[2, 4, 6], [8, 10, 12]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  return
}

func.func @a_tied_result_leaves_its_operand_alone() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %row = util.unfoldable_constant dense<[7, 8, 9]> : tensor<3xi32>
  %r = flow.dispatch @overwrite::@first_row(%row, %m) : (tensor<3xi32>, tensor<2x3xi32>) -> %m
  check.expect_eq_const(%r, dense<[[7, 8, 9], [4, 5, 6]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  check.expect_eq_const(%m, dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  return
}

func.func @flow_tensors() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = flow.tensor.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %six = flow.tensor.load %m[%c1, %c2] : tensor<2x3xi32>
  %sixes = flow.tensor.splat %six : tensor<1x2xi32>
  %updated = flow.tensor.update %sixes, %m[%c0, %c1] : tensor<1x2xi32> -> %m as tensor<2x3xi32>
  %stored = flow.tensor.store %six, %updated[%c1, %c0] : tensor<2x3xi32>
  %left = flow.tensor.slice %stored[%c0, %c0 for %c2, %c2] : tensor<2x3xi32> -> tensor<2x2xi32>
  %r = flow.dispatch.region -> (tensor<4xi32>) {
    %flat = flow.tensor.reshape %left : tensor<2x2xi32> -> tensor<4xi32>
    flow.return %flat : tensor<4xi32>
  }
  check.expect_eq_const(%r, dense<[1, 6, 6, 5]> : tensor<4xi32>) : tensor<4xi32>
  return
}

func.func @the_first_element_takes_the_lowest_bits() {
  %nibbles = util.unfoldable_constant dense<[1, 2, -1, 0]> : tensor<4xi4>
  %bytes = flow.tensor.bitcast %nibbles : tensor<4xi4> -> tensor<2xi8>
  %pairs = iree_tensor_ext.bitcast %bytes : tensor<2xi8> -> tensor<8xi2>
  %r = arith.extui %pairs : tensor<8xi2> to tensor<8xi8>
  check.expect_eq_const(%bytes, dense<[0x21, 0x0F]> : tensor<2xi8>) : tensor<2xi8>
  check.expect_eq_const(%r, dense<[1, 0, 2, 0, 3, 3, 0, 0]> : tensor<8xi8>) : tensor<8xi8>
  return
}

func.func @views_of_a_buffer() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %buffer = memref.alloc() : memref<2x3xi32>
  iree_codegen.store_to_buffer %m, %buffer : tensor<2x3xi32> into memref<2x3xi32>
  %column = memref.subview %buffer[0, 2] [2, 1] [1, 1] : memref<2x3xi32> to memref<2xi32, strided<[3], offset: 2>>
  %four = memref.load %buffer[%c1, %c0] : memref<2x3xi32>
  linalg.fill ins(%four : i32) outs(%column : memref<2xi32, strided<[3], offset: 2>>)
  %flat = memref.collapse_shape %buffer [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  memref.store %four, %flat[%c1] : memref<6xi32>
  %r = iree_codegen.load_from_buffer %buffer : memref<2x3xi32> -> tensor<2x3xi32>
  check.expect_eq_const(%r, dense<[[1, 4, 4], [4, 5, 4]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  return
}

func.func @expectations() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %same = util.optimization_barrier %m : tensor<2x3xi32>
  check.expect_eq(%same, %m) : tensor<2x3xi32>
  check.expect_all_true(%m) : tensor<2x3xi32>
  %x = arith.constant dense<1.0> : tensor<f32>
  %y = arith.constant dense<1.05> : tensor<f32>
  check.expect_almost_eq(%x, %y, atol 0.1) : tensor<f32>
  return
}

func.func @a_buffer_view_read_as_another_type() {
  %flat = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %view = hal.tensor.export %flat : tensor<2xcomplex<f32>> as tensor<4xf32> -> !hal.buffer_view
  %size = hal.buffer_view.dim<%view : !hal.buffer_view>[0] : index
  %sizes = tensor.from_elements %size : tensor<1xindex>
  %narrow = arith.index_cast %sizes : tensor<1xindex> to tensor<1xi32>
  check.expect_eq_const(%narrow, dense<2> : tensor<1xi32>) : tensor<1xi32>
  %truths = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %bools = hal.tensor.export %truths : tensor<3xi1> -> !hal.buffer_view
  %bytes = hal.tensor.import %bools : !hal.buffer_view -> tensor<3xi1> as tensor<3xi8>
  check.expect_eq_const(%bytes, dense<[1, 0, 1]> : tensor<3xi8>) : tensor<3xi8>
  return
}

func.func @what_importers_and_passes_leave() {
  %unsigned = flow.tensor.constant dense<[255, 1]> : tensor<2xui8>
  %signless = builtin.unrealized_conversion_cast %unsigned : tensor<2xui8> to tensor<2xi8>
  %copy = bufferization.alloc_tensor() copy(%signless) : tensor<2xi8>
  check.expect_eq_const(%copy, dense<[-1, 1]> : tensor<2xi8>) : tensor<2xi8>
  %c16 = arith.constant 16 : i32
  %c17 = arith.constant 17 : i32
  %same = util.align %c16, %c16 : i32
  %next = util.align %c17, %c16 : i32
  %aligned = tensor.from_elements %same, %next : tensor<2xi32>
  check.expect_eq_const(%aligned, dense<[16, 32]> : tensor<2xi32>) : tensor<2xi32>
  return
}

func.func @a_scalar_condition_picks_a_whole_value() {
  %no = arith.constant false
  %one = flow.tensor.dynamic_constant dense<1> : tensor<1xi32> -> tensor<?xi32>
  %three = flow.tensor.dynamic_constant dense<[4, 5, 6]> : tensor<3xi32> -> tensor<?xi32>
  %picked = arith.select %no, %three, %one : tensor<?xi32>
  %r = tensor.cast %picked : tensor<?xi32> to tensor<1xi32>
  check.expect_eq_const(%r, dense<1> : tensor<1xi32>) : tensor<1xi32>
  return
}

func.func @a_view_of_a_buffer_of_rank_0() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %cell = memref.alloc() : memref<i32>
  %matrix = memref.expand_shape %cell [] output_shape [1, 1] : memref<i32> into memref<1x1xi32>
  memref.store %seven, %matrix[%c0, %c0] : memref<1x1xi32>
  %r = iree_codegen.load_from_buffer %matrix : memref<1x1xi32> -> tensor<1x1xi32>
  check.expect_eq_const(%r, dense<7> : tensor<1x1xi32>) : tensor<1x1xi32>
  return
}

ml_program.global private mutable @seed(dense<4> : tensor<i32>) : tensor<i32>

func.func @a_global_of_an_importer() {
  %old = ml_program.global_load @seed : tensor<i32>
  %doubled = arith.addi %old, %old : tensor<i32>
  ml_program.global_store @seed = %doubled : tensor<i32>
  %new = ml_program.global_load @seed : tensor<i32>
  check.expect_eq_const(%new, dense<8> : tensor<i32>) : tensor<i32>
  return
}

func.func @one_workgroup_does_all_the_work() {
  %x = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %r = flow.dispatch.workgroups(%x) : (tensor<3xi32>) -> %x = (%io: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<3xi32>>) {
    %id = flow.dispatch.workgroup.id[0] : index
    %count = flow.dispatch.workgroup.count[0] : index
    %three = arith.constant 3 : index
    scf.for %i = %id to %three step %count {
      %one = iree_tensor_ext.dispatch.tensor.load %io, offsets = [%i], sizes = [1], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<3xi32>> -> tensor<1xi32>
      %square = arith.muli %one, %one : tensor<1xi32>
      iree_tensor_ext.dispatch.tensor.store %square, %io, offsets = [%i], sizes = [1], strides = [1] : tensor<1xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<3xi32>>
    }
    flow.return
  }
  check.expect_eq_const(%r, dense<[1, 4, 9]> : tensor<3xi32>) : tensor<3xi32>
  return
}

ml_program.global private @limit(dense<9> : tensor<i32>) : tensor<i32>

func.func @a_constant_global_meets_its_assumption() {
  %tensor = ml_program.global_load_const @limit : tensor<i32>
  %scalar = tensor.extract %tensor[] : tensor<i32>
  %assumed = util.assume.int %scalar<umin = 3, udiv = 3> : i32
  check.expect_true(%assumed) : i32
  return
}

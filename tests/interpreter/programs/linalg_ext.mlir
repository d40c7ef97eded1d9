// iree_linalg_ext.

func.func @stable_sort() {
  %x = arith.constant dense<[3, 9, 1, 9, 5]> : tensor<5xi32>
  %tags = arith.constant dense<[0, 1, 2, 3, 4]> : tensor<5xi32>
  %r:2 = iree_linalg_ext.sort dimension(0) is_stable(true) ins(%x, %tags : tensor<5xi32>, tensor<5xi32>) outs(%x, %tags : tensor<5xi32>, tensor<5xi32>) {
  ^bb0(%a: i32, %b: i32, %p: i32, %q: i32):
    %before = arith.cmpi sgt, %a, %b : i32
    iree_linalg_ext.yield %before : i1
  } -> tensor<5xi32>, tensor<5xi32>
  check.expect_eq_const(%r#0, dense<[9, 9, 5, 3, 1]> : tensor<5xi32>) : tensor<5xi32>
  check.expect_eq_const(%r#1, dense<[1, 3, 4, 0, 2]> : tensor<5xi32>) : tensor<5xi32>
  return
}

func.func @top_k() {
  %x = arith.constant dense<[3, 9, 1, 9, 5]> : tensor<5xi32>
  %least = arith.constant dense<-100> : tensor<3xi32>
  %r:2 = iree_linalg_ext.topk dimension(0) ins(%x : tensor<5xi32>) outs(%least, %least : tensor<3xi32>, tensor<3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %before = arith.cmpi sgt, %a, %b : i32
    iree_linalg_ext.yield %before : i1
  } -> tensor<3xi32>, tensor<3xi32>
  %values = iree_linalg_ext.topk_v2 dimension(0) is_sorted ins(%x : tensor<5xi32>) outs(%least : tensor<3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %before = arith.cmpi sgt, %a, %b : i32
    iree_linalg_ext.yield %before : i1
  } -> tensor<3xi32>
  check.expect_eq_const(%r#1, dense<[1, 3, 4]> : tensor<3xi32>) : tensor<3xi32>
  check.expect_eq_const(%values, dense<[9, 9, 5]> : tensor<3xi32>) : tensor<3xi32>
  return
}

func.func @the_first_maximum_wins() {
  %x = arith.constant dense<[3, 9, 1, 9, 5]> : tensor<5xi32>
  %zero = arith.constant dense<0> : tensor<i32>
  %base = arith.constant 10 : index
  %r:2 = iree_linalg_ext.arg_compare dimension(0) ins(%x : tensor<5xi32>) outs(%zero, %zero : tensor<i32>, tensor<i32>) index_base(%base : index) {
  ^bb0(%a: i32, %b: i32):
    %before = arith.cmpi sgt, %a, %b : i32
    iree_linalg_ext.yield %before : i1
  } -> tensor<i32>, tensor<i32>
  check.expect_eq_const(%r#0, dense<9> : tensor<i32>) : tensor<i32>
  check.expect_eq_const(%r#1, dense<11> : tensor<i32>) : tensor<i32>
  return
}

func.func @scans() {
  %x = arith.constant dense<[3, 9, 1, 9, 5]> : tensor<5xi32>
  %start = arith.constant dense<100> : tensor<i32>
  %inclusive:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins(%x : tensor<5xi32>) outs(%x, %start : tensor<5xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %difference = arith.subi %a, %b : i32
    iree_linalg_ext.yield %difference : i32
  } -> tensor<5xi32>, tensor<i32>
  %exclusive:2 = iree_linalg_ext.scan dimension(0) inclusive(false) ins(%x : tensor<5xi32>) outs(%x, %start : tensor<5xi32>, tensor<i32>) {
  ^bb0(%a: i32, %b: i32):
    %difference = arith.subi %a, %b : i32
    iree_linalg_ext.yield %difference : i32
  } -> tensor<5xi32>, tensor<i32>
  check.expect_eq_const(%inclusive#0, dense<[3, -6, -7, -16, -21]> : tensor<5xi32>) : tensor<5xi32>
  check.expect_eq_const(%exclusive#0, dense<[100, 97, 88, 87, 78]> : tensor<5xi32>) : tensor<5xi32>
  check.expect_eq_const(%exclusive#1, dense<78> : tensor<i32>) : tensor<i32>
  return
}

func.func @gather_then_scatter_with_repeats() {
  %m = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %at = arith.constant dense<[1, 1, 0]> : tensor<3xi32>
  %empty = tensor.empty() : tensor<3x3xi32>
  %rows = iree_linalg_ext.gather dimension_map = [0] ins(%m, %at : tensor<2x3xi32>, tensor<3xi32>) outs(%empty : tensor<3x3xi32>) -> tensor<3x3xi32>
  %to = arith.constant dense<[0, 1, 0]> : tensor<3xi32>
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%rows, %to : tensor<3x3xi32>, tensor<3xi32>) outs(%m : tensor<2x3xi32>) {
  ^bb0(%a: i32, %b: i32):
    %difference = arith.subi %a, %b : i32
    iree_linalg_ext.yield %difference : i32
  } -> tensor<2x3xi32>
  check.expect_eq_const(%rows, dense<[[4, 5, 6], [4, 5, 6], [1, 2, 3]]> : tensor<3x3xi32>) : tensor<3x3xi32>
  check.expect_eq_const(%r, dense<[[-2, -1, 0], [0, 0, 0]]> : tensor<2x3xi32>) : tensor<2x3xi32>
  return
}

func.func @map_load_and_store() {
  %x = arith.constant dense<[3, 9, 1, 9, 5]> : tensor<5xi32>
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %nine = arith.constant -9 : i32
  %shifted = iree_linalg_ext.map_load %x into %x {
  ^bb0(%i: index):
    %from = arith.subi %i, %c1 : index
    iree_linalg_ext.yield %from, %nine : index, i32
  } : tensor<5xi32> into tensor<5xi32> -> tensor<5xi32>
  %r = iree_linalg_ext.map_store %x into %shifted {
  ^bb0(%i: index):
    %to = arith.addi %i, %c3 : index
    %fits = arith.cmpi sle, %i, %c1 : index
    iree_linalg_ext.yield %to, %fits : index, i1
  } : tensor<5xi32> into tensor<5xi32> -> tensor<5xi32>
  check.expect_eq_const(%r, dense<[-9, 3, 9, 3, 9]> : tensor<5xi32>) : tensor<5xi32>
  return
}

func.func @im2col_with_padding() {
  %image = arith.constant dense<[[[1, 10], [2, 20], [3, 30]]]> : tensor<1x3x2xi32>
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<1x2x4xi32>
  %r = iree_linalg_ext.im2col strides = [2] dilations = [1] kernel_size = [2] offsets = [0, 0, 0] output_sizes = [[1], [2], [2, 2]]
      batch_pos = [0] m_pos = [1] k_pos = [2] input_k_perm = [1, 0] output_perm = [0, 1, 2]
      input_pad_low = [0, 1, 0] input_pad_high = [0, 0, 0] pad_value(%zero : i32)
      ins(%image : tensor<1x3x2xi32>) outs(%empty : tensor<1x2x4xi32>) -> tensor<1x2x4xi32>
  check.expect_eq_const(%r, dense<[[[0, 1, 0, 10], [2, 3, 20, 30]]]> : tensor<1x2x4xi32>) : tensor<1x2x4xi32>
  return
}

func.func @fft_of_1_2_3_4() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %re = arith.constant dense<[1.0, 3.0, 2.0, 4.0]> : tensor<4xf32>
  %im = arith.constant dense<0.0> : tensor<4xf32>
  %a:2 = iree_linalg_ext.fft ins(%c1 : index) outs(%re, %im : tensor<4xf32>, tensor<4xf32>) : tensor<4xf32>, tensor<4xf32>
  %b:2 = iree_linalg_ext.fft ins(%c2 : index) outs(%a#0, %a#1 : tensor<4xf32>, tensor<4xf32>) : tensor<4xf32>, tensor<4xf32>
  check.expect_almost_eq_const(%b#0, dense<[10.0, -2.0, -2.0, -2.0]> : tensor<4xf32>) : tensor<4xf32>
  check.expect_almost_eq_const(%b#1, dense<[0.0, 2.0, 0.0, -2.0]> : tensor<4xf32>) : tensor<4xf32>
  return
}

func.func @quantization() {
  %x = arith.constant dense<[1.25, 1.75, -100.0, 100.0]> : tensor<4xf32>
  %scale = arith.constant 0.5 : f32
  %zero_point = arith.constant 130 : i8
  %bytes = tensor.empty() : tensor<4xi8>
  %q = iree_linalg_ext.quantize_affine <indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>], quant_min = 0, quant_max = 255, storage_unsigned, zp_unsigned>
      ins(%x, %scale, %zero_point : tensor<4xf32>, f32, i8) outs(%bytes : tensor<4xi8>) -> tensor<4xi8>
  %r = iree_linalg_ext.dequantize_affine <indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>], quant_min = 0, quant_max = 255, input_unsigned, zp_unsigned>
      ins(%q, %scale, %zero_point : tensor<4xi8>, f32, i8) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  check.expect_eq_const(%q, dense<[132, 134, 0, 255]> : tensor<4xi8>) : tensor<4xi8>
  check.expect_eq_const(%r, dense<[1.0, 2.0, -65.0, 62.5]> : tensor<4xf32>) : tensor<4xf32>
  return
}

func.func @masked_attention() {
  %q = arith.constant dense<[[2.0], [0.0]]> : tensor<2x1xf32>
  %k = arith.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %v = arith.constant dense<[[10.0], [20.0]]> : tensor<2x1xf32>
  %scale = arith.constant 0.5 : f32
  %mask = arith.constant dense<[[true, true], [false, true]]> : tensor<2x2xi1>
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(m, d, k, n) -> (m, d)>, affine_map<(m, d, k, n) -> (k, d)>, affine_map<(m, d, k, n) -> (k, n)>, affine_map<(m, d, k, n) -> ()>, affine_map<(m, d, k, n) -> (m, k)>, affine_map<(m, d, k, n) -> (m, n)>]>
      ins(%q, %k, %v, %scale, %mask : tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, f32, tensor<2x2xi1>) outs(%q : tensor<2x1xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x1xf32>
  check.expect_almost_eq_const(%r, dense<[[17.31059], [20.0]]> : tensor<2x1xf32>) : tensor<2x1xf32>
  return
}

func.func @online_attention_keeps_its_maximum_in_base_2() {
  %q = arith.constant dense<[[2.0], [0.0]]> : tensor<2x1xf32>
  %k = arith.constant dense<[[1.0], [2.0]]> : tensor<2x1xf32>
  %v = arith.constant dense<[[10.0], [20.0]]> : tensor<2x1xf32>
  %scale = arith.constant 0.5 : f32
  %out = arith.constant dense<8.0> : tensor<2x1xf32>
  %one = arith.constant dense<1.0> : tensor<2xf32>
  %r:3 = iree_linalg_ext.online_attention <indexing_maps = [affine_map<(m, d, k, n) -> (m, d)>, affine_map<(m, d, k, n) -> (k, d)>, affine_map<(m, d, k, n) -> (k, n)>, affine_map<(m, d, k, n) -> ()>, affine_map<(m, d, k, n) -> (m, n)>, affine_map<(m, d, k, n) -> (m)>, affine_map<(m, d, k, n) -> (m)>]>
      ins(%q, %k, %v, %scale : tensor<2x1xf32>, tensor<2x1xf32>, tensor<2x1xf32>, f32) outs(%out, %one, %one : tensor<2x1xf32>, tensor<2xf32>, tensor<2xf32>) {
  ^bb0(%score: f32):
    iree_linalg_ext.yield %score : f32
  } -> tensor<2x1xf32>, tensor<2xf32>, tensor<2xf32>
  check.expect_almost_eq_const(%r#0, dense<[[25.84416], [23.0]]> : tensor<2x1xf32>) : tensor<2x1xf32>
  check.expect_almost_eq_const(%r#1, dense<[2.88539, 1.0]> : tensor<2xf32>) : tensor<2xf32>
  check.expect_almost_eq_const(%r#2, dense<[1.63855, 2.0]> : tensor<2xf32>) : tensor<2xf32>
  return
}

func.func @custom_op() {
  %x = arith.constant dense<[3, 9, 1, 9, 5]> : tensor<5xi32>
  %r = iree_linalg_ext.custom_op {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = [#iree_linalg_ext.iterator_type<parallel>]}
      ins(%x : tensor<5xi32>) outs(%x : tensor<5xi32>) {
  ^bb0(%tile: tensor<?xi32>, %out: tensor<?xi32>):
    %offset = iree_linalg_ext.index 0 : index
    %numbered = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%tile : tensor<?xi32>) outs(%out : tensor<?xi32>) {
    ^bb0(%value: i32, %unused: i32):
      %inside = linalg.index 0 : index
      %at = arith.addi %offset, %inside : index
      %narrow = arith.index_cast %at : index to i32
      %sum = arith.addi %value, %narrow : i32
      linalg.yield %sum : i32
    } -> tensor<?xi32>
    iree_linalg_ext.yield %numbered : tensor<?xi32>
  } -> tensor<5xi32>
  check.expect_eq_const(%r, dense<[3, 10, 3, 12, 9]> : tensor<5xi32>) : tensor<5xi32>
  return
}

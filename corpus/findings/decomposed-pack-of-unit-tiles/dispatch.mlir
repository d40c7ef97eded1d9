func.func @main(%arg0: tensor<2x1xf32>) -> tensor<2x1x1xf32> {
  %0 = tensor.empty() : tensor<2x1x1xf32>
  %cst = arith.constant -3.000000e+00 : f32
  %pack = linalg.pack %arg0 padding_value(%cst : f32) outer_dims_perm = [0, 1] inner_dims_pos = [1] inner_tiles = [1] into %0 : tensor<2x1xf32> -> tensor<2x1x1xf32>
  return %pack : tensor<2x1x1xf32>
}

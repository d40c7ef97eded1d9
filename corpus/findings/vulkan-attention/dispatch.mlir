func.func @main(%arg0: tensor<1x1x1xf32>, %arg1: tensor<1x1x1xf32>, %arg2: tensor<1x2x1xf32>) -> tensor<1x1x2xf32> {
  %cst = arith.constant 1.250000e-01 : f32
  %0 = tensor.empty() : tensor<1x1x2xf32>
  %1 = iree_linalg_ext.attention <indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d4, d3)>, affine_map<(d0, d1, d2, d3, d4) -> ()>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4)>]> ins(%arg0, %arg1, %arg2, %cst : tensor<1x1x1xf32>, tensor<1x1x1xf32>, tensor<1x2x1xf32>, f32) outs(%0 : tensor<1x1x2xf32>) {
  ^bb0(%arg3: f32):
    iree_linalg_ext.yield %arg3 : f32
  } -> tensor<1x1x2xf32>
  return %1 : tensor<1x1x2xf32>
}

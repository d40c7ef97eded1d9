func.func @main(%arg0: tensor<1x1x1xf32>, %arg1: tensor<1x1x1xf32>, %arg2: tensor<1x1x1xi1>, %arg3: tensor<1x1x1xf32>) -> tensor<1x1x1xf32> {
  %cst = arith.constant 6.250000e-02 : f32
  %0 = tensor.empty() : tensor<1x1x1xf32>
  %1 = iree_linalg_ext.attention <indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d0, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d0, d4)>, affine_map<(d0, d1, d2, d3, d4) -> ()>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4)>]> ins(%arg3, %arg0, %arg1, %cst, %arg2 : tensor<1x1x1xf32>, tensor<1x1x1xf32>, tensor<1x1x1xf32>, f32, tensor<1x1x1xi1>) outs(%0 : tensor<1x1x1xf32>) {
  ^bb0(%arg4: f32):
    iree_linalg_ext.yield %arg4 : f32
  } -> tensor<1x1x1xf32>
  return %1 : tensor<1x1x1xf32>
}

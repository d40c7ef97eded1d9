func.func @main(%arg0: tensor<1x1x1xf64>, %arg1: tensor<1x1x1xf64>, %arg2: tensor<1x1x1xf64>) -> tensor<1x1x1xf64> {
  %cst = arith.constant 6.250000e-02 : f64
  %0 = tensor.empty() : tensor<1x1x1xf64>
  %1 = iree_linalg_ext.attention <indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d3, d2)>, affine_map<(d0, d1, d2, d3, d4) -> (d3, d0, d4)>, affine_map<(d0, d1, d2, d3, d4) -> ()>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d4)>]> ins(%arg2, %arg0, %arg1, %cst : tensor<1x1x1xf64>, tensor<1x1x1xf64>, tensor<1x1x1xf64>, f64) outs(%0 : tensor<1x1x1xf64>) {
  ^bb0(%arg3: f64):
    iree_linalg_ext.yield %arg3 : f64
  } -> tensor<1x1x1xf64>
  return %1 : tensor<1x1x1xf64>
}

func.func @main(%arg0: tensor<2x1xi32>, %arg1: tensor<2xf32>, %arg2: tensor<f32>) -> tensor<f32> {
  %0 = tensor.empty() : tensor<2xf32>
  %1 = iree_linalg_ext.gather dimension_map = [0] ins(%arg1, %arg0 : tensor<2xf32>, tensor<2x1xi32>) outs(%0 : tensor<2xf32>) -> tensor<2xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%1 : tensor<2xf32>) outs(%arg2 : tensor<f32>) {
  ^bb0(%in: f32, %out: f32):
    %3 = arith.addf %in, %out : f32
    linalg.yield %3 : f32
  } -> tensor<f32>
  return %2 : tensor<f32>
}

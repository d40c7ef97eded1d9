func.func @main(%arg0: tensor<1x2xf32>, %arg1: tensor<?xf32>, %arg2: tensor<?x3xf32>, %arg3: tensor<?x2xf32>) -> tensor<2x?xf32> {
  %c0 = arith.constant 0 : index
  %0 = linalg.conv_2d ins(%arg2, %arg0 : tensor<?x3xf32>, tensor<1x2xf32>) outs(%arg3 : tensor<?x2xf32>) -> tensor<?x2xf32>
  %dim = tensor.dim %arg1, %c0 : tensor<?xf32>
  %1 = tensor.empty(%dim) : tensor<2x?xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>], iterator_types = ["parallel", "parallel"]} ins(%0 : tensor<?x2xf32>) outs(%1 : tensor<2x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<2x?xf32>
  return %2 : tensor<2x?xf32>
}

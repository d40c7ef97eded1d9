func.func @main(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xi1>) -> tensor<2x2xf32> {
  %0 = tensor.empty() : tensor<2x2xf32>
  %1 = linalg.softmax dimension(1) ins(%arg0 : tensor<2x2xf32>) outs(%0 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%1, %1, %arg1 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xi1>) outs(%0 : tensor<2x2xf32>) {
  ^bb0(%in: f32, %in_0: f32, %in_1: i1, %out: f32):
    %3 = arith.select %in_1, %in_0, %in : f32
    linalg.yield %3 : f32
  } -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

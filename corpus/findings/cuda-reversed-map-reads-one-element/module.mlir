func.func @main(%arg0: tensor<33xf32>) -> tensor<33xf32> {
  %0 = tensor.empty() : tensor<33xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (-d0 + 32)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0 : tensor<33xf32>) outs(%0 : tensor<33xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<33xf32>
  return %1 : tensor<33xf32>
}

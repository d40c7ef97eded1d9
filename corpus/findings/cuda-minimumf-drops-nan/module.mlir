func.func @main(%arg0: tensor<4x1x16xf32>, %arg1: tensor<4x1xf32>) -> tensor<4x1xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%arg0 : tensor<4x1x16xf32>) outs(%arg1 : tensor<4x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %1 = arith.minimumf %out, %in : f32
    linalg.yield %1 : f32
  } -> tensor<4x1xf32>
  return %0 : tensor<4x1xf32>
}

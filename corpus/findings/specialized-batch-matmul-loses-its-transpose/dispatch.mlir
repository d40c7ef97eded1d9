func.func @main(%arg0: tensor<1x1x2xf32>, %arg1: tensor<1x2x2xf32>, %arg2: tensor<1x1x2xf32>) -> tensor<1x1x2xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<1x1x2xf32>, tensor<1x2x2xf32>) outs(%arg2 : tensor<1x1x2xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %1 = arith.mulf %in, %in_0 : f32
    %2 = arith.addf %1, %out : f32
    linalg.yield %2 : f32
  } -> tensor<1x1x2xf32>
  return %0 : tensor<1x1x2xf32>
}

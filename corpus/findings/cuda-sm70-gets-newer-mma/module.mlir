func.func @main(%arg0: tensor<1x1x3xf16>, %arg1: tensor<2x1x1x2xf16>, %arg2: tensor<2x1x2xf16>) -> tensor<2x1x2xf16> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4, d5) -> (d3, d1 + d4, d2 + d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d3, d4, d5)>, affine_map<(d0, d1, d2, d3, d4, d5) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "reduction"]} ins(%arg0, %arg1 : tensor<1x1x3xf16>, tensor<2x1x1x2xf16>) outs(%arg2 : tensor<2x1x2xf16>) {
  ^bb0(%in: f16, %in_0: f16, %out: f16):
    linalg.yield %in : f16
  } -> tensor<2x1x2xf16>
  return %0 : tensor<2x1x2xf16>
}

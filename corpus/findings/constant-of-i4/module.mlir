func.func @main() -> tensor<1x1x1x1x2xf32> {
  %cst = arith.constant dense<[[[[[7, -3]]]]]> : tensor<1x1x1x1x2xi4>
  %0 = tensor.empty() : tensor<1x1x1x1x2xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>, affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%cst : tensor<1x1x1x1x2xi4>) outs(%0 : tensor<1x1x1x1x2xf32>) {
  ^bb0(%in: i4, %out: f32):
    %2 = arith.sitofp %in : i4 to f32
    linalg.yield %2 : f32
  } -> tensor<1x1x1x1x2xf32>
  return %1 : tensor<1x1x1x1x2xf32>
}

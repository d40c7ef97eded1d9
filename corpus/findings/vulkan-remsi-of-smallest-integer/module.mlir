func.func @main(%arg0: tensor<3x1x1x1xi64>, %arg1: tensor<3x1x1x1xi64>) -> tensor<3x1x1x1xi64> {
  %0 = tensor.empty() : tensor<3x1x1x1xi64>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : tensor<3x1x1x1xi64>, tensor<3x1x1x1xi64>) outs(%0 : tensor<3x1x1x1xi64>) {
  ^bb0(%in: i64, %in_0: i64, %out: i64):
    %2 = arith.remsi %in_0, %in : i64
    linalg.yield %2 : i64
  } -> tensor<3x1x1x1xi64>
  return %1 : tensor<3x1x1x1xi64>
}

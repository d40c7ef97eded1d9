func.func @main(%arg0: tensor<2x7x1x1xi32>, %arg1: tensor<2x2x1x1xi32>) -> tensor<2x2x1x1xi32> {
  %0 = tensor.empty() : tensor<2x2x1x1xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1 + 5, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : tensor<2x7x1x1xi32>, tensor<2x2x1x1xi32>) outs(%0 : tensor<2x2x1x1xi32>) {
  ^bb0(%in: i32, %in_0: i32, %out: i32):
    %2 = arith.addi %in, %in_0 : i32
    linalg.yield %2 : i32
  } -> tensor<2x2x1x1xi32>
  return %1 : tensor<2x2x1x1xi32>
}

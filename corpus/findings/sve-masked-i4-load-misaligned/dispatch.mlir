func.func @main(%arg0: tensor<2x17x3xi4>, %arg1: tensor<17x3xi32>) -> tensor<17x3xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>], iterator_types = ["reduction", "parallel", "parallel"]} ins(%arg0 : tensor<2x17x3xi4>) outs(%arg1 : tensor<17x3xi32>) {
  ^bb0(%in: i4, %out: i32):
    %1 = arith.extsi %in : i4 to i32
    %2 = arith.addi %out, %1 : i32
    linalg.yield %2 : i32
  } -> tensor<17x3xi32>
  return %0 : tensor<17x3xi32>
}

func.func @main(%arg0: tensor<?xi64>, %arg1: tensor<?xi64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%arg0, %arg1 : tensor<?xi64>, tensor<?xi64>) outs(%arg2 : tensor<i64>) {
  ^bb0(%in: i64, %in_0: i64, %out: i64):
    %1 = arith.divsi %in, %in_0 : i64
    %2 = arith.addi %out, %1 : i64
    linalg.yield %2 : i64
  } -> tensor<i64>
  return %0 : tensor<i64>
}

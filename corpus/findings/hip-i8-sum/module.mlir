func.func @main(%arg0: tensor<?xi8>, %arg1: tensor<i8>) -> tensor<i8> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%arg0 : tensor<?xi8>) outs(%arg1 : tensor<i8>) {
  ^bb0(%in: i8, %out: i8):
    %1 = arith.addi %out, %in : i8
    linalg.yield %1 : i8
  } -> tensor<i8>
  return %0 : tensor<i8>
}

func.func @main(%arg0: tensor<i32>, %arg1: tensor<2xi32>) -> tensor<i32> {
  %c5_i32 = arith.constant 5 : i32
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%arg1 : tensor<2xi32>) outs(%arg0 : tensor<i32>) {
  ^bb0(%in: i32, %out: i32):
    %1 = arith.subi %c5_i32, %in : i32
    %2 = arith.addi %in, %1 : i32
    %3 = arith.addi %out, %2 : i32
    linalg.yield %3 : i32
  } -> tensor<i32>
  return %0 : tensor<i32>
}

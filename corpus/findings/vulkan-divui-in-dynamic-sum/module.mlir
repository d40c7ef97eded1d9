func.func @main(%arg0: tensor<1x?xi32>, %arg1: tensor<1xi32>) -> tensor<1xi32> {
  %c2_i32 = arith.constant 2 : i32
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<1x?xi32>) outs(%arg1 : tensor<1xi32>) {
  ^bb0(%in: i32, %out: i32):
    %1 = arith.divui %c2_i32, %in : i32
    %2 = arith.addi %out, %1 : i32
    linalg.yield %2 : i32
  } -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

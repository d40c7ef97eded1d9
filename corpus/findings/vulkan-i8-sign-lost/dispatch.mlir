func.func @main(%arg0: tensor<8x1x4xi8>, %arg1: tensor<16x8xi8>, %arg2: tensor<16x1x4xi32>) -> tensor<16x1x4xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d3, d1, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<8x1x4xi8>, tensor<16x8xi8>) outs(%arg2 : tensor<16x1x4xi32>) {
  ^bb0(%in: i8, %in_0: i8, %out: i32):
    %1 = arith.extsi %in : i8 to i32
    %2 = arith.extsi %in_0 : i8 to i32
    %3 = arith.muli %1, %2 : i32
    %4 = arith.addi %out, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<16x1x4xi32>
  return %0 : tensor<16x1x4xi32>
}

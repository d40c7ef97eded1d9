func.func @main(%image: tensor<1xi8>, %filter: tensor<1xi8>, %init: tensor<1xi32>) -> tensor<1xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0 + d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%image, %filter : tensor<1xi8>, tensor<1xi8>) outs(%init : tensor<1xi32>) {
  ^bb0(%x: i8, %w: i8, %sum: i32):
    %1 = arith.extsi %x : i8 to i32
    %2 = arith.extui %w : i8 to i32
    %3 = arith.muli %1, %2 : i32
    %4 = arith.addi %sum, %3 : i32
    linalg.yield %4 : i32
  } -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

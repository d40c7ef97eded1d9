func.func @main(%image: tensor<3xi32>, %filter: tensor<1xi32>, %init: tensor<2xi32>) -> tensor<2xi32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0 * 2 + d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%image, %filter : tensor<3xi32>, tensor<1xi32>) outs(%init : tensor<2xi32>) {
  ^bb0(%x: i32, %w: i32, %sum: i32):
    %1 = arith.muli %x, %w : i32
    %2 = arith.addi %sum, %1 : i32
    linalg.yield %2 : i32
  } -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @main(%a: tensor<8xi32>) -> (tensor<8xi32>, tensor<2xi32>) {
  %square = arith.muli %a, %a : tensor<8xi32>
  %empty = tensor.empty() : tensor<2xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i * 4)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%square : tensor<8xi32>) outs(%empty : tensor<2xi32>) {
  ^bb0(%x: i32, %out: i32):
    %sum = arith.addi %x, %x : i32
    linalg.yield %sum : i32
  } -> tensor<2xi32>
  return %square, %0 : tensor<8xi32>, tensor<2xi32>
}

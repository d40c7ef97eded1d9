func.func @main(%arg0: tensor<1xi32>) -> tensor<1xi32> {
  %c63_i32 = arith.constant 63 : i32
  %0 = tensor.empty() : tensor<1xi32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0 : tensor<1xi32>) outs(%0 : tensor<1xi32>) {
  ^bb0(%in: i32, %out: i32):
    %2 = math.ipowi %c63_i32, %in : i32
    linalg.yield %2 : i32
  } -> tensor<1xi32>
  return %1 : tensor<1xi32>
}

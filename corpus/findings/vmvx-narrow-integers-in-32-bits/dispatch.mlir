func.func @main(%arg0: tensor<1x1x5xi8>, %arg1: tensor<1x1x5xi8>) -> tensor<1x1x5xi8> {
  %0 = tensor.empty() : tensor<1x1x5xi8>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0, %arg1 : tensor<1x1x5xi8>, tensor<1x1x5xi8>) outs(%0 : tensor<1x1x5xi8>) {
  ^bb0(%in: i8, %in_0: i8, %out: i8):
    %2 = arith.divui %in, %in_0 : i8
    linalg.yield %2 : i8
  } -> tensor<1x1x5xi8>
  return %1 : tensor<1x1x5xi8>
}

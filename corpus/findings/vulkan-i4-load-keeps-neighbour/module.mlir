func.func private @main(%arg0: tensor<1x1x2xi4>) -> tensor<1x1x2xi8> {
  %0 = tensor.empty() : tensor<1x1x2xi8>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<1x1x2xi4>) outs(%0 : tensor<1x1x2xi8>) {
  ^bb0(%in: i4, %out: i8):
    %2 = arith.extsi %in : i4 to i8
    linalg.yield %2 : i8
  } -> tensor<1x1x2xi8>
  return %1 : tensor<1x1x2xi8>
}
func.func @run(%arg0: tensor<1xi8>) -> (tensor<1x1x2xi8>) {
  %v0 = flow.tensor.bitcast %arg0 : tensor<1xi8> -> tensor<1x1x2xi4>
  %v1 = func.call @main(%v0) : (tensor<1x1x2xi4>) -> (tensor<1x1x2xi8>)
  return %v1 : tensor<1x1x2xi8>
}

func.func @main(%arg0: tensor<1xf32>) -> tensor<1xi1> {
  %0 = tensor.empty() : tensor<1xi1>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg0 : tensor<1xf32>) outs(%0 : tensor<1xi1>) {
  ^bb0(%in: f32, %out: i1):
    %2 = math.isnormal %in : f32
    linalg.yield %2 : i1
  } -> tensor<1xi1>
  return %1 : tensor<1xi1>
}

func.func @main(%arg0: tensor<1x1x1xf32>) -> tensor<1x1x1xf8E4M3FN> {
  %0 = tensor.empty() : tensor<1x1x1xf8E4M3FN>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<1x1x1xf32>) outs(%0 : tensor<1x1x1xf8E4M3FN>) {
  ^bb0(%in: f32, %out: f8E4M3FN):
    %2 = arith.truncf %in : f32 to f8E4M3FN
    linalg.yield %2 : f8E4M3FN
  } -> tensor<1x1x1xf8E4M3FN>
  return %1 : tensor<1x1x1xf8E4M3FN>
}

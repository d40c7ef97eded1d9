func.func @main(%arg0: tensor<1x1xf32>) -> (tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>) {
  %0:3 = flow.dispatch.region -> (tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>) {
    %1 = tensor.empty() : tensor<1x1xf32>
    %cst = arith.constant 2.000000e+00 : f32
    %2:3 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<1x1xf32>) outs(%1, %1, %1 : tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>) {
    ^bb0(%in: f32, %out: f32, %out_0: f32, %out_1: f32):
      linalg.yield %cst, %in, %in : f32, f32, f32
    } -> (tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>)
    flow.return %2#0, %2#1, %2#2 : tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>
  }
  return %0#0, %0#1, %0#2 : tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>
}

func.func @main(%arg0: tensor<32xf32>, %arg1: tensor<complex<f32>>, %arg2: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %0:2 = flow.dispatch.region -> (tensor<f32>, tensor<f32>) {
    %1 = tensor.empty() : tensor<f32>
    %2 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%arg0 : tensor<32xf32>) outs(%arg2 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %4 = arith.addf %out, %in : f32
      linalg.yield %4 : f32
    } -> tensor<f32>
    %3 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%2, %arg1 : tensor<f32>, tensor<complex<f32>>) outs(%1 : tensor<f32>) {
    ^bb0(%in: f32, %in_0: complex<f32>, %out: f32):
      %4 = complex.im %in_0 : complex<f32>
      %5 = arith.addf %in, %4 : f32
      linalg.yield %5 : f32
    } -> tensor<f32>
    flow.return %2, %3 : tensor<f32>, tensor<f32>
  }
  return %0#0, %0#1 : tensor<f32>, tensor<f32>
}

func.func @main(%a: tensor<1x2xf16>, %scale: tensor<f32>) -> tensor<1x1xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x1xf32>
  %sum = linalg.scaled_contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> ()>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> ()>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %scale, %a, %scale : tensor<1x2xf16>, tensor<f32>, tensor<1x2xf16>, tensor<f32>) outs(%zero : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %sum : tensor<1x1xf32>
}

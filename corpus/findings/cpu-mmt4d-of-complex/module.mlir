func.func @main(%a: tensor<1x1x2x1xcomplex<f32>>, %b: tensor<1x1x2x1xcomplex<f32>>, %c: tensor<1x1x2x2xcomplex<f32>>) -> tensor<1x1x2x2xcomplex<f32>> {
  %0 = linalg.mmt4d ins(%a, %b : tensor<1x1x2x1xcomplex<f32>>, tensor<1x1x2x1xcomplex<f32>>) outs(%c : tensor<1x1x2x2xcomplex<f32>>) -> tensor<1x1x2x2xcomplex<f32>>
  return %0 : tensor<1x1x2x2xcomplex<f32>>
}

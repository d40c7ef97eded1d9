func.func @main(%arg0: tensor<1x1xcomplex<f32>>, %arg1: tensor<1x1xcomplex<f32>>, %arg2: tensor<1x1xcomplex<f32>>) -> tensor<1x1xcomplex<f32>> {
  %0 = linalg.matmul ins(%arg0, %arg1 : tensor<1x1xcomplex<f32>>, tensor<1x1xcomplex<f32>>) outs(%arg2 : tensor<1x1xcomplex<f32>>) -> tensor<1x1xcomplex<f32>>
  return %0 : tensor<1x1xcomplex<f32>>
}

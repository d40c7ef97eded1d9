func.func @main(%arg0: tensor<1x16x16xf32>, %arg1: tensor<16x16xf32>, %arg2: tensor<1x16x16xf32>) -> tensor<16x16xf32> {
  %0 = linalg.batch_reduce_matmul ins(%arg2, %arg0 : tensor<1x16x16xf32>, tensor<1x16x16xf32>) outs(%arg1 : tensor<16x16xf32>) -> tensor<16x16xf32>
  return %0 : tensor<16x16xf32>
}

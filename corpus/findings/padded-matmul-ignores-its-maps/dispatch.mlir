func.func @main(%arg0: tensor<2x1xi32>, %arg1: tensor<1x2xi32>, %arg2: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %0 = linalg.matmul ins(%arg1, %arg0 : tensor<1x2xi32>, tensor<2x1xi32>) outs(%arg2 : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}

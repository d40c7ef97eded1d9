func.func @main(%arg0: tensor<1x1xi1>, %arg1: tensor<1xi1>, %arg2: tensor<1xi32>) -> tensor<1xi32> {
  %0 = linalg.vecmat ins(%arg1, %arg0 : tensor<1xi1>, tensor<1x1xi1>) outs(%arg2 : tensor<1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

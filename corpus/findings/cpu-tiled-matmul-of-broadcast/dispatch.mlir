func.func @main(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %0 = tensor.empty() : tensor<2x2x2xf32>
  %broadcasted = linalg.broadcast ins(%arg0 : tensor<2x2xf32>) outs(%0 : tensor<2x2x2xf32>) dimensions = [2] 
  %1 = tosa.const  values(dense<0.000000e+00> : tensor<1xf32>) : () -> tensor<1xf32>
  %2 = tosa.matmul %arg1, %broadcasted, %1, %1 : (tensor<2x2x2xf32>, tensor<2x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2x2xf32>
  return %2 : tensor<2x2x2xf32>
}

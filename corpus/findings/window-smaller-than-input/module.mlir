func.func @main(%arg0: tensor<1x1x3x?xf32>, %arg1: tensor<1x1x1x?xf32>) -> tensor<1x1x1x?xf32> {
  %0 = tensor.empty() : tensor<1x2xf32>
  %1 = linalg.pooling_nhwc_min {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %0 : tensor<1x1x3x?xf32>, tensor<1x2xf32>) outs(%arg1 : tensor<1x1x1x?xf32>) -> tensor<1x1x1x?xf32>
  return %1 : tensor<1x1x1x?xf32>
}

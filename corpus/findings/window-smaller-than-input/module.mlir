func.func @main(%arg0: tensor<1x1x1x2xf32>, %arg1: tensor<1x1x1x3xf32>, %arg2: tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32> {
  %0 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg1, %arg0 : tensor<1x1x1x3xf32>, tensor<1x1x1x2xf32>) outs(%arg2 : tensor<1x1x1x1xf32>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}

func.func @main(%arg0: tensor<1x1x1x1xf32>, %arg1: tensor<2x1x1x1xf32>, %arg2: tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32> {
  %0 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<1x1x1x1xf32>, tensor<2x1x1x1xf32>) outs(%arg2 : tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32>
  return %0 : tensor<1x2x1x1xf32>
}

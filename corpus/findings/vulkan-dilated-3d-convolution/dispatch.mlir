func.func @main(%arg0: tensor<1x2x2x3x16xi32>, %arg1: tensor<2x2x2x16xi32>, %arg2: tensor<1x1x1x1x16xi32>) -> tensor<1x1x1x1x16xi32> {
  %0 = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[1, 1, 2]> : tensor<3xi64>, strides = dense<1> : tensor<3xi64>} ins(%arg0, %arg1 : tensor<1x2x2x3x16xi32>, tensor<2x2x2x16xi32>) outs(%arg2 : tensor<1x1x1x1x16xi32>) -> tensor<1x1x1x1x16xi32>
  return %0 : tensor<1x1x1x1x16xi32>
}

func.func @main(%arg0: tensor<1x2x1x2xbf16>, %arg1: tensor<1x1x2x16xbf16>, %arg2: tensor<1x2x1x16xbf16>) -> tensor<1x2x1x16xbf16> {
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<1x2x1x2xbf16>, tensor<1x1x2x16xbf16>) outs(%arg2 : tensor<1x2x1x16xbf16>) -> tensor<1x2x1x16xbf16>
  return %0 : tensor<1x2x1x16xbf16>
}

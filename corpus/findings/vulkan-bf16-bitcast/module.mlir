func.func private @main(%arg0: tensor<1x2x1x2xbf16>, %arg1: tensor<1x1x2x16xbf16>, %arg2: tensor<1x2x1x16xbf16>) -> tensor<1x2x1x16xbf16> {
  %0 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %arg1 : tensor<1x2x1x2xbf16>, tensor<1x1x2x16xbf16>) outs(%arg2 : tensor<1x2x1x16xbf16>) -> tensor<1x2x1x16xbf16>
  return %0 : tensor<1x2x1x16xbf16>
}
func.func @run(%arg0: tensor<1x2x1x2xbf16> {iree.abi.encoding = tensor<1x2x1x2xi16>}, %arg1: tensor<1x1x2x16xbf16> {iree.abi.encoding = tensor<1x1x2x16xi16>}, %arg2: tensor<1x2x1x16xbf16> {iree.abi.encoding = tensor<1x2x1x16xi16>}) -> (tensor<1x2x1x16xbf16> {iree.abi.encoding = tensor<1x2x1x16xi16>}) {
  %v0 = func.call @main(%arg0, %arg1, %arg2) : (tensor<1x2x1x2xbf16>, tensor<1x1x2x16xbf16>, tensor<1x2x1x16xbf16>) -> (tensor<1x2x1x16xbf16>)
  return %v0 : tensor<1x2x1x16xbf16>
}

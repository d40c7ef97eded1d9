func.func private @main(%arg0: tensor<1x16x32x32xbf16>, %arg1: tensor<1x1x32x32xbf16>, %arg2: tensor<1x16x32x32xbf16>) -> tensor<1x16x32x32xbf16> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%arg0, %arg1 : tensor<1x16x32x32xbf16>, tensor<1x1x32x32xbf16>) outs(%arg2 : tensor<1x16x32x32xbf16>) -> tensor<1x16x32x32xbf16>
  return %0 : tensor<1x16x32x32xbf16>
}
func.func @run(%arg0: tensor<1x16x32x32xbf16> {iree.abi.encoding = tensor<1x16x32x32xi16>}, %arg1: tensor<1x1x32x32xbf16> {iree.abi.encoding = tensor<1x1x32x32xi16>}, %arg2: tensor<1x16x32x32xbf16> {iree.abi.encoding = tensor<1x16x32x32xi16>}) -> (tensor<1x16x32x32xbf16> {iree.abi.encoding = tensor<1x16x32x32xi16>}) {
  %v0 = func.call @main(%arg0, %arg1, %arg2) : (tensor<1x16x32x32xbf16>, tensor<1x1x32x32xbf16>, tensor<1x16x32x32xbf16>) -> (tensor<1x16x32x32xbf16>)
  return %v0 : tensor<1x16x32x32xbf16>
}

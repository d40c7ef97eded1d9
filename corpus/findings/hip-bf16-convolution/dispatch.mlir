func.func @main(%x: tensor<1x16x32x32xbf16>, %w: tensor<1x1x32x32xbf16>, %y: tensor<1x16x32x32xbf16>) -> tensor<1x16x32x32xbf16> {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x16x32x32xbf16>, tensor<1x1x32x32xbf16>) outs(%y : tensor<1x16x32x32xbf16>) -> tensor<1x16x32x32xbf16>
  return %0 : tensor<1x16x32x32xbf16>
}

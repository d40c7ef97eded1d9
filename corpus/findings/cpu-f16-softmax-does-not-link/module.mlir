func.func @main(%x: tensor<64xf16>) -> tensor<64xf16> {
  %empty = tensor.empty() : tensor<64xf16>
  %0 = linalg.softmax dimension(0) ins(%x : tensor<64xf16>) outs(%empty : tensor<64xf16>) -> tensor<64xf16>
  return %0 : tensor<64xf16>
}

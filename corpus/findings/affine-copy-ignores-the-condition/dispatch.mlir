func.func @main(%x: tensor<1x5xi32>) -> tensor<1x5xi32> {
  %empty = tensor.empty() : tensor<1x5xi32>
  %0 = linalg.copy ins(%x : tensor<1x5xi32>) outs(%empty : tensor<1x5xi32>) -> tensor<1x5xi32>
  return %0 : tensor<1x5xi32>
}

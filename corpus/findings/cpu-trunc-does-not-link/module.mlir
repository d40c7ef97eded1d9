func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %empty = tensor.empty() : tensor<3xf32>
  %0 = linalg.map { math.trunc } ins(%x : tensor<3xf32>) outs(%empty : tensor<3xf32>)
  return %0 : tensor<3xf32>
}

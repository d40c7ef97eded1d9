func.func @main(%x: tensor<2xf32>) -> (tensor<1xf32>, tensor<1xi32>) {
  %v, %i = chlo.top_k(%x, k = 1) : tensor<2xf32> -> (tensor<1xf32>, tensor<1xi32>)
  return %v, %i : tensor<1xf32>, tensor<1xi32>
}

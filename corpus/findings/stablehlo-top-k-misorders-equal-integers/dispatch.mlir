func.func @main(%x: tensor<4xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %v, %i = chlo.top_k(%x, k = 2) : tensor<4xi32> -> (tensor<2xi32>, tensor<2xi32>)
  return %v, %i : tensor<2xi32>, tensor<2xi32>
}

func.func @main(%a: tensor<10x36xi8>, %b: tensor<36x8xi8>, %c: tensor<10x8xi32>) -> tensor<10x8xi32> {
  %0 = linalg.matmul ins(%a, %b : tensor<10x36xi8>, tensor<36x8xi8>) outs(%c : tensor<10x8xi32>) -> tensor<10x8xi32>
  return %0 : tensor<10x8xi32>
}

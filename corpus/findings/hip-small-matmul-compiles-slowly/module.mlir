func.func @main(%a: tensor<47x7xf32>, %b: tensor<7x61xf32>, %c: tensor<47x61xf32>) -> tensor<47x61xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<47x7xf32>, tensor<7x61xf32>) outs(%c : tensor<47x61xf32>) -> tensor<47x61xf32>
  return %r : tensor<47x61xf32>
}

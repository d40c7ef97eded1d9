func.func @main(%a: tensor<16x32xi8>, %b: tensor<32x16xi8>) -> tensor<16x16xi32> {
  %zero = arith.constant dense<0> : tensor<16x16xi32>
  %product = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<16x32xi8>, tensor<32x16xi8>) outs(%zero : tensor<16x16xi32>) -> tensor<16x16xi32>
  return %product : tensor<16x16xi32>
}

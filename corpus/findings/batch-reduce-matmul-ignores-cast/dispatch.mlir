func.func @main(%a: tensor<1x1x1xi8>, %b: tensor<1x1x1xi8>) -> tensor<1x1xi32> {
  %zero = arith.constant dense<0> : tensor<1x1xi32>
  %sum = linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<1x1x1xi8>, tensor<1x1x1xi8>) outs(%zero : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %sum : tensor<1x1xi32>
}

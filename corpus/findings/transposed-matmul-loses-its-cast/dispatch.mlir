func.func @main(%a: tensor<1x1xi16>, %b: tensor<1x1xi16>, %c: tensor<1x1xi32>) -> tensor<1x1xi32> {
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<1x1xi16>, tensor<1x1xi16>) outs(%c : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %0 : tensor<1x1xi32>
}

func.func @main(%x: tensor<2x2xf32>) -> tensor<?x?xf32> {
  %n = stablehlo.constant dense<2> : tensor<2xi32>
  %c = tensor.cast %x : tensor<2x2xf32> to tensor<?x?xf32>
  %y = "stablehlo.dynamic_broadcast_in_dim"(%c, %n) {broadcast_dimensions = array<i64: 1, 0>, known_nonexpanding_dimensions = array<i64: 0, 1>} : (tensor<?x?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

func.func @main(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %y = stablehlo.broadcast_in_dim %x, dims = [1, 2, 0] : (tensor<2x2x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

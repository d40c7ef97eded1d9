func.func @main(%x: tensor<2xi32>, %low: tensor<2xi32>, %high: tensor<2xi32>) -> tensor<2xi32> {
  %c = stablehlo.clamp %low, %x, %high : tensor<2xi32>
  %r = stablehlo.maximum %low, %c : tensor<2xi32>
  return %r : tensor<2xi32>
}

func.func @main() -> tensor<3xi32> {
  %i = stablehlo.iota dim = 0 : tensor<3xi32>
  %c = stablehlo.constant dense<-3> : tensor<3xi32>
  %s = stablehlo.add %i, %c : tensor<3xi32>
  %r = stablehlo.remainder %s, %c : tensor<3xi32>
  return %r : tensor<3xi32>
}

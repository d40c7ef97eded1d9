func.func @main(%x: tensor<2xi1>) -> tensor<2xi1> {
  %a = stablehlo.constant dense<[true, false]> : tensor<2xi1>
  %c = stablehlo.add %a, %a : tensor<2xi1>
  %y = stablehlo.or %c, %x : tensor<2xi1>
  return %y : tensor<2xi1>
}

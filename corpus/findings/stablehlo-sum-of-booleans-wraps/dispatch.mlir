func.func @main(%a: tensor<3xi1>, %b: tensor<3xi1>) -> tensor<3xi1> {
  %y = stablehlo.add %a, %b : tensor<3xi1>
  return %y : tensor<3xi1>
}

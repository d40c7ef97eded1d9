func.func @main(%m: tensor<2xi1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %f = stablehlo.convert %m : (tensor<2xi1>) -> tensor<2xf32>
  %y = stablehlo.multiply %f, %x : tensor<2xf32>
  return %y : tensor<2xf32>
}

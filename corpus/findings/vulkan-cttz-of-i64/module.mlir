func.func @main(%arg0: tensor<1x1x1xi64>) -> tensor<1x1x1xi64> {
  %0 = math.cttz %arg0 : tensor<1x1x1xi64>
  return %0 : tensor<1x1x1xi64>
}

func.func @main(%arg0: tensor<1x?xf32>) -> tensor<?x?xf32> {
  %cast = tensor.cast %arg0 : tensor<1x?xf32> to tensor<?x?xf32>
  %cst = arith.constant -1.000000e+00 : f32
  %padded = tensor.pad %cast low[1, 0] high[0, 0] {
  ^bb0(%arg1: index, %arg2: index):
    tensor.yield %cst : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return %padded : tensor<?x?xf32>
}

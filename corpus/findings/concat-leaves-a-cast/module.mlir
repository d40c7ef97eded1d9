func.func @main(%a: tensor<1x?xf32>, %b: tensor<1x1xf32>) -> tensor<?x1xf32> {
  %cast = tensor.cast %a : tensor<1x?xf32> to tensor<?x1xf32>
  %0 = tensor.concat dim(0) %cast, %b : (tensor<?x1xf32>, tensor<1x1xf32>) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}

func.func @main(%a: tensor<2xf32>, %b: tensor<4xf32>) -> tensor<?xf32> {
  %cast = tensor.cast %b : tensor<4xf32> to tensor<?xf32>
  %0 = tensor.concat dim(0) %a, %cast : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

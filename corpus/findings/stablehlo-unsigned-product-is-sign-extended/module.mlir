func.func @main(%a: tensor<1x2xui8>, %b: tensor<2x1xui8>) -> tensor<1x1xui32> {
  %y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<1x2xui8>, tensor<2x1xui8>) -> tensor<1x1xui32>
  return %y : tensor<1x1xui32>
}

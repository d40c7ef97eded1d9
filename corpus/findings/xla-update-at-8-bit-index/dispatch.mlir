func.func @main(%x: tensor<262xi32>, %u: tensor<1xi32>, %i: tensor<i8>) -> tensor<262xi32> {
  %r = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<262xi32>, tensor<1xi32>, tensor<i8>) -> tensor<262xi32>
  return %r : tensor<262xi32>
}

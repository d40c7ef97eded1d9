func.func @main(%x: tensor<6xi32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<1xi32> {
  %a = stablehlo.dynamic_slice %x, %i, sizes = [3] : (tensor<6xi32>, tensor<i32>) -> tensor<3xi32>
  %r = stablehlo.dynamic_slice %a, %j, sizes = [1] : (tensor<3xi32>, tensor<i32>) -> tensor<1xi32>
  return %r : tensor<1xi32>
}

func.func @main(%arg0: i32) -> tensor<1x1x2xi32> {
  %splat = tensor.splat %arg0 : tensor<1x1x2xi32>
  return %splat : tensor<1x1x2xi32>
}

func.func private @main(%arg0: i32) -> tensor<1x1x2xi32> {
  %splat = tensor.splat %arg0 : tensor<1x1x2xi32>
  return %splat : tensor<1x1x2xi32>
}
func.func @run(%arg0: tensor<i32>) -> (tensor<1x1x2xi32>) {
  %v0 = flow.tensor.load %arg0 : tensor<i32>
  %v1 = func.call @main(%v0) : (i32) -> (tensor<1x1x2xi32>)
  return %v1 : tensor<1x1x2xi32>
}

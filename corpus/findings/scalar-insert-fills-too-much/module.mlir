func.func private @main(%arg0: tensor<5x2xf32>, %arg1: f32) -> tensor<5x2xf32> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %inserted = tensor.insert %arg1 into %arg0[%c2, %c1] : tensor<5x2xf32>
  return %inserted : tensor<5x2xf32>
}
func.func @run(%arg0: tensor<5x2xf32>, %arg1: tensor<f32>) -> (tensor<5x2xf32>) {
  %v0 = flow.tensor.load %arg1 : tensor<f32>
  %v1 = func.call @main(%arg0, %v0) : (tensor<5x2xf32>, f32) -> (tensor<5x2xf32>)
  return %v1 : tensor<5x2xf32>
}

func.func private @main(%arg0: tensor<2x2xf32>, %arg1: i32) -> tensor<2x2xf32> {
  %0 = arith.index_cast %arg1 : i32 to index
  %inserted_slice = tensor.insert_slice %arg0 into %arg0[%0, 0] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<2x2xf32>
  return %inserted_slice : tensor<2x2xf32>
}
func.func @run(%arg0: tensor<2x2xf32>, %arg1: tensor<i32>) -> (tensor<2x2xf32>) {
  %v0 = flow.tensor.load %arg1 : tensor<i32>
  %v1 = func.call @main(%arg0, %v0) : (tensor<2x2xf32>, i32) -> (tensor<2x2xf32>)
  return %v1 : tensor<2x2xf32>
}

func.func @main(%arg0: tensor<1x?xf32>, %arg1: tensor<1x1xf32>) -> tensor<?x1xf32> {
  %cast = tensor.cast %arg1 : tensor<1x1xf32> to tensor<?x1xf32>
  %c1 = arith.constant 1 : index
  %dim = tensor.dim %arg0, %c1 : tensor<1x?xf32>
  %0 = tensor.empty(%dim) : tensor<?x1xf32>
  %1 = iree_linalg_ext.sort dimension(1) ins(%cast : tensor<?x1xf32>) outs(%0 : tensor<?x1xf32>) {
  ^bb0(%arg2: f32, %arg3: f32):
    %2 = arith.cmpf olt, %arg2, %arg3 : f32
    iree_linalg_ext.yield %2 : i1
  } -> tensor<?x1xf32>
  return %1 : tensor<?x1xf32>
}

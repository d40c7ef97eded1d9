func.func @main(%arg0: tensor<2x1xf32>, %arg1: tensor<2x1xi32>) -> tensor<2x1xf32> {
  %0 = tensor.empty() : tensor<2x1xf32>
  %1 = iree_linalg_ext.gather dimension_map = [0] ins(%arg0, %arg1 : tensor<2x1xf32>, tensor<2x1xi32>) outs(%0 : tensor<2x1xf32>) -> tensor<2x1xf32>
  return %1 : tensor<2x1xf32>
}

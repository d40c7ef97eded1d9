func.func @main(%arg0: tensor<2x1xi32>, %arg1: tensor<2x2x1xi32>, %arg2: tensor<5x1x2xi32>, %arg3: tensor<2x5xi32>) -> tensor<2x5xi32> {
  %0 = tensor.empty() : tensor<2x2x1xi32>
  %1 = iree_linalg_ext.gather dimension_map = [0] ins(%arg1, %arg0 : tensor<2x2x1xi32>, tensor<2x1xi32>) outs(%0 : tensor<2x2x1xi32>) -> tensor<2x2x1xi32>
  %2 = linalg.contract indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d2, d0, d3)>, affine_map<(d0, d1, d2, d3) -> (d1, d3, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1)>] ins(%1, %arg2 : tensor<2x2x1xi32>, tensor<5x1x2xi32>) outs(%arg3 : tensor<2x5xi32>) -> tensor<2x5xi32>
  return %2 : tensor<2x5xi32>
}

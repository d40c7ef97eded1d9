func.func @main(%arg0: tensor<1x?xf32>, %arg1: tensor<2x?xf32>, %arg2: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %0 = linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>] ins(%arg0, %arg1 : tensor<1x?xf32>, tensor<2x?xf32>) outs(%arg2 : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %0 : tensor<1x2xf32>
}

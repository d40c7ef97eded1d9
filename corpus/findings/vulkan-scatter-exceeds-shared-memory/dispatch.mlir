func.func @main(%arg0: tensor<33x1xi32>, %arg1: tensor<33x256xf16>, %arg2: tensor<1x256xf32>) -> tensor<1x256xf32> {
  %0 = tensor.empty() : tensor<33x256xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<33x256xf16>) outs(%0 : tensor<33x256xf32>) {
  ^bb0(%in: f16, %out: f32):
    %3 = arith.extf %in : f16 to f32
    linalg.yield %3 : f32
  } -> tensor<33x256xf32>
  %2 = iree_linalg_ext.scatter dimension_map = [0] unique_indices(false) ins(%1, %arg0 : tensor<33x256xf32>, tensor<33x1xi32>) outs(%arg2 : tensor<1x256xf32>) {
  ^bb0(%arg3: f32, %arg4: f32):
    iree_linalg_ext.yield %arg3 : f32
  } -> tensor<1x256xf32>
  return %2 : tensor<1x256xf32>
}

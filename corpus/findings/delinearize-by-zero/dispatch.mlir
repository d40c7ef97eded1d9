func.func @main(%arg0: tensor<1x?x1xf32>, %arg1: tensor<2x1xf32>, %arg2: tensor<1x?xf32>, %arg3: tensor<2x1xf32>) -> tensor<2x1xf32> {
  %c1 = arith.constant 1 : index
  %dim = tensor.dim %arg0, %c1 : tensor<1x?x1xf32>
  %0 = tensor.empty(%dim) : tensor<2x?xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<2x?xf32>) {
  ^bb0(%out: f32):
    %3 = linalg.index 1 : index
    %extracted = tensor.extract %arg1[%c1, %3] : tensor<2x1xf32>
    linalg.yield %extracted : f32
  } -> tensor<2x?xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%1, %arg2 : tensor<2x?xf32>, tensor<1x?xf32>) outs(%arg3 : tensor<2x1xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %3 = arith.mulf %in, %in_0 : f32
    %4 = arith.addf %out, %3 : f32
    linalg.yield %4 : f32
  } -> tensor<2x1xf32>
  return %2 : tensor<2x1xf32>
}

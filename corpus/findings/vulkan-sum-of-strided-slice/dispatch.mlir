func.func @main(%arg0: tensor<2x1x?xf32>, %arg1: tensor<2xf32>, %arg2: index) -> tensor<2xf32> {
  %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [2, 1, %arg2] [1, 1, 3] : tensor<2x1x?xf32> to tensor<2x?xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%extracted_slice : tensor<2x?xf32>) outs(%arg1 : tensor<2xf32>) {
  ^bb0(%in: f32, %out: f32):
    %1 = arith.addf %in, %out : f32
    linalg.yield %1 : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

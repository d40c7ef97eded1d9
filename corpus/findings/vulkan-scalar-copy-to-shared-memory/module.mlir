func.func @main(%arg0: tensor<?xf32>, %arg1: tensor<1x?x1xf32>) -> tensor<1xf32> {
  %extracted_slice = tensor.extract_slice %arg0[0] [1] [1] : tensor<?xf32> to tensor<1xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d2)>], iterator_types = ["reduction", "reduction", "parallel"]} ins(%arg1 : tensor<1x?x1xf32>) outs(%extracted_slice : tensor<1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %1 = arith.addf %in, %out : f32
    linalg.yield %1 : f32
  } -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

func.func private @main(%arg0: tensor<2x9xf32>, %arg1: tensor<f32>, %arg2: i32) -> tensor<2x2xf32> {
  %0 = arith.index_cast %arg2 : i32 to index
  %extracted_slice = tensor.extract_slice %arg0[0, %0] [2, 2] [1, 1] : tensor<2x9xf32> to tensor<2x2xf32>
  %1 = tensor.empty() : tensor<2x2xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice, %arg1 : tensor<2x2xf32>, tensor<f32>) outs(%1 : tensor<2x2xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %3 = arith.addf %in, %in_0 : f32
    linalg.yield %3 : f32
  } -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}
func.func @run(%arg0: tensor<2x9xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>) -> (tensor<2x2xf32>) {
  %v0 = flow.tensor.load %arg2 : tensor<i32>
  %v1 = func.call @main(%arg0, %arg1, %v0) : (tensor<2x9xf32>, tensor<f32>, i32) -> (tensor<2x2xf32>)
  return %v1 : tensor<2x2xf32>
}
